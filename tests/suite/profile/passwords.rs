//! A known password is hashed as the table's own application hashes it.

use sha2::{Digest, Sha256};

use crate::support::{Database, Engine, insert};

fn hash(database: &Database, column: &str, options: &str) -> String {
    database
        .seed_with(&format!("tables.users.columns.{column}.password = 'secret'"), &format!("--rows 2 {options}"))
        .succeeds();
    database.column(&format!("SELECT {column} FROM users")).remove(0)
}

/// As each framework checks its own.
fn logs_in(hash: &str) -> bool {
    if let Some(rest) = hash.strip_prefix("pbkdf2:sha256:") {
        let [rounds, salt, digest] = rest.split('$').collect::<Vec<_>>()[..] else { return false };
        return hex::encode(pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(
            b"secret",
            salt.as_bytes(),
            rounds.parse().unwrap(),
        )) == digest;
    }
    let typed =
        if hash.starts_with("bcrypt_sha256$") { hex::encode(Sha256::digest("secret")) } else { "secret".into() };
    bcrypt::verify(typed, &hash[hash.len() - 60..]).unwrap()
}

#[test]
fn the_schema_tells_the_framework() {
    for (schema, column, start) in [
        ("CREATE TABLE users (password text, remember_token text)", "password", "$2y$"),
        (
            "CREATE TABLE users (username text, password text, enabled bool); CREATE TABLE authorities (a text)",
            "password",
            "{bcrypt}$2a$",
        ),
        (
            "CREATE TABLE users (password_hash text); CREATE TABLE alembic_version (v text)",
            "password_hash",
            "pbkdf2:sha256:",
        ),
    ] {
        let hash = hash(&Database::new(Engine::Sqlite, schema), column, "");
        assert!(hash.starts_with(start) && logs_in(&hash), "{hash}");
    }
}

#[test]
fn a_sources_hashes_tell_the_framework() {
    for (theirs, start) in [
        ("{bcrypt}$2a$10$", "{bcrypt}$2"),
        ("bcrypt_sha256$$2b$", "bcrypt_sha256$$2"),
        ("scrypt:32768:8:1$", "pbkdf2:"),
    ] {
        let rows = insert("users", (0..20).map(|n| format!("'{theirs}{n:053}'")));
        let source = Database::new(Engine::Sqlite, &format!("CREATE TABLE users (password text); {rows}"));
        let hash = hash(&Database::new(Engine::Sqlite, ""), "password", &format!("--from {} --create", source.url));
        assert!(hash.starts_with(start) && logs_in(&hash), "{hash}");
    }
}
