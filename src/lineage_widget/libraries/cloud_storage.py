"""Objects in Google Cloud Storage."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.host import File
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject
from lineage_widget.libraries.outside_calls import Callee, report_call
from lineage_widget.model.partial_text import placeholder

_LIBRARY = "google.cloud.storage"


class Location(LibraryObject):
    """A client, a bucket or an object, by the start of its address."""

    path: str = "gs:/"

    def text(self) -> str:
        return self.path

    def attribute(self, name: str) -> Value:
        return self.path.split("/", 3)[-1] if name == "name" else Unknown(name)

    def method(self, name: str, call: Call) -> Value:
        session, host, first = self.session, self.session.host, call.first
        if name in ("bucket", "get_bucket", "create_bucket", "blob", "get_blob"):
            return first if isinstance(first, Location) else Location(session, f"{self.path}/{session.texts.of(first)}")
        if name == "list_blobs":
            bucket = self if self.path.count("/") > 1 else self.method("bucket", call)
            start = session.texts.of(call.kwargs.get("prefix") or "")
            return [Location(session, f"{session.texts.of(bucket)}/{start}{placeholder('object')}")]
        if name == "upload_from_filename" or (name == "upload_from_file" and isinstance(first, File)):
            host.copy(Call([first, self]))
        elif name.startswith("upload_from"):
            host.write(self.path, first)
        elif name == "download_to_filename" or (name == "download_to_file" and isinstance(first, File)):
            host.copy(Call([self, first]))
        elif name.startswith("download_as"):
            return Unknown(name, ops=(session.read_file(self.path),))
        elif name == "open":
            return File(host, self.path)
        else:
            report_call(session, Callee(_LIBRARY, name, mentions=(self.path,)), call)
        return Unknown(name)


class CloudStorage(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        if path.removesuffix(".from_service_account_json") != f"{_LIBRARY}.Client":
            return NOT_MODELLED
        self.session.texts.note_source("object", "stands for each object of a listing")
        return Location(self.session)
