//! Mistakes give one clear message, and never the password.

use crate::support::{Database, Engine, SERVERS, SHOP, seedbed, server_url};

#[test]
fn a_wrong_url_is_a_usage_error() {
    for url in [
        "postgress://me:hunter2@localhost/app",
        "postgres://me:hun/hunter2@localhost/app",
        "mysql://me:hunter2@localhost:port/app",
    ] {
        seedbed(&["seed", url]).exits(2).says("URL").never_says("hunter2");
    }
    seedbed(&["seed", "a.db", "postgres://me:hunter2@localhost/app"])
        .exits(2)
        .says("unexpected argument")
        .never_says("hunter2");
}

#[test]
fn a_dead_server_is_named() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    for scheme in ["postgres", "mysql"] {
        let outcome = seedbed(&["seed", &format!("{scheme}://me:hunter2@127.0.0.1:{port}/app")]);
        assert_eq!(outcome.exits(1).says(&format!("127.0.0.1:{port}")).never_says("hunter2").stderr.lines().count(), 1);
    }
}

#[test]
fn a_wrong_password_is_not_repeated() {
    for engine in SERVERS {
        let mut url = server_url(engine);
        url.set_username("nobody_here").and(url.set_password(Some("hunter2"))).unwrap();
        seedbed(&["seed", url.as_str()]).exits(1).says("cannot open").never_says("hunter2");
    }
}

#[test]
fn a_misspelt_table_gets_a_suggestion() {
    let shop = Database::new(Engine::Sqlite, SHOP);
    for options in ["--only custmers", "--skip custmers", "--rows custmers=5"] {
        shop.seed(options).exits(2).says("Did you mean customers?");
    }
}

#[test]
fn a_missing_file_is_made_only_by_create() {
    let shop = Database::new(Engine::Sqlite, SHOP);
    let path = shop.folder.path().join("new.db");
    let seed = |options: &[&str]| seedbed(&[&["seed", path.to_str().unwrap()], options].concat());
    seed(&[]).exits(1).says("no such file");
    seed(&["--from", &shop.url, "--create", "--dry-run"]).succeeds();
    seed(&["--from", &shop.url, "--create", "--only", "nothing"]).exits(2);
    assert!(!path.exists());
    seed(&["--from", &shop.url, "--create"]).succeeds().says("4 created");
}

#[test]
fn a_file_that_is_no_database_is_left_as_it_was() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, SHOP).unwrap();
    seedbed(&["seed", file.path().to_str().unwrap()]).exits(1).says("not a database");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), SHOP);
}

#[test]
fn an_empty_target_is_pointed_to_create() {
    let (source, target) = (Database::new(Engine::Sqlite, SHOP), Database::new(Engine::Postgres, ""));
    target.seed(&format!("--from {}", source.url)).exits(1).says("no tables");
}
