"""S3 objects through boto3."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel


class Boto3(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        if name not in ("get_object", "put_object"):
            return NOT_MODELLED
        session = self.session
        bucket, key = (session.texts.of(call.kwargs.get(part, Unknown(part))) for part in ("Bucket", "Key"))
        if name == "get_object":
            return Unknown("response", ops=(session.read_file(f"s3://{bucket}/{key}"),))
        if (op := session.collected.rows(call.kwargs.get("Body"))) is not None:
            session.steps.write("save", op, session.catalog.file(f"s3://{bucket}/{key}"))
        return Unknown(name)
