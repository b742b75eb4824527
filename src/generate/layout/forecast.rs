//! `--advance`: which parents, old and new, gain the rows of a stretch of time.

use super::TableLayout;
use super::delays::DelaySampler;
use super::families::Families;
use super::sizes::BARREN;
use crate::core::random::{Address, running_totals};
use crate::core::value::Row;
use crate::generate::{Existing, ParentColumns};
use crate::model::{DelayModel, Span, position};
use crate::plan::Lifetime;

/// A parent is chosen by its size from so many of about the right age.
const PEERS: usize = 8;
const MOST_STEPS: u64 = 3;

struct Forecaster<'a> {
    delays: DelaySampler<'a>,
    lifetime: &'a Lifetime,
    model: &'a DelayModel,
    period: Span,
    /// For each parent, the family that it would have in a whole lookalike.
    sizes: &'a [f32],
    first_new: usize,
    address: Address,
}

impl TableLayout<'_> {
    /// For each of the link's parents, the number of rows that it gains. None where its age does not matter.
    pub(super) fn forecast(&self, index: usize, existing: &Existing, parents: &[ParentColumns]) -> Option<Vec<f32>> {
        let (link, period) = (&self.plan.links[index], self.program.advance?);
        let (delays, parent) =
            (DelaySampler::new(self.program, self.plan, parents)?, &self.program.tables[link.key.parent]);
        let (lifetime, sizes) = (delays.timeline.lifetime(index)?, parents[parent.id].sizes.get(link.family?)?);
        let (first_new, address) =
            ((parent.existing as usize).min(sizes.len()), self.pickers[index].address.named("forecast"));
        let own = Forecaster { delays, lifetime, model: lifetime.learned()?, period, sizes, first_new, address };
        let odds = &parent.learned.as_ref()?.families[link.family?].sizes;
        Some(if index == 0 && self.plan.is_series() {
            own.continued(self.slots, &|place| existing.last_child(&link.key, &parents[parent.id], place))
        } else {
            own.by_age(self.slots, index == 0 && odds.at(0.0) > 0, odds.at(1.0) == 1)
        })
    }
}

impl Forecaster<'_> {
    fn is_open(&self, parent: usize) -> bool {
        let (from, to) = self.delays.lifespan(self.lifetime, parent);
        self.sizes[parent] != BARREN
            && from < self.period.1
            && to > self.period.0
            && self.delays.has_lifespan(self.lifetime, parent)
    }

    /// Each row takes a parent that is as old as those of the source's newest rows were.
    fn by_age(&self, rows: u64, needs_one: bool, is_single: bool) -> Vec<f32> {
        let open = (if is_single { self.first_new } else { 0 }..self.sizes.len()).filter(|own| self.is_open(*own));
        let mut open: Vec<_> = open.filter_map(|own| Some((self.delays.birth(self.lifetime, own)?, own))).collect();
        open.sort_by(|left, right| left.0.total_cmp(&right.0));
        let (mut gains, stream) = (vec![BARREN; self.sizes.len()], &mut self.address.stream());
        open.iter().for_each(|(_, own)| gains[*own] = 0.0);
        gains[self.first_new..].iter_mut().filter(|_| needs_one).for_each(|gain| *gain = 1.0);
        let left = rows.saturating_sub(if needs_one { (gains.len() - self.first_new) as u64 } else { 0 });
        for row in (0..left).filter(|_| !open.is_empty()) {
            let age = self.model.recent.point_at(self.address.stratum(row, left)).unwrap_or(0.0);
            let birth = self.period.0 + (self.period.1 - self.period.0) * stream.unit() - age;
            let nearest = open.partition_point(|(own, _)| *own < birth);
            // A row that comes at once after its parent needs a new one.
            let first = if birth > self.period.0 { open.partition_point(|(own, _)| *own <= self.period.0) } else { 0 };
            let peers =
                &open[nearest.saturating_sub(PEERS).max(first).min(open.len() - 1)..open.len().min(nearest + PEERS)];
            let totals = running_totals(peers.iter().map(|(_, own)| f64::from(self.sizes[*own]) + 0.01));
            gains[peers[stream.weighted(&totals)].1] += 1.0;
        }
        gains
    }

    /// New parents start their series, and the other rows go to the old ones whose next is due.
    fn continued<'r>(&self, rows: u64, last_child: &dyn Fn(usize) -> Option<&'r Row>) -> Vec<f32> {
        let due =
            |own: usize| if self.is_open(own) { self.chance_of_next(own, last_child(own)).unwrap_or(0.0) } else { 0.0 };
        let weights: Vec<_> = (0..self.first_new).map(|own| due(own) as f32).collect();
        let room = |own: usize| {
            let (from, to) = self.delays.in_period(self.delays.lifespan(self.lifetime, own));
            ((to - from) / self.delays.timeline.scale.step).floor() as f32 + 1.0
        };
        let new: Vec<_> = (self.first_new..self.sizes.len()).map(|own| self.sizes[own].min(room(own))).collect();
        let left = rows.saturating_sub(new.iter().map(|size| size.max(0.0) as u64).sum());
        let usual = self.model.later.as_ref().and_then(|later| later.delay.gaps.point_at(0.5)).unwrap_or(1.0).max(1.0);
        let most = ((self.period.1 - self.period.0) / usual).ceil() as u64;
        let most = if self.delays.plan.history().is_some() { most.min(MOST_STEPS) } else { most };
        let gains = Families::apportion(&weights, left, 0, most);
        let gain = |own: usize| if gains.size(own) > 0 { gains.size(own) as f32 } else { BARREN };
        (0..self.first_new).map(gain).chain(new).collect()
    }

    /// That a row comes in the period, given that none has since the last.
    fn chance_of_next(&self, parent: usize, last: Option<&Row>) -> Option<f64> {
        let (timeline, history) = (self.delays.timeline, self.delays.plan.history());
        let (since, gaps) = match last {
            Some(last) => (position(&last[timeline.column])?, &self.model.later.as_ref()?.delay.gaps),
            None => (self.delays.birth(self.lifetime, parent)?, &self.model.first.gaps),
        };
        let has_ended = timeline
            .period_end
            .zip(last)
            .and_then(|(end, last)| position(&last[end]))
            .is_some_and(|end| end < self.period.0);
        let goes_on = match history.zip(last) {
            _ if has_ended => 0.0,
            Some((history, last)) => {
                let steps = &history.chain.steps
                    [history.chain.states.iter().position(|own| own.is_same(&last[history.column]))?];
                1.0 - steps[steps.len() - 1] / steps.iter().sum::<f64>()
            }
            None => 0.9,
        };
        let (waited, last_chance) = (self.period.0 - since, self.period.1 - since);
        let still_waiting = 1.0 - goes_on + goes_on * gaps.share_between((waited, f64::MAX));
        Some(goes_on * gaps.share_between((waited, last_chance)) / still_waiting).filter(|chance| chance.is_finite())
    }
}
