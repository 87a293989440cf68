"""How long it takes, and how much memory, to refuse a file that is past a limit. Each runs under a cap on both."""

import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

MEMORY, SECONDS = 1 << 30, 60
LOAD = "import sys, lineage_widget as lw; print(*{w.code for w in lw.load(*sys.argv[1:], cache=False).warnings()})"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


def text(content: str) -> Callable[[Path], object]:
    return lambda path: path.write_text(content)


def sparse(size: int) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        path.write_text('{"nodes": [' + " " * 70_000)
        os.truncate(path, size)

    return write


def swelling(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("a.sql", "w") as member:
        for _ in range(1024):
            member.write(b" " * (1 << 20))


CASES = {
    "Baseline: a small good file": ("a.sql", text("select a from t")),
    "SQL of 1 GB": ("a.sql", sparse(1 << 30)),
    "JSON of 3 GB": ("a-graph.json", sparse(3 << 30)),
    "A zip that expands to 1 GB": ("a.zip", swelling),
    "A workbook that expands to 1 GB": ("a.xlsx", swelling),
    "JSON 1,000,000 deep": ("a-graph.json", text("[" * 1_000_000)),
    "YAML 1,000,000 deep": ("a.dql.yaml", text("[" * 1_000_000)),
    "YAML aliases for 9^30 values": ("a.dql.yaml", text(ALIASES)),
    "XML 100,000 deep": ("a.xml", text("<dlineage>" + "<a>" * 100_000)),
    "SQL 100,000 deep": ("a.sql", text("select " + "(" * 100_000 + "1" + ")" * 100_000)),
    "Jinja 9 ** 9 ** 9": ("a.sql", text("select {{ f(9 ** (9 ** 9)) }}")),
    "Jinja, 10^10 turns": ("a.sql", text("select 1" + "{% for a in range(99999) %}" * 2 + "{% endfor %}" * 2)),
}


def capped() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def main() -> None:
    for title, (name, write) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            good, bad = Path(folder, "good.sql"), Path(folder, name)
            good.write_text("create view v as select a from t")
            write(bad)
            command = [sys.executable, "-c", LOAD, str(good), str(bad)]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=capped) as process:
                said = process.stdout.read().strip() if process.stdout else ""
                _, status, used = os.wait4(process.pid, 0)
            seconds = used.ru_utime + used.ru_stime
            print(f"{title:34} {seconds:5.1f} s CPU {used.ru_maxrss >> 10:4} MB  {'FAILED' if status else said}")


if __name__ == "__main__":
    main()
