//! Rules that only a source's rows show hold in every row of its lookalike.

use rand::RngExt;

use crate::support::{Database, ENGINES, Engine, day, dice, insert};

const SCHEMA: &str = "
    CREATE TABLE shops (id int PRIMARY KEY);
    CREATE TABLE clerks (id int PRIMARY KEY, shop int NOT NULL, FOREIGN KEY (shop) REFERENCES shops (id));
    CREATE TABLE customers (id int PRIMARY KEY, shop int NOT NULL, joined date, city varchar(20), country varchar(20),
        kind varchar(10), badge int, FOREIGN KEY (shop) REFERENCES shops (id));
    CREATE TABLE contracts (id int PRIMARY KEY, customer int NOT NULL, is_main int,
        FOREIGN KEY (customer) REFERENCES customers (id));
    CREATE TABLE orders (id int PRIMARY KEY, customer int NOT NULL, clerk int NOT NULL, placed date, shipped date,
        land varchar(20), total decimal(10, 2), items int,
        FOREIGN KEY (customer) REFERENCES customers (id), FOREIGN KEY (clerk) REFERENCES clerks (id));
    CREATE TABLE parts (id int PRIMARY KEY, sale int NOT NULL, place int, quantity int, price decimal(8, 2),
        amount decimal(10, 2), FOREIGN KEY (sale) REFERENCES orders (id));
    CREATE TABLE notes (id int PRIMARY KEY, order_id int);";

const SALES: &str = "orders o JOIN customers c ON c.id = o.customer JOIN clerks k ON k.id = o.clerk";

/// Each as its name and the rows that break it.
const RULES: [(&str, &str); 14] = [
    ("order in a row", "orders WHERE shipped < placed"),
    ("order across a key", "{SALES} WHERE placed < joined"),
    ("arithmetic", "parts WHERE abs(amount - quantity * price) > 0.001"),
    ("a copy of the parent", "{SALES} WHERE land <> country"),
    ("determination", "customers a JOIN customers b ON a.city = b.city AND a.country <> b.country"),
    ("a total", "orders o WHERE abs(total - (SELECT sum(amount) FROM parts WHERE sale = o.id)) > 0.001"),
    ("a count", "orders o WHERE items <> (SELECT count(*) FROM parts WHERE sale = o.id)"),
    ("a child for every parent", "orders WHERE id NOT IN (SELECT sale FROM parts)"),
    ("exactly one of a kind", "(SELECT 1 AS one FROM contracts GROUP BY customer HAVING sum(is_main) <> 1) families"),
    ("one kind of parent", "contracts JOIN customers c ON c.id = customer WHERE kind <> 'business'"),
    (
        "numbering",
        "(SELECT 1 AS one FROM parts GROUP BY sale HAVING max(place) <> count(*) OR count(DISTINCT place) <> count(*)) families",
    ),
    ("undeclared uniqueness", "customers a JOIN customers b ON a.badge = b.badge AND a.id < b.id"),
    ("an undeclared reference", "notes WHERE order_id NOT IN (SELECT id FROM orders)"),
    ("two paths to one ancestor", "{SALES} WHERE c.shop <> k.shop"),
];

fn trade(engine: Engine) -> Database {
    trade_in(8, engine)
}

fn trade_in(shops: i32, engine: Engine) -> Database {
    let places = [("Lyon", "France"), ("Paris", "France"), ("Graz", "Austria"), ("Porto", "Portugal")];
    let (mut dice, [mut customers, mut contracts, mut orders, mut parts]) = (dice(), [const { Vec::new() }; 4]);
    for customer in 1..=300 {
        let (shop, joined, (city, country)) =
            (dice.random_range(0..shops), dice.random_range(0..900), places[dice.random_range(0..4)]);
        let (is_business, badge) = (dice.random_bool(0.4), 100 + customer * 389 % 1009);
        let kind = if is_business { "business" } else { "private" };
        customers.push(format!("{customer}, {shop}, {}, '{city}', '{country}', '{kind}', {badge}", day(joined)));
        for turn in (0..dice.random_range(1..5)).filter(|_| is_business) {
            contracts.push(format!("{}, {customer}, {}", contracts.len() + 1, u8::from(turn == 0)));
        }
        for _ in 0..dice.random_range(0..6) {
            let (order, placed, items) =
                (orders.len() + 1, joined + dice.random_range(0..400), dice.random_range(1..6));
            let mut total = 0.0;
            for place in 1..=items {
                let (quantity, price) = (dice.random_range(1..9), f64::from(dice.random_range(4..400)) / 4.0);
                let amount = f64::from(quantity) * price;
                total += amount;
                parts.push(format!("{}, {order}, {place}, {quantity}, {price}, {amount}", parts.len() + 1));
            }
            // Real data has a few bad rows.
            let shipped = placed + if order % 400 == 0 { -30 } else { dice.random_range(0..10) };
            let clerk = shop * 3 + dice.random_range(0..3);
            orders.push(format!(
                "{order}, {customer}, {clerk}, {}, {}, '{country}', {total}, {items}",
                day(placed),
                day(shipped)
            ));
        }
    }
    let rows = [
        insert("shops", (0..shops).map(|shop| shop.to_string())),
        insert("clerks", (0..3 * shops).map(|clerk| format!("{clerk}, {}", clerk / 3))),
        insert("customers", customers),
        insert("contracts", contracts),
        insert("notes", (1..200).map(|note| format!("{note}, {}", dice.random_range(1..=orders.len())))),
        insert("orders", orders),
        insert("parts", parts),
    ];
    Database::new(engine, &(SCHEMA.to_owned() + &rows.concat()))
}

#[track_caller]
fn assert_rules_hold(made: &Database) {
    let offenders = RULES.map(|(name, from)| (name, made.count(&from.replace("{SALES}", SALES))));
    let broken: Vec<_> = offenders.iter().filter(|(_, rows)| *rows > 0).collect();
    assert!(broken.is_empty(), "{:?}: {broken:?}", made.engine);
}

#[test]
fn every_kind_of_rule_is_found_and_kept() {
    for engine in ENGINES {
        let source = trade(engine);
        let made = source.lookalike("--scale 2");
        assert_eq!(made.count("parts"), 2 * source.count("parts"));
        assert_rules_hold(&made);
    }
}

#[test]
fn a_sample_takes_whole_families() {
    assert_rules_hold(&trade(Engine::Sqlite).lookalike("--sample 600"));
}

#[test]
fn a_difference_stays_within_its_bounds() {
    let made = trade(Engine::Postgres).lookalike("");
    assert_eq!(made.count("orders WHERE shipped - placed > 9"), 0);
}

#[test]
fn chance_makes_no_rule() {
    let mut dice = dice();
    let row = |id| format!("{id}, {}, {}", dice.random_range(0..1000), dice.random_range(0..1000));
    let rows = insert("pairs", (0..400).map(row));
    let made = Database::new(Engine::Sqlite, &format!("CREATE TABLE pairs (id int PRIMARY KEY, a int, b int); {rows}"))
        .lookalike("--scale 5");
    crate::support::assert_near(made.share("pairs", "a < b"), 0.5, 0.06);
}

#[test]
fn rules_that_hold_no_value_are_kept_under_too_few_owners() {
    let made = trade_in(4, Engine::Sqlite).lookalike("");
    for (name, breakers) in &RULES[..8] {
        assert_eq!(made.count(&breakers.replace("{SALES}", SALES)), 0, "{name}");
    }
}
