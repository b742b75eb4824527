//! `seedbed slice`: which rows come, and what becomes of their values.

use crate::support::{Database, ENGINES, Engine, Outcome, command, insert, seedbed};

const CLINIC: &str = "
    CREATE TABLE countries (code char(2) PRIMARY KEY, name varchar(40) NOT NULL);
    CREATE TABLE doctors (id int PRIMARY KEY, full_name varchar(60) NOT NULL, mentor_id int,
        FOREIGN KEY (mentor_id) REFERENCES doctors (id));
    CREATE TABLE patients (id int PRIMARY KEY, email varchar(80) NOT NULL UNIQUE, first_name varchar(30) NOT NULL,
        last_name varchar(30) NOT NULL, born_on date NOT NULL, password_hash varchar(60), country char(2) NOT NULL,
        badge varchar(8) NOT NULL UNIQUE CHECK (badge LIKE 'P-%'), details json,
        FOREIGN KEY (country) REFERENCES countries (code));
    CREATE TABLE mailings (id int PRIMARY KEY, recipient varchar(80) NOT NULL, FOREIGN KEY (recipient) REFERENCES patients (email));
    CREATE TABLE visits (id int PRIMARY KEY, patient_id int NOT NULL, doctor_id int, fee decimal(8, 2) NOT NULL,
        status varchar(10) NOT NULL, billed_to varchar(60) NOT NULL, notes varchar(200),
        FOREIGN KEY (patient_id) REFERENCES patients (id), FOREIGN KEY (doctor_id) REFERENCES doctors (id));
    CREATE TABLE scans (id int PRIMARY KEY, visit_id int NOT NULL, pixels int NOT NULL);";

fn word(number: u32) -> String {
    format!("Zq{}{}", char::from(b'a' + (number / 26) as u8), char::from(b'a' + (number % 26) as u8))
}

fn clinic(engine: Engine) -> Database {
    let patient = |id: u32| {
        let (first, last, hash) =
            (word(id), word(id + 300), if id == 8 { "NULL".into() } else { format!("'$2b$10$zq{id}'") });
        let (email, badge) = (format!("{first}.{last}@zq.org").to_lowercase(), 7000 + id);
        let details = format!(r#"{{"contact": "{email}", "height": {}}}"#, 100 + id);
        format!("{id}, '{email}', '{first}', '{last}', '1980-05-17', {hash}, 'AT', 'P-{badge}', '{details}'")
    };
    let visit = |id: u32| {
        let (patient, doctor, status) = (id % 100 + 1, id % 40 + 1, ["paid", "open", "void"][id as usize % 3]);
        let name = format!("{} {}", word(patient), word(patient + 300));
        format!("{id}, {patient}, {doctor}, {id}.25, '{status}', '{name}', 'Saw {name} about a cough'")
    };
    let doctor =
        |id: u32| format!("{id}, '{} {}', {}", word(id + 500), word(id + 600), if id == 1 { "NULL" } else { "1" });
    let rows = [
        "INSERT INTO countries VALUES ('AT', 'Austria'), ('FI', 'Finland');".into(),
        insert("doctors", (1..=40).map(doctor)),
        insert("patients", (1..=100).map(patient)),
        "INSERT INTO mailings SELECT id, email FROM patients;".into(),
        insert("visits", (1..=400).map(visit)),
        insert("scans", (1..=800).map(|id| format!("{id}, {}, {id}", id % 400 + 1))),
    ];
    Database::new(engine, &(CLINIC.to_owned() + &rows.concat()))
}

fn slice(target: &str, source: &Database, start: &str, options: &[&str], key: &str) -> Outcome {
    let mut command = command(&[&["slice", target, "--from", &source.url, "--start", start], options].concat());
    command.env("SEEDBED_MASK_KEY", key.repeat(16));
    Outcome::of(command)
}

fn sliced(engine: Engine, source: &Database, start: &str, options: &[&str], key: &str) -> Database {
    let target = Database::new(engine, "");
    slice(&target.url, source, start, &[&["--create"], options].concat(), key).succeeds().says("not anonymous");
    target
}

#[test]
fn a_slice_is_its_start_with_descendants_and_parents_and_none_of_their_people() {
    for engine in ENGINES {
        let source = clinic(engine);
        let target = sliced(engine, &source, "patients: id IN (7, 8)", &[], "a");
        let counts =
            ["countries", "patients", "mailings", "visits", "scans", "doctors"].map(|table| target.count(table));
        assert_eq!((counts, target.orphans()), ([2, 2, 2, 8, 16, 5], 0), "{engine:?}");
        let real =
            "SELECT id, doctor_id, fee, status, length(notes) FROM visits WHERE patient_id IN (7, 8) ORDER BY id";
        assert_eq!(target.query(real), source.query(real), "{engine:?}");
        let cells = format!("{:?}", target.contents()).to_lowercase();
        assert!(
            ["zqah", "zq.org", "$2b$10$zq", "1980-05-17", "p-7007"].iter().all(|own| !cells.contains(own)),
            "{cells}"
        );
        assert_eq!(target.count("patients WHERE password_hash IS NULL"), 1);

        let person = "SELECT first_name, last_name, email, billed_to FROM patients p JOIN visits ON patient_id = p.id WHERE p.id = 7";
        let [first, last, email, billed_to] = &target.query(person)[0][..] else { panic!() };
        assert_eq!(*billed_to, format!("{first} {last}"));
        assert!(email.starts_with(&format!("{first}.{last}").to_lowercase()), "{email}");
        let details = &target.column("SELECT details FROM patients WHERE id = 7")[0];
        assert!(details.contains(email) && details.contains("107"), "{details}");
        seedbed(&["report", &source.url, &target.url, "--slice", "--min-score", "1"]).succeeds();
        seedbed(&["report", &source.url, &sliced_in_clear(engine, &source).url, "--slice", "--min-score", "1"])
            .exits(3);
    }
}

fn sliced_in_clear(engine: Engine, source: &Database) -> Database {
    let profile = source.file("keep.toml", "[tables.patients.columns]\nemail.keep = true");
    let target = sliced(engine, source, "patients: id < 30", &["--profile", &profile], "a");
    assert_eq!(target.count("mailings WHERE recipient LIKE '%@zq.org'"), 29);
    target
}

#[test]
fn the_key_and_the_value_decide_a_stand_in_on_any_engine() {
    let source = clinic(Engine::Sqlite);
    let person = |engine, start, key| {
        sliced(engine, &source, start, &[], key).query("SELECT email, last_name, badge FROM patients WHERE id = 7")
    };
    let alone = person(Engine::Sqlite, "patients: id = 7", "a");
    assert_eq!(alone, person(Engine::Postgres, "patients: 100%", "a"));
    assert_ne!(alone, person(Engine::Sqlite, "patients: id = 7", "b"));
}

#[test]
fn skip_and_where_prune_and_a_password_is_stated() {
    let source = clinic(Engine::Postgres);
    let lines = "[tables.visits]\nwhere = \"status = 'paid'\"\n[tables.patients.columns]\npassword_hash.password = 'open sesame'";
    let options = ["--profile", &source.file("own.toml", lines), "--skip", "doctors,scans"];
    let target = Database::new(Engine::Postgres, CLINIC);
    slice(&target.url, &source, "patients: 20%", &options, "a").succeeds();
    assert!((10..35).contains(&target.count("patients")));
    assert_eq!(target.column("SELECT DISTINCT status || count(doctor_id) FROM visits GROUP BY status"), ["paid0"]);
    assert_eq!(target.count("scans") + target.count("doctors"), 0);
    assert!(bcrypt::verify("open sesame", &target.column("SELECT max(password_hash) FROM patients")[0]).unwrap());
}

#[test]
fn what_the_targets_triggers_add_is_not_doubled_and_sequences_go_on() {
    let sql = "CREATE TABLE threads (id serial PRIMARY KEY, posts_count int NOT NULL DEFAULT 0);
        CREATE TABLE posts (id serial PRIMARY KEY, thread_id int NOT NULL REFERENCES threads);
        CREATE TABLE changes (id serial PRIMARY KEY, thread_id int NOT NULL REFERENCES threads, post int NOT NULL);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            UPDATE threads SET posts_count = posts_count + 1 WHERE id = NEW.thread_id;
            INSERT INTO changes (thread_id, post) VALUES (NEW.thread_id, NEW.id); RETURN NEW; END $$;
        CREATE TRIGGER note AFTER INSERT ON posts FOR EACH ROW EXECUTE FUNCTION note();";
    let rows = "INSERT INTO threads SELECT generate_series(1, 10); INSERT INTO posts (thread_id) SELECT n % 10 + 1 FROM generate_series(1, 50) n";
    let [source, target] = [&format!("{sql} {rows}"), sql].map(|sql| Database::new(Engine::Postgres, sql));
    slice(&target.url, &source, "threads: id = 4", &[], "a").succeeds();
    for real in ["SELECT * FROM threads WHERE id = 4", "SELECT * FROM changes WHERE thread_id = 4 ORDER BY id"] {
        assert_eq!(target.query(real), source.query(real));
    }
    assert!(target.number("INSERT INTO posts (thread_id) VALUES (4) RETURNING id") > 43.0);
}

#[test]
fn a_dry_run_explains_files_are_written_and_a_bad_start_writes_nothing() {
    let (source, target) = (clinic(Engine::Sqlite), Database::new(Engine::Sqlite, CLINIC));
    let run = |start, options: &[&str]| slice(&target.url, &source, start, options, "a");
    run("patients: id = 7", &["--dry-run"])
        .succeeds()
        .says("needed by visits (doctor_id)")
        .says("shifted")
        .never_says("zq.org");
    run("patients", &[]).exits(2).says("a table and a condition");
    run("patients: 0%", &[]).exits(2).says("above 0%");
    run("patients: id = 1000", &[]).exits(2).says("no row of patients");
    run("patients: nothing = 1", &[]).exits(2).says("nothing");
    run("patients: 1 = 1); DELETE FROM scans; --", &[]).exits(2);
    run("visits: id = 1", &["--skip", "patients"]).exits(2).says("patients");
    assert_eq!((target.count("visits"), target.count("countries"), source.count("scans")), (0, 0, 800));

    let folder = tempfile::tempdir().unwrap();
    slice(folder.path().to_str().unwrap(), &source, "patients: id = 7", &["--format", "csv"], "a").succeeds();
    let visits = std::fs::read_to_string(folder.path().join("visits.csv")).unwrap();
    assert!(visits.lines().count() == 5 && visits.contains("106.25") && !visits.contains("Zq"), "{visits}");
}

#[test]
fn one_tenants_own_price_is_no_leak_in_a_slice() {
    let tables = "CREATE TABLE tenants (id int PRIMARY KEY);
        CREATE TABLE charges (id int PRIMARY KEY, tenant_id int NOT NULL REFERENCES tenants, cents int NOT NULL);";
    let charge = |id: u32| format!("{id}, {}, {}", id % 20 + 1, if id.is_multiple_of(20) { 3137 } else { 900 });
    let rows = [insert("tenants", (1..=20).map(|id| id.to_string())), insert("charges", (1..=400).map(charge))];
    let source = Database::new(Engine::Sqlite, &(tables.to_owned() + &rows.concat()));
    let target = sliced(Engine::Sqlite, &source, "tenants: id = 1", &[], "a");
    assert_eq!(target.count("charges WHERE cents = 3137"), 20);
    seedbed(&["report", &source.url, &target.url, "--slice", "--min-score", "1"]).succeeds();
    seedbed(&["report", &source.url, &target.url]).says("fewer than 5 of its owners");
}
