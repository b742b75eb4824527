//! A table's creation time, whatever its name, and how long after each parent it comes.

use super::content::{self, Observed};
use super::evidence::Evidence;
use super::grow;
use super::rules::{Trial, bounds, determination};
use super::siblings::Siblings;
use crate::core::error::Result;
use crate::core::stats;
use crate::core::value::Value;
use crate::db::RowSource;
use crate::items::{self, Privacy, Role};
use crate::model::{
    Delay, DelayModel, LaterDelay, Level, Rule, TermId, TimelineModel, Unit, evaluate, link_name, position,
};
use crate::schema::{ColumnId, Expr, ForeignKey};

const FEWEST_TIMES: usize = 10;
/// Of neighbouring keys, this share must be in the order of time. Chance gives half.
const ORDERED: f64 = 0.8;
const FEWEST_GAPS: usize = 20;
/// The newest tenth of the rows, and at least so many, stand for those that would come next.
const FEWEST_RECENT: usize = 100;
/// A few exact gaps that so many rows have are a schedule.
const REGULAR: f64 = 0.6;

pub struct Creation<'a> {
    pub column: ColumnId,
    is_ordered: bool,
    elders: Vec<Elder<'a>>,
}

/// A parent that is there before its child.
struct Elder<'a> {
    key: &'a ForeignKey,
    since: Expr,
    median_delay: f64,
}

impl<'a> Creation<'a> {
    /// Of the times that every row has: the one that keys rise with, that follows most parents, or that comes first.
    pub fn find(evidence: &Evidence<'a>, rules: &[Option<Rule>]) -> Option<Self> {
        let (table, rows) = (evidence.table, evidence.rows().len());
        let is_candidate = |id: &ColumnId| {
            let observed = evidence.observed[*id].as_ref().filter(|own| own.distinct >= FEWEST_TIMES);
            let content =
                observed.map(|own| &own.content).filter(|own| own.share(|level| level.span().is_some()) >= 0.99);
            content.is_some()
                && evidence.series[*id].scale.is_some_and(|scale| scale.unit.is_moment())
                && rules[*id].is_none()
                && items::choose(table, *id).is_none_or(|item| item.privacy < Privacy::Smoothed)
        };
        let candidates: Vec<_> =
            (0..table.columns.len()).filter(|id| !evidence.is_lookup && is_candidate(id)).collect();
        let walked = rules.iter().flatten().find_map(|rule| match rule {
            Rule::Walks { time: Some(name), .. } => table.column(name),
            _ => None,
        });
        let rank = |own: &Self| {
            let role = items::choose(table, own.column).map(|item| item.role);
            let is_before = |other: ColumnId, row: usize| evidence.point(own.column, row) <= evidence.point(other, row);
            let earlier =
                candidates.iter().filter(|other| (0..rows).filter(|row| is_before(**other, *row)).count() * 2 > rows);
            let is_exact = evidence.series[own.column].scale.is_some_and(|scale| scale.unit != Unit::Day);
            let is_start = role == Some(Role::Start);
            (
                walked == Some(own.column),
                own.is_ordered,
                own.elders.len(),
                is_start,
                is_start && is_exact,
                earlier.count(),
            )
        };
        let weigh = |column: &ColumnId| Self {
            column: *column,
            is_ordered: is_ordered(evidence, *column),
            elders: table.foreign_keys.iter().filter_map(|key| elder(evidence, *column, key)).collect(),
        };
        // A time that a parent settles, as a match does its day, is not the row's own.
        let is_settled = |own: &Self| {
            let mut others = table.foreign_keys.iter().filter(|key| key.tag.is_none() && !own.follows(key));
            others.any(|key| determination::determines(evidence, &key.columns, &[own.column]))
        };
        candidates.iter().rev().map(weigh).max_by_key(rank).filter(|own| !is_settled(own))
    }

    pub fn follows(&self, key: &ForeignKey) -> bool {
        self.elders.iter().any(|elder| elder.key.id == key.id)
    }

    /// Whether the rows can be made in the order of time under a key to their own table.
    pub fn orders(&self, key: &ForeignKey) -> bool {
        self.is_ordered && self.follows(key)
    }

    /// The formulas for its parents' creation times.
    pub fn since(&self) -> impl Iterator<Item = &Expr> {
        self.elders.iter().map(|elder| &elder.since)
    }

    /// Of `keys`, the first that rows come about as soon after as after any.
    pub fn nearest_parent(&self, keys: &[&ForeignKey]) -> Option<usize> {
        let delays: Vec<_> = keys.iter().map(|key| self.median_delay(key)).collect();
        let least = delays.iter().copied().fold(f64::INFINITY, f64::min);
        delays.iter().position(|delay| delay.is_finite() && *delay <= 2.0 * least)
    }

    fn median_delay(&self, key: &ForeignKey) -> f64 {
        self.elders.iter().find(|elder| elder.key.id == key.id).map_or(f64::INFINITY, |elder| elder.median_delay)
    }

    /// `first` is the table's first link.
    pub fn model(
        &self,
        evidence: &Evidence,
        first: Option<&ForeignKey>,
        rules: &[Option<Rule>],
        reader: &mut dyn RowSource,
    ) -> Result<TimelineModel> {
        let (rows, time) = (evidence.rows().len(), |row: usize| evidence.point(self.column, row));
        let times = stats::sorted((0..rows).filter_map(time));
        let newest = times[times.len().saturating_sub(FEWEST_RECENT.max(times.len() / 10))];
        let mut links = Vec::new();
        for Elder { key, since, median_delay } in self.elders.iter().filter(|elder| elder.key.parent != evidence.id) {
            let link = link_name(evidence.schema, evidence.table, key);
            let gap = |row: usize| Some(time(row)? - evaluate(since, &|term| evidence.point(term, row))?);
            let delays = Delays { evidence, key, column: self.column };
            let apart = match first.filter(|first| first.id == key.id) {
                Some(_) => delays.apart(&link, &gap, rules, &Siblings::read(evidence, key, self.column, reader)?),
                None => None,
            };
            let (own, later) = apart
                .map_or_else(|| (delays.given(delays.observe(&gap), None), None), |(own, later)| (own, Some(later)));
            let recent = delays.observe(&|row| gap(row).filter(|_| time(row) >= Some(newest))).content;
            let leads = key.tag.is_some() && first.is_none_or(|first| *median_delay < self.median_delay(first));
            links.push(DelayModel { link, since: since.clone(), first: own, later, recent, leads });
        }
        let column = evidence.table.columns[self.column].name.clone();
        Ok(TimelineModel { column, is_ordered: self.is_ordered, links })
    }
}

/// A table without a counted key shows no order in a sample, and is taken to grow at its end.
fn is_ordered(evidence: &Evidence, column: ColumnId) -> bool {
    let (table, primary) = (evidence.table, evidence.table.primary_key().unwrap_or_default());
    let is_counted = |id: &ColumnId| table.columns[*id].ty.is_whole_number() && !table.is_linked(*id);
    let counted = (0..table.columns.len()).find(|id| table.columns[*id].sequence.is_some());
    let Some(key) = counted.or(primary.iter().copied().find(|id| primary.len() == 1 && is_counted(id))) else {
        return primary.contains(&column) || !primary.iter().any(|id| table.is_linked(*id));
    };
    let pair = |row: usize| evidence.value(key, row).to_int().zip(evidence.point(column, row));
    let mut pairs: Vec<_> = (0..evidence.rows().len()).filter_map(pair).collect();
    pairs.sort_unstable_by_key(|(key, _)| *key);
    let steps = || pairs.windows(2).filter(|pair| pair[0].1 != pair[1].1);
    steps().filter(|pair| pair[0].1 < pair[1].1).count() as f64 > ORDERED * steps().count() as f64
}

/// A parent without a creation time of its own has that of its nearest ancestor.
fn elder<'a>(evidence: &Evidence, column: ColumnId, key: &'a ForeignKey) -> Option<Elder<'a>> {
    let is_birth = |term: &TermId| {
        let series = &evidence.series[*term];
        let is_own = evidence.relatives[series.relative].table == evidence.id && series.column == Some(column);
        evidence.is_via(*term, key) && (series.is_creation || is_own)
    };
    let weigh = |term: TermId| {
        let since = bounds::comparable(evidence, column, term)?;
        let gap = |row: usize| Some(evidence.point(column, row)? - evaluate(&since, &|own| evidence.point(own, row))?);
        let gaps = stats::sorted((0..evidence.rows().len()).filter_map(gap));
        let trial =
            Trial { rows: gaps.len(), broken: gaps.partition_point(|gap| *gap < 0.0), broken_by_chance: usize::MAX };
        (gaps.len() >= FEWEST_TIMES && trial.is_rule()).then(|| Elder {
            key,
            median_delay: gaps[gaps.len() / 2],
            since,
        })
    };
    evidence.inherited().filter(is_birth).find_map(weigh)
}

struct Delays<'e, 'a> {
    evidence: &'e Evidence<'a>,
    key: &'e ForeignKey,
    column: ColumnId,
}

impl Delays<'_, '_> {
    fn observe(&self, gap: &dyn Fn(usize) -> Option<f64>) -> Observed {
        let cell = |row: usize| gap(row).filter(|gap| *gap >= 0.0).map_or(Value::Unset, content::duration);
        content::of_gaps(self.evidence, (0..self.evidence.rows().len()).map(cell).collect())
    }

    fn given(&self, gaps: Observed, state: Option<ColumnId>) -> Delay {
        let terms = self.evidence.inherited().filter(|term| self.evidence.is_via(*term, self.key));
        let tree = grow::tree(self.evidence, &gaps.target(), terms.chain(state));
        Delay { gaps: gaps.content, tree }
    }

    /// The delays of first children and of the others. None where one distribution does for all.
    fn apart(
        &self,
        link: &str,
        gap: &dyn Fn(usize) -> Option<f64>,
        rules: &[Option<Rule>],
        siblings: &Siblings,
    ) -> Option<(Delay, LaterDelay)> {
        let (evidence, tick) = (self.evidence, self.evidence.series[self.column].scale?.tick());
        let step =
            |row: usize| Some(evidence.point(self.column, row)? - position(&siblings.previous(row)?[self.column])?);
        let (first, steps) = (self.observe(&|row| gap(row).filter(|_| siblings.is_first(row))), self.observe(&step));
        if [&first, &steps].iter().any(|own| (own.content.odds.total() as usize) < FEWEST_GAPS) {
            return None;
        }
        let state = rules.iter().position(|rule| matches!(rule, Some(Rule::Walks { link: own, .. }) if own == link));
        let has_periods =
            rules.iter().any(|rule| matches!(rule, Some(Rule::EndsPeriod { link: own, .. }) if own == link));
        let is_exact = |level: &Level, least: f64| matches!(level, Level::Kept(gap) if position(gap) >= Some(least));
        let is_scheduled = steps.content.share(|level| is_exact(level, 5.0 * tick)) >= REGULAR;
        if state.is_some() || has_periods || is_scheduled {
            return Some((
                self.given(first, None),
                LaterDelay { delay: self.given(steps, state), is_after_sibling: true },
            ));
        }
        // As the first member of a team is made with the team.
        let later = self.observe(&|row| siblings.previous(row).and(gap(row)));
        let is_prompt = 1000.0 * first.content.point_at(0.9)? < later.content.point_at(0.5)?;
        is_prompt
            .then(|| (self.given(first, None), LaterDelay { delay: self.given(later, None), is_after_sibling: false }))
    }
}
