//! Learning from a source: its statistics are kept, and its people are not.

use crate::support::{Database, ENGINES, Engine, assert_near};

const CLINIC: &str = "
    CREATE TABLE schema_migrations (version varchar(20) PRIMARY KEY);
    CREATE TABLE statuses (id int PRIMARY KEY, name varchar(30) NOT NULL, created_by varchar(40));
    CREATE TABLE patients (id int PRIMARY KEY, name varchar(60), email varchar(60), phone varchar(20), address varchar(60),
        api_key varchar(40), notes varchar(200), c1 varchar(60), c2 varchar(60), plan varchar(20), height_cm int);
    CREATE TABLE visits (id int PRIMARY KEY, patient int NOT NULL, status int NOT NULL, tag varchar(20), fee decimal(8, 2),
        FOREIGN KEY (patient) REFERENCES patients (id), FOREIGN KEY (status) REFERENCES statuses (id));";

/// Every private value holds `zq`, in either case.
fn clinic(engine: Engine) -> Database {
    let patient = |n: u32| {
        let plan = if n == 1 { "zqonly" } else { ["free", "free", "free", "gold"][n as usize % 4] };
        let (shared, height) = (n % 3, if n.is_multiple_of(5) { "NULL".into() } else { (150 + n % 41).to_string() });
        format!(
            "({n}, 'Zqa Zqb{shared}', 'zq{n}@real.test', 'zq555{shared}', '{shared} Zq Road', 'zqsecret', 'Zq has a cough', \
              'Zqdenka Vrba{shared}', 'zq{shared}@real.test', '{plan}', {height})"
        )
    };
    // Half of the patients have no visits, and each of the others has a tag of their own on ten.
    let visit =
        |n: u32| format!("({n}, {0}, {1}, 'zq{0}x', {2}.5)", 1 + n % 200, 1 + u32::from(n.is_multiple_of(10)), n / 10);
    let rows = |row: &dyn Fn(u32) -> String, count| (1..=count).map(row).collect::<Vec<_>>().join(", ");
    let data = format!(
        "INSERT INTO schema_migrations VALUES ('20240101'); INSERT INTO statuses VALUES (1, 'Seen', 'Zq Admin'), (2, 'No show', 'Zq Admin');
         INSERT INTO patients VALUES {}; INSERT INTO visits VALUES {}",
        rows(&patient, 400),
        rows(&visit, 2000)
    );
    Database::new(engine, &format!("{CLINIC} {data}"))
}

fn assert_like_the_clinic(made: &Database, scale: f64) {
    assert_eq!((made.count("patients") as f64, made.count("visits") as f64), (400.0 * scale, 2000.0 * scale));
    assert_near(made.share("patients", "plan = 'gold'"), 0.25, 0.07);
    assert_near(made.share("patients", "height_cm IS NULL"), 0.2, 0.07);
    assert_near(made.share("patients", "id IN (SELECT patient FROM visits)"), 0.5, 0.05);
    // The status goes with the patient, so it is drawn 200 times for each unit of scale. This is three standard errors.
    assert_near(made.share("visits", "status = 2"), 0.1, 3.0 * (0.1 * 0.9 / (200.0 * scale)).sqrt());
    assert_near(made.number("SELECT avg(fee) FROM visits"), 100.0, 10.0);
    assert_eq!(made.column("SELECT name FROM statuses ORDER BY id"), ["Seen", "No show"]);
    assert_eq!(made.column("SELECT version FROM schema_migrations"), ["20240101"]);
}

#[test]
fn statistics_are_kept_and_people_are_not() {
    for engine in ENGINES {
        let (source, target) = (clinic(engine), Database::new(engine, ""));
        let before = source.contents();
        target.seed(&format!("--from {} --create --scale 2 --seed 1", source.url)).succeeds();
        assert_like_the_clinic(&target, 2.0);
        assert!(source.contents() == before && target.definition() == source.definition());
        // A code keeps its format, so its letters could meet the marker by chance; its whole value must not.
        assert!(target.count("visits WHERE tag LIKE 'zq%x'") < 5);
        for table in ["patients", "statuses"] {
            let cells = target.query(&format!("SELECT * FROM {table}")).concat();
            assert_eq!(cells.iter().find(|cell| cell.to_lowercase().contains("zq")), None, "{engine:?}");
        }
    }
}

#[test]
fn a_share_that_goes_with_the_parent_has_no_bias() {
    assert_like_the_clinic(&clinic(Engine::Sqlite).lookalike("--scale 20"), 20.0);
}

#[test]
fn a_sample_is_drawn_from_the_whole_table_and_repeats() {
    for engine in ENGINES {
        let source = clinic(engine);
        let [first, second] = [1, 2].map(|jobs| {
            let target = Database::new(engine, "");
            target
                .seed(&format!("--from {} --create --sample 1000 --seed 1 --now 2024-01-01 --jobs {jobs}", source.url))
                .succeeds();
            assert_like_the_clinic(&target, 1.0);
            target.contents()
        });
        assert!(first == second, "{engine:?}");
    }
}

#[test]
fn another_engine_and_a_drifted_schema_are_matched_by_name() {
    let source = clinic(Engine::Sqlite);
    source.query("PRAGMA foreign_keys = OFF; UPDATE visits SET patient = 9999, fee = 'unknown' WHERE id = 1; CREATE TABLE old (a)");
    let drifted = format!(
        "{} CREATE TABLE rooms (id int PRIMARY KEY)",
        CLINIC.replace("api_key varchar(40)", "born_on date NOT NULL")
    );
    for engine in [Engine::Postgres, Engine::MySql] {
        let target = Database::new(engine, &drifted);
        let outcome = target.seed(&format!("--from {} --seed 1", source.url)).succeeds();
        outcome
            .says("types: rooms")
            .says("types: patients.born_on")
            .says("left out: patients.api_key")
            .says("them): old");
        assert_like_the_clinic(&target, 1.0);
        assert!(target.count("rooms") > 0);
    }
}

#[test]
fn without_a_source_the_targets_own_rows_are_learned() {
    let database = clinic(Engine::Sqlite);
    database.seed("--scale 1 --seed 1").succeeds();
    assert_eq!(["statuses", "patients"].map(|table| database.count(table)), [2, 800]);
    assert_near(database.count("patients WHERE id > 400 AND plan = 'free'") as f64, 300.0, 30.0);
}

#[test]
fn what_is_not_carried_over_is_named() {
    let source = clinic(Engine::Sqlite);
    source.query("CREATE VIEW tall AS SELECT 1; CREATE TRIGGER noted AFTER INSERT ON visits BEGIN SELECT 1; END");
    Database::new(Engine::Sqlite, "")
        .seed(&format!("--from {} --create", source.url))
        .succeeds()
        .says("view: tall")
        .says("trigger: noted");
}

#[test]
fn a_slow_source_names_the_timeout() {
    let counting = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 500000) SELECT n FROM c";
    let source = Database::new(Engine::Sqlite, &format!("CREATE TABLE t AS {counting}"));
    let target = Database::new(Engine::Sqlite, "");
    target.seed(&format!("--from {} --create --source-timeout 1ms", source.url)).exits(1).says("--source-timeout");
    assert!(target.tables().is_empty());
}
