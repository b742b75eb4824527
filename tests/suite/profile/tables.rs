//! Counts, rules, aggregates, fixed rows and scripts.

use crate::support::{Database, ENGINES, Engine, SHOP};

const FAMILY: &str = "
    CREATE TABLE a (id int PRIMARY KEY, since date, kind varchar(9), total decimal(12, 2), email varchar(60) UNIQUE);
    CREATE TABLE b (id int PRIMARY KEY, a int NOT NULL, day date, total decimal(10, 2), n int, top decimal(8, 2), FOREIGN KEY (a) REFERENCES a (id));
    CREATE TABLE c (id int PRIMARY KEY, b int NOT NULL, x int, price decimal(8, 2), kind varchar(9), FOREIGN KEY (b) REFERENCES b (id));";

fn sizes(database: &Database, parent: &str, child: &str, key: &str) -> Vec<String> {
    database.query(&format!("SELECT min(n), max(n) FROM (SELECT (SELECT count(*) FROM {child} WHERE {key} = p.id) AS n FROM {parent} p) s")).remove(0)
}

#[test]
fn per_sets_each_family_and_the_counts_around_it() {
    let database = Database::new(Engine::Sqlite, FAMILY);
    database
        .seed_with("tables.b.per.a = { min = 0, max = 4 }\ntables.c = { rows = 9000, per.b = [2, 4] }", "")
        .succeeds();
    assert_eq!(["a", "b", "c"].map(|table| database.count(table)), [1500, 3000, 9000]);
    assert_eq!([sizes(&database, "a", "b", "a"), sizes(&database, "b", "c", "b")], [["0", "4"], ["2", "4"]]);
    database
        .seed_with("tables.a.rows = 10\ntables.b = { rows = 50, per.a = 3 }", "")
        .exits(2)
        .says("need 30 to 30 rows of b, not 50");
}

#[test]
fn per_holds_on_both_keys_of_a_junction_and_when_rows_are_refused() {
    let shop = Database::new(Engine::Sqlite, SHOP);
    shop.seed_with(
        "tables = { orders.rows = 100, products.rows = 20, order_items.per = { orders = [2, 6], products = 20 } }",
        "",
    )
    .succeeds();
    assert_eq!(sizes(&shop, "orders", "order_items", "order_id"), ["2", "6"]);
    assert_eq!(sizes(&shop, "products", "order_items", "product_id"), ["20", "20"]);
    let picky = "CREATE TRIGGER odd BEFORE INSERT ON c WHEN new.x % 3 = 0 BEGIN SELECT RAISE(ABORT, 'no'); END";
    let database = Database::new(Engine::Sqlite, &format!("{FAMILY} {picky}"));
    database.seed_with("tables.c.per.b = 3", "").succeeds();
    assert_eq!(sizes(&database, "b", "c", "b"), ["3", "3"]);
}

#[test]
fn the_command_line_outranks_a_count_and_a_skip() {
    let profile = "tables.a.rows = 7\ntables.'*'.rows = 1\ntables.c.skip = true";
    for (options, expected) in
        [("", [7, 1, 0]), ("--scale 3", [21, 3, 0]), ("--rows 2", [2, 2, 0]), ("--rows c=5", [7, 1, 5])]
    {
        let database = Database::new(Engine::Sqlite, FAMILY);
        database.seed_with(profile, options).succeeds();
        assert_eq!(["a", "b", "c"].map(|table| database.count(table)), expected, "{options}");
    }
}

#[test]
fn rules_and_expressions_reach_ancestors_and_children() {
    let profile = r#"
        [tables.a.columns]
        kind.values = ["open", "shut"]
        total.expr = "sum(b.total)"
        [tables.b]
        rows = 400
        rules = ["day between a.since + 1 and a.since + 30", "a.kind = 'open'"]
        columns = { total.expr = "sum(c.x * c.price)", n.expr = "count(c.*)", top.expr = "max(c.price)", day.nulls = 0 }
        [tables.c]
        rules = "x * price < 900"
        per.b = [0, 5]
        columns.kind.expr = "upper(a.kind)""#;
    for engine in ENGINES {
        let database = Database::new(engine, FAMILY);
        database.seed_with(profile, "").succeeds();
        let of_c = |what: &str| format!("(SELECT {what} FROM c WHERE c.b = b.id)");
        let faults = [
            "b JOIN a ON a.id = b.a WHERE day <= since OR kind <> 'open' OR day IS NULL".into(),
            "c WHERE x * price >= 900 OR kind <> 'OPEN'".into(),
            format!(
                "b WHERE abs(total - {}) > 0.001 OR n <> {} OR top <> {}",
                of_c("coalesce(sum(x * price), 0)"),
                of_c("count(*)"),
                of_c("max(price)")
            ),
            "a WHERE abs(total - (SELECT coalesce(sum(total), 0) FROM b WHERE b.a = a.id)) > 0.001 OR total IS NULL"
                .into(),
        ];
        faults.iter().for_each(|fault: &String| assert_eq!(database.count(fault), 0, "{engine:?}: {fault}"));
        assert_eq!((database.count("b"), database.count("c")), (400, 1000));
    }
}

#[test]
fn a_check_or_a_key_on_an_expression_is_met_through_its_inputs() {
    let database =
        Database::new(Engine::Sqlite, "CREATE TABLE t (a int, b int, c int NOT NULL UNIQUE CHECK (c < 300))");
    database.seed_with("[tables.t]\nrows = 150\ncolumns.c.expr = 'a * 10 + b'", "").succeeds();
    assert_eq!(database.count("t WHERE c = a * 10 + b"), 150);
}

#[test]
fn fixed_rows_exist_once() {
    let profile = "[tables.a]\nrows = 5\nfixed = [{ email = 'admin@example.com' }, { id = 40, kind = 'x' }]\n[tables.b]\nfixed = { id = 1, a = 40 }";
    for engine in ENGINES {
        let database = Database::new(engine, FAMILY);
        for runs in [1, 2] {
            database.seed_with(profile, "").succeeds();
            assert_eq!(database.count("a"), 5 * runs);
            assert_eq!(
                ["a WHERE email = 'admin@example.com'", "b JOIN a ON a.id = b.a WHERE b.id = 1 AND kind = 'x'"]
                    .map(|from| database.count(from)),
                [1, 1]
            );
        }
        database.seed_with("tables.b.fixed = [{ a = 999 }]", "").exits(1).says("profile.toml:1").says("no parent");
    }
}

#[test]
fn scripts_run_inside_the_transaction() {
    let profile =
        "before = 'INSERT INTO a (id) VALUES (500)'\ntables.a = { rows = 3, after = \"UPDATE a SET kind = 'seen'\" }";
    for engine in ENGINES {
        let database = Database::new(engine, FAMILY);
        database.seed_with(&format!("after = 'DELETE FROM nowhere'\n{profile}"), "").exits(1).says("profile.toml:1");
        database.seed_with("after = 'DELETE FROM c; commit'", "").exits(2).says("COMMIT would end");
        database.seed_with(profile, "--dry-run").succeeds();
        assert_eq!(database.count("a"), 0);
        database.seed_with(profile, "").succeeds();
        assert_eq!(database.count("a WHERE kind = 'seen'"), 4);
    }
    Database::new(Engine::MySql, FAMILY).seed_with("before = 'TRUNCATE c'", "").exits(2).says("TRUNCATE would end");
}

#[test]
fn a_total_that_cannot_be_kept_is_reported() {
    let (database, total) = (Database::new(Engine::Sqlite, FAMILY), "tables.b.columns.total.expr = 'sum(c.price)'");
    database.seed_with(&format!("{total}\ntables.b.rules = ['total >= 99999']"), "").exits(1).says("profile.toml:1");
    database.seed_with(total, "").succeeds().never_says("warning");
    database.seed_with(total, "--only c").succeeds().says("its totals will not count the new rows of c");
}

#[test]
fn per_names_the_rule_that_stands_in_its_way() {
    let database = Database::new(Engine::Sqlite, FAMILY);
    let kinds = "tables.a.columns.kind.values = ['x', 'y']\ntables.b.per.a = 2";
    database
        .seed_with(&format!("{kinds}\ntables.b.rules = [\"a.kind = 'x'\"]"), "--skip c")
        .succeeds()
        .says("profile.toml:2 allows 2 under each");
    let late = "tables.a.columns.since.range = [2024-01-01, 2024-01-03]\ntables.b = { per.a = 2, rules = ['day > a.since'], columns.day = { range = [2024-01-01, 2024-01-03], nulls = 0 } }";
    database.seed_with(late, "--skip c").exits(1).says("profile.toml:2");
}

#[test]
fn a_period_keeps_the_order_of_events_and_a_status_its_dates() {
    let database = Database::new(Engine::Sqlite, "CREATE TABLE users (id int PRIMARY KEY, created_at date NOT NULL);
        CREATE TABLE orders (id int PRIMARY KEY, user int NOT NULL REFERENCES users, placed_at date NOT NULL, shipped_at date,
            status text NOT NULL CHECK (status IN ('new', 'shipped', 'delivered', 'cancelled')))");
    let year = "range = [2024-01-01, 2024-12-31]";
    database
        .seed_with(&format!("tables.users.columns.created_at.{year}\ntables.orders.columns.placed_at.{year}"), "")
        .succeeds();
    assert_eq!(
        database.share("orders JOIN users u ON u.id = user", "placed_at BETWEEN created_at AND '2024-12-31'"),
        1.0
    );
    assert_eq!(database.share("orders", "(shipped_at IS NOT NULL) = (status IN ('shipped', 'delivered'))"), 1.0);
}

#[test]
fn a_rule_reads_a_parent_inside_a_cycle() {
    let database = Database::new(Engine::Sqlite, "CREATE TABLE teams (id int PRIMARY KEY, lead int REFERENCES staff);
        CREATE TABLE staff (id int PRIMARY KEY, team int NOT NULL REFERENCES teams, boss int REFERENCES staff, hired_on date NOT NULL)");
    database.seed_with("tables.staff.rules = ['hired_on >= boss.hired_on']", "").succeeds();
    assert_eq!(database.share("staff s JOIN staff b ON b.id = s.boss", "s.hired_on >= b.hired_on"), 1.0);
    assert!(database.count("teams WHERE lead IS NOT NULL") > 50);
}

#[test]
fn a_fixed_row_that_cannot_exist_names_its_constraint() {
    for engine in ENGINES {
        let database = Database::new(
            engine,
            "CREATE TABLE t (id int PRIMARY KEY, low int NOT NULL, high int NOT NULL,
            code int NOT NULL UNIQUE, CONSTRAINT in_order CHECK (low < high))",
        );
        database
            .seed_with("tables.t.fixed = [{ low = 5, high = 3 }]", "")
            .exits(1)
            .says("profile.toml:1")
            .says("in_order");
        database.seed_with("tables.t.fixed = [{ code = 1 }, { code = 1 }]", "").exits(1).says("unique key (code)");
        assert_eq!(database.count("t"), 0);
    }
}
