//! Types that hold less, or something else, than their names suggest.

use crate::export::{export, load_scripts};
use crate::support::{Database, Engine, insert};

/// The table takes its rows from an exported script, and again from a run.
#[track_caller]
fn fills(engine: Engine, schema: &str, options: &str) -> Database {
    let (database, options) = (Database::new(engine, schema), format!("--rows notes=300 --seed 1 {options}"));
    load_scripts(&database, &export(&database, "out", &format!("--format sql {options}")));
    assert_eq!(database.count("notes"), 300, "{schema}");
    database.seed(&format!("{options} --replace --yes")).succeeds();
    assert_eq!(database.count("notes"), 300, "{schema}");
    database
}

fn notes(declared: &str) -> String {
    format!("CREATE TABLE notes (id int PRIMARY KEY, value {declared} NOT NULL)")
}

#[test]
fn postgres_types_inside_other_types_fill() {
    let types =
        "CREATE DOMAIN grade AS text CHECK (VALUE ~ '^[A-F][+-]$'); CREATE TYPE result AS (year int, mark grade);
        CREATE DOMAIN score AS int NOT NULL CHECK (VALUE BETWEEN 900 AND 910);";
    for declared in
        ["grade[]", "score[]", "result", "result[]", "box[] CHECK (cardinality(value) > 1)", "numeric(6,-2) UNIQUE"]
    {
        let database = fills(Engine::Postgres, &format!("{types} {}", notes(declared)), "");
        assert_eq!(database.lookalike("").count("notes"), 300, "{declared}");
    }
}

#[test]
fn wide_numbers_meet_large_and_fine_bounds() {
    for declared in [
        "numeric(65,30) CHECK (value > 5e13)",
        "numeric(65,30) CHECK (value BETWEEN 1e20 AND 1e20 + 1e9)",
        "numeric(65,30) CHECK (value > 0 AND value < 0.0000001)",
        "numeric CHECK (value <= -1e17)",
        "float8 CHECK (value > 1e16)",
    ] {
        let database = fills(Engine::Postgres, &notes(declared), "");
        assert!(database.number("SELECT count(DISTINCT value) FROM notes") > 200.0, "{declared}");
    }
    let database = Database::new(Engine::Postgres, &notes("numeric(65,30)"));
    database.seed_with("tables.notes.columns.value.range = [1e15, 2e15]", "").succeeds();
    assert_eq!(database.count("notes WHERE value BETWEEN 1e15 AND 2e15"), 100);
}

#[test]
fn mysql_text_keeps_to_its_character_set_and_collation() {
    for declared in ["varchar(80) CHARACTER SET utf8mb3", "varchar(80) COLLATE utf8mb4_bin UNIQUE"] {
        fills(Engine::MySql, &notes(declared), "--edge 0.5");
    }
    let moods = fills(Engine::MySql, &notes("enum('😀', '😢') CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"), "");
    assert_eq!(moods.column("SELECT DISTINCT value FROM notes ORDER BY value"), ["😀", "😢"]);
}

#[test]
fn sqlite_text_that_becomes_a_number_meets_its_checks() {
    fills(Engine::Sqlite, "CREATE TABLE notes (id int PRIMARY KEY, zip STRING NOT NULL CHECK (length(zip) = 5))", "");
}

#[test]
fn a_uuid_of_32_characters_has_no_dashes() {
    let is_hex = |table: &str| format!("{table} WHERE length(id) = 32 AND id NOT GLOB '*[^0-9a-f]*'");
    let database = Database::new(Engine::Sqlite, "CREATE TABLE orders (id char(32) PRIMARY KEY, total int)");
    database.seed("--rows 200").succeeds();
    assert_eq!((database.count(&is_hex("orders")), database.lookalike("").count(&is_hex("orders"))), (200, 200));
}

#[test]
fn giving_up_is_an_error_and_writes_nothing() {
    for (engine, schema, reason) in [
        (Engine::Postgres, notes("txid_snapshot"), "does not know its type, txid_snapshot"),
        (Engine::Postgres, notes("txid_snapshot[]"), "does not know its type"),
        (
            Engine::MySql,
            "CREATE TABLE notes (value time(2) NOT NULL CHECK (value > '10:00:00.1' AND value < '10:00:00.9'))".into(),
            "no time(2) was found",
        ),
        (
            Engine::Postgres,
            notes("bool") + "; ALTER TABLE notes ADD EXCLUDE ((value::int) WITH =)",
            "only 2 of 100 rows",
        ),
    ] {
        let database = Database::new(engine, &format!("{schema}; CREATE TABLE others (id int)"));
        database.seed("").exits(1).says(reason);
        assert_eq!(database.count("others"), 0);
        database.seed("--keep-going").exits(3);
        assert_eq!(database.count("others"), 100);
    }
}

#[test]
fn a_check_that_old_rows_break_binds_only_new_ones() {
    let rows = insert("notes", (0..100).map(|id| format!("{id}, NULL")));
    let source = Database::new(
        Engine::Postgres,
        &format!(
            "CREATE TABLE notes (id int PRIMARY KEY, body text); {rows} ALTER TABLE notes ADD CHECK (body IS NOT NULL) NOT VALID"
        ),
    );
    assert_eq!(source.lookalike("").count("notes WHERE body IS NOT NULL"), 100);
    source.seed("--rows 50").succeeds();
    assert_eq!(source.count("notes WHERE body IS NOT NULL"), 50);
}

#[test]
fn a_copy_has_its_domains_collation_and_its_search_configuration() {
    let source = Database::new(
        Engine::Postgres,
        r#"CREATE DOMAIN label AS text COLLATE "C"; CREATE TABLE notes (body label NOT NULL);
           CREATE TEXT SEARCH CONFIGURATION house (COPY = english);
           CREATE TEXT SEARCH DICTIONARY plain (TEMPLATE = simple, STOPWORDS = english);
           ALTER TEXT SEARCH CONFIGURATION house ALTER MAPPING FOR asciiword WITH plain;
           CREATE INDEX ON notes USING gin (to_tsvector('house', body))"#,
    );
    let facts = "SELECT DISTINCT pg_collation_for(body), to_tsvector('house', 'the cats') FROM notes";
    assert_eq!(source.lookalike("--rows 5").query(facts), [["\"C\"", "'cats':2"]]);
}

#[test]
fn a_mysql_time_passes_a_day_only_where_something_asks_for_it() {
    let database = Database::new(
        Engine::MySql,
        "CREATE TABLE runs (id int PRIMARY KEY, opens time NOT NULL, closes time NOT NULL, CHECK (closes > opens),
             took time NOT NULL CHECK (took BETWEEN '100:00:00' AND '300:00:00'), ahead time NOT NULL CHECK (ahead < '-01:00:00'))",
    );
    database.seed("--rows 300 --seed 1").succeeds();
    assert_eq!(database.count("runs WHERE opens >= 0 AND closes < '24:00:00'"), 300);
    database.query("CREATE TABLE free (id int PRIMARY KEY, took time NOT NULL) SELECT id, took FROM runs");
    assert_eq!(database.lookalike("").count("free WHERE took > '90:00:00'"), 300);
}

#[test]
fn sqlite_products_are_worked_out_in_floating_point() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE items (id int PRIMARY KEY, quantity int NOT NULL CHECK (quantity > 2), price decimal(8, 2) NOT NULL,
             fee decimal(8, 2) NOT NULL, total decimal(12, 2) NOT NULL CHECK (total = quantity * price + fee))",
    );
    load_scripts(&database, &export(&database, "out", "--format sql --rows 500"));
    assert_eq!(database.count("items"), 500);
}

#[test]
fn a_path_with_a_numeric_default_is_made_of_keys() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE EXTENSION ltree;
         CREATE TABLE posts (id serial PRIMARY KEY);
         CREATE TABLE replies (id serial PRIMARY KEY, post_id int NOT NULL REFERENCES posts, path ltree NOT NULL DEFAULT '0');
         CREATE TABLE folders (id serial PRIMARY KEY, parent_id int REFERENCES folders, path ltree NOT NULL DEFAULT '0');",
    );
    database.seed("--seed 1").succeeds();
    for (table, is_parent) in [("replies", "p.post_id = c.post_id"), ("folders", "p.id = c.parent_id")] {
        let children =
            database.count(&format!("{table} c JOIN {table} p ON c.path = p.path || c.id::text AND {is_parent}"));
        assert_eq!(children + database.count(&format!("{table} WHERE path::text = '0.' || id")), database.count(table));
        assert!(children > 30);
    }
}
