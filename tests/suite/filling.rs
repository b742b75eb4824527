//! Seeding from a schema alone.

use crate::support::{Database, ENGINES, Engine, Outcome, SHOP, command, seedbed};

#[test]
fn an_empty_shop_gets_believable_rows() {
    for engine in ENGINES {
        let shop = Database::new(engine, SHOP);
        let summary = shop.seed("--seed 7 --json").succeeds().json();
        assert_eq!(summary["seed"], 7);
        for table in summary["tables"].as_array().unwrap() {
            assert_eq!(table["rows"], shop.count(table["name"].as_str().unwrap()));
        }
        assert!(shop.count("customers") < shop.count("orders") && shop.count("orders") < shop.count("order_items"));
        for row in shop.query("SELECT last_name, email FROM customers") {
            assert!(
                row[1].contains(&row[0].to_lowercase().replace('\'', "")) && row[1].contains("@example."),
                "{row:?}"
            );
        }
        assert_eq!(shop.count("order_items JOIN products p ON p.id = product_id WHERE unit_price <> price"), 0);
        assert_eq!(shop.number("SELECT count(DISTINCT status) FROM orders"), 4.0);
    }
}

#[test]
fn a_seed_and_a_date_give_the_same_rows_on_any_thread_count() {
    for engine in ENGINES {
        let rows = |options: &str| {
            let shop = Database::new(engine, SHOP);
            shop.seed(&format!("--rows 300 --rows order_items=9000 --now 2024-05-01 {options}")).succeeds();
            shop.contents()
        };
        let first = rows("--seed 5 --jobs 1");
        assert!(first == rows("--seed 5 --jobs 2") && first != rows("--seed 6"), "{engine:?}");
    }
}

#[test]
fn a_second_run_appends_and_the_application_can_still_insert() {
    let keys = [
        "int GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        "int AUTO_INCREMENT PRIMARY KEY",
        "INTEGER PRIMARY KEY AUTOINCREMENT",
    ];
    for (engine, key) in ENGINES.into_iter().zip(keys) {
        let database =
            Database::new(engine, &format!("{SHOP} CREATE TABLE users (id {key}, email varchar(60) NOT NULL UNIQUE)"));
        for _ in 0..2 {
            database.seed("--rows 400 --seed 1").succeeds();
        }
        database.query("INSERT INTO users (email) VALUES ('new@example.com')");
        assert_eq!((database.count("users"), database.count("order_items"), database.orphans()), (801, 800, 0));
    }
}

#[test]
fn a_few_rows_fit_into_a_large_table_whose_key_is_nearly_full() {
    let seats = Database::new(
        Engine::MySql,
        &format!(
            "CREATE TABLE seats (id int PRIMARY KEY, code smallint unsigned NOT NULL UNIQUE); {}",
            crate::support::insert("seats", (9..65_536).map(|id| format!("{id}, {id}")))
        ),
    );
    seats.seed("--rows seats=3 --sample 1000").succeeds();
    assert_eq!(seats.count("seats WHERE code < 9"), 3);
}

#[test]
fn a_self_reference_forms_a_tree() {
    for engine in ENGINES {
        let staff = Database::new(
            engine,
            "CREATE TABLE staff (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES staff (id))",
        );
        staff.seed("--rows 500").succeeds();
        let depths = staff.column(
            "WITH RECURSIVE tree AS (SELECT id, 0 AS depth FROM staff WHERE boss IS NULL
             UNION ALL SELECT staff.id, depth + 1 FROM staff JOIN tree ON boss = tree.id) SELECT depth FROM tree",
        );
        assert!(depths.len() == 500 && depths.contains(&"3".into()), "{engine:?}");
    }
}

#[test]
fn a_large_required_cycle_is_staged() {
    let cycle = Database::new(Engine::Postgres, include_str!("../../fixtures/cases/pg-required-cycle-immediate.sql"));
    cycle.seed("--rows 12000").succeeds();
    assert_eq!((cycle.count("bakery"), cycle.count("baker")), (12_000, 12_000));
}

#[test]
fn migration_tables_are_left_alone_and_queues_are_warned_of() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE schema_migrations (version TEXT PRIMARY KEY); INSERT INTO schema_migrations VALUES ('1');
         CREATE TABLE django_content_type (id INTEGER PRIMARY KEY, model TEXT);
         CREATE TABLE delayed_jobs (id INTEGER PRIMARY KEY, handler TEXT); CREATE TABLE jobs (id INTEGER PRIMARY KEY, salary INT)",
    );
    database.seed("--rows 5 --replace --yes").succeeds().says("add: --skip delayed_jobs\n");
    assert_eq!(["schema_migrations", "django_content_type", "jobs"].map(|table| database.count(table)), [1, 0, 5]);
}

#[test]
fn a_dry_run_shows_rows_and_writes_nothing() {
    for engine in ENGINES {
        let shop = Database::new(engine, SHOP);
        shop.seed("--rows 1000000 --dry-run").succeeds().says("@example.").says("4,000,000 rows");
        assert_eq!(shop.count("customers"), 0);
    }
}

#[test]
fn the_target_falls_back_to_the_environment() {
    let shop = Database::new(Engine::Sqlite, SHOP);
    let mut seed = command(&["seed", "--rows", "3"]);
    seed.env("DATABASE_URL", shop.url.trim_start_matches("sqlite:"));
    Outcome::of(seed).succeeds();
    assert_eq!(shop.count("orders"), 3);
}

#[test]
fn the_library_works_inside_an_async_runtime() {
    let shop = Database::new(Engine::Postgres, SHOP);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let summary = runtime.block_on(async { seedbed::Seeder::new(&shop.url).only("orders").rows(4).run() }).unwrap();
    assert_eq!((summary.rows("orders"), summary.rows("products"), shop.count("customers")), (Some(4), None, 4));
}

#[test]
fn the_demo_needs_nothing() {
    let mut demo = command(&["demo"]);
    let elsewhere = tempfile::tempdir().unwrap();
    demo.current_dir(&elsewhere);
    demo.env("TMPDIR", elsewhere.path());
    let said = Outcome::of(demo).succeeds().says("@example.").says("valid, like the source, and private");
    assert!(std::fs::read_to_string(said.stdout.trim().rsplit(" is in ").next().unwrap()).unwrap().contains("<svg"));
    assert_eq!(elsewhere.path().read_dir().unwrap().count(), 1);
    seedbed(&["seed", "--help"]).succeeds().says("--keep-going");
}
