//! Changing part of a drafted row, for the solver and for uniqueness.

use super::mutable_columns::MutableColumns;
use super::parents::Wish;
use super::{FIRST_GIVEN, RowBuilder};
use crate::core::random::Stream;
use crate::core::value::{Row, Value};
use crate::generate::draw::Cell;
use crate::generate::{ParentColumns, Shortfall};
use crate::profile::{Recipe, SamplePoint};
use crate::schema::{Check, ColumnId};
use crate::solve::{CheckGroup, Domain, Picker, Variables};

/// A drafter at work on one row.
pub struct Editor<'a> {
    pub builder: &'a RowBuilder<'a>,
    pub position: u64,
    pub kept: &'a [ParentColumns],
}

impl Editor<'_> {
    pub(super) fn freedom(&self) -> &MutableColumns {
        let usual = self.builder.pinned(self.position).map_or(&self.builder.freedom, |pinned| &pinned.freedom);
        self.position.checked_sub(FIRST_GIVEN).map_or(usual, |place| &self.builder.given_freedoms[place as usize])
    }

    pub(super) fn problems(&self) -> &[CheckGroup<'_>] {
        self.builder.pinned(self.position).map_or(&self.builder.plan.problems, |pinned| &pinned.problems)
    }

    pub(super) fn cell(&self, column: ColumnId) -> Cell<'_> {
        let RowBuilder { plan, moments, address, id, totals, .. } = self.builder;
        let totals = plan.columns[column].totalled_by.and_then(|_| totals.of(*id, column));
        Cell { plan, column, moments: *moments, address: *address, serial: self.serial(), kept: self.kept, totals }
    }

    /// Repairs a new row, and then lets its other columns follow the changes if the CHECKs allow.
    pub(super) fn repair_drawn(&self, row: &mut Row, stream: &mut Stream) -> Result<(), Shortfall> {
        let directions = self.builder.plan.directions;
        let is_directed = !directions.columns.is_empty() || !directions.borrowed.is_empty();
        if is_directed {
            self.compute(row);
        }
        if self.problems().iter().all(|problem| problem.broken(row).is_none()) {
            return if is_directed { self.conclude(row) } else { Ok(()) };
        }
        let drawn = row.clone();
        self.repair(row, &[], stream)?;
        let mut refreshed = row.clone();
        if self.refresh(&drawn, &[], &mut refreshed, stream)
            && self.problems().iter().all(|problem| problem.broken(&refreshed).is_none())
        {
            *row = refreshed;
        }
        self.conclude(row)
    }

    pub fn repair(&self, row: &mut Row, favoured: &[ColumnId], stream: &mut Stream) -> Result<(), Shortfall> {
        self.problems()
            .iter()
            .try_for_each(|problem| problem.repair(row, favoured, self, stream))
            .map_err(|check| self.unmet(check, row))?;
        self.conclude(row)
    }

    fn unmet(&self, check: &Check, row: &Row) -> Shortfall {
        let columns = &self.builder.plan.table.columns;
        // A value that may be a parent's or the source's is not shown.
        let is_own = |id: ColumnId| {
            self.builder.plan.columns[id].content().is_none()
                && matches!(
                    self.builder.plan.columns[id].recipe,
                    None | Some(Recipe::Range(..) | Recipe::Distribution(_))
                )
                && !self.is_linked(id)
                && !self.freedom().is_fixed[id]
        };
        let cell = |id: ColumnId| {
            format!("{} = {:.40}", columns[id].name, if is_own(id) { row[id].to_string() } else { "…".into() })
        };
        let nearest: Vec<_> = check.expr.columns().into_iter().map(cell).collect();
        let directions = &self.builder.plan.directions;
        let stated = directions
            .columns
            .iter()
            .filter(|(id, own)| own.recipe.is_some() && check.expr.columns().contains(id))
            .map(|(_, own)| &own.line);
        let summed = directions
            .summaries
            .iter()
            .filter(|summary| check.expr.columns().contains(&summary.column))
            .map(|summary| &summary.line);
        let lines: String = stated.chain(summed).map(|line| format!(" (see {line})")).collect();
        let name = if check.name == check.text { String::new() } else { format!(" {}", check.name) };
        Shortfall::Unmet(format!(
            "no row was found that meets CHECK{name} ({:.200}); the nearest has {}{lines}",
            check.text,
            nearest.join(", ")
        ))
    }

    pub fn is_linked(&self, column: ColumnId) -> bool {
        self.links_of(column).next().is_some()
    }

    /// Whether the database holds the column to no parent, so that any value will do.
    pub fn is_free(&self, column: ColumnId) -> bool {
        self.links_of(column).all(|index| self.builder.plan.links[index].key.is_inferred)
    }

    /// The links that fill `column` and those tied to them, in order.
    pub fn links_of(&self, column: ColumnId) -> impl Iterator<Item = usize> {
        self.freedom().links[column].iter().copied()
    }

    /// How many parents the first of the column's links has.
    pub fn parent_count(&self, column: ColumnId) -> usize {
        self.links_of(column).next().map_or(0, |index| self.builder.parent_pickers[index].count())
    }

    /// Chooses the parents of the column's group again; the first of them by its number if `first` is given.
    pub fn relink(
        &self,
        column: ColumnId,
        first: Option<usize>,
        follows: bool,
        row: &mut Row,
        stream: &mut Stream,
    ) -> bool {
        let builder = self.builder;
        let before = row.clone();
        self.freedom().variables[column].iter().for_each(|column| row[*column] = Value::Unset);
        if !builder.plan.directions.columns.is_empty() {
            self.preset(2 + (stream.clone().bits() >> 1), row);
        }
        let (turn, is_alone) = (stream.bits(), self.links_of(column).count() == 1);
        for (place, index) in
            self.links_of(column).filter(|index| self.takes_turn(&builder.parent_pickers[*index], turn)).enumerate()
        {
            let parent_picker = &builder.parent_pickers[index];
            let is_whole = is_alone
                && self.freedom().variables[column]
                    .iter()
                    .all(|column| builder.plan.columns[*column].domain.allows_null);
            let wish = match first.filter(|first| place == 0 && *first < parent_picker.count()) {
                Some(first) => Wish::Parent(parent_picker.nth(first)),
                None if parent_picker.link.nulls > 0.0 && !is_whole && stream.chance(0.4) => Wish::NoParent,
                // A row that must have a parent in its own table can be its own.
                None if parent_picker.link.key.parent == builder.id && !is_whole && stream.chance(0.2) => {
                    Wish::NoParent
                }
                None if follows || stream.chance(0.5) => {
                    self.suitable(index, None, row, stream).map_or(Wish::AnyParent, Wish::Parent)
                }
                None => Wish::AnyParent,
            };
            if self.link(index, wish, row, stream).is_err() {
                *row = before;
                return false;
            }
        }
        let mut completed = row.clone();
        self.complete(&mut completed, stream);
        self.freedom().variables[column]
            .iter()
            .for_each(|column| row[*column] = std::mem::take(&mut completed[*column]));
        true
    }

    pub fn draw(&self, column: ColumnId, row: &Row, stream: &mut Stream) -> Value {
        self.cell(column).draw_present(row, stream)
    }

    pub fn neighbour(&self, column: ColumnId, row: &Row, boldness: u32, stream: &mut Stream) -> Option<Value> {
        self.cell(column).neighbour(row, boldness, stream)
    }

    /// A value of the column's domain, further from `from` the bolder it is.
    pub fn stray(&self, column: ColumnId, from: &Value, boldness: u32, stream: &mut Stream) -> Option<Value> {
        let plan = self.builder.plan;
        Picker { stream, clock: self.builder.clock(), boldness }.pick(
            &plan.columns[column].domain,
            &plan.table.columns[column].ty,
            from,
        )
    }

    /// The row's place in the whole table.
    pub fn serial(&self) -> u64 {
        self.builder.existing_rows + self.builder.turn(self.position)
    }
}

impl Variables for Editor<'_> {
    fn owner(&self, column: ColumnId) -> Option<&[ColumnId]> {
        (!self.freedom().is_fixed[column]).then(|| &self.freedom().variables[column][..])
    }

    fn domain(&self, column: ColumnId) -> Option<&Domain> {
        (self.is_free(column)
            && !self.builder.plan.columns[column].is_closed
            && self.freedom().variables[column].len() == 1)
            .then(|| &self.builder.plan.columns[column].domain)
    }

    fn allows_null(&self, column: ColumnId) -> bool {
        self.builder.plan.columns[column].domain.allows_null
    }

    fn redraw(&self, column: ColumnId, row: &mut Row, stream: &mut Stream) -> bool {
        if self.is_linked(column) {
            return self.relink(column, None, false, row, stream);
        }
        if self.builder.plan.columns[column].recipe.is_some() {
            self.restate(column, SamplePoint::Quantile(stream.unit()), row, stream);
            return !row[column].is_unset();
        }
        row[column] = self.builder.count(column, self.position).unwrap_or_else(|| self.draw(column, row, stream));
        true
    }
}
