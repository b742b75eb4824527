//! The evaluator gives each engine's own verdict on random CHECKs and rows. `tests/run.sh` starts the servers.

use crate::core::batch::Batch;
use crate::core::error::Kind;
use crate::core::random::{Address, Stream};
use crate::core::value::{Row, Value};
use crate::db::{self, Access, Location, Writer};
use crate::dialect::Engine;
use crate::solve::{Context, Verdict};

const COLUMNS: &str = "a int, b int, p decimal(6, 2), s varchar(20), t varchar(20), d date, e date";
const TEXTS: [&str; 9] = ["", "a", "A", "ab", "abc", "b c", "12", "x_y", "a%"];
const DAYS: [&str; 4] = ["2020-02-29", "2020-03-01", "1999-12-31", "2024-07-04"];
const ROWS_PER_CHECK: usize = 12;

/// A template of the kind, with each `{kind}` in it filled in turn.
fn expression(kind: char, depth: u8, engine: Engine, stream: &mut Stream) -> String {
    let (leaves, shared, own): (&[&str], &[&str], [&[&str]; 3]) = match kind {
        'N' => (
            &["a", "b", "a", "b", "p", "0", "1", "3", "7", "(-2)", "2.5"],
            &[
                "{N} + {N}",
                "{N} - {N}",
                "{N} * {N}",
                "abs({N})",
                "length({T})",
                "coalesce({N}, {N})",
                "nullif({N}, {N})",
            ],
            [
                &["a / 2", "b % 3", "least({N}, {N})", "round(p)", "strpos({T}, 'b')", "d - e", "extract(year FROM d)"],
                &["a / 2", "b % 3", "least({N}, {N})", "round(p)", "a DIV 2", "datediff(d, e)", "month(d)"],
                &["a / 2", "b % 3", "min({N}, {N})", "round(p)", "instr({T}, 'b')", "julianday(d) - julianday(e)"],
            ],
        ),
        'T' => (
            &["s", "t"],
            &[
                "lower({T})",
                "upper({T})",
                "trim({T})",
                "substr({T}, 2)",
                "replace({T}, 'a', 'b')",
                "coalesce({T}, 'AB')",
            ],
            [
                &["{T} || {T}", "concat(s, {T})", "left({T}, 1)"],
                &["concat({T}, {T})", "right({T}, 1)"],
                &["{T} || {T}"],
            ],
        ),
        _ => (
            &["a < b", "s = t", "d <= e", "p > 1", "b IS NULL", "d > '2020-02-29'"],
            &[
                "{B} AND {B}",
                "{B} OR {B}",
                "NOT {B}",
                "{B} = {B}",
                "{B} IS NOT TRUE",
                "{N} < {N}",
                "{N} >= {N}",
                "{N} = {N}",
                "{N} BETWEEN {N} AND {N}",
                "{N} NOT IN (1, {N})",
                "{N} IS NULL",
                "{T} = {T}",
                "{T} <> ''",
                "{T} <> {T}",
                "{T} IN ('a', {T})",
                "{T} LIKE 'a%'",
                "{T} NOT LIKE '_b%'",
                "CASE WHEN {B} THEN {B} ELSE {B} END",
                "CASE a WHEN 1 THEN {N} END > {N}",
            ],
            [
                &[
                    "{T} ~ '^[a-z]+$'",
                    "{T} ILIKE 'A_'",
                    "{T} SIMILAR TO '(a|b)%'",
                    "{N} IS DISTINCT FROM {N}",
                    "d + 1 = e",
                ],
                &["{T} REGEXP '^[a-z]+$'", "{N} <=> {N}", "{B} XOR {B}", "d + INTERVAL 1 DAY = e"],
                &["{T} GLOB '[a-z]*'", "{N} IS NOT {N}", "iif({B}, {B}, {B})"],
            ],
        ),
    };
    if depth == 0 || (kind != 'B' && stream.chance(0.5)) {
        return format!("({})", stream.pick(leaves));
    }
    let mut parts = stream.pick(&[shared, own[engine as usize]].concat()).split('{');
    let head = parts.next().unwrap().to_owned();
    let filled = parts.map(|part| expression(part.chars().next().unwrap(), depth - 1, engine, stream) + &part[2..]);
    format!("({head}{})", filled.collect::<String>())
}

fn row(stream: &mut Stream) -> Row {
    let day = |stream: &mut Stream| crate::schema::Type::Date.store(&Value::text(*stream.pick(&DAYS))).unwrap();
    let cell = |column| match column {
        _ if stream.chance(0.15) => Value::Null,
        0 | 1 => Value::Int(stream.between(-3, 7)),
        2 => Value::rounded(stream.between(-8, 16) as f64 / 4.0, 2),
        3 | 4 => Value::text(*stream.pick(&TEXTS)),
        _ => day(stream),
    };
    (0..7).map(cell).collect()
}

fn assert_agreement(session: &mut dyn Writer) {
    let cases: u64 = std::env::var("SEEDBED_TEST_CASES").map_or(25, |cases| cases.parse().unwrap());
    for case in 0..8 * cases {
        let check = expression('B', 3, session.engine(), &mut Address::root(case).stream());
        // MySQL takes no bare CASE for a CHECK.
        let check = if check.starts_with("(CASE") { format!("{check} = TRUE") } else { check };
        session.execute(&format!("CREATE TABLE t{case} ({COLUMNS}, CHECK ({check}))")).expect(&check);
    }
    let (mut judged, mut open, mut disagreements) = (0, 0, Vec::new());
    for table in session.read_schema().unwrap().tables.iter().cloned() {
        let mut stream = Address::root(0).named(&table.name.name).stream();
        for row in (0..ROWS_PER_CHECK).map(|_| row(&mut stream)) {
            let theirs = match session.insert(
                &table,
                &Vec::from_iter(0..row.len()),
                &Batch::from_rows(vec![row.clone()]).rows(),
            ) {
                Ok(()) => Verdict::Passes,
                Err(error) if error.kind == Kind::Rejected => Verdict::Fails,
                Err(error) => panic!("{error}"),
            };
            match (Context { row: &row, clock: 0 }).judge(&table.checks[0].expr) {
                Verdict::Open => open += 1,
                ours if ours == theirs => judged += 1,
                _ => disagreements.push(format!("{} {theirs:?} on {row:?}", table.checks[0].text)),
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(open * 20 < judged, "{open} rows were left to the database, and {judged} judged");
}

fn assert_agreement_on_server(variable: &str) {
    let mut url: url::Url = std::env::var(variable).expect("run tests/run.sh").parse().unwrap();
    let connect = |url: &url::Url| db::open_writer(&Location::parse(url.as_str()).unwrap(), Access::Write).unwrap();
    let (mut admin, name) = (connect(&url), format!("seedbed_{:08x}", rand::random::<u32>()));
    admin.execute(&format!("CREATE DATABASE {name}")).unwrap();
    url.set_path(&name);
    assert_agreement(&mut *connect(&url));
    admin.execute(&format!("DROP DATABASE {name}")).unwrap();
}

#[test]
fn with_postgres() {
    assert_agreement_on_server("SEEDBED_TEST_POSTGRES");
}

#[test]
fn with_mysql() {
    assert_agreement_on_server("SEEDBED_TEST_MYSQL");
}

#[test]
fn with_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::parse(folder.path().join("checks.db").to_str().unwrap()).unwrap();
    let mut session = db::open_writer(&location, Access::Create).unwrap();
    session.begin_writing(db::Isolation::Append).unwrap();
    assert_agreement(&mut *session);
}
