//! Creation times, the rules of a living application, and `--advance`.

use crate::support::{Database, ENGINES, Engine, assert_near, day, insert, seedbed};

const STUDIOS: &str = include_str!("../../fixtures/sources/studios.sql");
const TIMED: [(&str, &str); 9] = [
    ("studios", "angelegt"),
    ("vertraege", "von"),
    ("mitglieder", "seit"),
    ("kurse", "angelegt"),
    ("buchungen", "zeitpunkt"),
    ("schritte", "zeitpunkt"),
    ("beitraege", "zeitpunkt"),
    ("protokoll", "zeitpunkt"),
    ("dateien", "zeitpunkt"),
];
/// Each gives the rows that break a rule of the source.
const FAULTS: [&str; 19] = [
    "mitglieder m JOIN studios s ON s.id = studio_id WHERE seit < angelegt",
    "buchungen b JOIN mitglieder m ON m.id = mitglied_id WHERE zeitpunkt < seit OR zeitpunkt > entfernt OR m.studio_id <> b.studio_id",
    "buchungen b JOIN kurse k ON k.id = kurs_id WHERE zeitpunkt < angelegt OR k.studio_id <> b.studio_id",
    "buchungen b JOIN kurse k ON k.id = kurs_id WHERE round(preis / listenpreis, 2) NOT IN (1, 0.9, 0.75)",
    "buchungen WHERE jahr <> extract(year FROM zeitpunkt AT TIME ZONE 'UTC')",
    "(SELECT nummer <> row_number() OVER (PARTITION BY studio_id, jahr ORDER BY id) bad FROM buchungen) x WHERE bad",
    "buchungen WHERE (stand IN ('besucht', 'abgesagt')) <> (beendet IS NOT NULL)",
    "buchungen b LEFT JOIN (SELECT DISTINCT ON (buchung_id) * FROM schritte ORDER BY buchung_id, id DESC) s ON buchung_id = b.id
     WHERE stand IS DISTINCT FROM nachher OR beendet <> s.zeitpunkt",
    "(SELECT *, lag(nachher) OVER (PARTITION BY buchung_id ORDER BY zeitpunkt, id) was FROM schritte) x WHERE vorher IS DISTINCT FROM was
     OR concat(was, '>', nachher) NOT IN ('>angefragt', 'angefragt>bestaetigt', 'angefragt>abgesagt', 'bestaetigt>besucht')",
    "kurse k WHERE offene <> (SELECT count(*) FROM buchungen WHERE kurs_id = k.id AND beendet IS NULL)",
    "buchungen b LEFT JOIN (SELECT buchung_id, count(*) n FROM beitraege GROUP BY 1) c ON buchung_id = b.id WHERE beitraege <> coalesce(n, 0)",
    "buchungen b LEFT JOIN (SELECT buchung_id, sum(betrag) n FROM raten GROUP BY 1) r ON buchung_id = b.id WHERE preis IS DISTINCT FROM n",
    "beitraege b JOIN beitraege p ON p.id = b.antwort_auf WHERE p.buchung_id <> b.buchung_id OR p.zeitpunkt > b.zeitpunkt",
    "vertraege a JOIN vertraege b USING (studio_id) WHERE a.id < b.id AND daterange(a.von, a.bis) && daterange(b.von, b.bis)",
    "studios s WHERE (SELECT count(*) FROM vertraege WHERE studio_id = s.id AND bis IS NULL) <> 1",
    "protokoll WHERE (art = 'buchung') <> (daten ? 'kanal') OR (art = 'anmeldung') <> (daten ? 'versuche')",
    "protokoll p LEFT JOIN buchungen b ON b.id = (daten->>'buchungen_id')::int WHERE daten->>'buchungen_id' IS NOT NULL
     AND b.studio_id IS DISTINCT FROM p.studio_id",
    "dateien d LEFT JOIN mitglieder m ON bezug_type = 'Mitglieder' AND m.id = bezug_id
     LEFT JOIN buchungen b ON bezug_type = 'Buchungen' AND b.id = bezug_id
     WHERE d.studio_id IS DISTINCT FROM coalesce(m.studio_id, b.studio_id) OR d.zeitpunkt < coalesce(seit, b.zeitpunkt)",
    "tarife WHERE (kuerzel, preis) NOT IN (('klein', 19), ('mittel', 49), ('gross', 99))",
];

fn out_of_order(table: &str, time: &str) -> String {
    format!("(SELECT {time} < lag({time}) OVER (ORDER BY id) AS bad FROM {table}) x WHERE bad")
}

#[track_caller]
fn assert_keeps_rules(database: &Database, today: &str) {
    let of_times =
        TIMED.iter().flat_map(|(table, time)| [out_of_order(table, time), format!("{table} WHERE {time} > '{today}'")]);
    let faults = of_times.chain(FAULTS.map(String::from)).map(|rows| (database.count(&rows), rows));
    assert_eq!(Vec::from_iter(faults.filter(|(count, _)| *count > 0)), []);
}

#[test]
fn a_lookalike_keeps_time_and_rules_whatever_the_names_and_then_advances() {
    let source = Database::new(Engine::Postgres, STUDIOS);
    assert_keeps_rules(&source, "2025-06-02");
    let (model, target) = (source.learn(), Database::new(Engine::Postgres, ""));
    target.seed(&format!("--from {} --create-all --seed 1 --now 2025-06-02", source.url)).succeeds();
    assert_keeps_rules(&target, "2025-06-02");
    for (rows, condition) in [
        ("buchungen", "extract(hour FROM zeitpunkt AT TIME ZONE 'UTC') BETWEEN 17 AND 20"),
        ("buchungen", "zeitpunkt > '2025-03-01'"),
        ("schritte", "zeitpunkt > '2025-03-01'"),
        ("beitraege", "antwort_auf IS NULL"),
        ("mitglieder", "zahlweise = 'LASTSCHRIFT BANKEINZUG'"),
        ("mitglieder m", "EXISTS (SELECT FROM dateien WHERE bezug_type = 'Mitglieder' AND bezug_id = m.id)"),
    ] {
        assert_near(target.share(rows, condition), source.share(rows, condition), 0.06);
    }
    seedbed(&["report", &source.url, &target.url, "--min-score", "0.8"]).succeeds();

    let advance = format!("--from {model} --advance 2w --seed 1 --now 2025-06-16");
    target.seed(&advance).succeeds().never_says("triggers made").never_says("already have");
    assert_keeps_rules(&target, "2025-06-16");
    for table in ["buchungen", "schritte", "beitraege"] {
        let gained =
            |database: &Database, since: &str| database.count(&format!("{table} WHERE zeitpunkt >= '{since}'")) as f64;
        assert_near(gained(&target, "2025-06-02") / gained(&source, "2025-05-26") / 2.0, 1.0, 0.2);
    }
    let under_old = "schritte s JOIN buchungen b ON b.id = buchung_id WHERE s.zeitpunkt >= '2025-06-02' AND b.zeitpunkt < '2025-06-02'";
    assert!(target.count(under_old) > 10);
    assert!(
        target.count(
            "vertraege JOIN studios s ON s.id = studio_id WHERE von >= '2025-06-02' AND angelegt < '2025-06-02'"
        ) > 3
    );
    target.seed(&advance).succeeds().says("already have rows in the time");
}

#[test]
fn the_report_fails_rows_that_ignore_time_and_names_the_causes() {
    let (source, target) = (Database::new(Engine::Postgres, STUDIOS), Database::new(Engine::Postgres, STUDIOS));
    for (table, time) in
        [("buchungen", "zeitpunkt"), ("mitglieder", "seit"), ("schritte", "zeitpunkt"), ("beitraege", "zeitpunkt")]
    {
        target.query(&format!("UPDATE {table} SET {time} = timestamptz '2023-12-01' + random() * interval '500 days'"));
    }
    let report = seedbed(&["report", &source.url, &target.url, "--json"]).succeeds();
    assert!(report.json()["likeness"].as_f64() < Some(0.8));
    report.says("id rises with zeitpunkt is broken").says("mitglied_id.seit is broken").says("lie in other months");
}

#[test]
fn without_a_source_rows_follow_their_parents_in_order_and_do_not_drift() {
    let link = |level: u32| {
        format!(
            "CREATE TABLE t{level} (id int PRIMARY KEY, up_id int NOT NULL, user_id int NOT NULL, created_at timestamp NOT NULL,
             FOREIGN KEY (up_id) REFERENCES t{} (id), FOREIGN KEY (user_id) REFERENCES users (id));",
            level - 1
        )
    };
    let roots = "CREATE TABLE users (id int PRIMARY KEY, email varchar(99), created_at timestamp NOT NULL, deleted_at timestamp NULL);
                 CREATE TABLE t0 (id int PRIMARY KEY, created_at timestamp NOT NULL);";
    for engine in ENGINES {
        let database = Database::new(engine, &(roots.to_owned() + &(1..=6).map(link).collect::<String>()));
        database.seed("--rows 400 --now 2025-01-01").succeeds();
        for level in 1..=6 {
            let joined = format!("t{level} c JOIN t{} p ON p.id = c.up_id JOIN users u ON u.id = c.user_id", level - 1);
            let fault = "c.created_at < p.created_at OR c.created_at < u.created_at OR c.created_at > u.deleted_at OR c.created_at > '2025-01-02'";
            assert_eq!(database.count(&format!("{joined} WHERE {fault}")), 0, "{engine:?} t{level}");
            assert_eq!(database.count(&out_of_order(&format!("t{level}"), "created_at")), 0, "{engine:?} t{level}");
        }
        let recent = |table: &str| database.share(table, "created_at > '2024-10-01'");
        assert!(recent("t6") < recent("t1") + 0.25, "{engine:?}: {} after {}", recent("t6"), recent("t1"));
    }
}

#[test]
fn a_count_that_a_trigger_keeps_ends_right() {
    let tables = "CREATE TABLE posts (id int PRIMARY KEY, likes int NOT NULL);
                  CREATE TABLE votes (id int PRIMARY KEY, post_id int NOT NULL, FOREIGN KEY (post_id) REFERENCES posts (id));";
    let update = "UPDATE posts SET likes = likes + 1 WHERE id = NEW.post_id";
    for engine in ENGINES {
        let trigger = match engine {
            Engine::Postgres => format!(
                "CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {update}; RETURN NULL; END $$;
                 CREATE TRIGGER bump AFTER INSERT ON votes FOR EACH ROW EXECUTE FUNCTION bump()"
            ),
            Engine::Sqlite => format!("CREATE TRIGGER bump AFTER INSERT ON votes BEGIN {update}; END"),
            _ => format!("CREATE TRIGGER bump AFTER INSERT ON votes FOR EACH ROW {update}"),
        };
        let database = Database::new(engine, &format!("{tables}{trigger}"));
        // The second run learns the count from the rows of the first.
        for run in 1..=2 {
            database.seed("--rows posts=80 --rows votes=300").succeeds();
            assert_eq!(
                database.count("posts p WHERE likes <> (SELECT count(*) FROM votes WHERE post_id = p.id)"),
                0,
                "{engine:?}"
            );
            assert_eq!(database.count("votes"), 300 * run);
        }
    }
}

#[test]
fn every_engine_advances_dates_and_keeps_counts() {
    let tables = "CREATE TABLE shelves (id int PRIMARY KEY, built date NOT NULL, items int NOT NULL);
                  CREATE TABLE goods (id int PRIMARY KEY, shelf_id int NOT NULL, stocked date NOT NULL, FOREIGN KEY (shelf_id) REFERENCES shelves (id));";
    let mut goods: Vec<_> = (0..300)
        .flat_map(|shelf| (0..shelf % 6).map(move |good| (shelf + good * 7 + shelf * good % 5, shelf)))
        .collect();
    goods.retain(|(stocked, _)| *stocked < 300);
    goods.sort_unstable();
    let shelf = |id: i64| format!("{id}, {}, {}", day(id), goods.iter().filter(|(_, shelf)| *shelf == id).count());
    let good = |(id, (stocked, shelf)): (usize, &(i64, i64))| format!("{id}, {shelf}, {}", day(*stocked));
    let rows = insert("shelves", (0..300).map(shelf)) + &insert("goods", goods.iter().enumerate().map(good));
    for engine in ENGINES {
        let source = Database::new(engine, &format!("{tables}{rows}"));
        let target = source.lookalike("");
        target.seed(&format!("--from {} --advance 30d --now {}", source.url, day(330).trim_matches('\''))).succeeds();
        assert_near(target.count("shelves") as f64, 330.0, 4.0);
        assert_eq!(
            target.count("shelves s WHERE items <> (SELECT count(*) FROM goods WHERE shelf_id = s.id)"),
            0,
            "{engine:?}"
        );
        assert_eq!(target.count("goods JOIN shelves s ON s.id = shelf_id WHERE stocked < built"), 0);
        assert!(
            target.count(&format!(
                "goods JOIN shelves s ON s.id = shelf_id WHERE stocked >= {0} AND built < {0}",
                day(300)
            )) > 5
        );
    }
}

#[test]
fn advancing_needs_a_source_with_times_and_a_length() {
    let source = Database::new(
        Engine::Sqlite,
        &format!("CREATE TABLE t (n int);{}", insert("t", (0..50).map(|n| n.to_string()))),
    );
    let target = source.lookalike("");
    target
        .seed(&format!("--from {} --advance 1d", source.url))
        .exits(2)
        .says("no table of the source has a creation time");
    target.seed(&format!("--from {} --advance soon", source.url)).exits(2).says("such as 12h, 1d or 2w");
    target.seed("--advance 1d").exits(2).says("--from");
    assert_eq!(target.count("t"), 50);
}

#[test]
fn a_lookup_row_that_one_owner_has_is_not_copied() {
    let own = "INSERT INTO tarife VALUES (4, 'sonderpreis-wolkenstein', 7); UPDATE vertraege SET tarif_id = 4 WHERE studio_id = 1;";
    let target = Database::new(Engine::Postgres, &format!("{STUDIOS}{own}")).lookalike("--only vertraege");
    assert_eq!(target.column("SELECT kuerzel FROM tarife WHERE id < 4 ORDER BY id"), ["klein", "mittel", "gross"]);
    assert_eq!((target.count("tarife"), target.count("tarife WHERE kuerzel LIKE '%wolken%' OR preis = 7")), (4, 0));
}

#[test]
fn a_day_that_is_added_twice_to_a_column_of_dates_is_a_warning() {
    let sql = "CREATE TABLE visits (id integer PRIMARY KEY, created_on date NOT NULL);
        WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 600)
        INSERT INTO visits SELECT id, date('2025-11-01', (id / 10) || ' days') FROM n";
    let source = Database::new(Engine::Sqlite, sql);
    let target = source.lookalike("");
    let advance = |now: &str| target.seed(&format!("--from {} --advance 1d --now {now}", source.url));
    advance("2026-01-07").succeeds().never_says("already have");
    advance("2026-01-08").succeeds().never_says("already have");
    advance("2026-01-08").succeeds().says("already have rows in the time");
}
