CREATE TABLE customers (
    id    INTEGER PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    city  TEXT NOT NULL
);
CREATE TABLE products (
    id    INTEGER PRIMARY KEY,
    name  TEXT NOT NULL,
    price DECIMAL(8, 2) NOT NULL CHECK (price > 0)
);
CREATE TABLE orders (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    status      TEXT NOT NULL DEFAULT 'new' CHECK (status IN ('new', 'shipped', 'cancelled')),
    shipped_at  TIMESTAMP,
    total       DECIMAL(10, 2) NOT NULL,
    CHECK ((status = 'shipped') = (shipped_at IS NOT NULL))
);
CREATE TABLE order_items (
    order_id   INTEGER NOT NULL REFERENCES orders,
    product_id INTEGER NOT NULL REFERENCES products,
    quantity   INTEGER NOT NULL CHECK (quantity BETWEEN 1 AND 20),
    price      DECIMAL(8, 2) NOT NULL,
    PRIMARY KEY (order_id, product_id)
);
