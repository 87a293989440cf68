"""Libraries that run the function which they are given: pools, threads and retries. It is run on the spot."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Function, Instance, Native, Partial, Value
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject

#: Those of tenacity, retry, Fire, asyncio and their like, which pass their other arguments on.
_CALLERS = ("run", "call", "retry_call", "do", "Fire", "to_thread", "Retrying()")


class Runners(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.get(0)
        if name in _CALLERS and isinstance(first, Function | Partial):
            return session.python.calls.call(first, call.without_first())
        if path.endswith(("PoolExecutor", "ThreadPool", "multiprocessing.Pool", "dummy.Pool")):
            return Pool(session)
        if path in ("threading.Thread", "multiprocessing.Process"):
            given = Call(session.operations.iterate(call.kwargs.get("args", ())), keywords(call.kwargs.get("kwargs")))
            return _future(session.python.calls.call(call.get(1, "target"), given))
        return first if name.endswith(("as_completed", "tqdm")) else NOT_MODELLED


def keywords(value: Value) -> dict[str, Value]:
    return {key: item for key, item in value.items() if isinstance(key, str)} if isinstance(value, dict) else {}


class Pool(LibraryObject):
    def method(self, name: str, call: Call) -> Value:
        session, work, iterate = self.session, call.get(0, "func", "fn"), self.session.operations.iterate
        if name == "submit":
            return _future(session.python.calls.call(work, call.without_first()))
        if name.startswith("apply"):
            return _future(session.invoke(work, *iterate(call.get(1, "args", default=()))))
        if "map" in name:
            rows = zip(*map(iterate, call.args[1:]), strict=False)
            return [session.invoke(work, *(iterate(row[0]) if "star" in name else row)) for row in rows]
        return NOT_MODELLED


def _future(result: Value) -> Instance:
    return Instance(dict.fromkeys(("result", "get"), Native(lambda _: result)))
