version: 1
name: order
binding: {single_table: public.order}
identity: order_id
