//! A parent's total, count or latest of its children.

use super::Trial;
use crate::core::value::Value;
use crate::items::{self, Privacy};
use crate::learn::evidence::Evidence;
use crate::learn::families::Families;
use crate::model::{Aggregate, Factor, Rule, Unit, position};
use crate::schema::ColumnId;

const MOST_FACTORS: usize = 12;
const PROBES: usize = 12;

/// Adds a rule to each of the parent's columns that has none and sums up these families.
pub fn find(evidence: &Evidence, families: &Families, rules: &mut [Option<Rule>]) {
    let Some(members) = &families.members else { return };
    let parents: Vec<_> = (0..members.len()).filter(|parent| !members[*parent].is_empty()).collect();
    let candidates = candidates(families);
    for (id, rule) in rules.iter_mut().enumerate().filter(|(_, rule)| rule.is_none()) {
        let Some(scale) =
            evidence.series[id].scale.filter(|scale| scale.unit == Unit::Number || scale.unit.is_moment())
        else {
            continue;
        };
        let holds = |(aggregate, columns): &(Aggregate, Vec<ColumnId>), ours: usize, theirs: usize| {
            let children = members[parents[theirs]].iter().map(|child| &families.rows[*child as usize]);
            let total =
                children.fold(None, |total, child| aggregate.with(total, |place| position(&child[columns[place]])));
            let (point, total) = (evidence.point(id, parents[ours])?, total?);
            // Each line may have been rounded before it was added.
            let lines = if columns.len() > 2 { members[parents[theirs]].len() } else { 1 };
            (point != 0.0 || total != 0.0).then(|| (point - total).abs() <= 0.501 * scale.tick() * lines as f64)
        };
        let is_rule = |candidate: &&(Aggregate, Vec<ColumnId>)| {
            let mut failures =
                (0..parents.len().min(PROBES)).filter(|parent| holds(candidate, *parent, *parent) == Some(false));
            matches!(candidate.0, Aggregate::Latest(_)) == scale.unit.is_moment()
                && failures.nth(1).is_none()
                && Trial::passed(parents.len(), |ours, theirs| holds(candidate, ours, theirs)).is_some()
        };
        // With one child each, it is the child that copies its parent.
        let has_siblings = parents.iter().filter(|parent| members[**parent].len() > 1).count() * 20 > parents.len();
        let Some((aggregate, _)) =
            candidates.iter().filter(|(_, columns)| has_siblings || columns.is_empty()).find(is_rule)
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
        if let Aggregate::Latest(column) = aggregate
            && families.child.column(column).is_some_and(is_copied_down)
        {
            continue;
        }
        let childless: Vec<_> = (0..members.len()).filter(|parent| members[*parent].is_empty()).collect();
        let nulls = childless.iter().filter(|parent| evidence.point(id, **parent).is_none()).count();
        let childless = match scale.unit {
            _ if nulls * 2 > childless.len() => Value::Null,
            Unit::Number => Value::Int(0),
            _ => Value::Unset,
        };
        *rule = Some(Rule::Totals { family: families.name.clone(), aggregate: aggregate.clone(), childless });
    }
}

/// The simplest first, each with the child's columns that it reads.
fn candidates(families: &Families) -> Vec<(Aggregate, Vec<ColumnId>)> {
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
    let sum = |columns: Vec<ColumnId>| {
        let factor = |(place, id): (usize, &ColumnId)| Factor {
            column: child.columns[*id].name.clone(),
            is_discount: place == 2,
        };
        (Aggregate::Sum(columns.iter().enumerate().map(factor).collect()), columns)
    };
    let is_moment = |id: &ColumnId| families.rows.iter().take(100).any(|row| row[*id].micros().is_some());
    let latest = open().filter(is_moment).map(|id| (Aggregate::Latest(child.columns[id].name.clone()), vec![id]));
    products.into_iter().map(sum).chain(latest).collect()
}
