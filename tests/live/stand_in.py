"""A stand-in for Fabric's REST API on loopback, with the workspace Shop and any others. Its replies follow the published specification."""

import json
import re
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlsplit
from uuid import NAMESPACE_OID, uuid5

TOKEN = "stand-in.token.0123456789"
PAGE = 2
_TIMES = {"createdTimeUtc": "2026-01-01T00:00:00Z", "lastUpdatedTimeUtc": "2026-01-01T00:00:01Z"}


def guid(name):
    return str(uuid5(NAMESPACE_OID, name))


WORKSPACE = guid("Shop")


def error(status, code, message="It went wrong.", **headers):
    body = {"errorCode": code, "message": message, "requestId": guid(code)}
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


def state(status, **more):
    return {"status": status, **_TIMES, **more}


class StandIn:
    """`items` maps `Name.Type` to its files. A lakehouse has `tables`, `shortcuts` and perhaps a `schema`.

    An item of another workspace is `Finance/Name.Type`.
    """

    def __init__(self, items):
        self.items = {guid(key): (*key.rpartition("/")[2].rsplit(".", 1), parts) for key, parts in items.items()}
        self._homes = {guid(key): guid(key.rpartition("/")[0] or "Shop") for key in items}
        #: (method, path, Authorization) of each request, and (method, path, status, headers, body) of each reply.
        self.requests, self.replies = [], []
        self.most_at_once = self._at_once = 0
        self._faults, self._polled, self._lock = [], set(), threading.Lock()
        self.released = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if reply := outer._reply(self.command, self.path, self.headers.get("Authorization")):
                    status, headers, body = reply
                    data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
                    self.send_response(status)
                    for name, value in {"Content-Length": len(data), **headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)

            do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def fault(self, pattern, reply, times=10**6):
        """Answer paths that fit so: with a reply, or with what a function makes of the right one. None hangs up."""
        self._faults.append([re.compile(pattern), reply, times])

    def count(self, pattern):
        return sum(bool(re.search(pattern, path)) for _, path, _ in self.requests)

    def _reply(self, method, path, authorization):
        with self._lock:
            self.requests.append((method, path, authorization))
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            fault = next((one for one in self._faults if one[0].search(path) and one[2]), None)
            if fault:
                fault[2] -= 1
        reply = self._right(method, path) if authorization == f"Bearer {TOKEN}" else error(401, "TokenExpired")
        if fault:
            reply = fault[1](*reply) if callable(fault[1]) else fault[1]
        with self._lock:
            self._at_once -= 1
            self.replies += [(method, path, *reply)] if reply else []
        return reply

    def _right(self, method, full):
        match method, urlsplit(full).path.split("/")[1:]:
            case "GET", ["v1", "workspaces"]:
                names = ("Sandbox", "Finance", "Shop")
                return self._page(full, [{"id": guid(name), "displayName": name, "description": ""} for name in names])
            case _, ["v1", "workspaces", workspace, *_] if workspace not in self._homes.values():
                return error(404, "WorkspaceNotFound")
            case "GET", ["v1", "workspaces", workspace, "items"]:
                return self._page(full, [self._item(id) for id in self.items if self._homes[id] == workspace])
            case "POST", ["v1", "workspaces", _, "items", id, "getDefinition"]:
                if self.items[id][1] == "Warehouse" and not self.items[id][2]:
                    return error(400, "OperationNotSupportedForItem")
                if self.items[id][1] == "DataPipeline":
                    return 200, {}, self._definition(id)
                return 202, self._operation(id, "") | {"Retry-After": 0}, None
            case "GET", ["v1", "operations", id]:
                if id in self._polled:
                    return 200, self._operation(id, "/result"), state("Succeeded", percentComplete=100)
                self._polled.add(id)
                return 200, self._operation(id, "") | {"Retry-After": 0}, state("Running", percentComplete=25)
            case "GET", ["v1", "operations", id, "result"]:
                return 200, {}, self._definition(id)
            case "GET", ["v1", "workspaces", _, "lakehouses", id]:
                name, _, own = self.items[id]
                properties = {
                    "oneLakeTablesPath": f"https://onelake.dfs.fabric.microsoft.com/{WORKSPACE}/{id}/Tables",
                    "oneLakeFilesPath": f"https://onelake.dfs.fabric.microsoft.com/{WORKSPACE}/{id}/Files",
                    "sqlEndpointProperties": {"id": guid(f"{name}.SQLEndpoint"), "provisioningStatus": "Success"},
                } | ({"defaultSchema": own["schema"]} if "schema" in own else {})
                return 200, {}, self._item(id) | {"properties": properties}
            case "GET", ["v1", "workspaces", _, "lakehouses", id, "tables"]:
                if "tables" not in self.items[id][2]:
                    return error(400, "UnsupportedOperationForSchemasEnabledLakehouse")
                root = f"abfss://{WORKSPACE}@onelake.dfs.fabric.microsoft.com/{id}/Tables"
                tables = [
                    {"type": "Managed", "name": name.split("/")[-1], "location": f"{root}/{name}", "format": "Delta"}
                    for name in self.items[id][2]["tables"]
                ]
                return self._page(full, tables, "data")
            case "GET", ["v1", "workspaces", _, "items", id, "shortcuts"]:
                return self._page(full, self.items[id][2].get("shortcuts", []))
        return 404, {}, b"Not found"

    def _item(self, id):
        return {"id": id, "displayName": self.items[id][0], "type": self.items[id][1], "workspaceId": self._homes[id]}

    def _operation(self, id, suffix):
        return {"Location": f"{self.endpoint}/operations/{id}{suffix}", "x-ms-operation-id": id}

    def _definition(self, id):
        name, kind, files = self.items[id]
        config = {"logicalId": "00000000-0000-0000-0000-000000000000"}
        platform = json.dumps({"metadata": {"type": kind, "displayName": name}, "config": config})
        parts = [
            {"path": path, "payload": b64encode(text.encode()).decode().rstrip("="), "payloadType": "InlineBase64"}
            for path, text in {**files, ".platform": platform}.items()
        ]
        return {"definition": {"parts": parts}}

    def _page(self, full, entries, key="value"):
        start = int(parse_qs(urlsplit(full).query).get("continuationToken", ["+#0"])[0].removeprefix("+#"))
        body = {key: entries[start : start + PAGE]}
        if start + PAGE < len(entries):
            token = body["continuationToken"] = quote(f"+#{start + PAGE}")
            body["continuationUri"] = f"{self.endpoint[:-3]}{urlsplit(full).path}?continuationToken={token}"
        return 200, {}, body
