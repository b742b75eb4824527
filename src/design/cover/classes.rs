//! Splitting a table's columns, CHECKs and partitions into classes.

use std::collections::BTreeSet;

use crate::core::value::Value;
use crate::plan::{Step, TablePlan};
use crate::schema::{ColumnId, Comparison, Expr, Function, Type};
use crate::solve::Domain;

/// A longer list is not a set of cases, and only its ends are taken.
const MOST_VALUES: usize = 100;
/// An index may be unable to hold a longer text.
const LONGEST: i64 = 2000;

pub struct Factor {
    /// The column whose classes these are, if they are one column's.
    pub column: Option<ColumnId>,
    pub classes: Vec<Class>,
    /// A class can stand in only one row, because of a unique key. Factors with the same number are parts of one.
    pub once: Option<usize>,
    /// Its classes are guesses, so one that no row can have is dropped rather than listed.
    pub is_guessed: bool,
}

pub struct Class {
    pub label: String,
    pub test: Test,
}

pub enum Test {
    Is(ColumnId, Value),
    Meets(Expr),
    /// Under a link, the parent is in one of these slots.
    Under(usize, Vec<u64>),
}

impl Factor {
    pub fn retain(&mut self, is_possible: &[bool]) {
        let mut is_possible = is_possible.iter();
        self.classes.retain(|_| is_possible.next() == Some(&true) || !self.is_guessed);
    }

    pub fn columns(&self) -> Vec<ColumnId> {
        let read = self.classes.iter().flat_map(|class| match &class.test {
            Test::Is(column, _) => vec![*column],
            Test::Meets(expr) => expr.columns(),
            Test::Under(..) => Vec::new(),
        });
        read.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn meets(label: String, expr: Expr) -> Class {
    Class { label, test: Test::Meets(expr) }
}

fn several(classes: Vec<Class>) -> Factor {
    Factor { column: None, classes, once: None, is_guessed: true }
}

/// `predicates` are those of the queries, on this table's columns alone.
pub fn factors(plan: &TablePlan, predicates: &[Expr], clock: i64) -> Vec<Factor> {
    let (table, mut factors) = (&plan.table, Vec::new());
    for (id, planned) in
        plan.columns.iter().enumerate().filter(|(id, own)| own.step == Step::Draw && !plan.is_derived(*id))
    {
        let (column, own): (_, Vec<_>) =
            (&table.columns[id], predicates.iter().filter(|predicate| predicate.columns() == [id]).collect());
        let is_surrogate = table.primary_key() == Some(vec![id]) && planned.domain.listed.is_none();
        let mut classes = if is_surrogate || planned.is_closed { Vec::new() } else { of_values(plan, id, &own, clock) };
        let once = tight_key(plan, id)
            .filter(|_| !classes.is_empty())
            .map(|key| if planned.domain.listed.is_some() { key } else { table.keys.len() + id });
        let is_guessed = planned.domain.listed.is_none();
        if once.is_some() {
            factors.push(Factor { column: Some(id), classes: std::mem::take(&mut classes), once, is_guessed });
        }
        if planned.domain.allows_null {
            classes.extend(
                (classes.is_empty() && planned.nulls < 1.0)
                    .then(|| meets(format!("{} IS NOT NULL", column.name), Expr::Column(id).null_test().negated())),
            );
            classes.push(Class { label: format!("{} IS NULL", column.name), test: Test::Is(id, Value::Null) });
        }
        factors.push(Factor { column: Some(id), classes, once: None, is_guessed });
    }
    for (_, link) in plan.links.iter().enumerate().filter(|(index, _)| !plan.is_laid_out(*index)) {
        let optional = link.key.columns.iter().rev().copied().find(|id| plan.columns[*id].domain.allows_null);
        if let Some(id) = optional.filter(|id| factors.iter().all(|factor| factor.column != Some(*id))) {
            let name = &table.columns[id].name;
            let classes = vec![
                Class { label: format!("{name} IS NULL"), test: Test::Is(id, Value::Null) },
                meets(format!("{name} IS NOT NULL"), Expr::Column(id).null_test().negated()),
            ];
            factors.push(Factor { column: Some(id), ..several(classes) });
        }
    }
    let is_listed = |expr: &Expr| matches!(expr.columns()[..], [id] if plan.columns[id].domain.listed.is_some() || plan.columns[id].step != Step::Draw);
    let checks = table.checks.iter().filter(|check| check.name != "partition");
    for (check, part) in checks.flat_map(|check| check.expr.conjuncts().into_iter().map(move |part| (check, part))) {
        let branches = if part.is_opaque() || is_listed(part) { Vec::new() } else { branches(part) };
        let class = |(branch, number)| meets(format!("branch {number} of {:.60}", check.name), branch);
        factors.push(several(branches.into_iter().zip(1..).map(class).collect()));
    }
    let partitions = table.storage.partitions.iter().filter(|bound| !is_listed(bound)).take(MOST_VALUES).zip(1..);
    factors
        .push(several(partitions.map(|(bound, number)| meets(format!("partition {number}"), bound.clone())).collect()));
    let is_other = |own: &&Expr| own.columns().len() > 1 || cut_of(own).is_none() && !matches!(own, Expr::IsNull(_));
    for (predicate, number) in predicates.iter().filter(is_other).zip(1..) {
        let label = |outcome: &str| {
            format!("predicate {number} on {} is {outcome}", table.column_names(&predicate.columns()).join(", "))
        };
        factors.push(several(vec![
            meets(label("true"), predicate.clone()),
            meets(label("false"), predicate.clone().negated()),
        ]));
    }
    factors
}

/// The first unique key that the column is in, and that has no part which could always be varied.
fn tight_key(plan: &TablePlan, id: ColumnId) -> Option<usize> {
    let is_free = |part: &ColumnId| {
        matches!(plan.columns[*part].step, Step::Linked | Step::Counter | Step::Ordinal)
            || (*part != id && plan.table.columns[*part].ty == Type::Uuid)
    };
    plan.table
        .keys
        .iter()
        .position(|key| key.columns().contains(&id) && !Expr::columns_of(&key.parts).iter().any(is_free))
}

/// A comparison that allows equality has that as a branch of its own.
fn branches(check: &Expr) -> Vec<Expr> {
    match check {
        Expr::Or(parts) => parts
            .iter()
            .flat_map(|part| if let Expr::Or(_) = part { branches(part) } else { vec![part.clone()] })
            .take(MOST_VALUES)
            .collect(),
        Expr::Case(arms, _) => {
            let passed = |arm: usize| arms[..arm].iter().map(|(condition, _)| condition.clone().negated());
            (0..=arms.len())
                .map(|arm| {
                    Expr::And(passed(arm).chain(arms.get(arm).map(|(condition, _)| condition.clone())).collect())
                })
                .collect()
        }
        Expr::Compare(Comparison::LessOrEqual | Comparison::GreaterOrEqual, left, right)
            if !left.columns().is_empty() && !right.columns().is_empty() =>
        {
            [Comparison::Equal, Comparison::NotEqual]
                .map(|comparison| Expr::Compare(comparison, left.clone(), right.clone()))
                .into()
        }
        _ => Vec::new(),
    }
}

/// The constant that a predicate compares a bare column with.
fn cut_of(predicate: &Expr) -> Option<&Expr> {
    let Expr::Compare(_, left, right) = predicate else { return None };
    [(left, right), (right, left)]
        .into_iter()
        .find(|(own, other)| own.as_column().is_some() && other.columns().is_empty())
        .map(|(_, other)| other.unwrapped())
}

fn of_values(plan: &TablePlan, id: ColumnId, predicates: &[&Expr], clock: i64) -> Vec<Class> {
    let (column, domain) = (&plan.table.columns[id], &plan.columns[id].domain);
    let shown = |value: &Value| if value.as_str().is_some() { format!("'{value}'") } else { value.to_string() };
    let is = |value| Class { label: format!("{} = {:.40}", column.name, shown(&value)), test: Test::Is(id, value) };
    let cuts = predicates
        .iter()
        .filter_map(|predicate| crate::solve::Context { row: &Vec::new(), clock }.value(cut_of(predicate)?).ok())
        .filter(Value::is_present);
    if let Some(listed) = &domain.listed {
        let is_taken = |(place, value): &(usize, &Value)| {
            let is_end = *place == 0 || place + 1 == listed.len();
            listed.len() <= MOST_VALUES || is_end || cuts.clone().any(|cut| cut.equals(value))
        };
        return listed.iter().enumerate().filter(is_taken).map(|(_, value)| is(value.clone())).collect();
    }
    let differs = |term: Expr, values: &[Value]| {
        let each = values.iter().map(|value| term.clone().compare(Comparison::NotEqual, Expr::Literal(value.clone())));
        Expr::And(each.chain([Expr::Column(id).null_test().negated()]).collect())
    };
    let values: Vec<_> = match column.ty.grid() {
        Some(grid) => {
            let is_endless = matches!(column.ty, Type::Float | Type::Decimal { digits: None, .. } | Type::Interval);
            // A limit that the clock sets has moved on by the time the row is written.
            let moves = plan.table.checks.iter().any(|check| {
                check.expr.columns().contains(&id)
                    && check.expr.any(&|part| matches!(part, Expr::Call(Function::Now, _)))
            });
            let ends =
                domain.ticks.ends().filter(|tick| !moves && (!is_endless || (grid.min < *tick && *tick < grid.max)));
            let around = cuts
                .filter_map(|cut| grid.neighbours(&cut))
                .flat_map(|(below, above)| [above.saturating_sub(1), below, below.saturating_add(1)]);
            let few = (0..domain.ticks.size())
                .take_while(|_| domain.ticks.size() <= 3)
                .filter_map(|place| domain.ticks.nth(place));
            let ticks: BTreeSet<_> =
                ends.chain(around).chain(few).filter(|tick| domain.ticks.contains(*tick)).collect();
            ticks.into_iter().map(|tick| grid.value(tick)).collect()
        }
        None => cuts.filter_map(|cut| column.ty.store(&cut)).fold(Vec::new(), |values, value| {
            if values.contains(&value) { values } else { [values, vec![value]].concat() }
        }),
    };
    let (lengths, length) = (lengths(&column.ty, domain), Expr::Column(id).through(Function::Length));
    let sized = |size: &Value| match size {
        Value::Int(0) => is(Value::text("")),
        _ => meets(
            format!("length({}) = {size}", column.name),
            length.clone().compare(Comparison::Equal, Expr::Literal(size.clone())),
        ),
    };
    let other = meets(
        format!("{} is any other value", column.name),
        Expr::And(vec![differs(Expr::Column(id), &values), differs(length.clone(), &lengths)]),
    );
    let mut classes: Vec<_> = values.into_iter().map(is).chain(lengths.iter().map(sized)).collect();
    classes.extend((!classes.is_empty()).then_some(other));
    classes
}

fn lengths(ty: &Type, domain: &Domain) -> Vec<Value> {
    let ends: BTreeSet<_> = domain.lengths.ends().filter(|length| ty.is_text() && *length <= LONGEST).collect();
    ends.into_iter().map(Value::Int).collect()
}
