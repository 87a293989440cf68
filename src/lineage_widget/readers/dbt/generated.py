"""The folders that dbt fills: its build output and the packages that it installs. Git ignores them, and we must not."""

from lineage_widget.inputs.file import Files, InputFile, Settings

PROJECT_FILE = "dbt_project.yml"
PACKAGE_FOLDERS = ("dbt_packages", "dbt_modules")
INSTALL_KEYS = ("packages-install-path", "modules-path")


def is_project(files: Files, folder: str) -> bool:
    return files.exists(folder + PROJECT_FILE)


def generated_folders(files: Files, folder: str) -> list[str]:
    """Those that start in a folder, as prefixes within it. They may not exist."""
    found = [f"{name}/" for name in PACKAGE_FOLDERS]
    if is_project(files, folder):
        from lineage_widget.readers.dbt.project import package_at

        package = package_at(InputFile("", files, Settings()), folder)
        found += ["target/", *package.folders(("target-path",), ()), *package.folders(INSTALL_KEYS, ())]
    elif any(files.exists(f"{folder}target/{name}") for name in ("manifest.json", "catalog.json")):
        found.append("target/")
    return [one for one in dict.fromkeys(found) if one and not one.startswith(("/", "../"))]
