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

#[test]
fn personal_numbers_and_dates_move_under_any_name_and_at_any_depth() {
    let sql = r#"CREATE TABLE employees (ssn integer PRIMARY KEY, geburtsdatum date, d_o_b date, card_last4 int, otp int,
            annual_pay int CHECK (annual_pay % 1000 = 0), gps_n real, hired_on date, desk int, remark text, extra json);
        INSERT INTO employees VALUES (792822597, '1967-05-06', '1967-05-06', 9116, 482913, 86000, 51.738204, '2020-02-03', 77, 'none', '{
            "birthday": {"date": "1967-05-06"}, "date_of_birth": {"year": 1967}, "salary": {"amount": 86619}, "seen": "2020-02-03",
            "location": {"coordinates": [51.738204]}, "fields": [{"key": "dob", "value": "1967-05-06"}], "ana@zq.org": 1}'),
            (792822598, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '1967-05-06', NULL)"#;
    let target = sliced(Engine::Sqlite, &Database::new(Engine::Sqlite, sql), "employees: 100%", &[], "a");
    let cells = format!("{:?}", target.contents());
    for real in ["79282259", "1967-05-06", ":1967", "9116", "482913", "86000", "86619", "51.738204", "zq.org"] {
        assert!(!cells.contains(real), "{real} in {cells}");
    }
    let kept =
        "hired_on = '2020-02-03' AND desk = 77 AND extra ->> 'seen' = hired_on AND annual_pay BETWEEN 77000 AND 95000";
    assert_eq!(target.count(&format!("employees WHERE {kept}")), 1, "{cells}");
}

#[test]
fn a_common_surname_does_not_pass_in_another_column() {
    let surname = |id: u32| ["Okonkwo", "Raghunathan", "Abernathy"][id as usize % 3];
    let row = |id: u32| format!(r#"{id}, '{0}', '{0}', '{{"n": "{0}"}}', 'gold'"#, surname(id));
    let sql = "CREATE TABLE patients (id int PRIMARY KEY, last_name text, c7 text, meta json, tier text);";
    let source = Database::new(Engine::Sqlite, &(sql.to_owned() + &insert("patients", (1..=90).map(row))));
    let cells = format!("{:?}", sliced(Engine::Sqlite, &source, "patients: id < 7", &[], "a").contents());
    assert!(cells.contains("gold") && (0..3).all(|id| !cells.contains(surname(id))), "{cells}");
}

#[test]
fn stand_ins_suit_checks_widths_and_the_profiles_items() {
    let sql = "CREATE TABLE staff (id int PRIMARY KEY, email text CHECK (email LIKE '%@acme.com'), backup_email varchar(24),
            login text UNIQUE CHECK (login ~ '^[a-z]{3,8}$'), dob date, hired date, CHECK (hired >= dob + 6570), nickname text);
        INSERT INTO staff SELECT n, 'ana' || n || '@acme.com', 'ana' || n || '@zq.org', 'ar' || chr(97 + n % 26) || chr(97 + n / 26),
            date '1990-01-01' + n, date '1990-01-01' + n + 6570, 'Annie' FROM generate_series(1, 200) n";
    let source = Database::new(Engine::Postgres, sql);
    let profile = source.file("own.toml", "tables.staff.columns.nickname.item = 'url'");
    let target = sliced(Engine::Postgres, &source, "staff: 100%", &["--profile", &profile], "a");
    let suits = "email ~ '^[a-z.]+[0-9]+@acme.com$' AND backup_email LIKE '%_@example.com' AND nickname LIKE 'http%'";
    assert_eq!(target.count(&format!("staff WHERE {suits}")), 200);
}

#[test]
fn a_second_slice_doubles_nothing_and_clashes_with_nothing() {
    let tables = "CREATE TABLE teams (id int PRIMARY KEY, first_name varchar(40) NOT NULL UNIQUE, games int NOT NULL);
        CREATE TABLE games (id int PRIMARY KEY, team_id int NOT NULL, FOREIGN KEY (team_id) REFERENCES teams (id));
        CREATE TABLE changes (id int PRIMARY KEY, team_id int NOT NULL, points int, FOREIGN KEY (team_id) REFERENCES teams (id));
        CREATE TABLE views (team_id int NOT NULL, seen_on date, price decimal(5, 2), FOREIGN KEY (team_id) REFERENCES teams (id));";
    let rows = insert("teams", (1..=200).map(|id| format!("{id}, '{}', 1", word(id))))
        + "INSERT INTO games SELECT id, id FROM teams; INSERT INTO changes SELECT id, id, 3 FROM teams;
           INSERT INTO views SELECT id, '2020-01-02', 1.5 FROM teams; INSERT INTO views SELECT id, NULL, NULL FROM teams";
    let body = "BEGIN UPDATE teams SET games = games + 1 WHERE id = NEW.team_id; INSERT INTO changes VALUES (NEW.id, NEW.team_id, 0);";
    for engine in ENGINES {
        let [source, target] = [&(tables.to_owned() + &rows), tables].map(|sql| Database::new(engine, sql));
        let head = "CREATE TRIGGER note AFTER INSERT ON games FOR EACH ROW";
        target.query(&match engine {
            Engine::Postgres => format!(
                "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ {body} RETURN NEW; END $$; {head} EXECUTE FUNCTION note()"
            ),
            _ => format!("{head} {body} END"),
        });
        for start in ["teams: id <= 110", "teams: id > 90"] {
            slice(&target.url, &source, start, &[], "a").succeeds();
        }
        for real in
            ["SELECT id, games FROM teams ORDER BY 1", "SELECT * FROM changes ORDER BY 1", "SELECT count(*) FROM views"]
        {
            assert_eq!(target.query(real), source.query(real), "{engine:?}");
        }
    }
}

#[test]
fn undeclared_keys_are_followed_or_cut_and_only_brings_parents() {
    let sql = "CREATE TABLE users (id int PRIMARY KEY); CREATE TABLE posts (id int PRIMARY KEY, user_id int, approved_by int);
        CREATE TABLE votes (id int PRIMARY KEY, post_id int NOT NULL REFERENCES posts);
        INSERT INTO users VALUES (1), (2), (3); INSERT INTO posts VALUES (1, 1, 2), (2, 3, 3); INSERT INTO votes VALUES (1, 1)";
    let source = Database::new(Engine::Sqlite, sql);
    let target = sliced(Engine::Sqlite, &source, "users: id = 1", &["--only", "users,votes"], "a");
    assert_eq!(["users", "posts", "votes"].map(|table| target.count(table)), [2, 1, 1]);
    let target = sliced(Engine::Sqlite, &source, "posts: id = 1", &["--skip", "users"], "a");
    assert_eq!(target.count("posts WHERE user_id IS NULL AND approved_by IS NULL"), 1);
}

const TENANTS: &str = "CREATE TABLE tenants (id int PRIMARY KEY); INSERT INTO tenants VALUES (1), (2);";
const TENANT: &str = "tenant_id int NOT NULL, FOREIGN KEY (tenant_id) REFERENCES tenants (id)";

#[test]
fn rows_with_awkward_primary_keys_come_once_however_often_they_are_sliced() {
    let with_null = Vec::from_iter((0..120).map(|own| format!("{}, {own}, 1", if own < 60 { "NULL" } else { "7" })));
    let cases = [
        (Engine::Postgres, "code varchar(12) PRIMARY KEY", "", "'AB-1234', 1), ('CD-5678', 1".into(), 2),
        (Engine::Postgres, "full_name text PRIMARY KEY", "", "'Ann Lee', 1), ('Bo Ek', 1".into(), 2),
        (
            Engine::MySql,
            "n int, word varchar(9) CHARACTER SET latin1",
            ", PRIMARY KEY (n, word)",
            "1, 'Bär', 1), (1, 'Öl', 1".into(),
            2,
        ),
        (
            Engine::MySql,
            "id bigint unsigned PRIMARY KEY",
            "",
            "5, 1), (18446744073709551614, 1), (18446744073709551615, 2".into(),
            2,
        ),
        (Engine::MySql, "bits bit(16) PRIMARY KEY", "", "1, 1), (300, 1".into(), 2),
        (
            Engine::Sqlite,
            "code text COLLATE NOCASE",
            ", PRIMARY KEY (code COLLATE BINARY)",
            "'abc', 1), ('ABC', 2".into(),
            1,
        ),
        (Engine::Sqlite, "a int, b int", ", PRIMARY KEY (a, b)", with_null.join("), ("), 120),
    ];
    for (engine, columns, key, rows, count) in cases {
        let sql =
            format!("{TENANTS} CREATE TABLE things ({columns}, {TENANT}{key}); INSERT INTO things VALUES ({rows})");
        let source = Database::new(engine, &sql);
        let target = sliced(engine, &source, "tenants: id = 1", &[], "a");
        assert_eq!([target.count("things"), target.count("things WHERE tenant_id = 1")], [count; 2], "{columns}");
        slice(&target.url, &source, "things: 100%", &[], "a").succeeds();
        assert_eq!(target.count("things"), source.count("things"), "{columns}");
    }
}

#[test]
fn a_parent_comes_once_however_its_children_spell_its_key() {
    let source = Database::new(
        Engine::Sqlite,
        "CREATE TABLE parts (code text COLLATE NOCASE PRIMARY KEY, price int);
         CREATE TABLE stock (id int PRIMARY KEY, code text NOT NULL REFERENCES parts);
         WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 600) INSERT INTO parts SELECT 'abc' || id, id FROM n;
         INSERT INTO stock SELECT price, code FROM parts UNION ALL SELECT 1000 + price, upper(code) FROM parts;
         CREATE TABLE currencies (code text COLLATE NOCASE PRIMARY KEY); INSERT INTO currencies VALUES ('EUR');
         ALTER TABLE stock ADD currency text REFERENCES currencies; UPDATE stock SET currency = 'eur'",
    );
    let target = sliced(Engine::Sqlite, &source, "stock: id > 0", &[], "a");
    assert_eq!([target.count("parts"), target.count("stock"), target.orphans()], [600, 1200, 0]);
}

#[test]
fn stand_ins_are_unique_in_a_prefix_that_ends_in_a_space() {
    let rows = insert("docs", (0..3000).map(|id| format!("{id}, 'Zq{id:07} Workshop agenda'")));
    let sql =
        format!("CREATE TABLE docs (id int PRIMARY KEY, title varchar(200) NOT NULL, UNIQUE (title(10))); {rows}");
    let source = Database::new(Engine::MySql, &sql);
    for engine in ENGINES {
        assert_eq!(sliced(engine, &source, "docs: 100%", &[], "a").count("docs"), 3000);
    }
}

#[test]
fn a_value_that_another_engine_would_change_is_refused() {
    for (engine, ty, value) in
        [(Engine::Postgres, "time", "'30:00:00'"), (Engine::Sqlite, "bigint unsigned", "12345678901234567891")]
    {
        let sql = format!("CREATE TABLE runs (id int PRIMARY KEY, total {ty}); INSERT INTO runs VALUES (1, {value})");
        let (source, target) = (Database::new(Engine::MySql, &sql), Database::new(engine, ""));
        slice(&target.url, &source, "runs: 100%", &["--create"], "a").exits(1).says("runs.total has a value beyond");
    }
}

#[test]
fn a_uuid_that_is_kept_as_text_still_names_its_row_and_is_no_leak() {
    let source = Database::new(
        Engine::Postgres,
        "CREATE TABLE wards (id int PRIMARY KEY);
        CREATE TABLE beds (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), ward int NOT NULL REFERENCES wards);
        CREATE TABLE changes (id serial PRIMARY KEY, ward int NOT NULL REFERENCES wards, item_type text NOT NULL, item_id text NOT NULL);
        INSERT INTO wards SELECT generate_series(0, 9); INSERT INTO beds (ward) SELECT n % 10 FROM generate_series(1, 300) n;
        INSERT INTO changes (ward, item_type, item_id) SELECT ward, 'Bed', id FROM beds;
        INSERT INTO changes (ward, item_type, item_id) VALUES (3, 'Bed', 'unknown')",
    );
    let made = sliced(Engine::Postgres, &source, "wards: id = 3", &[], "k");
    assert_eq!([made.count("changes"), made.count("changes JOIN beds b ON b.id::text = item_id")], [31, 30]);
    crate::support::seedbed(&["report", &source.url, &made.url, "--slice", "--min-score", "0.9"]).succeeds();
}
