//! The rows that goals are worked out on, and a query's view of them.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::core::random::fingerprint;
use crate::core::value::{Row, Value};
use crate::design::query::{Folding, Query};

use crate::plan::{Program, Step, TableRequests, Watched};
use crate::schema::{ColumnId, Comparison, Expr, TableId};
use crate::solve::Context;

/// How many rows may be looked at for one row of a goal, so that a vast join ends in an error rather than a hang.
const BUDGET: u64 = 10_000_000;

pub struct World<'a> {
    pub(super) program: &'a Program,
    /// Each with its slot, if it is new and may be changed.
    pub(super) rows: BTreeMap<TableId, Vec<(Option<u64>, Row)>>,
    /// For each table: those of the program, with the changes.
    pub requests: Vec<TableRequests>,
    /// Places by the hash of a cell. One that has changed is also listed under its old value.
    indexes: RefCell<HashMap<(TableId, ColumnId), Index>>,
    /// What was changed, with the value before and whether it was requested.
    journal: Vec<(TableId, usize, ColumnId, Value, bool)>,
}

type Index = HashMap<u64, Rc<Vec<usize>>>;

/// A row for some of a query's aliases, and the joint row that they make.
#[derive(Clone)]
pub(super) struct Binding {
    pub places: Vec<Option<usize>>,
    pub row: Row,
}

pub(super) struct Scene<'p, 'w> {
    pub world: &'p mut World<'w>,
    pub query: &'p Query,
    budget: Cell<u64>,
}

impl<'a> World<'a> {
    pub fn new(program: &'a Program, new: Watched, old: BTreeMap<TableId, Vec<Row>>) -> Self {
        let mut rows: BTreeMap<_, Vec<_>> =
            old.into_iter().map(|(id, rows)| (id, rows.into_iter().map(|row| (None, row)).collect())).collect();
        for (id, new) in new.rows.into_iter().filter(|(id, _)| program.tables[*id].requests.is_watched) {
            let is_free = !program.tables[id].count.is_copy;
            rows.entry(id).or_default().extend(new.into_iter().map(|(slot, row)| (slot.filter(|_| is_free), row)));
        }
        let requests = program.tables.iter().map(|table| table.requests.clone()).collect();
        Self { program, rows, requests, indexes: RefCell::default(), journal: Vec::new() }
    }

    pub(super) fn table(&self, id: TableId) -> &[(Option<u64>, Row)] {
        self.rows.get(&id).map_or(&[], |rows| rows)
    }

    /// The row's slot, if a request can say what to put in the cell.
    fn settable(&self, id: TableId, place: usize, column: ColumnId) -> Option<u64> {
        let table = &self.program.tables[id];
        let is_open = matches!(table.columns[column].step, Step::Draw | Step::Linked) && !table.is_derived(column);
        self.table(id)[place].0.filter(|_| is_open)
    }

    fn is_requested(&self, id: TableId, slot: u64, column: ColumnId) -> bool {
        self.requests[id].slots.get(&slot).is_some_and(|request| request.cell(column).is_some())
    }

    /// Children would lose their parent if its key changed.
    pub(super) fn may_change(&self, id: TableId, place: usize, column: ColumnId) -> bool {
        self.settable(id, place, column).is_some_and(|slot| !self.is_requested(id, slot, column))
            && !self.program.schema.referrers(id).any(|(_, key)| key.parent_columns.contains(&column))
    }

    /// Also requests the cell.
    pub(super) fn set(&mut self, id: TableId, place: usize, column: ColumnId, value: Value) {
        let Some(slot) = self.settable(id, place, column) else { return };
        let before = self.table(id)[place].1[column].clone();
        self.journal.push((id, place, column, before, self.is_requested(id, slot, column)));
        self.requests[id].slots.entry(slot).or_default().set(column, value.clone());
        self.write(id, place, column, value);
    }

    fn write(&mut self, id: TableId, place: usize, column: ColumnId, value: Value) {
        let index = self.indexes.get_mut().get_mut(&(id, column));
        let places = index.map(|index| index.entry(fingerprint([&value])).or_default());
        if let Some(places) = places.filter(|places| !places.contains(&place)) {
            Rc::make_mut(places).push(place);
        }
        self.rows.entry(id).or_default()[place].1[column] = value;
    }

    pub(super) fn mark(&self) -> usize {
        self.journal.len()
    }

    pub(super) fn undo(&mut self, mark: usize) {
        for (id, place, column, value, was_requested) in self.journal.split_off(mark).into_iter().rev() {
            if let Some(slot) = self.table(id)[place].0.filter(|_| !was_requested) {
                self.requests[id].slots.entry(slot).or_default().set(column, Value::Unset);
            }
            self.write(id, place, column, value);
        }
    }

    fn holding(&self, id: TableId, column: ColumnId, value: &Value) -> Rc<Vec<usize>> {
        let build = || {
            let mut index = Index::new();
            self.table(id).iter().enumerate().for_each(|(place, (_, row))| {
                Rc::make_mut(index.entry(fingerprint([&row[column]])).or_default()).push(place)
            });
            index
        };
        let mut indexes = self.indexes.borrow_mut();
        indexes.entry((id, column)).or_insert_with(build).get(&fingerprint([value])).cloned().unwrap_or_default()
    }
}

impl<'p, 'w> Scene<'p, 'w> {
    pub fn new(world: &'p mut World<'w>, query: &'p Query) -> Self {
        Self { world, query, budget: Cell::new(BUDGET) }
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget.get() == 0
    }

    pub fn refresh_budget(&self) {
        self.budget.set(BUDGET);
    }

    pub fn blank(&self) -> Binding {
        Binding {
            places: vec![None; self.query.aliases.len()],
            row: vec![Value::Unset; self.query.joint.columns.len()],
        }
    }

    pub fn context<'r>(&self, binding: &'r Binding) -> Context<'r> {
        Context { row: &binding.row, clock: self.world.program.moments.clock }
    }

    pub fn bind(&self, binding: &mut Binding, alias: usize, place: usize) {
        let (first, row) =
            (self.query.aliases[alias].first, &self.world.table(self.query.aliases[alias].table)[place].1);
        binding.row[first..first + row.len()].clone_from_slice(row);
        binding.places[alias] = Some(place);
        self.budget.set(self.budget.get().saturating_sub(1));
    }

    /// Reads the bound rows again, and works out the folds that `exprs` read.
    pub fn update<'e>(&self, binding: &mut Binding, exprs: impl IntoIterator<Item = &'e Expr>) {
        for (alias, place) in binding.places.clone().into_iter().enumerate() {
            place.into_iter().for_each(|place| self.bind(binding, alias, place));
        }
        self.work_out(binding, exprs);
    }

    fn work_out<'e>(&self, binding: &mut Binding, exprs: impl IntoIterator<Item = &'e Expr>) {
        if self.query.folds.is_empty() {
            return;
        }
        for fold in Expr::columns_of(exprs).into_iter().filter_map(|cell| self.query.fold_at(cell)) {
            let mut values: Vec<_> =
                self.members(fold, binding).into_iter().map(|(_, value)| value).filter(Value::is_present).collect();
            let mut seen = std::collections::HashSet::new();
            values.retain(|value| !fold.is_distinct || seen.insert(fingerprint([value])));
            binding.row[fold.cell] = fold.fold.of_values(values);
        }
    }

    /// The rows of a fold's block, each with what it adds.
    pub fn members(&self, fold: &Folding, outer: &Binding) -> Vec<(Binding, Value)> {
        let mut members = Vec::new();
        self.each_member(fold.block, outer, &mut |scene, member| {
            let mut member = member.clone();
            scene.work_out(&mut member, [&fold.expr]);
            let value = scene.context(&member).value(&fold.expr).unwrap_or(Value::Null);
            members.push((member, value));
            true
        });
        members
    }

    /// The rows that an equality with what is already bound leaves for an alias; the fewest, if there are several.
    pub fn matching(&self, block: usize, alias: usize, binding: &Binding) -> Option<Rc<Vec<usize>>> {
        let found = |(own, other): (&Expr, &Expr)| {
            // Under a collation, equal values need not have one hash.
            let Expr::Column(cell) = own else { return None };
            let (_, column) = self.query.origin(*cell).filter(|(owner, _)| *owner == alias)?;
            let value = self.context(binding).value(other).ok()?;
            Some(self.world.holding(
                self.query.aliases[alias].table,
                column,
                &self.query.joint.columns[*cell].ty.store(&value).unwrap_or(value),
            ))
        };
        let sides = self.query.blocks[block].conditions.iter().filter_map(|condition| match &condition.expr {
            Expr::Compare(Comparison::Equal, left, right) => Some([(&**left, &**right), (&**right, &**left)]),
            _ => None,
        });
        sides.flatten().filter_map(found).min_by_key(|places| places.len())
    }

    /// Visits each binding of the block's aliases that meets its conditions, until `visit` returns false.
    pub fn each_member(&self, block: usize, outer: &Binding, visit: &mut dyn FnMut(&Self, &Binding) -> bool) {
        let mut binding = outer.clone();
        self.query.blocks[block].aliases.iter().for_each(|alias| self.unbind(&mut binding, *alias));
        self.extend(block, &mut binding, visit);
    }

    pub fn unbind(&self, binding: &mut Binding, alias: usize) {
        let own = self.query.aliases[alias];
        binding.row[own.first..own.first + self.world.program.tables[own.table].columns.len()].fill(Value::Unset);
        binding.places[alias] = None;
    }

    fn extend(&self, block: usize, binding: &mut Binding, visit: &mut dyn FnMut(&Self, &Binding) -> bool) -> bool {
        let own = &self.query.blocks[block];
        let may_hold = |binding: &Binding| {
            own.conditions
                .iter()
                .all(|condition| !matches!(self.context(binding).truth(&condition.expr), Ok(None | Some(false))))
        };
        let size = |alias: usize| self.world.table(self.query.aliases[alias].table).len();
        let open = own
            .aliases
            .iter()
            .filter(|alias| binding.places[**alias].is_none())
            .map(|alias| (*alias, self.matching(block, *alias, binding)));
        let Some((alias, places)) =
            open.min_by_key(|(alias, places)| places.as_ref().map_or((1, size(*alias)), |places| (0, places.len())))
        else {
            let mut whole = binding.clone();
            self.work_out(&mut whole, own.conditions.iter().map(|condition| &condition.expr));
            return !may_hold(&whole) || visit(self, &whole);
        };
        let goes_on = (0..places.as_ref().map_or(size(alias), |places| places.len())).all(|turn| {
            self.bind(binding, alias, places.as_ref().map_or(turn, |places| places[turn]));
            !self.is_exhausted() && (!may_hold(binding) || self.extend(block, binding, visit))
        });
        self.unbind(binding, alias);
        goes_on
    }

    /// Equal for two bindings that give one row of the result.
    pub fn identity(&self, binding: &Binding) -> u64 {
        let places = binding.places.iter().enumerate().filter(|(alias, _)| !self.query.merged.contains(alias));
        fingerprint([
            fingerprint(places),
            fingerprint(self.query.identity.iter().map(|expr| self.context(binding).value(expr).ok())),
        ])
    }

    /// Requests every cell that a member of the block relies on, so that neither another goal nor the next fill undoes it.
    pub fn hold(&mut self, block: usize, binding: &Binding) {
        let query = self.query;
        let exprs = query.blocks[block].conditions.iter().map(|condition| &condition.expr);
        self.hold_cells(exprs.chain(query.identity.iter().filter(|_| block == 0)), binding);
    }

    pub fn hold_cells<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, binding: &Binding) {
        let query = self.query;
        for cell in Expr::columns_of(exprs) {
            if let Some(fold) = query.fold_at(cell) {
                for (member, _) in self.members(fold, binding) {
                    self.hold(fold.block, &member);
                    self.hold_cells([&fold.expr], &member);
                }
            } else if let Some((alias, column, place)) =
                query.origin(cell).and_then(|(alias, column)| Some((alias, column, binding.places[alias]?)))
            {
                let table = query.aliases[alias].table;
                self.world.set(table, place, column, self.world.table(table)[place].1[column].clone());
            }
        }
    }
}
