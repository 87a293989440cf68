import pytest


@pytest.mark.parametrize(
    ("template", "lines"),
    [
        ("{{ config(tags='x') }}\n\nselect a\nfrom {{ ref('s') }}\n\n", (3, 4)),
        ("select a from s\n{% if is_incremental() %}\nwhere a > 1\n{% endif %}\n", (1, 4)),
        ("{{ dbt_utils.union_relations(\n  [ref('s')]\n) }}", (1, 3)),
    ],
)
def test_a_model_ends_where_its_template_does(project, template, lines):
    steps = project({"models/s.sql": "select a from raw.s", "models/m.sql": template}).lineage.steps()
    assert [(step.line, step.end_line) for step in steps if "m" in step.writes] == [lines]
