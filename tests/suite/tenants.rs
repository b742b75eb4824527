//! Rows stay inside their tenant, whether or not a key says so.

use crate::support::{Database, ENGINES, Engine, seedbed};

const SCHOOLS: &str = "
    CREATE TABLE schools (id int PRIMARY KEY, title varchar(60) NOT NULL);
    CREATE TABLE teachers (id int PRIMARY KEY, school_id int NOT NULL, mentor_id int,
        FOREIGN KEY (school_id) REFERENCES schools (id), FOREIGN KEY (mentor_id) REFERENCES teachers (id));
    CREATE TABLE rooms (id int PRIMARY KEY, school_id int NOT NULL, FOREIGN KEY (school_id) REFERENCES schools (id));
    CREATE TABLE lessons (id int PRIMARY KEY, school_id int NOT NULL, room_id int NOT NULL, teacher_id int,
        FOREIGN KEY (school_id) REFERENCES schools (id), FOREIGN KEY (room_id) REFERENCES rooms (id),
        FOREIGN KEY (teacher_id) REFERENCES teachers (id));
    CREATE TABLE visits (id int PRIMARY KEY, lesson_id int NOT NULL, teacher_id int NOT NULL, UNIQUE (lesson_id, teacher_id),
        FOREIGN KEY (lesson_id) REFERENCES lessons (id), FOREIGN KEY (teacher_id) REFERENCES teachers (id));
    CREATE TABLE flags (id int PRIMARY KEY, visit_id int NOT NULL, subject_id int NOT NULL,
        subject_type varchar(9) NOT NULL CHECK (subject_type IN ('Room', 'Teacher')), FOREIGN KEY (visit_id) REFERENCES visits (id));";

fn crossings(database: &Database) -> [u64; 6] {
    let flagged = |table: &str, label: &str| {
        format!(
            "flags f JOIN visits v ON v.id = visit_id JOIN lessons l ON l.id = lesson_id LEFT JOIN {table} s ON s.id = subject_id
             WHERE subject_type = '{label}' AND coalesce(s.school_id, 0) <> l.school_id"
        )
    };
    [
        "teachers t JOIN teachers m ON m.id = t.mentor_id WHERE t.school_id <> m.school_id",
        "lessons l JOIN rooms r ON r.id = room_id WHERE l.school_id <> r.school_id",
        "lessons l JOIN teachers t ON t.id = teacher_id WHERE l.school_id <> t.school_id",
        "visits v JOIN lessons l ON l.id = lesson_id JOIN teachers t ON t.id = v.teacher_id WHERE l.school_id <> t.school_id",
        &flagged("rooms", "Room"),
        &flagged("teachers", "Teacher"),
    ]
    .map(|from| database.count(from))
}

#[test]
fn a_column_that_many_tables_share_keeps_every_key_inside_it() {
    for engine in ENGINES {
        let database = Database::new(engine, SCHOOLS);
        database.seed("--rows 150 --seed 1").succeeds().never_says("warning");
        assert!(database.tables().iter().all(|table| database.count(table) == 150));
        assert!(database.share("teachers", "mentor_id IS NOT NULL") > 0.3);
        database.seed("--rows 40 --seed 2").succeeds();
        database.seed("--only visits,flags --rows 30 --seed 3").succeeds();
        assert_eq!((crossings(&database), database.count("visits")), ([0; 6], 220));
    }
}

#[test]
fn every_tenant_has_rows_where_there_are_enough_and_a_large_one_is_large_throughout() {
    let database = Database::new(Engine::Sqlite, SCHOOLS);
    database
        .seed(
            "--rows schools=20 --rows teachers=400 --rows rooms=200 --rows lessons=30000 --rows visits=30000 --seed 1",
        )
        .succeeds();
    assert_eq!((crossings(&database), database.count("(SELECT DISTINCT school_id FROM lessons)")), ([0; 6], 20));
    let largest = |table: &str| {
        database.column(&format!("SELECT school_id FROM {table} GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"))
    };
    assert_eq!(largest("teachers"), largest("lessons"));
}

#[test]
fn the_choice_is_shown_and_a_profile_can_deny_it() {
    let database = Database::new(Engine::Sqlite, SCHOOLS);
    seedbed(&["inspect", &database.url]).succeeds().says("Tenants: schools").says("visits.teacher_id");
    seedbed(&["plan", &database.url]).succeeds().says("# tenant = \"schools\"");
    database.seed_with("tenant = \"skools\"", "").exits(2).says("schools");
    database.seed_with("[tables.visits]\ntenant = false", "").succeeds();
    assert!(matches!(crossings(&database), [0, 0, 0, (100..), ..]));
    database.seed_with("tenant = false", "--replace --yes").succeeds();
    assert!(crossings(&database).iter().all(|rows| *rows > 20));
}

#[test]
fn people_are_tenants_only_if_a_profile_or_the_source_says_so() {
    let sql = SCHOOLS.replace("schools", "users").replace("title", "email");
    let database = Database::new(Engine::Sqlite, &sql);
    seedbed(&["inspect", &database.url]).succeeds().says("Tenants: none");
    database.seed_with("tenant = \"users\"", "").succeeds();
    assert_eq!(crossings(&database), [0; 6]);
    assert_eq!(crossings(&database.lookalike("")), [0; 6]);
}

#[test]
fn a_guess_gives_way_to_a_count_and_a_stated_tenant_does_not() {
    let counts = "--rows schools=5 --rows teachers=10 --rows lessons=10 --rows visits=80";
    let database = Database::new(Engine::Sqlite, SCHOOLS);
    database
        .seed_with("tenant = \"schools\"", counts)
        .exits(1)
        .says("that share a tenant in schools")
        .says("profile.toml:1");
    assert_eq!(database.count("schools"), 0);
    database.seed_with("", counts).succeeds().says("warning: rows of visits have parents in several of schools");
    assert!(matches!(crossings(&database), [0, 0, 0, (1..), ..]) && database.count("visits") == 80);
}

#[test]
fn a_tenants_owner_is_one_of_its_members() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE members (id serial PRIMARY KEY, workspace_id int NOT NULL, email text NOT NULL UNIQUE);
         CREATE TABLE workspaces (id serial PRIMARY KEY, owner_id int NOT NULL REFERENCES members);
         ALTER TABLE members ADD FOREIGN KEY (workspace_id) REFERENCES workspaces;",
    );
    database.seed("--rows 60 --seed 1").succeeds().never_says("warning");
    assert_eq!(database.count("workspaces w JOIN members m ON m.id = owner_id WHERE workspace_id = w.id"), 60);
}

#[test]
fn a_lookalike_crosses_only_where_its_source_does_and_the_report_checks_it() {
    let source = Database::new(Engine::Sqlite, SCHOOLS);
    source.seed_with("[tables.flags]\ntenant = false", "--rows schools=20").succeeds();
    let target = source.lookalike("");
    assert!(matches!(crossings(&target), [0, 0, 0, 0, (100..), (100..)]), "{:?}", crossings(&target));
    let report = || {
        let page = target.folder.path().join("report.html").display().to_string();
        seedbed(&["report", &source.url, &target.url, "-o", &page, "--json"])
    };
    let broken = "(teacher_id) refers to a row of teachers with the same one of schools is broken";
    report().never_says(broken);
    target.query("UPDATE lessons SET teacher_id = 1");
    report().says(broken);
}

#[test]
fn a_note_names_the_real_cause_and_a_short_table_is_a_warning() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE person (id int PRIMARY KEY);
         CREATE TABLE badge (id int PRIMARY KEY CHECK (id BETWEEN 1 AND 4));
         CREATE TABLE award (person_id int NOT NULL REFERENCES person, badge_id int NOT NULL CHECK (badge_id > 9) REFERENCES badge,
             PRIMARY KEY (person_id, badge_id));
         CREATE TABLE side (face text PRIMARY KEY CHECK (face IN ('heads', 'tails')));",
    );
    let outcome = database.seed("--rows 50 --seed 1").succeeds().says("allow none of the rows of badge");
    assert!(outcome.stdout.starts_with("warning: "), "{}", outcome.stdout);
    outcome.says("warning: side got only 2 of 50 rows").never_says("rows of person");
}
