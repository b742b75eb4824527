//! The evaluator gives each engine's own verdict on random CHECKs and rows. `tests/run.sh` starts the servers.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use crate::core::batch::Batch;
use crate::core::error::Kind;

use crate::core::value::{Row, Value};
use crate::db::{self, Access, Location, Writer};
use crate::dialect::Engine;
use crate::solve::{Context, Verdict};

const COLUMNS: &str = "a int, b int, p decimal(6, 2), s varchar(20), t varchar(20), d date, e date";
const TEXTS: [&str; 9] = ["", "a", "A", "ab", "abc", "b c", "12", "x_y", "a%"];
const DAYS: [&str; 4] = ["2020-02-29", "2020-03-01", "1999-12-31", "2024-07-04"];
const ROWS_PER_CHECK: usize = 12;

/// A template of the kind, with each `{kind}` in it filled in turn.
fn expression(kind: char, depth: u8, engine: Engine) -> BoxedStrategy<String> {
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
    let leaf = select(leaves.to_vec()).prop_map(|leaf| format!("({leaf})")).boxed();
    if depth == 0 {
        return leaf;
    }
    let filled = select([shared, own[engine as usize]].concat()).prop_flat_map(move |template| {
        let part = |part: &'static str| {
            expression(part.as_bytes()[0].into(), depth - 1, engine).prop_map(|own| own + &part[2..])
        };
        let (head, parts) = (template.split('{').next().unwrap(), template.split('{').skip(1).map(part));
        parts.collect::<Vec<_>>().prop_map(move |parts| format!("({head}{})", parts.concat()))
    });
    if kind == 'B' { filled.boxed() } else { prop_oneof![leaf, filled].boxed() }
}

fn row() -> impl Strategy<Value = Row> {
    let cell = |column| match column {
        0 | 1 => (-3..=7_i64).prop_map(Value::Int).boxed(),
        2 => (-8..=16).prop_map(|quarters| Value::rounded(f64::from(quarters) / 4.0, 2)).boxed(),
        3 | 4 => select(&TEXTS[..]).prop_map(Value::text).boxed(),
        _ => select(&DAYS[..]).prop_map(|day| crate::schema::Type::Date.store(&Value::text(day)).unwrap()).boxed(),
    };
    (0..7).map(|column| prop_oneof![1 => Just(Value::Null), 6 => cell(column)]).collect::<Vec<_>>()
}

fn assert_agreement(session: &mut dyn Writer) {
    let cases = (expression('B', 3, session.engine()), prop::collection::vec(row(), 1..2 * ROWS_PER_CHECK));
    let (session, verdicts) = (RefCell::new(session), RefCell::new(Vec::new()));
    let outcome = TestRunner::default().run(&cases, |(check, rows)| {
        // MySQL takes no bare CASE for a CHECK.
        let (mut session, end) = (session.borrow_mut(), if check.starts_with("(CASE") { " = TRUE" } else { "" });
        session.execute(&format!("DROP TABLE IF EXISTS t; CREATE TABLE t ({COLUMNS}, CHECK ({check}{end}))"))?;
        let table = &session.read_schema()?.tables[0];
        for row in Batch::from_rows(rows).rows() {
            let theirs = match session.insert(table, &Vec::from_iter(0..7), &[row]) {
                Err(error) if error.kind == Kind::Rejected => Verdict::Fails,
                other => other.map(|()| Verdict::Passes)?,
            };
            let ours = Context { row: &row, clock: 0 }.judge(&table.checks[0].expr);
            prop_assert!(ours == theirs || ours == Verdict::Open, "{theirs:?} on {:?}", row.to_row());
            verdicts.borrow_mut().push(ours);
        }
        Ok(())
    });
    outcome.unwrap();
    let (open, judged): (Vec<_>, Vec<_>) = verdicts.take().into_iter().partition(|own| *own == Verdict::Open);
    assert!(open.len() * 20 < judged.len(), "{} rows were left to the database", open.len());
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
