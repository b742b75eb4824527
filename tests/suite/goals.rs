//! A profile's goals are met with exact counts and few changes.

use crate::support::{Database, ENGINES, Engine, SHOP};

const COUNTS: &str = "--rows customers=60 --rows products=40 --rows orders=200 --rows order_items=600";

fn goal(query: &str, at_least: u64) -> String {
    format!("[[ensure]]\nquery = \"{query}\"\nat_least = {at_least}\n")
}

#[test]
fn goals_of_rising_difficulty_hold_together() {
    let goals = [
        ("SELECT 1 FROM customers WHERE city = 'Nelson'", 2),
        ("SELECT 1 FROM customers WHERE email LIKE '%@kiwi.example' AND birth_date < '1930-01-01'", 3),
        (
            "SELECT 1 FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.city = 'Oamaru' AND o.due_on > '2040-01-01'",
            3,
        ),
        (
            "SELECT 1 FROM order_items i, orders o, products p WHERE o.id = i.order_id AND p.id = i.product_id AND p.price > 9000 AND o.status = 'returned' AND i.quantity = 20",
            2,
        ),
        ("SELECT customer_id FROM orders GROUP BY customer_id HAVING count(*) >= 25", 2),
        ("SELECT order_id FROM order_items GROUP BY 1 HAVING sum(quantity * unit_price) BETWEEN 50000 AND 50100", 2),
        (
            "SELECT 1 FROM customers c WHERE last_name = 'Ngata' AND NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id)",
            2,
        ),
        ("SELECT 1 FROM products p WHERE (SELECT count(*) FROM order_items WHERE product_id = p.id) = 41", 2),
        ("SELECT p.id FROM products p LEFT JOIN order_items i ON i.product_id = p.id WHERE i.order_id IS NULL", 1),
        (
            "SELECT 1 FROM customers WHERE first_name = 'Aroha' AND id IN (SELECT customer_id FROM orders GROUP BY customer_id HAVING count(DISTINCT status) = 4)",
            1,
        ),
        (
            "WITH spent AS (SELECT o.customer_id AS id, max(i.unit_price) AS top FROM orders o JOIN order_items i ON i.order_id = o.id GROUP BY o.customer_id) \
             SELECT DISTINCT c.city FROM spent JOIN customers c USING (id) WHERE top > 700000",
            2,
        ),
    ];
    for engine in ENGINES {
        let shop = Database::new(engine, SHOP);
        shop.seed_with(&goals.map(|(query, at_least)| goal(query, at_least)).concat(), COUNTS).succeeds();
        goals
            .iter()
            .for_each(|(query, at_least)| assert!(shop.query(query).len() as u64 >= *at_least, "{engine:?}: {query}"));
        assert_eq!(
            (["customers", "products", "orders", "order_items"].map(|table| shop.count(table)), shop.orphans()),
            ([60, 40, 200, 600], 0)
        );
    }
}

#[test]
fn few_rows_change_and_none_if_the_goal_holds_anyway() {
    let rows = |profile: &str| {
        let shop = Database::new(Engine::Sqlite, SHOP);
        shop.seed_with(profile, COUNTS).succeeds();
        shop.contents().into_values().flatten().collect::<Vec<_>>()
    };
    let plain = rows("");
    let changed = |query, at_least| rows(&goal(query, at_least)).iter().filter(|row| !plain.contains(row)).count();
    assert_eq!(changed("SELECT 1 FROM orders WHERE status = 'paid'", 5), 0);
    assert_eq!(changed("SELECT 1 FROM products WHERE name = 'Kite'", 3), 3);
    assert_eq!(changed("SELECT 1 FROM orders o JOIN customers c ON c.id = customer_id WHERE city = 'Nelson'", 3), 1);
}

#[test]
fn a_total_is_reached_through_its_lines() {
    let database = Database::new(Engine::Sqlite, "CREATE TABLE orders (id int PRIMARY KEY, total decimal(10, 2) NOT NULL);
        CREATE TABLE items (id int PRIMARY KEY, order_id int NOT NULL REFERENCES orders, quantity int NOT NULL, price decimal(6, 2) NOT NULL CHECK (price BETWEEN 1 AND 99))");
    let (total, large) = (
        "tables.orders.columns.total.expr = 'sum(items.quantity * items.price)'\n",
        goal("SELECT 1 FROM orders WHERE total > 5000", 3),
    );
    let wrong = "orders o WHERE abs(total - (SELECT sum(quantity * price) FROM items WHERE order_id = o.id)) > 0.005";
    database.seed_with(total, "").succeeds();
    let learned = database.lookalike(&format!("--profile {}", database.file("goal.toml", &large)));
    database.seed_with(&format!("{total}{large}"), "--replace --yes").succeeds();
    for made in [database, learned] {
        assert_eq!([made.count("orders WHERE total > 5000"), made.count(wrong), made.count("items")], [3, 0, 300]);
    }
}

#[test]
fn a_sum_beyond_any_one_row_gathers_several() {
    let database = Database::new(Engine::Sqlite, "CREATE TABLE orders (id integer PRIMARY KEY); CREATE TABLE items (id integer PRIMARY KEY,
        order_id int NOT NULL REFERENCES orders, sku text NOT NULL, qty int NOT NULL CHECK (qty BETWEEN 1 AND 20), UNIQUE (order_id, sku))");
    let query = "SELECT order_id FROM items GROUP BY order_id HAVING sum(qty) >= 77";
    database.seed_with(&goal(query, 3), "--rows 40").succeeds();
    assert_eq!(database.query(query).len(), 3);
}

#[test]
fn an_impossible_goal_names_its_predicate_and_writes_nothing() {
    for engine in ENGINES {
        let shop = Database::new(engine, SHOP);
        let attempt = |query: &str| shop.seed_with(&goal(query, 1), COUNTS);
        attempt(
            "SELECT 1 FROM order_items i JOIN orders o ON o.id = order_id WHERE status = 'paid' AND i.quantity > 20",
        )
        .exits(1)
        .says("profile.toml:2")
        .says("meet i.quantity > 20");
        attempt("SELECT 1 FROM orders GROUP BY customer_id HAVING count(*) > 200").exits(1).says("count(*) > 200");
        attempt("SELECT nothing FROM orders").exits(2).says("profile.toml:2");
        attempt("DELETE FROM orders").exits(2).says("one SELECT");
        assert_eq!(shop.count("customers"), 0);
    }
}

#[test]
fn the_manuals_examples_work_together() {
    let blocks = include_str!("../../docs/test-design.md")
        .split("```toml\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    let database = Database::new(Engine::Sqlite, include_str!("../../fixtures/test-design.sql"));
    database.seed_with(&blocks.collect::<String>(), "").succeeds();
    assert!(database.count("orders JOIN customers c ON c.id = customer_id WHERE country = 'NZ' AND total > 5000") >= 3);
    assert_eq!(
        [
            database.count("categories"),
            database.count("formulas WHERE length(body) = 41"),
            database.count("orders WHERE status NOT IN ('done', 'cancelled')")
        ],
        [100, 100, 0]
    );
}

#[test]
fn a_goal_is_met_without_loading_a_table_twice() {
    // A rollback does not give a sequence's numbers back, so it counts every row that was ever sent.
    let database = Database::new(
        Engine::Postgres,
        "CREATE SEQUENCE sent; CREATE TABLE people (id serial PRIMARY KEY, city text NOT NULL,
        turn int NOT NULL DEFAULT nextval('sent'))",
    );
    let profile =
        format!("tables.people.columns.turn.default = true\n{}", goal("SELECT 1 FROM people WHERE city = 'Nelson'", 7));
    database.seed_with(&profile, "--rows 50").succeeds();
    assert_eq!(
        (database.count("people WHERE city = 'Nelson'"), database.number("SELECT last_value FROM sent")),
        (7, 50.0)
    );
}
