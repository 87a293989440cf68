import codecs

import pytest

import lineage_widget as lw
from lineage_widget.inputs.file import HEAD_BYTES, InputFile, Settings, Unreadable
from lineage_widget.inputs.stores import Store
from lineage_widget.inputs.text import decode, decode_checked

pytestmark = pytest.mark.filterwarnings("error")
UTF = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
WESTERN = ["café", "créée", "Ärger", "NÃO", "año", "€", "°C", "“x”", "–"]
ODD = ["заказы", "订单表", "✅ ok → 🚀", "─" * 60, "\u200b", "\x1b[31mé", "ÀÉÎÕÜàéîõü", "\ue000", "×÷±"]


def view(name, source, encoding):
    return f"create view {name} as\nselect * from {source};".encode(encoding)


def sources(lineage):
    return {edge.target: edge.source for edge in lineage.edges()}


@pytest.mark.parametrize("encoding", [*UTF, "cp1252"])
def test_short_and_odd_texts_are_read_as_they_were_saved(encoding):
    for word in WESTERN if encoding == "cp1252" else WESTERN + ODD:
        for text in (f"{word};\n", f"id,{word}\n", f"id,{word}\n1,2\n", f"select {word} from t"):
            assert decode_checked(text.encode(encoding)) == (text, False)


@pytest.mark.parametrize("encoding", UTF)
@pytest.mark.parametrize("shift", range(4))
def test_the_start_of_a_large_file_ends_between_characters(encoding, shift):
    text = "prénom\n" + "x" * shift + "é🚀,\n" * HEAD_BYTES
    head = InputFile("a.csv", Store({"a.csv": text.encode(encoding)}), Settings()).head
    assert text.startswith(head)
    assert len(head) > HEAD_BYTES // 5


@pytest.mark.parametrize("data", [b"\0\5\26\7", b"select 1\0;", b"select 1;\n\0\0\0\0", bytes(range(256))])
def test_binary_data_is_no_text(data):
    with pytest.raises(Unreadable, match="binary"):
        decode(data)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("Windows-1251", "заказы"), ("gbk", "订单表"), ("Shift_JIS", "注文データ"), ("latin-1", "café"), (852, "łódź")],
)
def test_the_config_names_the_encoding_of_what_is_not_utf(folder, encoding, name):
    files = {"a.sql": view("a", name, str(encoding)), "b.sql": view("b", name, "utf-8"), "c.sql": view("c", name, "utf-16")}  # fmt: skip
    lineage = lw.load(folder({"lineage.yml": f"encoding: {encoding}", **files}))
    assert sources(lineage) == dict.fromkeys("abc", name)
    assert not lineage.warnings("unknown-encoding")


def test_the_nearest_config_decides_and_a_change_reaches_a_warm_load(folder):
    root = folder({
        "a.sql": view("a", "café", "cp1252"),
        "east/lineage.yml": "encoding: cp1251", "east/deep/lineage.yml": "params: {a: 1}",
        "east/deep/b.sql": view("b", "заказы", "cp1251"),
        "east/greek/lineage.yml": "encoding: cp1253", "east/greek/c.sql": view("c", "πελάτες", "cp1253"),
    })  # fmt: skip
    assert sources(lw.load(root)) == {"a": "café", "b": "заказы", "c": "πελάτες"}
    assert sources(lw.load(root, config={"encoding": "cp1251"}))["a"] == "cafй"


def test_the_encoding_reaches_the_files_that_a_project_index_reads(folder):
    root = folder({
        "dbt_project.yml": "name: p", "models/m.sql": "select * from {{ orders() }}",
        "macros/m.sql": "{% macro orders() %}заказы{% endmacro %}".encode("cp1251"),
    })  # fmt: skip
    assert sources(lw.load(root)) == {"m": "çàêàçû"}
    assert sources(lw.load(root, config={"encoding": "cp1251"})) == {"m": "заказы"}


@pytest.mark.parametrize("comment", ["注文データ".encode("shift_jis"), b"\xe9"])
def test_bytes_that_fit_no_encoding_are_read_with_a_warning(folder, comment):
    mark = codecs.BOM_UTF8 if len(comment) == 1 else b""
    lineage = lw.load(folder({"a.sql": mark + view("v", "t", "ascii") + b" -- " + comment}))
    [warning] = lineage.warnings("unknown-encoding")
    assert (sources(lineage), warning.file) == ({"v": "t"}, "a.sql")
    assert "neither UTF nor Windows-1252" in warning.message


@pytest.mark.parametrize("name", ["Russian", "base64", "iso-2022-jp", "[gbk]", "''", "true"])
def test_an_unknown_encoding_is_a_mistake(folder, name):
    with pytest.raises(lw.LineageError, match=r"lineage\.yml, line 2: unknown encoding .* such as windows-1251"):
        lw.load(folder({"lineage.yml": f"version: 1\nencoding: {name}", "a.sql": "select 1"}))


def test_the_mark_that_dos_leaves_at_a_files_end_is_dropped(folder):
    assert decode(b"id,name\r\n\x1a") == "id,name\n"
    lineage = lw.load(folder({"a.sql": b"create view v as select * from t\x1a"}))
    assert (sources(lineage), list(lineage.warnings())) == ({"v": "t"}, [])
