"""The folders that dbt fills: its build output and the packages that it installs. Git ignores them, and we must not."""

from lineage_widget.inputs.file import Files, InputFile, Settings
from lineage_widget.readers.dbt.project import INSTALL_KEYS, PACKAGE_FOLDERS, PROJECT_FILE, package_at


def generated_folders(files: Files, folder: str) -> list[str]:
    """Those that start in a folder, as prefixes within it. They may not exist."""
    found = [f"{name}/" for name in PACKAGE_FOLDERS]
    if files.exists(folder + PROJECT_FILE):
        package = package_at(InputFile("", files, Settings()), folder)
        found += ["target/", *package.folders(("target-path",), ()), *package.folders(INSTALL_KEYS, ())]
    elif any(files.exists(f"{folder}target/{name}") for name in ("manifest.json", "catalog.json")):
        found.append("target/")
    return [prefix for prefix in dict.fromkeys(found) if prefix and not prefix.startswith(("/", "../"))]
