version: 1
name: order_customer
source_entity: order
target_entity: customer
"on": [{source: customer_id, target: customer_id}]
cardinality: many_to_one
