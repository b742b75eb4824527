//! Coverage is counted through SQL.

use crate::support::{Database, ENGINES, Engine, Outcome, SHOP, seedbed};

pub fn cover(database: &Database, options: &str) -> Outcome {
    seedbed(&[vec!["cover", &database.url, "--seed", "1"], options.split_whitespace().collect()].concat())
}

fn combinations(database: &Database, from: &str, terms: &str) -> u64 {
    let named: Vec<_> = terms.split("; ").enumerate().map(|(place, term)| format!("{term} AS x{place}")).collect();
    database.count(&format!("(SELECT DISTINCT {} FROM {from}) d", named.join(", ")))
}

fn table_of(columns: usize, values: usize) -> Database {
    let list = (0..values).map(|value| format!("'v{value}'")).collect::<Vec<_>>().join(", ");
    let columns: String =
        (0..columns).map(|column| format!(", c{column} text NOT NULL CHECK (c{column} IN ({list}))")).collect();
    Database::new(Engine::Sqlite, &format!("CREATE TABLE t (id integer PRIMARY KEY{columns})"))
}

#[test]
fn pairwise_sets_are_near_the_best_known() {
    for (columns, values, best) in [(4, 3, 9), (13, 3, 15), (10, 2, 6)] {
        let database = table_of(columns, values);
        let summary = cover(&database, "--json").succeeds().json();
        assert!(database.count("t") * 100 <= best * 115, "{} rows for {columns} of {values}", database.count("t"));
        for (left, right) in (0..columns).flat_map(|right| (0..right).map(move |left| (left, right))) {
            assert_eq!(combinations(&database, "t", &format!("c{left}; c{right}")), (values * values) as u64);
        }
        let coverage = &summary["tables"][0]["coverage"];
        assert_eq!(coverage["covered"], columns * (columns - 1) / 2 * values * values);
        assert_eq!(coverage["full_product"], (values as f64).powi(columns as i32));
    }
    let database = table_of(5, 2);
    cover(&database, "--strength 3").succeeds();
    assert!(
        database.count("t") <= 12
            && ["c0; c1; c2", "c1; c3; c4", "c0; c2; c4"].iter().all(|terms| combinations(&database, "t", terms) == 8)
    );
    cover(&table_of(60, 9), "--strength 5").exits(2).says("Lower --strength");
}

#[test]
fn boundaries_branches_and_families_are_reached_and_the_impossible_is_listed() {
    for engine in ENGINES {
        let database = Database::new(engine, &format!("{SHOP}
            CREATE TABLE parcels (id int PRIMARY KEY, state varchar(9) NOT NULL CHECK (state IN ('open', 'sent')), sent_on date,
                inside int, FOREIGN KEY (inside) REFERENCES parcels (id), CHECK ((state = 'sent') = (sent_on IS NOT NULL)))"));
        cover(&database, "").succeeds().says("state = 'sent' and sent_on IS NULL").never_says("Not reached");
        assert_eq!(
            combinations(
                &database,
                "order_items WHERE quantity IN (1, 20) AND unit_price IN (0.01, 999999.99)",
                "quantity; unit_price"
            ),
            4
        );
        assert_eq!(combinations(&database, "orders", "status; due_on = ordered_on"), 8);
        assert_eq!(combinations(&database, "orders WHERE length(note) IN (0, 200)", "status; length(note)"), 8);
        assert_eq!(combinations(&database, "parcels", "state; inside IS NULL"), 4);
        for (parent, child, key) in [
            ("customers", "orders", "customer_id"),
            ("orders", "order_items", "order_id"),
            ("products", "order_items", "product_id"),
            ("parcels", "parcels", "inside"),
        ] {
            let children = format!("(SELECT count(*) FROM {child} c WHERE c.{key} = p.id)");
            assert_eq!(
                combinations(&database, &format!("{parent} p"), &format!("{children} > 0; {children} > 1")),
                3,
                "{engine:?} {key}"
            );
        }
        assert!(database.count("orders") < 30 && database.orphans() == 0);
    }
}

#[test]
fn every_partition_gets_a_row() {
    let postgres = Database::new(Engine::Postgres, "CREATE TABLE t (day date NOT NULL) PARTITION BY RANGE (day); CREATE TABLE rest PARTITION OF t DEFAULT;
        CREATE TABLE a PARTITION OF t FOR VALUES FROM ('2001-01-01') TO ('2001-02-01'); CREATE TABLE b PARTITION OF t FOR VALUES FROM ('2001-02-01') TO ('2001-03-01')");
    cover(&postgres, "").succeeds();
    assert_eq!(combinations(&postgres, "t", "tableoid"), 3);
    let mysql = Database::new(Engine::MySql, "CREATE TABLE t (n int NOT NULL) PARTITION BY RANGE (n)
        (PARTITION a VALUES LESS THAN (9000), PARTITION b VALUES LESS THAN (9005), PARTITION c VALUES LESS THAN MAXVALUE)");
    cover(&mysql, "").succeeds();
    assert!(["a", "b", "c"].iter().all(|partition| mysql.count(&format!("t PARTITION ({partition})")) > 0));
}

const INPUTS: &str = "CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL CHECK (a IN (1, 2)), b int NOT NULL CHECK (b IN (1, 2, 3, 4)), c int NOT NULL CHECK (c IN (1, 2)));";

#[track_caller]
fn assert_reduced(database: &Database) {
    assert_eq!(
        [database.count("t"), combinations(database, "t", "a; c"), combinations(database, "t", "b")],
        [4, 4, 4],
        "{:?}",
        database.engine
    );
}

#[test]
fn only_the_inputs_of_each_output_are_combined() {
    for engine in ENGINES {
        let database = Database::new(
            engine,
            &format!("{INPUTS} CREATE VIEW v AS SELECT a + c AS w, b * 2 AS z FROM t; CREATE TABLE other (n int)"),
        );
        let (file, profile) = (
            database.file("q.sql", "-- two\nSELECT a * c FROM t;\nSELECT x.b FROM (SELECT * FROM t) x;"),
            database.file("p.toml", "tables.t.outputs = { w = ['a', 'c'], z = ['b'] }"),
        );
        for options in ["--query v".into(), format!("--query {file}"), format!("--profile {profile} --only t")] {
            cover(&database, &format!("{options} --replace --yes")).succeeds();
            assert_reduced(&database);
        }
        assert_eq!(database.count("other"), 0);
        cover(&database, "--query nothing").exits(2).says("not a file, a SELECT or a view");
    }
}

#[test]
fn what_a_function_reads_is_found_by_changing_one_input_at_a_time() {
    let database = Database::new(Engine::Postgres, &format!("{INPUTS} CREATE FUNCTION f(int, int, int) RETURNS int LANGUAGE sql AS 'SELECT $1 * 10 + $3';
        CREATE FUNCTION g(int) RETURNS int LANGUAGE sql AS 'SELECT b FROM t WHERE id = $1'; CREATE VIEW v AS SELECT f(a, b, c) AS w, g(id) AS z FROM t"));
    cover(&database, "--query v").succeeds();
    assert_reduced(&database);
}

#[test]
fn a_querys_predicates_give_classes_across_its_joins() {
    let database = Database::new(Engine::Sqlite, "CREATE TABLE users (id integer PRIMARY KEY, tier text NOT NULL CHECK (tier IN ('free', 'pro')), email text NOT NULL);
        CREATE TABLE bills (id integer PRIMARY KEY, user int NOT NULL REFERENCES users, amount int NOT NULL CHECK (amount BETWEEN 0 AND 1000))");
    let query = database.file("q.sql", "SELECT CASE WHEN tier = 'pro' AND amount > 100 THEN 1 END, email LIKE '%.gov' FROM bills JOIN users u ON u.id = user");
    cover(&database, &format!("--query {query}")).succeeds().never_says("Not reached");
    assert_eq!(
        combinations(&database, "bills JOIN users u ON u.id = user WHERE amount IN (99, 100, 101)", "tier; amount"),
        6
    );
    assert_eq!(combinations(&database, "bills JOIN users u ON u.id = user", "email LIKE '%.gov'"), 2);

    let query =
        database.file("q.sql", "SELECT u.id FROM users u LEFT JOIN bills b ON b.user = u.id WHERE b.id IS NULL");
    cover(&database, &format!("--query {query} --replace --yes")).succeeds();
    assert_eq!(combinations(&database, "users u", "(SELECT count(*) FROM bills WHERE user = u.id)"), 3);
}

#[test]
fn a_refused_row_costs_only_the_combinations_at_fault() {
    let columns: String =
        ["a", "b", "c", "d"].map(|name| format!(", {name} int NOT NULL CHECK ({name} IN (1, 2, 3))")).concat();
    for (engine, trigger) in [
        (
            Engine::Sqlite,
            "CREATE TRIGGER no BEFORE INSERT ON t WHEN NEW.a = 1 AND NEW.b = 2 BEGIN SELECT RAISE(ABORT, 'no'); END",
        ),
        (
            Engine::MySql,
            "CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW IF NEW.a = 1 AND NEW.b = 2 THEN SIGNAL SQLSTATE '45000'; END IF",
        ),
        (
            Engine::Postgres,
            "CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
            CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.a = 1 AND NEW.b = 2) EXECUTE FUNCTION no()",
        ),
    ] {
        let database = Database::new(engine, &format!("CREATE TABLE t (id int PRIMARY KEY{columns}); {trigger}"));
        let summary = cover(&database, "--json").json();
        assert_eq!(summary["tables"][0]["coverage"]["missed"], serde_json::json!(["a = 1 and b = 2"]), "{engine:?}");
        let pairs = ["a; b", "a; c", "a; d", "b; c", "b; d", "c; d"].map(|terms| combinations(&database, "t", terms));
        assert_eq!(pairs, [8, 9, 9, 9, 9, 9], "{engine:?}");
        assert!(database.count("t") <= 12);
        for seed in 2..7 {
            let again =
                seedbed(&["cover", &database.url, "--replace", "--yes", "--json", "--seed", &seed.to_string()]).json();
            assert_eq!(again["tables"][0]["coverage"]["covered"], 53, "{engine:?}, seed {seed}");
        }
    }
}
