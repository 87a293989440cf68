"""Running a cell again frees the graph that it showed before, and no widget that is still shown or held."""

import gc
import weakref

import pytest
from IPython.core.interactiveshell import InteractiveShell

import lineage_widget as lw

SQL = "CREATE TABLE b AS SELECT x FROM a"


class Notebook:
    def __init__(self, shell, monkeypatch):
        self.shell, self.graphs, self.channels = shell, [], []
        show = lw.Lineage.show

        def noted(lineage, *arguments, **keywords):
            widget = show(lineage, *arguments, **keywords)
            self.graphs.append(weakref.ref(lineage._graph))
            self.channels.append(widget.comm)
            return widget

        monkeypatch.setattr(lw.Lineage, "show", noted)
        self.run(
            f"import ipywidgets, lineage_widget as lw\n%load_ext lineage_widget\nload = lambda: lw.from_sql({SQL!r})"
        )

    def run(self, code, cell=None):
        self.shell.run_cell(code, store_history=True, cell_id=cell).raise_error()

    def alive(self):
        return [at for at, graph in enumerate(self.graphs) if graph() is not None]

    def send(self, at, **state):
        """What a browser does."""
        self.channels[at].handle_msg({"content": {"data": {"method": "update", "state": state}}, "buffers": []})

    def answers(self, at):
        sent = []
        self.channels[at].send = lambda data, buffers=None: sent.append(data)
        self.send(at, _requests={"search": {"id": "1", "argument": "x"}})
        return any(it["state"].get("_replies", {}).get("search", {}).get("result") for it in sent)


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delattr("builtins._", raising=False)  # A doctest leaves it, and IPython then keeps no `_`.
    yield Notebook(InteractiveShell.instance(user_ns={}), monkeypatch)
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    "code",
    [
        "load().show()", "w = load().show(); w", "lineage = load(); lineage", "display(load().show())",
        f"%%lineage b.x\n{SQL}", "load().show(mode='html')", "load().show(mode='static')",
    ],
)  # fmt: skip
def test_only_the_latest_run_of_a_cell_keeps_its_graph(notebook, code):
    for _ in range(4):
        notebook.run(code, "cell")
    assert notebook.alive() == [3]
    notebook.run("6 * 7", "other")
    notebook.run("assert _ == 42 and Out[max(Out)] == 42", "last")


def test_the_widgets_of_this_cell_and_of_others_keep_answering(notebook):
    notebook.run("load().show()", "first")
    for _ in range(2):
        notebook.run("display(load().show()); load().show()", "second")
    assert notebook.alive() == [0, 3, 4] and all(map(notebook.answers, (0, 3, 4)))
    notebook.run("pass", "second")
    assert notebook.alive() == [0]


def test_a_widget_lives_while_a_variable_a_box_or_another_cell_has_it(notebook):
    for code in ("held = w", "box = ipywidgets.VBox([w])", "w"):
        notebook.run("w = load().show(); w", "cell")
        notebook.run(code, code)
    notebook.run("w = load().show(); w", "cell")
    assert all(map(notebook.answers, range(4)))
    notebook.run("held.focus = 'a'; display(held); del held", "later")
    notebook.run("pass", "w")
    assert notebook.alive() == [0, 1, 3]


def test_a_widget_that_was_never_displayed_goes_with_its_variable(notebook):
    for _ in range(2):
        notebook.run("w = load().show()")
    gc.collect()
    assert notebook.alive() == [1]


@pytest.mark.parametrize(
    ("code", "cell"), [("load().show()", None), ("out.msg_id = 'm'; display(load().show()); out.msg_id = ''", "cell")]
)
def test_without_cell_ids_or_inside_an_output_widget_the_browser_says_what_is_gone(notebook, code, cell):
    notebook.run("out = ipywidgets.Output()")
    for at in range(2):
        notebook.run(code, cell)
        notebook.send(at, _views=1)
    assert notebook.answers(0) and notebook.answers(1)
    notebook.send(1, _views=0)
    notebook.run(code, cell)
    assert notebook.alive() == [0, 2]


def test_without_cell_ids_an_output_with_no_channel_goes_when_its_code_runs_again(notebook):
    for _ in range(3):
        notebook.run("load().show(mode='html')")
    assert notebook.alive() == [2]
