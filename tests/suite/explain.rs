//! `seedbed plan --explain` prints what would be run.

use crate::support::{Database, ENGINES, seedbed};

#[test]
fn each_table_has_its_layout_and_operations_in_order() {
    for engine in ENGINES {
        let database = Database::new(
            engine,
            "CREATE TABLE shops (id int PRIMARY KEY, email varchar(80) NOT NULL);
            CREATE TABLE sales (id int PRIMARY KEY, shop int NOT NULL, twice int NOT NULL, amount int NOT NULL,
                FOREIGN KEY (shop) REFERENCES shops (id), CONSTRAINT positive CHECK (amount > 0))",
        );
        let profile = database.file("p.toml", "[tables.sales]\nrows = 7\ncolumns.twice.expr = 'amount * 2'");
        let outcome = seedbed(&["plan", &database.url, "--explain", "--profile", &profile]).succeeds();
        let lines: Vec<_> =
            outcome.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        let expected = [
            "shops: 100 rows, phase 1",
            "Layout no parents",
            "Count id",
            "Draw email: item email",
            "Unique id",
            "sales: 7 rows, phase 2",
            "Layout families under shop -> shops",
            "CopyParentKey shop -> shops",
            "Draw amount",
            "Draw twice: from",
            "Check positive",
        ];
        let mut rest = lines.iter();
        assert!(expected.iter().all(|start| rest.any(|line| line.starts_with(start))), "{}", outcome.stdout);
        assert_eq!(database.count("shops"), 0);
    }
}
