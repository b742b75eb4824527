//! Each column given those before it and its ancestors': its rule, its bounds and its tree.

use rayon::prelude::*;

use super::content;
use super::evidence::Evidence;
use super::grow::{self, LEFT_OUT, Target};
use super::rules::{PendingRule, arithmetic, bounds, copies, determination};
use crate::core::value::Value;
use crate::items;
use crate::model::{ColumnModel, Content, Level, LinkModel, LinkRule, Offset, Rule, Shape, TermId, evaluate};
use crate::privacy::Subject;
use crate::schema::{ColumnId, Expr, Table, Type};

/// Which of a table's columns must be drawn before which.
pub struct Needs(Vec<Vec<ColumnId>>);

impl Needs {
    /// Whether `column` can wait for `term` without waiting for itself.
    pub fn allows(&self, column: ColumnId, term: TermId) -> bool {
        !self.with_those_before(term).contains(&column)
    }

    fn with_those_before(&self, term: TermId) -> Vec<ColumnId> {
        let mut order = Vec::new();
        self.visit(term, &mut order);
        order
    }

    fn visit(&self, term: TermId, order: &mut Vec<ColumnId>) {
        if term < self.0.len() && !order.contains(&term) {
            self.0[term].iter().for_each(|needed| self.visit(*needed, order));
            order.push(term);
        }
    }
}

/// In the order of drawing. `pending` holds the rules that showed in families. The contents are left for the caller to add.
pub fn learn(
    evidence: &Evidence,
    links: &[LinkModel],
    pending: Vec<Option<PendingRule>>,
) -> Vec<(ColumnId, ColumnModel)> {
    let (table, count) = (evidence.table, evidence.table.columns.len());
    let pending = pending.into_iter().zip(&evidence.observed);
    let mut rules: Vec<_> = pending.map(|(rule, observed)| rule?(&observed.as_ref()?.content)).collect();
    let mut needs =
        Needs((0..count).map(|id| items::surroundings(table, id).into_iter().flatten().collect()).collect());
    type Finder = fn(&Evidence, ColumnId, &Needs, &[Option<Rule>]) -> Option<Rule>;
    for find in [copies::find as Finder, arithmetic::find, determination::find_name, determination::find] {
        // Backwards, since a derived column usually stands after those that it comes from.
        for id in (0..count).rev().filter(|id| evidence.observed[*id].is_some()) {
            if rules[id].is_none() {
                rules[id] = find(evidence, id, &needs, &rules);
                needs.0[id].extend(rules[id].iter().flat_map(Rule::terms));
            }
        }
    }
    let is_total = |id: ColumnId| matches!(rules[id], Some(Rule::Totals { .. }));
    let totals: Vec<_> = (0..count).filter(|id| is_total(*id)).collect();
    for id in (0..count).filter(|id| rules[*id].is_none() && !table.is_linked(*id)) {
        let limits =
            totals.iter().copied().filter(|total| bounds::orders(evidence, id, *total) && needs.allows(id, *total));
        let limits: Vec<_> = limits.collect();
        needs.0[id].extend(limits);
    }
    let is_late: Vec<_> = (0..count).map(|id| needs.with_those_before(id).into_iter().any(is_total)).collect();
    let mut turns: Vec<_> = (0..count).collect();
    turns.sort_by_key(|id| (is_late[*id], evidence.observed[*id].is_some()));
    let mut order = Vec::new();
    turns.into_iter().for_each(|id| needs.visit(id, &mut order));

    // A late column of the row's own parent is not known yet either.
    let is_ready = |term: &TermId| {
        let series = &evidence.series[*term];
        evidence.relatives[series.relative].table != evidence.id || series.column.is_none_or(|column| !is_late[column])
    };
    let learn_column = |(place, id): (usize, &ColumnId)| {
        let earlier: Vec<_> = order[..place].iter().copied().chain(evidence.inherited().filter(is_ready)).collect();
        let name = table.columns[*id].name.clone();
        let model = ColumnModel { name, rule: rules[*id].clone(), is_late: is_late[*id], ..ColumnModel::default() };
        (*id, given(evidence, links, *id, &earlier, model))
    };
    order.par_iter().enumerate().map(learn_column).collect()
}

/// A name and an email come back together or not at all, so that the email always follows the name.
pub fn share_people(table: &Table, columns: &mut [(ColumnId, ColumnModel)]) {
    let is_personal = |id: ColumnId, content: &Content| {
        let resembled =
            if let Shape::MadeUp { item: Some(item), .. } = &content.rest { items::named(item) } else { None };
        resembled.or(items::choose(table, id)).is_some_and(items::Item::is_of_the_person)
    };
    let contents = columns
        .iter_mut()
        .filter_map(|(id, column)| column.content.as_mut().filter(|content| is_personal(*id, content)));
    let contents: Vec<_> = contents.collect();
    let people = contents
        .iter()
        .map(|content| content.variety)
        .collect::<Option<Vec<_>>>()
        .and_then(|all| all.into_iter().max());
    contents.into_iter().for_each(|content| content.variety = people);
}

fn given(
    evidence: &Evidence,
    links: &[LinkModel],
    id: ColumnId,
    earlier: &[TermId],
    mut model: ColumnModel,
) -> ColumnModel {
    let Some(observed) = &evidence.observed[id] else { return model };
    let tree = |target: &Target| grow::tree(evidence, target, earlier.iter().copied());
    let target = observed.target();
    model.tree = match &model.rule {
        Some(Rule::Totals { .. } | Rule::Numbers { .. }) => None,
        Some(Rule::Copies { share: 1.0, .. }) => None,
        Some(Rule::Copies { term, .. }) => {
            let is_copy = |row: usize| evidence.value(id, row).is_same(evidence.value(*term, row));
            let outcome = |(row, level): (usize, &u32)| if is_copy(row) { LEFT_OUT } else { *level };
            let outcomes: Vec<_> = observed.levels.iter().enumerate().map(outcome).collect();
            tree(&Target { outcomes: &outcomes, ..target })
        }
        Some(Rule::Equals(_)) if !observed.content.levels.contains(&Level::Null) => None,
        // Anything else that it read could set apart two rows that must agree.
        Some(Rule::Follows { terms, .. }) => {
            let follows_too = |name: &String| {
                links.iter().any(|link| {
                    link.name == *name && matches!(&link.rule, Some(LinkRule::Follows(given)) if given == terms)
                })
            };
            let is_implied = |term: &TermId| {
                terms.contains(term)
                    || evidence.first_key(*term).is_some_and(|key| key.columns == *terms)
                    || evidence.series[*term].term.via.first().is_some_and(follows_too)
            };
            grow::tree(evidence, &target, earlier.iter().copied().filter(is_implied))
        }
        None if evidence.series[id].scale.is_some() => {
            let (found, base) = bounds::find(evidence, id, earlier);
            model.bounds = found;
            match base {
                Some(from) => {
                    let gaps = gaps(evidence, id, &from);
                    let tree = tree(&gaps.target());
                    model.offset = Some(Offset { from, gaps: gaps.content });
                    tree
                }
                None => tree(&target),
            }
        }
        _ => tree(&target),
    };
    model
}

/// The column minus the formula. A row where only the formula is NULL is left out.
fn gaps(evidence: &Evidence, id: ColumnId, from: &Expr) -> content::Observed {
    let gap = |row: usize| match (evidence.point(id, row), evaluate(from, &|term| evidence.point(term, row))) {
        (Some(point), Some(base)) => Value::Float(((point - base) * 1e6).round() / 1e6),
        (None, _) => Value::Null,
        (_, None) => Value::Unset,
    };
    let gaps: Vec<_> = (0..evidence.rows().len()).map(gap).collect();
    let is_time = evidence.series[id].scale.is_some_and(|scale| scale.unit.is_moment());
    let as_time = |gap: Value| {
        gap.magnitude()
            .filter(|_| is_time)
            .map_or(gap, |seconds| Value::Interval { months: 0, micros: (seconds * 1e6) as i64 })
    };
    let gaps: Vec<_> = gaps.into_iter().map(as_time).collect();
    let (table, item, marks) = (evidence.table, items::named("duration"), Default::default());
    let subject = Subject { table, name: "gap", ty: &Type::Float, item, marks, is_unique: false };
    content::observe(&subject, &gaps.iter().zip(0..).collect::<Vec<_>>(), &evidence.parties)
}
