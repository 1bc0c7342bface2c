version: 1
name: customer
binding: {single_table: public.customer}
identity: customer_id
