"""Which outside libraries may bring rows in or take SQL away, and which only compute."""

import sys

#: The parts of the standard library that talk to other programs.
_TALKING = (
    "ftplib", "http.client", "imaplib", "poplib", "subprocess", "urllib.request", "xmlrpc", "os.system", "os.popen",
)  # fmt: skip
_COMPUTING = frozenset(
    """arrow bs4 catboost dateutil dbldatagen dbutils delta dlt faker holidays jinja2 keras lightgbm loguru lxml
    matplotlib mimesis mlflow mssparkutils nltk notebookutils numpy openpyxl optuna pandas pendulum plotly polars
    prophet pyarrow pydantic pyspark pytz rdd rich sc scipy seaborn shap shapely sklearn spacy spark sqlglot
    sqlparse statsmodels structlog tensorflow textblob torch tqdm unidecode user_agents utilities xgboost xlrd
    xmltodict yaml""".split()  # noqa: SIM905
)


def library_behind(path: str) -> str:
    """The library that a path starts in, if its values may be data from elsewhere.

    >>> [library_behind(one) for one in ("yfinance.Ticker", "subprocess.run", "datetime.now", "faker.Faker", "f().g")]
    ['yfinance', 'subprocess', '', '', '']
    """
    root = path.partition(".")[0]
    is_local = root in _COMPUTING or (root in sys.stdlib_module_names and not path.startswith(_TALKING))
    return root if root.isidentifier() and not is_local else ""
