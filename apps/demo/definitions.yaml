kind: ontology
name: demo
joins:
  - {from: employee, to: employee, columns: {manager_id: employee_id}, role: manager}
metrics:
  revenue: {entity: order_line, expr: sum(unit_price * quantity), synonyms: [sales]}
  units: {entity: order_line, expr: sum(quantity)}
  orders: {entity: order, expr: count(*)}
  shipping: {entity: order, expr: sum(shipping), label: shipping fees}
  buyers: {entity: order, expr: count(distinct customer_id)}
  order_value: {expr: revenue / orders, label: average order value}
---
kind: product
name: demo_sales
description: Orders of a coffee and tea wholesaler in 2025, by customer, region and item.
ontology: demo
entities:
  order: [placed_at, channel]
  order_line: []
  customer: [name, segment, contact, email]
  region: [name]
  employee: [name, title]
  item: [name]
  category: [name]
  item_tag: []
  tag: [name]
metrics: [revenue, units, orders, shipping, buyers, order_value]
---
kind: agent
name: demo_analyst
owner: demo
products: [demo_sales]
