//! A run that does not finish leaves the target as it was.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{Database, ENGINES, Engine, SHOP, command};

/// Starts a run far too large to finish, and returns once it has written rows.
fn start_loading(target: &Database, options: &[&str]) -> Child {
    let rows = ["--rows", "5000000", "--rows", "customers=50000", "--rows", "products=50000"];
    let mut child = command(&[&["seed", &target.url], &rows[..], options].concat())
        .stdin(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let file_size = || target.folder.path().join("test.db").metadata().unwrap().len();
    let has_written = || match target.engine {
        Engine::Postgres => {
            target.count(
                "pg_stat_activity WHERE datname = current_database() AND query ~ '^(COPY|RELEASE SAVEPOINT batch)'",
            ) > 0
        }
        Engine::MySql => {
            let writers =
                "information_schema.INNODB_TRX JOIN information_schema.PROCESSLIST ON ID = trx_mysql_thread_id";
            // A bulk insert counts as one row, however many it writes.
            let has_rows = "trx_rows_modified > 1000 OR trx_rows_modified > 0 AND INFO LIKE '%seedbed staging%'";
            target.count(&format!("{writers} WHERE DB = DATABASE() AND ({has_rows})")) > 0
        }
        Engine::Sqlite => file_size() > 1 << 20,
    };
    while !has_written() {
        assert!(child.try_wait().unwrap().is_none(), "the run ended early");
        // MySQL refreshes its list of transactions only after a pause.
        std::thread::sleep(Duration::from_millis(150));
    }
    child
}

fn signal(child: Child, name: &str) -> std::process::Output {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
    child.wait_with_output().unwrap()
}

#[test]
fn a_signal_in_mid_load_leaves_rows_and_schema() {
    for engine in ENGINES {
        let shop = Database::new(engine, SHOP);
        shop.seed("--rows 10").succeeds();
        let before = (shop.contents(), shop.definition());
        for (name, code) in [("INT", Some(1)), ("KILL", None)] {
            assert_eq!(signal(start_loading(&shop, &["--replace", "--yes"]), name).status.code(), code);
            assert_eq!((shop.contents(), shop.definition()), before, "{engine:?} {name}");
        }
    }
}

#[test]
fn ctrl_c_takes_back_created_tables() {
    for engine in ENGINES {
        let (source, target) = (Database::new(engine, SHOP), Database::new(engine, "CREATE TABLE kept (a int)"));
        let output = signal(start_loading(&target, &["--from", &source.url, "--create", "--skip", "kept"]), "INT");
        assert_eq!((output.status.code(), target.tables().len()), (Some(1), 1));
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("commits CREATE TABLE"), engine == Engine::MySql);
    }
}

#[test]
fn a_failure_in_the_last_table_leaves_rows_and_schema() {
    let refusals = [
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'shop is shut'; END $$;
         CREATE TRIGGER shut BEFORE INSERT ON order_items FOR EACH ROW EXECUTE FUNCTION refuse()",
        "CREATE TRIGGER shut BEFORE INSERT ON order_items FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'shop is shut'",
        "CREATE TRIGGER shut BEFORE INSERT ON order_items BEGIN SELECT RAISE(ROLLBACK, 'shop is shut'); END",
    ];
    for (engine, refusal) in ENGINES.into_iter().zip(refusals) {
        let shop = Database::new(engine, SHOP);
        shop.seed("--rows 10").succeeds();
        shop.query(refusal);
        let before = (shop.contents(), shop.definition());
        shop.seed("--replace --yes").exits(1).says("order_items").says("shop is shut");
        assert_eq!((shop.contents(), shop.definition()), before, "{engine:?}");
    }
}

#[test]
fn a_table_without_transactions_is_warned_of_and_reported() {
    let database = Database::new(
        Engine::MySql,
        "CREATE TABLE a_log (id int PRIMARY KEY) ENGINE = MyISAM; CREATE TABLE knots (a int NOT NULL, b int NOT NULL, CHECK (a < b AND b < a))",
    );
    database
        .seed("--rows 5")
        .exits(3)
        .says("cannot be rolled back in a_log")
        .says("Changes to a_log could not be rolled back");
}

#[test]
fn a_held_lock_ends_in_a_message() {
    let locks = ["BEGIN; LOCK TABLE orders IN SHARE MODE", "LOCK TABLES orders READ", "BEGIN IMMEDIATE"];
    std::thread::scope(|scope| {
        for (engine, lock) in ENGINES.into_iter().zip(locks) {
            scope.spawn(move || {
                let shop = Database::new(engine, SHOP);
                shop.query(lock);
                shop.seed("--rows 5").exits(1).says("held a lock");
                shop.query(if engine == Engine::MySql { "UNLOCK TABLES" } else { "ROLLBACK" });
                assert_eq!(shop.count("customers"), 0);
            });
        }
    });
}
