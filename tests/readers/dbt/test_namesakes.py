"""Models and sources that several projects call by one name."""

import lineage_widget as lw
from tests.projects import laid_out, table_edges


def edges(tmp_path, files, **options):
    return table_edges(lw.load(laid_out(tmp_path, files), cache=False, **options))


def project(name, database, **models):
    source = f"version: 2\nsources:\n- name: raw\n  database: {database}\n  tables:\n  - name: people\n"
    files = {"dbt_project.yml": f"name: {name}\n", "models/s.yml": source}
    files |= {f"models/{model}.sql": f"select id from {{{{ {call} }}}}" for model, call in models.items()}
    return {f"{name}/{path}": text for path, text in files.items()}


PEOPLE = "source('raw', 'people')"


def test_dbt_sources_go_by_their_relations(tmp_path):
    files = project("a", "hr", orders=PEOPLE) | project("b", "crm", leads=PEOPLE)
    assert edges(tmp_path, files) == {("hr.raw.people", "orders"), ("crm.raw.people", "leads")}


def test_dbt_sources_of_one_relation_are_one_node(tmp_path):
    found = edges(tmp_path, project("a", "hr", orders=PEOPLE) | project("b", "hr", leads=PEOPLE))
    assert len(found) == 2 and len({source for source, _ in found}) == 1


def test_dbt_models_take_their_projects_in_front(tmp_path):
    files = project("a", "hr", staff=PEOPLE, pay="ref('staff')")
    files |= project("b", "crm", staff=PEOPLE, leads="ref('staff')", visit="ref('a', 'staff')")
    assert edges(tmp_path, files) == {
        ("hr.raw.people", "a.staff"),
        ("a.staff", "pay"),
        ("a.staff", "visit"),
        ("crm.raw.people", "b.staff"),
        ("b.staff", "leads"),
    }


def test_a_dbt_source_may_call_its_database_a_catalog(tmp_path):
    files = project("a", "hr", orders=PEOPLE) | project("b", "crm", leads=PEOPLE)
    files = {name: text.replace("database:", "catalog:") for name, text in files.items()}
    assert edges(tmp_path, files) == {("hr.raw.people", "orders"), ("crm.raw.people", "leads")}
