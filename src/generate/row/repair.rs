//! Changing part of a row, for the solver and for uniqueness.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::{Row, Value};
use crate::generate::Shortfall;
use crate::profile::{Recipe, SamplePoint};
use crate::schema::{Check, ColumnId};
use crate::solve::{CheckGroup, Domain, Picker, Variables};

impl RowBuilder<'_> {
    /// Repairs a new row, and then lets its other columns follow the changes if the CHECKs allow.
    pub fn repair_drawn(&self, row: &mut Row, stream: &mut Stream) -> Result<(), Shortfall> {
        self.compute(row);
        if !self.passes(row) {
            let drawn = row.clone();
            self.repair(row, &[], stream)?;
            let mut refreshed = row.clone();
            if self.refresh(&drawn, &[], &mut refreshed, stream) && self.passes(&refreshed) {
                *row = refreshed;
            }
        }
        self.conclude(row)
    }

    pub fn repair(&self, row: &mut Row, favoured: &[ColumnId], stream: &mut Stream) -> Result<(), Shortfall> {
        let broken =
            self.checks().iter().find_map(|group: &CheckGroup| group.repair(row, favoured, self, stream).err());
        match broken {
            Some(check) => Err(self.unmet(check, row)),
            None => self.conclude(row),
        }
    }

    /// The row as the table's triggers and functions seem to want it. None if it cannot be made so.
    pub fn guided(&self, drawn: &Row, stream: &mut Stream) -> Option<Row> {
        let (guides, mut row) = (&self.plan.guides, drawn.clone());
        guides.iter().try_for_each(|group| group.repair(&mut row, &[], self, stream)).ok()?;
        let mut refreshed = row.clone();
        if self.refresh(drawn, &[], &mut refreshed, stream)
            && guides.iter().all(|group| group.broken(&refreshed).is_none())
        {
            row = refreshed;
        }
        (self.conclude(&mut row).is_ok() && self.passes(&row)).then_some(row)
    }

    fn unmet(&self, check: &Check, row: &Row) -> Shortfall {
        let (plan, columns) = (self.plan, check.expr.columns());
        // A value that may be a parent's or the source's is not shown.
        let is_own = |id: ColumnId| {
            plan.columns[id].content().is_none()
                && matches!(plan.columns[id].recipe(), None | Some(Recipe::Range(..) | Recipe::Distribution(_)))
                && !self.is_linked(id)
                && !self.mutable().is_fixed[id]
        };
        let shown = |id: ColumnId| if is_own(id) { row[id].to_string() } else { "…".into() };
        let cell = |id: &ColumnId| format!("{} = {:.40}", plan.table.columns[*id].name, shown(*id));
        let nearest = columns.iter().map(cell).collect::<Vec<_>>().join(", ");
        let mut lines = plan.generator_lines(&columns);
        let summed = plan.profile.summaries.iter().filter(|summary| columns.contains(&summary.column));
        lines.extend(summed.map(|summary| format!(" (see {})", summary.line)));
        let (name, text) =
            (if check.name == check.text { String::new() } else { format!(" {}", check.name) }, &check.text);
        Shortfall::Unmet(format!(
            "no row was found that meets CHECK{name} ({text:.200}); the nearest has {nearest}{lines}"
        ))
    }

    pub fn is_linked(&self, column: ColumnId) -> bool {
        !self.links_of(column).is_empty()
    }

    /// Whether the database holds the column to no parent, so that any value will do.
    pub fn is_free(&self, column: ColumnId) -> bool {
        self.links_of(column).iter().all(|index| self.plan.links[*index].key.is_inferred)
    }

    /// The links that fill `column` and those tied to them, in order.
    pub fn links_of(&self, column: ColumnId) -> &[usize] {
        &self.mutable().links[column]
    }

    /// How many parents the first of the column's links has for the row.
    pub fn parent_count(&self, column: ColumnId, row: &Row) -> usize {
        self.links_of(column).first().map_or(0, |index| self.picker(*index).count_in(self.fixed_tenant(row)))
    }

    /// A value of the column's domain, further from `from` the bolder it is.
    pub fn stray(&self, column: ColumnId, from: &Value, boldness: u32, stream: &mut Stream) -> Option<Value> {
        let (domain, ty) = (&self.plan.columns[column].domain, &self.plan.table.columns[column].ty);
        Picker { stream, clock: self.context.clock(), boldness }.pick(domain, ty, from)
    }
}

impl Variables for RowBuilder<'_> {
    fn owner(&self, column: ColumnId) -> Option<&[ColumnId]> {
        (!self.mutable().is_fixed[column]).then(|| &self.mutable().variables[column][..])
    }

    fn domain(&self, column: ColumnId) -> Option<&Domain> {
        let (planned, is_alone) = (&self.plan.columns[column], self.mutable().variables[column].len() == 1);
        (self.is_free(column) && !planned.is_closed && is_alone).then_some(&planned.domain)
    }

    fn allows_null(&self, column: ColumnId) -> bool {
        self.plan.columns[column].domain.allows_null
    }

    fn redraw(&self, column: ColumnId, row: &mut Row, stream: &mut Stream) -> bool {
        if self.is_linked(column) {
            return self.relink(column, None, false, row, stream);
        }
        if self.plan.columns[column].recipe.is_some() {
            self.restate(column, SamplePoint::Quantile(stream.unit()), row, stream);
            return !row[column].is_unset();
        }
        row[column] = self.count(column).unwrap_or_else(|| self.draw(column, row, stream));
        true
    }
}
