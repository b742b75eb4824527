//! A parent's total, count, earliest or latest of its children, or of those of one kind.

use std::cell::OnceCell;

use super::{PendingRule, Trial};
use crate::core::value::{Row, Value};
use crate::items::{self, Privacy};
use crate::learn::evidence::Evidence;
use crate::learn::families::Families;
use crate::model::{Aggregate, Filter, Rule, Scale, Unit, position};
use crate::privacy::{ColumnPolicy, Public, Subject};
use crate::schema::{ColumnId, Expr};
use crate::solve::{Context, Fold};

const MOST_FACTORS: usize = 12;
const MOST_FILTERS: usize = 30;
/// Only the simplest are tried with a filter.
const MOST_FILTERED: usize = 16;
const MOST_KINDS: usize = 8;
const FEWEST_DIVIDED: usize = 100;
const FEWEST_CHILDLESS: usize = 10;
const PROBES: usize = 12;

struct Candidate {
    aggregate: Aggregate,
    /// Over a child's row.
    expr: Expr,
    /// For the first few parents, since every column is tried against them.
    totals: [OnceCell<Option<f64>>; PROBES],
}

/// The parents that have children.
struct Parents<'p> {
    evidence: &'p Evidence<'p>,
    /// Each one's place in the sample, and its children.
    families: Vec<(usize, Vec<&'p Row>)>,
}

/// A column of the children that divides one of their parent's among them.
pub struct Division {
    pub part: ColumnId,
    pub total: ColumnId,
}

/// Adds a rule to each of the parent's columns that has none and sums up these families, unless the children divide it.
pub fn find(evidence: &Evidence, families: &Families, rules: &mut [Option<PendingRule>]) -> Vec<Division> {
    let mut divisions = Vec::new();
    let scale = |id: ColumnId| evidence.series[id].scale.filter(|own| own.unit == Unit::Number || own.unit.is_moment());
    let open: Vec<_> =
        (0..rules.len()).filter(|id| rules[*id].is_none()).filter_map(|id| Some((id, scale(id)?))).collect();
    let Some(members) = families.members.as_ref().filter(|_| !open.is_empty()) else { return divisions };
    let children = |members: &Vec<u32>| members.iter().map(|child| &families.rows[*child as usize]).collect::<Vec<_>>();
    let with_children = members.iter().map(children).enumerate().filter(|(_, children)| !children.is_empty());
    let parents = Parents { evidence, families: with_children.collect() };
    // With one child each, it is the child that copies its parent, unless a parent without one has nothing.
    let has_siblings = parents.families.iter().filter(|(_, own)| own.len() > 1).count() * 20 > parents.families.len();
    let childless: Vec<_> = (0..members.len()).filter(|parent| members[*parent].is_empty()).collect();
    let candidates = candidates(families, &parents);
    for (id, scale) in open {
        let is_nothing = |parent: &usize| evidence.point(id, *parent).is_none_or(|own| own == 0.0);
        let comes_from_child = childless.len() >= FEWEST_CHILDLESS && childless.iter().all(is_nothing);
        let is_possible = |own: &&Candidate| {
            has_siblings || own.aggregate.fold == Fold::Count || own.aggregate.fold == Fold::Sum && comes_from_child
        };
        let found =
            |is_strict| candidates.iter().filter(is_possible).find(|own| parents.bear_out(own, id, scale, is_strict));
        let has_nulls = parents.families.iter().any(|(parent, _)| evidence.point(id, *parent).is_none());
        let Some(Candidate { aggregate, expr, .. }) = found(true).or_else(|| has_nulls.then(|| found(false))?) else {
            continue;
        };
        let is_copied_down = |column: ColumnId| {
            let mut first = parents.families.iter().take(100);
            first.all(|(parent, own)| own.iter().all(|child| position(&child[column]) == evidence.point(id, *parent)))
        };
        let always_has_one = parents.families.len() * 100 >= members.len() * 99 && aggregate.filter.is_none();
        // A time that every row has, with its first child or without any, is its own creation.
        let is_always_set = (0..members.len()).all(|parent| evidence.point(id, parent).is_some());
        let is_creation = aggregate.fold != Fold::Greatest
            && scale.unit.is_moment()
            && (always_has_one && !has_nulls || is_always_set && aggregate.filter.is_none());
        if scale.unit.is_moment() && expr.as_column().is_some_and(is_copied_down) || is_creation {
            continue;
        }
        let is_divided = |part: &ColumnId| {
            always_has_one
                && !has_nulls
                && aggregate.fold == Fold::Sum
                && families.child.requires(families.key)
                && parents.divide(*part)
        };
        if let Some(part) = expr.as_column().filter(is_divided) {
            divisions.push(Division { part, total: id });
            continue;
        }
        let nulls = childless.iter().filter(|parent| evidence.point(id, **parent).is_none()).count();
        let childless = match scale.unit {
            _ if nulls * 2 > childless.len() || (has_nulls && aggregate.filter.is_some()) => Public::NULL,
            Unit::Number => Public::ZERO,
            _ => Public::default(),
        };
        let found = Rule::Totals { family: families.name.clone(), aggregate: aggregate.clone(), childless };
        rules[id] = Some(Box::new(|_| Some(found)));
    }
    divisions
}

impl Parents<'_> {
    /// Where it `is_strict`, the column is NULL only if no child counts.
    fn bear_out(&self, candidate: &Candidate, id: ColumnId, scale: Scale, is_strict: bool) -> bool {
        let Candidate { aggregate, expr, totals } = candidate;
        let is_extreme = matches!(aggregate.fold, Fold::Greatest | Fold::Least);
        let holds = |ours: usize, theirs: usize| {
            let children = &self.families[theirs].1;
            let total = || {
                let values = children.iter().filter_map(|row| Context { row: *row, clock: 0 }.value(expr).ok());
                let mut values = values.filter(Value::is_present).peekable();
                values.peek()?;
                position(&aggregate.fold.of_values(values))
            };
            let total = totals.get(theirs).map_or_else(total, |known| *known.get_or_init(total));
            let (point, total) = match (self.evidence.point(id, self.families[ours].0), total) {
                (None, total) => return total.filter(|_| is_strict).map(|_| false),
                (Some(point), Some(total)) => (point, total),
                // A sum of nothing but NULLs says nothing.
                (Some(_), None) if aggregate.filter.is_none() => return None,
                (Some(point), None) => (point, 0.0),
            };
            // Each line may have been rounded before it was added.
            let lines = if aggregate.columns.len() > 2 { children.len() } else { 1 };
            (point != 0.0 || total != 0.0).then(|| (point - total).abs() <= 0.501 * scale.tick() * lines as f64)
        };
        let mut failures = (0..self.families.len().min(PROBES)).filter(|parent| holds(*parent, *parent) == Some(false));
        is_extreme == scale.unit.is_moment()
            && failures.nth(1).is_none()
            && Trial::passed(self.families.len(), holds).is_some()
    }

    /// Whether the total comes first: a larger family then has smaller parts, and no larger sum.
    fn divide(&self, part: ColumnId) -> bool {
        let parts = |own: &Vec<&Row>| own.iter().map(|child| position(&child[part])).collect::<Option<Vec<_>>>();
        let Some(families) = self.families.iter().map(|(_, own)| parts(own)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let smallest = families.iter().map(Vec::len).min().unwrap_or(0);
        let (small, large): (Vec<_>, Vec<_>) = families.iter().partition(|own| own.len() == smallest);
        let mean = |families: &[&Vec<f64>], of: fn(&Vec<f64>) -> f64| {
            families.iter().map(|own| of(own)).sum::<f64>() / families.len() as f64
        };
        let growth = |of: fn(&Vec<f64>) -> f64| mean(&large, of) / mean(&small, of);
        small.len().min(large.len()) >= FEWEST_DIVIDED
            && families.iter().flatten().all(|part| *part >= 0.0)
            && growth(|own| own.iter().sum()) < growth(|own| own.len() as f64).powf(0.3)
    }

    /// A NULL, or a label that enough owners' children have.
    fn filters(&self, families: &Families, id: ColumnId) -> Vec<Filter> {
        let mut kinds: Vec<&Value> = Vec::new();
        for value in families.rows.iter().take(2000).map(|row| &row[id]) {
            kinds.extend((!kinds.contains(&value) && (kinds.len() <= MOST_KINDS || value.is_null())).then_some(value));
        }
        let labels: Vec<_> =
            kinds.iter().copied().filter(|kind| kinds.len() <= MOST_KINDS && kind.is_present()).collect();
        let (policy, filter) =
            (ColumnPolicy::of(&Subject::of(families.child, id), &labels), self.evidence.parties.every_person());
        let keep = |label: &&Value| {
            let holders = self.families.iter().filter(|(_, own)| own.iter().any(|child| child[id] == **label));
            filter.keep(&policy, label, &holders.map(|(parent, _)| *parent as u32).collect::<Vec<_>>())
        };
        let values =
            kinds.contains(&&Value::Null).then_some(Public::NULL).into_iter().chain(labels.iter().filter_map(keep));
        let column = &families.child.columns[id].name;
        let both = |value: Public| {
            [false, true].map(|is_negated| Filter { column: column.clone(), value: value.clone(), is_negated })
        };
        values.filter(|_| kinds.len() > 1).flat_map(both).collect()
    }
}

/// The simplest first.
fn candidates(families: &Families, parents: &Parents) -> Vec<Candidate> {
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
    let sum = |columns: Vec<ColumnId>| Aggregate::sum_of_products(child.column_names(&columns));
    let (count, singles) = (|| [sum(Vec::new())].into_iter(), || numbers.iter().map(|id| sum(vec![*id])));
    let differences = pairs().flat_map(|pair| [vec![pair[1], pair[0]], pair]);
    let differences = differences.map(|pair| Aggregate::sum_of_differences(child.column_names(&pair)));
    let is_moment = |id: &ColumnId| families.rows.iter().take(100).any(|row| row[*id].micros().is_some());
    let latest = || open().filter(is_moment).map(|id| Aggregate::latest(child.columns[id].name.clone()));
    let extremes = || latest().flat_map(|latest| [latest.clone(), Aggregate { fold: Fold::Least, ..latest }]);
    // A price times a quantity is the rule even where every quantity happens to be 1, unless the sum is a mere count.
    let whole = count()
        .chain(pairs().map(sum))
        .chain(singles())
        .chain(discounted.map(sum))
        .chain(differences)
        .chain(extremes());
    let mut filters: Vec<_> = open().flat_map(|id| parents.filters(families, id)).collect();
    filters.sort_by_key(|filter| filter.is_negated);
    filters.truncate(MOST_FILTERS);
    let simple = count().chain(extremes().take(4)).chain(singles()).chain(pairs().map(sum)).take(MOST_FILTERED);
    let filtered = simple
        .flat_map(|own| filters.iter().map(move |filter| Aggregate { filter: Some(filter.clone()), ..own.clone() }));
    let candidate =
        |aggregate: Aggregate| Some(Candidate { expr: aggregate.over(child)?, aggregate, totals: Default::default() });
    whole.chain(filtered).filter_map(candidate).collect()
}
