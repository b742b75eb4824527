//! What the rows that were really written cover. The fields are those of the `--json` output.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::array::combination;
use super::classes::{Class, Test};
use super::{Combination, Design, TableDesign};
use crate::core::value::Row;

use crate::learn::key_hash;
use crate::plan::{Program, TablePlan, Watched};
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

pub fn tally(program: &Program, design: &Design, watched: &Watched) -> HashMap<TableId, Coverage> {
    let rows = |id: TableId| watched.of(id);
    let of_table = |(id, own): (&TableId, &TableDesign)| {
        let (table, mut coverage) =
            (&program.tables[*id], of_combinations(own, uncovered(program, *id, own, watched, rows(*id))));
        for key in own.links.iter().map(|link| &table.links[*link].key) {
            let mut sizes: HashMap<_, usize> =
                rows(key.parent).iter().map(|(_, row)| (key_hash(row, &key.parent_columns), 0)).collect();
            rows(*id)
                .iter()
                .filter_map(|(_, row)| key_hash(row, &key.columns))
                .for_each(|parent| _ = sizes.entry(Some(parent)).and_modify(|size| *size += 1));
            for (children, word) in ["no", "one", "many"].into_iter().enumerate() {
                let columns = table.table.column_names(&key.columns).join(", ");
                let label = || format!("a row of {} with {word} by {columns}", program.schema.list([key.parent]));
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

pub(super) fn passes(program: &Program, id: TableId, watched: &Watched, row: &Row, test: &Test) -> bool {
    match test {
        Test::Is(column, value) => row[*column].is_same(value),
        Test::Meets(expr) => Context { row, clock: program.moments.clock }.truth(expr) == Ok(Some(true)),
        Test::Under(link, slots) => {
            let key = &program.tables[id].links[*link].key;
            let mut parents =
                watched.of(key.parent).iter().filter(|(slot, _)| slot.is_some_and(|slot| slots.contains(&slot)));
            parents.any(|(_, parent)| key_hash(parent, &key.parent_columns) == key_hash(row, &key.columns))
        }
    }
}

/// The wanted combinations that none of `rows` has, with those that are ruled out.
pub(super) fn uncovered(
    program: &Program,
    id: TableId,
    design: &TableDesign,
    watched: &Watched,
    rows: &[(Option<u64>, Row)],
) -> Vec<Combination> {
    let passes = |row: &Row, test: &Test| passes(program, id, watched, row, test);
    // For each class of each factor, the rows that have it, as bits.
    let having = |class: &Class| -> Vec<u64> {
        let word =
            |rows: &[(_, Row)]| rows.iter().fold(0, |bits, (_, row)| bits << 1 | u64::from(passes(row, &class.test)));
        rows.chunks(64).map(word).collect()
    };
    let having: Vec<Vec<_>> = design.factors.iter().map(|factor| factor.classes.iter().map(having).collect()).collect();
    let (sizes, mut uncovered): (Vec<_>, _) = (having.iter().map(Vec::len).collect(), Vec::new());
    for (place, set) in design.sets.iter().enumerate() {
        for number in 0..set.iter().map(|factor| sizes[*factor]).product() {
            let classes = combination(&sizes, set, number);
            let having = |word: usize| {
                set.iter().zip(&classes).fold(u64::MAX, |bits, (factor, class)| bits & having[*factor][*class][word])
            };
            uncovered.extend((0..rows.len().div_ceil(64)).all(|word| having(word) == 0).then_some((place, classes)));
        }
    }
    uncovered
}

fn of_combinations(design: &TableDesign, uncovered: Vec<Combination>) -> Coverage {
    let (size, ruled_out) =
        (|factor: &usize| design.factors[*factor].classes.len(), HashSet::<_>::from_iter(&design.array.ruled_out));
    let all: usize = design.sets.iter().map(|set| set.iter().map(size).product::<usize>()).sum();
    let used: BTreeSet<_> = design.sets.iter().flatten().collect();
    let full_product = used.into_iter().map(|factor| size(factor) as f64).product::<f64>().min(f64::MAX);
    let covered = all - uncovered.len();
    let mut coverage = Coverage { combinations: covered, covered, full_product, ..Coverage::default() };
    for combination in &uncovered {
        let classes = design.sets[combination.0].iter().zip(&combination.1);
        let labels: Vec<_> = classes.map(|(factor, class)| &*design.factors[*factor].classes[*class].label).collect();
        if ruled_out.contains(combination) {
            coverage.ruled_out.push(labels.join(" and "));
        } else {
            coverage.note(false, || labels.join(" and "));
        }
    }
    coverage
}

fn of_transitions(table: &TablePlan, rows: &[(Option<u64>, Row)], coverage: &mut Coverage) {
    let Some(history) = table.history() else { return };
    let (states, key, column) = (&history.chain.states, &table.links[0].key.columns, history.column);
    let steps: BTreeSet<_> =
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
