//! Random schemas fill on every engine. Each CHECK is built around a row that is known to pass it.

use proptest::prelude::*;

use crate::support::{Database, ENGINES, Engine};

const ROWS: u64 = 25;

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Number(i64),
    Text(&'static str),
    Day(i64),
}

/// Smaller numbers make simpler schemas, so a failing one shrinks with them.
struct Dice(std::vec::IntoIter<u16>);

impl Dice {
    fn roll(&mut self, low: i64, high: i64) -> i64 {
        low + i64::from(self.0.next().unwrap_or(0)) * (high - low + 1) / (1 << 16)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.roll(0, choices.len() as i64 - 1) as usize].clone()
    }

    fn column(&mut self) -> (&'static str, Known) {
        match self.roll(0, 5) {
            0..=2 => {
                (self.pick(&["smallint", "int", "bigint", "decimal(9, 2)"]), Known::Number(self.roll(-3000, 3000)))
            }
            3 | 4 => (
                self.pick(&["varchar(12)", "varchar(60)"]),
                Known::Text(self.pick(&["oak-17", "AB", "it's here", "x_y%z"])),
            ),
            _ => ("date", Known::Day(self.roll(1950, 2060))),
        }
    }

    /// A condition that the known row meets.
    fn truth(&mut self, row: &[Known], depth: u8) -> String {
        let (index, other) = (self.roll(0, row.len() as i64 - 1) as usize, self.roll(0, row.len() as i64 - 1) as usize);
        let (c, d, slack) = (format!("c{index}"), format!("c{other}"), self.roll(0, 40));
        let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let atoms = match (row[index], row[other]) {
            _ if depth > 0 && self.roll(0, 1) == 1 => {
                let (first, second) = (self.truth(row, depth - 1), self.truth(row, depth - 1));
                vec![
                    format!("{first} AND {second}"),
                    format!("NOT {first} OR {second}"),
                    format!("{first} = {second}"),
                    // MySQL takes no bare CASE for a CHECK.
                    format!("CASE WHEN {first} THEN {second} ELSE 1 = 0 END = TRUE"),
                ]
            }
            (Known::Number(a), Known::Number(b)) if index != other => vec![
                format!("{c} + {d} = {}", a + b),
                format!("{c} - 2 * {d} BETWEEN {} AND {}", a - 2 * b - slack, a - 2 * b),
                format!("{c} {} {d}", if a < b { "<" } else { ">=" }),
            ],
            (Known::Number(a), _) => {
                vec![
                    format!("{c} BETWEEN {} AND {}", a - slack, a + 3),
                    format!("{c} IN ({a}, 7, {slack})"),
                    format!("abs({c}) >= {}", a.abs()),
                ]
            }
            (Known::Text(text), _) => vec![
                format!("{c} IN ({}, 'other')", quoted(text)),
                format!("length({c}) = {}", text.len()),
                format!("{c} LIKE {}", quoted(&format!("{}%", &text[..1]))),
                format!("{c} <> '' AND {c} = trim({c})"),
            ],
            (Known::Day(a), Known::Day(b)) if index != other => {
                vec![format!("{c} {} {d}", if a < b { "<" } else { ">=" })]
            }
            (Known::Day(year), _) => {
                vec![format!("{c} BETWEEN '{year}-01-01' AND '{year}-07-01'"), format!("{c} IS NOT NULL")]
            }
        };
        format!("({})", self.pick(&atoms))
    }

    fn schema(&mut self, engine: Engine) -> String {
        let keys: Vec<&[&str]> = (0..self.roll(2, 5))
            .map(|_| self.pick(&[&["int"][..], &["varchar(20)"], &["int", "varchar(9)"]]))
            .collect();
        let (mut tables, mut alterations) = (String::new(), String::new());
        for (table, key) in keys.iter().enumerate() {
            let names = |prefix: &str, count: usize| {
                (0..count).map(|part| format!("{prefix}{part}")).collect::<Vec<_>>().join(", ")
            };
            let mut columns: Vec<_> =
                key.iter().enumerate().map(|(part, ty)| format!("k{part} {ty} NOT NULL")).collect();
            let mut constraints = vec![format!("PRIMARY KEY ({})", names("k", key.len()))];
            let (types, row): (Vec<_>, Vec<_>) = (0..self.roll(1, 5)).map(|_| self.column()).unzip();
            columns.extend(
                types
                    .iter()
                    .enumerate()
                    .map(|(index, ty)| format!("c{index} {ty} {}", self.pick(&["NOT NULL", "NOT NULL", ""]))),
            );
            constraints.extend((0..self.roll(0, 3)).map(|_| format!("CHECK {}", self.truth(&row, 2))));
            for link in 0..self.roll(0, 2) {
                let (parent, required) = (self.roll(0, keys.len() as i64 - 1) as usize, self.pick(&["NOT NULL", ""]));
                let (prefix, width) = (format!("f{link}_"), keys[parent].len());
                columns.extend(
                    keys[parent].iter().enumerate().map(|(part, ty)| format!("{prefix}{part} {ty} {required}")),
                );
                constraints.extend(
                    self.pick(&[None, None, Some(""), Some(", c0")])
                        .map(|more| format!("UNIQUE ({}{more})", names(&prefix, width))),
                );
                let foreign =
                    format!("FOREIGN KEY ({}) REFERENCES t{parent} ({})", names(&prefix, width), names("k", width));
                match engine {
                    Engine::Sqlite => constraints.push(foreign),
                    _ => alterations += &format!("ALTER TABLE t{table} ADD {foreign};\n"),
                }
            }
            tables += &format!("CREATE TABLE t{table} ({});\n", [columns, constraints].concat().join(", "));
        }
        tables + &alterations
    }

    /// Valid rows exist: the nth of each table, in the nth tenant, refers to the nth of every other.
    fn tenant_schema(&mut self, engine: Engine) -> (String, Vec<String>) {
        let (count, is_composite) = (self.roll(2, 5), self.roll(0, 1) == 1);
        let (mut tables, mut alterations) = ("CREATE TABLE tenants (id int PRIMARY KEY);\n".to_owned(), String::new());
        let (scope, mut crossings) = (if is_composite { "tenant_id, " } else { "" }, Vec::new());
        for table in 0..count {
            let mut lines =
                vec!["id int NOT NULL, tenant_id int NOT NULL, kind int NOT NULL CHECK (kind IN (1, 2, 3))".to_owned()];
            let mut constraints =
                vec![format!("PRIMARY KEY ({scope}id), FOREIGN KEY (tenant_id) REFERENCES tenants (id)")];
            for link in 0..self.roll(0, 3) {
                let parent = self.roll(0, count - 1);
                lines.push(format!("f{link} int {}", self.pick(&["NOT NULL", "NOT NULL", ""])));
                let partner =
                    self.pick(&[None, None, Some(""), Some(", kind"), Some(if link > 0 { ", f0" } else { "" })]);
                constraints.extend(partner.map(|partner| format!("UNIQUE ({scope}f{link}{partner})")));
                let foreign = format!("FOREIGN KEY ({scope}f{link}) REFERENCES t{parent} ({scope}id)");
                match engine {
                    Engine::Sqlite => constraints.push(foreign),
                    _ => alterations += &format!("ALTER TABLE t{table} ADD {foreign};\n"),
                }
                crossings
                    .push(format!("t{table} c JOIN t{parent} p ON p.id = c.f{link} WHERE p.tenant_id <> c.tenant_id"));
            }
            constraints.extend((self.roll(0, 5) == 5).then(|| "UNIQUE (tenant_id, kind)".into()));
            tables += &format!("CREATE TABLE t{table} ({});\n", [lines, constraints].concat().join(", "));
        }
        (tables + &alterations, crossings)
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 25, max_shrink_iters: 500, ..ProptestConfig::default() })]
    #[test]
    fn random_schemas_fill(rolls in prop::collection::vec(any::<u16>(), 400), seed: u32) {
        for engine in ENGINES {
            let sql = Dice(rolls.clone().into_iter()).schema(engine);
            let database = Database::new(engine, &sql);
            let outcome = database.seed(&format!("--rows {ROWS} --seed {seed}"));
            let is_full = database.tables().iter().all(|table| database.count(table) == ROWS);
            prop_assert!(is_full && database.orphans() == 0, "{engine:?}:\n{sql}{}{}", outcome.stdout, outcome.stderr);
        }
    }

    #[test]
    fn random_tenant_schemas_fill_inside_their_tenants(rolls in prop::collection::vec(any::<u16>(), 100), seed: u32) {
        for engine in ENGINES {
            let (sql, crossings) = Dice(rolls.clone().into_iter()).tenant_schema(engine);
            let database = Database::new(engine, &sql);
            let outcome = database.seed(&format!("--rows {ROWS} --seed {seed}"));
            let is_full = database.tables().iter().all(|table| database.count(table) == ROWS);
            let strays = database.orphans() + crossings.iter().map(|from| database.count(from)).sum::<u64>();
            prop_assert!(is_full && strays == 0, "{engine:?}:\n{sql}{}{}", outcome.stdout, outcome.stderr);
        }
    }
}
