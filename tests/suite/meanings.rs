//! With no source, rows still read as real.

use crate::support::{Database, Engine, assert_near, seedbed};

const BLOG: &str = "
    CREATE TABLE users (id integer PRIMARY KEY, first_name text NOT NULL, last_name text NOT NULL, name text NOT NULL,
        username text NOT NULL, email text NOT NULL, gender text NOT NULL, city text NOT NULL, state text NOT NULL, zip text NOT NULL,
        country text NOT NULL, phone text NOT NULL, bio text, created_at datetime NOT NULL, updated_at datetime, deleted_at datetime);
    CREATE TABLE posts (id integer PRIMARY KEY, author int NOT NULL REFERENCES users, editor int REFERENCES users,
        title text NOT NULL, slug text NOT NULL, created_on date NOT NULL)";

fn blog(options: &str) -> Database {
    let database = Database::new(Engine::Sqlite, BLOG);
    database.seed(&format!("--rows 600 --seed 1 {options}")).succeeds();
    database
}

#[test]
fn a_row_agrees_with_itself_and_its_parents() {
    let database = blog("");
    let family = "'%' || lower(replace(last_name, char(39), '')) || '%'";
    let faults = [
        format!("users WHERE name <> first_name || ' ' || last_name OR username NOT LIKE {family} OR email NOT LIKE {family}"),
        "users a JOIN users b USING (first_name) WHERE a.gender <> b.gender".into(),
        "users a JOIN users b USING (city) WHERE a.state <> b.state OR a.country <> b.country OR substr(a.phone, 1, 5) <> substr(b.phone, 1, 5)".into(),
        "users WHERE city = 'Boston' AND (zip NOT LIKE '021__' OR phone NOT LIKE '+1 617 555 01__')".into(),
        "users WHERE updated_at < created_at OR deleted_at < created_at".into(),
        "posts JOIN users u ON u.id IN (author, editor) WHERE datetime(created_on) < created_at".into(),
        "posts WHERE slug <> lower(replace(title, ' ', '-'))".into(),
    ];
    faults.iter().for_each(|fault| assert_eq!(database.count(fault), 0, "{fault}"));
    assert!(database.share("users", "deleted_at IS NULL") > 0.8);
}

#[test]
fn each_locale_has_its_own_people_places_and_language() {
    let locales = [
        ("en_US", "United States", "+1", "the"),
        ("en_GB", "United Kingdom", "+44", "the"),
        ("de_DE", "Deutschland", "+49", "wurde"),
        ("fr_FR", "France", "+33", "été"),
        ("pt_BR", "Brasil", "+55", "foi"),
        ("ja_JP", "日本", "+81", "は"),
        ("zh_CN", "中国", "+86", "已"),
        ("ar_SA", "السعودية", "+966", "تم"),
    ];
    for (locale, country, code, word) in locales {
        let source = blog(&format!("--locale {locale}"));
        assert_eq!(
            source.share(
                "users",
                &format!("country = '{country}' AND phone LIKE '{code} %' AND email NOT GLOB '*[^ -~]*'")
            ),
            1.0,
            "{locale}"
        );
        assert!(source.share("users", &format!("bio LIKE '%{word}%'")) > 0.1, "{locale}");
        let guessed = if locale.starts_with("en") { "en" } else { locale };
        seedbed(&["plan", &source.url]).succeeds().says(&format!("locale = \"{guessed}\""));
    }
}

#[test]
fn a_mix_gives_each_row_one_locale() {
    let database = blog("--locale de_DE=3,ja=1");
    assert_near(database.share("users", "country = 'Deutschland'"), 0.75, 0.05);
    assert_eq!(database.share("users", "(country = '日本') = (name = last_name || ' ' || first_name)"), 1.0);
}

#[test]
fn comments_and_checks_are_evidence() {
    let schemas = [
        (
            Engine::Postgres,
            "CREATE TABLE t (c1 text, c2 text CHECK (c2 LIKE '%@%')); COMMENT ON COLUMN t.c1 IS 'IBAN of the payee'",
        ),
        (Engine::MySql, "CREATE TABLE t (c1 text COMMENT 'IBAN of the payee', c2 text CHECK (c2 LIKE '%@%'))"),
    ];
    for (engine, schema) in schemas {
        let plan = seedbed(&["plan", &Database::new(engine, schema).url]).succeeds();
        plan.says(r#"c1 = { item = "iban""#)
            .says("by its comment")
            .says(r#"c2 = { item = "email""#)
            .says("by its CHECK");
    }
}

#[test]
fn the_items_are_listed_with_examples() {
    let listing = seedbed(&["items", "--locale", "de_DE"]).succeeds().says("@example.").says("Deutschland");
    assert!(listing.stdout.lines().count() > 80);
}

#[test]
fn a_booking_precedes_its_start_and_each_stage_follows_the_one_before() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE interviews (id int PRIMARY KEY, starts_at timestamp NOT NULL, ends_at timestamp NOT NULL, created_at timestamp NOT NULL);
        CREATE TABLE parcels (id int PRIMARY KEY, created_at timestamp NOT NULL, delivered_at timestamp, handed_over_at timestamp,
            state text NOT NULL CHECK (state IN ('new', 'handed_over', 'delivered', 'cancelled')), card_last4 char(4) NOT NULL)",
    );
    database.seed("--rows 300 --seed 1").succeeds();
    let broken = [
        "interviews WHERE starts_at < created_at OR ends_at - starts_at NOT BETWEEN '15 minutes' AND '2 hours'",
        "parcels WHERE (handed_over_at IS NOT NULL) <> (state IN ('handed_over', 'delivered'))",
        "parcels WHERE delivered_at < handed_over_at",
        "parcels WHERE card_last4 !~ '^[0-9]{4}$'",
    ];
    assert_eq!(broken.map(|rows| database.count(rows)), [0; 4]);
    assert!(database.count("parcels WHERE delivered_at > handed_over_at") > 10);
}
