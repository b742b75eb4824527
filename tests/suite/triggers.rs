//! Triggers and functions are read, so that rows are made to suit them. The database still judges.

use crate::support::{Database, ENGINES, Engine, seedbed};

/// A trigger that refuses a row of `table` under each condition.
fn refusing(engine: Engine, table: &str, conditions: &[&str]) -> String {
    let each = |line: &dyn Fn(&str) -> String| conditions.iter().map(|condition| line(condition)).collect::<String>();
    match engine {
        Engine::Postgres => format!(
            "CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {} RETURN NEW; END $$;
             CREATE TRIGGER guard BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION guard();",
            each(&|condition| format!("IF {condition} THEN RAISE EXCEPTION 'not so'; END IF; "))
        ),
        Engine::MySql => format!(
            "CREATE TRIGGER guard BEFORE INSERT ON {table} FOR EACH ROW BEGIN {} END;",
            each(&|condition| format!(
                "IF {condition} THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not so'; END IF; "
            ))
        ),
        Engine::Sqlite => format!(
            "CREATE TRIGGER guard BEFORE INSERT ON {table} BEGIN {} END;",
            each(&|condition| format!("SELECT RAISE(ABORT, 'not so') WHERE {condition}; "))
        ),
    }
}

#[test]
fn conditions_on_the_row_its_parent_and_another_table_are_met() {
    for engine in ENGINES {
        let trigger = refusing(
            engine,
            "loans",
            &[
                "NEW.kind NOT IN ('zq_short', 'zq_long') OR NEW.days NOT BETWEEN 7001 AND 7003",
                "(SELECT shelf FROM books WHERE id = NEW.book) <> 'C'",
                "NOT EXISTS (SELECT 1 FROM desks d WHERE d.code = NEW.counter)",
            ],
        );
        let database = Database::new(
            engine,
            &format!(
                "CREATE TABLE desks (id int PRIMARY KEY, code varchar(20) NOT NULL UNIQUE);
             CREATE TABLE books (id int PRIMARY KEY, shelf char(1) NOT NULL CHECK (shelf IN ('A', 'B', 'C', 'D')));
             CREATE TABLE loans (id int PRIMARY KEY, book int NOT NULL, kind varchar(20) NOT NULL, days int NOT NULL,
                 counter varchar(20) NOT NULL, FOREIGN KEY (book) REFERENCES books (id)); {trigger}"
            ),
        );
        database.seed("--rows 150").succeeds();
        // No row was refused, so no key was skipped, and the rows are not copies of one that got through.
        assert_eq!(
            [database.count("loans"), database.number("SELECT max(id) FROM loans") as u64],
            [150, 150],
            "{engine:?}"
        );
        let kinds = ["kind", "days", "book", "counter"]
            .map(|column| database.number(&format!("SELECT count(DISTINCT {column}) FROM loans")));
        assert!(kinds[0] == 2.0 && kinds[1] >= 2.0 && kinds[2] > 10.0 && kinds[3] > 50.0, "{engine:?}: {kinds:?}");
        seedbed(&["plan", &database.url, "--explain"]).succeeds().says("trigger guard");
    }
}

#[test]
fn branches_variables_and_early_returns_are_followed() {
    let database = Database::new(Engine::Postgres, "CREATE TABLE plans (id int PRIMARY KEY, seats int NOT NULL CHECK (seats BETWEEN 5000 AND 5100));
        CREATE TABLE seats (id int PRIMARY KEY, plan int NOT NULL REFERENCES plans, tier text NOT NULL CHECK (tier IN ('a', 'b', 'c')), n int NOT NULL);
        CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE most int; least_n int := 900;
        BEGIN
          IF TG_OP = 'UPDATE' THEN RAISE EXCEPTION 'never'; END IF;
          IF NEW.tier = 'a' THEN RETURN NEW; END IF;
          SELECT p.seats INTO most FROM plans p WHERE p.id = NEW.plan;
          IF NOT FOUND THEN RAISE 'no plan';
          ELSIF NEW.tier = 'b' THEN
            RAISE NOTICE 'b';
            IF NEW.n <> most THEN RAISE 'all seats'; END IF;
          ELSE
            ASSERT NEW.n = least_n;
          END IF;
          RETURN NEW;
        END $$;
        CREATE TRIGGER guard BEFORE INSERT OR UPDATE ON seats FOR EACH ROW EXECUTE FUNCTION guard()");
    database.seed("--rows 200").succeeds();
    assert_eq!(database.number("SELECT max(id) FROM seats"), 200.0);
    assert!(
        ["tier = 'a' AND n < 900", "tier = 'b'", "tier = 'c'"]
            .iter()
            .all(|own| database.count(&format!("seats WHERE {own}")) > 10)
    );
}

#[test]
fn a_when_clause_and_a_case_are_read() {
    let database = Database::new(Engine::Sqlite, "CREATE TABLE t (id integer PRIMARY KEY, a int NOT NULL, b text NOT NULL);
        CREATE TRIGGER one BEFORE INSERT ON t WHEN NEW.a <> 424242 BEGIN SELECT RAISE(ABORT, 'a'); END;
        CREATE TRIGGER two BEFORE INSERT ON t BEGIN SELECT CASE WHEN NEW.b NOT LIKE 'zq-%' THEN RAISE(FAIL, 'b') END; END;
        CREATE TRIGGER other BEFORE UPDATE ON t WHEN NEW.a = 424242 BEGIN SELECT RAISE(ABORT, 'c'); END");
    database.seed("--rows 80").succeeds();
    assert_eq!(database.number("SELECT max(id) FROM t"), 80.0);
}

#[test]
fn a_function_in_a_check_is_read() {
    let database = Database::new(Engine::Postgres, "CREATE TABLE codes (id int PRIMARY KEY, kind int NOT NULL); INSERT INTO codes SELECT n, n % 40 FROM generate_series(1, 400) n;
        CREATE FUNCTION is_kind(int, int) RETURNS boolean LANGUAGE sql AS 'SELECT kind = $2 FROM codes WHERE id = $1';
        CREATE FUNCTION is_tag(t text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN t ~ '^zq[0-9]{4}$'; END $$;
        CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL REFERENCES codes CHECK (is_kind(a, 7)), b int NOT NULL REFERENCES codes CHECK (is_kind(b, 9)),
            tag text NOT NULL CHECK (is_tag(tag)))");
    database.seed("--only t --rows 100").succeeds();
    assert!(database.count("t") == 100 && database.number("SELECT count(DISTINCT tag) FROM t") > 50.0);
}

#[test]
fn a_key_a_document_and_a_setting_are_as_a_trigger_needs_them() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE staff (id int PRIMARY KEY);
        CREATE TABLE cards (id uuid PRIMARY KEY, meta jsonb, made_by int NOT NULL REFERENCES staff);
        CREATE TABLE log (card uuid, handle text NOT NULL, source text NOT NULL);
        CREATE TABLE scans (card uuid NOT NULL REFERENCES cards);
        CREATE FUNCTION issue() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          IF NEW.id IS NOT NULL THEN RAISE 'issued here'; END IF;
          NEW.id := gen_random_uuid();
          NEW.made_by := current_setting('app.staff')::int;
          INSERT INTO log (handle, source) VALUES (NEW.meta ->> 'handle', current_setting('app.source'));
          RETURN NEW; END $$;
        CREATE TRIGGER issue BEFORE INSERT ON cards FOR EACH ROW EXECUTE FUNCTION issue()",
    );
    database
        .seed_with(r#"before = "SET LOCAL app.source = 'mine'""#, "--rows 40 --skip log")
        .succeeds()
        .says("app.staff")
        .says("a key of staff");
    assert_eq!(
        [
            database.count("cards"),
            database.count("scans"),
            database.count("log WHERE source = 'mine'"),
            database.orphans()
        ],
        [40, 40, 40, 0]
    );
}

#[test]
fn what_is_read_only_guides() {
    for engine in ENGINES {
        // A list of forbidden values is no reference, and with one parent no row can meet the second condition.
        let trigger = refusing(engine, "t", &["EXISTS (SELECT 1 FROM banned WHERE word = NEW.nick)", "NEW.parent = 1"]);
        let database = Database::new(engine, &format!("CREATE TABLE banned (word varchar(40) PRIMARY KEY); CREATE TABLE p (id int PRIMARY KEY);
            CREATE TABLE t (nick varchar(40) NOT NULL, parent int NOT NULL, FOREIGN KEY (parent) REFERENCES p (id)); {trigger}"));
        database.seed("--rows 60").succeeds();
        assert_eq!(database.count("t"), 60);
        database.seed("--replace --yes --rows 60 --rows p=1").exits(1).says("not so");
    }
}

#[test]
fn the_texts_of_a_trigger_that_cannot_be_read_are_tried() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE t (id int PRIMARY KEY, code text NOT NULL);
        CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE word text; BEGIN
          FOREACH word IN ARRAY ARRAY['zq_one', 'zq_two'] LOOP IF word = NEW.code THEN RETURN NEW; END IF; END LOOP;
          RAISE 'unknown'; END $$;
        CREATE TRIGGER guard BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION guard()",
    );
    database.seed("--rows 50").succeeds();
    assert_eq!(database.count("t"), 50);
}

#[test]
fn a_columns_default_is_tried() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE t (id int PRIMARY KEY, code text NOT NULL DEFAULT 'zq');
        CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          IF md5(NEW.code) <> md5(chr(122) || chr(113)) THEN RAISE 'unknown'; END IF; RETURN NEW; END $$;
        CREATE TRIGGER guard BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION guard()",
    );
    database.seed("--rows 50").succeeds();
    assert_eq!(database.count("t WHERE code = 'zq'"), 50);
}

#[test]
fn a_line_that_a_triggers_rows_escape_is_named() {
    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE users (id integer PRIMARY KEY);
        CREATE TABLE settings (user_id int PRIMARY KEY REFERENCES users, theme text);
        CREATE TRIGGER welcome AFTER INSERT ON users BEGIN INSERT INTO settings (user_id) VALUES (NEW.id); END",
    );
    let outcome = database.seed_with("tables.settings.columns.theme.value = 'dark'", "--rows 20").succeeds();
    outcome.says("profile.toml:1: not applied to the 20 rows of settings that triggers made");
}

#[test]
fn ordinary_triggers_change_nothing_about_the_rows() {
    let database = Database::new(Engine::Postgres, "CREATE TABLE accounts (id serial PRIMARY KEY, email text NOT NULL UNIQUE);
        CREATE TABLE users (id int PRIMARY KEY, email text NOT NULL UNIQUE, note text);
        CREATE TABLE audit (action text NOT NULL, account int NOT NULL, who int REFERENCES users);
        CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE a int; BEGIN
          IF TG_OP = 'UPDATE' THEN IF NEW.note IS NOT NULL THEN RAISE 'no'; END IF; NEW.note := OLD.note; END IF;
          INSERT INTO accounts (email) VALUES (NEW.email);
          SELECT id INTO a FROM accounts WHERE email = NEW.email;
          IF NEW.email IS NOT NULL THEN NEW.email := lower(NEW.email); INSERT INTO audit (action, account) VALUES ('new', a); END IF;
          RETURN NEW; END $$;
        CREATE FUNCTION sign() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE u int; BEGIN
          BEGIN u := current_setting('app.user')::int + 5000; EXCEPTION WHEN OTHERS THEN u := NULL; END;
          INSERT INTO audit VALUES ('signed', 0, u); RETURN NEW; END $$;
        CREATE TRIGGER tidy BEFORE INSERT OR UPDATE ON users FOR EACH ROW EXECUTE FUNCTION tidy();
        CREATE TRIGGER sign AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION sign()");
    database.seed("--only users --rows 80").succeeds().never_says("app.user");
    assert_eq!(database.number("SELECT max(id) FROM users"), 80.0);
    assert!((1..80).contains(&database.count("users WHERE note IS NULL")));

    let database = Database::new(
        Engine::Sqlite,
        "CREATE TABLE tags (name text NOT NULL UNIQUE); CREATE TABLE posts (id integer PRIMARY KEY, note text);
        CREATE TRIGGER tag AFTER INSERT ON posts BEGIN INSERT OR IGNORE INTO tags VALUES (NEW.note); END",
    );
    database.seed("--only posts --rows 80").succeeds();
    assert!(database.count("posts WHERE note IS NULL") > 0);
}

#[test]
fn a_lookup_by_in_or_by_a_strict_query_is_a_reference() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE desks (code text PRIMARY KEY); CREATE TABLE rooms (label text UNIQUE NOT NULL);
        CREATE TABLE bookings (id int PRIMARY KEY, here text NOT NULL, there text NOT NULL);
        CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r text; BEGIN
          IF NEW.here NOT IN (SELECT code FROM desks) THEN RAISE 'desk'; END IF;
          SELECT label INTO STRICT r FROM rooms WHERE label = NEW.there; RETURN NEW; END $$;
        CREATE TRIGGER guard BEFORE INSERT ON bookings FOR EACH ROW EXECUTE FUNCTION guard()",
    );
    database.seed("--rows 60").succeeds();
    assert_eq!(database.number("SELECT max(id) FROM bookings"), 60.0);
}
