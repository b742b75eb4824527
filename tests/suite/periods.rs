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

/// Hourly slots from 8 to 17 o'clock, a third of them taken, and booked 2 to 21 days ahead.
const SURGERY: &str = "
    CREATE EXTENSION btree_gist; SELECT setseed(0.1);
    CREATE TABLE vets (id int PRIMARY KEY, hired timestamp NOT NULL);
    CREATE TABLE visits (id serial PRIMARY KEY, vet int NOT NULL REFERENCES vets, booked timestamp NOT NULL, due timestamp NOT NULL,
        done timestamp NOT NULL, EXCLUDE USING gist (vet WITH =, tsrange(due, done) WITH &&));
    INSERT INTO vets SELECT n, timestamp '2025-08-01' + n * interval '1 hour' FROM generate_series(1, 12) n;
    INSERT INTO visits (vet, booked, due, done) SELECT vet, due - (2 + random() * 19) * interval '1 day' AS booked, due, due + '1 hour'
    FROM (SELECT vet, timestamp '2025-11-20' + day * interval '1 day' + hour * interval '1 hour' AS due
        FROM generate_series(1, 12) vet, generate_series(1, 40) day, generate_series(8, 17) hour WHERE random() < 0.33 + 0 * vet * day * hour) slots
    ORDER BY booked";

#[test]
fn a_lookalikes_bookings_stay_after_their_creation_and_in_the_sources_hours() {
    let source = Database::new(Engine::Postgres, SURGERY);
    let made = source.lookalike("");
    assert_eq!(made.count("visits"), source.count("visits"));
    made.seed(&format!("--from {} --advance 7d --now 2026-01-08 --seed 2", source.url)).succeeds();
    assert!(made.count("visits") > source.count("visits"));
    assert_eq!(made.count("visits WHERE due < booked OR done - due <> '1 hour' OR extract(minute FROM due) <> 0"), 0);
    assert!(made.share("visits", "extract(hour FROM due) BETWEEN 8 AND 17") > 0.99);
}

#[test]
fn a_lookalikes_periods_do_not_touch_where_their_range_forbids_it() {
    for range in ["tsrange(due, done, '[]')", "tsrange(due, done + interval '1 second')"] {
        let source = Database::new(
            Engine::Postgres,
            &SURGERY.replace("tsrange(due, done)", range).replace("(8, 17)", "(8, 17, 3)"),
        );
        let made = source.lookalike("");
        assert_eq!(
            [made.count("visits"), made.count("visits WHERE done - due > '1 hour'")],
            [source.count("visits"), 0],
            "{range}"
        );
    }
}
