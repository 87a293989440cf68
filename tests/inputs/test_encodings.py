import pytest

import lineage_widget as lw
from lineage_widget.inputs.text import foreign_line


@pytest.mark.parametrize(
    ("name", "encoding", "line"),
    [
        ("заказы", "cp1251", 2),
        ("订单表", "gbk", 2),
        ("注文データ", "shift_jis", 2),
        ("заказы", "utf-8", None),
        ("заказы", "utf-16", None),
        ("créée_größe_ação_NÃO\xa0\xa0\xa0\xa0“x”", "cp1252", None),
    ],
)
def test_text_that_is_neither_utf_nor_western_is_told(name, encoding, line):
    assert foreign_line(f"select *\r\nfrom {name};".encode(encoding)) == line


def test_so_is_utf_8_with_a_stray_byte():
    assert foreign_line("select é".encode() + b"\n-- \xe9 ") == 1


def test_a_load_says_where_the_encoding_is_plainly_another(tmp_path):
    (tmp_path / "a.sql").write_bytes("create view v as\nselect * from заказы;".encode("cp1251"))
    (tmp_path / "b.sql").write_bytes("create view w as\nselect * from café;".encode("cp1252"))
    warnings = [(one.file, one.line) for one in lw.load(tmp_path).warnings() if one.code == "unknown-encoding"]
    assert warnings == [("a.sql", 2)]
