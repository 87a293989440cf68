"""Web requests by requests, httpx, aiohttp and urllib. The address counts as a file."""

import re

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.external_sql import scan_for_sql

_REQUESTS = re.compile(
    r"(?:requests|httpx)\.(?:(?:[Ss]ession|(?:Async)?Client)\(\)\.)?(?:get|post|request)"
    r"|(?:aiohttp\.ClientSession|urllib3\.PoolManager)\(\)\.(?:get|post|request)"
    r"|urllib\.request\.(?:urlopen|urlretrieve|Request)"
)


class Web(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        if not _REQUESTS.fullmatch(path):
            return NOT_MODELLED
        session, url = self.session, call.get(int(name == "request"), "url")
        scan_for_sql(session, "a web request", [call.args, call.kwargs], {})
        body = [call.args[1 + (name == "request") :], *(call.kwargs.get(key) for key in ("data", "json", "files"))]
        if name not in ("get", "urlretrieve") and (rows := session.texts.ops_behind(body)):
            session.steps.escape(rows, "Rows go into a web request", path.partition(".")[0], is_sure=False)
        if name == "Request":
            return url
        source = session.read_file(session.texts.of(url).partition("?")[0])
        if name == "urlretrieve" and call.args[1:]:
            session.steps.write("copy", source, session.catalog.file(call.args[1]))
        return Unknown("response", ops=(source,))
