//! Every schema in `fixtures/cases` fills, and can be copied with `--create`.

use crate::support::{Database, Engine};

const ROWS: u64 = 200;

pub fn each_case(engine: Engine, prefix: &str, test: fn(&Database, &str)) {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/cases")).unwrap().map(Result::unwrap);
    let cases: Vec<_> = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix)).collect();
    assert!(!cases.is_empty());
    for case in cases {
        println!("{}", case.file_name().display());
        let sql = std::fs::read_to_string(case.path()).unwrap();
        test(&Database::new(engine, &sql), &sql);
    }
}

fn own_rows(database: &Database, table: &str) -> u64 {
    let has_heirs = format!("pg_class WHERE oid = $${table}$$::regclass AND relkind = 'r' AND relhassubclass");
    let only = if database.engine == Engine::Postgres && database.count(&has_heirs) > 0 { "ONLY" } else { "" };
    database.count(&format!("{only} {table}"))
}

fn fills(database: &Database, sql: &str) {
    let is_marked = |mark: &str, table: &str| {
        let lists = sql.lines().filter_map(|line| line.strip_prefix(mark));
        lists.flat_map(|list| list.split(',')).any(|name| name.trim() == table.trim_matches(['"', '`']))
    };
    let (definition, tables) = (database.definition(), database.tables());
    let before: Vec<_> = tables.iter().map(|table| own_rows(database, table)).collect();
    database.seed(&format!("--rows {ROWS} --seed 1")).succeeds();
    for (table, before) in tables.iter().zip(before) {
        let gained = own_rows(database, table) - before;
        match (is_marked("-- closed:", table), is_marked("-- capped:", table)) {
            (true, _) => assert_eq!(gained, 0, "{table}"),
            (_, true) => assert!(gained > 0, "{table}"),
            _ => assert!(gained >= ROWS, "{table} gained {gained}"),
        }
    }
    assert_eq!((database.orphans(), database.definition()), (0, definition.clone()));

    let copy = Database::new(database.engine, "");
    copy.seed(&format!("--from {} --create --seed 2", database.url)).succeeds();
    if !sql.contains("VIRTUAL TABLE") {
        // A constraint trigger is a trigger, which a copy does not get.
        let copied = definition.into_iter().filter(|line| !line.ends_with(" t t t")).collect();
        assert_eq!((copy.orphans(), copy.definition()), (0, copied));
    }
    for table in &tables {
        assert_eq!(own_rows(&copy, table), own_rows(database, table), "the copy of {table}");
    }

    database.seed("--rows 20 --seed 1").succeeds();
    assert_eq!(database.orphans(), 0);
}

#[test]
fn postgres_cases_fill() {
    each_case(Engine::Postgres, "pg-", fills);
}

#[test]
fn mysql_cases_fill() {
    each_case(Engine::MySql, "mysql-", fills);
}

#[test]
fn sqlite_cases_fill() {
    each_case(Engine::Sqlite, "sqlite-", fills);
}
