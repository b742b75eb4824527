//! One table's part of a program.

use super::{
    ChildAggregate, ClosurePlan, ColumnPath, ColumnPlan, Count, EmbeddedKey, HierarchyPlan, History, Link, Numbering,
    Operation, PlanInputs, Step, TableRequests, TenantPlan, TimelinePlan, columns, history, links,
};
use crate::items::Locales;
use crate::model::TableModel;
use crate::profile::{Line, Recipe, TableProfile, TreeShape};
use crate::schema::{Column, ColumnId, Exclusion, ForeignKey, Period, Table, TableId, UniqueKey};
use crate::solve::CheckGroup;

pub struct TablePlan {
    pub id: TableId,
    pub table: Table,
    pub learned: Option<TableModel>,
    pub profile: TableProfile,
    pub locales: Locales,
    pub requests: TableRequests,
    /// The rows that are there and stay.
    pub existing: u64,
    pub count: Count,
    pub layout: Layout,
    pub tenant: TenantPlan,
    pub timeline: Option<TimelinePlan>,
    pub hierarchy: Option<HierarchyPlan>,
    pub numberings: Vec<Numbering>,
    pub embedded_keys: Vec<EmbeddedKey>,
    /// What is done to each batch of rows, in order.
    pub operations: Vec<Operation>,
    pub columns: Vec<ColumnPlan>,
    /// The order in which columns are drawn: each after those that it reads.
    pub draw_order: Vec<ColumnId>,
    /// In the order in which parents are chosen. The first is the owner, if it is required.
    pub links: Vec<Link>,
    pub checks: Vec<CheckGroup>,
    /// The same, with what triggers and functions seem to ask. Empty if they ask nothing.
    pub guides: Vec<CheckGroup>,
    /// The declared keys, then those that only the source's rows show.
    pub keys: Vec<UniqueKey>,
    /// The columns that children read.
    pub referenced: Vec<ColumnId>,
    /// In a cycle, those that only later phases read. They are kept as they are written, and not from the first pass.
    pub recorded: Vec<ColumnId>,
    /// The keys by which descendants find one of its rows.
    pub indexed: Vec<Vec<ColumnId>>,
    /// By the model's number for each term.
    pub terms: Vec<Option<ColumnPath>>,
    /// The tables that its terms read.
    pub reached: Vec<TableId>,
    /// The hidden columns that hold an ancestor's value.
    pub borrowed: Vec<(ColumnId, ColumnPath)>,
    /// The parents' columns that sum up this table's rows.
    pub aggregates: Vec<ChildAggregate>,
}

/// How the rows are arranged under the parents of the first link.
pub enum Layout {
    /// Each parent has a run of rows.
    Families,
    /// Each family is one walk through some states.
    Walks(History),
    /// The table refers to itself, in trees of a stated shape.
    Trees(TreeShape),
    Closure(ClosurePlan),
    /// The table refers to itself, in levels as wide as the source's.
    Generations,
}

impl TablePlan {
    /// With all that depends on no other table's plan.
    pub(super) fn new(inputs: &PlanInputs, id: TableId) -> Self {
        let (schema, profile, clock) = (&inputs.profile.schema, &inputs.profile.tables[id], inputs.moments.clock);
        let (table, learned) = (&schema.tables[id], inputs.model.table(&schema.tables[id].name));
        let columns = columns::plan(schema, id, learned, profile, clock);
        let mut plan = Self {
            id,
            table: table.clone(),
            learned: learned.cloned(),
            profile: profile.clone(),
            locales: inputs.profile.locales.clone(),
            requests: inputs.requests[id].clone(),
            existing: inputs.existing[id],
            count: Count::default(),
            layout: profile.tree.clone().map_or(Layout::Families, Layout::Trees),
            tenant: TenantPlan::default(),
            timeline: None,
            hierarchy: None,
            numberings: Vec::new(),
            embedded_keys: Vec::new(),
            operations: Vec::new(),
            links: links::plan(schema, id, inputs.model, profile, &columns),
            columns,
            draw_order: Vec::new(),
            checks: CheckGroup::all_of(table, &[], clock),
            guides: if profile.guides.is_empty() {
                Vec::new()
            } else {
                CheckGroup::all_of(table, &profile.guides, clock)
            },
            keys: columns::keys(table, learned),
            referenced: Vec::new(),
            recorded: Vec::new(),
            indexed: Vec::new(),
            terms: Vec::new(),
            reached: Vec::new(),
            borrowed: Vec::new(),
            aggregates: Vec::new(),
        };
        history::plan(schema, &mut plan);
        plan
    }

    pub fn history(&self) -> Option<&History> {
        if let Layout::Walks(history) = &self.layout { Some(history) } else { None }
    }

    /// The profile's line that makes the rows into trees or walks.
    pub fn layout_line(&self) -> Option<&Line> {
        if let Layout::Trees(shape) = &self.layout { Some(&shape.line) } else { self.history()?.line.as_ref() }
    }

    /// Whether a row must keep the parent that the layout gives it under the link.
    pub fn is_laid_out(&self, link: usize) -> bool {
        self.links[link].per.is_some() || (link == 0 && matches!(self.layout, Layout::Walks(_) | Layout::Trees(_)))
    }

    pub fn laid_out_links(&self) -> Vec<usize> {
        (0..self.links.len()).filter(|link| self.is_laid_out(*link)).collect()
    }

    /// Whether other cells or the layout decide the column, so that no request can.
    pub fn is_derived(&self, column: ColumnId) -> bool {
        self.profile.is_placed(column)
            || self.columns[column].total.is_some()
            || self.columns[column].is_computed()
            || self.history().is_some_and(|history| {
                history.column == column || history.time == Some(column) || history.previous == Some(column)
            })
            || self.laid_out_links().iter().any(|link| self.links[*link].key.columns.contains(&column))
    }

    /// Forgets each key that only the source's rows show, if it has one of the columns.
    pub(super) fn drop_undeclared_keys(&mut self, columns: &[ColumnId]) {
        let undeclared = self.keys.split_off(self.table.keys.len());
        self.keys.extend(undeclared.into_iter().filter(|key| !key.columns().iter().any(|id| columns.contains(id))));
    }

    pub fn is_checked(&self, column: ColumnId) -> bool {
        self.checks.iter().any(|group| group.columns.contains(&column))
    }

    /// The columns that a profile's expression gives, in the order of drawing.
    pub fn computed(&self) -> impl DoubleEndedIterator<Item = ColumnId> {
        self.draw_order.iter().copied().filter(|id| self.columns[*id].is_computed())
    }

    /// How many values other than NULL the column can take; `u64::MAX` stands for plenty.
    pub fn values(&self, column: ColumnId) -> u64 {
        let planned = &self.columns[column];
        match planned.recipe().filter(|_| planned.is_closed).map(Recipe::size) {
            Some(size) => size.unwrap_or(u64::MAX),
            None => planned.domain.size(&self.table.columns[column].ty),
        }
    }

    /// The profile's generators of some columns, for a message.
    pub fn generator_lines(&self, columns: &[ColumnId]) -> String {
        let stated = self.profile.columns.iter().filter(|(id, own)| own.recipe.is_some() && columns.contains(id));
        stated.map(|(_, own)| format!(" (see {})", own.line)).collect()
    }

    /// Whether a parent's column sums up the rows under `key`.
    pub fn is_summed_by(&self, key: &ForeignKey) -> bool {
        self.aggregates.iter().any(|aggregate| aggregate.key.id == key.id)
    }

    /// The columns that stay in memory for other tables.
    pub fn kept_columns(&self) -> Vec<ColumnId> {
        self.referenced.iter().chain(self.recorded.iter().filter(|id| !self.referenced.contains(id))).copied().collect()
    }

    pub fn written_columns(&self) -> Vec<ColumnId> {
        (0..self.columns.len()).filter(|id| self.columns[*id].step != Step::Database).collect()
    }

    /// Why seedbed can make no value for a column that must have one, though the database may take some.
    pub fn unfillable(&self) -> Option<String> {
        let reason = |(column, planned): (&Column, &ColumnPlan)| {
            let (name, declared) = (&column.name, &column.declared);
            let reason = match planned.step {
                Step::Database => return None,
                Step::Draw if !column.ty.is_known() && !column.nullable && planned.recipe.is_none() => {
                    format!("{name} is required and has no default, and seedbed does not know its type, {declared}")
                }
                _ if planned.domain.is_empty() => {
                    format!("no {declared} was found that meets the constraints of {name}")
                }
                _ => return None,
            };
            Some(format!("{reason}. A profile can give it values, as in columns.{name} = {{ value = \"…\" }}"))
        };
        self.table.columns.iter().zip(&self.columns).find_map(reason)
    }

    /// Whether the periods are drawn as the source's are, some time after their rows were created.
    pub fn is_booking(&self, exclusion: &Exclusion) -> bool {
        let (Some(timeline), Period::Bounds(start, end)) = (&self.timeline, exclusion.period) else { return false };
        let is_learned = |id: &ColumnId| {
            let planned = &self.columns[*id];
            *id != timeline.column
                && planned.step == Step::Draw
                && planned.recipe.is_none()
                && planned.nulls == 0.0
                && planned.content().is_some_and(|own| own.scale.is_some())
        };
        exclusion.includes_end.is_some() && [start, end].iter().all(is_learned)
    }

    pub fn bookings(&self) -> impl Iterator<Item = &Exclusion> {
        self.table.exclusions.iter().filter(|exclusion| self.is_booking(exclusion))
    }

    /// Whether only the database can tell if it will take a row.
    pub fn needs_oracle(&self) -> bool {
        self.table.has_triggers || self.table.checks.iter().any(|check| check.expr.is_opaque())
    }
}
