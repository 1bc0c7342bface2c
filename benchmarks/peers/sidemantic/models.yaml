# The demo's `order` is `sale` here, since ORDER is a reserved word.
models:
  - name: order_line
    table: order_line
    primary_key: [order_id, line]
    relationships:
      - {name: sale, type: many_to_one, foreign_key: order_id}
      - {name: item, type: many_to_one, foreign_key: item_id}
    metrics:
      - {name: revenue, agg: sum, sql: unit_price * quantity}
      - {name: units, agg: sum, sql: quantity}
  - name: sale
    table: '"order"'
    primary_key: order_id
    relationships:
      - {name: customer, type: many_to_one, foreign_key: customer_id}
    dimensions:
      - {name: placed_at, type: time, granularity: second}
      - {name: channel, type: categorical}
    metrics:
      - {name: orders, agg: count}
      - {name: shipping, agg: sum, sql: shipping}
      - {name: buyers, agg: count_distinct, sql: customer_id}
  - name: customer
    table: customer
    primary_key: customer_id
    relationships:
      - {name: region, type: many_to_one, foreign_key: region_id}
    dimensions:
      - {name: name, type: categorical}
      - {name: segment, type: categorical}
  - name: region
    table: region
    primary_key: region_id
    dimensions:
      - {name: name, type: categorical}
  - name: item
    table: item
    primary_key: item_id
    relationships:
      - {name: category, type: many_to_one, foreign_key: category_id}
    dimensions:
      - {name: name, type: categorical}
  - name: category
    table: category
    primary_key: category_id
    dimensions:
      - {name: name, type: categorical}
