//! A plan to batches of rows.
//!
//! A batch is drafted in parallel, each row from its own address, then settled in order against the unique keys.
//! Neither step depends on the number of threads.

mod cells;
mod counter;
mod draft;
mod draw;
mod families;
mod feedback;
mod fit;
mod invalid;
mod kept;
mod keys;
mod links;
mod part;
mod settle;
mod sizes;
mod steering;
mod totals;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

pub use counter::{Counter, ReservedKeys};
pub use draft::FIRST_GIVEN;
pub use draw::shapes::rest as made_up_like;
pub use fit::Fit;
pub use kept::Kept;
pub use keys::Existing;
pub use part::Part;
pub use sizes::size_families;
pub use steering::{Course, MOST_WATCHED, Pin, Steering, Watched};
pub use totals::{Totals, fold_rows, fold_values};

use self::draft::Drafter;
use self::feedback::{Feedback, Tactic};
use self::settle::Settler;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::random::Address;
use crate::schema::{ColumnId, TableId};
use crate::value::Row;

const BATCH_ROWS: u64 = 8192;
/// What one thread takes of a batch of detached rows.
const RUN_ROWS: u64 = 512;
/// The first batch of a table that the database may refuse, so that a refusal costs little.
const TRIAL_ROWS: u64 = 32;
/// A table stops after this many rows in a row could not be made, or were refused.
const MOST_FAILURES: u64 = 12;
const MOST_REFUSALS: u64 = 1000;

/// What all the tables of a run share.
pub struct Setting<'a> {
    pub plan: &'a Plan<'a>,
    pub seed: u64,
    pub totals: Arc<Totals>,
    /// The rows are made only to be added up.
    pub is_rehearsal: bool,
    /// No shortcut is taken, because one has failed.
    pub is_careful: bool,
    pub part: Part,
    pub steering: &'a Steering,
    /// The share of cells that are unusual.
    pub edge: f64,
}

/// How a table takes part in a cycle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass<'a> {
    Only,
    /// Finds the keys, while these tables have no rows yet.
    Keys {
        ahead: &'a [TableId],
    },
    /// Makes the rows under the keys that were found, of which the first is at this place.
    Rows {
        first: usize,
    },
}

impl Pass<'_> {
    fn is_ahead(self, table: TableId) -> bool {
        matches!(self, Self::Keys { ahead } if ahead.contains(&table))
    }
}

/// A row that passed every constraint that can be evaluated.
pub struct Made {
    /// In a row that is not this part's to write, only the cells that other rows depend on are right.
    pub row: Row,
    pub position: u64,
    tactic: Tactic,
}

/// Makes one table's rows. `kept` is passed to each call, because the table's own entry grows between them.
pub struct Generator<'a> {
    drafter: Drafter<'a>,
    settler: Settler,
    feedback: Feedback,
    wanted: u64,
    accepted: u64,
    next_position: u64,
    failures: u64,
    /// Why rows are missing, if they are.
    shortfall: Option<Shortfall>,
    /// How many of the profile's given rows have been drafted.
    given: u64,
    /// The positions of lost rows that no spare has taken yet, where a parent's number of children is set.
    vacant: Vec<u64>,
    /// The loss of a row that nothing can replace.
    loss: Option<Error>,
    /// Nothing but their counters is needed of the rows of other parts.
    skips_others: bool,
}

#[derive(Debug, Clone)]
pub enum Shortfall {
    /// There is no room for more.
    Full(String),
    /// No way was found to meet a constraint.
    Unmet(String),
}

impl<'a> Generator<'a> {
    pub fn new(
        setting: &Setting<'a>,
        id: TableId,
        wanted: u64,
        existing: &Existing,
        pass: Pass<'a>,
        kept: &[Kept],
    ) -> Self {
        // Salted by the rows already there, so that a second run with the same seed makes other rows.
        let address =
            Address::root(setting.seed).named(&setting.plan.tables[id].table.name.to_string()).at(existing.rows);
        // Likewise, a source that was itself seeded must not get its own people back.
        let address = setting.plan.tables[id]
            .learned
            .filter(|learned| learned.rows > 0)
            .map_or(address, |learned| address.at(learned.rows));
        let settler = Settler::new(existing, wanted);
        let given = setting.plan.tables[id].directions.given.len() as u64;
        let (mut drafter, room) =
            Drafter::new(setting, id, address, wanted.saturating_sub(given), existing, pass, kept);
        if !setting.is_careful && !setting.steering.contains_key(&id) {
            drafter.detach(&settler.keys().collect::<Vec<_>>(), kept);
        }
        let plan = drafter.plan;
        let is_counted = |id: &ColumnId| existing.counters[*id].as_ref().is_some_and(|counter| counter.is_fresh);
        let skips_others =
            drafter.is_detached && plan.kept.iter().all(is_counted) && !(setting.is_rehearsal && plan.is_summed());
        let shortfall = room.clone().map(|(_, reason)| Shortfall::Full(reason));
        let wanted = room.map_or(wanted.max(given), |(most, _)| most + given);
        Self {
            drafter,
            settler,
            feedback: Feedback::default(),
            wanted,
            accepted: 0,
            next_position: 0,
            failures: 0,
            shortfall,
            given: 0,
            vacant: Vec::new(),
            loss: None,
            skips_others,
        }
    }

    /// None once the table is complete, or can get no further.
    pub fn next_batch(&mut self, kept: &[Kept]) -> Option<Vec<Made>> {
        let positions = self.next_positions(kept).filter(|_| self.failures < MOST_FAILURES && !self.is_hopeless())?;
        if self.drafter.is_detached {
            return Some(self.detached(positions, kept));
        }
        let (drafter, feedback) = (&self.drafter, &self.feedback);
        // In a large table most texts collide, and settling them one by one would leave the other threads idle.
        let scout = (self.accepted >= 2 * BATCH_ROWS).then(|| self.settler.scout(drafter)).flatten();
        let draft = |scout: &mut Option<Settler>, position| {
            let draft = drafter.draft(position, feedback, kept)?;
            let Some(scout) = scout else { return Ok(draft) };
            scout.clear();
            let settled = scout.settle(draft, drafter, kept).map(|Made { row, position, tactic }| draft::Draft {
                row,
                position,
                tactic,
            });
            settled.or_else(|_| drafter.draft(position, feedback, kept))
        };
        let drafts: Vec<_> = positions.clone().into_par_iter().map_with(scout, draft).collect();
        let mut batch = Vec::with_capacity(drafts.len());
        for (draft, position) in drafts.into_iter().zip(positions) {
            match draft.and_then(|draft| self.settler.settle(draft, &self.drafter, kept)) {
                Ok(made) => {
                    self.failures = 0;
                    batch.push(made);
                }
                Err(shortfall) => {
                    self.failures += 1;
                    self.lose(position, shortfall);
                    if self.failures >= MOST_FAILURES {
                        break;
                    }
                }
            }
        }
        Some(batch)
    }

    fn detached(&mut self, positions: Range<u64>, kept: &[Kept]) -> Vec<Made> {
        let make = |run: Range<u64>| {
            let (drafter, mut settler, mut family_end) = (&self.drafter, self.settler.clone(), 0);
            let mut rows = Vec::with_capacity(run.clone().count());
            for position in run {
                if self.skips_others && !drafter.is_own(position) {
                    rows.push(Made { row: drafter.fixed_values(position, kept), position, tactic: Tactic::Realistic });
                    continue;
                }
                if position >= family_end {
                    settler.clear();
                    family_end = drafter.boundary(position + 1);
                }
                let draft = drafter.draft(position, &self.feedback, kept);
                rows.push(
                    draft
                        .and_then(|draft| settler.settle(draft, drafter, kept))
                        .map_err(|shortfall| (position, shortfall))?,
                );
            }
            Ok(rows)
        };
        let runs: Vec<_> = self.drafter.runs(positions.clone(), RUN_ROWS).collect();
        let mut batch = Vec::with_capacity(positions.count());
        match runs.into_par_iter().map(make).collect::<Result<Vec<_>, _>>() {
            Ok(runs) => runs.into_iter().for_each(|mut run| batch.append(&mut run)),
            Err((position, shortfall)) => self.lose(position, shortfall),
        }
        batch
    }

    /// The counters that follow a sequence, each with the number of keys that it needs to complete the table.
    pub fn sequenced(&mut self) -> impl Iterator<Item = (ColumnId, &mut Counter, u64)> {
        let given = self.drafter.plan.directions.given.len() as u64;
        let end = (self.next_position + self.wanted - self.accepted).saturating_sub(given - self.given);
        let needs: Vec<_> = (0..self.drafter.counters.len()).map(|id| self.drafter.keys_before(id, end)).collect();
        let counters = self.drafter.counters.iter_mut().zip(needs).enumerate();
        counters.filter_map(|(id, (counter, needed))| {
            Some((id, counter.as_mut().filter(|own| own.follows_sequence)?, needed))
        })
    }

    /// Whether rows were lost, and those that take their place need more keys than were reserved.
    pub fn lacks_keys(&mut self) -> bool {
        self.sequenced().any(|(_, counter, needed)| (1..needed).contains(&counter.reserved.count))
    }

    /// Whether its rows were made in a way that gives up at the first loss.
    pub fn is_detached(&self) -> bool {
        self.drafter.is_detached
    }

    pub fn is_own(&self, made: &Made) -> bool {
        self.drafter.is_own(made.position)
    }

    fn next_positions(&mut self, kept: &[Kept]) -> Option<Range<u64>> {
        let given = (self.drafter.plan.directions.given.len() as u64 - self.given).min(BATCH_ROWS);
        if given > 0 {
            self.given += given;
            return Some(FIRST_GIVEN + self.given - given..FIRST_GIVEN + self.given);
        }
        self.drafter.show_own_rows(self.next_position, self.accepted, kept);
        if self.skips_others && self.drafter.plan.kept.is_empty() {
            let slice = &self.drafter.slice;
            let next = if self.next_position < slice.end { self.next_position.max(slice.start) } else { u64::MAX };
            (self.next_position, self.accepted) = (next.min(self.wanted), next.min(self.wanted));
        }
        let positions = self.next_position..self.drafter.boundary(self.next_position + self.batch_size());
        self.next_position = positions.end;
        for spare in positions.clone() {
            if let Some(lost) = self.vacant.pop_if(|_| self.drafter.is_spare(spare)) {
                self.drafter.bequeath(lost, spare);
            }
        }
        (!positions.is_empty()).then_some(positions)
    }

    fn lose(&mut self, position: u64, shortfall: Shortfall) {
        let (Shortfall::Full(reason) | Shortfall::Unmet(reason)) = &shortfall;
        if self.drafter.is_irreplaceable(position) {
            let given = self
                .drafter
                .given(position)
                .map(|given| format!("{}: a row that must exist cannot be written: ", given.line));
            let shaped =
                self.drafter.shaping_line().map(|line| format!("{line}: a row that it needs cannot be written: "));
            self.loss.get_or_insert(Error::table(given.or(shaped).unwrap_or_default() + reason));
        }
        self.vacant.extend(self.drafter.plan.links.iter().any(|link| link.per.is_some()).then_some(position));
        self.shortfall = Some(shortfall);
    }

    /// Whether more tries are pointless.
    pub fn is_hopeless(&self) -> bool {
        self.feedback.refusals_running >= MOST_REFUSALS || self.loss.is_some()
    }

    fn batch_size(&self) -> u64 {
        let missing = self.wanted - self.accepted;
        // Listed and pinned rows have no spares to take their place.
        let available =
            if self.drafter.has_fixed_rows() { self.wanted - self.given - self.next_position } else { missing };
        let is_trial =
            self.drafter.plan.needs_oracle() || self.feedback.has_refusals() || !self.drafter.plan.problems.is_empty();
        let least = if is_trial && !self.drafter.is_detached { TRIAL_ROWS } else { BATCH_ROWS };
        available
            .min(self.accepted.clamp(least, BATCH_ROWS))
            .min(self.drafter.independent_rows(self.next_position, self.accepted))
    }

    pub fn accept(&mut self, made: &Made) {
        self.accepted += 1;
        self.feedback.accept(made);
    }

    /// The database refused the row; a spare one will take its place.
    pub fn refuse(&mut self, made: &Made, error: &Error) {
        self.settler.forget(&made.row, &self.drafter);
        self.feedback.refuse(made, self.drafter.plan.table, &error.to_string());
        self.lose(made.position, Shortfall::Unmet(format!("the database refuses its rows: {error}")));
    }

    /// The number of rows made, with the reason if that is fewer than `asked`.
    pub fn finish(&self, asked: u64) -> Result<(u64, Option<String>)> {
        self.loss.clone().map_or(Ok(()), Err)?;
        let (count, name) = (&self.drafter.plan.count, &self.drafter.plan.table.name);
        let per = self.drafter.plan.directions.per.iter().find(|per| per.least > 0);
        match self.shortfall.clone().filter(|_| self.accepted < asked) {
            None => Ok((self.accepted, None)),
            Some(Shortfall::Unmet(reason)) if per.is_some() => {
                let line = per.map(|per| per.line.to_string()).unwrap_or_default();
                Err(Error::table(format!("{line}: some parents cannot have that many rows: {reason}")))
            }
            Some(Shortfall::Unmet(reason)) if self.accepted == 0 => Err(Error::table(reason)),
            Some(Shortfall::Full(reason)) if !count.is_exact => Ok((self.accepted, Some(reason))),
            // Giving up is no proof that there is no room.
            Some(Shortfall::Full(reason) | Shortfall::Unmet(reason)) => Err(Error::table(format!(
                "only {0} of {asked} rows could be made; try --rows {name}={0}: {reason}",
                self.accepted
            ))),
        }
    }
}
