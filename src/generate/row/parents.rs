//! Giving a row its parents, each narrowed by the columns that it shares with those before it.

use super::RowBuilder;
use crate::core::random::Stream;
use crate::core::value::{Record, RecordMut, Row, Value};
use crate::generate::Shortfall;
use crate::generate::chunk::RowState;
use crate::generate::layout::{Independence, ParentPicker, Shape};
use crate::plan::Step;
use crate::schema::{ColumnId, memberships};

const TIMELY_TRIES: usize = 60;

/// What a link is asked to do.
#[derive(Clone, Copy)]
enum Wish {
    NoParent,
    AnyParent,
    Parent(usize),
    /// Whatever its tenant.
    Exactly(usize),
}

impl RowBuilder<'_> {
    pub fn choose_parent(&self, index: usize, attempt: u64, row: &mut dyn RecordMut, state: &mut RowState) {
        state.number = None;
        let rival =
            self.slot().filter(|_| attempt == 0).and_then(|slot| self.context.layout.planned_rival(index, slot));
        if !rival.map_or_else(|| self.takes_turn(index, state.turn, row), |rival| rival == index) {
            return;
        }
        let (layout, link, stream) = (&self.context.layout, &self.plan.links[index], &mut state.stream);
        let follows_layout = attempt == 0 && self.is_in_layout();
        let is_held = self.plan.is_laid_out(index) || (index == 0 && layout.independence == Independence::Families);
        let has_levels = index == 0 && layout.level_end(0).is_some();
        let is_laid_out = is_held || follows_layout && (link.key.parent != self.plan.id || has_levels);
        let planned = self.slot().filter(|_| is_laid_out).and_then(|slot| layout.planned(index, slot));
        let requested = self.requested_parent(index).filter(|_| follows_layout);
        let wish = match (&layout.shape, planned.map(|(parent, _)| parent), requested) {
            (Shape::Trees(forest), ..) if index == 0 => {
                let parent = self.slot().and_then(|slot| forest.parent(slot));
                parent.map_or(Wish::NoParent, |parent| Wish::Exactly(layout.first_new + parent))
            }
            _ if let Some(parent) =
                self.slot().filter(|_| follows_layout).and_then(|slot| layout.thread_parent(index, slot)) =>
            {
                parent.filter(|own| *own < self.parents[self.plan.id].len()).map_or(Wish::NoParent, Wish::Parent)
            }
            (_, Some(parent), _) if is_held => Wish::Exactly(parent),
            (.., Some(parent)) => Wish::Exactly(parent),
            (_, None, _) if link.nulls > 0.0 && (is_laid_out || stream.chance(link.nulls)) => Wish::NoParent,
            // Rules give way to constraints, which may be why the row is made again.
            (_, None, _) if !follows_layout && stream.chance(0.2) => Wish::AnyParent,
            (_, planned, _) => {
                let suitable = self.suitable(index, planned, row, stream).or(planned);
                self.timely(index, suitable, row, stream)
            }
        };
        state.orphaned = (!self.link(index, wish, row, stream)).then_some(index as u16);
        state.number = planned.map(|(_, number)| number as u32);
    }

    /// `preferred`, unless it was not there at the row's time and another of the tenant's was.
    fn timely(&self, index: usize, preferred: Option<usize>, row: &dyn Record, stream: &mut Stream) -> Wish {
        let (picker, link) = (self.picker(index), &self.plan.links[index]);
        let is_ruled = link.learned.iter().any(|learned| learned.rule.is_some());
        if is_ruled || !self.has_lifetime(index, row) {
            return preferred.map_or(Wish::AnyParent, Wish::Parent);
        }
        let tenant = self.tenant(row);
        let is_own =
            |parent: &usize| tenant.is_none() || picker.known_tenant_of(*parent).is_none_or(|own| Some(own) == tenant);
        let preferred = preferred.filter(is_own);
        // Parents are mostly in the order of time, so the later tries are among the oldest.
        let other = |turn: usize| {
            picker.nth_in(tenant, stream.below(picker.count_in(tenant) >> turn.saturating_sub(20).div_ceil(2)))
        };
        let found = preferred
            .into_iter()
            .chain((0..TIMELY_TRIES).filter_map(other))
            .find(|own| self.is_there(index, *own, row));
        let otherwise = if link.nulls > 0.0 { Wish::NoParent } else { preferred.map_or(Wish::AnyParent, Wish::Parent) };
        found.map_or(otherwise, Wish::Parent)
    }

    /// Its place among the parents. In the table itself, only a row that is already made can be one.
    pub(super) fn requested_parent(&self, index: usize) -> Option<usize> {
        let key = &self.plan.links[index].key;
        let (slot, parent) = (self.request()?.parents.get(&key.id)?, &self.context.run.program.tables[key.parent]);
        let place = (parent.existing + slot) as usize + parent.requests.extra.len();
        let is_made = key.parent != self.plan.id || place < self.context.layout.first_new + self.slot()? as usize;
        (is_made && place < self.parents[key.parent].len()).then_some(place)
    }

    pub fn lacks_parent(&self, index: usize) -> Shortfall {
        let (plan, key) = (self.plan, &self.plan.links[index].key);
        let columns = plan.table.column_names(&key.columns).join(", ");
        Shortfall::Unmet(match key.columns.iter().find(|column| plan.columns[**column].recipe.is_some()) {
            Some(id) => format!("{}: no parent has the value that ({columns}) is given", plan.profile.columns[id].line),
            None if self.request().is_some() => format!("there is no parent for ({columns})"),
            None if plan.links[index].is_scoped && self.context.layout.keeps_tenants => {
                format!(
                    "its tenant has no row in {} for ({columns})",
                    self.context.run.program.schema.list([key.parent])
                )
            }
            None => format!("no parent for ({columns}) agrees with the row's other keys"),
        })
    }

    /// Of the keys that a type column chooses between, one is used in each row.
    fn takes_turn(&self, index: usize, turn: u64, row: &dyn Record) -> bool {
        let key = &self.plan.links[index].key;
        if key.tag.is_none() {
            return true;
        }
        let tenant = self.tenant(row);
        let is_rival = |other: &&ParentPicker, tenant| {
            other.link.key.tag.is_some() && other.link.key.columns == key.columns && other.count_in(tenant) > 0
        };
        let tenant = tenant.filter(|_| self.context.layout.pickers.iter().any(|other| is_rival(&other, tenant)));
        let share = |rival: &ParentPicker| {
            rival.link.learned.as_ref().and_then(|learned| learned.nulls).map_or(1.0, |nulls| 1.001 - nulls)
        };
        let mut rivals = self.context.layout.pickers.iter().filter(|other| is_rival(other, tenant));
        let mut left = turn as f64 / u64::MAX as f64 * rivals.clone().map(share).sum::<f64>();
        let chosen = rivals.find(|rival| {
            left -= share(rival);
            left <= 0.0
        });
        chosen.is_some_and(|chosen| chosen.link.key.id == key.id)
    }

    /// Fills one key's columns. Returns false if no parent agrees with the row.
    fn link(&self, index: usize, wish: Wish, row: &mut dyn RecordMut, stream: &mut Stream) -> bool {
        let (table, key, picker) = (&self.plan.table, &self.plan.links[index].key, self.picker(index));
        let verbatim = self.request().filter(|request| request.is_verbatim());
        let is_copied = verbatim.is_some_and(|request| key.columns.iter().all(|id| request.cell(*id).is_some()));
        // Without any member, each of the two columns is left to its own key.
        let has_no_members = picker.count() == 0 && memberships::is_membership(table, key);
        if self.context.pass.is_ahead(key.parent) || is_copied || has_no_members {
            return true;
        }
        let (is_void, is_own) = (key.columns.iter().any(|id| row.cell(*id).is_null()), key.parent == self.plan.id);
        if (is_void || matches!(wish, Wish::NoParent)) && (self.void(index, row) || is_void || is_own) {
            return true;
        }
        // With one child to a parent, and a parent for every row, each row can only be its own.
        let is_own_parent = is_own && table.requires(key) && table.is_unique(&key.columns);
        let (preferred, tenant) = match wish {
            Wish::Exactly(parent) => (Some(parent), None),
            Wish::Parent(parent) => (Some(parent), self.tenant(row)),
            Wish::NoParent | Wish::AnyParent => (None, self.tenant(row)),
        };
        let chosen =
            picker.choose(&self.parents[key.parent], row, tenant, preferred, stream).filter(|_| !is_own_parent);
        chosen.inspect(|parent| picker.fill(&self.parents[key.parent], *parent, row));
        let is_only_in_other_tenants = || picker.count_in(tenant) == 0 && picker.count() > 0;
        // A copied row may point at one that comes later, and a root that needs a parent is its own.
        chosen.is_some() || self.void(index, row) || (key.is_inferred && !is_only_in_other_tenants()) || is_own
    }

    /// Leaves a key without a parent, if it has a column that can be NULL. Columns that later keys need are spared.
    fn void(&self, index: usize, row: &mut dyn RecordMut) -> bool {
        let (plan, key) = (self.plan, &self.plan.links[index].key);
        let is_open = |id: &ColumnId| row.cell(*id).is_unset() && plan.columns[*id].domain.allows_null;
        let open: Vec<_> = key.written().filter(is_open).collect();
        let is_shared = |column: &ColumnId| {
            plan.links[index + 1..].iter().any(|later| later.key.tag.is_none() && later.key.columns.contains(column))
        };
        let has_private = !open.iter().all(is_shared);
        open.iter().filter(|column| !has_private || !is_shared(column)).for_each(|id| row.set(*id, Value::Null));
        key.columns.iter().any(|column| row.cell(*column).is_null())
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
        let (plan, before, variable) = (self.plan, row.clone(), &self.mutable().variables[column]);
        for id in variable.iter().copied() {
            let is_stated = plan.columns[id].step == Step::Linked && plan.columns[id].recipe.is_some();
            row[id] =
                if is_stated { self.first_stated(id, 2 + (stream.clone().bits() >> 1), row) } else { Value::Unset };
        }
        let is_whole =
            self.links_of(column).len() == 1 && variable.iter().all(|id| plan.columns[*id].domain.allows_null);
        let turn = stream.bits();
        let links: Vec<_> =
            self.links_of(column).iter().copied().filter(|index| self.takes_turn(*index, turn, row)).collect();
        for (place, index) in links.into_iter().enumerate() {
            let (picker, link) = (self.picker(index), &plan.links[index]);
            let wish = match first.filter(|_| place == 0).and_then(|first| picker.nth_in(self.fixed_tenant(row), first))
            {
                Some(first) => Wish::Parent(first),
                None if link.nulls > 0.0 && !is_whole && stream.chance(0.4) => Wish::NoParent,
                // A row that must have a parent in its own table can be its own.
                None if link.key.parent == plan.id && !is_whole && stream.chance(0.2) => Wish::NoParent,
                None if follows || stream.chance(0.5) => {
                    let suitable = self.suitable(index, None, row, stream);
                    self.timely(index, suitable, row, stream)
                }
                None => Wish::AnyParent,
            };
            if !self.link(index, wish, row, stream) {
                *row = before;
                return false;
            }
        }
        let mut completed = row.clone();
        self.complete(&mut completed, stream);
        variable.iter().for_each(|column| row[*column] = std::mem::take(&mut completed[*column]));
        true
    }

    /// Fills what choosing parents left open, except the keys that point ahead in a cycle.
    pub fn complete(&self, row: &mut Row, stream: &mut Stream) {
        let (plan, is_fixed) = (self.plan, &self.mutable().is_fixed);
        let own_keys = plan.links.iter().map(|link| &link.key).filter(|key| key.parent == plan.id && key.tag.is_none());
        for (id, planned) in plan.columns.iter().enumerate() {
            if !row[id].is_unset() || is_fixed[id] || planned.step == Step::Database {
                continue;
            }
            let mut pairs = own_keys.clone().flat_map(|key| key.columns.iter().zip(&key.parent_columns));
            row[id] = match pairs.find(|(own, _)| **own == id).filter(|(_, source)| row[**source].is_present()) {
                _ if planned.step == Step::Linked && planned.domain.allows_null => Value::Null,
                Some((_, source)) => row[*source].clone(),
                None => self.count(id).unwrap_or_else(|| self.draw(id, row, stream)),
            };
        }
        self.read_relatives(row);
    }
}
