//! Event tables: each parent's children, in order, are a walk through a few states.

use super::PendingRule;
use super::Trial;
use crate::core::value::{Row, Value};
use crate::items::{self, Privacy};
use crate::learn::evidence::Evidence;
use crate::learn::families::Families;
use crate::model::{Aggregate, Chain, Content, Rule, position};
use crate::privacy::{Point, PrivacyFilter, Public, sorted};
use crate::schema::{ColumnId, Table};

const MOST_STATES: usize = 40;
const MOST_FAMILIES: usize = 5000;
const FEWEST_FAMILIES: usize = 20;
const FEWEST_GAPS: usize = 10;
/// Knowing the state before must remove this much of the doubt about the next.
const TELLING: f64 = 0.3;
const GAP_QUANTILES: usize = 10;

/// By time, and then by the table's key.
pub fn in_order_of_events(table: &Table, time: Option<ColumnId>, rows: &mut [&Row]) {
    let order: Vec<_> = time.into_iter().chain(table.primary_key().unwrap_or_default()).collect();
    let point = |row: &Row, id: &ColumnId| position(&row[*id]).unwrap_or(0.0);
    rows.sort_by(|left, right| {
        let orders = order.iter().map(|id| point(left, id).total_cmp(&point(right, id)));
        orders.fold(std::cmp::Ordering::Equal, std::cmp::Ordering::then)
    });
}

/// The rules for the child's state, and for the state before it. A column of the parent that holds the last state gets its rule in `parents`.
pub fn find(
    evidence: &Evidence,
    families: &Families,
    parents: &mut [Option<PendingRule>],
) -> Option<Vec<(ColumnId, PendingRule)>> {
    let (child, members) = (families.child, families.members.as_ref()?);
    let is_drawn = |id: &ColumnId| !child.is_linked(*id) && child.columns[*id].generated.is_none();
    let is_time = |id: &ColumnId| {
        families.rows.iter().take(100).all(|row| row[*id].micros().is_some())
            && items::choose(child, *id).is_none_or(|item| item.privacy < Privacy::Smoothed)
    };
    let time = (0..child.columns.len()).filter(is_drawn).find(is_time);
    let has_serial_key = child
        .primary_key()
        .is_some_and(|key| key.iter().any(|id| !child.is_linked(*id) && child.columns[*id].ty.is_whole_number()));
    let ordered = |members: &Vec<u32>| {
        let mut rows: Vec<_> = members.iter().map(|member| &families.rows[*member as usize]).collect();
        in_order_of_events(child, time, &mut rows);
        rows
    };
    let histories: Vec<_> = members.iter().take(MOST_FAMILIES).map(ordered).collect();
    let is_orphanless = families.rows.iter().all(|row| families.key.columns.iter().all(|id| row[*id].is_present()));
    if histories.iter().filter(|rows| rows.len() > 1).count() < FEWEST_FAMILIES
        || !(time.is_some() || has_serial_key)
        || !is_orphanless
        || evidence.is_lookup
    {
        return None;
    }
    let drawn = || (0..child.columns.len()).filter(is_drawn);
    let steps: Vec<_> = histories.iter().flat_map(|rows| rows.windows(2)).collect();
    let trails = |previous: ColumnId, state: ColumnId| {
        let holds = |ours: usize, theirs: usize| {
            Some(steps[ours][1][previous].is_same(&steps[theirs][0][state]) && steps[ours][1][previous].is_present())
        };
        let moves = || steps.iter().take(100).any(|step| step[1][previous] != step[1][state]);
        previous != state && moves() && Trial::passed(steps.len(), holds).is_some()
    };
    let candidates = drawn()
        .filter(|id| !drawn().any(|state| trails(*id, state)))
        .filter_map(|id| Some((id, chain(&histories, id, time, &evidence.parties.owners())?)));
    let (id, (_, chain)) = candidates.max_by(|left, right| left.1.0.total_cmp(&right.1.0))?;

    let name = &child.columns[id].name;
    for (own, rule) in
        parents.iter_mut().enumerate().filter(|(own, rule)| rule.is_none() && !evidence.table.is_linked(*own))
    {
        let agreements: Vec<_> = histories
            .iter()
            .zip(evidence.rows())
            .filter_map(|(rows, parent)| Some(rows.last()?[id].is_same(&parent[own])))
            .collect();
        if agreements.iter().filter(|agrees| !**agrees).count() * 100 <= agreements.len() {
            let holders = |state: &Value| evidence.rows().iter().filter(|parent| parent[own].is_same(state)).count();
            let states: Vec<_> =
                chain.states.iter().filter(|state| PrivacyFilter::allows_count(holders(state))).cloned().collect();
            let (family, name) = (families.name.clone(), name.clone());
            *rule = Some(Box::new(move |content| {
                let states = states.iter().map(|state| content.kept(state)).collect::<Option<_>>()?;
                let aggregate = Aggregate::last_state(name, states);
                Some(Rule::Totals { family, aggregate, childless: Public::default() })
            }));
        }
    }
    let (link, time) = (families.link.clone(), time.map(|time| child.columns[time].name.clone()));
    let previous = drawn().find(|previous| trails(*previous, id)).map(|previous| {
        let firsts: Vec<_> = histories.iter().filter_map(|rows| Some(&rows.first()?[previous])).collect();
        let is_usual = |value: &&&Value| firsts.iter().filter(|own| own == value).count() * 100 >= firsts.len() * 99;
        let (first, link, state) =
            (firsts.iter().take(3).find(is_usual).map(|own| (*own).clone()), link.clone(), name.clone());
        let rule = move |content: &Content| {
            Some(Rule::PreviousState {
                link,
                state,
                first: first.and_then(|own| content.kept(&own)).unwrap_or_default(),
            })
        };
        (previous, Box::new(rule) as PendingRule)
    });
    let walks =
        move |content: &Content| Some(Rule::Walks { link, chain: chain.try_map(|own| content.kept(own))?, time });
    Some([(id, Box::new(walks) as PendingRule)].into_iter().chain(previous).collect())
}

/// With how much the state before tells. A state or a step that few parents have is left out, as a mistake or a secret.
fn chain(
    histories: &[Vec<&Row>],
    id: ColumnId,
    time: Option<ColumnId>,
    owners: &PrivacyFilter,
) -> Option<(f64, Chain)> {
    let mut states: Vec<&Value> = Vec::new();
    for state in histories.iter().flatten().map(|row| &row[id]) {
        state.as_str().filter(|_| states.len() <= MOST_STATES && state.micros().is_none())?;
        states.extend((!states.contains(&state)).then_some(state));
    }
    let has = |parent: &u32, state: &Value| histories[*parent as usize].iter().any(|row| row[id] == *state);
    states.retain(|state| owners.allows((0..histories.len() as u32).filter(|parent| has(parent, state))));
    let outside = states.len();
    let (mut counts, mut takers, mut gaps) = (
        vec![vec![0.0; outside + 1]; outside + 1],
        vec![vec![Vec::new(); outside + 1]; outside + 1],
        vec![Vec::new(); outside],
    );
    for (rows, parent) in histories.iter().zip(0..).filter(|(rows, _)| !rows.is_empty()) {
        let Some(walk) =
            rows.iter().map(|row| states.iter().position(|state| **state == row[id])).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let route = [&[outside], &walk[..], &[outside]].concat();
        route.windows(2).for_each(|step| counts[step[0]][step[1]] += 1.0);
        route.windows(2).for_each(|step| takers[step[0]][step[1]].push(parent));
        for (pair, state) in rows.windows(2).zip(&walk[1..]) {
            gaps[*state]
                .extend(time.and_then(|time| Some((position(&pair[1][time])? - position(&pair[0][time])?, parent))));
        }
    }
    let telling = telling(&counts)?;
    for (counts, takers) in counts.iter_mut().zip(takers) {
        let total: f64 = counts.iter().sum();
        counts
            .iter_mut()
            .zip(takers)
            .filter(|(count, takers)| !owners.allows(takers.iter().copied()) || **count * 100.0 < total)
            .for_each(|(count, _)| *count = 0.0);
    }
    let smoothed = |gaps: Vec<Point>| {
        let gaps = sorted(gaps);
        (0..=GAP_QUANTILES)
            .filter(|_| gaps.len() >= FEWEST_GAPS && owners.allows(gaps.iter().map(|(_, parent)| *parent)))
            .map(|cut| owners.inner_mean(&gaps, cut * gaps.len() / GAP_QUANTILES).round())
            .collect()
    };
    let starts = counts.pop()?[..outside].to_vec();
    let gaps = gaps.into_iter().map(smoothed).collect();
    let chain = Chain { states: states.into_iter().cloned().collect(), starts, steps: counts, gaps };
    (crate::model::Walks::of(&chain).rows(100) > 100).then_some((telling, chain))
}

/// None unless states follow one another in an order, which those that merely repeat within a family do not.
fn telling(counts: &[Vec<f64>]) -> Option<f64> {
    let states = counts.len() - 1;
    let doubt = |counts: &[f64]| {
        let total: f64 = counts.iter().sum();
        counts.iter().filter(|count| **count > 0.0).map(|count| count * (total / count).ln()).sum::<f64>()
    };
    let arrivals: Vec<f64> = (0..states).map(|to| counts.iter().map(|from| from[to]).sum()).collect();
    let left: f64 = counts.iter().map(|from| doubt(&from[..states])).sum::<f64>() + (states * states) as f64 / 2.0;
    let (repeats, moves) = (
        (0..states).map(|state| counts[state][state]).sum::<f64>(),
        counts[..states].iter().flat_map(|from| &from[..states]).sum::<f64>(),
    );
    let pairs = (0..states).flat_map(|to| (0..to).map(move |from| (from, to)));
    let one_way: f64 = pairs.map(|(from, to)| (counts[from][to] - counts[to][from]).abs()).sum();
    let is_ordered = moves - repeats >= FEWEST_FAMILIES as f64
        && (one_way * 2.0 > moves - repeats || doubt(&counts[states][..states]) == 0.0);
    Some(1.0 - left / doubt(&arrivals)).filter(|telling| *telling >= TELLING && is_ordered)
}
