//! Single rows with what they need: `seedbed make`, and the Rust API on a transaction of the test's own.

use serde_json::{Value, json};
use sqlx::{Connection, Row};

use crate::support::{Database, ENGINES, Engine, Outcome, SHOP, seedbed};

const TOTAL: &str = "tables.tickets.columns.cost.expr = 'coalesce(sum(charges.amount), 0)'";

fn with_keys(engine: Engine, sql: &str) -> Database {
    let key = match engine {
        Engine::Postgres => "int GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        Engine::Sqlite => "integer PRIMARY KEY",
        _ => "int AUTO_INCREMENT PRIMARY KEY",
    };
    Database::new(engine, &sql.replace("SURROGATE", key))
}

fn help_desk(engine: Engine) -> Database {
    with_keys(engine, include_str!("../../fixtures/factory.sql"))
}

fn try_make(database: &Database, arguments: &str) -> Outcome {
    seedbed(&[vec!["make", "--database", &database.url], arguments.split_whitespace().collect()].concat())
}

#[track_caller]
fn make(database: &Database, arguments: &str) -> Value {
    try_make(database, arguments).succeeds().json()
}

#[test]
fn a_row_gets_its_parents_once_and_the_servers_keys_and_defaults() {
    for engine in ENGINES {
        let database = help_desk(engine);
        let ticket = make(&database, "tickets reporter_id.city=Graz");
        assert_eq!((&ticket["id"], &ticket["status"]), (&json!(1), &json!("open")), "{engine:?}");
        assert!(ticket["assignee_id"].is_null() && ticket["closed_on"].is_null());
        assert_eq!(["countries", "teams", "users", "projects"].map(|table| database.count(table)), [1; 4]);
        assert_eq!(database.count("users WHERE city = 'Graz' AND NOT is_admin AND deleted_at IS NULL"), 1);

        // A parent that is named brings its tenant, wherever it is named, and the lookup has a row by now.
        make(&database, "tickets --count 3");
        for named in ["project_id=1", "reporter_id=1", r#"watchers:=[{"user_id":1}]"#] {
            assert_eq!(make(&database, &format!("tickets {named}"))["team_id"], 1, "{engine:?} {named}");
        }
        assert_eq!((database.count("countries"), database.count("teams"), database.orphans()), (1, 4, 0));
        assert_eq!(database.count("tickets t JOIN users u ON u.id = reporter_id WHERE u.team_id <> t.team_id"), 0);
    }
}

#[test]
fn what_is_not_asked_for_is_solved() {
    for engine in ENGINES {
        let database = help_desk(engine);
        let closed = make(&database, "tickets status=closed opened_on=2031-05-01");
        assert!(closed["closed_on"].as_str() >= Some("2031-05-01"), "{engine:?}");
        assert_eq!(make(&database, "tickets closed_on=1999-01-01")["status"], "closed");
        assert!(make(&database, "tickets status=assigned")["assignee_id"].is_i64());

        let ticket = make(&database, "tickets watchers=4 charges=3");
        let numbers: Vec<_> = ticket["charges"].as_array().unwrap().iter().map(|own| &own["line_number"]).collect();
        assert_eq!(numbers, [1, 2, 3]);
        let watchers = format!("watchers JOIN users u ON u.id = user_id WHERE team_id = {}", ticket["team_id"]);
        assert_eq!(database.count(&watchers), 4);
        make(&database, &format!("charges ticket_id={}", ticket["id"]));
        assert_eq!(
            make(&database, "users mentor_id.mentor_id.city=Linz users=2")["users"].as_array().unwrap().len(),
            2
        );
    }
}

#[test]
fn totals_add_up_under_new_and_old_parents() {
    for engine in ENGINES {
        let database = help_desk(engine);
        let profile = format!("--profile {}", database.file("p.toml", TOTAL));
        let ticket = make(&database, &format!(r#"tickets charges:=[{{"amount":2.5}},{{"amount":4}}] {profile}"#));
        assert_eq!((&ticket["cost"], &ticket["status"]), (&json!(6.5), &json!("open")), "{engine:?}");
        for arguments in ["charges ticket_id=1 amount=10", "charges", "tickets", "tickets charges=5"] {
            make(&database, &format!("{arguments} {profile}"));
        }
        let sum = "(SELECT coalesce(sum(amount), 0) FROM charges WHERE ticket_id = t.id)";
        assert_eq!(database.count(&format!("tickets t WHERE abs(cost - {sum}) > 0.001")), 0, "{engine:?}");
        assert_eq!(database.number("SELECT cost FROM tickets WHERE id = 1"), 16.5);
    }
}

#[test]
fn a_profiles_rules_over_families_and_parents_hold() {
    let database = help_desk(Engine::Sqlite);
    let rules = "tables.charges.per.ticket_id = [2, 4]\ntables.tickets.rules = ['reporter_id.is_admin']";
    let profile = format!("--profile {}", database.file("p.toml", rules));
    make(&database, &format!("tickets {profile}"));
    make(&database, &format!("charges {profile}"));
    assert_eq!(database.column("SELECT count(*) FROM charges GROUP BY ticket_id"), ["2", "2"]);
    assert_eq!(database.count("tickets JOIN users u ON u.id = reporter_id WHERE is_admin"), 2);

    let ledger =
        Database::new(Engine::Postgres, include_str!("../../fixtures/cases/pg-ledger-entries-sum-to-zero.sql"));
    make(&ledger, "posting");
    assert_eq!(make(&ledger, "voucher posting=5")["posting"].as_array().unwrap().len(), 5);
    assert_eq!(ledger.count("posting"), 7);
}

#[test]
fn a_mistake_is_named_and_nothing_is_written() {
    for engine in ENGINES {
        let database = help_desk(engine);
        for (arguments, status, message) in [
            ("tickts", 2, "Did you mean tickets?"),
            ("tickets stats=open", 2, "Did you mean status?"),
            ("tickets status=lost", 2, "tickets.status"),
            ("tickets opened_on=soon", 2, "tickets.opened_on"),
            ("tickets opened_on:=null", 2, "NOT NULL"),
            ("tickets reporter_id=9", 2, "no row of users has the key 9"),
            ("tickets status=open closed_on=2020-01-01", 1, "closed_on"),
            ("tickets charges=many", 2, "takes a count"),
            ("tickets charges=99999999999", 2, "at most 50000 rows"),
            (r#"tickets charges:=[{"ticket_id":7}]"#, 2, "charges.ticket_id"),
            ("users email=a@example.com --count 2", 1, "email"),
            ("users city", 2, "status=shipped"),
        ] {
            try_make(&database, arguments).exits(status).says(message);
        }
        make(&database, "users email=a@example.com --dry-run");
        assert!(database.contents().values().all(Vec::is_empty), "{engine:?}");
        make(&database, "users email=a@example.com");
        try_make(&database, "users email=a@example.com").exits(1).says("refuses a row of users");
        assert_eq!(database.count("teams"), 1);
    }
}

#[test]
fn a_cycle_of_required_keys_is_closed() {
    for engine in ENGINES {
        let (inline, later) = match engine {
            Engine::Sqlite => (" REFERENCES clerks (id)", ""),
            _ => ("", "ALTER TABLE shops ADD FOREIGN KEY (manager_id) REFERENCES clerks (id);"),
        };
        let tables = format!(
            "CREATE TABLE shops (id SURROGATE, manager_id int NOT NULL UNIQUE{inline});
             CREATE TABLE clerks (id SURROGATE, shop_id int NOT NULL, FOREIGN KEY (shop_id) REFERENCES shops (id)); {later}
             CREATE TABLE parts (code varchar(20) PRIMARY KEY, root varchar(20) NOT NULL, FOREIGN KEY (root) REFERENCES parts (code))"
        );
        let database = with_keys(engine, &tables);
        for arguments in ["shops", "clerks --count 2", "shops clerks=2", "parts"] {
            make(&database, arguments);
        }
        assert_eq!((database.count("shops"), database.count("parts WHERE root = code"), database.orphans()), (4, 1, 0));
    }
}

#[test]
fn triggers_are_seen_in_the_rows_that_come_back() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE accounts (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), post_count int NOT NULL DEFAULT 0);
         CREATE TABLE profiles (id serial PRIMARY KEY, account_id uuid NOT NULL UNIQUE REFERENCES accounts, motto text);
         CREATE TABLE posts (id serial PRIMARY KEY, account_id uuid NOT NULL REFERENCES accounts);
         CREATE FUNCTION welcome() RETURNS trigger LANGUAGE plpgsql AS $$
         BEGIN INSERT INTO profiles (account_id) VALUES (NEW.id); RETURN NULL; END $$;
         CREATE TRIGGER welcome AFTER INSERT ON accounts FOR EACH ROW EXECUTE FUNCTION welcome();
         CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS $$
         BEGIN UPDATE accounts SET post_count = post_count + 1 WHERE id = NEW.account_id; RETURN NULL; END $$;
         CREATE TRIGGER bump AFTER INSERT ON posts FOR EACH ROW EXECUTE FUNCTION bump()",
    );
    assert_eq!(make(&database, "profiles motto=it's_100%")["motto"], "it's_100%");
    assert_eq!(make(&database, "accounts posts=3")["post_count"], 3);
    assert_eq!(database.count("profiles"), 2);
}

#[test]
fn a_seed_repeats_the_rows_and_gives_way_to_those_that_are_there() {
    let [first, second] = [(); 2].map(|()| Database::new(Engine::Postgres, SHOP));
    let order = |database| make(database, "orders order_items=2 --seed 5 --now 2026-01-01");
    assert_eq!(order(&first), order(&second));
    assert_eq!(first.contents(), second.contents());
    order(&first);
    assert_eq!((first.count("customers"), first.count("order_items")), (2, 4));
}

#[test]
fn a_source_gives_its_values_and_totals() {
    let source = Database::new(Engine::Postgres, include_str!("../../fixtures/sources/studios.sql"));
    let (model, target) = (source.learn(), Database::new(Engine::Postgres, ""));
    target.seed(&format!("--from {model} --create --only tarife")).succeeds();
    make(&target, &format!("buchungen raten=2 --count 5 --from {model} --seed 1"));
    assert_eq!(
        target.count("mitglieder WHERE zahlweise IN ('LASTSCHRIFT BANKEINZUG', 'AUF RECHNUNG', 'BARZAHLUNG THEKE')"),
        5
    );
    assert_eq!(target.count("buchungen b WHERE preis <> (SELECT sum(betrag) FROM raten WHERE buchung_id = b.id)"), 0);
    assert_eq!(target.count("buchungen JOIN mitglieder m ON m.id = mitglied_id WHERE zeitpunkt < seit"), 0);
}

macro_rules! in_a_transaction {
    ($name:ident, $engine:expr, $connection:ty) => {
        #[test]
        fn $name() {
            let database = help_desk($engine);
            let factory = seedbed::Factory::builder(&database.url).seed(1).open().unwrap();
            let work = async {
                let mut connection = <$connection>::connect(&database.url).await.unwrap();
                let mut transaction = connection.begin().await.unwrap();
                let user = factory.make(&mut *transaction, "users", json!({ "email": "a@example.com" })).await.unwrap();
                let values = json!({ "reporter_id": user.get::<i32, _>("id"), "charges": 2 });
                let ticket = factory.make(&mut *transaction, "tickets", values).await.unwrap();
                assert_eq!(ticket.get::<i32, _>("team_id"), user.get::<i32, _>("team_id"));
                assert_eq!(ticket.children("charges")[1].get::<i32, _>("line_number"), 2);

                let again = factory.make(&mut *transaction, "users", json!({ "email": "a@example.com" })).await;
                assert!(again.unwrap_err().to_string().contains("users"));
                let city = |number| json!({ "city": format!("City {number}") });
                let many = factory.make_many(&mut *transaction, "users", 2, city).await.unwrap();
                assert_eq!(many[1].get::<String, _>("city"), "City 2");
                let built = factory.build(&mut *transaction, "tickets", json!({ "status": "closed" })).await.unwrap();
                assert!(built["closed_on"].is_string());
                let teams: i64 = sqlx::query_scalar("SELECT count(*) FROM teams").fetch_one(&mut *transaction).await.unwrap();
                assert_eq!(teams, 3);
                transaction.rollback().await.unwrap();
            };
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work);
            assert_eq!(database.count("users"), 0);
        }
    };
}

in_a_transaction!(the_rust_api_stays_in_a_postgres_transaction, Engine::Postgres, sqlx::PgConnection);
in_a_transaction!(the_rust_api_stays_in_a_mysql_transaction, Engine::MySql, sqlx::MySqlConnection);
in_a_transaction!(the_rust_api_stays_in_an_sqlite_transaction, Engine::Sqlite, sqlx::SqliteConnection);

#[test]
fn a_duplicate_is_refused_and_does_not_leave_a_partial_index() {
    for engine in [Engine::Postgres, Engine::Sqlite] {
        let database = with_keys(
            engine,
            "CREATE TABLE firms (id SURROGATE);
             CREATE TABLE staff (id SURROGATE, firm_id int NOT NULL REFERENCES firms, email text NOT NULL, deleted_at date);
             CREATE UNIQUE INDEX live ON staff (firm_id, lower(email)) WHERE deleted_at IS NULL",
        );
        make(&database, "staff email=a@example.com");
        try_make(&database, "staff firm_id=1 email=a@example.com").exits(1).says("staff");
        make(&database, "staff firm_id=1 email=a@example.com deleted_at=2020-01-01");
        assert_eq!(database.count("staff"), 2);
    }
}

#[test]
fn children_of_an_old_parent_are_numbered_on_and_only_a_default_in_the_way_changes() {
    for engine in ENGINES {
        let database = with_keys(
            engine,
            "CREATE TABLE bills (id SURROGATE, status varchar(9) NOT NULL DEFAULT 'draft' CHECK (status IN ('draft', 'sent', 'paid')),
               issued date NOT NULL DEFAULT '2030-01-01', due date NOT NULL, CHECK (due >= issued));
             CREATE TABLE parts (bill_id int NOT NULL, pos int NOT NULL, PRIMARY KEY (bill_id, pos),
               FOREIGN KEY (bill_id) REFERENCES bills (id))",
        );
        make(&database, "bills due=2020-01-01 parts=3 --count 10");
        assert_eq!(database.count("bills WHERE status = 'draft'"), 10, "{engine:?}");
        make(&database, "parts bill_id=1 --count 100");
        assert_eq!(make(&database, "parts bill_id=1")["pos"], 104, "{engine:?}");
    }
}

#[test]
fn a_given_value_is_stored_as_it_is() {
    let postgres = [
        ("numeric(78, 0)", "100000000000000000000000000000001", "100000000000000000000000000000001"),
        ("numeric", "1E-30", "1E-30"),
        ("timetz", "01:02+02:00", "'01:02+02'"),
        ("date", "9999-12-31", "'9999-12-31'"),
        ("date", "infinity", "'infinity'"),
        ("date", "2020-01-15T00:00:00+01:00", "'2020-01-15'"),
        ("timestamptz", "2020-01-15T00:00:00+01:00", "'2020-01-14 23:00Z'"),
        ("float8", "nan", "'NaN'"),
        ("uuid", "0123456789abcdef0123456789abcdef", "'01234567-89ab-cdef-0123-456789abcdef'"),
    ];
    let mysql = [
        ("bit(8)", "\\x05", "5"),
        ("bit(1)", "\\x01", "1"),
        ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
        ("datetime(6)", "9999-12-31T23:59:59.999999", "'9999-12-31 23:59:59.999999'"),
    ];
    let sqlite = [
        ("datetime", "2020-01-01T10:00:00Z", "'2020-01-01T10:00:00Z'"),
        ("", "\\x61", "x'61'"),
        ("char(32)", "01234567-89ab-cdef-0123-456789abcdef", "'0123456789abcdef0123456789abcdef'"),
    ];
    for (engine, cases) in [(Engine::Postgres, &postgres[..]), (Engine::MySql, &mysql), (Engine::Sqlite, &sqlite)] {
        let columns: Vec<_> = cases.iter().enumerate().map(|(place, (ty, ..))| format!("c{place} {ty}")).collect();
        let database = with_keys(engine, &format!("CREATE TABLE cells (id SURROGATE, {})", columns.join(", ")));
        for (place, (ty, given, stored)) in cases.iter().enumerate() {
            let id = &make(&database, &format!("cells c{place}={given}"))["id"];
            assert_eq!(database.count(&format!("cells WHERE id = {id} AND c{place} = {stored}")), 1, "{ty} {given}");
        }
    }
}

#[test]
fn a_given_total_must_be_the_childrens() {
    let database = help_desk(Engine::Sqlite);
    let profile = database.file("seedbed.toml", TOTAL);
    try_make(&database, &format!("tickets cost=0.01 charges=2 --profile {profile}"))
        .exits(2)
        .says("tickets.cost is given");
    make(&database, &format!(r#"tickets cost=5 charges:=[{{"amount":2}},{{"amount":3}}] --profile {profile}"#));
}
