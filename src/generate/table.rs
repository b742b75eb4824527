//! Making one table's rows batch by batch, and replacing those that are lost.

use std::ops::Range;

use rayon::prelude::*;

use super::chunk::{Chunk, Chunks, Made};
use super::context::TableContext;
use super::feedback::{Feedback, Tactic};
use super::numbering::GroupSizes;
use super::operations::Pipeline;
use super::overlaps::TakenPeriods;
use super::unique::UniqueEnforcer;
use super::{Counter, Existing, ParentColumns, Part, Pass, RunContext, Shortfall};
use crate::core::error::{Error, Result};
use crate::core::value::{Row, Value};
use crate::model::Rule;
use crate::plan::RowRequest;
use crate::profile::{RuleOrigin, TreePart};
use crate::schema::{ColumnId, TableId};

const BATCH_ROWS: u64 = 8192;
/// The threads wait for one another after each batch.
const INDEPENDENT_BATCH_ROWS: u64 = 32_768;
const CHUNK_ROWS: u64 = 512;
/// The first batch of a table that the database may refuse, so that a refusal costs little.
const TRIAL_ROWS: u64 = 32;
/// A table stops after this many rows in a row could not be made, or were refused.
const MOST_FAILURES: u64 = 12;
const MOST_REFUSALS: u64 = 1000;

/// A change to a row that is already in the database.
pub struct RowUpdate {
    /// It holds at least the row's key.
    pub row: Row,
    pub cells: Vec<(ColumnId, Value)>,
}

/// `parents` is passed to each call, because the table's own entry grows between them.
pub struct TableGenerator<'a> {
    pub(super) context: TableContext<'a>,
    pub(super) enforcer: UniqueEnforcer,
    pub(super) feedback: Feedback,
    group_sizes: GroupSizes,
    taken_periods: TakenPeriods,
    pub(super) wanted: u64,
    pub(super) next_position: u64,
    accepted: u64,
    failures: u64,
    /// Its children have been told its keys, so other parts' rows need not be counted up.
    has_known_keys: bool,
    /// Why rows are missing, if they are.
    shortfall: Option<Shortfall>,
    /// The slots of lost rows that no spare has taken yet, where a parent's number of children is set.
    vacant: Vec<u64>,
    /// The loss of a row that nothing can replace.
    loss: Option<Error>,
    /// The slots whose optional request was not met, each with the reason.
    pub unmet: Vec<(u64, String)>,
}

impl<'a> TableGenerator<'a> {
    pub fn new(
        run: &RunContext<'a>,
        id: TableId,
        wanted: u64,
        existing: &Existing,
        pass: Pass<'a>,
        parents: &[ParentColumns],
    ) -> Self {
        let enforcer = UniqueEnforcer::new(existing, wanted);
        let mut context = TableContext::new(run, id, wanted, existing, pass, parents);
        context.find_independence(&enforcer.keys().collect::<Vec<_>>(), parents);
        Self {
            wanted: context.layout.slots + context.plan.requests.extra.len() as u64,
            shortfall: context.layout.limit.clone().map(Shortfall::Full),
            context,
            enforcer,
            feedback: Feedback::default(),
            group_sizes: existing.group_sizes.clone(),
            taken_periods: existing.taken_periods.clone(),
            next_position: 0,
            accepted: 0,
            failures: 0,
            has_known_keys: false,
            vacant: Vec::new(),
            loss: None,
            unmet: Vec::new(),
        }
    }

    /// None once the table is complete, or can get no further.
    pub fn next_batch(&mut self, parents: &[ParentColumns]) -> Option<Chunks> {
        let positions =
            self.next_positions(parents).filter(|_| self.failures < MOST_FAILURES && !self.is_hopeless())?;
        let size = ((positions.end - positions.start) / 16).clamp(1, CHUNK_ROWS);
        let runs = self.context.layout.runs(positions, size);
        let make = if self.is_independent() { Self::make_independently } else { Self::make_in_order };
        Some(Chunks(make(self, runs, parents)))
    }

    fn make_in_order(&mut self, runs: Vec<Range<u64>>, parents: &[ParentColumns]) -> Vec<Chunk> {
        let pipeline = Pipeline { context: &self.context, feedback: &self.feedback, parents };
        // In a large table most texts collide, and varying them one by one would leave the other threads idle.
        let precheck = (self.accepted >= 2 * BATCH_ROWS).then(|| self.enforcer.precheck(self.context.plan)).flatten();
        let make = |precheck: &mut Option<UniqueEnforcer>, run: Range<u64>| {
            let mut chunk = pipeline.make(run);
            precheck.iter_mut().for_each(|precheck| precheck.vary_each(&mut chunk, pipeline));
            chunk
        };
        let mut chunks: Vec<_> = runs.into_par_iter().map_with(precheck, make).collect();
        let mut lost = Vec::new();
        for chunk in &mut chunks {
            let mut index = 0;
            while index < chunk.states.len() && self.failures < MOST_FAILURES {
                self.taken_periods.avoid(chunk, index, pipeline);
                self.group_sizes.number(chunk, index, pipeline);
                let shortfall = self.enforcer.enforce(chunk, index, pipeline);
                if shortfall.is_none() {
                    self.group_sizes.add(self.context.plan, &chunk.batch.row(index));
                    self.taken_periods.add(self.context.plan, &chunk.batch.row(index));
                }
                let (plan, position) = (self.context.plan, chunk.first + index as u64);
                // That a request cannot be met says nothing of the rows after it.
                let is_ordinary = plan.requests.at(position).is_none();
                // Nor does one tenant that is full say anything of the next.
                let is_telling = match (&shortfall, &self.context.layout.quotas, plan.requests.slot(position)) {
                    (Some(Shortfall::Full(_)), Some(quotas), Some(slot)) => quotas.is_telling(slot, MOST_FAILURES),
                    _ => true,
                };
                let counts = (is_ordinary && is_telling) || plan.count.is_copy;
                self.failures = if shortfall.is_some() { self.failures + u64::from(counts) } else { 0 };
                lost.extend(shortfall.map(|shortfall| (position, shortfall)));
                index += 1;
            }
            chunk.states.truncate(index);
        }
        lost.into_iter().for_each(|(position, shortfall)| self.lose(position, shortfall));
        chunks
    }

    fn make_independently(&mut self, runs: Vec<Range<u64>>, parents: &[ParentColumns]) -> Vec<Chunk> {
        let pipeline = Pipeline { context: &self.context, feedback: &self.feedback, parents };
        let (part_rows, skips_others) = (&self.context.part_rows, self.context.skips_other_parts());
        let make = |run: Range<u64>| {
            if skips_others && (run.end <= part_rows.start || part_rows.end <= run.start) {
                return Ok(pipeline.make_keys(run));
            }
            let (mut chunk, mut enforcer, mut start) = (pipeline.make(run.clone()), self.enforcer.clone(), 0);
            let keys = self.enforcer.plain_keys(self.context.plan);
            while start < chunk.states.len() {
                let end = self.context.layout.boundary(run.start + start as u64 + 1).min(run.end) - run.start;
                let family = std::mem::replace(&mut start, end as usize)..end as usize;
                if keys.as_ref().is_some_and(|keys| chunk.is_plainly_unique(keys, family.clone())) {
                    continue;
                }
                enforcer.clear();
                for index in family {
                    if let Some(shortfall) = enforcer.enforce(&mut chunk, index, pipeline) {
                        return Err((run.start + index as u64, shortfall));
                    }
                }
            }
            Ok(chunk)
        };
        runs.into_par_iter().map(make).collect::<Result<_, _>>().unwrap_or_else(|(position, shortfall)| {
            self.lose(position, shortfall);
            Vec::new()
        })
    }

    /// The counters that follow a sequence, each with the number of keys that it needs to complete the table.
    pub fn sequenced(&mut self) -> impl Iterator<Item = (ColumnId, &mut Counter, u64)> {
        let end = self.next_position + self.wanted - self.accepted;
        self.context.counters.iter_mut().enumerate().filter_map(move |(id, counter)| {
            let counter = counter.as_mut().filter(|own| own.follows_sequence)?;
            let needed = counter.keys_before(end);
            Some((id, counter, needed))
        })
    }

    /// Whether rows were lost, and those that take their place need more keys than were reserved.
    pub fn lacks_keys(&mut self) -> bool {
        self.sequenced().any(|(_, counter, needed)| (1..needed).contains(&counter.reserved.count))
    }

    /// Whether its rows are made in a way that gives up at the first loss.
    pub fn is_independent(&self) -> bool {
        self.context.layout.is_independent()
    }

    /// Fails if the tenants leave no room for a number of rows that the user asked for.
    pub fn check_tenants(&self) -> Result<()> {
        let layout = &self.context.layout;
        let is_short = layout.is_limited_by_tenants && self.context.plan.count.is_asked;
        layout
            .limit
            .iter()
            .filter(|_| is_short && self.context.run.program.may_cross(self.context.plan.id))
            .try_for_each(|limit| Err(Error::table(limit)))
    }

    /// What the new rows change in old ones.
    pub fn row_updates(&self, existing: &Existing, parents: &[ParentColumns]) -> Vec<RowUpdate> {
        self.ended_periods(existing, parents).into_iter().chain(self.recounted_anchor()).collect()
    }

    fn recounted_anchor(&self) -> Option<RowUpdate> {
        let (trees, column) =
            (&self.context.layout.hierarchy, self.context.plan.hierarchy.as_ref()?.column(TreePart::Children)?);
        let row = trees.anchor.clone()?;
        Some(RowUpdate { cells: vec![(column, Value::Int(row[column].to_int()? + i64::from(trees.tops)))], row })
    }

    /// Ends each old period that a new one follows.
    fn ended_periods(&self, existing: &Existing, parents: &[ParentColumns]) -> Vec<RowUpdate> {
        let (plan, layout) = (self.context.plan, &self.context.layout);
        let Some(end) = plan.timeline.as_ref().and_then(|timeline| timeline.period_end) else { return Vec::new() };
        let (picker, planned) = (&layout.pickers[0], &plan.columns[end]);
        let update = |family: usize| {
            let next = layout.times.get(picker.families().slots_of(family).next()? as usize)?;
            let row =
                existing.last_child(&picker.link.key, &parents[picker.link.key.parent], picker.nth(family))?.clone();
            let Rule::EndsPeriod { gap, .. } = planned.rule()? else { return None };
            Some(RowUpdate { row, cells: vec![(end, planned.content()?.scale?.value(next - gap.unwrap_or(0.0)))] })
        };
        (0..picker.count()).filter_map(update).collect()
    }

    /// What children read of all its rows, if that is only evenly spaced keys. Its rows then add nothing to it.
    pub fn foresee_keys(&mut self) -> Option<ParentColumns> {
        let (context, plan) = (&self.context, self.context.plan);
        let is_due = context.skips_other_parts() && context.run.part != Part::WHOLE && context.existing_rows == 0;
        let run = |id: ColumnId| Some((id, context.counters[id].as_ref().filter(|_| is_due)?.run(0..self.wanted)?));
        let runs: Vec<_> = plan.kept_columns().into_iter().map(run).collect::<Option<_>>()?;
        self.has_known_keys = is_due && plan.indexed.iter().all(|key| key.len() == 1);
        self.has_known_keys.then(|| ParentColumns::of_runs(plan, &runs, self.wanted as usize))
    }

    /// The places in the plan of the keys that could collide.
    pub fn watched_keys(&self) -> Vec<usize> {
        self.enforcer.keys().collect()
    }

    pub fn has_known_keys(&self) -> bool {
        self.has_known_keys
    }

    /// The positions of the rows that are this part's to write.
    pub fn part_rows(&self) -> Range<u64> {
        self.context.part_rows.clone()
    }

    fn next_positions(&mut self, parents: &[ParentColumns]) -> Option<Range<u64>> {
        let (plan, extra) = (self.context.plan, self.context.plan.requests.extra.len() as u64);
        if (plan.referenced.is_empty() || self.has_known_keys) && self.context.skips_other_parts() {
            let Range { start, end } = self.context.part_rows;
            let next = if self.next_position < end { self.next_position.max(start) } else { u64::MAX };
            (self.next_position, self.accepted) = (next.min(self.wanted), next.min(self.wanted));
        }
        let start = self.next_position;
        self.next_position = match plan.requests.slot(start) {
            None => extra.min(start + BATCH_ROWS),
            Some(slot) => {
                self.context.layout.show_own_rows(slot, self.accepted, parents);
                let (size, layout) = (self.batch_size(slot), &mut self.context.layout);
                let end = layout.boundary(slot + size);
                for (spare, lost) in (slot.max(layout.slots)..end).zip(std::iter::from_fn(|| self.vacant.pop())) {
                    layout.replace_row(lost, spare);
                }
                extra + end
            }
        };
        (start < self.next_position).then_some(start..self.next_position)
    }

    fn batch_size(&self, slot: u64) -> u64 {
        let TableContext { plan, pass, layout, .. } = &self.context;
        let has_spares = !(plan.count.is_copy || matches!(pass, Pass::Rows { .. }) || plan.history().is_some());
        let available = self.wanted - if has_spares { self.accepted } else { self.next_position };
        let is_trial = plan.needs_oracle() || self.feedback.has_refusals() || !plan.checks.is_empty();
        let least = if is_trial && !self.is_independent() { TRIAL_ROWS } else { BATCH_ROWS };
        let most = if self.is_independent() { INDEPENDENT_BATCH_ROWS } else { BATCH_ROWS };
        available.min(self.accepted.clamp(least, most)).min(layout.rows_together(slot, self.accepted))
    }

    fn lose(&mut self, position: u64, shortfall: Shortfall) {
        let (Shortfall::Full(reason) | Shortfall::Unmet(reason)) = &shortfall;
        let plan = self.context.plan;
        let (request, slot) = (plan.requests.at(position), plan.requests.slot(position));
        let loss = match (request.and_then(RowRequest::origin), plan.layout_line()) {
            (Some(origin), _) => Some(format!("{origin}: a row that must exist cannot be written: {reason}")),
            (_, Some(line)) => Some(format!("{line}: a row that it needs cannot be written: {reason}")),
            _ => (self.is_independent() || plan.profile.summaries.iter().any(|own| !own.line.is_guess()))
                .then(|| reason.clone()),
        };
        self.loss = self.loss.take().or(loss.map(Error::table));
        self.unmet.extend(request.and(slot).map(|slot| (slot, reason.clone())));
        self.vacant.extend(slot.filter(|_| plan.links.iter().any(|link| link.per.is_some())));
        self.shortfall = Some(shortfall);
    }

    /// Whether more tries are pointless.
    pub fn is_hopeless(&self) -> bool {
        self.feedback.refusals_running >= MOST_REFUSALS || self.loss.is_some()
    }

    pub fn accept(&mut self, rows: &[Made]) {
        self.accepted += rows.len() as u64;
        rows.iter().for_each(|made| self.feedback.accept(made));
    }

    /// The database refused the row; a spare one will take its place.
    pub fn refuse(&mut self, made: &Made, error: &Error) {
        self.enforcer.forget(&made.row, &self.context);
        self.feedback.refuse(made, &self.context.plan.table, &error.to_string());
        self.lose(made.position, Shortfall::Unmet(format!("the database refuses its rows: {error}")));
    }

    /// The database has refused so many rows of earlier generators, the last with this message.
    pub fn recall_refusals(&mut self, rows: u64, message: &str) {
        self.feedback.suspect(Tactic::Realistic, rows, &self.context.plan.table, message);
    }

    /// The number of rows made, with the reason if that is fewer than `asked`.
    pub fn finish(&self, asked: u64) -> Result<(u64, Option<String>)> {
        self.loss.clone().map_or(Ok(()), Err)?;
        let (count, name) = (&self.context.plan.count, &self.context.plan.table.name);
        let per = self.context.plan.profile.per.iter().find(|per| per.least > 0);
        let balance = self.context.plan.profile.balance.as_ref().filter(|own| own.origin != RuleOrigin::Source);
        match self.shortfall.clone().filter(|_| self.accepted < asked) {
            None => Ok((self.accepted, None)),
            Some(Shortfall::Full(reason) | Shortfall::Unmet(reason))
                if balance.is_some() && self.accepted < self.wanted =>
            {
                let line = balance.map(|balance| balance.line.to_string()).unwrap_or_default();
                Err(Error::table(format!("{line}: a row that the sum needs cannot be written: {reason}")))
            }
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
