//! Rules over the children of one parent: stated in a profile, read from a trigger, or learned.

use crate::support::{Database, ENGINES, Engine, seedbed};

/// The columns of a line, and what it adds to its entry.
const LEDGERS: [(&str, &str); 4] = [
    ("amount decimal(10, 2) NOT NULL CHECK (amount <> 0)", "amount"),
    (
        "debit decimal(10, 2) NOT NULL CHECK (debit >= 0), credit decimal(10, 2) NOT NULL CHECK (credit >= 0)",
        "debit - credit",
    ),
    (
        "debit bigint CHECK (debit > 0), credit bigint CHECK (credit > 0), CHECK ((debit IS NULL) <> (credit IS NULL))",
        "coalesce(debit, 0) - coalesce(credit, 0)",
    ),
    (
        "side char(1) NOT NULL CHECK (side IN ('D', 'C')), amount decimal(6, 2) NOT NULL CHECK (amount >= 5)",
        "CASE WHEN side = 'D' THEN amount ELSE -amount END",
    ),
];
const RULES: [&str; 4] = [
    "sum(legs.amount) = 0",
    "sum(legs.debit) = sum(legs.credit)",
    "sum(legs.debit) - sum(legs.credit) = 0",
    "sum(CASE legs.side WHEN 'D' THEN legs.amount ELSE -legs.amount END) = 0",
];

fn books(columns: &str) -> String {
    format!(
        "CREATE TABLE entries (id int PRIMARY KEY, booked_on date NOT NULL);
         CREATE TABLE legs (id int PRIMARY KEY, entry_id int NOT NULL, {columns}, FOREIGN KEY (entry_id) REFERENCES entries (id));"
    )
}

fn unbalanced(database: &Database, amount: &str) -> u64 {
    database.count(&format!("(SELECT entry_id FROM legs GROUP BY 1 HAVING sum({amount}) <> 0 OR count(*) < 2) off"))
}

fn deferred(table: &str, body: &str) -> String {
    format!(
        "CREATE FUNCTION guard_{table}() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE a numeric; b numeric; BEGIN {body} RETURN NULL; END $$;
         CREATE CONSTRAINT TRIGGER guard AFTER INSERT ON {table} INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION guard_{table}();"
    )
}

#[test]
fn a_stated_balance_holds_and_a_lookalike_learns_it() {
    for (engine, ((columns, amount), rule)) in
        ENGINES.into_iter().flat_map(|engine| LEDGERS.into_iter().zip(RULES).map(move |own| (engine, own)))
    {
        let database = Database::new(engine, &books(columns));
        database
            .seed_with(&format!("[tables.entries]\nrules = [\"{rule}\"]"), "--rows entries=120 --rows legs=401")
            .succeeds();
        assert_eq!((database.count("legs"), unbalanced(&database, amount)), (401, 0), "{engine:?} {rule}");
        assert!(database.count(&format!("(SELECT DISTINCT {amount} FROM legs) kinds")) > 50, "{engine:?} {rule}");
        if columns.starts_with("debit") {
            assert_eq!(database.count("legs WHERE debit > 0 AND credit > 0"), 0);
        }
        let lookalike = database.lookalike("--scale 2");
        assert_eq!((lookalike.count("legs"), unbalanced(&lookalike, amount)), (802, 0), "{engine:?} {rule}");
    }
}

#[test]
fn the_report_fails_books_that_do_not_balance() {
    let source = Database::new(Engine::Sqlite, &books(LEDGERS[0].0));
    source.seed_with("[tables.entries]\nrules = \"sum(legs.amount) = 0\"", "").succeeds();
    let target = source.lookalike("");
    target.query("UPDATE legs SET amount = amount + 0.001 WHERE id = 7");
    let page = target.folder.path().join("report.html").display().to_string();
    seedbed(&["report", &source.url, &target.url, "-o", &page]).says("legs add up to 0 (amount) is broken in 1 of");
}

#[test]
fn deferred_triggers_over_a_family_are_met_however_they_are_spelt() {
    let triggers = [
        (
            "legs",
            "SELECT sum(amount) INTO a FROM legs l WHERE l.entry_id = coalesce(NEW.entry_id, OLD.entry_id); IF a <> 0 THEN RAISE 'off'; END IF;",
        ),
        (
            "entries",
            "SELECT sum(debit), sum(credit) INTO a, b FROM legs WHERE entry_id = NEW.id; IF a IS NULL OR a <> b THEN RAISE 'off'; END IF;",
        ),
        (
            "legs",
            "IF EXISTS (SELECT 1 FROM legs WHERE entry_id = NEW.entry_id GROUP BY entry_id HAVING coalesce(sum(debit), 0) <> coalesce(sum(credit), 0)) THEN RAISE 'off'; END IF;",
        ),
        (
            "legs",
            "SELECT sum(amount) FILTER (WHERE side = 'D'), sum(amount) FILTER (WHERE side = 'C') INTO a, b FROM legs WHERE entry_id = NEW.entry_id; ASSERT a = b;",
        ),
    ];
    for ((columns, amount), (table, body)) in LEDGERS.into_iter().zip(triggers) {
        let database = Database::new(Engine::Postgres, &(books(columns) + &deferred(table, body)));
        database.seed("--seed 1").succeeds();
        database.seed("--seed 1 --rows entries=3 --rows legs=90").succeeds();
        assert_eq!((database.count("legs"), unbalanced(&database, amount)), (390, 0), "{body}");
    }
}

#[test]
fn a_parent_waits_for_the_children_that_it_must_have() {
    let trigger = deferred(
        "entries",
        "IF (SELECT count(*) FROM legs WHERE entry_id = NEW.id) < 3 THEN RAISE 'too few legs'; END IF;",
    );
    let index = "CREATE INDEX ON legs (entry_id);";
    let database = Database::new(Engine::Postgres, &(books("note text") + &trigger + index));
    database.seed("--only entries").exits(1).says("too few legs");
    database
        .seed("--rows entries=10 --rows legs=20")
        .exits(2)
        .says("trigger guard")
        .says("need at least 30 rows of legs");
    database.seed("--rows entries=2000 --seed 1").succeeds();
    assert_eq!(database.count("(SELECT entry_id FROM legs GROUP BY 1 HAVING count(*) >= 3) enough"), 2000);
}

#[test]
fn shares_add_up_to_a_stated_number() {
    let database = Database::new(Engine::Postgres, &books("percent int NOT NULL CHECK (percent BETWEEN 1 AND 100)"));
    database
        .seed_with("[tables.entries]\nrules = [\"sum(legs.percent) = 100\", \"count(legs) BETWEEN 2 AND 4\"]", "")
        .succeeds();
    let whole = "(SELECT entry_id FROM legs GROUP BY 1 HAVING sum(percent) = 100 AND count(*) BETWEEN 2 AND 4) whole";
    assert_eq!(database.count(whole), 100);
}

#[test]
fn a_family_rule_that_cannot_be_met_is_refused() {
    let database = Database::new(Engine::Sqlite, &books("amount int NOT NULL CHECK (amount > 0)"));
    let seed = |rule: &str| {
        database.seed_with(&format!("[tables.entries]\nrules = \"{rule}\"\n[tables.legs]\nper.entries = [1, 3]"), "")
    };
    seed("sum(legs.amount) < 50").exits(2).says("a rule over children may");
    seed("count(legs) > 3").exits(2).says("suits both this and");
    seed("sum(legs.amount) = 0").exits(1).says("profile.toml:2");
    assert_eq!(database.count("entries"), 0);
}
