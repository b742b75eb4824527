//! Markers planted in a source reach neither the target, nor the model, nor any message.

use rand::RngExt;

use crate::support::{Database, ENGINES, Engine, day, dice, insert, seedbed};

const PEOPLE: u32 = 300;
/// Every planted text holds this, in some letter case.
const MARKER: &str = "qxzv";
const OUTLIERS: [&str; 4] = ["9876543", "-4444.44", "1887-03-09", "31337313"];

/// A different word for each number.
fn word(number: u32) -> String {
    [number / 676, number / 26 % 26, number % 26].iter().map(|letter| char::from(b'a' + *letter as u8)).collect()
}

fn account(number: u32) -> u64 {
    4_100_000_000 + u64::from(number) * 1_234_577
}

fn planted(engine: Engine) -> Database {
    let (json, list) = if engine == Engine::Postgres { ("jsonb", "text[]") } else { ("json", "json") };
    let schema = format!(
        "CREATE TABLE members (handle varchar(30) PRIMARY KEY, last_name varchar(40), email varchar(60), c7 varchar(60),
             c8 varchar(60), diagnosis varchar(60), kind varchar(40), extra {json}, aliases {list}, income int,
             balance decimal(10, 2), born date, c9 bigint, c10 bigint, address varchar(60));
         CREATE TABLE invoices (id int PRIMARY KEY, member varchar(30) NOT NULL, f1 varchar(60), f2 int,
             FOREIGN KEY (member) REFERENCES members (handle));
         CREATE TABLE owners (id int PRIMARY KEY, name varchar(40));
         CREATE TABLE pets (id int PRIMARY KEY, owner int, FOREIGN KEY (owner) REFERENCES owners (id));"
    );
    let mut dice = dice();
    let member = |n: u32| {
        let (own, is_odd) = (format!("Qxzv{}", word(n)), n == 17);
        let (low, usual) = (own.to_lowercase(), |value: String, odd: &str| if is_odd { odd.into() } else { value });
        let aliases =
            if engine == Engine::Postgres { format!("{{{own},{low}2}}") } else { format!(r#"["{own}", "{low}2"]"#) };
        let extra = format!(
            r#"{{"who": {{"name": "Ann {own}"}}, "x": ["{low}@mail.test"], "{own} Smith": 1, "theme": "dark", "n": {}}}"#,
            usual((n % 50).to_string(), OUTLIERS[3])
        );
        format!(
            "'{low}01', '{own}', '{low}@mail.test', '{low}@work.test', 'Ann {own}', '{}', '{}', '{extra}', '{aliases}', \
             {}, {}, {}, {}, {}, '{n} {own} Road'",
            usual("asthma".into(), "qxzv syndrome"),
            if n < 4 { "qxzv" } else { "regular" },
            usual(dice.random_range(20_000..90_000).to_string(), OUTLIERS[0]),
            usual(dice.random_range(0..900).to_string(), OUTLIERS[1]),
            usual(day(-dice.random_range(7000..20_000)), &format!("'{}'", OUTLIERS[2])),
            account(n),
            account(n) + 1,
        )
    };
    // One person's value on seven rows is still one person's.
    let invoice =
        |n: u32| format!("{n}, 'qxzv{0}01', 'qxzv{0}', {1}", word(n / 7), if n / 7 == 17 { 9_876_543 } else { n / 7 });
    let rows = [
        insert("members", (0..PEOPLE).map(member)),
        insert("invoices", (0..7 * 40).map(invoice)),
        insert("owners", (0..6).map(|n| format!("{n}, 'Qxzv{}'", word(n)))),
        insert("pets", (0..60).map(|n| format!("{n}, {}", n % 6))),
    ];
    Database::new(engine, &(schema + &rows.concat()))
}

#[test]
fn no_marker_gets_out() {
    for engine in ENGINES {
        let (source, target) = (planted(engine), Database::new(engine, ""));
        let model = source.folder.path().join("model.json");
        let from = format!("--from {} --create --seed 1", source.url);
        let outcomes = [
            seedbed(&["inspect", &source.url]),
            seedbed(&["learn", &source.url, "-o", model.to_str().unwrap(), "--json"]),
            target.seed(&format!("{from} --dry-run --json")),
            target.seed(&from),
        ];
        let mut texts: Vec<_> =
            outcomes.map(|outcome| outcome.succeeds()).map(|said| said.stdout + &said.stderr).into();
        texts.push(std::fs::read_to_string(model).unwrap());
        texts.push(format!("{:?}", target.contents()));
        let accounts = (0..PEOPLE).flat_map(|n| [account(n), account(n) + 1]).map(|number| number.to_string());
        for secret in OUTLIERS.into_iter().chain([MARKER]).map(String::from).chain(accounts) {
            for (place, text) in texts.iter().enumerate() {
                assert!(!text.to_lowercase().contains(&secret), "{engine:?}: {secret} is in output {place}");
            }
        }
        assert_eq!(target.count("members"), u64::from(PEOPLE));
        assert!(target.number("SELECT max(income) FROM members") < 100_000.0, "{engine:?}");
        assert!(target.share("members", "kind = 'regular'") > 0.9, "{engine:?}");
        assert_eq!(target.share("members", "c7 LIKE '%@example.%'"), 1.0, "{engine:?}");
    }
}

#[test]
fn what_is_kept_word_for_word_is_listed() {
    let source = planted(Engine::Sqlite);
    seedbed(&["inspect", &source.url]).succeeds().says("members.kind: regular");
    let preview = Database::new(Engine::Sqlite, "").seed(&format!("--from {} --create --dry-run --json", source.url));
    let summary = preview.succeeds().json();
    let kind = summary["kept"].as_array().unwrap().iter().find(|kept| kept["column"] == "kind").unwrap();
    assert_eq!(kind["values"], serde_json::json!(["regular"]));
}

#[test]
fn a_sensitive_number_does_not_pass_however_many_rows_hold_it() {
    let pay = |n: u32| format!("{n}, {}, {}", if n < 150 { 83_417 } else { 41_003 + n % 12 * 1_777 }, day(-9137));
    let source = Database::new(
        Engine::Sqlite,
        &format!(
            "CREATE TABLE payslips (id int PRIMARY KEY, salary int, birth_date date); {}",
            insert("payslips", (0..300).map(pay))
        ),
    );
    let made = source.lookalike("");
    assert!(made.share("payslips", "salary = 83417") < 0.02);
    assert!(made.share("payslips", &format!("birth_date = {}", day(-9137))) < 0.02);
    assert!(made.number("SELECT min(salary) FROM payslips") > 30_000.0);
}

#[test]
fn common_personal_values_are_known_by_their_spelling() {
    let columns = [
        ["Hauptstraße 12", "Via Roma 3"],
        ["SW1A 1AA", "K1A 0B1"],
        ["佐藤太郎", "鈴木花子"],
        ["jsmith", "mgarcia"],
        ["Maria''s iPhone", "Bob''s Pixel"],
        ["/home/zorblat", "/Users/quuxly"],
        ["Summer2024!", "Tr0ub4dor&3"],
        [r#"{"jsmith": 1}"#, r#"{"mgarcia": 1}"#],
        ["open", "in progress"],
    ];
    let names: Vec<_> = (0..columns.len()).map(|n| format!("c{n} text")).collect();
    let row = |n: usize| columns.map(|values| format!("'{}'", values[n % 2])).join(", ");
    let source = Database::new(
        Engine::Sqlite,
        &format!("CREATE TABLE t ({}); {}", names.join(", "), insert("t", (0..60).map(row))),
    );
    let model = std::fs::read_to_string(source.learn()).unwrap();
    let kept = columns
        .concat()
        .into_iter()
        .filter(|value| model.contains(value.replace("''", "'").trim_matches(['{', '}', '"', ':', ' ', '1'])));
    assert_eq!(kept.collect::<Vec<_>>(), ["open", "in progress"]);
}

#[test]
fn a_table_or_a_key_does_not_pass_for_how_it_is_named() {
    let moves = insert("mailbox_migrations", (0..40).map(|n| format!("{n}, '{MARKER}{n}@corp.test'")));
    let people = insert("users", (0..10).map(|n| n.to_string()));
    let key = |n: u32| if n.is_multiple_of(10) { MARKER } else { "theme" };
    let notes = insert("notes", (0..100).map(|n| format!(r#"{n}, {}, '{{"{}": 1, "Schmidt": 2}}'"#, n % 10, key(n))));
    let source = Database::new(Engine::Sqlite, &format!("CREATE TABLE mailbox_migrations (id int PRIMARY KEY, email text);
        CREATE TABLE users (id int PRIMARY KEY); CREATE TABLE notes (id int PRIMARY KEY, who int REFERENCES users, data json);
        {moves}; {people}; {notes}"));
    let profile = source.file("p.toml", "owner = false");
    let made = format!("{:?}", source.lookalike(&format!("--profile {profile}")).contents());
    assert!(!made.contains(MARKER) && !made.contains("Schmidt") && made.contains("theme"), "{made}");
}
