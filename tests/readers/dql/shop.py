"""A DQL project with one of everything."""

SHOP = {
    "dql.config.json": {"project": "shop", "connections": {"default": {"driver": "duckdb"}}},
    "warehouse/tables.sql": "CREATE TABLE orders (id INT, buyer INT, amount INT, status TEXT, day DATE);\n"
    "CREATE TABLE buyers (id INT, email TEXT, segment TEXT);",
    "domains/sales/domain.dql": 'domain "Sales" { id = "sales" owner = "sales-team" primaryTerms = ["Buyer"] }',
    "terms/glossary.dql": """// dql-format: 1
term "Buyer" { owner = "crm" synonyms = ["Client"] businessRules = ["One row per id"] }
term "Revenue" { domain = "finance" owner = "cfo" metricRefs = ["revenue"] }
term "Churn" { domain = "Sales" }
""",
    "domains/sales/blocks/spend.dql": '''block "Spend" {
  type = "custom" status = "certified" owner = "ann" terms = ["Buyer"] grain = "buyer" outputs = ["buyer", "spend"]
  pattern = "entity_rollup" reviewCadence = "monthly" replacementFor = ["Contacts"]
  params { since: date = "2024-01-01" kinds: string[] top }
  parameterPolicy { since = "dynamic" }
  filterBindings { date_range = "day" }
  query = """
    SELECT buyer, SUM(amount) AS spend
    FROM orders WHERE status = 'paid' AND day > ${since} GROUP BY 1
  """
  tests { assert row_count > 0 assert spend >= 0 }
}''',
    "blocks/contacts.dql": '''block "Contacts" { domain = "crm" allowedFilters = ["segment"] reviewCadence = "yearly"
  query = """SELECT b.email, s.spend FROM buyers b JOIN ref("Spend") s ON s.buyer = b.id""" }''',
    "blocks/by_segment.dql": 'block "By segment" { type = "semantic" metric = "revenue" dimensions = ["buyers.segment@via(b)"] }',
    "semantic-layer/metrics/revenue.yaml": "name: revenue\ntype: sum\nsql: amount\ntable: orders\n",
    "semantic-layer/shop.yaml": "dimensions:\n  - {name: segment, type: string, sql: segment, table: buyers}\n",
    "business-views/views.dql": """business_view "Buyer 360" { owner = "crm" terms = ["Buyer"] includes { block "Spend" } }
business_view "Review" { includes { business_view "Buyer 360" block "By segment" } }
business_view "Empty" { }""",
    "apps/ops/dql.app.json": {"id": "ops", "name": "Operations", "owners": ["ops"], "lifecycle": "review", "notebooks": [{"path": "notebooks/dig.dqlnb"}]},
    "apps/ops/dashboards/daily.dqld": {
        "id": "daily", "metadata": {"title": "Daily"},
        "layout": {"items": [{"i": "a", "block": {"ref": "domains/sales/blocks/spend.dql"}}, {"i": "note"}]},
    },
    "notebooks/dig.dqlnb": {"title": "Dig", "cells": [
        {"type": "markdown", "source": "select * from nowhere"},
        {"type": "dql", "source": '@block("Contacts")'},
        {"type": "sql", "name": "few", "content": "SELECT segment FROM buyers"},
        {"type": "sql", "source": "SELECT upper(segment) AS loud FROM {{few}}"},
    ]},
}  # fmt: skip
