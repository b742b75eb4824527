//! The solver, uniqueness and types, beyond what the cases cover.

use crate::support::{Database, ENGINES, Engine, seedbed};

/// Fills a table of the given columns, and checks that the database was never needed as a judge.
fn solved(engine: Engine, columns: &str, rows: u64) -> Database {
    let database = Database::new(engine, &format!("CREATE TABLE t ({columns})"));
    seedbed(&["inspect", &database.url]).succeeds().says("Every type and constraint is understood");
    database.seed(&format!("--rows t={rows} --seed 1")).succeeds();
    database
}

#[test]
fn rows_spread_over_the_feasible_branches() {
    for engine in ENGINES {
        let columns = "kind varchar(9) NOT NULL, size int NOT NULL CHECK (size > 0), CHECK (CASE kind
            WHEN 'small' THEN size < 3 WHEN 'huge' THEN size > 900000 WHEN 'odd' THEN size < 0 ELSE 1 = 0 END = TRUE)";
        let shares = solved(engine, columns, 300).query("SELECT kind, count(*) FROM t GROUP BY kind ORDER BY kind");
        assert!(
            shares.len() == 2 && shares.iter().all(|share| share[1].parse::<u32>().unwrap() > 50),
            "{engine:?} {shares:?}"
        );
    }
}

#[test]
fn tied_and_nonlinear_arithmetic_is_solved() {
    let checks = [
        "a + b + c = 100 AND a > 0 AND b > 0 AND c > 0",
        "a + b = 5000 AND b - c = 1200 AND a > c",
        "a * a + b * b = c * c AND a > 0 AND b > 0 AND c > 0",
        "a % 97 = 13 AND b % 1000 = 0 AND b > 0 AND abs(a - c) = 4242",
    ];
    for (engine, check) in ENGINES.into_iter().flat_map(|engine| checks.map(|check| (engine, check))) {
        let database =
            solved(engine, &format!("a bigint NOT NULL, b bigint NOT NULL, c bigint NOT NULL, CHECK ({check})"), 40);
        assert!(database.count("(SELECT DISTINCT a, b, c FROM t) AS different") > 5, "{engine:?} {check}");
    }
}

#[test]
fn a_small_key_space_is_filled_to_its_last_value() {
    for engine in ENGINES {
        let columns =
            "shelf char(1) NOT NULL CHECK (shelf IN ('a', 'b', 'c')), slot int NOT NULL CHECK (slot BETWEEN 5 AND 104),
            lit boolean NOT NULL, UNIQUE (shelf, slot, lit)";
        assert_eq!(solved(engine, columns, 600).count("t"), 600);
    }
    assert_eq!(
        solved(Engine::Postgres, "code text PRIMARY KEY CHECK (code SIMILAR TO '[A-C][0-9]{2}')", 300).count("t"),
        300
    );
    assert_eq!(solved(Engine::MySql, "title varchar(80) NOT NULL, UNIQUE (title(3))", 2000).count("t"), 2000);
    assert_eq!(solved(Engine::Sqlite, "code varchar(2) NOT NULL COLLATE NOCASE UNIQUE", 1296).count("t"), 1296);
}

#[test]
fn a_column_can_have_two_parents_and_a_parent_an_alternate_key() {
    for engine in ENGINES {
        let database = Database::new(
            engine,
            "CREATE TABLE pilots (id int PRIMARY KEY); CREATE TABLE doctors (id int PRIMARY KEY, licence varchar(12) NOT NULL UNIQUE);
             CREATE TABLE medics (person int NOT NULL, mentor varchar(12) NOT NULL, FOREIGN KEY (person) REFERENCES pilots (id),
                 FOREIGN KEY (person) REFERENCES doctors (id), FOREIGN KEY (mentor) REFERENCES doctors (licence))",
        );
        database.seed("--rows pilots=500 --rows doctors=20 --rows medics=100").succeeds();
        assert_eq!(database.orphans(), 0);
    }
}

#[test]
fn every_built_in_postgres_type_gets_a_value() {
    let types = "int4range, numrange, daterange, tsrange, datemultirange, inet, cidr, macaddr, macaddr8, point, line, lseg, box, path,
        polygon, circle, interval, bit(5), varbit, xml, tsvector, tsquery, jsonpath, money, timetz, pg_lsn, oid, name, uuid[], jsonb[],
        numeric(3), real, \"char\", pair, pair[], citext, hstore, ltree, cube";
    let columns: Vec<_> = types.split(',').enumerate().map(|(index, ty)| format!("c{index} {ty} NOT NULL")).collect();
    let extensions = ["citext", "hstore", "ltree", "cube"].map(|name| format!("CREATE EXTENSION {name};")).concat();
    let sql =
        format!("{extensions} CREATE TYPE pair AS (label text, at date); CREATE TABLE t ({})", columns.join(", "));
    assert_fills_and_copies(Engine::Postgres, &sql);
    if std::env::var_os("SEEDBED_TEST_EXTENSIONS").is_some() {
        assert_fills_and_copies(
            Engine::Postgres,
            "CREATE EXTENSION postgis; CREATE EXTENSION vector;
             CREATE TABLE t (a geometry NOT NULL, b geography(Point, 4326) NOT NULL, c geometry(MultiPolygonZ, 3857) NOT NULL,
                 d geometry(LineString) NOT NULL, e vector(384) NOT NULL, f halfvec(8) NOT NULL, g sparsevec(50) NOT NULL)",
        );
    }
}

#[test]
fn every_mysql_type_gets_a_value() {
    let types = "year; set('a', 'b c'); bit(9); binary(16); tinyint unsigned; bigint unsigned; float(5, 2); double; time(3); json; geometry;
        linestring; polygon; multipoint; multilinestring; multipolygon; geometrycollection; varchar(30) CHARACTER SET ascii; decimal(65, 30)";
    let columns: Vec<_> = types.split(';').enumerate().map(|(index, ty)| format!("c{index} {ty} NOT NULL")).collect();
    assert_fills_and_copies(Engine::MySql, &format!("CREATE TABLE t ({})", columns.join(", ")));
}

fn assert_fills_and_copies(engine: Engine, sql: &str) {
    let (database, copy) = (Database::new(engine, sql), Database::new(engine, ""));
    database.seed("--rows t=60").succeeds().never_says("warning");
    copy.seed(&format!("--from {} --create", database.url)).succeeds();
    assert_eq!(copy.count("t"), 60);
}

#[test]
fn what_is_not_understood_is_listed_with_what_is_done_about_it() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE t (a regclass NOT NULL DEFAULT 'pg_class', b tid, c text CHECK (md5(c) < '8')); CREATE VIEW v AS SELECT 1",
    );
    let inspection = seedbed(&["inspect", &database.url]).succeeds();
    inspection
        .says("t.a: type regclass; it takes its default")
        .says("t.b: type tid; it is left NULL")
        .says("the database judges")
        .says("v (view)");
    database.seed("--rows t=50").succeeds().says("t.b takes NULL");
    assert!(database.count("t WHERE c IS NOT NULL") > 20);
}

#[test]
fn a_listed_value_keeps_its_case_under_a_collation_that_ignores_it() {
    let database =
        Database::new(Engine::MySql, "CREATE TABLE t (country char(2) NOT NULL CHECK (country IN ('NZ', 'Us')))");
    database.seed("--rows 60").succeeds();
    for made in [database.lookalike(""), database] {
        assert_eq!(made.column("SELECT DISTINCT BINARY country FROM t ORDER BY 1"), ["NZ", "Us"]);
    }
}

#[test]
fn one_stray_value_in_a_large_batch_is_still_repaired() {
    // Each CHECK rules out a few of the values that are drawn, in the middle of their range or among common texts.
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE t (id integer PRIMARY KEY, quantity int NOT NULL CHECK (quantity % 7 <> 3),
        price decimal(6, 2) CHECK (price <> 25 AND price < 400), city text NOT NULL CHECK (city NOT LIKE 'B%'))",
    );
    let folder = database.file("empty.toml", "").replace("empty.toml", "out");
    crate::support::seedbed(&["export", &folder, "--from", &database.url, "--rows", "30000", "--format", "sql"])
        .succeeds();
    database.query(&std::fs::read_to_string(format!("{folder}/t.sql")).unwrap());
    assert_eq!(database.count("t"), 30_000);
}
