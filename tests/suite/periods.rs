//! Periods under an exclusion constraint are made so that they cannot overlap.

use crate::export::{export, load_scripts};
use crate::support::{Database, Engine};

const TARIFFS: &str = "
    CREATE EXTENSION btree_gist;
    CREATE TABLE meters (id int PRIMARY KEY);
    CREATE TABLE tariffs (id int PRIMARY KEY, meter_id int NOT NULL REFERENCES meters, valid_from timestamptz NOT NULL,
        valid_to timestamptz CHECK (valid_to > valid_from), EXCLUDE USING gist (meter_id WITH =, tstzrange(valid_from, valid_to) WITH &&));
    CREATE TABLE bands (id int PRIMARY KEY, span int4range NOT NULL, EXCLUDE USING gist (span WITH &&));
    CREATE TABLE duties (id int PRIMARY KEY, first_day date NOT NULL, last_day date,
        EXCLUDE USING gist (daterange(first_day, coalesce(last_day, 'infinity'), '[]') WITH &&));";

#[test]
fn an_export_loads_although_no_database_judged_it() {
    let database = Database::new(Engine::Postgres, TARIFFS);
    load_scripts(&database, &export(&database, "out", "--format sql --rows 900 --rows meters=12"));
    assert_eq!(["tariffs", "bands", "duties"].map(|table| database.count(table)), [900; 3]);
}

#[test]
fn a_second_run_keeps_clear_of_an_open_period() {
    let database = Database::new(Engine::Postgres, TARIFFS);
    database.query("INSERT INTO duties VALUES (1, '2020-05-01', NULL)");
    database.seed("--rows 300 --seed 1").succeeds();
    database.seed("--rows 300 --seed 1").succeeds();
    assert_eq!(["tariffs", "bands", "duties"].map(|table| database.count(table)), [600, 600, 601]);
    assert!(database.count("tariffs WHERE valid_to IS NULL") > 0);
}
