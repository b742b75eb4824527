//! Each format of each case is read back, and gives the rows that the others give.

use std::fs::File;
use std::path::{Path, PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use crate::cases::each_case;
use crate::export::{export, load, load_scripts, try_export};
use crate::support::{Database, Engine};

const OPTIONS: &str = "--rows 30 --seed 1 --now 2026-01-01";

fn parquet(path: &Path) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(path).unwrap()).unwrap()
}

/// Each cell as text, or None for NULL.
fn records(path: &Path) -> Vec<Vec<Option<String>>> {
    let rows = csv::Reader::from_path(path).unwrap().into_deserialize::<Vec<Option<String>>>();
    rows.map(Result::unwrap).collect()
}

fn reads_back(source: &Database, sql: &str) {
    let (scripts, outcome) = try_export(source, "sql", &format!("--format sql {OPTIONS}"));
    let outcome = outcome.succeeds();
    // A script is for empty tables, and cannot know what a trigger or a function will say.
    let has_rows = source.tables().iter().any(|table| source.count(table) > 0 && !table.contains("migration"));
    let loaded = (!outcome.stdout.contains("may refuse some") && !has_rows).then(|| Database::new(source.engine, sql));
    loaded.iter().for_each(|loaded| load_scripts(loaded, &scripts));
    assert!(loaded.as_ref().is_none_or(|loaded| loaded.orphans() == 0));

    // A CHECK that reads the clock gives other rows from one second to the next.
    if sql.lines().any(|line| line.contains("CHECK") && line.contains("now()")) {
        return;
    }
    let [csv, jsonl, columnar] =
        ["csv", "jsonl", "parquet"].map(|format| export(source, format, &format!("--format {format} {OPTIONS}")));
    for file in csv.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let beside = |folder: &PathBuf, format: &str| folder.join(file.file_name().unwrap()).with_extension(format);
        let (rows, lines) = (records(&file), std::fs::read_to_string(beside(&jsonl, "jsonl")).unwrap());
        let typed: Vec<_> = parquet(&beside(&columnar, "parquet")).into_iter().map(Result::unwrap).collect();
        assert_eq!((lines.lines().count(), typed.len()), (typed.len(), typed.len()));
        for ((cells, line), typed) in
            rows.iter().zip(lines.lines()).zip(typed).filter(|((cells, _), _)| cells.len() > 1)
        {
            let object: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
            for ((cell, json), (name, field)) in cells.iter().zip(object.values()).zip(typed.into_columns()) {
                let cell = cell.as_deref().unwrap_or_default();
                assert!(agrees(cell, json, &field), "{file:?} {name}: {cell}, {json}, {field}");
            }
        }
        if let Some(loaded) = loaded.as_ref().filter(|loaded| loaded.engine == Engine::Postgres && !rows.is_empty()) {
            postgres_reads(loaded, &file, &lines);
        }
    }
}

fn agrees(cell: &str, json: &serde_json::Value, field: &Field) -> bool {
    let number = || field.to_string().parse::<f64>().ok();
    match field {
        Field::Null => cell.is_empty() && json.is_null(),
        Field::Bool(flag) => json == flag && ["1", "true"].contains(&cell) == *flag,
        Field::Long(_) | Field::Double(_) | Field::Decimal(_) => {
            number() == cell.parse().ok() && number() == json.as_f64()
        }
        Field::Str(text) if json.is_string() => {
            json == cell && (text == cell || serde_json::from_str(text).ok() == Some(cell))
        }
        Field::Str(text) => {
            serde_json::from_str::<serde_json::Value>(text).is_ok_and(|parsed| parsed == *json || text == cell)
        }
        Field::Bytes(bytes) => json == cell && cell == format!("\\x{}", hex::encode(bytes.data())),
        _ => json == cell && field.to_string().starts_with(&cell[..8]),
    }
}

/// The server reads the CSV and the JSON Lines, in another time zone, and finds the script's rows in both.
fn postgres_reads(loaded: &Database, csv: &Path, lines: &str) {
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let table = csv.file_stem().unwrap().to_str().unwrap().split('.').map(quoted).collect::<Vec<_>>().join(".");
    let columns =
        csv::Reader::from_path(csv).unwrap().headers().unwrap().iter().map(quoted).collect::<Vec<_>>().join(", ");
    let texts = |from: &str| format!("SELECT replace(ROW({columns})::text, ' ', '') FROM {from}");
    let objects = format!("json_populate_recordset(NULL::{table}, $j$[{}]$j$)", lines.trim_end().replace('\n', ","));
    let script = format!(
        "SET TimeZone = 'Asia/Tokyo'; CREATE TEMP TABLE from_csv AS SELECT {columns} FROM {table} WITH NO DATA;
         \\copy from_csv FROM '{}' CSV HEADER
         SELECT 1 / (NOT EXISTS (({} UNION {}) EXCEPT {}))::int;",
        csv.display(),
        texts("from_csv"),
        texts(&objects),
        texts(&table)
    );
    load(loaded, Path::new(&loaded.file("compare.sql", &script)));
}

#[test]
fn postgres_cases_read_back() {
    each_case(Engine::Postgres, "pg-", reads_back);
    let times = "CREATE DOMAIN instant AS timestamptz; CREATE TYPE stay AS (since timestamptz);
        CREATE TABLE times (a timestamptz, b timetz, c instant, d timestamptz[], e tstzrange, f tstzmultirange, g stay, h timestamp)";
    reads_back(&Database::new(Engine::Postgres, times), times);
}

#[test]
fn mysql_cases_read_back() {
    each_case(Engine::MySql, "mysql-", reads_back);
}

#[test]
fn sqlite_cases_read_back() {
    each_case(Engine::Sqlite, "sqlite-", reads_back);
}

#[test]
fn parquet_holds_wide_decimals_and_instants() {
    let source = Database::new(
        Engine::Postgres,
        "CREATE DOMAIN instant AS timestamptz; CREATE TABLE t (a numeric(65,30), b instant)",
    );
    let profile = source.file("profile.toml", "tables.t.columns.a.value = '123456789012345.25'");
    let reader =
        parquet(&export(&source, "out", &format!("--format parquet --rows 1 --profile {profile}")).join("t.parquet"));
    let schema = reader.metadata().file_metadata().schema_descr_ptr();
    assert_eq!((schema.column(0).type_precision(), schema.column(0).type_scale()), (65, 30));
    assert!(format!("{:?}", schema.column(1).logical_type_ref()).contains("is_adjusted_to_u_t_c: true"));
    let (_, amount) = reader.into_iter().next().unwrap().unwrap().into_columns().remove(0);
    assert_eq!(amount.to_string().trim_end_matches('0'), "123456789012345.25");
}

#[test]
fn a_script_keeps_carriage_returns() {
    for engine in crate::support::ENGINES {
        let database = Database::new(engine, "CREATE TABLE t (a text)");
        let profile = database.file("profile.toml", r#"tables.t.columns.a.value = "a\r\nb~r\r""#);
        load_scripts(&database, &export(&database, "out", &format!("--format sql --rows 1 --profile {profile}")));
        assert_eq!(database.column("SELECT a FROM t"), ["a\r\nb~r\r"]);
    }
}
