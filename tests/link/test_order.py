from lineage_widget.link.order import depth_first, waves

#: Steps are numbers and tables are names. 3 and 4 feed each other, and 5 stands below them.
INPUTS = {2: ["a", "a", "source"], 1: [], 5: ["c"], 4: ["b"], 3: ["c", 2], "a": [1], "b": [3], "c": [4], "source": []}
STEPS = [2, 1, 5, 4, 3]


def inputs(item):
    return iter(INPUTS[item])


def test_a_step_is_ready_once_its_inputs_are_finished_and_never_below_a_cycle():
    assert list(waves(STEPS, inputs)) == [[1], [2]]


def test_depth_first_has_every_step_after_its_inputs_as_far_as_cycles_allow():
    assert list(depth_first(STEPS, inputs)) == [1, 2, 3, 4, 5]
