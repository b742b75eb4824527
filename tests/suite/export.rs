//! Files hold the rows that `seed --create` would write.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;

use crate::fast_path::LARGE_SHOP;
use crate::support::{Database, ENGINES, Engine, Outcome, SHOP, seedbed};

const FIXED: &str = "--seed 1 --now 2026-01-01";

pub fn try_export(source: &Database, name: &str, options: &str) -> (PathBuf, Outcome) {
    let folder = source.folder.path().join(name);
    let arguments =
        [vec!["export", folder.to_str().unwrap(), "--from", &source.url], options.split_whitespace().collect()];
    let outcome = seedbed(&arguments.concat());
    (folder, outcome)
}

#[track_caller]
pub fn export(source: &Database, name: &str, options: &str) -> PathBuf {
    let (folder, outcome) = try_export(source, name, options);
    outcome.succeeds();
    folder
}

fn files(folder: &Path) -> BTreeMap<String, String> {
    let read = |entry: std::fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap())
    };
    folder.read_dir().unwrap().map(Result::unwrap).map(read).collect()
}

fn records(path: PathBuf) -> Vec<Vec<String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

#[track_caller]
pub fn load_scripts(target: &Database, folder: &Path) {
    files(folder)["load-order.txt"].lines().for_each(|script| load(target, &folder.join(script)));
}

/// Runs a script with the engine's own client.
pub fn load(target: &Database, script: &Path) {
    let mut client = match target.engine {
        Engine::Postgres => Command::new("psql"),
        Engine::MySql => Command::new("mysql"),
        Engine::Sqlite => Command::new("sqlite3"),
    };
    let url: url::Url = target.url.parse().unwrap();
    match target.engine {
        Engine::Postgres => client.args(["-v", "ON_ERROR_STOP=1", &target.url]),
        Engine::MySql => client
            .args([
                "--no-defaults",
                "-h",
                url.host_str().unwrap(),
                "-P",
                &url.port().unwrap_or(3306).to_string(),
                "-u",
                url.username(),
                &target.name,
            ])
            .env("MYSQL_PWD", url.password().unwrap_or_default()),
        Engine::Sqlite => client.args(["-bail", "-cmd", "PRAGMA foreign_keys = on", url.path()]),
    };
    let output = client.stdin(File::open(script).unwrap()).output().unwrap();
    assert!(output.status.success(), "{script:?}: {}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn scripts_load_in_order_and_give_the_seeded_rows() {
    let cycles = [
        include_str!("../../fixtures/cases/pg-required-cycle-immediate.sql"),
        include_str!("../../fixtures/cases/mysql-required-cycle.sql"),
        include_str!("../../fixtures/cases/sqlite-required-cycle.sql"),
    ];
    let types = [
        include_str!("../../fixtures/cases/pg-uncommon-builtin-types.sql"),
        include_str!("../../fixtures/cases/mysql-json-bit-tiny-types.sql"),
        include_str!("../../fixtures/cases/sqlite-odd-declared-types.sql"),
    ];
    let others = [
        include_str!("../../fixtures/cases/pg-identity-always-other-schema.sql"),
        include_str!("../../fixtures/cases/pg-enums-and-arrays.sql"),
    ];
    let schemas = [cycles, types, [SHOP; 3]].into_iter().flat_map(|schemas| ENGINES.into_iter().zip(schemas));
    for (engine, schema) in schemas.chain(others.map(|schema| (Engine::Postgres, schema))) {
        let (source, loaded) = (Database::new(engine, schema), Database::new(engine, schema));
        let folder = export(&source, "out", &format!("--format sql --rows 40 {FIXED}"));
        load_scripts(&loaded, &folder);
        assert_eq!(loaded.contents(), source.lookalike("--rows 40").contents(), "{engine:?}");
        assert!(loaded.tables().iter().all(|table| loaded.count(table) > 0));
    }
}

#[test]
fn every_format_holds_the_seeded_rows() {
    let source = Database::new(Engine::Postgres, SHOP);
    source.seed("--rows 300").succeeds();
    let made = source.lookalike("--scale 2");
    let [csv, jsonl, parquet] = ["csv", "jsonl", "parquet"]
        .map(|format| export(&source, format, &format!("--format {format} --scale 2 {FIXED}")));
    for (table, expected) in made.contents() {
        let sorted = |mut rows: Vec<Vec<String>>| {
            rows.sort();
            rows
        };
        assert_eq!(sorted(records(csv.join(format!("{table}.csv")))), expected);

        let text = |value: &serde_json::Value| match value {
            serde_json::Value::String(text) => text.clone(),
            number if number.is_f64() => format!("{:.2}", number.as_f64().unwrap()),
            other => other.to_string(),
        };
        let parse =
            |line: &str| serde_json::from_str::<serde_json::Map<_, _>>(line).unwrap().values().map(text).collect();
        assert_eq!(sorted(files(&jsonl)[&format!("{table}.jsonl")].lines().map(parse).collect()), expected);

        let text = |(_, field): (String, Field)| if let Field::Str(text) = field { text } else { field.to_string() };
        let reader = SerializedFileReader::new(File::open(parquet.join(format!("{table}.parquet"))).unwrap()).unwrap();
        let rows = reader.into_iter().map(|row| row.unwrap().into_columns().into_iter().map(text).collect());
        let padded = |cell: String| if cell.starts_with('.') { format!("0{cell}") } else { cell };
        assert_eq!(sorted(rows.map(|row: Vec<_>| row.into_iter().map(padded).collect()).collect()), expected);
    }
}

#[test]
fn the_parts_together_are_the_whole() {
    let (blank, learned) =
        (Database::new(Engine::Sqlite, SHOP), Database::new(Engine::Sqlite, include_str!("../../fixtures/demo.sql")));
    let tangled = Database::new(Engine::Sqlite, include_str!("../../fixtures/saas.sql"));
    for (source, options) in
        [(blank, LARGE_SHOP.into()), (learned, format!("--scale 20 {FIXED}")), (tangled, format!("--rows 7 {FIXED}"))]
    {
        let whole = files(&export(&source, "whole", &format!("--format jsonl {options}")));
        let parts = [1, 2, 3].map(|part| {
            files(&export(&source, &part.to_string(), &format!("--format jsonl --part {part}/3 {options}")))
        });
        for (name, text) in whole {
            assert!(parts.each_ref().map(|part| &*part[&name]).concat() == text, "{name}");
            assert!(parts.iter().all(|part| part[&name].lines().count() <= text.lines().count() * 2 / 5 + 2), "{name}");
        }
        try_export(&source, "1", &format!("--format jsonl --part 2/3 {options}"))
            .1
            .exits(2)
            .says("a folder of its own");
    }
}

#[test]
fn text_stays_text() {
    let source = Database::new(Engine::Sqlite, r#"CREATE TABLE "../t" (n int, "=note" text)"#);
    let profile = source.file("profile.toml", r#"tables."../t".fixed = [{ n = -1, "=note" = "=1+1" }, { n = 2, "=note" = "a,\"b\"\n" }, { n = 3, "=note" = "" }]"#);
    let csv = |options: &str| {
        files(&export(&source, "out", &format!("--profile {profile} --rows 3 {options}"))).pop_first().unwrap()
    };
    assert_eq!(csv(""), ("%2E.%2Ft.csv".into(), "n,=note\n-1,=1+1\n2,\"a,\"\"b\"\"\n\"\n3,\"\"\n".into()));
    assert!(csv("--escape-formulas").1.starts_with("n,\"'=note\"\n-1,\"'=1+1\"\n"));
}

#[test]
fn a_failed_export_leaves_the_folder_as_it_was() {
    let source = Database::new(
        Engine::Sqlite,
        "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (a int NOT NULL REFERENCES a, n int NOT NULL, CHECK (a < n AND n < a))",
    );
    let before = files(&export(&source, "out", "--rows 5 --skip b"));
    let (folder, outcome) = try_export(&source, "out", "--rows 9");
    outcome.exits(1).says("cannot fill b");
    assert_eq!(files(&folder), before);
}

#[test]
fn what_only_a_database_can_judge_is_named() {
    let source = Database::new(Engine::Postgres, "CREATE TABLE t (a text CONSTRAINT hashed CHECK (md5(a) < '8'))");
    try_export(&source, "out", "").1.succeeds().says("only a database can judge hashed of t");
}
