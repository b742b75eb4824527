//! Running a table's operations over a chunk of rows. `plan/operations.rs` defines them.

use std::ops::Range;

use super::chunk::{Chunk, RowState};
use super::context::TableContext;
use super::feedback::{Feedback, Tactic};
use super::row::RowBuilder;
use super::{ParentColumns, Pass, Shortfall, value_tables};
use crate::core::batch::{Batch, ColumnBuffer, RowMut};
use crate::core::value::{Record, RecordMut, Row, Value};
use crate::plan::{Generator, Operation, RowRequest, Step};
use crate::schema::ColumnId;

/// How many times a row is started afresh when its parents do not go together, and when its CHECKs are not met.
const PARENT_ATTEMPTS: u64 = 300;
const REPAIR_ATTEMPTS: u64 = 3;
/// An independent row has no spare to take its place.
const INDEPENDENT_REPAIR_ATTEMPTS: u64 = 300;

/// After so many rows of a chunk in a row could not be guided, the rest are left to the database.
const GUIDE_FAILURES: u32 = 8;

#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub context: &'a TableContext<'a>,
    pub feedback: &'a Feedback,
    pub parents: &'a [ParentColumns],
}

impl<'a> Pipeline<'a> {
    pub fn make(self, positions: Range<u64>) -> Chunk {
        self.make_until(positions, 0, |_| false)
    }

    pub fn make_keys(self, positions: Range<u64>) -> Chunk {
        self.make_until(positions, 0, |operation| !matches!(operation, Operation::Count(_)))
    }

    /// The row as its first attempt has it when a link takes its turn.
    pub fn row_before_link(self, position: u64, link: usize) -> Row {
        let choices = [Operation::CopyParentKey(link), Operation::ChooseParent(link)];
        self.make_until(position..position + 1, 0, |operation| choices.contains(operation)).batch.row(0).to_row()
    }

    pub fn row(self, position: u64) -> RowBuilder<'a> {
        self.context.row(position, self.parents)
    }

    fn make_until(self, positions: Range<u64>, attempt: u64, stops: impl Fn(&Operation) -> bool) -> Chunk {
        let mut chunk = self.start(positions, attempt);
        self.context.plan.operations.iter().take_while(|next| !stops(next)).for_each(|next| self.run(next, &mut chunk));
        chunk
    }

    /// Rows with the keys that a cycle's first pass gave them, and the cells that are requested.
    pub fn start(self, positions: Range<u64>, attempt: u64) -> Chunk {
        let (plan, own) = (self.context.plan, &self.parents[self.context.plan.id]);
        let address = self.context.addresses.rows.at(attempt);
        let state = |position| {
            let mut stream = address.at(position).stream();
            let (tactic, turn) = (self.feedback.tactic(&mut stream), stream.bits());
            RowState { stream, tactic, turn, number: None, orphaned: None, shortfall: None }
        };
        let states: Vec<_> = positions.clone().map(state).collect();
        let mut batch = Batch::new(plan.columns.len(), states.len());
        let is_blank = plan.requests.is_empty() && !matches!(self.context.pass, Pass::Rows { .. });
        for (index, position) in positions.clone().enumerate().take_while(|_| !is_blank) {
            if let Pass::Rows { first } = self.context.pass
                && first + (position as usize) < own.len()
            {
                plan.referenced.iter().for_each(|id| batch.set(*id, index, own.get(*id, first + position as usize)));
            }
            for (id, value) in plan.requests.at(position).iter().flat_map(|request| request.cells.iter().enumerate()) {
                if !value.is_unset() && plan.columns[id].step != Step::Database {
                    batch.set(id, index, value.clone());
                }
            }
        }
        Chunk { batch, first: positions.start, attempt, states }
    }

    pub fn run(self, operation: &Operation, chunk: &mut Chunk) {
        let attempt = chunk.attempt;
        match *operation {
            Operation::Count(column) => self.count(chunk, column),
            Operation::CopyParentKey(link) => self.copy_parent_key(chunk, link),
            Operation::ChooseParent(link) => {
                self.each(chunk, |builder, row, state| builder.choose_parent(link, attempt, row, state))
            }
            Operation::Number { column, first } => self.each(chunk, |builder, row, state| {
                let value = state.number.map(|number| Value::Int(i64::from(number) + first));
                builder.set_if_mutable(column, value, row, &mut state.stream);
            }),
            Operation::MarkFirst { column, ref value } => self.each(chunk, |builder, row, state| {
                let value = (state.number == Some(0)).then(|| value.clone());
                builder.set_if_mutable(column, value, row, &mut state.stream);
            }),
            Operation::Walk => self.each(chunk, |builder, row, _| _ = builder.take_step(row)),
            Operation::ShareTotal { column, link } => self.each(chunk, |builder, row, state| {
                let part = builder.part_of_total(column, link, row);
                builder.set_if_mutable(column, part, row, &mut state.stream);
            }),
            Operation::Closure => self.each(chunk, |builder, row, _| _ = builder.copy_pair(row)),
            Operation::CreationTime => self.creation_time(chunk),
            Operation::Hierarchy => self.each(chunk, |builder, row, _| _ = builder.describe_place(row)),
            Operation::EndPeriod(column) => self.fill(chunk, column, |builder, row| {
                let stream = &mut self.context.addresses.columns[column].at(builder.position).stream();
                builder.period_end(column, row, stream).unwrap_or_default()
            }),
            Operation::EmbedKey(index) => {
                self.each(chunk, |builder, row, state| _ = builder.embed_key(index, row, &mut state.stream))
            }
            Operation::ReadRelatives => self.each(chunk, |builder, row, _| builder.read_relatives(row)),
            Operation::CopyParentValue { column, link, theirs } => self.copy_parent_value(chunk, column, link, theirs),
            Operation::Balance(ref plan) => self.each(chunk, |builder, row, _| _ = builder.take_share(plan, row)),
            Operation::KeyPath { column, key, ref root } => {
                self.fill(chunk, column, |builder, row| builder.key_path(key, root, row))
            }
            Operation::Period(index) => self.each(chunk, |builder, row, state| {
                let drawn: Row = (0..builder.plan.columns.len()).map(|id| row.cell(id).into_owned()).collect();
                let moved = builder.with_own_period(&builder.plan.table.exclusions[index], &drawn, &mut state.stream);
                moved.into_iter().flatten().enumerate().for_each(|(id, value)| row.set(id, value));
            }),
            Operation::Draw(column) => self.draw(chunk, column),
            Operation::Recompute => self.each(chunk, |builder, row, _| builder.compute(row)),
            Operation::Check => self.check(chunk),
            Operation::Guide => self.guide(chunk),
            Operation::AppendNumber(column) => {
                self.each(chunk, |builder, row, state| _ = builder.append_number(column, row, &mut state.stream))
            }
            Operation::NumberText(column) => self.each(chunk, |builder, row, _| _ = builder.number_text(column, row)),
            Operation::Edge { column, share } => {
                self.each(chunk, |builder, row, _| builder.add_edge_value(column, share, row))
            }
        }
    }

    /// Visits the rows that have not failed.
    fn each(self, chunk: &mut Chunk, mut visit: impl FnMut(RowBuilder, &mut RowMut, &mut RowState)) {
        for (index, state) in chunk.states.iter_mut().enumerate() {
            if state.orphaned.is_none() && state.shortfall.is_none() {
                visit(self.row(chunk.first + index as u64), &mut chunk.batch.row_mut(index), state);
            }
        }
    }

    /// Gives a value to each of the column's cells that has none.
    fn fill(self, chunk: &mut Chunk, column: ColumnId, mut value: impl FnMut(RowBuilder, &dyn Record) -> Value) {
        for (index, state) in chunk.states.iter().enumerate() {
            if state.orphaned.is_none() && chunk.batch.column(column).is_unset(index) {
                let value = value(self.row(chunk.first + index as u64), &chunk.batch.row(index));
                chunk.batch.set(column, index, value);
            }
        }
    }

    fn count(self, chunk: &mut Chunk, column: ColumnId) {
        let (rows, is_blank) =
            (chunk.states.len(), self.context.plan.requests.is_empty() && self.context.pass == Pass::Only);
        let counter = self.context.counters[column].as_ref().filter(|_| is_blank);
        match counter.and_then(|counter| counter.run(chunk.first..chunk.first + rows as u64)) {
            Some((first, step)) => chunk.batch.set_column(
                column,
                ColumnBuffer::of_integers((0..rows as i64).map(|index| Some(first + index * step))),
            ),
            None => self.fill(chunk, column, |builder, _| builder.count(column).unwrap_or_default()),
        }
    }

    fn copy_parent_key(self, chunk: &mut Chunk, link: usize) {
        let (plan, layout, attempt) = (self.context.plan, &self.context.layout, chunk.attempt);
        let (key, parents) = (&plan.links[link].key, &self.parents[plan.links[link].key.parent]);
        if attempt > 0 || self.context.pass != Pass::Only || !plan.requests.is_empty() || !layout.plans_parents(link) {
            return self.run(&Operation::ChooseParent(link), chunk);
        }
        let planned = layout.planned_all(link, chunk.first..chunk.first + chunk.states.len() as u64);
        for (own, theirs) in key.columns.iter().zip(&key.parent_columns) {
            let places = planned.iter().map(|planned| planned.map(|(parent, _)| parent));
            chunk.batch.set_column(*own, parents.gather(*theirs, places));
        }
        let first = chunk.first;
        self.each(chunk, |builder, row, state| match planned[(builder.position - first) as usize] {
            Some((_, number)) => state.number = Some(number as u32),
            None => builder.choose_parent(link, attempt, row, state),
        });
    }

    /// A row without a time in the layout is left to draw one.
    fn creation_time(self, chunk: &mut Chunk) {
        let (plan, layout) = (self.context.plan, &self.context.layout);
        let Some(timeline) = &plan.timeline else { return };
        let is_copied =
            |link: usize| plan.operations.contains(&Operation::CopyParentKey(link)) && layout.plans_parents(link);
        let has_planned_parents =
            chunk.attempt == 0 && plan.requests.is_empty() && timeline.lifetimes.iter().all(|own| is_copied(own.link));
        self.fill(chunk, timeline.column, |builder, row| {
            if has_planned_parents { builder.laid_out_time() } else { builder.creation_time(timeline.column, row) }
                .unwrap_or_default()
        });
    }

    fn copy_parent_value(self, chunk: &mut Chunk, column: ColumnId, link: usize, theirs: ColumnId) {
        let (key, cell) = (&self.context.plan.links[link].key, self.row(chunk.first).cell(column));
        let (parents, batch) = (&self.parents[key.parent], &chunk.batch);
        let find = |index: usize| parents.find(key, &|id| batch.column(id).get(index).into_owned());
        let places: Vec<_> = (0..chunk.states.len()).map(find).collect();
        let (mut values, known) = (parents.gather(theirs, places.iter().copied()), batch.column(column));
        for index in 0..places.len() {
            if !known.is_unset(index) || !values.read(index, |value| cell.is_allowed(value)) {
                values.set(index, known.get(index).into_owned(), 0);
            }
        }
        chunk.batch.set_column(column, values);
    }

    fn draw(self, chunk: &mut Chunk, column: ColumnId) {
        let (context, attempt) = (self.context, chunk.attempt + 1);
        if let Generator::Stated = context.plan.columns[column].generator {
            return self.fill(chunk, column, |builder, row| builder.first_stated(column, attempt, row));
        }
        let is_blank = chunk.batch.column(column).codes().is_some_and(<[i64]>::is_empty);
        if let Some(table) = context.value_tables.get(column).and_then(Option::as_ref).filter(|_| is_blank) {
            let address = context.addresses.columns[column].at(attempt);
            let entry =
                |index: usize| Some(address.at(chunk.first + index as u64).bits() as usize % value_tables::ENTRIES);
            return chunk.batch.set_column(column, table.gather((0..chunk.states.len()).map(entry)));
        }
        let (mut cell, is_needed) = (self.row(chunk.first).cell(column), context.is_needed[column]);
        self.fill(chunk, column, |builder, row| {
            if !is_needed && !context.part_rows.contains(&builder.position) {
                return Value::Null;
            }
            let address = context.addresses.columns[column].at(builder.position).at(attempt);
            let is_first = attempt == 1 && builder.is_in_layout();
            let quantile = || if is_first { builder.quantile(column) } else { address.at(0).stream().unit() };
            cell.serial = builder.serial();
            cell.draw(row, quantile, &mut address.stream())
        });
    }

    fn check(self, chunk: &mut Chunk) {
        let (plan, Chunk { batch, states, .. }) = (self.context.plan, &*chunk);
        let is_unusual = |(state, position): (&RowState, u64)| {
            state.orphaned.is_some() || state.tactic != Tactic::Realistic || plan.requests.at(position).is_some()
        };
        let mut needs_solver: Vec<_> = states.iter().zip(chunk.first..).map(is_unusual).collect();
        for column in plan.written_columns().into_iter().map(|id| batch.column(id)) {
            column.mark_unset(&mut needs_solver);
        }
        plan.checks.iter().for_each(|group| group.mark_broken(batch, &mut needs_solver));
        for (index, state) in chunk.states.iter_mut().enumerate().filter(|(index, _)| needs_solver[*index]) {
            match self.solve(chunk.first + index as u64, chunk.batch.row(index).to_row(), state) {
                Ok(row) => chunk.batch.set_row(index, row),
                Err(shortfall) => state.shortfall = Some(Box::new(shortfall)),
            }
        }
    }

    fn guide(self, chunk: &mut Chunk) {
        let (mut is_broken, mut failures) = (vec![false; chunk.states.len()], 0);
        self.context.plan.guides.iter().for_each(|group| group.mark_broken(&chunk.batch, &mut is_broken));
        for (index, state) in chunk.states.iter_mut().enumerate() {
            if is_broken[index] && state.shortfall.is_none() && failures < GUIDE_FAILURES {
                let guided =
                    self.row(chunk.first + index as u64).guided(&chunk.batch.row(index).to_row(), &mut state.stream);
                failures = if guided.is_some() { 0 } else { failures + 1 };
                guided.into_iter().for_each(|row| chunk.batch.set_row(index, row));
            }
        }
    }

    /// Repairs the row, and starts it afresh where that fails.
    fn solve(self, position: u64, mut row: Row, state: &mut RowState) -> Result<Row, Shortfall> {
        let (builder, mut attempt) = (self.row(position), 0);
        let mut repairs_left = match builder.request() {
            _ if self.context.layout.is_independent() => INDEPENDENT_REPAIR_ATTEMPTS,
            Some(_) => 3 * REPAIR_ATTEMPTS,
            None => REPAIR_ATTEMPTS,
        };
        loop {
            attempt += 1;
            match state.orphaned {
                Some(link) if attempt >= PARENT_ATTEMPTS => return Err(builder.lacks_parent(link.into())),
                Some(_) => {}
                None => {
                    builder.complete(&mut row, &mut state.stream);
                    builder.apply(state.tactic, &mut row, self.feedback, &mut state.stream);
                    match builder.repair_drawn(&mut row, &mut state.stream) {
                        Err(_) if builder.request().is_some_and(RowRequest::is_verbatim) => return Ok(row),
                        Err(_) if repairs_left > 1 => repairs_left -= 1,
                        outcome => return outcome.map(|()| row),
                    }
                }
            }
            let mut again = self.make_until(position..position + 1, attempt, |next| *next == Operation::Check);
            (row, *state) = (again.batch.row(0).to_row(), again.states.remove(0));
        }
    }
}
