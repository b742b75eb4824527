//! When the database refuses a row, the combinations in it that were not at fault are given other rows.
//!
//! One load tries the refused row with one class changed at a time, and each missed combination alone. The next keeps the
//! few accepted rows that cover the most.

use std::collections::HashSet;

use super::array::Choice;
use super::classes::{Factor, Test};
use super::feasible::Oracle;
use super::tally::{passes, uncovered};
use super::{Combination, Design, TableDesign};
use crate::core::value::Row;
use crate::plan::{Program, Watched};
use crate::schema::TableId;

/// In one table and one load.
const MOST_TRIED: usize = 500;
/// Fewer than the refusals in a row after which a table is given up.
const MOST_TRIALS: usize = 900;
/// In the place of each class of a refused row.
const CLASSES_TRIED: usize = 2;
const MOST_ROUNDS: u32 = 3;

#[derive(Default)]
pub struct Retry {
    rounds: u32,
    /// The array's last `trials` rows are trying these.
    on_trial: Vec<Combination>,
    trials: usize,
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
                design.keep_best(program, *id, watched);
            } else if !is_trial
                && (design.retry.rounds > 0 || !lost.is_empty())
                && design.add_trials(program, *id, watched, &lost)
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
    fn has(&self, row: &Choice, (set, classes): &Combination) -> bool {
        self.sets[*set].iter().zip(classes).all(|(factor, class)| row[*factor] == Some(*class))
    }

    /// Empties the `lost` slots. Returns false, and changes nothing, if there is nothing left to try.
    fn add_trials(&mut self, program: &Program, id: TableId, watched: &Watched, lost: &[u64]) -> bool {
        let ruled_out: HashSet<_> = self.array.ruled_out.iter().chain(&self.retry.refused).collect();
        // The ordinary rows that took the lost ones' places will not be there in the next load.
        let designed = watched.of(id).partition_point(|(slot, _)| *slot < Some(self.array.rows.len() as u64));
        let mut missed = uncovered(program, id, self, watched, &watched.of(id)[..designed]);
        missed.retain(|combination| !ruled_out.contains(combination));
        missed.truncate(MOST_TRIED);
        if missed.is_empty() || self.retry.rounds == MOST_ROUNDS {
            return false;
        }
        let (blank, mut trials) = (vec![None; self.factors.len()], Vec::new());
        for (set, classes) in &missed {
            let mut row = blank.clone();
            self.sets[*set].iter().zip(classes).for_each(|(factor, class)| row[*factor] = Some(*class));
            trials.push(row);
        }
        let mut oracle = Oracle::new(&program.tables[id], &self.factors, program.moments);
        for (row, _) in self.array.rows.iter_mut().zip(0..).filter(|(_, slot)| lost.contains(slot)) {
            // A class of a unique key can stand in one row only.
            let mut refused = std::mem::replace(row, blank.clone());
            refused.iter_mut().zip(&self.factors).for_each(|(class, own)| _ = class.take_if(|_| own.once.is_some()));
            for factor in (0..refused.len()).filter(|factor| refused[*factor].is_some()) {
                let classes = (0..self.factors[factor].classes.len()).filter(|class| refused[factor] != Some(*class));
                let changed =
                    classes.map(|class| [&refused[..factor], &[Some(class)], &refused[factor + 1..]].concat());
                trials.extend(changed.filter(|row| oracle.allows(row, &[factor])).take(CLASSES_TRIED));
            }
        }
        trials.truncate(MOST_TRIALS);
        (self.retry.on_trial, self.retry.trials, self.retry.rounds) = (missed, trials.len(), self.retry.rounds + 1);
        self.array.rows.extend(trials);
        true
    }

    fn keep_best(&mut self, program: &Program, id: TableId, watched: &Watched) {
        let first = self.array.rows.len() - self.retry.trials;
        let (trials, mut missed) = (self.array.rows.split_off(first), std::mem::take(&mut self.retry.on_trial));
        // What a trial left open may be why it was accepted, so that is asked for too.
        let as_made = |(slot, row): &(Option<u64>, Row)| {
            let asked = trials.get((*slot)?.checked_sub(first as u64)? as usize)?;
            let found =
                |own: &Factor| own.classes.iter().position(|class| passes(program, id, watched, row, &class.test));
            let class =
                |(asked, own): (&Option<usize>, &Factor)| asked.or_else(|| found(own).filter(|_| own.once.is_none()));
            Some(asked.iter().zip(&self.factors).map(class).collect())
        };
        let accepted: Vec<Choice> = watched.of(id).iter().filter_map(as_made).collect();
        loop {
            let gain = |row: &&Choice| missed.iter().filter(|own| self.has(row, own)).count();
            let Some(best) = accepted.iter().max_by_key(gain).filter(|best| gain(best) > 0) else { break };
            missed.retain(|own| !self.has(best, own));
            match self.array.rows.iter_mut().find(|row| row.iter().all(Option::is_none)) {
                Some(empty) => empty.clone_from(best),
                None => self.array.rows.push(best.clone()),
            }
        }
        self.retry.refused.extend(missed);
    }
}
