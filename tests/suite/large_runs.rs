//! What only a large table gets: values that need no set of them all, a bulk insert, and appending without reading it.

use crate::support::{Database, ENGINES, Engine, Outcome, command, seedbed};

const MEMBERS: &str = "CREATE TABLE members (id int PRIMARY KEY, email varchar(80) NOT NULL UNIQUE)";
const VISITS: &str =
    "CREATE TABLE visits (id int PRIMARY KEY, member_id int NOT NULL, FOREIGN KEY (member_id) REFERENCES members (id))";

#[test]
fn the_parts_of_a_large_export_are_the_whole() {
    let visits = VISITS.replace("NOT NULL,", "NOT NULL, created_on date NOT NULL, guests int NOT NULL,");
    let source = Database::new(Engine::Sqlite, &format!("{MEMBERS}; {visits}"));
    let folder = tempfile::tempdir().unwrap();
    let export = |name: &str, part: &[&str]| {
        let out = folder.path().join(name);
        let options = "--seed 1 --now 2026-01-01 --rows members=200000 --rows visits=530000";
        let start = ["export", out.to_str().unwrap(), "--from", &source.url];
        seedbed(&[&start[..], part, &Vec::from_iter(options.split(' '))].concat()).succeeds();
        ["members", "visits"].map(|table| {
            let text = std::fs::read_to_string(out.join(format!("{table}.csv"))).unwrap();
            text.split_once('\n').unwrap().1.to_owned()
        })
    };
    let (whole, parts) = (export("all", &[]), ["1/2", "2/2"].map(|part| export(&part[..1], &["--part", part])));
    assert!((0..2).all(|table| whole[table] == parts[0][table].clone() + &parts[1][table]));
    let column = |table: usize, place: usize| whole[table].lines().map(move |line| line.split(',').nth(place).unwrap());
    assert_eq!(column(0, 1).collect::<std::collections::HashSet<_>>().len(), 200_000);
    assert!(column(1, 2).is_sorted() && column(1, 2).next() < Some("2025"));
    assert_eq!(column(1, 1).collect::<std::collections::HashSet<_>>().len(), 200_000);
}

#[test]
fn a_few_rows_join_a_large_table_without_a_duplicate() {
    for engine in ENGINES {
        let database = Database::new(engine, &format!("{MEMBERS}; {VISITS}"));
        database.seed("--rows members=60000 --rows visits=60000").succeeds();
        for _ in 0..2 {
            database.seed("--rows members=200 --rows visits=300 --seed 1 --sample 500").succeeds();
        }
        assert_eq!((database.count("members"), database.count("visits"), database.orphans()), (60_400, 60_600, 0));
        assert_eq!(database.count("members WHERE email NOT LIKE '%_@example.___'"), 0, "{engine:?}");
        assert!(database.count("visits WHERE id > 60000 AND member_id BETWEEN 30000 AND 60000") > 50, "{engine:?}");
    }
}

#[test]
fn a_bulk_insert_that_fails_is_made_again_row_by_row() {
    // The collation takes the two for one, which only the server knows.
    let sql = "CREATE TABLE words (id int PRIMARY KEY, n int NOT NULL, word varchar(9) COLLATE utf8mb4_unicode_ci NOT NULL, UNIQUE (n, word))";
    let database = Database::new(Engine::MySql, sql);
    let profile = "[tables.words.columns]\nn.range = [1, 20000000]\nword.values = ['ǆ', 'dž']";
    database.seed_with(profile, "--rows words=50000").succeeds();
    assert_eq!(database.number("SELECT count(DISTINCT n, word) FROM words"), 50_000.0);
}

#[test]
fn parts_fill_one_database_together() {
    let sql =
        format!("{MEMBERS}; {VISITS}; CREATE TABLE notes (id serial PRIMARY KEY, parent_id int REFERENCES notes)");
    let [source, whole, parted] = [(); 3].map(|()| Database::new(Engine::Postgres, &sql));
    let options = format!("--from {} --seed 1 --now 2026-01-01 --rows 25000 --rows notes=50", source.url);
    whole.seed(&options).succeeds();
    std::thread::scope(|scope| {
        for part in ["3/3", "2/3", "1/3"] {
            let arguments = [vec!["seed", &parted.url, "--part", part], options.split(' ').collect()].concat();
            scope.spawn(move || Outcome::of(command(&arguments)).succeeds().says("commits table by table"));
        }
    });
    assert!(parted.contents() == whole.contents());
    assert_eq!(parted.number("INSERT INTO notes DEFAULT VALUES RETURNING id"), 51.0);
    parted.seed(&format!("{options} --part 1/3")).exits(1);
}
