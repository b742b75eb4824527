//! Finding the rows that are nearest to meeting a block's conditions, and letting the solver change them.

use super::Pursuit;
use super::world::{Binding, Scene};
use crate::core::random::Stream;
use crate::core::value::{Row, Value};
use crate::schema::{Check, ColumnId, Expr, Table};
use crate::solve::{CheckGroup, Domain, Spans, Variables, distance};

const CANDIDATES: usize = 150;
const ATTEMPTS: usize = 10;
/// Of so many rows of a table, the one that suits its own conditions best is taken.
const GLANCES: usize = 20;
const HOPELESS: f64 = 1000.0;
/// The cost of moving a row to another parent, beside that of changing a value.
const MOVE: f64 = 1.5;

pub(super) type IsNew<'n> = &'n dyn Fn(&Scene, &Binding) -> bool;

/// The cells that may change, each with its domain unless only its column's other values will do.
struct Cells<'a, 'p, 'w> {
    open: Vec<Option<([ColumnId; 1], Option<Domain>)>>,
    scene: &'a Scene<'p, 'w>,
    joint: &'a Table,
}

impl Pursuit<'_, '_> {
    /// Makes a new member of the block, which also meets the `further` conditions, and holds on to it.
    pub(super) fn witness(
        &mut self,
        block: usize,
        outer: &Binding,
        further: &[Check],
        is_new: IsNew,
    ) -> Option<Binding> {
        let query = self.scene.query;
        let conditions: Vec<_> = query.blocks[block].conditions.iter().chain(further).cloned().collect();
        let mut candidates = Vec::new();
        for _ in 0..CANDIDATES {
            let candidate = self.candidate(block, outer, &conditions)?;
            if is_new(&self.scene, &candidate) && !self.scene.is_exhausted() {
                let rank = (self.cost(block, &candidate, &conditions), self.gain(block, &candidate, &conditions));
                candidates.push((rank, candidate));
            }
        }
        candidates.sort_by(|(left, _), (right, _)| left.0.total_cmp(&right.0).then(right.1.cmp(&left.1)));
        candidates.dedup_by(|left, right| left.1.places == right.1.places);
        // The nearest rows tend to fail for one reason, so the later attempts are spread over the rest.
        let picks = (0..ATTEMPTS).map(|attempt| attempt.max(attempt.pow(3) * candidates.len() / ATTEMPTS.pow(3)));
        let mut first_obstacle = None;
        for mut binding in
            picks.filter_map(|pick| candidates.get(pick)).map(|(_, binding)| binding.clone()).collect::<Vec<_>>()
        {
            let mark = self.scene.world.mark();
            if self.meet(block, &mut binding, &conditions) && is_new(&self.scene, &binding) {
                self.scene.hold(block, &binding);
                return Some(binding);
            }
            self.scene.world.undo(mark);
            first_obstacle = first_obstacle.or(self.obstacle.take());
        }
        self.obstacle = first_obstacle;
        None
    }

    /// Rows for the block's aliases, which mostly join already. None if a table has no rows.
    fn candidate(&mut self, block: usize, outer: &Binding, conditions: &[Check]) -> Option<Binding> {
        let (scene, stream, mut binding) = (&self.scene, &mut self.stream, outer.clone());
        let mut open = scene.query.blocks[block].aliases.clone();
        open.iter().for_each(|alias| scene.unbind(&mut binding, *alias));
        Expr::columns_of(conditions.iter().map(|condition| &condition.expr))
            .into_iter()
            .filter(|cell| scene.query.fold_at(*cell).is_some())
            .for_each(|cell| binding.row[cell] = Value::Unset);
        stream.shuffle(&mut open);
        let stray = stream.below(2 * open.len());
        while !open.is_empty() {
            let joined = open.iter().enumerate().find_map(|(turn, alias)| {
                Some((turn, scene.matching(block, *alias, &binding).filter(|places| !places.is_empty())?))
            });
            let alias = open.remove(joined.as_ref().map_or(0, |(turn, _)| *turn));
            let (table, places) =
                (scene.query.aliases[alias].table, joined.map(|(_, places)| places).filter(|_| open.len() != stray));
            let size = places.as_ref().map_or(scene.world.table(table).len(), |places| places.len());
            if size == 0 {
                self.obstacle = Some(format!("{} has no rows", scene.world.program.schema.list([table])));
                return None;
            }
            // A row that cannot be changed must be found as it is.
            let (first, glances) = (
                stream.below(size),
                if scene.world.table(table)[0].0.is_none() { 50 * GLANCES } else { 1 + stream.below(GLANCES) },
            );
            let glance = |turn: usize| {
                let place = places.as_ref().map_or((first + turn) % size, |places| places[(first + turn) % size]);
                scene.bind(&mut binding, alias, place);
                let context = scene.context(&binding);
                let unmet = conditions.iter().filter(|own| matches!(context.truth(&own.expr), Ok(None | Some(false))));
                let is_passed_over = places.is_none() && stray == open.len() && turn > 0;
                (unmet.count() + usize::from(is_passed_over) * conditions.len(), turn, place)
            };
            let (.., place) = (0..glances.min(size)).map(glance).min()?;
            scene.bind(&mut binding, alias, place);
        }
        scene.update(&mut binding, conditions.iter().map(|condition| &condition.expr));
        Some(binding)
    }

    fn is_open(&self, block: usize, binding: &Binding, cell: ColumnId) -> bool {
        let query = self.scene.query;
        query.origin(cell).is_none_or(|(alias, column)| {
            query.blocks[block].aliases.contains(&alias)
                && binding.places[alias]
                    .is_some_and(|place| self.scene.world.may_change(query.aliases[alias].table, place, column))
        })
    }

    fn cost(&self, block: usize, binding: &Binding, conditions: &[Check]) -> f64 {
        let (context, query) = (self.scene.context(binding), self.scene.query);
        let cost = |condition: &Check| {
            let open: Vec<_> =
                condition.expr.columns().into_iter().filter(|cell| self.is_open(block, binding, *cell)).collect();
            let is_key = |cell: &ColumnId| {
                query.origin(*cell).is_some_and(|(alias, column)| {
                    self.scene.world.program.tables[query.aliases[alias].table].table.is_linked(column)
                })
            };
            match &open[..] {
                [] => HOPELESS,
                _ if open.iter().any(|cell| query.fold_at(*cell).is_some()) => {
                    1.0 + distance(&context, &condition.expr, true)
                }
                _ if open.iter().all(is_key) => MOVE,
                _ => 1.0,
            }
        };
        conditions
            .iter()
            .filter(|condition| matches!(context.truth(&condition.expr), Ok(None | Some(false))))
            .map(cost)
            .sum()
    }

    /// How many of the missing rows a change would bring in: a changed parent brings all its children.
    fn gain(&self, block: usize, binding: &Binding, conditions: &[Check]) -> usize {
        let query = self.scene.query;
        let Some(unmet) = self.first_unmet(binding, conditions).filter(|_| block == 0) else { return 0 };
        let changed: Vec<_> = unmet.expr.columns().into_iter().filter_map(|cell| Some(query.origin(cell)?.0)).collect();
        let (others, mut alone) =
            (query.blocks[block].aliases.iter().filter(|alias| !changed.contains(alias)), binding.clone());
        others.clone().for_each(|alias| self.scene.unbind(&mut alone, *alias));
        let joined = others.filter_map(|alias| Some(self.scene.matching(block, *alias, &alone)?.len()));
        joined.max().unwrap_or(1).min(self.missing)
    }

    pub(super) fn first_unmet<'c>(&self, binding: &Binding, conditions: &'c [Check]) -> Option<&'c Check> {
        conditions
            .iter()
            .find(|condition| matches!(self.scene.context(binding).truth(&condition.expr), Ok(None | Some(false))))
    }

    /// Changes the block's rows, and then those under its folds, until the conditions hold.
    pub(super) fn meet(&mut self, block: usize, binding: &mut Binding, conditions: &[Check]) -> bool {
        let (query, exprs) = (self.scene.query, || conditions.iter().map(|condition| &condition.expr));
        for _ in 0..3 {
            self.scene.update(binding, exprs());
            if self.first_unmet(binding, conditions).is_none() {
                return true;
            }
            let Some(solved) = self.solve(block, binding, conditions) else { return false };
            let changed: Vec<_> = (0..solved.len()).filter(|cell| solved[*cell] != binding.row[*cell]).collect();
            for (cell, (alias, column)) in changed.iter().filter_map(|cell| Some((*cell, query.origin(*cell)?))) {
                binding.places[alias].into_iter().for_each(|place| {
                    self.scene.world.set(query.aliases[alias].table, place, column, solved[cell].clone())
                });
            }
            // What the row already meets must survive the changes to the rows under it.
            let is_own = |expr: &&Expr| expr.columns().iter().all(|cell| query.fold_at(*cell).is_none());
            self.scene.hold_cells(query.blocks[block].conditions.iter().map(|own| &own.expr).filter(is_own), binding);
            for fold in changed.iter().filter_map(|cell| query.fold_at(*cell)) {
                let own: Vec<_> = conditions
                    .iter()
                    .filter(|condition| condition.expr.columns().contains(&fold.cell))
                    .cloned()
                    .collect();
                if !self.move_fold(fold, binding, &solved[fold.cell], &own) {
                    self.obstacle =
                        own.first().map(|condition| format!("no rows could be changed to meet {}", condition.text));
                    return false;
                }
            }
        }
        self.scene.update(binding, exprs());
        self.first_unmet(binding, conditions).is_none()
    }

    /// The joint row with the conditions met, along with the CHECKs of the block's tables.
    fn solve(&mut self, block: usize, binding: &Binding, conditions: &[Check]) -> Option<Row> {
        let (query, program) = (self.scene.query, self.scene.world.program);
        let of_alias = |alias: &usize| {
            let (first, table) = (query.aliases[*alias].first, &program.schema.tables[query.aliases[*alias].table]);
            table.checks.iter().map(move |check| Check { expr: check.expr.shifted(first), ..check.clone() })
        };
        let checks: Vec<_> = conditions
            .iter()
            .map(|condition| Check { expr: condition.expr.strictly(), ..condition.clone() })
            .chain(query.blocks[block].aliases.iter().flat_map(of_alias))
            .collect();
        let read = Expr::columns_of(checks.iter().map(|check| &check.expr));
        let open = (0..binding.row.len()).map(|cell| {
            (read.contains(&cell) && self.is_open(block, binding, cell) && !binding.row[cell].is_unset())
                .then(|| ([cell], self.domain(cell)))
        });
        let (cells, mut row) =
            (Cells { open: open.collect(), scene: &self.scene, joint: &query.joint }, binding.row.clone());
        // A fold is dear to change, so the row's own cells are tried first.
        let dear: Vec<_> = query.folds.iter().map(|fold| fold.cell).collect();
        for group in CheckGroup::all_of(&query.joint, &checks, program.moments.clock) {
            if let Err(broken) = group.repair(&mut row, &dear, &cells, &mut self.stream) {
                let is_tied =
                    |condition: &&Check| condition.expr.columns().iter().all(|cell| group.columns.contains(cell));
                let tied: Vec<_> = conditions.iter().filter(is_tied).cloned().collect();
                let unmet = self.first_unmet(binding, &tied).map_or(&broken.text, |condition| &condition.text);
                if self
                    .first_unmet(binding, &tied)
                    .is_some_and(|condition| condition.expr.columns().iter().all(|cell| cells.open[*cell].is_none()))
                {
                    self.obstacle = Some(format!(
                        "{unmet} reads only what a goal cannot change: keys, old rows, lookups, walks, and the rows of other goals"
                    ));
                    return None;
                }
                let rivals = checks.iter().filter(|check| {
                    check.text != *unmet && check.expr.columns().iter().any(|cell| group.columns.contains(cell))
                });
                let mut rivals: Vec<_> = rivals.map(|check| format!("{:.100}", check.text)).take(3).collect();
                rivals.dedup();
                self.obstacle = Some(format!(
                    "no row can be made to meet {unmet}{}{}",
                    if rivals.is_empty() { "" } else { " together with " },
                    rivals.join(" and ")
                ));
                return None;
            }
        }
        Some(row)
    }

    /// A foreign key can hold only what a parent has.
    fn domain(&self, cell: ColumnId) -> Option<Domain> {
        let (query, world) = (self.scene.query, &*self.scene.world);
        let Some((alias, column)) = query.origin(cell) else {
            return Some(Domain::of(&query.joint.columns[cell].ty, false));
        };
        let table = &world.program.tables[query.aliases[alias].table];
        let domain = Some(table.columns[column].domain.clone()).filter(|_| !table.columns[column].is_closed)?;
        let Some((key, part)) = table
            .links
            .iter()
            .find_map(|link| Some((&link.key, link.key.columns.iter().position(|own| *own == column)?)))
        else {
            return Some(domain);
        };
        let keys = world.table(key.parent).iter().map(|(_, row)| &row[key.parent_columns[part]]);
        let keys: Vec<_> = keys.filter(|value| value.is_present()).collect();
        let numbers =
            || keys.iter().filter_map(|value| if let Value::Int(number) = value { Some(*number) } else { None });
        Some(match numbers().min().zip(numbers().max()) {
            Some((first, last)) if last.abs_diff(first) < keys.len() as u64 => {
                Domain { ticks: domain.ticks.intersect(&Spans::between(first, last)), ..domain }
            }
            _ => Domain { listed: Some(keys.into_iter().cloned().collect()), ..domain },
        })
    }
}

impl Variables for Cells<'_, '_, '_> {
    fn owner(&self, column: ColumnId) -> Option<&[ColumnId]> {
        self.open[column].as_ref().map(|(own, _)| &own[..])
    }

    fn domain(&self, column: ColumnId) -> Option<&Domain> {
        self.open[column].as_ref()?.1.as_ref()
    }

    fn allows_null(&self, column: ColumnId) -> bool {
        self.domain(column).map_or(self.joint.columns[column].nullable, |domain| domain.allows_null)
    }

    /// Another row's value is as realistic as a new one.
    fn redraw(&self, cell: ColumnId, row: &mut Row, stream: &mut Stream) -> bool {
        let query = self.scene.query;
        row[cell] = match query.origin(cell) {
            Some((alias, column)) => {
                let rows = self.scene.world.table(query.aliases[alias].table);
                let value = (0..8).map(|_| &stream.pick(rows).1[column]).find(|value| value.is_present()).cloned();
                value.unwrap_or_else(|| {
                    crate::items::any_of(&self.joint.columns[cell].ty, self.scene.world.program.moments.now, stream)
                })
            }
            None => Value::Int(0),
        };
        true
    }
}
