//! When the database refuses a row, the combinations in it that were not at fault are given other rows.
//!
//! One load tries each missed combination in a row of its own. The next packs those that were accepted.

use std::collections::HashSet;

use super::array::Choice;
use super::classes::Test;
use super::feasible::Oracle;
use super::tally::uncovered;
use super::{Combination, Design, TableDesign};
use crate::plan::{Program, Watched};
use crate::schema::TableId;

/// In one table and one load.
const MOST_TRIED: usize = 500;
const MOST_ROUNDS: u32 = 3;

#[derive(Default)]
pub struct Retry {
    rounds: u32,
    /// Those that the array's last rows are trying.
    on_trial: Vec<Combination>,
    refused: HashSet<Combination>,
}

impl Design {
    /// Returns whether the design has changed, and is to be loaded again.
    pub fn revise(&mut self, program: &Program, watched: &Watched) -> bool {
        let is_trial = self.tables.values().any(|design| !design.retry.on_trial.is_empty());
        let mut emptied = Vec::new();
        for (id, design) in &mut self.tables {
            let lost: Vec<_> = watched.unmet.get(id).into_iter().flatten().map(|(slot, _)| *slot).collect();
            if !design.retry.on_trial.is_empty() {
                let missed = uncovered(program, *id, design, watched);
                design.pack(program, *id, missed.into_iter().collect());
            } else if !is_trial && !lost.is_empty() && design.try_alone(uncovered(program, *id, design, watched), &lost)
            {
                emptied.push((*id, lost));
            }
        }
        // A child can no longer find its kind of parent in a slot that was emptied.
        for (child, design) in &mut self.tables {
            for class in design.factors.iter_mut().flat_map(|factor| &mut factor.classes) {
                let Test::Under(link, slots) = &mut class.test else { continue };
                let parent = program.tables[*child].links[*link].key.parent;
                slots.retain(|slot| !emptied.iter().any(|(id, lost)| *id == parent && lost.contains(slot)));
            }
        }
        is_trial || !emptied.is_empty()
    }
}

impl TableDesign {
    fn blank(&self) -> Choice {
        vec![None; self.factors.len()]
    }

    /// None if the row has another class of one of the factors.
    fn with(&self, mut row: Choice, (set, classes): &Combination) -> Option<Choice> {
        let mut cells = self.sets[*set].iter().zip(classes);
        cells.all(|(factor, class)| *row[*factor].get_or_insert(*class) == *class).then_some(row)
    }

    /// Empties the `lost` slots. Returns false, and changes nothing, if there is nothing left to try.
    fn try_alone(&mut self, mut missed: Vec<Combination>, lost: &[u64]) -> bool {
        let ruled_out: HashSet<_> = self.array.ruled_out.iter().chain(&self.retry.refused).collect();
        missed.retain(|combination| !ruled_out.contains(combination));
        missed.truncate(MOST_TRIED);
        if missed.is_empty() || self.retry.rounds == MOST_ROUNDS {
            return false;
        }
        let alone: Vec<_> = missed.iter().filter_map(|combination| self.with(self.blank(), combination)).collect();
        self.array.rows.iter_mut().zip(0..).filter(|(_, slot)| lost.contains(slot)).for_each(|(row, _)| row.fill(None));
        self.array.rows.extend(alone);
        (self.retry.on_trial, self.retry.rounds) = (missed, self.retry.rounds + 1);
        true
    }

    fn pack(&mut self, program: &Program, id: TableId, missed: HashSet<Combination>) {
        let tried = std::mem::take(&mut self.retry.on_trial);
        self.array.rows.truncate(self.array.rows.len() - tried.len());
        let (refused, accepted): (Vec<_>, Vec<_>) = tried.into_iter().partition(|own| missed.contains(own));
        self.retry.refused.extend(refused);
        let mut oracle = Oracle::new(&program.tables[id], &self.factors, program.moments);
        let is_refused =
            |row: &Choice| self.retry.refused.iter().any(|own| self.with(row.clone(), own).as_ref() == Some(row));
        let mut packed: Vec<Choice> = Vec::new();
        for combination in &accepted {
            let mut joined = |row: &Choice| {
                self.with(row.clone(), combination)
                    .filter(|row| !is_refused(row) && oracle.allows(row, &self.sets[combination.0]))
            };
            // The last round shares no row, since nothing could make up for its loss.
            let mut shared = packed.iter_mut().filter(|_| self.retry.rounds < MOST_ROUNDS);
            if shared.find_map(|row| joined(row).map(|joined| *row = joined)).is_none() {
                packed.extend(self.with(self.blank(), combination));
            }
        }
        for row in self.array.rows.iter_mut().filter(|row| row.iter().all(Option::is_none)) {
            packed.pop().into_iter().for_each(|new| *row = new);
        }
        self.array.rows.extend(packed);
    }
}
