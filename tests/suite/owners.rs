//! What one tenant has stays out of a lookalike, however few the tenants are.

use rand::RngExt;

use crate::support::{Database, Engine, dice, insert, seedbed};

const SECRETS: [&str; 4] = ["heron", "QUOK-", "orchid_pilot", "7331"];

/// The first practice is large, and has a label, a prefix, a JSON key and a fee of its own. Visits name no practice.
fn practices(count: usize) -> Database {
    let (mut dice, [mut staff, mut visits]) = (dice(), [const { Vec::new() }; 2]);
    for practice in 1..=count {
        for _ in 0..if practice == 1 { 437 } else { 8 + practice } {
            staff.push(format!("{0}, {practice}, 'p{0}@real.test'", staff.len() + 1));
            for _ in 0..dice.random_range(1..5) {
                let (id, usual) = (visits.len() + 1, ["checkup", "urgent"][dice.random_range(0..2)]);
                let is_special = practice == 1 && dice.random_bool(0.5);
                let (label, fee) = if is_special { ("heron", 7331) } else { (usual, 5000) };
                let (prefix, key) = if practice == 1 { ("QUOK", r#", "orchid_pilot": 1"#) } else { ("VIS", "") };
                visits.push(format!(
                    r#"{id}, {}, '{label}', '{prefix}-{id:05}', {fee}, '{{"room": 1{key}}}'"#,
                    staff.len()
                ));
            }
        }
    }
    let schema = "CREATE TABLE plans (id int PRIMARY KEY); INSERT INTO plans VALUES (1), (2);
        CREATE TABLE practices (id int PRIMARY KEY, plan int NOT NULL REFERENCES plans);
        CREATE TABLE staff (id int PRIMARY KEY, practice int NOT NULL REFERENCES practices, email text);
        CREATE TABLE visits (id int PRIMARY KEY, staff int NOT NULL REFERENCES staff, label text, reference text, fee int, extra json);";
    let practices = insert("practices", (1..=count).map(|id| format!("{id}, {}", 1 + id % 2)));
    Database::new(
        Engine::Sqlite,
        &format!("{schema} {practices} {} {}", insert("staff", staff), insert("visits", visits)),
    )
}

fn leaked(made: &Database) -> Vec<&'static str> {
    let is_in = |secret: &&str| {
        made.count(&format!("visits WHERE instr(label || reference || extra, '{secret}') OR fee = '{secret}'")) > 3
    };
    SECRETS.into_iter().filter(is_in).collect()
}

#[test]
fn one_owners_values_and_size_stay_out_and_shared_ones_pass() {
    for count in [2, 12, 40] {
        let source = practices(count);
        let (made, model) = (source.lookalike(""), std::fs::read_to_string(source.learn()).unwrap());
        assert_eq!(leaked(&made), [""; 0], "{count}");
        assert!(SECRETS[..3].iter().all(|secret| !model.contains(secret)) && !model.contains(":7331"));
        assert!(made.number("SELECT max(n) FROM (SELECT count(*) n FROM staff GROUP BY practice)") < 300.0);
        let shared = made.count("visits WHERE label IN ('checkup', 'urgent') AND fee = 5000");
        assert_eq!(shared > 0, count > 2, "{count}");
        let inspection = seedbed(&["inspect", &source.url]).succeeds().says("Owners: practices.");
        inspection.says(if count > 2 { "visits.fee: 5000" } else { "owner = false" });
    }
}

#[test]
fn a_profile_names_the_owner_or_denies_it_and_the_report_finds_the_leak() {
    let source = practices(12);
    let report = |made: &Database| {
        let page = made.folder.path().join("report.html").display().to_string();
        seedbed(&["report", &source.url, &made.url, "-o", &page, "--json"]).json()
    };
    assert_eq!(report(&source.lookalike(""))["privacy"], 1.0);

    let denial = source.file("denial.toml", "owner = false");
    let made = source.lookalike(&format!("--profile {denial}"));
    assert_eq!(leaked(&made), SECRETS);
    let found = report(&made);
    let visits = found["tables"].as_array().unwrap().iter().find(|table| table["name"] == "visits").unwrap();
    let columns: Vec<_> =
        visits["owner_values"].as_array().unwrap().iter().map(|shared| &shared["columns"][0]).collect();
    assert_eq!(columns, ["label", "reference", "fee", "extra"]);
    assert!(found["privacy"].as_f64().unwrap() < 0.9);

    seedbed(&["inspect", &source.url, "--profile", &denial]).says("Owners: none").says("7331");
    seedbed(&["inspect", &source.url, "--profile", &source.file("plans.toml", "owner = 'plans'")])
        .says("Owners: plans.");
    seedbed(&["inspect", &source.url, "--profile", &source.file("slip.toml", "owner = 'practice'")])
        .exits(2)
        .says("practices");
}

#[test]
fn a_table_that_rows_cross_or_need_not_have_is_no_owner() {
    let mut dice = dice();
    let mut pick = |most: u32| dice.random_range(1..=most);
    let rows = [
        insert("members", (1..=60).map(|id| format!("{id}, {}, {}", pick(2), pick(2))).collect::<Vec<_>>()),
        insert("tools", (1..=60).map(|id| format!("{id}, {}", pick(2))).collect::<Vec<_>>()),
        insert(
            "loans",
            (1..=400).map(|id| format!("{id}, {}, {}, 'returned'", pick(60), pick(60))).collect::<Vec<_>>(),
        ),
    ];
    let schema = "CREATE TABLE depots (id int PRIMARY KEY); CREATE TABLE coaches (id int PRIMARY KEY);
        INSERT INTO depots VALUES (1), (2); INSERT INTO coaches VALUES (1), (2);
        CREATE TABLE members (id int PRIMARY KEY, depot int NOT NULL REFERENCES depots, coach int REFERENCES coaches);
        CREATE TABLE tools (id int PRIMARY KEY, depot int NOT NULL REFERENCES depots);
        CREATE TABLE loans (id int PRIMARY KEY, member int NOT NULL REFERENCES members, tool int NOT NULL REFERENCES tools, stage text);";
    let source = Database::new(Engine::Sqlite, &format!("{schema} {}", rows.concat()));
    assert_eq!(source.lookalike("").count("loans WHERE stage = 'returned'"), 400);
}

#[test]
fn a_tenant_column_needs_no_table() {
    let row = |id: u32| {
        format!(
            "{id}, {}, '{}'",
            if id.is_multiple_of(2) { 0 } else { id % 7 },
            if id.is_multiple_of(4) { "heron" } else { "usual" }
        )
    };
    let schema = "CREATE TABLE notes (id int PRIMARY KEY, tenant_id int, label text);";
    let made = Database::new(Engine::Sqlite, &format!("{schema} {}", insert("notes", (0..400).map(row)))).lookalike("");
    assert_eq!((made.count("notes WHERE label = 'heron'"), made.count("notes WHERE label = 'usual'") > 200), (0, true));
}

#[test]
fn an_owner_of_most_rows_leaves_the_others_format_and_not_its_count() {
    let row = |id: u32| {
        let (tenant, prefix, tags) = if id < 674 { (0, "ZQX", r#", "heron""#) } else { (1 + id % 24, "VIS", "") };
        format!(r#"{id}, {tenant}, '{prefix}-{id:06}', '["card"{tags}]'"#)
    };
    let schema = "CREATE TABLE visits (id int PRIMARY KEY, tenant_id int, ref_code text, tags json);";
    let source = Database::new(Engine::Sqlite, &format!("{schema} {}", insert("visits", (0..1300).map(row))));
    assert_eq!(source.lookalike("").count(r#"visits WHERE ref_code LIKE 'VIS-______' AND tags = '["card"]'"#), 1300);

    // Made-up codes start with three letters too, but not half of them with the same ones.
    let made = source.lookalike(&format!("--profile {}", source.file("denial.toml", "owner = false")));
    seedbed(&["report", &source.url, &made.url, "--min-score", "0"]).exits(3).says("ref_code");
}

#[test]
fn a_rare_family_size_is_averaged_and_a_common_one_stays() {
    let size = |order: u32| if order == 0 { 60 } else { 1 + order % 2 };
    let orders = insert("orders", (0..400).map(|id| format!("{id}, {}", id % 23)));
    let lines = insert("lines", (0..400).flat_map(|order| (0..size(order)).map(move |_| order.to_string())));
    let schema = "CREATE TABLE orders (id int PRIMARY KEY, tenant_id int); CREATE TABLE lines (o int NOT NULL REFERENCES orders);";
    let made = Database::new(Engine::Sqlite, &format!("{schema} {orders} {lines}")).lookalike("");
    let families = |test: &str| made.count(&format!("(SELECT count(*) n FROM lines GROUP BY o) WHERE {test}"));
    assert!(families("n > 30") == 0 && families("n = 2") > 180, "{}", families("n = 2"));
}
