//! Unusual rows that the engine takes, and invalid ones that it refuses for the reason on their label.

use crate::export::export;
use crate::support::{Database, ENGINES, Engine, SHOP, assert_near};

#[test]
fn edge_makes_a_share_of_cells_unusual_and_leaves_keys_alone() {
    for engine in ENGINES {
        let (plain, rough) = (Database::new(engine, SHOP), Database::new(engine, SHOP));
        plain.seed("--rows 1000 --seed 1").succeeds();
        rough.seed("--rows 1000 --seed 1 --edge 0.2").succeeds();
        let [before, after] = [&plain, &rough].map(|shop| shop.column("SELECT last_name FROM customers ORDER BY id"));
        assert_near(
            before.iter().zip(&after).filter(|(before, after)| before != after).count() as f64 / 1000.0,
            0.2,
            0.04,
        );
        for wanted in ["", "O'Brien", "שלום", "👩‍👩‍👧 🎉"] {
            assert!(after.iter().any(|name| name == wanted), "{engine:?}: {wanted}");
        }
        for from in [
            "orders WHERE length(note) = 200",
            "products WHERE price = 999999.99",
            "customers WHERE birth_date = '2024-02-29'",
            "order_items WHERE quantity = 20",
        ] {
            assert!(rough.count(from) > 0, "{engine:?}: {from}");
        }
        assert_eq!((rough.count("orders WHERE id BETWEEN 1 AND 1000"), rough.orphans()), (1000, 0));
    }
}

const NAMED: &str = "
    CREATE TABLE teams (code varchar(4) NOT NULL, size smallint NOT NULL, CONSTRAINT team_key PRIMARY KEY (code), CONSTRAINT team_size CHECK (size BETWEEN 2 AND 9));
    CREATE TABLE users (id int NOT NULL, team varchar(4) NOT NULL, boss int, email varchar(50) NOT NULL, kind varchar(9) NOT NULL, joined date NOT NULL, left_on date,
        CONSTRAINT user_key PRIMARY KEY (id), CONSTRAINT one_email UNIQUE (email), CONSTRAINT kinds CHECK (kind IN ('a', 'b')),
        CONSTRAINT in_order CHECK (left_on > joined), CONSTRAINT long_enough CHECK (length(email) >= 6),
        CONSTRAINT in_team FOREIGN KEY (team) REFERENCES teams (code), CONSTRAINT has_boss FOREIGN KEY (boss) REFERENCES users (id))";

#[test]
fn each_invalid_row_is_refused_for_its_label() {
    for engine in ENGINES {
        let source = Database::new(engine, NAMED);
        let (options, mut labels) =
            ("--rows 30 --invalid 30 --seed 1 --now 2026-01-01", std::collections::BTreeSet::new());
        let (folder, target) =
            (export(&source, "sql", &format!("{options} --format sql")), source.lookalike("--rows 30"));
        for table in ["teams", "users"] {
            let script = std::fs::read_to_string(folder.join(format!("invalid/{table}.sql"))).unwrap();
            let rows: Vec<_> = script.split("-- ").filter_map(|row| row.split_once('\n')).collect();
            assert_eq!(rows.len(), 30);
            for (label, statement) in rows {
                let refusal = target.try_query(statement).expect_err(label).to_string().to_lowercase();
                let (head, column) = label.trim_end_matches(')').split_once(" (").unwrap_or((label, ""));
                let name = head.rsplit(' ').next().unwrap().to_lowercase();
                let signs = match head.split(' ').next().unwrap() {
                    "CHECK" => vec![name],
                    "UNIQUE" if engine == Engine::Sqlite => vec![format!("unique constraint failed: {table}.{column}")],
                    "FOREIGN" if engine == Engine::Sqlite => vec!["foreign key".into()],
                    "UNIQUE" | "FOREIGN" => vec![name],
                    "NOT" => vec![
                        format!("null value in column \"{column}\""),
                        format!("'{column}' cannot be null"),
                        format!("not null constraint failed: {table}.{column}"),
                    ],
                    _ => vec!["too long".into(), "out of range".into()],
                };
                assert!(signs.iter().any(|sign| refusal.contains(sign)), "{engine:?}: {label}: {refusal}");
                labels.insert(format!("{table} {label}"));
            }
        }
        assert!(
            labels
                .iter()
                .filter(|label| ["CHECK", "UNIQUE", "FOREIGN"].iter().any(|kind| label.contains(kind)))
                .count()
                == 9,
            "{labels:?}"
        );

        let teams = std::fs::read_to_string(export(&source, "csv", options).join("invalid/teams.csv")).unwrap();
        let sizes: Vec<_> = teams
            .lines()
            .filter(|line| line.ends_with("CHECK team_size"))
            .map(|line| line.split(',').nth(1).unwrap())
            .collect();
        assert!(
            teams.starts_with("code,size,_breaks\n")
                && !sizes.is_empty()
                && sizes.iter().all(|size| ["1", "10"].contains(size)),
            "{teams}"
        );
    }
}

#[test]
fn a_cycle_and_a_copied_lookup_get_invalid_rows_too() {
    let source = Database::new(Engine::Sqlite, "CREATE TABLE genres (id integer PRIMARY KEY, name text NOT NULL); INSERT INTO genres VALUES (1, 'Jazz'), (2, 'Rock');
        CREATE TABLE a (code text PRIMARY KEY, b text NOT NULL REFERENCES b, genre int REFERENCES genres); CREATE TABLE b (code text PRIMARY KEY, a text NOT NULL REFERENCES a)");
    let folder = export(&source, "out", "--rows a=9 --rows b=9 --invalid 4 --format jsonl");
    for table in ["genres", "a", "b"] {
        assert_eq!(
            std::fs::read_to_string(folder.join(format!("invalid/{table}.jsonl"))).unwrap().matches("_breaks").count(),
            4
        );
    }
}

#[test]
fn a_check_is_broken_by_a_listed_value_that_no_valid_row_has() {
    let source = Database::new(
        Engine::Sqlite,
        "CREATE TABLE loans (id integer PRIMARY KEY, state text NOT NULL CHECK (state IN ('out', 'back')), fine int NOT NULL,
           CONSTRAINT is_settled CHECK (state = 'back' OR fine IS NULL))",
    );
    let folder = export(&source, "out", "--rows 9 --invalid 9");
    let rows = std::fs::read_to_string(folder.join("invalid/loans.csv")).unwrap();
    assert!(rows.lines().any(|row| row.contains(",out,") && row.ends_with("is_settled")), "{rows}");
}
