"""MLflow: the models that its runs, folders and registry hold, and logged tables. All else is only logged."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from lineage_widget.languages.python.contents import leaves, path_in
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Native, Unknown, Value
from lineage_widget.libraries.core.learning import Holder, fits_in, prediction_refs
from lineage_widget.libraries.core.models import Fitted
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.libraries.core.tables import Table, Tabular
from lineage_widget.libraries.estimators import load_models, loaded
from lineage_widget.libraries.pickles import models_in
from lineage_widget.libraries.pyspark.columns import call_of, columns_in, unfollowed_column
from lineage_widget.libraries.pyspark.dataframe import DataFrame
from lineage_widget.libraries.spark_ml import Saved
from lineage_widget.model.gaps import Setting, whole_nodes
from lineage_widget.model.ml import ARTIFACT, PREFIX
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import is_partial
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Declaration, Unit, warning_at

_REGISTERED = re.compile(r"models:/+([^/@]+).*")
_OF_RUN = re.compile(r"(?:runs:/+|.*/mlruns/\w+/)([^/]+)/(?:artifacts/)?(.+?)/?")
_RUN_FILE = re.compile(r"file:.*?runs:/+[^/]+/(.+)")
_LOGGING = re.compile(r"log_\w+|infer_signature|evaluate|from_(?:pandas|spark|numpy)|set_\w+")
#: Where autologging puts a model.
_DEFAULT_ARTIFACT = "model"


class MLflow(LibraryModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._runs = 0
        #: By run and path.
        self._logged: dict[tuple[str, str], Value] = {}
        #: The latest version of each name.
        self._registered: dict[str, Holder | None] = {}

    @property
    def _run_id(self) -> Unknown:
        return Unknown("run_id" if self._runs < 2 else f"run_id_{self._runs}", is_named=True)

    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        match name:
            case "start_run" | "active_run" | "last_active_run":
                self._runs += name == "start_run"
                return Instance({"info": Instance({"run_id": self._run_id, "run_uuid": self._run_id})})
            case "autolog":
                session.models.on_fit = lambda fitted: self._log(fitted, [fitted], _DEFAULT_ARTIFACT)
                return None
            case "log_model" | "save_model" if path.startswith(("mlflow.", "databricks.")):
                return self._save(name, call)
            case "register_model":
                self._register(*self._resolve(call.get(0, "model_uri")), call.get(1, "name"))
            case "create_model_version":
                self._register(*self._resolve(call.get(1, "source")), call.get(0, "name"))
            case "load_model" | "load_pyfunc":
                held, fits = self._resolve(call.get(0, "model_uri"))
                return held or (Saved(session, "Pipeline", fitted=fits) if ".spark." in path else loaded(session, fits))
            case "load_delta":
                table = call.get(1, "table_name")
                op = (
                    session.catalog.read_table(table) if table else session.steps.read(session.catalog.file(call.first))
                )
                return Instance({"df": DataFrame.of(session, op)})
            case "spark_udf":
                return self._udf(self._resolve(call.get(1, "model_uri"))[1])
            case "score_batch":
                stage = Saved(session, "model", fitted=self._resolve(call.get(0, "model_uri"))[1])
                return stage.method("transform", Call([call.get(1, "df")]))
            case "log_table" | "load_table":
                return self._table(name, call)
            case _ if not _LOGGING.fullmatch(name):
                return NOT_MODELLED
        return Unknown(name)

    def _table(self, name: str, call: Call) -> Value:
        """`load_table` reads the tables of one name from all runs, so they are one file."""
        session = self.session
        if name == "log_table" and isinstance(call.get(0), str | Unknown) and not session.texts.ops_behind(call.get(0)):
            call = call.without_first()  # A client's method takes the run first.
        data, path = call.get(0, "data"), call.get(int(name == "log_table"), "artifact_file")
        file = f"mlflow-artifacts:/{session.texts.of(path)}"
        if name == "load_table":
            rows = Table.of(session, session.steps.read(session.catalog.file(file)))
            return session.call_library("pandas.DataFrame", rows)
        if (op := data.as_frame().op if isinstance(data, Tabular) else session.collected.rows(data)) is not None:
            session.steps.write(name, op, session.catalog.file(file))
        return None

    def _save(self, name: str, call: Call) -> Value:
        session, keywords = self.session, call.kwargs
        given = [*call.args, *(value for key, value in keywords.items() if key.endswith(("model", "_instance")))]
        held = next((own for own in given if not isinstance(own, str | None)), None)
        texts = [text for own in call.args if isinstance(own, str) or path_in(own) for text in [path_in(own)]]
        place = session.texts.of(call.get(-1, "artifact_path", "name", "path", default=next(iter(texts), "model")))
        fits = models_in(session, held)
        for file in filter(None, map(path_in, leaves(keywords.get("artifacts")))):
            fits += fits_in(session.models.saved.get(session.catalog.file(file).id))
        copy = held.copied() if isinstance(held, Holder) else None
        held = copy if isinstance(copy, Holder) else loaded(session, fits)
        if name == "save_model":
            session.models.saved[(folder := session.catalog.file(place)).id] = held
            session.models.store(fits, "file", folder)
            return None
        self._log(held, fits, place)
        self._register(held, fits, keywords.get("registered_model_name"))
        uri = f"runs:/{session.texts.of(self._run_id)}/{place}"
        return Instance({"model_uri": uri, "run_id": self._run_id, "artifact_path": place})

    def _log(self, held: Value, fits: Sequence[Fitted], path: str) -> None:
        self._logged[self.session.texts.of(self._run_id), path] = held
        self.session.models.store(fits, "artifact", Name(strip_serial_numbers(path)))

    def _register(self, held: Holder | None, fits: Sequence[Fitted], name: Value) -> None:
        if name is not None and fits:
            self._registered[text := self.session.texts.of(name)] = held
            self.session.models.store(fits, "registry", Name(PREFIX + text, exact=True))

    def _resolve(self, address: Value) -> tuple[Holder | None, list[Fitted]]:
        """The models at an address, and their object if this run has put it there."""
        session, uri = self.session, self.session.texts.of(address)
        if found := _REGISTERED.fullmatch(uri):
            if held := self._registered.get(found[1]):
                return held, held.fits()
            return None, [session.models.load("registry", Name(PREFIX + found[1], exact=True))]
        if found := _OF_RUN.fullmatch(uri):
            run, path = found.groups()
            others = [own for (_, place), own in self._logged.items() if place == path and is_partial(run)]
            logged = [self._logged[run, path]] if (run, path) in self._logged else others
            if fits := [own for held in logged for own in ([held] if isinstance(held, Fitted) else fits_in(held))]:
                return logged[0] if len(logged) == 1 and isinstance(logged[0], Holder) else None, fits
            uri = f"runs:/{'unknown' if is_partial(run) else run}/{path}"
        saved = session.models.saved.get(session.catalog.file(uri).id)
        return saved if isinstance(saved, Holder) else None, load_models(session, uri)

    def _udf(self, fits: Sequence[Fitted]) -> Native:
        session = self.session

        def predict(call: Call) -> Value:
            why = "A model takes the columns that its signature names"
            given = columns_in(session, call.values()) or [unfollowed_column(session, "...", why, "spark_udf")]
            return call_of(session, "predict", given).fed_by(prediction_refs(session, fits))

        return Native(predict)


def combine(units: Units) -> list[Unit]:
    """No code tells which run has which id. A model of a run is guessed to be the only one that is logged so."""
    logged: dict[str, list[tuple[int, Declaration]]] = {}
    for index, unit in enumerate(units):
        for node in (node for node in unit.declarations if node.kind == "ml-model" and ARTIFACT in node.properties):
            logged.setdefault(node.properties[ARTIFACT], []).append((index, node))
    results, seen = list(units), set[str]()
    for index, unit in enumerate(units):
        for node in unit.declarations:
            found = _RUN_FILE.fullmatch(name := node.name.id) if node.kind == "ml-model" else None
            if not found or name in seen or name.lower() in units.origins[index].aliases or found[1] not in logged:
                continue
            seen.add(name)
            (maker, model), *others = candidates = logged[found[1]]
            is_alone = all(own.name == model.name and (at == maker or not own.local) for at, own in others)
            if is_alone:
                same = Declaration(node.name, "ml-model", declares=False, same_as=(model.name.id,))
                results[maker] = replace(results[maker], declarations=(*results[maker].declarations, same))
                code, message = "guessed-name", f"was taken to mean {model.name.id!r}, the only model logged so"
            else:
                code, message = "ambiguous-name", f"could mean any of {len(candidates)} models that are logged so"
            results[index] = results[index].add_warnings(
                warning_at(
                    node.at,
                    code,
                    f"{name!r} {message}. To settle it, add `{name}: {model.name.id}` under `aliases` in lineage.yml.",
                    name,
                    setting=Setting("aliases", name, model.name.id),
                    extent=whole_nodes([name], [name]),
                )
            )
    return results
