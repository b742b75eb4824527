//! Giving a row its parents, each narrowed by the columns that it shares with those before it.

use super::Editor;
use crate::core::random::Stream;
use crate::core::value::{Row, Value};
use crate::generate::links::ParentPicker;
use crate::plan::Step;
use crate::schema::{ColumnId, ForeignKey};

/// What a link is asked to do.
#[derive(Clone, Copy)]
pub(super) enum Wish {
    NoParent,
    AnyParent,
    Parent(usize),
}

impl<'a> Editor<'a> {
    /// The row as its first draft has it when the link at `index` takes its turn.
    pub(super) fn with_parents_before(&self, index: usize) -> Row {
        let mut row = self.builder.fixed_values(self.position, self.kept);
        self.preset(1, &mut row);
        // A row whose parents do not go together is drafted afresh, wherever it is seated.
        let _ = self.choose_parents(index, &mut row, true, &mut self.builder.row_stream(self.position, 0));
        row
    }

    /// Fills the first so many links. The error is the key for which no parent agrees with the row.
    pub(super) fn choose_parents(
        &self,
        links: usize,
        row: &mut Row,
        follows_layout: bool,
        stream: &mut Stream,
    ) -> Result<(), &'a ForeignKey> {
        let builder = self.builder;
        let turn = stream.bits();
        for (index, parent_picker) in builder.parent_pickers[..links]
            .iter()
            .enumerate()
            .filter(|(_, parent_picker)| self.takes_turn(parent_picker, turn))
        {
            let is_owner = index == 0 && parent_picker.link.nulls == 0.0;
            let is_layered = index == 0 && builder.generations.end().is_some();
            let is_pinned = parent_picker.link.per.is_some()
                || (index == 0 && (builder.is_owner_pinned || builder.walks.is_some()));
            // The usual case: a required parent, as it was laid out.
            if follows_layout
                && builder.is_detached
                && parent_picker.is_plain
                && let Some((parent, _)) = parent_picker.planned(self.position, is_owner)
            {
                parent_picker.fill(&self.kept[parent_picker.link.key.parent], parent, row);
                continue;
            }
            let is_laid_out =
                is_pinned || follows_layout && (parent_picker.link.key.parent != builder.id || is_layered);
            let planned = parent_picker.planned(builder.slot(self.position), is_owner).filter(|_| is_laid_out);
            let (forest, wished) = (
                builder.forest.as_ref().filter(|_| index == 0),
                builder.wished_parent(self.position, index, self.kept).filter(|_| follows_layout),
            );
            let wish = match planned.map(|(parent, _)| parent) {
                _ if forest.is_some() => forest
                    .and_then(|forest| forest.parent(self.position))
                    .map_or(Wish::NoParent, |parent| Wish::Parent(builder.first_new + parent)),
                Some(parent) if is_pinned => Wish::Parent(parent),
                _ if wished.is_some() => wished.map_or(Wish::AnyParent, Wish::Parent),
                None if parent_picker.link.nulls > 0.0 && (is_laid_out || stream.chance(parent_picker.link.nulls)) => {
                    Wish::NoParent
                }
                // Rules give way to constraints, which may be why the row is drafted again.
                None if !follows_layout && stream.chance(0.2) => Wish::AnyParent,
                planned => self.suitable(index, planned, row, stream).or(planned).map_or(Wish::AnyParent, Wish::Parent),
            };
            self.link(index, wish, row, stream)?;
            if let Some((_, number)) = planned {
                self.number(index, number, is_owner, row, stream);
            }
            if index == 0 && builder.walks.is_some() {
                self.take_step(row, self.kept);
            }
        }
        Ok(())
    }

    /// Of the keys that a type column chooses between, one is used in each row.
    pub(super) fn takes_turn(&self, parent_picker: &ParentPicker, turn: u64) -> bool {
        let key = parent_picker.link.key;
        let rivals = || {
            self.builder.parent_pickers.iter().filter(|other| {
                other.link.key.tag.is_some() && other.link.key.columns == key.columns && other.count() > 0
            })
        };
        let share = |rival: &ParentPicker| {
            rival.link.learned.and_then(|learned| learned.nulls).map_or(1.0, |nulls| 1.001 - nulls)
        };
        key.tag.is_none() || {
            let mut left = turn as f64 / u64::MAX as f64 * rivals().map(share).sum::<f64>();
            let chosen = rivals().find(|rival| {
                left -= share(rival);
                left <= 0.0
            });
            chosen.is_some_and(|chosen| chosen.link.key.id == key.id)
        }
    }

    /// Fills one key's columns.
    pub(super) fn link(
        &self,
        index: usize,
        wish: Wish,
        row: &mut Row,
        stream: &mut Stream,
    ) -> Result<(), &'a ForeignKey> {
        let (builder, parent_picker) = (self.builder, &self.builder.parent_pickers[index]);
        let (key, parents) = (parent_picker.link.key, &self.kept[parent_picker.link.key.parent]);
        let is_copied = builder
            .given(self.position)
            .is_some_and(|given| given.is_copied && key.columns.iter().all(|column| !given.row[*column].is_unset()));
        if builder.pass.is_ahead(key.parent) || is_copied {
            return Ok(());
        }
        let (is_void, is_own) = (key.columns.iter().any(|column| row[*column].is_null()), key.parent == builder.id);
        if (is_void || matches!(wish, Wish::NoParent)) && (self.void(index, row) || is_void || is_own) {
            return Ok(());
        }
        // With one child to a parent, and a parent for every row, each row can only be its own.
        let is_own_parent = is_own && builder.plan.table.requires(key) && builder.plan.table.is_unique(&key.columns);
        let preferred = if let Wish::Parent(parent) = wish { Some(parent) } else { None };
        match parent_picker.choose(parents, row, preferred, stream).filter(|_| !is_own_parent) {
            Some(parent) => {
                parent_picker.fill(parents, parent, row);
                Ok(())
            }
            // A copied row may point at one that comes later, and a root that needs a parent is its own.
            None if self.void(index, row) || key.is_inferred || is_own => Ok(()),
            None => Err(key),
        }
    }

    /// Leaves a key without a parent, if it has a column that can be NULL. Columns that later keys need are spared.
    fn void(&self, index: usize, row: &mut Row) -> bool {
        let (plan, key) = (self.builder.plan, self.builder.parent_pickers[index].link.key);
        let open: Vec<_> = key
            .written()
            .filter(|column| row[*column].is_unset() && plan.columns[*column].domain.allows_null)
            .collect();
        let is_shared = |column: &ColumnId| {
            plan.links[index + 1..].iter().any(|later| later.key.tag.is_none() && later.key.columns.contains(column))
        };
        let has_private = !open.iter().all(is_shared);
        open.iter().filter(|column| !has_private || !is_shared(column)).for_each(|column| row[*column] = Value::Null);
        key.columns.iter().any(|column| row[*column].is_null())
    }

    /// Fills what choosing parents left open, except the keys that point ahead in a cycle.
    pub(super) fn complete(&self, row: &mut Row, stream: &mut Stream) {
        let (builder, plan) = (self.builder, self.builder.plan);
        let own_keys =
            || plan.links.iter().map(|link| link.key).filter(|key| key.parent == builder.id && key.tag.is_none());
        for id in 0..row.len() {
            if !row[id].is_unset() || self.freedom().is_fixed[id] || plan.columns[id].step == Step::Database {
                continue;
            }
            let source = own_keys().find_map(|key| {
                key.columns.iter().position(|column| *column == id).map(|part| key.parent_columns[part])
            });
            row[id] = match source.filter(|source| row[*source].is_present()) {
                _ if plan.columns[id].step == Step::Linked && plan.columns[id].domain.allows_null => Value::Null,
                Some(source) => row[source].clone(),
                None => builder.count(id, self.position).unwrap_or_else(|| self.draw(id, row, stream)),
            };
        }
        self.borrow(row);
    }
}
