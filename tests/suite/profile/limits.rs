//! Input that would grow without end, or be misread, is refused.

use crate::support::{Database, Engine};

#[test]
fn runaway_and_empty_generators_are_refused() {
    let columns: String = (1..30).map(|place| format!(", c{place} text NOT NULL")).collect();
    let database = Database::new(Engine::Sqlite, &format!("CREATE TABLE notes (c0 text NOT NULL{columns})"));
    let doubling = |line: &str| {
        (1..30).map(|n| line.replace("THIS", &n.to_string()).replace("LAST", &(n - 1).to_string())).collect::<String>()
    };
    let first = |generator: &str| format!("tables.notes.columns.c0 = {{ {generator} }}\n");
    database.file("wide.csv", &format!("c0\nx{}", ",".repeat(3_000_000)));
    database.file("open.csv", "c0\nLyon\n\"Graz\nPorto\n");
    database.file("twice.csv", "c0\n\"Lyon\nGraz\n\"Porto\n");
    database.file("last.csv", "n,c0\n1,Lyon\n2,\"Graz");
    for (profile, status, message) in [
        (first(&format!("pattern = '{}a{}'", "(".repeat(14), ")+".repeat(14))), 2, "more than 100000 characters"),
        (first(r"pattern = '[^\s\S]'"), 2, "no text was found"),
        (first("pattern = 'a^b'"), 2, "no text was found"),
        (
            first("item = 't29'") + "items.t0.value = 'x'\n" + &doubling("items.tTHIS.template = '{tLAST}{tLAST}'\n"),
            2,
            "at most 1000",
        ),
        (doubling("tables.notes.columns.cTHIS.template = '{cLAST}{cLAST}'\n"), 1, "at most 1 MB"),
        (first("file = 'wide.csv'"), 2, "more than 1 MB"),
        (first("file = 'open.csv'"), 2, "open.csv:3: a quote is not closed"),
        (first("file = 'twice.csv'"), 2, "twice.csv:2: a quote is not closed"),
        (first("file = 'last.csv'"), 2, "last.csv:3: a quote is not closed"),
    ] {
        database.seed_with(&profile, "--rows 1").exits(status).says(message);
    }
    assert_eq!(database.count("notes"), 0);
}

#[test]
fn a_check_with_repeats_inside_repeats_gets_a_short_text() {
    let pattern = format!("^{}q{}$", "(".repeat(12), ")+".repeat(12));
    let database =
        Database::new(Engine::Postgres, &format!("CREATE TABLE notes (body text NOT NULL CHECK (body ~ '{pattern}'))"));
    database.seed("--rows 3").succeeds();
    assert_eq!(database.count("notes WHERE length(body) < 10000"), 3);
}
