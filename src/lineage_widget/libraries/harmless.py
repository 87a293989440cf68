"""The calls that may be given rows, names or SQL and still move no data. Any other that is not modelled is a gap."""

import re
from typing import Final

#: Whatever these packages are given, they show it, log it or check it.
PACKAGES: Final = frozenset(
    """IPython PIL altair bokeh cairosvg chispa colorama dash eli5 folium gradio graphviz great_expectations
    holoviews ipywidgets itables lime logging loguru matplotlib missingno mock
    lineage_widget opentelemetry pandas_profiling pandera panel plotly
    plotnine powerbiclient pprint pydeequ pygwalker pytest rich scikitplot seaborn sentry_sdk shap streamlit structlog
    sweetviz tabulate termcolor tqdm traceback unittest warnings wordcloud ydata_profiling
    yellowbrick""".split()  # noqa: SIM905
)
#: Calls of any package that do the same. `log_run` is not among them, since it may fill a table.
CALLS: Final = re.compile(
    r"(?:p?print|display|show|plot|render|assert)(?:[_A-Z]\w*)?|log|echo|debug|info|warn|warning|error|exception"
    r"|critical|format|describe|profile|ProfileReport|len|isinstance|type|repr|\w*(?:Error|Exception|Warning)"
)
#: Calls that draw on matplotlib's current figure, by their qualified names, and whose plots are not modelled.
DRAWING: Final = re.compile(
    r"(?!matplotlib\.|seaborn\.|plotly|pandas\.)(?:(?:missingno|squarify|yellowbrick|scikitplot|joypy|matplotlib_venn|mplfinance"
    r"|shap\.plots|statsmodels\.\S*graphics)\..*"
    r"|\w+\..*(?:\bplot_\w+|[a-z_]plot|\.dendrogram|Display\.from_\w+|\(\)\.plot))"
)
#: The first words of calls that take the name of a table or file only to look after it.
UPKEEP: Final = frozenset(
    """exists head is has list ls listdir stat mkdir mkdirs makedirs rm rmtree remove unlink delete drop truncate vacuum
    optimize purge refresh grant revoke close""".split()  # noqa: SIM905
)
#: Programs that a shell may run. Output that they send to a data file is looked at apart.
PROGRAMS: Final = frozenset(
    """[ [[ apt apt-get black brew cat cd chmod chown clear conda date df diff du echo env exit export false file find
    free git grep head hostname id jupyter kill less ls lscpu mamba md5sum mkdir more nproc nvidia-smi ping pip pip3
    poetry printenv printf ps pwd pytest rm rmdir ruff set sha256sum sleep sort source stat tail test top touch tree
    true uname uniq unset uv wc which whoami yum""".split()  # noqa: SIM905
)
#: Programs that deploy and manage, and so are harmless unless a command has one of the `TRANSFERS`.
TOOLS: Final = frozenset({"az", "databricks", "fab", "gcloud", "gh", "helm", "kubectl", "npm", "terraform"})
TRANSFERS: Final = frozenset({"cp", "copy", "mv", "sync", "rsync", "upload", "download", "load", "sql", "submit"})
#: Calls that learn from rows or judge them. Only what they give may go on to a table.
LEARNING: Final = re.compile(r"(?:fit|predict|evaluate|score)(?:_\w+)?")
#: Cell magics whose language can only read.
READING_MAGICS: Final = frozenset({"%%dax"})
#: Magics that set up the kernel, or hold text that is no code.
MAGICS: Final = frozenset(
    """additional_python_modules aimport alias autoawait autoreload autosave cd chat cleanup conda config
    connections debug dirs env environment extra_jars extra_py_files file glue_version help history html
    iam_role idle_timeout info javascript js latex lineage load_ext logs ls lsmagic lsmagics mamba markdown matplotlib
    md md-sandbox mermaid mkdir number_of_workers pdb pinfo pip popd precision profile pushd pwd pylab region
    reload_ext reset restart_python rm session_id session_id_prefix sessions set_env skip spark_conf status
    stop_session svg tags tb tensorboard unload_ext uv watermark who whos worker_type writefile
    xmode""".split()  # noqa: SIM905
)


def is_harmless(path: str, name: str) -> bool:
    """Whether the call with this qualified name and last part moves no data.

    >>> is_harmless("seaborn.histplot", "histplot"), is_harmless("", "print_rows"), is_harmless("", "show_and_save")
    (True, True, False)
    """
    is_output = path.partition(".")[0] in PACKAGES or path.startswith(("sys.stdout.", "sys.stderr."))
    return is_output or (bool(CALLS.fullmatch(name)) and "_and_" not in name)
