CREATE TABLE region (
    region_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);
CREATE TABLE employee (
    employee_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    title TEXT NOT NULL,
    email TEXT NOT NULL,
    manager_id INTEGER REFERENCES employee
);
CREATE TABLE customer (
    customer_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    segment TEXT NOT NULL,
    contact TEXT NOT NULL,
    email TEXT NOT NULL,
    phone TEXT,
    region_id INTEGER REFERENCES region,
    account_manager_id INTEGER REFERENCES employee
);
CREATE TABLE supplier (
    supplier_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    country TEXT NOT NULL
);
CREATE TABLE category (
    category_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);
CREATE TABLE item (
    item_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    list_price NUMERIC(8, 2) NOT NULL,
    category_id INTEGER REFERENCES category,
    supplier_id INTEGER NOT NULL REFERENCES supplier
);
CREATE TABLE tag (
    tag_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);
CREATE TABLE item_tag (
    item_id INTEGER REFERENCES item,
    tag_id INTEGER REFERENCES tag,
    PRIMARY KEY (item_id, tag_id)
);
CREATE TABLE "order" (
    order_id INTEGER PRIMARY KEY,
    customer_id INTEGER REFERENCES customer,
    placed_at TIMESTAMP NOT NULL,
    channel TEXT NOT NULL,
    shipping NUMERIC(8, 2) NOT NULL
);
CREATE TABLE order_line (
    order_id INTEGER REFERENCES "order",
    line INTEGER,
    item_id INTEGER NOT NULL REFERENCES item,
    quantity INTEGER NOT NULL,
    unit_price NUMERIC(8, 2) NOT NULL,
    PRIMARY KEY (order_id, line)
);
