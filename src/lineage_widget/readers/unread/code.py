"""Code in other languages. It counts only where it shows that it touches data."""

from typing import Final

from lineage_widget.inputs.table_words import in_quotes, in_script, in_yaml
from lineage_widget.readers.unread.row import AS_IPYNB, AS_SQL, YAML, Format, key

#: SQL that fills a table from another, or from a file.
_MOVES = (
    r"(?i)\b(?:insert\s+(?:into|overwrite(?:\s+table)?)\s+\S+\s*(?:partition\s*)?(?:\([^()]{0,2000}\))?[\s(]*(?:select|with)\s"
    r"|create\s+(?:\w+\s+){0,4}(?:table|view)\s[^;]{1,400}?\bas[\s(]+(?:select|with)\s"
    r"|merge\s+(?:into\s+)?\S+\s+(?:as\s+)?(?:\w+\s+)?using\s|select\s[^;]{1,400}?\sinto\s+[\w\[\].\"]+\s+from\s"
    r"|update\s+\S+\s+(?:\w+\s+)?set\s+\S+\s*=[^;\"]{1,400}?\sfrom\s"
    r"|copy\s+into\s+\S+\s+from\s|bulk\s+insert\s+\S+\s+from\s"
    r"|copy\s+[^\s(]+\s*(?:\([^()]{0,2000}\)\s*)?(?:from|to)\s+(?:['$]|stdin|stdout|program)|load\s+data\s+(?:local\s+)?in(?:file|path))"
)
_LOADERS = (
    r"(?im)^[^#\n]{0,200}?(?:\bbq\s+(?:--\S+\s+)*(?:load|extract|cp|query\s[^;]{0,400}?--destination_table)\b|\bsqlldr\s"
    r"|\bbcp(?:\.exe)?\s[^\n]{1,400}\s(?:in|out|queryout)\s|\bsqoop\s+(?:import|export)|\bmysqlimport\s|\bpgloader\s"
    r"|(?<![\w)\]])\.import\s|\\copy\s)"
)
_SQL_CLIENTS = (
    r"(?i)\b(?:psql|mysql|sqlcmd|sqlplus|snowsql|beeline|hive|spark-sql|bteq|duckdb|sqlite3|impala-shell|clickhouse"
    r"|trino|presto|bq|db2|vsql|isql|athena)\b"
)
_SELECTS = r"(?i)\bselect\s[^;]{1,400}?\sfrom\s+(?!sys\.|pg_|information_schema|master\.|msdb\.|dual\b)[\w\[`$]"
_SHELL = "*.sh *.bash *.ksh *.zsh *.bat *.cmd *.ps1 *.psm1 makefile *.mk"
_R_DATA = (
    r"\b(?:(?:read|write)[._](?:csv2?|table|delim|tsv|parquet|feather|excel|xlsx|rds|dta|sas|sav|df|jdbc)|fread|fwrite"
    r"|(?:read|save)RDS|db(?:Get|Send)Query|db(?:Read|Write|Append)Table|dbExecute|tbl|sql(?:Query|Save|Fetch)|saveAsTable"
    r"|spark_(?:read|write)_\w+|Rx(?:SqlServer|Text|Xdf|Odbc)Data|vroom|open_dataset|st_(?:read|write))\s*\("
)
_SPARK_DATA = (
    r"\.(?:(?:read|write)(?:Stream|To)?\b(?!\.[A-Z{_*])"
    r"|(?:sql|table|saveAsTable|insertInto|textFile|for(?:Name|Path))\()"
)
_ZIPPED_CODE = r"(?i)\.(?:sqlx?|ipynb|dbc|dtsx|tmdl|bim|rdl|platform)"

_CODE = (
    Format("SAS program", "*.sas", words=in_script),
    Format("SAS program", "*.egp", members=r"\.sas$|^project\.xml$"),
    Format(
        "Stata script",
        "*.do *.ado",
        (r"(?m)^\s*(?:use|save|import|export|insheet|outsheet|merge|append|odbc)\s",),
        in_script,
    ),
    Format("SPSS syntax", "*.sps", (r"(?im)^\s*(?:get|save|match\s+files)\b",), in_script),
    Format("R script", "*.r", (_R_DATA,), in_quotes),
    Format(
        "R Markdown or Quarto document",
        "*.rmd *.qmd *.rnw",
        (rf"{_R_DATA}|```\s*\{{sql|\.(?:read|to|write|scan)_(?:csv|parquet|sql\w*|excel)\(|\b(?:spark|duckdb)\.",),
        in_script,
    ),
    Format("R Markdown or Quarto document", "*.rmd *.qmd", (r"(?m)^```\s*\{", _SELECTS), in_script),
    Format("Julia script", "*.jl", (r"\b(?:CSV\.(?:read|write|File)|DBInterface\.execute)\(",), in_quotes),
    Format("MATLAB script", "*.m", (r"\b(?:(?:read|write)table|sql(?:read|write))\(",), in_quotes),
    Format(
        "Scala or Java Spark job",
        "*.scala *.sc *.java *.kt",
        (
            r"org\.apache\.spark\b|amazonaws\.services\.glue|\bspark\s*\.(?:read|sql|table)",
            _SPARK_DATA + r"|\.get(?:Catalog)?(?:Source|Sink)",
        ),
        in_quotes,
    ),
    Format(
        "Flink, Beam or Kafka Streams job",
        "*.scala *.java *.kt",
        (
            r"org\.apache\.(?:flink|beam|kafka\.streams)\b",
            r"\.(?:executeSql|sqlQuery|addSink|sinkTo|fromSource|stream)\(\s*[^\s)]|IO\.(?:read|write)",
        ),
        in_quotes,
    ),
    Format("Pig script", "*.pig", words=in_script),
    Format("Zeppelin notebook", "*.zpln", remedy=AS_IPYNB),
    Format("Zeppelin notebook", "*.json", (key("paragraphs"), key("text", "%")), remedy=AS_IPYNB),
    Format(
        "IPython script",
        "*.ipy",
        (r"\b(?:spark|pd)\.(?:read|sql|table)",),
        in_quotes,
        remedy="Save it as .py or .ipynb.",
    ),
)
#: SQL in a file of any other kind. These come last, as the rows above say more.
_EMBEDDED = (
    Format("Shell script that runs SQL", _SHELL, (_MOVES,), in_script, remedy=AS_SQL),
    Format("Shell script that runs SQL", _SHELL, (_LOADERS,), in_script),
    Format("Shell script that runs SQL", _SHELL, (_SQL_CLIENTS, _SELECTS), in_script, may_write=False, remedy=AS_SQL),
    Format(
        "Program with SQL in its texts",
        "*.java *.scala *.kt *.groovy *.cs *.go *.pl *.js",
        (_MOVES,),
        in_quotes,
        remedy=AS_SQL,
    ),
    Format("Configuration with SQL in it", f"{YAML} *.toml *.conf *.tf", (_MOVES,), in_yaml, remedy=AS_SQL),
    Format("Configuration with SQL in it", "*.xml", (_MOVES,), remedy=AS_SQL),
    Format(
        "Configuration with SQL in it",
        "*.json",
        (r'(?i)"\w{0,20}(?:sql|query|querystring|statement|script)"\s*:\s*"\s*(?:insert|create|merge|copy)\s', _MOVES),
        remedy=AS_SQL,
    ),
    Format(
        "Text file with SQL in it",
        "*.txt",
        (r"(?i)\A\s*(?:--|/\*|(?:create|insert|merge|update|select|with|use|drop|set|truncate)\s)", _MOVES),
        in_script,
        remedy="Give it the suffix .sql, or name it in `load`.",
    ),
    Format(
        "Zip archive with code",
        "*.zip",
        (rf"{_ZIPPED_CODE}|\.(?:py|md|json|ya?ml)|/PK",),
        needs_member=True,
        remedy="Name the zip in `load`, or unzip it.",
        members=rf"{_ZIPPED_CODE}$",
    ),
)
CODE_FORMATS: Final = (*_CODE, *_EMBEDDED)
