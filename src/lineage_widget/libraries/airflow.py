"""Airflow. An operator's function, SQL or command is followed, and any other that may move data is a gap."""

import re

from lineage_widget.inputs.json_documents import part
from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.databases import Connection
from lineage_widget.libraries.outside_calls import Callee, mentioned, report_names
from lineage_widget.libraries.runners import keywords
from lineage_widget.libraries.shell import run_command

#: These only order tasks, wait, check, notify or look after resources.
_HARMLESS = re.compile(
    r"(?:Base|Empty|Dummy|TriggerDagRun|LatestOnly|Email|Slack|Discord|Telegram|Branch|ShortCircuit)\w*"
    r"|\w*(?:Sensor(?:Async)?|(?:Check|Delete|List|Cluster|Bucket|Empty|Terminate|JobFlow)\w*Operator)"
    r"|DAG|dag|TaskGroup|task_group|Dataset|Asset|Param|Label|chain|cross_downstream"
)
_RUNS_SQL = re.compile(
    r"(?:SQLExecuteQuery|Postgres|MySql|MsSql|Oracle|Sqlite|Jdbc|Snowflake(?:SqlApi)?|Redshift(?:SQL|Data)|Trino|Vertica"
    r"|DatabricksSql|(?:AWS)?Athena|Hive|SparkSql|BigQuery(?:ExecuteQuery|InsertJob)?)Operator"
)
_TEMPLATE = re.compile(r"\{\{\s*(?:(?:params|var\.value)\.)?([\w.]+)[^{}]*\}\}")


class Airflow(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, given = self.session, call.kwargs
        if name in ("partial", "expand", "__init__"):
            name = path.removesuffix(f".{name}").removesuffix(".partial()").rpartition(".")[2]
        if "python_callable" in given:
            args = given.get("op_args")
            arguments = Call([*args] if isinstance(args, list | tuple) else [], keywords(given.get("op_kwargs")))
            session.python.calls.call(given["python_callable"], arguments)
        elif path.endswith("Variable.get"):
            return session.host.parameter(session.texts.of(call.get(0, "key")), call.get(1, "default_var", "default"))
        elif name.endswith("Hook") and re.search(r"(?i)sql|postgres|oracle|snowflake|jdbc|odbc|bigquery|trino", name):
            return Connection(session, f"airflow.{name}")
        elif "bash_command" in given:
            run_command(session, given["bash_command"])
        elif _RUNS_SQL.fullmatch(name) and self._run_sql(name, call):
            pass
        elif not _HARMLESS.fullmatch(name):
            if not name.endswith(("Operator", "Transfer")):
                return NOT_MODELLED
            report_names(session, Callee("airflow", name), mentioned(call), cause=name)
        return Unknown(name)

    def adopt(self, instance: Instance, base: str, call: Call) -> None:
        """A project's own operator does what its `execute` does, or else what its base class does."""
        if instance.of and instance.of.defines("execute"):
            self.session.invoke(self.session.python.calls.attribute(instance, "execute"), Unknown("context"))
        elif instance.of and not instance.of.defines("__init__"):
            self.call(base, base.rpartition(".")[2], call)

    def _run_sql(self, operator: str, call: Call) -> bool:
        session, given = self.session, call.kwargs
        job = part(given.get("configuration"), "query")
        sql = call.get(-1, "sql", "hql", "query", "bql") or part(job, "query")
        connection = Connection(session, f"airflow.{operator};{session.texts.of(call.get(-1, 'conn_id'))}")
        target = given.get("destination_dataset_table")
        if isinstance(table := part(job, "destinationTable"), dict):
            parts = (table.get(key) for key in ("projectId", "datasetId", "tableId"))
            target = ".".join(session.texts.of(own) for own in parts if own)
        for text in map(session.texts.of, leaves(sql) if sql else ()):
            if text.lower().endswith((".sql", ".hql")):
                if not session.host.find_files(text):
                    return False
                if not (target or "params" in given):  # The file is read on its own.
                    continue
                text = session.texts.of(session.host.read(text))
            rows = connection.send(self._rendered(text, call))
            if target and rows is not None:
                session.steps.write(
                    "save", rows, connection.table(self._rendered(session.texts.of(target), call)), "all"
                )
        return bool(sql)

    def _rendered(self, text: str, call: Call) -> str:
        """With the operator's `params` put in. Other values of the template stay unknown."""
        known, texts = keywords(call.kwargs.get("params")), self.session.texts
        return _TEMPLATE.sub(lambda found: texts.of(known.get(found[1], Unknown(found[1], is_parameter=True))), text)
