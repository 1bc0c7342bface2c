# The demo's `order` is `sale` here, since ORDER is a reserved word.
project_configuration:
  # It must be declared. No request here reads it.
  time_spines:
    - node_relation: {schema_name: public, alias: time_spine}
      primary_column: {name: day, time_granularity: day}
---
semantic_model:
  name: order_line
  node_relation: {schema_name: public, alias: order_line}
  primary_entity: order_line
  defaults: {agg_time_dimension: undated}
  entities:
    - {name: sale, type: foreign, expr: order_id}
    - {name: item, type: foreign, expr: item_id}
  dimensions:
    # A measure needs a time in its own table, and a line has none. Requests use the order's.
    - {name: undated, type: time, expr: CAST(NULL AS timestamp), type_params: {time_granularity: day}}
  measures:
    - {name: revenue, agg: sum, expr: unit_price * quantity, create_metric: true}
    - {name: units, agg: sum, expr: quantity, create_metric: true}
---
semantic_model:
  name: sale
  node_relation: {schema_name: public, alias: order}
  defaults: {agg_time_dimension: placed_at}
  entities:
    - {name: sale, type: primary, expr: order_id}
    - {name: customer, type: foreign, expr: customer_id}
  dimensions:
    - {name: placed_at, type: time, type_params: {time_granularity: day}}
    - {name: channel, type: categorical}
  measures:
    - {name: orders, agg: sum, expr: "1", create_metric: true}
    - {name: shipping, agg: sum, create_metric: true}
    - {name: buyers, agg: count_distinct, expr: customer_id, create_metric: true}
---
semantic_model:
  name: customer
  node_relation: {schema_name: public, alias: customer}
  entities:
    - {name: customer, type: primary, expr: customer_id}
    - {name: region, type: foreign, expr: region_id}
  dimensions:
    - {name: name, type: categorical}
    - {name: segment, type: categorical}
---
semantic_model:
  name: region
  node_relation: {schema_name: public, alias: region}
  entities:
    - {name: region, type: primary, expr: region_id}
  dimensions:
    - {name: name, type: categorical}
---
semantic_model:
  name: item
  node_relation: {schema_name: public, alias: item}
  entities:
    - {name: item, type: primary, expr: item_id}
    - {name: category, type: foreign, expr: category_id}
  dimensions:
    - {name: name, type: categorical}
---
semantic_model:
  name: category
  node_relation: {schema_name: public, alias: category}
  entities:
    - {name: category, type: primary, expr: category_id}
  dimensions:
    - {name: name, type: categorical}
