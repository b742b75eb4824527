//! `seedbed learn`, and its file in the place of the database.

use std::fs;

use crate::support::{Database, ENGINES, Engine, SHOP, seedbed};

/// Written by the first release, from `fixtures/demo.sql`. It is never made again.
const FIRST_VERSION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/models/version-1.json");

fn shop(engine: Engine) -> Database {
    let database = Database::new(engine, SHOP);
    database.seed("--rows 150 --rows order_items=500 --seed 3").succeeds();
    database
}

#[test]
fn a_model_gives_the_same_tables_and_rows_as_its_database() {
    for engine in ENGINES {
        let (source, from_file) = (shop(engine), Database::new(engine, ""));
        from_file.seed(&format!("--from {} --create --seed 1 --now 2026-01-01", source.learn())).succeeds();
        assert_eq!(from_file.count("order_items"), 500);
        assert!(from_file.contents() == source.lookalike("").contents(), "{engine:?}");
        assert_eq!(from_file.definition(), source.definition());
    }
}

#[test]
fn the_first_format_version_still_opens() {
    let target = Database::new(Engine::Sqlite, "");
    target.seed(&format!("--from {FIRST_VERSION} --create --seed 1")).succeeds();
    assert_eq!(target.column("SELECT name FROM categories ORDER BY id"), ["Home", "Gifts", "Sale"]);
    assert!(target.count("order_items") > 1000 && target.orphans() == 0);
}

#[test]
fn the_rules_of_the_second_format_version_still_hold() {
    let target = Database::new(Engine::Sqlite, "");
    target.seed(&format!("--from {} --create --seed 1", FIRST_VERSION.replace("version-1", "version-2"))).succeeds();
    for broken in [
        "lines WHERE abs(amount - quantity * price) > 0.005",
        "orders WHERE sent_on <= placed_on",
        "orders o WHERE abs(total - (SELECT total(amount) FROM lines WHERE order_id = o.id)) > 0.005",
        "orders o WHERE state <> (SELECT state FROM events WHERE order_id = o.id ORDER BY id DESC)",
    ] {
        assert_eq!((target.count(broken), target.count("orders")), (0, 150), "{broken}");
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused_and_a_reformatted_one_is_not() {
    let text = fs::read_to_string(FIRST_VERSION).unwrap();
    let compact = serde_json::from_str::<serde_json::Value>(&text).unwrap().to_string();
    let cases = [
        (text[..text.len() / 2].into(), 1, "is damaged"),
        (text.replace("Gifts", "Gift"), 1, "changed since it was written"),
        (text.replacen("\"version\": 1", "\"version\": 99", 1), 1, "newer release"),
        ("{}".into(), 1, "`seedbed learn` did not write it"),
        (compact, 0, "Added"),
        (format!("\u{feff}{}", text.replace('\n', "\r\n")), 0, "Added"),
    ];
    for (content, status, message) in cases {
        let target = Database::new(Engine::Sqlite, "");
        let path = target.folder.path().join("model.json");
        fs::write(&path, content).unwrap();
        target.seed(&format!("--from {} --create", path.display())).exits(status).says(message);
        assert_eq!(target.tables().is_empty(), status != 0);
    }
}

#[test]
fn learning_overwrites_a_model_and_nothing_else() {
    let source = shop(Engine::Sqlite);
    assert_eq!(source.learn(), source.learn());
    let (path, before) = (source.url.trim_start_matches("sqlite:"), source.contents());
    seedbed(&["learn", &source.url, "-o", path]).exits(2).says("is not a model");
    assert!(source.contents() == before);
}

#[test]
fn a_first_version_with_a_rule_about_null_opens() {
    let target = Database::new(Engine::Sqlite, "");
    target.seed(&format!("--from {} --create", FIRST_VERSION.replace(".json", "-null-rule.json"))).succeeds();
    assert_eq!(target.count("steps WHERE from_status IS NULL"), 300);
}

#[test]
fn a_long_check_reads_back() {
    let sum = vec!["a"; 200].join(" + ");
    let source = Database::new(Engine::Sqlite, &format!("CREATE TABLE t (a int CHECK ({sum} > 0))"));
    Database::new(Engine::Sqlite, "").seed(&format!("--from {} --create --rows 5", source.learn())).succeeds();
}
