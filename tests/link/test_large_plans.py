"""A few large plans are bound side by side too, each with several writes."""

import lineage_widget as lw
from lineage_widget.link import schedule, unit_binder
from lineage_widget.runtime import workers
from tests.runtime.test_cache import everything
from tests.runtime.test_workers import wait_for_a_worker

CODE = """
import pandas as pd
from sklearn.linear_model import Ridge
df = pd.read_csv("in.csv")
df["r"] = df.a / df.b{0}
df.to_csv("all{0}.csv")
df["p"] = Ridge().fit(df[["r"]], df.y).predict(df[["r"]])
df[["p"]].to_csv("scored{0}.csv")
"""


def test_a_worker_binds_the_first_writes_of_a_unit_together(tmp_path, monkeypatch):
    for number in range(6):
        (tmp_path / f"{number}.py").write_text(CODE.format(number))
    alone = everything(lw.load(tmp_path, cache=False))
    own, start, bind = set(), workers.WorkQueue.start, unit_binder.UnitBinder.bind
    monkeypatch.setattr(schedule, "LARGE_PLANS", 1)
    monkeypatch.setattr(workers, "spare_cores", lambda: 1)
    monkeypatch.setattr(
        workers.WorkQueue, "start", lambda self: self._running or start(self) or wait_for_a_worker(self)
    )
    monkeypatch.setattr(
        unit_binder.UnitBinder, "bind", lambda self, at, ends: own.add(ends.target) or bind(self, at, ends)
    )
    assert everything(lw.load(tmp_path, cache=False)) == alone
    assert sum("scored" in target for target in own) == 6 > sum(":all" in target for target in own)
