//! Every learned model reads back equal.

use proptest::collection::vec;
use proptest::sample::select;

use crate::commands::ReadOptions;
use crate::commands::inputs::source::Source;
use crate::core::progress::Unwatched;

use crate::db::{self, Access, Location};
use crate::model::file::{self, Saved};
use crate::profile::Profile;

/// Each as its type, and SQL for its value in row `n`, which is the `k`th under parent `p`.
const COLUMNS: [(&str, &str); 14] = [
    ("text", "iif(k = 0, NULL, 'step')"),
    ("text", "iif(k = 0, 'new', iif(k = 1, 'paid', 'sent'))"),
    ("int", "k + 1"),
    ("int", "iif(k = 0, 1, 0)"),
    ("int", "iif(p % 3 = 0, NULL, n * 7919 % 100)"),
    ("int", "9223372036854775807 - n % 9"),
    ("real", "n * 1e300"),
    ("real", "iif(n % 2, 9e999, n / 7.0)"),
    ("decimal(8,2)", "n * 37 % 500 / 4.0"),
    ("date", "date('2020-01-01', (p + k * 3) || ' days')"),
    ("datetime", "iif(n % 5, '9999-12-31 23:59:59', '0001-01-01 00:00:00')"),
    ("json", "json_object('a', NULL, 'b', json_array(n % 3, NULL), 'c', json_object())"),
    ("blob", "zeroblob(n % 2)"),
    ("text", "NULL"),
];

fn source(picked: &[(&str, &str)], parents: u32, most: u32, fold: &str) -> String {
    let declared: String = picked.iter().enumerate().map(|(place, (ty, _))| format!(", c{place} {ty}")).collect();
    let values: String = picked.iter().map(|(_, value)| format!(", {value}")).collect();

    format!(
        "CREATE TABLE parents (id int PRIMARY KEY, total); CREATE TABLE children (id int PRIMARY KEY, parent int NOT NULL REFERENCES parents{declared});
         WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < {parents} * 5 - 1)
         INSERT INTO children SELECT n, p{values} FROM (SELECT n, n / 5 AS p, n % 5 AS k FROM numbers) WHERE k < p * 31 % ({most} + 1);
         WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < {parents} - 1)
         INSERT INTO parents SELECT n, (SELECT {fold}(c0) FROM children WHERE parent = n) FROM numbers"
    )
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config::with_cases(60))]
    #[test]
    fn every_learned_model_reads_back_equal(
        columns in vec(select(&COLUMNS[..]), 1..=5),
        (parents, most, fold) in (select(vec![3, 40, 120]), 2..=5_u32, select(vec!["total", "max", "count"])),
    ) {
        let (folder, sql) = (tempfile::tempdir().unwrap(), source(&columns, parents, most, fold));
        let location = Location::parse(folder.path().join("source.db").to_str().unwrap()).unwrap();
        db::open_writer(&location, Access::Create).unwrap().execute(&sql).unwrap();
        let options = ReadOptions::default();
        let mut source = Source::open(&location, None, &options).unwrap();
        let (model, _) = source.learn(&[0, 1], &Profile::default(), &options, &Unwatched).unwrap();
        let definitions = source.definitions(&[0, 1]).unwrap();
        let saved = Saved { engine: source.engine, model, schema: source.schema, definitions, objects: None };
        let path = folder.path().join("model.json");
        file::write(&saved, &path).unwrap();
        let read = file::read(&path).unwrap_or_else(|error| panic!("{error}\n{sql}"));
        assert_eq!(format!("{:?}", (read.model, read.schema)), format!("{:?}", (saved.model, saved.schema)), "{sql}");
    }
}
