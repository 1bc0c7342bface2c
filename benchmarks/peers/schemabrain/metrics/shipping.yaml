version: 1
name: shipping
entity: order
measure: {agg: sum, column: shipping}
