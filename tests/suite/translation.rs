//! `--create` from one engine to another.

use crate::cases::each_case;
use crate::support::{Database, ENGINES, Engine};

/// The placeholders are a counter, an enum and a CHECK that only the source's engine has.
const SCHEMA: &str = "
    CREATE TABLE teams (id :counter, name varchar(40) NOT NULL UNIQUE, lead_id int);
    CREATE TABLE people (
        id :counter, team_id int NOT NULL, mood :mood NOT NULL DEFAULT 'calm', motto varchar(30) DEFAULT 'it''s ''); --',
        age int NOT NULL DEFAULT 30 CHECK (age BETWEEN 18 AND 99), balance numeric(8, 2) NOT NULL DEFAULT -1.5,
        active boolean NOT NULL DEFAULT TRUE, joined timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, code varchar(9),
        months int GENERATED ALWAYS AS (age * 12) STORED, CONSTRAINT odd_code CHECK (code LIKE 'A%'),
        FOREIGN KEY (team_id) REFERENCES teams (id) ON DELETE CASCADE);
    CREATE INDEX by_age ON people (age DESC, code);
    CREATE VIEW adults AS SELECT id FROM people;";

fn source(engine: Engine) -> Database {
    const CYCLE: &str = "ALTER TABLE teams ADD FOREIGN KEY (lead_id) REFERENCES people (id)";
    let sql = |counter, mood| SCHEMA.replace(":counter", counter).replace(":mood", mood);
    let source = Database::new(
        engine,
        &match engine {
            Engine::Postgres => {
                format!("CREATE TYPE mood AS ENUM ('calm', 'wild'); {} {CYCLE}", sql("serial PRIMARY KEY", "mood"))
            }
            Engine::MySql => sql("int AUTO_INCREMENT PRIMARY KEY", "enum('calm', 'wild')") + CYCLE,
            Engine::Sqlite => sql("integer PRIMARY KEY", "text CHECK (mood IN ('calm', 'wild'))")
                .replace("lead_id int", "lead_id int REFERENCES people"),
        },
    );
    source.seed("--rows 40 --seed 1").succeeds();
    source
}

fn others(engine: Engine) -> impl Iterator<Item = Engine> {
    ENGINES.into_iter().filter(move |other| *other != engine)
}

#[test]
fn tables_keep_their_keys_checks_and_defaults_in_every_direction() {
    for source in ENGINES.map(source) {
        let origins = [source.url.clone(), source.learn()];
        for (engine, from) in others(source.engine).flat_map(|engine| origins.iter().map(move |from| (engine, from))) {
            println!("{:?} to {engine:?} from {from}", source.engine);
            let target = Database::new(engine, "");
            let outcome = target.seed(&format!("--from {from} --create --seed 1")).succeeds();
            outcome.says("leaves out the constraints: people.odd_code\n").says("view: adults").never_says("default of");
            assert_eq!((target.count("people"), target.count("teams"), target.orphans()), (40, 40, 0));
            assert!(target.definition().concat().contains("people_by_age"));

            target.query(
                "INSERT INTO teams (name) VALUES ('new'); INSERT INTO people (team_id) SELECT max(id) FROM teams",
            );
            let defaults = "mood = 'calm' AND motto = 'it''s ''); --' AND months = 360 AND balance = -1.5 AND active";
            assert_eq!(target.count(&format!("people WHERE id > 40 AND joined > '2020-01-01' AND {defaults}")), 1);
            for refused in [
                "people SET age = 17",
                "people SET mood = 'odd'",
                "people SET age = NULL",
                "people SET team_id = 999",
                "teams SET lead_id = 999",
                "teams SET name = 'same'",
            ] {
                assert!(target.try_query(&format!("UPDATE {refused}")).is_err(), "{refused}");
            }
            target.query("DELETE FROM teams WHERE name = 'new'");
            assert_eq!(target.count("people"), 40);
        }
    }
}

#[test]
fn every_case_is_created_and_filled_on_the_other_engines() {
    for (engine, prefix) in ENGINES.into_iter().zip(["pg-", "mysql-", "sqlite-"]) {
        each_case(engine, prefix, |source, _| {
            let model = source.learn();
            for target in others(source.engine).map(|engine| Database::new(engine, "")) {
                target.seed(&format!("--from {model} --create --rows 20 --edge 0.3 --seed 1")).succeeds();
                assert_eq!(target.orphans(), 0);
            }
        });
    }
}

#[test]
fn schemas_arrays_and_objects_of_postgres_are_accounted_for() {
    let source = Database::new(
        Engine::Postgres,
        "CREATE SCHEMA billing; CREATE TABLE billing.plans (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tags text[] NOT NULL);
         INSERT INTO billing.plans (tags) SELECT '{red,blue}' FROM generate_series(1, 30);
         CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'",
    );
    for target in others(Engine::Postgres).map(|engine| Database::new(engine, "")) {
        let seed = || target.seed(&format!("--from {} --create-all", source.url)).succeeds();
        seed()
            .says("billing.plans to billing_plans")
            .says("default of: billing.plans.id")
            .says(": public.one() (function)\n");
        assert_eq!(target.count("billing_plans WHERE length(id) = 36 AND json_valid(tags) AND tags LIKE '[\"%'"), 30);
        seed().never_says("renames");
        assert_eq!((target.tables().len(), target.count("billing_plans")), (1, 60));
    }
}

#[test]
fn a_new_table_refers_to_one_that_the_target_has() {
    let source = source(Engine::Sqlite);
    let sql = "CREATE TABLE teams (id smallint unsigned PRIMARY KEY, name varchar(40), lead_id int)";
    let target = Database::new(Engine::MySql, sql);
    target.seed(&format!("--from {} --create", source.url)).succeeds().never_says("foreign keys");
    assert!(target.try_query("UPDATE people SET team_id = 999").is_err());
}

#[test]
fn a_name_that_the_target_cannot_hold_is_refused() {
    let source = Database::new(Engine::Sqlite, &format!("CREATE TABLE t ({} int)", "c".repeat(70)));
    for target in others(Engine::Sqlite).map(|engine| Database::new(engine, "")) {
        target.seed(&format!("--from {} --create", source.url)).exits(2).says("is too long");
    }
}
