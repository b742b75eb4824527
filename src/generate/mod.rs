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
mod keys;
mod links;
mod parent_columns;
mod part;
mod sizes;
mod steering;
mod totals;
mod unique;

use std::ops::Range;
use std::sync::Arc;

pub use counter::{Counter, ReservedKeys};
pub use draft::FIRST_GIVEN;
pub use draw::shapes::rest as made_up_like;
pub use fit::Fit;
pub use keys::Existing;
pub use parent_columns::ParentColumns;
pub use part::Part;
use rayon::prelude::*;
pub use sizes::size_families;
pub use steering::{MOST_WATCHED, Pin, Steering, TableOverrides, Watched};
pub use totals::{Totals, fold_rows, fold_values};

use self::draft::RowBuilder;
use self::feedback::{Feedback, Tactic};
use self::unique::UniqueEnforcer;
use crate::core::error::{Error, Result};
use crate::core::random::Address;
use crate::core::value::Row;
use crate::plan::Plan;
use crate::schema::{ColumnId, TableId};

const BATCH_ROWS: u64 = 8192;
/// What one thread takes of a batch of detached rows.
const RUN_ROWS: u64 = 512;
/// The first batch of a table that the database may refuse, so that a refusal costs little.
const TRIAL_ROWS: u64 = 32;
/// A table stops after this many rows in a row could not be made, or were refused.
const MOST_FAILURES: u64 = 12;
const MOST_REFUSALS: u64 = 1000;

/// What all the tables of a run share.
pub struct RunContext<'a> {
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
    builder: RowBuilder<'a>,
    enforcer: UniqueEnforcer,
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
        setting: &RunContext<'a>,
        id: TableId,
        wanted: u64,
        existing: &Existing,
        pass: Pass<'a>,
        kept: &[ParentColumns],
    ) -> Self {
        // Salted by the rows already there, so that a second run with the same seed makes other rows.
        let address =
            Address::root(setting.seed).named(&setting.plan.tables[id].table.name.to_string()).at(existing.rows);
        // Likewise, a source that was itself seeded must not get its own people back.
        let address = setting.plan.tables[id]
            .learned
            .filter(|learned| learned.rows > 0)
            .map_or(address, |learned| address.at(learned.rows));
        let enforcer = UniqueEnforcer::new(existing, wanted);
        let given = setting.plan.tables[id].directions.given.len() as u64;
        let (mut builder, room) =
            RowBuilder::new(setting, id, address, wanted.saturating_sub(given), existing, pass, kept);
        if !setting.is_careful && !setting.steering.contains_key(&id) {
            builder.detach(&enforcer.keys().collect::<Vec<_>>(), kept);
        }
        let plan = builder.plan;
        let is_counted = |id: &ColumnId| existing.counters[*id].as_ref().is_some_and(|counter| counter.is_fresh);
        let skips_others =
            builder.is_detached && plan.kept.iter().all(is_counted) && !(setting.is_rehearsal && plan.is_summed());
        let shortfall = room.clone().map(|(_, reason)| Shortfall::Full(reason));
        let wanted = room.map_or(wanted.max(given), |(most, _)| most + given);
        Self {
            builder,
            enforcer,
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
    pub fn next_batch(&mut self, kept: &[ParentColumns]) -> Option<Vec<Made>> {
        let positions = self.next_positions(kept).filter(|_| self.failures < MOST_FAILURES && !self.is_hopeless())?;
        if self.builder.is_detached {
            return Some(self.detached(positions, kept));
        }
        let (builder, feedback) = (&self.builder, &self.feedback);
        // In a large table most texts collide, and settling them one by one would leave the other threads idle.
        let precheck = (self.accepted >= 2 * BATCH_ROWS).then(|| self.enforcer.precheck(builder)).flatten();
        let draft =
            |precheck: &mut Option<UniqueEnforcer>, position| {
                let draft = builder.draft(position, feedback, kept)?;
                let Some(precheck) = precheck else { return Ok(draft) };
                precheck.clear();
                let settled = precheck
                    .settle(draft, builder, kept)
                    .map(|Made { row, position, tactic }| draft::Draft { row, position, tactic });
                settled.or_else(|_| builder.draft(position, feedback, kept))
            };
        let drafts: Vec<_> = positions.clone().into_par_iter().map_with(precheck, draft).collect();
        let mut batch = Vec::with_capacity(drafts.len());
        for (draft, position) in drafts.into_iter().zip(positions) {
            match draft.and_then(|draft| self.enforcer.settle(draft, &self.builder, kept)) {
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

    fn detached(&mut self, positions: Range<u64>, kept: &[ParentColumns]) -> Vec<Made> {
        let make = |run: Range<u64>| {
            let (builder, mut enforcer, mut family_end) = (&self.builder, self.enforcer.clone(), 0);
            let mut rows = Vec::with_capacity(run.clone().count());
            for position in run {
                if self.skips_others && !builder.is_own(position) {
                    rows.push(Made { row: builder.fixed_values(position, kept), position, tactic: Tactic::Realistic });
                    continue;
                }
                if position >= family_end {
                    enforcer.clear();
                    family_end = builder.boundary(position + 1);
                }
                let draft = builder.draft(position, &self.feedback, kept);
                rows.push(
                    draft
                        .and_then(|draft| enforcer.settle(draft, builder, kept))
                        .map_err(|shortfall| (position, shortfall))?,
                );
            }
            Ok(rows)
        };
        let runs: Vec<_> = self.builder.runs(positions.clone(), RUN_ROWS).collect();
        let mut batch = Vec::with_capacity(positions.count());
        match runs.into_par_iter().map(make).collect::<Result<Vec<_>, _>>() {
            Ok(runs) => runs.into_iter().for_each(|mut run| batch.append(&mut run)),
            Err((position, shortfall)) => self.lose(position, shortfall),
        }
        batch
    }

    /// The counters that follow a sequence, each with the number of keys that it needs to complete the table.
    pub fn sequenced(&mut self) -> impl Iterator<Item = (ColumnId, &mut Counter, u64)> {
        let given = self.builder.plan.directions.given.len() as u64;
        let end = (self.next_position + self.wanted - self.accepted).saturating_sub(given - self.given);
        let needs: Vec<_> = (0..self.builder.counters.len()).map(|id| self.builder.keys_before(id, end)).collect();
        let counters = self.builder.counters.iter_mut().zip(needs).enumerate();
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
        self.builder.is_detached
    }

    pub fn is_own(&self, made: &Made) -> bool {
        self.builder.is_own(made.position)
    }

    fn next_positions(&mut self, kept: &[ParentColumns]) -> Option<Range<u64>> {
        let given = (self.builder.plan.directions.given.len() as u64 - self.given).min(BATCH_ROWS);
        if given > 0 {
            self.given += given;
            return Some(FIRST_GIVEN + self.given - given..FIRST_GIVEN + self.given);
        }
        self.builder.show_own_rows(self.next_position, self.accepted, kept);
        if self.skips_others && self.builder.plan.kept.is_empty() {
            let slice = &self.builder.slice;
            let next = if self.next_position < slice.end { self.next_position.max(slice.start) } else { u64::MAX };
            (self.next_position, self.accepted) = (next.min(self.wanted), next.min(self.wanted));
        }
        let positions = self.next_position..self.builder.boundary(self.next_position + self.batch_size());
        self.next_position = positions.end;
        for spare in positions.clone() {
            if let Some(lost) = self.vacant.pop_if(|_| self.builder.is_spare(spare)) {
                self.builder.replace_row(lost, spare);
            }
        }
        (!positions.is_empty()).then_some(positions)
    }

    fn lose(&mut self, position: u64, shortfall: Shortfall) {
        let (Shortfall::Full(reason) | Shortfall::Unmet(reason)) = &shortfall;
        if self.builder.is_irreplaceable(position) {
            let given = self
                .builder
                .given(position)
                .map(|given| format!("{}: a row that must exist cannot be written: ", given.line));
            let shaped =
                self.builder.shaping_line().map(|line| format!("{line}: a row that it needs cannot be written: "));
            self.loss.get_or_insert(Error::table(given.or(shaped).unwrap_or_default() + reason));
        }
        self.vacant.extend(self.builder.plan.links.iter().any(|link| link.per.is_some()).then_some(position));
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
            if self.builder.has_fixed_rows() { self.wanted - self.given - self.next_position } else { missing };
        let is_trial =
            self.builder.plan.needs_oracle() || self.feedback.has_refusals() || !self.builder.plan.problems.is_empty();
        let least = if is_trial && !self.builder.is_detached { TRIAL_ROWS } else { BATCH_ROWS };
        available
            .min(self.accepted.clamp(least, BATCH_ROWS))
            .min(self.builder.independent_rows(self.next_position, self.accepted))
    }

    pub fn accept(&mut self, made: &Made) {
        self.accepted += 1;
        self.feedback.accept(made);
    }

    /// The database refused the row; a spare one will take its place.
    pub fn refuse(&mut self, made: &Made, error: &Error) {
        self.enforcer.forget(&made.row, &self.builder);
        self.feedback.refuse(made, self.builder.plan.table, &error.to_string());
        self.lose(made.position, Shortfall::Unmet(format!("the database refuses its rows: {error}")));
    }

    /// The number of rows made, with the reason if that is fewer than `asked`.
    pub fn finish(&self, asked: u64) -> Result<(u64, Option<String>)> {
        self.loss.clone().map_or(Ok(()), Err)?;
        let (count, name) = (&self.builder.plan.count, &self.builder.plan.table.name);
        let per = self.builder.plan.directions.per.iter().find(|per| per.least > 0);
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
