//! Each column given those before it and its ancestors': its rule, its bounds and its tree.

use rayon::prelude::*;

use super::evidence::Evidence;
use super::grow::{self, LEFT_OUT, Target, WIDE};
use super::offsets;
use super::rules::periods::Periods;
use super::rules::{arithmetic, bounds, copies, determination, documents, presence};
use super::timeline::Creation;
use crate::items;
use crate::model::{ColumnModel, Content, Level, LinkModel, LinkRule, Node, Offset, Rule, Shape, TermId, Tree};
use crate::schema::{ColumnId, Table};

const SCREENED_INPUTS: usize = 16;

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

/// What was learned of a table before its columns.
pub struct Known<'k> {
    pub links: &'k [LinkModel],
    pub creation: Option<&'k Creation<'k>>,
    pub periods: Option<&'k Periods<'k>>,
}

/// In the order of drawing. `rules` holds those that showed in families. The contents are left for the caller to add.
pub fn learn(evidence: &Evidence, known: &Known, mut rules: Vec<Option<Rule>>) -> Vec<(ColumnId, ColumnModel)> {
    let (table, count) = (evidence.table, evidence.table.columns.len());
    let creation = known.creation.map(|creation| creation.column);
    let mut needs =
        Needs((0..count).map(|id| items::surroundings(table, id).into_iter().flatten().collect()).collect());
    known.periods.iter().for_each(|periods| needs.0[periods.end].push(periods.start));
    type Finder = fn(&Evidence, ColumnId, &Needs, &[Option<Rule>]) -> Option<Rule>;
    for find in
        [copies::find as Finder, arithmetic::find, determination::find_name, documents::find_cases, determination::find]
    {
        // Backwards, since a derived column usually stands after those that it comes from.
        for id in (0..count).rev().filter(|id| evidence.observed[*id].is_some() && Some(*id) != creation) {
            if rules[id].is_none() {
                rules[id] = find(evidence, id, &needs, &rules);
                needs.0[id].extend(rules[id].iter().flat_map(Rule::terms));
            }
        }
    }
    let mut presences = Vec::new();
    for id in 0..count {
        let is_open = matches!(rules[id], None | Some(Rule::Totals { .. } | Rule::Equals(_)));
        presences.push(is_open.then(|| presence::find(evidence, id, &needs)).flatten());
        needs.0[id].extend(presences[id].iter().map(|presence| presence.term));
    }
    let is_total = |id: ColumnId| matches!(rules[id], Some(Rule::Totals { .. }));
    let totals: Vec<_> = (0..count).filter(|id| is_total(*id)).collect();
    // A time that few rows have, such as a soft deletion, ends the row's life. Its children come before it instead.
    let is_ending = |id: ColumnId| {
        let content = evidence.observed[id].as_ref().map(|own| &own.content);
        content.is_some_and(|own| {
            own.scale.is_some_and(|own| own.unit.is_moment()) && own.share(|level| *level == Level::Null) > 0.5
        })
    };
    let may_wait =
        |id: &ColumnId| rules[*id].is_none() && !table.is_linked(*id) && Some(*id) != creation && !is_ending(*id);
    for id in (0..count).filter(may_wait) {
        let limits =
            totals.iter().copied().filter(|total| bounds::orders(evidence, id, *total) && needs.allows(id, *total));
        let limits: Vec<_> = limits.collect();
        needs.0[id].extend(limits);
    }
    let waits = |id: ColumnId| {
        is_total(id) || rules[id].iter().flat_map(Rule::terms).any(|term| evidence.series[term].is_total_of_others)
    };
    let is_late: Vec<_> = (0..count).map(|id| needs.with_those_before(id).into_iter().any(waits)).collect();
    let mut turns: Vec<_> = (0..count).collect();
    turns.sort_by_key(|id| (is_late[*id], evidence.observed[*id].is_some(), Some(*id) != creation));
    let mut order = Vec::new();
    turns.into_iter().for_each(|id| needs.visit(id, &mut order));

    // A late column of the row's own parent is not known yet either.
    let is_ready = |term: &TermId| {
        let series = &evidence.series[*term];
        evidence.relatives[series.relative].table != evidence.id || series.column.is_none_or(|column| !is_late[column])
    };
    let learn_column = |(place, id): (usize, &ColumnId)| {
        let earlier: Vec<_> = likely_inputs(evidence, *id, &order[..place], rules[*id].as_ref(), creation)
            .into_iter()
            .chain(evidence.inherited().filter(is_ready))
            .collect();
        let name = table.columns[*id].name.clone();
        let (rule, presence) = (rules[*id].clone(), presences[*id].clone());
        let model = ColumnModel { name, rule, presence, is_late: is_late[*id], ..ColumnModel::default() };
        (*id, given(evidence, known, &rules, *id, &earlier, model))
    };
    order.par_iter().enumerate().map(learn_column).collect()
}

/// In a wide table, trying every earlier column in full would take time with the square of their number.
fn likely_inputs(
    evidence: &Evidence,
    id: ColumnId,
    earlier: &[ColumnId],
    rule: Option<&Rule>,
    creation: Option<ColumnId>,
) -> Vec<TermId> {
    let is_wide = evidence.table.columns.len() > WIDE && earlier.len() > SCREENED_INPUTS;
    let Some(observed) = evidence.observed[id].as_ref().filter(|_| is_wide) else { return earlier.into() };
    let mut kept = grow::screen(evidence, &observed.target(), earlier, SCREENED_INPUTS);
    kept.extend(rule.into_iter().flat_map(Rule::terms).chain(creation));
    earlier.iter().copied().filter(|own| kept.contains(own)).collect()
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
    known: &Known,
    rules: &[Option<Rule>],
    id: ColumnId,
    earlier: &[TermId],
    mut model: ColumnModel,
) -> ColumnModel {
    let Some(observed) = &evidence.observed[id] else { return model };
    let tree = |target: &Target| grow::tree(evidence, target, earlier.iter().copied());
    let target = observed.target();
    model.tree = match &model.rule {
        Some(Rule::Totals { .. } | Rule::Numbers { .. } | Rule::SharesTotal { .. }) => None,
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
                known.links.iter().any(|link| {
                    link.name == *name && matches!(&link.rule, Some(LinkRule::Follows(given)) if given == terms)
                })
            };
            let is_implied = |term: &TermId| {
                terms.contains(term)
                    || matches!(rules.get(*term), Some(Some(Rule::Follows { terms: given, .. })) if given == terms)
                    || evidence.first_key(*term).is_some_and(|key| key.columns == *terms)
                    || evidence.series[*term].term.via.first().is_some_and(follows_too)
            };
            grow::tree(evidence, &target, earlier.iter().copied().filter(is_implied))
        }
        None | Some(Rule::EndsPeriod { .. }) if evidence.series[id].scale.is_some() => {
            let (found, base) = bounds::find(evidence, id, earlier, known.creation.map(|creation| creation.column));
            model.bounds =
                match known.creation.filter(|creation| creation.column == id && creation.since().next().is_some()) {
                    Some(creation) => bounds::of_creation(evidence, id, earlier, &creation.since().collect::<Vec<_>>()),
                    None => found,
                };
            let multiplicand = offsets::multiplicand(evidence, id, earlier);
            let is_ratio = multiplicand.is_some();
            let measure = if is_ratio { offsets::ratios } else { offsets::differences };
            let offset = multiplicand.or(base).map(|from| (measure(evidence, id, &from), from));
            let target = offset.as_ref().map_or(target, |(gaps, _)| gaps.target());
            let tree = match known.periods.filter(|periods| periods.end == id) {
                Some(periods) => {
                    let of_last =
                        |(row, level): (usize, &u32)| if periods.siblings.is_last(row) { *level } else { LEFT_OUT };
                    let outcomes: Vec<_> = target.outcomes.iter().enumerate().map(of_last).collect();
                    let leaf = || Node::Leaf(outcomes.iter().copied().filter(|own| *own != LEFT_OUT).collect());
                    // How long ago it began does not end a period: the layout may have given its family too few.
                    let undated = earlier
                        .iter()
                        .copied()
                        .filter(|term| evidence.series[*term].scale.is_none_or(|own| !own.unit.is_dated()));
                    grow::tree(evidence, &Target { outcomes: &outcomes, ..target }, undated)
                        .or_else(|| Some(Tree(vec![leaf()])))
                }
                None => tree(&target),
            };
            model.offset = offset.map(|(gaps, from)| Offset { from, gaps: gaps.content, is_ratio });
            tree
        }
        _ => tree(&target),
    };
    model
}
