version: 1

dialects:
  systems/: postgres
  "*": tsql

# The dbt project names its sources without their schema.
aliases:
  silver.refunds: silver.dbo.refunds
  silver.sessions: silver.dbo.sessions
  gold.fct_sales: gold.dbo.fct_sales
  gold.dim_customer: gold.dbo.dim_customer
  gold.dim_product: gold.dbo.dim_product

layers:
  source: systems/
  silver: channels

domains:
  marketing: ["*campaign*", "*page_views", "*sessions", channels]
  finance: ["finance.*", "fx_*", "*payments", "*refunds"]
  customer: ["*customer*"]
  sales: ["*order*", "*product*", "*sales*", "*revenue*"]

tags:
  pii:
    - shop.customers.email
    - shop.customers.full_name
  certified: [fct_sales, dim_customer]

terms:
  Net Revenue:
    description: Paid orders in euros, less refunds.
    domain: finance
    owner: treasury
    status: certified
    synonyms: Net Sales
    defines: revenue_by_month.net_revenue
  Loyal Customer:
    description: A customer with enough paid orders to count as a regular.
    domain: customer
    owner: analytics
    status: certified
    defines: customer_value.segment
  Churn:
    description: Customers who stopped ordering. Nothing measures it yet.
    domain: customer
    status: draft

owners:
  data-platform: [bronze/, silver/]
  analytics: [gold/, analytics/, reports/, "model.*", "model:*"]
  shop-engineering: ["shop.*", "web.*"]
  treasury: "finance.*"
