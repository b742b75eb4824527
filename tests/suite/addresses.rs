//! Addresses as applications have them: each reaches the database that it names, or none.

use url::Url;

use crate::support::{Database, Engine, Outcome, SERVERS, command, seedbed};

const NOTES: &str = "CREATE TABLE notes (id int PRIMARY KEY, body varchar(80) NOT NULL);";

fn five(address: &str) -> Outcome {
    seedbed(&["seed", address, "--rows", "notes=5"])
}

/// `form` with the parts of the database's own URL in it.
fn spelt(database: &Database, form: &str) -> String {
    let url = Url::parse(&database.url).unwrap();
    form.replace("{host}", url.host_str().unwrap())
        .replace("{port}", &url.port().unwrap().to_string())
        .replace("{user}", url.username())
        .replace("{password}", url.password().unwrap_or_default())
        .replace("{db}", &database.name)
}

#[test]
fn each_frameworks_spelling_reaches_the_server() {
    let postgres = [
        "postgresql+psycopg://{user}:{password}@{host}:{port}/{db}",
        "postgis://{user}:{password}@{host}:{port}/{db}?pool=5&encoding=unicode",
        "jdbc:postgresql://{host}:{port}/{db}?user={user}&password={password}",
        "postgres://{user}:{password}@/{db}?host={host}&port={port}",
        "host={host} port={port} user={user} password='{password}' dbname={db}",
    ];
    let mysql = [
        "mysql2://{user}:{password}@{host}:{port}/{db}",
        "jdbc:mariadb://{host}:{port}/{db}?user={user}&password={password}&serverTimezone=UTC",
    ];
    for (engine, forms) in SERVERS.into_iter().zip([&postgres[..], &mysql]) {
        let database = Database::new(engine, NOTES);
        for form in forms {
            five(&spelt(&database, form)).succeeds().never_says("warning");
        }
        assert_eq!(database.count("notes"), 5 * forms.len() as u64);
    }
}

#[test]
fn a_relative_file_is_taken_only_where_the_absolute_one_is_missing() {
    let database = Database::new(Engine::Sqlite, NOTES);
    let in_folder = |address: &str| {
        let mut run = command(&["seed", address, "--rows", "5"]);
        run.current_dir(database.folder.path());
        Outcome::of(run)
    };
    in_folder("sqlite:///test.db").succeeds().says("the relative path test.db is used");
    for address in ["file:./test.db", "sqlite3:test.db", "jdbc:sqlite:test.db", &database.url.replace(':', "://")] {
        in_folder(address).succeeds().never_says("warning");
    }
    in_folder("file:test.db?mode=ro").exits(2).says("only read");
    assert_eq!(database.count("notes"), 25);
}

#[test]
fn a_named_schema_confines_the_run() {
    let database = Database::new(
        Engine::Postgres,
        &format!(
            "{NOTES} INSERT INTO notes VALUES (1, 'precious'); CREATE TABLE users (id int PRIMARY KEY);
             INSERT INTO users VALUES (7); CREATE SCHEMA app;
             CREATE TABLE app.notes (id int PRIMARY KEY, author int NOT NULL REFERENCES users)"
        ),
    );
    for parameter in ["schema=app", "currentSchema=app", "options=-csearch_path%3Dapp"] {
        let address = format!("{}?{parameter}", database.url);
        seedbed(&["seed", &address, "--rows", "notes=5", "--replace", "--yes"]).succeeds();
        assert_eq!(database.column("SELECT body FROM public.notes"), ["precious"]);
        assert_eq!((database.count("app.notes WHERE author = 7"), database.count("users")), (5, 1));
    }
    five(&format!("{}?schema=ap", database.url)).exits(1).says("no tables in schema ap");
    let source = Database::new(Engine::Postgres, "CREATE TABLE extra (id int)");
    seedbed(&["seed", &format!("{}?schema=app", database.url), "--from", &source.url, "--create"])
        .exits(2)
        .says("would make tables or other objects in schema public");
}

#[test]
fn a_service_comes_before_the_environment() {
    let (meant, other) = (Database::new(Engine::Postgres, NOTES), Database::new(Engine::Postgres, NOTES));
    let services =
        meant.file("services", &spelt(&meant, "[x]\ndbname=x\n[dev]\nhost={host}\nport={port}\ndbname={db}\n"));
    let mut run = command(&["seed", &spelt(&meant, "postgres://{user}:{password}@?service=dev"), "--rows", "5"]);
    run.env("PGSERVICEFILE", services).env("PGDATABASE", &other.name);
    Outcome::of(run).succeeds();
    assert_eq!((meant.count("notes"), other.count("notes")), (5, 0));
}

#[test]
fn a_demand_that_the_server_does_not_meet_stops_the_run() {
    let database = Database::new(Engine::Postgres, NOTES);
    for (parameter, status, message) in [
        ("target_session_attrs=standby", 1, "does not meet target_session_attrs=standby"),
        ("sslrootcert=system", 1, "cannot open"),
        ("channel_binding=require", 2, "channel_binding"),
        ("sslmod=require", 2, "Did you mean sslmode?"),
    ] {
        five(&format!("{}?{parameter}", database.url)).exits(status).says(message);
    }
    assert_eq!(database.count("notes"), 0);
    five(&format!("{}?flavour=mint&target_session_attrs=read-write", database.url)).succeeds().says("flavour");
}

#[test]
fn a_hot_standby_without_tls_is_refused_where_the_address_asks_for_it() {
    let standby = std::env::var("SEEDBED_TEST_STANDBY").unwrap();
    seedbed(&["inspect", &format!("{standby}?ssl=true")]).exits(1).says("does not support TLS");
    seedbed(&["inspect", &format!("{standby}?target_session_attrs=standby")]).succeeds();
}

#[test]
fn a_connections_character_set_does_not_garble_text() {
    let database = Database::new(Engine::MySql, NOTES);
    let profile = database.file("profile.toml", r#"tables.notes.columns.body.value = "Zoë Ångström""#);
    seedbed(&["seed", &format!("{}?charset=latin1", database.url), "--profile", &profile]).succeeds();
    assert_eq!(database.column("SELECT DISTINCT body FROM notes"), ["Zoë Ångström"]);
}
