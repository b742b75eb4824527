//! Totals of a lookalike that depend on one another, and on the keys around them.

use crate::support::{Database, Engine};

fn source(sql: &str) -> Database {
    Database::new(Engine::Postgres, &format!("SELECT setseed(0.1); {sql}"))
}

#[test]
fn a_payment_is_for_the_sum_of_its_bills_lines_and_is_summed_in_turn() {
    let made = source(
        "CREATE TABLE bills (id int PRIMARY KEY, owed int NOT NULL, settled int NOT NULL DEFAULT 0);
        CREATE TABLE a_payments (id serial PRIMARY KEY, bill int NOT NULL REFERENCES bills, amount int NOT NULL);
        CREATE TABLE lines (id serial PRIMARY KEY, bill int NOT NULL REFERENCES bills, price int NOT NULL);
        INSERT INTO bills SELECT n, 0 FROM generate_series(1, 600) n;
        INSERT INTO lines (bill, price) SELECT id, 100 + random() * 9000 FROM bills, generate_series(1, 3) n WHERE n = 1 OR random() < 0.15 + 0 * id;
        UPDATE bills SET owed = (SELECT sum(price) FROM lines WHERE bill = bills.id);
        INSERT INTO a_payments (bill, amount) SELECT id, owed FROM bills WHERE random() < 0.8;
        UPDATE bills SET settled = owed WHERE id IN (SELECT bill FROM a_payments)",
    )
    .lookalike("");
    let broken = [
        "bills WHERE owed <> (SELECT sum(price) FROM lines WHERE bill = bills.id)",
        "a_payments JOIN bills ON bills.id = bill WHERE amount <> owed",
        "bills WHERE settled <> (SELECT coalesce(sum(amount), 0) FROM a_payments WHERE bill = bills.id)",
    ];
    assert_eq!(broken.map(|rows| made.count(rows)), [0; 3]);
    assert!(made.count("a_payments") > 400);
}

#[test]
fn a_balance_is_debits_less_credits_although_the_balances_of_a_firm_cancel_out() {
    let made = source(
        "CREATE TABLE firms (id int PRIMARY KEY);
        CREATE TABLE accounts (id int PRIMARY KEY, firm int NOT NULL REFERENCES firms, balance numeric(12, 2) NOT NULL);
        CREATE TABLE postings (id serial PRIMARY KEY, account int NOT NULL REFERENCES accounts, inflow numeric(12, 2) NOT NULL,
            outflow numeric(12, 2) NOT NULL);
        INSERT INTO firms SELECT generate_series(0, 39);
        INSERT INTO accounts SELECT n, n / 4, 0 FROM generate_series(0, 159) n;
        INSERT INTO postings (account, inflow, outflow) SELECT n % 40 * 4 + floor(random() * 4), amount * side, amount * (1 - side)
        FROM (SELECT n, round((1 + random() * 900)::numeric, 2) AS amount FROM generate_series(1, 800) n) moves, generate_series(0, 1) side;
        UPDATE accounts SET balance = (SELECT coalesce(sum(inflow - outflow), 0) FROM postings WHERE account = accounts.id)",
    )
    .lookalike("");
    let wrong = "accounts WHERE balance <> (SELECT coalesce(sum(inflow - outflow), 0) FROM postings WHERE account = accounts.id)";
    assert_eq!(made.count(wrong), 0);
}

#[test]
fn a_soft_deletion_ends_a_rows_visits_and_advancing_deletes_no_one() {
    let source = source(
        "CREATE TABLE guests (id int PRIMARY KEY, stays int NOT NULL DEFAULT 0, last_stay timestamp(0), created timestamp(0) NOT NULL,
            touched timestamp(0) NOT NULL, removed timestamp(0));
        CREATE TABLE stays (id serial PRIMARY KEY, guest int NOT NULL REFERENCES guests, created timestamp(0) NOT NULL);
        INSERT INTO guests (id, created, touched) SELECT n, at, at + (0.2 + random() * 0.8) * (timestamp '2026-01-01' - at)
        FROM generate_series(1, 900) n, LATERAL (SELECT timestamp '2025-03-01' + n * interval '8 hours' AS at) made;
        UPDATE guests SET removed = touched WHERE random() < 0.15;
        INSERT INTO stays (guest, created) SELECT id, created + random() * (coalesce(removed, '2026-01-01') - created) AS at
        FROM guests, generate_series(1, 5) n WHERE random() < 0.4 + 0 * n * id ORDER BY at;
        UPDATE guests SET (stays, last_stay) = (SELECT count(*), max(created) FROM stays WHERE guest = guests.id)",
    );
    let (made, removed) = (source.lookalike(""), "guests WHERE removed IS NOT NULL AND id <= 900");
    let before = made.count(removed);
    assert!(before.abs_diff(source.count(removed)) < 15, "{before}");
    made.seed(&format!("--from {} --advance 7d --now 2026-01-08 --seed 2", source.url)).succeeds();
    let miscounted = "guests WHERE stays <> (SELECT count(*) FROM stays WHERE guest = guests.id)";
    assert_eq!([removed, "guests WHERE last_stay > removed", miscounted].map(|rows| made.count(rows)), [before, 0, 0]);
}
