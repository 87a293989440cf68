from lineage_widget.link.layers import positional_layers


def test_a_job_stands_with_the_furthest_code_that_it_runs():
    kinds = {"s": "table", "g": "table", "one": "notebook", "two": "notebook", "look": "notebook"}
    kinds |= {"load": "job", "all": "job", "check": "job"}
    runs = [("load", "one"), ("all", "load"), ("all", "two"), ("all", "look"), ("check", "look")]
    layers = positional_layers(kinds, {"s": "silver", "g": "gold"}, runs, {"one": ["s"], "two": ["g"]})
    assert [layers[job] for job in ("load", "all", "check")] == ["silver", "gold", "consumer"]
