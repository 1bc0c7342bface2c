# Each hand-written statement is what an analyst who knows the data would write, and gives the same rows in the same order.
rows: |
  INSERT INTO region SELECT n, 'Region ' || n FROM generate_series(1, 12) n;
  INSERT INTO supplier VALUES (1, 'Supplier', 'PE');
  INSERT INTO category SELECT n, 'Category ' || n FROM generate_series(1, 20) n;
  INSERT INTO item SELECT n, 'Item ' || n, 10, n % 20 + 1, 1 FROM generate_series(1, 2000) n;
  INSERT INTO customer (customer_id, name, segment, contact, email, region_id)
    SELECT n, 'Customer ' || n, 'Segment ' || n % 5, '', '', n % 12 + 1 FROM generate_series(1, 20000) n;
  INSERT INTO "order"
    SELECT n, n * 7 % 20000 + 1, timestamp '2023-01-01' + n * interval '6 minutes',
           (ARRAY['web', 'phone', 'counter'])[n % 3 + 1], n % 1500 / 100.0
    FROM generate_series(1, 250000) n;
  INSERT INTO order_line
    SELECT n / 4 + 1, n % 4, n * 31 % 2000 + 1, n % 9 + 1, n % 4999 / 100.0 FROM generate_series(0, 999999) n;
metrics:
  revenue: {entity: order_line, expr: sum(unit_price * quantity)}
  web_revenue:
    entity: order_line
    expr: sum(unit_price * quantity)
    filters: [{attribute: order.channel, op: eq, value: web}]
  orders: {entity: order, expr: count(*)}
  shipping: {entity: order, expr: sum(shipping)}
  order_value: {expr: revenue / orders}
entities:
  order: [order_id, placed_at, channel]
  order_line: []
  customer: [name, segment]
  region: [name]
  item: [name]
  category: [name]
cases:
  a total:
    request: {metrics: [revenue]}
    sql: SELECT sum(unit_price * quantity) FROM order_line
  two hops:
    request: {metrics: [revenue], dimensions: [category.name]}
    sql: >
      SELECT c.name, sum(unit_price * quantity) FROM order_line JOIN item USING (item_id)
      JOIN category c USING (category_id) GROUP BY 1 ORDER BY 1
  filtered, by month:
    request:
      metrics: [revenue]
      dimensions: ["order.placed_at:month", region.name]
      filters: [{attribute: order.placed_at, op: gte, value: "2025-01-01"}]
    sql: >
      SELECT date_trunc('month', placed_at), r.name, sum(unit_price * quantity) FROM order_line
      JOIN "order" USING (order_id) JOIN customer USING (customer_id) JOIN region r USING (region_id)
      WHERE placed_at >= '2025-01-01' GROUP BY 1, 2 ORDER BY 1, 2
  a ratio of two grains:
    request: {metrics: [order_value], dimensions: [order.channel]}
    sql: >
      SELECT channel, revenue / orders
      FROM (SELECT channel, sum(unit_price * quantity) revenue FROM order_line JOIN "order" USING (order_id) GROUP BY 1) a
      JOIN (SELECT channel, count(*) orders FROM "order" GROUP BY 1) b USING (channel) ORDER BY 1
  a filter across 1:N:
    request:
      metrics: [shipping]
      dimensions: [order.channel]
      filters: [{attribute: category.name, op: eq, value: Category 3}]
    sql: >
      SELECT channel, sum(shipping) FROM "order" WHERE order_id IN (
        SELECT order_id FROM order_line JOIN item USING (item_id) JOIN category c USING (category_id)
        WHERE c.name = 'Category 3') GROUP BY 1 ORDER BY 1
  a metric's own filter:
    request: {metrics: [revenue, web_revenue], dimensions: [customer.segment]}
    sql: >
      SELECT segment, sum(unit_price * quantity), sum(unit_price * quantity) FILTER (WHERE channel = 'web')
      FROM order_line JOIN "order" USING (order_id) JOIN customer USING (customer_id) GROUP BY 1 ORDER BY 1
  a filter on a metric:
    request:
      metrics: [revenue]
      dimensions: [item.name]
      filters: [{attribute: revenue, op: gt, value: 62000}]
      limit: 10000
    sql: >
      SELECT name, sum(unit_price * quantity) FROM order_line JOIN item USING (item_id) GROUP BY 1
      HAVING sum(unit_price * quantity) > 62000 ORDER BY 1
  a running total:
    request: {metrics: ["revenue:running_total"], dimensions: ["order.placed_at:month"]}
    sql: >
      SELECT date_trunc('month', placed_at), sum(sum(unit_price * quantity)) OVER (ORDER BY date_trunc('month', placed_at))
      FROM order_line JOIN "order" USING (order_id) GROUP BY 1 ORDER BY 1
  month on month:
    request: {metrics: [revenue, "revenue:previous"], dimensions: ["order.placed_at:month"]}
    sql: >
      SELECT date_trunc('month', placed_at), sum(unit_price * quantity),
             lag(sum(unit_price * quantity)) OVER (ORDER BY date_trunc('month', placed_at))
      FROM order_line JOIN "order" USING (order_id) GROUP BY 1 ORDER BY 1
  growth in one year:
    request:
      metrics: ["revenue:growth"]
      dimensions: ["order.placed_at:month"]
      filters: [{attribute: "order.placed_at:year", op: eq, value: "2024-01-01"}]
    sql: >
      SELECT month, revenue / earlier - 1 FROM (
        SELECT *, lag(revenue) OVER (ORDER BY month) earlier FROM (
          SELECT date_trunc('month', placed_at) AS month, sum(unit_price * quantity) revenue
          FROM order_line JOIN "order" USING (order_id) WHERE placed_at >= '2023-12-01' AND placed_at < '2025-01-01'
          GROUP BY 1) a) b WHERE month >= '2024-01-01' ORDER BY 1
  one order:
    request:
      metrics: [revenue]
      dimensions: [category.name]
      filters: [{attribute: order.order_id, op: eq, value: 123456}]
    sql: >
      SELECT c.name, sum(unit_price * quantity) FROM order_line JOIN "order" USING (order_id) JOIN item USING (item_id)
      JOIN category c USING (category_id) WHERE order_id = 123456 GROUP BY 1 ORDER BY 1
