//! Making a drawn row pass its CHECKs while changing as little of it as possible.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::narrow::Narrower;
use super::pick::Picker;
use super::{Context, Domain, Verdict, search};
use crate::core::batch::{Batch, ColumnBuffer};
use crate::core::random::Stream;
use crate::core::value::{Record, Row, Value};
use crate::schema::{Check, ColumnId, Comparison, Expr, Table, Type};

const RESTARTS: u32 = 24;
const PICKS: u32 = 10;
/// A column with a CHECK on its text mostly has only a few different ones.
const REMEMBERED_TEXTS: usize = 12;

/// Where a row's changeable values come from. A variable is one drawn column, or the columns of one foreign key.
pub trait Variables {
    /// The variable that sets `column`, as its columns; None if the value is fixed.
    fn owner(&self, column: ColumnId) -> Option<&[ColumnId]>;
    /// What a drawn column can hold in any row; None for a column that only a parent can fill.
    fn domain(&self, column: ColumnId) -> Option<&Domain>;
    fn allows_null(&self, column: ColumnId) -> bool;

    /// Puts another realistic value, or another parent, into the row. Returns false if there is none.
    fn redraw(&self, column: ColumnId, row: &mut Row, stream: &mut Stream) -> bool;
}

/// CHECKs that share columns, and so are solved together.
#[derive(Debug)]
pub struct CheckGroup {
    pub(super) types: BTreeMap<ColumnId, Type>,
    /// Each with one of its conjuncts, and the columns which that reads.
    pub(super) checks: Vec<(Arc<Check>, Expr, Vec<ColumnId>)>,
    pub columns: Vec<ColumnId>,
    /// Columns that an equation gives, and that are therefore chosen last.
    derived: Vec<ColumnId>,
    pub(super) clock: i64,
}

impl CheckGroup {
    /// Splits a table's CHECKs, and any `further` ones, into independent groups. Columns of one foreign key are tied.
    pub fn all_of(table: &Table, further: &[Check], clock: i64) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let parts = table
            .checks
            .iter()
            .chain(further)
            .flat_map(|check| std::iter::repeat(Arc::new(check.clone())).zip(check.expr.conjuncts()));
        for (check, part) in parts.filter(|(_, part)| !matches!(part, Expr::Opaque(_))) {
            let read = part.columns();
            let tied = table.foreign_keys.iter().filter(|key| key.written().any(|column| read.contains(&column)));
            let columns: Vec<_> = read.iter().copied().chain(tied.flat_map(|key| key.written())).collect();
            let types = columns.iter().map(|id| (*id, table.columns[*id].ty.clone())).collect();
            let checks = vec![(check, part.clone(), read)];
            let mut merged = Self { types, checks, columns, derived: defined_by(part), clock };
            let touching: Vec<_> =
                groups.extract_if(.., |other| other.columns.iter().any(|id| merged.columns.contains(id))).collect();
            for other in touching {
                merged.types.extend(other.types);
                merged.checks.extend(other.checks);
                merged.columns.extend(other.columns);
                merged.derived.extend(other.derived);
            }
            merged.columns.sort_unstable();
            merged.columns.dedup();
            groups.push(merged);
        }
        groups
    }

    pub fn broken(&self, row: &(impl Record + ?Sized)) -> Option<&Check> {
        let context = Context { row, clock: self.clock };
        self.checks.iter().find(|(_, part, _)| context.judge(part) == Verdict::Fails).map(|(check, ..)| &**check)
    }

    /// Sets the flag of each row that breaks a CHECK.
    pub fn mark_broken(&self, batch: &Batch, is_broken: &mut [bool]) {
        for (_, part, read) in &self.checks {
            let fails =
                |index: usize| Context { row: &batch.row(index), clock: self.clock }.judge(part) == Verdict::Fails;
            let column = if let [only] = read[..] { Some(batch.column(only)) } else { None };
            // A limit that holds for the least and the greatest value holds for those between.
            if column
                .filter(|_| is_limit(part))
                .and_then(ColumnBuffer::extremes)
                .is_some_and(|ends| !ends.into_iter().any(fails))
            {
                continue;
            }
            // So does one range of several, such as a partition's.
            if let (Expr::Or(branches), Some(ends)) = (part, column.and_then(ColumnBuffer::extremes)) {
                let holds = |branch, index| {
                    Context { row: &batch.row(index), clock: self.clock }.judge(branch) == Verdict::Passes
                };
                let is_range = |branch: &Expr| {
                    if let Expr::And(parts) = branch { parts.iter().all(is_limit) } else { is_limit(branch) }
                };
                if branches.iter().any(|branch| is_range(branch) && ends.into_iter().all(|end| holds(branch, end))) {
                    continue;
                }
            }
            let mut passed = Vec::new();
            for (index, is_broken) in is_broken.iter_mut().enumerate().filter(|(_, is_broken)| !**is_broken) {
                let text = if let Some(ColumnBuffer::Values(values)) = column {
                    values.get(index).and_then(Value::as_str)
                } else {
                    None
                };
                if text.is_none_or(|text| !passed.contains(&text)) {
                    *is_broken = fails(index);
                    passed.extend(text.filter(|_| !*is_broken && passed.len() < REMEMBERED_TEXTS));
                }
            }
        }
    }

    /// Whether narrowing alone shows that no value of the unset columns can meet the CHECKs.
    pub fn is_hopeless(&self, row: &mut Row, variables: &impl Variables) -> bool {
        let unset: Vec<_> = self.columns.iter().copied().filter(|column| row[*column].is_unset()).collect();
        self.broken(row).is_some()
            || unset.into_iter().any(|column| {
                variables.domain(column).is_some_and(|domain| {
                    let checks =
                        self.checks.iter().filter(|(.., read)| read.contains(&column)).map(|(_, part, _)| part);
                    Narrower { row, column, ty: &self.types[&column], clock: self.clock, branches: None }
                        .meet_all(domain.clone(), checks)
                        .is_empty()
                })
            })
    }

    /// The `favoured` columns keep their values if any can. On failure the row is left as the nearest one found, and the CHECK that it breaks is returned.
    pub fn repair(
        &self,
        row: &mut Row,
        favoured: &[ColumnId],
        variables: &impl Variables,
        stream: &mut Stream,
    ) -> Result<(), &Check> {
        let Some(broken) = self.broken(row) else { return Ok(()) };
        let mut order: Vec<&[ColumnId]> = Vec::new();
        for variable in self.columns.iter().filter_map(|column| variables.owner(*column)) {
            if !order.contains(&variable) {
                order.push(variable);
            }
        }
        if order.is_empty() {
            return Err(broken);
        }
        // Parents and states decide the most, so they are kept and the rest is made to suit them.
        let is_open = |column| variables.domain(column).is_some_and(|domain| domain.listed.is_none());
        if order.iter().all(|variable| variables.domain(variable[0]).is_none()) {
            stream.shuffle(&mut order);
        }
        order.sort_by_key(|variable| {
            (!favoured.contains(&variable[0]), self.derived.contains(&variable[0]), is_open(variable[0]))
        });
        for restart in 0..if order.len() > 1 { RESTARTS } else { RESTARTS / 3 } {
            let mut attempt = row.clone();
            match self.assign(&mut attempt, &order, restart, variables, stream) {
                Ok(()) => {
                    *row = attempt;
                    return Ok(());
                }
                // Going back and forth between the tied columns relaxes them towards a solution.
                Err(stuck) if restart % 3 == 1 => order[..=stuck].rotate_right(1),
                Err(_) if restart % 3 == 2 && restart > 5 => stream.shuffle(&mut order),
                Err(_) => {}
            }
        }

        search::minimise(self, row, &order, variables, stream);
        self.broken(row).map_or(Ok(()), Err)
    }

    /// Chooses the variables in order, each narrowed by those before it. The error is the place that had no value.
    fn assign(
        &self,
        row: &mut Row,
        order: &[&[ColumnId]],
        restart: u32,
        variables: &impl Variables,
        stream: &mut Stream,
    ) -> Result<(), usize> {
        let drawn = row.clone();
        order.iter().copied().flatten().for_each(|column| row[*column] = Value::Unset);
        for (place, variable) in order.iter().enumerate() {
            let column = variable[0];
            if restart == 0 || stream.chance(1.0 / f64::from(restart + 1)) {
                variable.iter().for_each(|column| row[*column] = drawn[*column].clone());
                if self.allows(row, variable) {
                    continue;
                }
            }
            let mut tries = 0..if variables.domain(column).is_some() { PICKS } else { 3 * PICKS };
            let found = tries.any(|pick| {
                variable.iter().for_each(|column| row[*column] = Value::Unset);
                let may_be_null = variable.iter().all(|column| variables.allows_null(*column));
                let wants_null = may_be_null && (pick == PICKS - 1 || (restart > 0 && pick == 0 && stream.chance(0.4)));
                if wants_null || !variables.redraw(column, row, stream) {
                    variable.iter().for_each(|column| row[*column] = Value::Null);
                    return may_be_null && self.allows(row, variable);
                }
                let is_plain = restart < 3 || stream.chance(0.5);
                (is_plain && self.allows(row, variable))
                    || (self.pick(row, column, pick + restart, variables, stream) && self.allows(row, variable))
            });
            if !found {
                return Err(place);
            }
        }
        self.broken(row).map_or(Ok(()), |_| Err(0))
    }

    /// Replaces the column's value with one from what the rest of the row leaves open.
    pub(super) fn pick(
        &self,
        row: &mut Row,
        column: ColumnId,
        boldness: u32,
        variables: &impl Variables,
        stream: &mut Stream,
    ) -> bool {
        let Some(base) = variables.domain(column) else { return false };
        let (drawn, ty) = (std::mem::take(&mut row[column]), &self.types[&column]);
        let checks = self.checks.iter().filter(|(.., read)| read.contains(&column)).map(|(_, part, _)| part);
        let mut narrower = Narrower { row, column, ty, clock: self.clock, branches: Some(stream) };
        let domain = narrower.meet_all(Domain { demands: Vec::new(), ..base.clone() }, checks);
        let picked = Picker { stream, clock: self.clock, boldness }.pick(&domain, ty, &drawn);
        let picked = picked.or_else(|| domain.allows_null.then_some(Value::Null));
        let found = picked.is_some();
        row[column] = picked.unwrap_or(drawn);
        found
    }

    fn allows(&self, row: &[Value], variable: &[ColumnId]) -> bool {
        let context = Context { row, clock: self.clock };
        let mut affected = self.checks.iter().filter(|(.., read)| variable.iter().any(|column| read.contains(column)));
        affected.all(|(_, part, _)| context.judge(part) != Verdict::Fails)
    }
}

/// The columns that `check` sets equal to a formula of other columns.
fn defined_by(check: &Expr) -> Vec<ColumnId> {
    match check {
        Expr::Compare(Comparison::Equal, left, right) => [(left, right), (right, left)]
            .into_iter()
            .filter_map(|(side, formula)| {
                side.as_column()
                    .filter(|id| formula.as_column().is_none() && formula.columns().iter().any(|read| read != id))
            })
            .collect(),
        Expr::And(parts) | Expr::Or(parts) => parts.iter().flat_map(defined_by).collect(),
        _ => Vec::new(),
    }
}

fn is_limit(check: &Expr) -> bool {
    let Expr::Compare(comparison, left, right) = check else { return false };
    *comparison != Comparison::NotEqual && matches!((&**left, &**right), (Expr::Column(_), Expr::Literal(_)))
}
