import pytest

from lineage_widget.readers.dbt.render import render
from lineage_widget.readers.dbt.surroundings import Surroundings

CASES = [
    # template, SQL, warnings
    ("select {% for c in ['a', 'b'] %}{{ c }}, {% endfor %}1 from {{ ref('p', 'm') }}", "select a, b, 1 from m", []),
    ("{% macro f(c) %}{{ return(c ~ '/2') }}{% endmacro %}select {{ f('x') }}", "select x/2", []),
    ("select {{ var('p') }}, {{ var('v') }}, {{ var('n', 3) }} from {{ this }}", "select 1, 2, 3 from me", []),
    ("select 1 {% if is_incremental() %} where a {% endif %}", "select 1 where a", []),
    ("select {% if is_incremental() %} a {% else %} b {% endif %}", "select b | select a", []),
    ("with m as (select 1) select 1 from {{ ref('m') }}", "with m as (select 1) select 1 from dbt_ref.m", []),
    ("select {{ u.f('x') }} as y from t {{ g(2) }}", "select jinja_u_f() as y from t", ["unknown-macro"] * 2),
    ("select 1 from {{ target.schema }}.t", "select 1 from __target_schema__.t", ["unresolved-parameter"]),
    ("select {{ 1 / 0 }} as y\nfrom {{ ref('m') }}", "select jinja_unrendered() as y from m", ["invalid-jinja"]),
    ("select a {% if x %}\nfrom {{ source('s', 't') }}", "select a from s.t", ["invalid-jinja"]),
    ("{% set c = {'name': 'a'} %}select {{ c.alias if c.alias else c.name }}", "select a", []),
    ("select {{ env_var('PATH', 'unset') }}", "select unset", []),
    ("{{ config(tags=['a'], enabled=true) }}select 1 from {{ ref('m', v=2) }}", "select 1 from m_v2", []),
    ("select {{ run_query('select 1').columns[0][0] }} as y", "select jinja_database() as y", ["needs-database"]),
    ("{% if target.name == 'x' %}{{ exceptions.raise_compiler_error('no') }}{% endif %}select 1", "select 1", []),
]
RUNAWAYS = [
    "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "{% macro f() %}{{ f() }}{% endmacro %}{% do f() %}",
    "{% set n = namespace(s='x') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
    "{% set s = 'x' * 10 ** 11 %}",
    "{% set s = 9 ** (9 ** 11) %}",
    "{% set s = 'x' | center(99999999999) %}",
]


def rendered(template):
    result = render(template, "me", Surroundings("ansi", {"p": 1}, {"p": 0, "v": 2}))
    codes = [warning.code for warning in (*result.warnings, *result.unknowns.values())]
    return " | ".join(" ".join(sql.text.split()) for sql in result.texts), codes


@pytest.mark.parametrize(("template", "sql", "codes"), CASES)
def test_rendering(template, sql, codes):
    assert rendered(template) == (sql, codes)


@pytest.mark.parametrize("template", RUNAWAYS)
def test_a_runaway_template_ends_and_keeps_its_sql(template):
    assert rendered(template + "\nselect a from {{ ref('m') }}") == ("select a from m", ["invalid-jinja"])


def test_each_line_knows_its_source_line():
    template = "{{ config(\n) }}\nselect\n{%- for c in 'ab' %}\n{{ c }},\n{%- endfor %}\n{# x\n#}z from t"
    (sql,) = render(template, "me", Surroundings()).texts
    lines = [(line, text) for line, text in zip(sql.lines, sql.text.split("\n"), strict=True) if text]
    assert lines == [(3, "select"), (5, "a,"), (5, "b,"), (8, "z from t")]
