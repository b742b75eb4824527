//! A lookalike keeps dependence, fan-out, rhythms, formats and nested structure.

use crate::support::insert;
use crate::support::{Database, Engine, assert_near};

/// The SQL may call `random()`.
fn source(sql: &str) -> Database {
    Database::new(Engine::Postgres, &format!("SELECT setseed(0.5); {sql}"))
}

#[test]
fn columns_depend_on_one_another_and_on_their_parents() {
    let made = source(
        "CREATE TABLE firms (id int PRIMARY KEY, tier text, staff int);
         CREATE TABLE deals (id serial PRIMARY KEY, firm int NOT NULL REFERENCES firms, worth numeric(10, 2),
             rebate numeric(8, 2), closed timestamp, reason text);
         INSERT INTO firms SELECT n, CASE WHEN n % 4 = 0 THEN 'large' ELSE 'small' END,
             CASE WHEN n % 4 = 0 THEN 500 ELSE 10 END * (1 + random()) FROM generate_series(1, 600) n;
         INSERT INTO deals (firm, worth, rebate, closed)
             SELECT id, staff * (5 + random()), CASE WHEN random() < 0.7 THEN 0 ELSE 50 * random() END,
                 CASE WHEN random() < 0.8 THEN timestamp '2024-01-01 09:00' + random() * interval '8 hours'
                     + (7 * floor(random() * 50) + floor(random() * 5)) * interval '1 day' END
             FROM firms, generate_series(1, CASE WHEN tier = 'large' THEN 12 ELSE id % 3 END);
         UPDATE deals SET reason = 'lost' WHERE closed IS NULL",
    )
    .lookalike("");
    let deals = "deals JOIN firms f ON f.id = firm";
    assert!(made.share("firms", "(tier = 'large') = (staff > 100)") > 0.97);
    assert!(made.number(&format!("SELECT corr(worth, staff) FROM {deals}")) > 0.9);
    assert_near(made.share(deals, "tier = 'large'"), 0.8, 0.03);
    assert_near(made.share("firms", "id NOT IN (SELECT firm FROM deals)"), 0.25, 0.02);
    assert_near(made.share("deals", "rebate = 0"), 0.7, 0.04);
    assert!(made.share("deals", "(closed IS NULL) = (reason IS NOT NULL)") > 0.99);
    let closed = "(SELECT * FROM deals WHERE closed IS NOT NULL) closed";
    assert!(
        made.share(closed, "extract(isodow FROM closed) <= 5 AND extract(hour FROM closed) BETWEEN 9 AND 16") > 0.97
    );
}

#[test]
fn a_tree_keeps_its_depth_and_branching() {
    let made = source(
        "CREATE TABLE nodes (id int PRIMARY KEY, above int REFERENCES nodes);
         INSERT INTO nodes SELECT n, CASE WHEN n > 0 THEN (n - 1) / 4 END FROM generate_series(0, 340) n",
    )
    .lookalike("");
    let levels = made.column(
        "WITH RECURSIVE walk AS (SELECT id, 1 AS depth FROM nodes WHERE above IS NULL
             UNION ALL SELECT nodes.id, depth + 1 FROM nodes JOIN walk ON above = walk.id)
         SELECT count(*) FROM walk GROUP BY depth ORDER BY depth",
    );
    assert_eq!(levels, ["1", "4", "16", "64", "256"]);
    assert_eq!(made.column("SELECT DISTINCT count(*) FROM nodes WHERE above IS NOT NULL GROUP BY above"), ["4"]);
}

#[test]
fn codes_text_arrays_and_documents_keep_their_shape() {
    let made = source(
        "CREATE TABLE bills (id int PRIMARY KEY, number text, remarks text, tags text[], details jsonb,
             first_name text, last_name text, email text);
         INSERT INTO bills SELECT n, 'INV-' || 1000 + n, repeat('mumble ' || n || ' ', 20),
             CASE WHEN n % 2 = 0 THEN ARRAY['new'] ELSE ARRAY['paid', 'late'] END,
             jsonb_build_object('theme', CASE WHEN n % 4 = 0 THEN 'dark' ELSE 'light' END,
                 'limits', jsonb_build_object('seats', n % 40), 'scores', jsonb_build_array(n, n + 1)),
             'A' || md5(n::text), 'B' || md5(n::text), n || '@real.test'
         FROM generate_series(1, 400) n",
    )
    .lookalike("");
    assert_eq!(made.share("bills", r"number ~ '^INV-\d{4}$'"), 1.0);
    assert!(made.share("bills", "number = 'INV-' || 1000 + id") < 0.02);
    assert_near(made.number("SELECT avg(length(remarks)) FROM bills"), 214.0, 25.0);
    assert_eq!(made.count("bills WHERE remarks LIKE '%mumble%'"), 0);
    assert_near(made.share("bills", "tags = ARRAY['new']"), 0.5, 0.05);
    assert_near(made.share("bills", "details ->> 'theme' = 'dark'"), 0.25, 0.07);
    let is_shaped =
        "(details #>> '{limits,seats}')::int BETWEEN 0 AND 39 AND jsonb_array_length(details -> 'scores') = 2";
    assert_eq!(made.share("bills", is_shaped), 1.0);
    assert_eq!(
        made.share("bills", "email LIKE '%' || regexp_replace(lower(last_name), '[^a-z]', '', 'g') || '%'"),
        1.0
    );
}

#[test]
fn a_crowded_key_does_not_push_a_year_out_of_its_range() {
    let season =
        |n: u32| format!("{}, 'T{}{}', {}", 1950 + n / 12, n % 12, char::from(b'A' + (n % 12) as u8), 1 + n % 12);
    let source = Database::new(Engine::Sqlite, &format!("CREATE TABLE clubs (id int PRIMARY KEY);
        CREATE TABLE seasons (year int, code varchar(4), club int NOT NULL REFERENCES clubs, PRIMARY KEY (year, code)); {}{}",
insert("clubs", (1..=12).map(|n| n.to_string())), insert("seasons", (0..720).map(season))));
    let made = source.lookalike("--rows seasons=1500");
    assert_eq!(made.count("seasons WHERE year BETWEEN 1940 AND 2020"), 1500);
}

#[test]
fn a_crowded_key_moves_a_row_to_another_parent_before_it_invents_a_label() {
    let rounds = ["final", "semifinal", "opener", "replay"];
    let games = (0..400).filter(|game| game % 9 > 0);
    let rows = [
        insert("clubs", (0..1000).map(|club| format!("{}, {}", club / 10, club % 10))),
        insert("games", games.map(|game| format!("{}, {}, '{}'", game / 4, game * 7 % 10, rounds[game % 4]))),
    ];
    let schema = "CREATE TABLE clubs (season int, club int, PRIMARY KEY (season, club));
        CREATE TABLE games (season int, club int NOT NULL, round text, PRIMARY KEY (season, round), FOREIGN KEY (season, club) REFERENCES clubs);";
    let made = Database::new(Engine::Sqlite, &format!("{schema}{}", rows.concat())).lookalike("");
    assert_eq!([made.count("games"), made.count("(SELECT DISTINCT round FROM games)")], [355, 4]);
}
