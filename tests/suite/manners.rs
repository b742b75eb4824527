//! `.env`, completions, the manual page, `check`, and a profile's commands.

use crate::support::{Database, Engine, Outcome, SHOP, command, seedbed};

fn in_folder(database: &Database, arguments: &[&str]) -> Outcome {
    let mut run = command(arguments);
    run.current_dir(database.folder.path());
    Outcome::of(run)
}

#[test]
fn a_dot_env_file_names_the_database_last_of_all_and_the_run_says_so() {
    let (named, other) = (Database::new(Engine::Postgres, SHOP), Database::new(Engine::Sqlite, SHOP));
    let url = &named.url;
    for text in [
        format!("DATABASE_URL={url}"),
        format!("\u{feff}DATABASE_URL='{url}'\r\nDEBUG=1\r\n"),
        format!("# local\nTITLE=My shop\n\nexport DATABASE_URL=\"{url}\" # main\n"),
    ] {
        named.file(".env", &text);
        in_folder(&named, &["make", "products"])
            .succeeds()
            .says(&format!("/{}, which DATABASE_URL in .env", named.name));
    }
    in_folder(&named, &["seed", &other.url, "--rows", "2"]).succeeds().never_says(".env");
    let mut run = command(&["seed", "--rows", "2"]);
    run.current_dir(named.folder.path()).env("DATABASE_URL", &other.url);
    Outcome::of(run).succeeds().never_says(".env");
    assert_eq!((named.count("products"), other.count("products")), (3, 4));

    named.file(".env", "DATABASE_URL=postgres://me:top secret@localhost/x");
    in_folder(&named, &["seed"]).exits(2).says("cannot read .env").never_says("secret");
    named.file(".env", "DEBUG=1");
    in_folder(&named, &["seed"]).exits(2).says("<TARGET>");
}

#[test]
fn completions_and_the_manual_page_have_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        seedbed(&["completions", shell]).succeeds().says("keep-going").never_says("\u{FFFD}");
    }
    seedbed(&["man"]).succeeds().says(".TH seedbed").says("SEEDBED MAKE").says(r"keep\-going");
}

#[test]
fn check_fails_once_a_migration_leaves_the_profile_or_the_model_behind() {
    let database = Database::new(Engine::Postgres, SHOP);
    database.seed("--rows 30").succeeds();
    let (model, profile) = (database.learn(), database.file("p.toml", "tables.orders.columns.note.value = 'by phone'"));
    let check = |options: &[&str]| seedbed(&[&["check", &database.url], options].concat());
    let before = database.contents();
    check(&["--profile", &profile, "--from", &model]).succeeds().says("fit the schema");
    check(&[]).exits(2).says("nothing to check");
    assert_eq!(database.contents(), before);

    database.query("ALTER TABLE orders RENAME note TO remark; ALTER TABLE customers ALTER birth_date TYPE text; CREATE TABLE carts (id int)");
    check(&["--profile", &profile]).exits(3).says("p.toml:1").says("note");
    check(&["--from", &model])
        .exits(3)
        .says("orders.note is no longer a column")
        .says("orders.remark is a column that the source lacks")
        .says("customers.birth_date is now text")
        .says("carts is a table");
    check(&["--from", &model, "--only", "products"]).succeeds();
}

#[test]
fn a_profiles_command_runs_only_when_allowed_and_without_a_shell() {
    let database = Database::new(Engine::Sqlite, "CREATE TABLE t (code text NOT NULL UNIQUE, n int NOT NULL)");
    database.file("codes.sh", "touch ran; for n in 1 2 3 4 5; do echo \"$1-$n\"; done");
    let profile = "tables.t.columns = { code.command = ['sh', 'codes.sh', '$HOME;'], n.command = 'yes 7' }";
    database.seed_with(profile, "--rows 3").exits(2).says("--allow-commands");
    assert!(!database.folder.path().join("ran").exists());
    database.seed_with(profile, "--rows 3 --allow-commands").succeeds();
    assert_eq!(database.column("SELECT code || n FROM t ORDER BY 1"), ["$HOME;-17", "$HOME;-27", "$HOME;-37"]);
    for (command, message) in [
        ("false", "failed with"),
        ("true", "gives no value"),
        ("echo x", "line 1 from echo"),
        ("./absent", "cannot run"),
    ] {
        let profile = format!("tables.t.columns.n.command = '{command}'");
        database.seed_with(&profile, "--allow-commands").exits(2).says(message);
    }
}
