//! What the rows that were really written cover. The fields are those of the `--json` output.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::array::combination;
use super::classes::Test;
use super::{Design, TableDesign};
use crate::core::value::Row;
use crate::generate::Watched;
use crate::learn::key_hash;
use crate::plan::{Plan, TablePlan};
use crate::schema::TableId;
use crate::solve::Context;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Coverage {
    /// Those that constraints allow, with the cases of its keys and its state machine.
    pub combinations: usize,
    pub covered: usize,
    /// The rows that every class of every column with every other would take.
    pub full_product: f64,
    pub ruled_out: Vec<String>,
    /// No row with these could be made, or the database refused it.
    pub missed: Vec<String>,
}

impl Coverage {
    fn note(&mut self, is_covered: bool, label: impl FnOnce() -> String) {
        (self.combinations, self.covered) = (self.combinations + 1, self.covered + usize::from(is_covered));
        self.missed.extend((!is_covered).then(label));
    }
}

pub fn tally(plan: &Plan, design: &Design, watched: &Watched) -> HashMap<TableId, Coverage> {
    let rows = |id: TableId| watched.get(&id).map_or(&[][..], |rows| rows);
    let of_table = |(id, own): (&TableId, &TableDesign)| {
        let (table, mut coverage) = (&plan.tables[*id], of_combinations(plan, *id, own, &rows));
        for key in own.links.iter().map(|link| table.links[*link].key) {
            let mut sizes: HashMap<_, usize> =
                rows(key.parent).iter().map(|(_, row)| (key_hash(row, &key.parent_columns), 0)).collect();
            rows(*id)
                .iter()
                .filter_map(|(_, row)| key_hash(row, &key.columns))
                .for_each(|parent| _ = sizes.entry(Some(parent)).and_modify(|size| *size += 1));
            for (children, word) in ["no", "one", "many"].into_iter().enumerate() {
                let label = || {
                    format!(
                        "a row of {} with {word} by {}",
                        plan.schema.list([key.parent]),
                        table.table.column_names(&key.columns).join(", ")
                    )
                };
                if children == 2 && table.table.is_unique(&key.columns) {
                    coverage.ruled_out.push(label());
                } else {
                    coverage.note(sizes.values().any(|size| (*size).min(2) == children), label);
                }
            }
        }
        of_transitions(table, rows(*id), &mut coverage);
        (*id, coverage)
    };
    design.tables.iter().map(of_table).collect()
}

fn of_combinations<'r>(
    plan: &Plan,
    id: TableId,
    design: &TableDesign,
    rows: &dyn Fn(TableId) -> &'r [(u64, Row)],
) -> Coverage {
    let passes = |row: &Row, test: &Test| match test {
        Test::Is(column, value) => row[*column].is_same(value),
        Test::Meets(expr) => Context { row, clock: plan.moments.clock }.truth(expr) == Ok(Some(true)),
        Test::Under(link, positions) => {
            let key = plan.tables[id].links[*link].key;
            rows(key.parent).iter().any(|(position, parent)| {
                positions.contains(position) && key_hash(parent, &key.parent_columns) == key_hash(row, &key.columns)
            })
        }
    };
    // For each class of each factor, the rows that have it, as bits.
    let having = |test: &Test| {
        rows(id)
            .chunks(64)
            .map(|rows| rows.iter().fold(0, |bits, (_, row)| bits << 1 | u64::from(passes(row, test))))
            .collect::<Vec<u64>>()
    };
    let having: Vec<Vec<_>> =
        design.factors.iter().map(|factor| factor.classes.iter().map(|class| having(&class.test)).collect()).collect();
    let (sizes, ruled_out): (Vec<_>, HashSet<_>) =
        (having.iter().map(Vec::len).collect(), design.array.ruled_out.iter().cloned().collect());
    let used: HashSet<_> = design.sets.iter().flatten().collect();
    let mut coverage = Coverage {
        full_product: (0..sizes.len())
            .filter(|factor| used.contains(factor))
            .map(|factor| sizes[factor] as f64)
            .product::<f64>()
            .min(f64::MAX),
        ..Coverage::default()
    };
    for (place, set) in design.sets.iter().enumerate() {
        for classes in
            (0..set.iter().map(|factor| sizes[*factor]).product()).map(|number| combination(&sizes, set, number))
        {
            let label = || {
                set.iter()
                    .zip(&classes)
                    .map(|(factor, class)| &*design.factors[*factor].classes[*class].label)
                    .collect::<Vec<_>>()
                    .join(" and ")
            };
            let is_covered = (0..rows(id).len().div_ceil(64)).any(|word| {
                set.iter().zip(&classes).fold(u64::MAX, |bits, (factor, class)| bits & having[*factor][*class][word])
                    != 0
            });
            if !is_covered && ruled_out.contains(&(place, classes.clone())) {
                coverage.ruled_out.push(label());
            } else {
                coverage.note(is_covered, label);
            }
        }
    }
    coverage
}

fn of_transitions(table: &TablePlan, rows: &[(u64, Row)], coverage: &mut Coverage) {
    let Some(history) = &table.history else { return };
    let (states, key, column) = (&history.chain.states, &table.links[0].key.columns, history.column);
    let steps: std::collections::BTreeSet<_> =
        history.chain.tours().iter().flat_map(|walk| walk.windows(2).map(|step| (step[0], step[1]))).collect();
    for (from, to) in steps.into_iter().map(|(from, to)| (&states[from], &states[to])) {
        let is_taken = rows.windows(2).any(|pair| {
            key_hash(&pair[0].1, key) == key_hash(&pair[1].1, key)
                && pair[0].1[column].is_same(from)
                && pair[1].1[column].is_same(to)
        });
        coverage.note(is_taken, || format!("the step from {from} to {to}"));
    }
}
