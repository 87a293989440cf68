"""Damaged and generated TMDL, DAX, M, pipelines, reports and exports crash nothing, and none takes for ever."""

import json
import random

import pytest

from lineage_widget.languages.m import evaluate
from lineage_widget.languages.pipelines.values import FUNCTIONS
from lineage_widget.libraries.power_query import library
from tests.readers.fabric.test_cases import cases
from tests.readers.fuzz.mutate import SCALE, SEED, documents, surviving
from tests.readers.fuzz.platforms import damaged_folders, loaded
from tests.readers.fuzz.samples import samples

TABLE = 'Sql.Database("s.example", "db"){[Schema="s", Item="a"]}[Data]'


def files_of(sections):
    files = {}
    for path, text in sections.items():
        if path.startswith("item "):
            kind, name, *guid = path.split()[1:]
            document = {"metadata": {"type": kind, "displayName": name}, "config": {"logicalId": "".join(guid)}}
            files[f"{name}.{kind}/.platform"] = json.dumps(document)
        elif path not in ("expect", "params"):
            files[path] = text
    return files


CASES = [files_of(case.values[0]) for case in cases()] + [samples()[name][0] for name in ("unity", "bim", "pipeline")]
FILES = [(files, path) for files in CASES for path in files if not path.endswith((".sql", ".py"))]
WORDS = ("let", "in", "each", "if", "try", "meta", "type", "VAR", "RETURN", "```", "\n\t", "measure", "#table", "=>")


def test_damaged_texts():
    for files in damaged_folders(
        [files for files in CASES if not any(path.endswith(".json") for path in files)], 40, WORDS
    ):
        with surviving(files):
            loaded(files)


def test_damaged_documents():
    for files, path in FILES:
        if files[path].startswith(("{", "[")) and len(files[path]) > 150:
            try:
                sample = json.loads(files[path])
            except ValueError:
                continue
            for document in documents([sample], 1):
                with surviving(document):
                    loaded(files | {path: document})


def generated(rng, atoms, functions, forms, depth=0):
    if depth and rng.random() < 0.4 + depth / 5:
        return rng.choice(atoms)
    parts = [generated(rng, atoms, functions, forms, depth + 1) for _ in range(rng.choice((2, 2, 3, 5)))]
    if rng.random() < 0.3:
        return rng.choice(forms).format(*parts)
    return f"{rng.choice(functions)}({', '.join(parts[rng.random() < 0.2 :])})"


def test_generated_m():
    atoms = """A A A Q0 null true 1 -1 1e999 "" "a" "a" "b" "#{0}" {} {"a"} {"a","b"} {{"a","b"}} {{"a",List.Sum,"n"}} {A,A} []
    [a=1] [Query="select"] [Name="a"] [a] _ (x)=>x (x,y)=>y each[a] each(A) Gone JoinKind.LeftAnti File.Contents("a.csv")
    Folder.Files("f") Sql.Databases("s") Lakehouse.Contents()""".split()  # noqa: SIM905
    functions = [*library.FUNCTIONS, "Odbc.Query", "Table.Transpose", "#table"]
    forms = ("({0} & {1})", "({0}){{{1}}}", "({0})[a]", "({0})[[a]]", "({0})({1})", "(try {0} otherwise {1})", "{{{0}, {1}}}",
             "[a = {0}]", "(if {0} = {1} then {0} else {1})", "(each {0})", "({0} ?? {1})")  # fmt: skip
    rng = random.Random(SEED)
    for _ in range(round(2 * SCALE)):
        queries = (generated(rng, atoms, functions, forms) for _ in range(60))
        members = (f"[BindToDefaultDestination = true] shared Q{n} = {query};" for n, query in enumerate(queries))
        destination = 'shared DefaultDestination = Lakehouse.Contents(){[lakehouseId = "L"]}[Data];'
        with surviving(text := "\n".join([f"section S; shared A = {TABLE};", destination, *members])):
            assert "invalid-m" not in {warning.code for warning in loaded({"mashup.pq": text}).warnings()}


def test_generated_dax():
    atoms = """T 'T' U T[a] 'U'[b] [a] [m0] [gone] [] '' "a" "" v 1 {1} T[a].[Year] dt"2026-01-31" Gone[a]""".split()  # noqa: SIM905
    functions = "SUM SUMX MIN CALCULATE ADDCOLUMNS SELECTCOLUMNS SUMMARIZE UNION CALENDAR ROW VALUES Own".split()  # noqa: SIM905
    forms = ("{0} + {1}", "(VAR v = {0} RETURN {1})", "{0} IN {{{1}}}", "{0}; {1}", "{0}) ({1}")
    rng = random.Random(SEED)
    for _ in range(round(2 * SCALE)):
        lines = [
            f"function Own = (x) => {generated(rng, atoms, functions, forms)}",
            "table U\n\tcolumn b",
            "table T\n\tcolumn a",
        ]
        lines += [
            f"\t{kind} {kind[0]}{n} = {generated(rng, atoms, functions, forms)}"
            for kind in ("measure", "column")
            for n in range(15)
        ]
        for n in range(15):
            columns = rng.choice(("", "\tcolumn a\n\t\tsourceColumn: T[a]\n", "\tcolumn a\n"))
            lines.append(
                f"table C{n}\n{columns}\tpartition p = calculated\n\t\tsource = {generated(rng, atoms, functions, forms)}"
            )
        with surviving(text := "\n".join(lines)):
            loaded({"M/model.tmdl": text})


def pipeline(*formulas, copied=slice(-1, None)):
    """Each formula sets the variable `v` in turn, and some name the tables of a copy."""
    values = [{"type": "Expression", "value": formula} for formula in formulas]
    sides = [{"datasetSettings": {"typeProperties": {"table": value}}} for value in values[copied]]
    activities = [{"type": "SetVariable", "typeProperties": {"variableName": "v", "value": value}} for value in values]
    activities += [{"type": "Copy", "typeProperties": {"source": side, "sink": side}} for side in sides]
    return {"P/pipeline-content.json": {"properties": {"activities": activities}}}


def test_generated_pipeline_expressions():
    atoms = """'' 'a' 'a,b' '[1]' 0 -1 2 1.5 true null item() variables('v') pipeline() createArray(1,'a') json('{"a":[]}')
    activity('x').output utcnow()""".split()  # noqa: SIM905
    functions = [*FUNCTIONS, "variables", "activity"]
    rng = random.Random(SEED)
    for _ in range(round(2 * SCALE)):
        formulas = [generated(rng, atoms, functions, ("{0}[{1}]", "{0}?.a", "{0}.value")) for _ in range(60)]
        with surviving(formulas):
            loaded(pipeline(*(rng.choice(("@%s", "a@{%s}")) % formula for formula in formulas), copied=slice(None)))


def steps(first, step):
    each = "".join(f", s{n + 1} = {step.replace('$', f's{n}')}" for n in range(60))
    return {"mashup.pq": f"section S; shared Q = let s0 = {first}{each} in Table.SelectColumns({TABLE}, s60);"}


def measure(formula):
    return {"M/model.tmdl": f"table T\n\tcolumn a\n\tmeasure m = {formula}"}


N = 8000
ENDLESS = {
    "M text": steps('"a"', "$ & $"),
    "M list": steps('{"a"}', "List.Transform($ & $, each _)"),
    "M nested list": steps('{"a"}', "{$, $}"),
    "M replace": steps('"aa"', 'Text.Replace($, "a", $)'),
    "M brackets": {"mashup.pq": "section S; shared Q = " + "(" * N},
    "M comments": {"mashup.pq": "section S; shared Q = " + "/* " * N},
    "DAX brackets": measure("SUM(" * N + "[a]," * N),
    "DAX fields": measure("[" * 12 * N),
    "TMDL fences": {"M/model.tmdl": "table T\n" + "\tannotation a = ```\n" * N},
    "TMDL blanks": {"M/model.tmdl": "table" + " " * 10 * N + "T" + " " * 10 * N + "x\na" + " " * 10 * N + "'"},
    "pipeline lists": pipeline("@createArray(1)", *["@createArray(variables('v'), variables('v'))"] * 18),
    "pipeline texts": pipeline("@'a'", *["@{variables('v')}@{variables('v')}"] * 40),
    "pipeline numbers": pipeline("@9", *["@mul(variables('v'), variables('v'))"] * 60),
    "pipeline brackets": pipeline("@" + "array(" * N + "1" + ")" * N),
    "JSON": dict.fromkeys(("pipeline-content.json", "a.bim"), '{"properties": {"activities": ' + "[" * 900 + "]" * 900 + "}}"),
    "JSON number": {"a.bim": '{"model": ' + "9" * N + "}"},
}  # fmt: skip


@pytest.mark.parametrize("name", ENDLESS)
def test_endless_input_costs_itself_alone(name, monkeypatch):
    monkeypatch.setattr(evaluate, "MOST_STEPS", 20_000)
    with surviving(name):
        loaded(ENDLESS[name])
