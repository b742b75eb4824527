//! A parent's total, count or latest of its children.

use std::cell::OnceCell;

use super::{PendingRule, Trial};
use crate::core::value::Value;
use crate::items::{self, Privacy};
use crate::learn::evidence::Evidence;
use crate::learn::families::Families;
use crate::model::{Aggregate, Rule, Unit, position};
use crate::privacy::Public;
use crate::schema::{ColumnId, Expr};
use crate::solve::{Context, Fold};

const MOST_FACTORS: usize = 12;
const PROBES: usize = 12;

struct Candidate {
    aggregate: Aggregate,
    /// Over a child's row.
    expr: Expr,
    /// For the first few parents, since every column is tried against them.
    totals: [OnceCell<Option<f64>>; PROBES],
}

/// Adds a rule to each of the parent's columns that has none and sums up these families.
pub fn find(evidence: &Evidence, families: &Families, rules: &mut [Option<PendingRule>]) {
    let Some(members) = &families.members else { return };
    let parents: Vec<_> = (0..members.len()).filter(|parent| !members[*parent].is_empty()).collect();
    let candidates = candidates(families);
    for (id, rule) in rules.iter_mut().enumerate().filter(|(_, rule)| rule.is_none()) {
        let Some(scale) =
            evidence.series[id].scale.filter(|scale| scale.unit == Unit::Number || scale.unit.is_moment())
        else {
            continue;
        };
        let holds = |Candidate { aggregate, expr, totals }: &Candidate, ours: usize, theirs: usize| {
            let children = members[parents[theirs]].iter().map(|child| &families.rows[*child as usize]);
            // A sum of nothing but NULLs says nothing.
            let total = || {
                let mut values = children
                    .clone()
                    .filter_map(|row| Context { row, clock: 0 }.value(expr).ok())
                    .filter(Value::is_present)
                    .peekable();
                values.peek()?;
                position(&aggregate.fold.of_values(values))
            };
            let point = evidence.point(id, parents[ours])?;
            let total = totals.get(theirs).map_or_else(total, |known| *known.get_or_init(total))?;
            // Each line may have been rounded before it was added.
            let lines = if aggregate.columns.len() > 2 { members[parents[theirs]].len() } else { 1 };
            (point != 0.0 || total != 0.0).then(|| (point - total).abs() <= 0.501 * scale.tick() * lines as f64)
        };
        let is_rule = |candidate: &&Candidate| {
            let mut failures =
                (0..parents.len().min(PROBES)).filter(|parent| holds(candidate, *parent, *parent) == Some(false));
            (candidate.aggregate.fold == Fold::Greatest) == scale.unit.is_moment()
                && failures.nth(1).is_none()
                && Trial::passed(parents.len(), |ours, theirs| holds(candidate, ours, theirs)).is_some()
        };
        // With one child each, it is the child that copies its parent.
        let has_siblings = parents.iter().filter(|parent| members[**parent].len() > 1).count() * 20 > parents.len();
        let Some(Candidate { aggregate, expr, .. }) =
            candidates.iter().filter(|own| has_siblings || own.aggregate.fold == Fold::Count).find(is_rule)
        else {
            continue;
        };
        let is_copied_down = |column: ColumnId| {
            parents.iter().take(100).all(|parent| {
                members[*parent]
                    .iter()
                    .all(|child| position(&families.rows[*child as usize][column]) == evidence.point(id, *parent))
            })
        };
        if aggregate.fold == Fold::Greatest && expr.as_column().is_some_and(is_copied_down) {
            continue;
        }
        let childless: Vec<_> = (0..members.len()).filter(|parent| members[*parent].is_empty()).collect();
        let nulls = childless.iter().filter(|parent| evidence.point(id, **parent).is_none()).count();
        let childless = match scale.unit {
            _ if nulls * 2 > childless.len() => Public::NULL,
            Unit::Number => Public::ZERO,
            _ => Public::default(),
        };
        let found = Rule::Totals { family: families.name.clone(), aggregate: aggregate.clone(), childless };
        *rule = Some(Box::new(|_| Some(found)));
    }
}

/// The simplest first.
fn candidates(families: &Families) -> Vec<Candidate> {
    let child = families.child;
    let is_open = |id: &ColumnId| {
        let is_personal = items::choose(child, *id).is_some_and(|item| item.privacy == Privacy::Personal);
        !child.is_linked(*id) && !child.is_unique(&[*id]) && child.columns[*id].generated.is_none() && !is_personal
    };
    let open = || (0..child.columns.len()).filter(is_open);
    let numbers: Vec<_> = open().filter(|id| child.columns[*id].ty.is_number()).take(MOST_FACTORS).collect();
    let numbers = &numbers;
    let pairs = || numbers.iter().flat_map(|a| numbers.iter().filter(move |b| a < *b).map(move |b| vec![*a, *b]));
    let discounted = pairs().flat_map(|pair| {
        numbers.iter().filter(|c| !pair.contains(c)).map(|c| vec![pair[0], pair[1], *c]).collect::<Vec<_>>()
    });
    let mut products: Vec<_> = std::iter::once(Vec::new())
        .chain(pairs())
        .chain(numbers.iter().map(|id| vec![*id]))
        .chain(discounted)
        .collect();
    // A price times a quantity is the rule even where every quantity happens to be 1, unless the sum is a mere count.
    products.sort_by_key(|columns| [0, 2, 1, 3][columns.len()]);
    let sum = |columns: Vec<ColumnId>| Aggregate::sum_of_products(child.column_names(&columns));
    let is_moment = |id: &ColumnId| families.rows.iter().take(100).any(|row| row[*id].micros().is_some());
    let latest = open().filter(is_moment).map(|id| Aggregate::latest(child.columns[id].name.clone()));
    let candidate =
        |aggregate: Aggregate| Some(Candidate { expr: aggregate.over(child)?, aggregate, totals: Default::default() });
    products.into_iter().map(sum).chain(latest).filter_map(candidate).collect()
}
