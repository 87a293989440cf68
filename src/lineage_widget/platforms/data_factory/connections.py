"""What is kept of a linked service: its database, and the address of its files. Nothing else leaves this module."""

import re

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.pipelines.values import Unknown
from lineage_widget.model.locations import file_id

#: A quoted value is matched whole, since a password may hold `;Database=`.
_FIELD = re.compile(r"""\s*([\w ]{1,40}?)\s*=\s*("[^"]*"|'[^']*'|\{[^{}]*\}(?=;|$)|[^;&]*)""")
_DATABASES = ("database", "initial catalog", "db", "dbname")
_PUBLIC = (*_DATABASES, "accountname")
_ADDRESSES = ("url", "serviceEndpoint", "sasUri", "containerUri", "dataLakeStoreUri", "siteUrl")
_AZURE_STORAGE = {"AzureBlobFS": "dfs", "AzureBlobStorage": "blob", "AzureStorage": "blob", "AzureFileStorage": "file"}
_BUCKETS = {"AmazonS3": "s3://", "AmazonS3Compatible": "s3://", "GoogleCloudStorage": "gs://"}


def without_credentials(connection_string: str) -> str:
    """
    >>> without_credentials("Server=a;Initial Catalog=dw;Password='x;Database=y'")
    'initial catalog=dw'
    """
    return ";".join(f"{key}={value}" for key, value in _fields(connection_string).items())


def _fields(text: str) -> dict[str, str]:
    found = ((match[1].lower(), match[2]) for match in _FIELD.finditer(text[:10_000]))
    return {key: value.strip("\"' ") for key, value in found if key in _PUBLIC}


def public_part(name: str, kind: str, settings: Object) -> Object:
    """A linked service's `database` and `url`, given its `typeProperties`. Either may be empty."""

    def text(key: str) -> str:
        return settings.text(key) or settings.part(key).text("value")

    fields = _fields(text("connectionString"))
    databases = (text("database"), text("projectId"), text("project"), *map(fields.get, _DATABASES))
    address = next(filter(None, map(text, _ADDRESSES)), "")
    address = file_id(address.partition("?")[0]).removeprefix("file:") if address else ""
    if service := _AZURE_STORAGE.get(kind):
        account = fields.get("accountname") or text("accountName") or Unknown.named(f"{name}_account")
        if "://" not in address:
            address = f"https://{account}.{service}.core.windows.net"
        address = "/".join(filter(None, (address, text("fileShare"))))
    elif host := text("host"):
        scheme = {"Sftp": "sftp://", "FtpServer": "ftp://"}.get(kind, "")
        address = address or file_id(scheme + host).removeprefix("file:")
    return Object(database=next(filter(None, databases), ""), url=address or _BUCKETS.get(kind, ""))
