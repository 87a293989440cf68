# Format version 1, with every key. Never edit this file: later releases must read it as this one does.
version: 1
dialects:
  warehouse/: tsql
params:
  env: prod
aliases:
  legacy.orders: prod.orders
layers:
  bronze: prod.*
domains:
  sales: [warehouse/]
tags:
  pii: ["*.email"]
owners:
  finance-team: sales
terms:
  Revenue:
    description: What we sold.
    domain: sales
    owner: treasury
    status: certified
    synonyms: [Turnover]
    defines: sales.amount
  Order: prod.orders
masks: [tokenize]
ignore:
  files: [scratch/]
  nodes: tmp_*
  warnings: unknown-column
edits:
  remove:
    - [sales, audit]
  add:
    - [sales, "dashboard:Board"]
  hide: [stage]
  groups:
    Copies: [copy_a, copy_b]
  nodes:
    sales: {label: Net sales, description: One row per order, tags: [certified], layer: gold, domain: finance}
    audit: {owner: auditors}
