"""What Spark's notebook kernels add to cells in other languages than Python."""

import re

from lineage_widget.languages.scala import Api

#: The variable that holds the rows of the last SQL cell, and the qualified name of their class.
SQL_RESULT = "_sqldf"
SQL_RESULT_CLASS = "pyspark.sql.DataFrame"
#: What `%fs` calls.
FILE_UTILITIES = "dbutils.fs"
#: In a cell of R, or of Scala that is not read: a call that is given a text, or one of Spark's own.
TOUCHES_DATA = re.compile(
    r"""\bspark\b|\.write|saveAsTable|read[._]|\b(?:sql|tbl|write\w*|db[A-Z]\w+)\(|"""
    r"""\b(?!print|library|require|cat\b|message|install)[\w.]{1,80}\([^()\n]{0,200}["']"""
)
_BARE_METHODS = (
    "distinct|cache|persist|count|show|toDF|collect|first|asc|desc|isNull|isNotNull|dropDuplicates|load|save|start|"
    "execute|getOrCreate|printSchema"
)
SCALA_API = Api(
    imports="from pyspark.sql.functions import *",
    interpolators={"$": "col"},
    rewrites={
        r"\.as\[\w+\]": "",
        r"\.as\(": ".alias(",
        rf"\.({_BARE_METHODS})\b(?![ \t]*\()": r".\1()",
        r"=!=": "!=",
        r"===": "==",
        r"\bSaveMode\.(\w+)": r"'\1'",
    },
)
