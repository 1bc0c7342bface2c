kind: action
name: demo_set_price
description: Changes the list price of one item.
ontology: demo
connection: demo
entity: item
operation: update
attributes:
  list_price: {min: 1, max: 500}
shows: [name]
conditions: [new.list_price <= old.list_price * 1.25]
