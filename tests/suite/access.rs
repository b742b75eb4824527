//! Plain roles, TLS and poolers.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Stdio};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::support::{Database, Engine, SERVERS, SHOP, seedbed};

const PASSWORD: &str = "p@ss:w/rd#?%&= é";

/// Makes a role named after the database, and returns its URL. Each grant is like `SELECT` or `SELECT, INSERT`.
pub fn role(database: &Database, grant: &str) -> String {
    let name = &database.name;
    database.query(&match database.engine {
        Engine::Postgres => format!(
            "CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'; GRANT {grant} ON ALL TABLES IN SCHEMA public TO {name}"
        ),
        _ => format!("CREATE USER {name} IDENTIFIED BY '{PASSWORD}'; GRANT {grant} ON {name}.* TO {name}"),
    });
    let mut url = Url::parse(&database.url).unwrap();
    url.set_username(name)
        .and(url.set_password(Some(&utf8_percent_encode(PASSWORD, NON_ALPHANUMERIC).to_string())))
        .unwrap();
    url.into()
}

#[test]
fn a_reader_is_a_source_and_an_inserter_a_target() {
    for engine in SERVERS {
        let (source, target) = (Database::new(engine, SHOP), Database::new(engine, SHOP));
        source.seed("--rows 50").succeeds();
        let (reader, inserter) = (role(&source, "SELECT"), role(&target, "SELECT, INSERT"));
        seedbed(&["seed", &inserter, "--from", &reader]).succeeds();
        seedbed(&["seed", &inserter, "--replace", "--yes"]).exits(1).says("GRANT DELETE ON");
        seedbed(&["seed", &reader]).exits(1).says("GRANT INSERT ON");
        assert_eq!((source.count("order_items"), target.count("order_items")), (50, 50));

        let copy = Database::new(engine, "");
        seedbed(&["seed", &copy.url, "--from", &reader, "--create"]).succeeds();
        assert_eq!(copy.definition(), source.definition());
    }
}

#[test]
fn a_missing_grant_on_a_sequence_is_named_and_is_enough() {
    let database = Database::new(Engine::Postgres, "CREATE TABLE tickets (id serial PRIMARY KEY, note text)");
    let url = role(&database, "SELECT, INSERT");
    let refusal = seedbed(&["seed", &url]).exits(1).says("GRANT USAGE ON SEQUENCE public.tickets_id_seq");
    assert_eq!(database.count("tickets"), 0);
    database.query(refusal.stderr.lines().last().unwrap());
    seedbed(&["seed", &url, "--rows", "30"]).succeeds();
    assert_eq!(database.number("INSERT INTO tickets DEFAULT VALUES RETURNING id"), 31.0);
}

#[test]
fn an_owner_creates_and_replaces_a_cycle() {
    let source = Database::new(Engine::Postgres, include_str!("../../fixtures/cases/pg-required-cycle-immediate.sql"));
    let target = Database::new(Engine::Postgres, "");
    let owner = role(&target, "ALL");
    target.query(&format!("ALTER DATABASE {0} OWNER TO {0}", target.name));
    seedbed(&["seed", &owner, "--from", &source.url, "--create"]).succeeds();
    seedbed(&["seed", &owner, "--replace", "--yes", "--rows", "7"]).succeeds();
    assert_eq!(target.count("baker"), 7);
}

#[test]
fn row_security_is_obeyed_in_a_target_and_noticed_in_a_source() {
    let guarded = Database::new(
        Engine::Postgres,
        "CREATE TABLE notes (id int PRIMARY KEY, level int NOT NULL CHECK (level IN (1, 2)));
         ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY low ON notes USING (true) WITH CHECK (level = 1)",
    );
    let url = role(&guarded, "SELECT, INSERT");
    seedbed(&["seed", &url, "--rows", "40"]).succeeds();
    assert_eq!(guarded.count("notes WHERE level = 1"), 40);
    Database::new(Engine::Postgres, "").seed(&format!("--from {url} --create")).exits(1).says("row-level security");
}

#[test]
fn tls_verifies_against_a_private_root_certificate() {
    let root = std::env::var("SEEDBED_TEST_ROOT_CERT").expect("SEEDBED_TEST_ROOT_CERT is not set; run tests/run.sh");
    for (engine, (mode, option)) in
        SERVERS.into_iter().zip([("sslmode=verify-full", "sslrootcert"), ("ssl-mode=verify_identity", "ssl-ca")])
    {
        let shop = Database::new(engine, SHOP);
        seedbed(&["seed", &format!("{}?{mode}", shop.url)]).exits(1).says("certificate");
        seedbed(&["seed", &format!("{}?{mode}&{option}={root}", shop.url), "--rows", "5"]).succeeds();
        assert_eq!(shop.count("orders"), 5);
    }
}

#[test]
fn pgbouncer_in_transaction_mode_works() {
    let (source, target) = (Database::new(Engine::Postgres, SHOP), Database::new(Engine::Postgres, ""));
    source.seed("--rows 30").succeeds();
    let (server, folder) = (Url::parse(&source.url).unwrap(), source.folder.path());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let password = server.password().map(|password| format!("password={password}")).unwrap_or_default();
    // DISCARD ALL after every transaction makes any reliance on session state fail.
    let settings = format!(
        "[databases]\n* = host={} port={} user={} {password}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_reset_query_always = 1\n",
        server.host_str().unwrap(),
        server.port().unwrap_or(5432),
        server.username()
    );
    std::fs::write(folder.join("pgbouncer.ini"), settings).unwrap();
    std::fs::set_permissions(folder, PermissionsExt::from_mode(0o755)).unwrap();
    let as_user: &[&str] = if folder.metadata().unwrap().uid() == 0 { &["-u", "nobody"] } else { &[] };
    let mut pooler = Command::new("pgbouncer")
        .args(as_user)
        .arg(folder.join("pgbouncer.ini"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while TcpStream::connect(("127.0.0.1", port)).is_err() && pooler.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let pooled = |database: &Database| format!("postgres://anyone@127.0.0.1:{port}/{}", database.name);
    let outcomes = [(); 2].map(|()| seedbed(&["seed", &pooled(&target), "--from", &pooled(&source), "--create"]));
    pooler.kill().and_then(|()| pooler.wait()).unwrap();
    outcomes.into_iter().for_each(|outcome| drop(outcome.succeeds()));
    assert_eq!(target.count("order_items"), 60);
}
