"""S3 objects through boto3."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel

#: The positions of a client's arguments.
_TRANSFERS = {
    "upload_file": [*enumerate(("Filename", "Bucket", "Key"))],
    "download_file": [*enumerate(("Bucket", "Key", "Filename"))],
}


class Boto3(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name in _TRANSFERS and path.startswith(("boto3.client", "boto3.Session().client")):
            given = {key: session.texts.of(call.get(at, key, default=Unknown(key))) for at, key in _TRANSFERS[name]}
            ends = [given["Filename"], f"s3://{given['Bucket']}/{given['Key']}"]
            session.host.copy(Call([*(ends if name == "upload_file" else reversed(ends))]))
            return None
        if name not in ("get_object", "put_object"):
            return NOT_MODELLED
        bucket, key = (session.texts.of(call.kwargs.get(part, Unknown(part))) for part in ("Bucket", "Key"))
        if name == "get_object":
            return Unknown("response", ops=(session.read_file(f"s3://{bucket}/{key}"),))
        if (op := session.collected.rows(call.kwargs.get("Body"))) is not None:
            session.steps.write("save", op, session.catalog.file(f"s3://{bucket}/{key}"))
        return Unknown(name)
