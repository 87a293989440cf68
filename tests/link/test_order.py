from lineage_widget.link.order import Order

#: Steps are numbers and tables are names. 3 and 4 feed each other, and 5 stands below them.
INPUTS = {2: ["a", "a", "source"], 1: [], 5: ["c"], 4: ["b"], 3: ["c", 2], "a": [1], "b": [3], "c": [4], "source": []}


def order():
    return Order([2, 1, 5, 4, 3], lambda item: iter(INPUTS[item]))


def test_a_step_is_ready_once_its_inputs_are_finished_and_never_below_a_cycle():
    steps, rounds = order(), []
    while steps.ready:
        rounds.append(list(steps.ready))
        steps.finish(steps.ready.popleft())
    assert rounds == [[1], [2]]


def test_depth_first_has_every_step_after_its_inputs_as_far_as_cycles_allow():
    assert order().depth_first() == [1, 2, 3, 4, 5]
