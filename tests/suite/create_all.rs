//! `--create-all` carries views, routines, triggers and policies.

use crate::access::role;
use crate::support::{Database, ENGINES, Engine, seedbed};

const TABLES: &str = "
    CREATE TABLE notes (id int PRIMARY KEY, stars int NOT NULL);
    CREATE TABLE audit (note int);
    INSERT INTO notes VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 1);";

const POSTGRES: &str = r#"
    CREATE SCHEMA "Odd one"; CREATE TYPE "Odd one".mood AS ENUM ('low', 'high'); CREATE SEQUENCE tickets;
    CREATE EXTENSION pgcrypto;
    CREATE VIEW outer_view AS SELECT 1 AS id;
    CREATE VIEW inner_view WITH (security_barrier) AS SELECT * FROM notes WHERE id > 0 WITH CHECK OPTION;
    CREATE OR REPLACE VIEW outer_view AS SELECT id FROM inner_view;
    ALTER VIEW inner_view ALTER stars SET DEFAULT 3;
    CREATE FUNCTION "Odd one".mood_of(int) RETURNS "Odd one".mood LANGUAGE sql AS $$ SELECT 'low'::"Odd one".mood $$;
    CREATE FUNCTION token() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN nextval('tickets') || digest('hunter2', 'md5')::text; END $$;
    CREATE FUNCTION listed() RETURNS SETOF outer_view LANGUAGE sql AS 'TABLE public.outer_view';
    CREATE PROCEDURE clear(INOUT n int) LANGUAGE sql AS 'DELETE FROM audit; SELECT 0';
    CREATE AGGREGATE product(numeric) (SFUNC = numeric_mul, STYPE = numeric, INITCOND = '1');
    CREATE AGGREGATE tally(*) (SFUNC = int8inc, STYPE = int8, INITCOND = '0');
    CREATE MATERIALIZED VIEW totals AS SELECT tally(*) AS n FROM listed();
    CREATE UNIQUE INDEX totals_n ON totals (n);
    CREATE MATERIALIZED VIEW doubled AS SELECT 2 * n AS n FROM totals;
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (NEW.id); RETURN NEW; END $$;
    CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM 'hunter2'; RETURN NEW; END $$;
    CREATE TRIGGER noted AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION note();
    CREATE TRIGGER asleep AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION note();
    ALTER TABLE notes DISABLE TRIGGER asleep;
    CREATE CONSTRAINT TRIGGER late AFTER INSERT ON notes DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pass();
    CREATE TRIGGER instead INSTEAD OF INSERT ON outer_view FOR EACH ROW EXECUTE FUNCTION pass();
    CREATE TABLE parts (n int) PARTITION BY LIST (n);
    CREATE TABLE part_one PARTITION OF parts FOR VALUES IN (1); CREATE TABLE part_rest PARTITION OF parts DEFAULT;
    CREATE TRIGGER cloned AFTER INSERT ON parts FOR EACH ROW EXECUTE FUNCTION pass();
    ALTER TABLE part_one DISABLE TRIGGER cloned;
    CREATE RULE kept AS ON DELETE TO notes DO INSTEAD NOTHING; ALTER TABLE notes ENABLE ALWAYS RULE kept;
    ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY good ON notes AS RESTRICTIVE FOR UPDATE TO pg_monitor USING (stars > 1) WITH CHECK (stars > 2);"#;

const MYSQL: &str = "
    CREATE FUNCTION token() RETURNS text DETERMINISTIC RETURN CONCAT('hunter2', (SELECT count(*) FROM :db.notes));
    CREATE ALGORITHM = MERGE SQL SECURITY INVOKER VIEW z_inner AS SELECT * FROM :db.notes WHERE id > 0 WITH CHECK OPTION;
    CREATE VIEW outer_view AS SELECT id, :db.token() AS token FROM z_inner;
    CREATE TRIGGER noted AFTER INSERT ON :db.notes FOR EACH ROW BEGIN INSERT INTO `:db`.audit VALUES (NEW.id); END;
    CREATE TRIGGER second AFTER INSERT ON notes FOR EACH ROW FOLLOWS noted SET @seen = 1;
    SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT';
    CREATE PROCEDURE joined() SELECT 'a' || count(*) FROM \":db\".\"notes\";
    SET sql_mode = DEFAULT";

const SQLITE: &str = "
    CREATE VIEW outer_view AS SELECT id, 'hunter2' AS token FROM inner_view;
    CREATE VIEW inner_view AS SELECT * FROM notes;
    CREATE VIRTUAL TABLE search USING fts5(stars, content = 'notes', content_rowid = 'id');
    CREATE TRIGGER noted AFTER INSERT ON notes BEGIN INSERT INTO audit VALUES (NEW.id); INSERT INTO search (rowid, stars) VALUES (NEW.id, NEW.stars); END;
    CREATE TRIGGER instead INSTEAD OF INSERT ON outer_view BEGIN SELECT 1; END";

fn source(engine: Engine) -> Database {
    let source = Database::new(engine, TABLES);
    source.query(&[POSTGRES, MYSQL, SQLITE][engine as usize].replace(":db", &source.name));
    source
}

fn objects(database: &Database) -> Vec<String> {
    database.column(match database.engine {
        Engine::Postgres => {
            "SELECT concat_ws(' ', relname, relkind, reloptions, relrowsecurity, relforcerowsecurity, relispopulated, pg_get_viewdef(oid))
             FROM pg_class WHERE oid > 16383 AND relkind <> 't' AND relname !~ '^pg_toast'
             UNION ALL SELECT concat_ws(' ', oid::regprocedure, prokind, prosrc) FROM pg_proc WHERE oid > 16383
             UNION ALL SELECT pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal
             UNION ALL SELECT pg_get_ruledef(oid) || ev_enabled::text FROM pg_rewrite WHERE oid > 16383
             UNION ALL SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
             UNION ALL SELECT p::text FROM pg_policies p ORDER BY 1"
        }
        Engine::MySql => {
            "SELECT CONCAT_WS(' ', TABLE_NAME, CHECK_OPTION, SECURITY_TYPE) FROM information_schema.VIEWS WHERE TABLE_SCHEMA = DATABASE()
             UNION ALL SELECT CONCAT_WS(' ', ROUTINE_NAME, SQL_MODE) FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE()
             UNION ALL SELECT CONCAT_WS(' ', TRIGGER_NAME, ACTION_ORDER, SQL_MODE) FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()
             ORDER BY 1"
        }
        Engine::Sqlite => "SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY name",
    })
}

#[test]
fn objects_are_created_after_the_load_from_a_database_or_a_model() {
    for engine in ENGINES {
        let source = source(engine);
        let model = source.file("all.json", "");
        seedbed(&["learn", &source.url, "-o", &model, "--create-all"]).succeeds().says("with any secret");
        for from in [&source.url, &model] {
            let (target, options) = (Database::new(engine, ""), format!("--from {from} --create-all --rows notes=20"));
            let dry = target.seed(&format!("{options} --dry-run --json")).succeeds().json();
            assert!(dry["objects"].to_string().contains("outer_view") && objects(&target).is_empty());
            target.seed(&options).succeeds().never_says("leaves out").never_says("does not carry");
            assert_eq!(objects(&target), objects(&source));
            assert_eq!((target.count("outer_view"), target.count("audit")), (20, 0));
            target.query("INSERT INTO notes VALUES (1000, 77)");
            assert_eq!((target.count("audit"), source.count("audit")), (1, 0));
            match engine {
                Engine::Postgres => {
                    assert_eq!(target.column("SELECT n || left(token(), 1) FROM doubled"), ["401"]);
                    assert_eq!(target.number("SELECT product(n) FROM generate_series(1, 4) n"), 24.0);
                }
                Engine::MySql => {
                    assert_eq!(target.column("CALL joined()"), ["a21"]);
                    assert_eq!(target.column("SELECT DISTINCT token FROM outer_view"), ["hunter221"]);
                }
                Engine::Sqlite => assert_eq!(target.count("search_docsize"), 21),
            }
        }
    }
}

#[test]
fn a_model_holds_bodies_only_on_request() {
    const HEADING: &str = "holds the bodies";
    for engine in ENGINES {
        let (source, target) = (source(engine), Database::new(engine, ""));
        let model = source.learn();
        assert!(!std::fs::read_to_string(&model).unwrap().contains("hunter2"));
        seedbed(&["inspect", &model]).succeeds().never_says(HEADING);
        target.seed(&format!("--from {model} --create-all")).exits(2).says("learn --create-all");
        assert!(target.tables().is_empty());

        seedbed(&["learn", &source.url, "-o", &model, "--create-all"]).succeeds();
        seedbed(&["inspect", &model]).succeeds().says(HEADING).says("outer_view (view)");
        target.seed(&format!("--from {model} --create")).succeeds().says("does not carry over any view");
        assert!(target.try_query("SELECT * FROM outer_view").is_err());
    }
}

#[test]
fn the_targets_own_objects_are_left_alone() {
    for engine in ENGINES {
        let source = Database::new(
            engine,
            &format!("{TABLES} CREATE VIEW a AS SELECT 1 AS n; CREATE VIEW b AS SELECT n FROM a"),
        );
        let target = Database::new(engine, "CREATE VIEW a AS SELECT 2 AS n");
        let summary = target
            .seed(&format!("--from {} --create-all --json", source.url))
            .succeeds()
            .never_says("leaves out")
            .json();
        assert_eq!((target.number("SELECT n FROM b"), summary["objects"].as_array().unwrap().len()), (2.0, 1));
        let again = seedbed::Seeder::new(&target.url).source(&source.url).create_all().run().unwrap();
        assert!(again.warnings().iter().all(|warning| !warning.contains("--create-all")), "{:?}", again.warnings());
    }
}

#[test]
fn what_the_target_refuses_is_named() {
    let source = Database::new(Engine::Postgres, TABLES);
    let reader = role(&source, "SELECT");
    let (name, model) = (&source.name, source.file("all.json", ""));
    source.query(&format!(
        "CREATE ROLE {name}_app; CREATE POLICY own ON notes TO {name}_app USING (true); CREATE VIEW fine AS TABLE notes;
         CREATE MATERIALIZED VIEW ratio AS SELECT 1 / (count(*) - 9) FROM notes"
    ));
    seedbed(&["learn", &reader, "-o", &model, "--create-all"]).succeeds();
    source.query(&format!("DROP POLICY own ON notes; DROP ROLE {name}_app"));
    let target = Database::new(Engine::Postgres, "");
    target
        .seed(&format!("--from {model} --create-all --rows notes=9"))
        .succeeds()
        .says(&format!("policy own on public.notes: role \"{name}_app\" does not exist"))
        .says("public.ratio is created, but not filled: division by zero");
    assert_eq!((target.count("fine"), target.count(&format!("pg_roles WHERE rolname = '{name}_app'"))), (9, 0));
}

#[test]
fn what_a_mysql_reader_cannot_see_is_named() {
    let (source, target) = (source(Engine::MySql), Database::new(Engine::MySql, ""));
    let reader = role(&source, "SELECT");
    let seed = || target.seed(&format!("--from {reader} --create-all")).succeeds();
    seed().says("view outer_view: the source's role cannot read it").says("any triggers").says("any routines");
    source.query(&format!("GRANT EXECUTE, TRIGGER ON {0}.* TO {0}", source.name));
    seed().says("function token: the source's role cannot read it").never_says("any triggers").says("trigger (2)");
}

#[test]
fn a_mysql_definer_is_not_carried() {
    let sql = format!("{TABLES} CREATE DEFINER = 'gone'@'far' VIEW v AS SELECT id FROM notes");
    let (source, target) = (Database::new(Engine::MySql, &sql), Database::new(Engine::MySql, ""));
    target.seed(&format!("--from {} --create-all", source.url)).succeeds();
    assert_eq!(target.count("v"), 6);
}

#[test]
fn a_failure_in_an_object_leaves_the_target_as_it_was() {
    for (engine, action, lock) in [
        (Engine::Postgres, "EXECUTE FUNCTION suppress_redundant_updates_trigger()", "LOCK kept IN ROW EXCLUSIVE MODE"),
        (Engine::MySql, "SET @seen = 1", "SELECT * FROM kept"),
    ] {
        let (source, target) = (source(engine), Database::new(engine, "CREATE TABLE kept (a int)"));
        source.query(&format!(
            "CREATE TABLE kept (a int); CREATE TRIGGER blocked BEFORE UPDATE ON kept FOR EACH ROW {action}"
        ));
        let before = objects(&target);
        // On MySQL the first fails after the load, and the second before it.
        for options in ["--skip kept", "--rows kept=5"] {
            target.query(&format!("BEGIN; {lock}"));
            target.seed(&format!("--from {} --create-all {options}", source.url)).exits(1).says("the trigger blocked");
            target.query("COMMIT");
            assert_eq!((target.tables().len(), target.count("kept"), &objects(&target)), (1, 0, &before));
        }
        target.seed(&format!("--from {} --create-all --rows kept=5", source.url)).succeeds();
        assert_eq!((target.count("kept"), target.count("audit"), objects(&target)), (5, 0, objects(&source)));
    }
}

#[test]
fn a_materialized_view_without_rows_is_filled_and_one_with_rows_is_left() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE t (id int PRIMARY KEY); CREATE VIEW v AS TABLE t;
         CREATE MATERIALIZED VIEW unfilled AS TABLE v WITH NO DATA;
         CREATE MATERIALIZED VIEW stacked AS TABLE unfilled WITH NO DATA;
         CREATE MATERIALIZED VIEW empty AS TABLE t; CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM t",
    );
    database.seed("--rows 7").succeeds();
    assert_eq!(
        ["unfilled", "stacked", "empty", "counted WHERE count = 0"].map(|rows| database.count(rows)),
        [7, 7, 7, 1]
    );
}
