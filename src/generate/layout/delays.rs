//! When each parent can get children, and when it does.

use rayon::prelude::*;

use super::picker::ParentPicker;
use crate::core::random::Stream;
use crate::core::value::Value;
use crate::generate::parent_columns::{self, ParentColumns};
use crate::generate::values::shapes;
use crate::model::{ANYWHERE, Content, Delay, Level, Scale, Span, TermId, evaluate, position};
use crate::plan::{Delays, Lifetime, Program, TablePlan, TimelinePlan};

const DAY: f64 = 86_400.0;
const RHYTHM_TRIES: usize = 40;
/// A delay may grow or shrink by this share, to reach a busy hour or the source's calendar.
pub const LEEWAY: f64 = 0.35;

/// `all`, cut down by each of `spans` that leaves a point in it.
pub fn narrowed(scale: &Scale, all: Span, spans: impl Iterator<Item = Span>) -> Span {
    spans.fold(all, |all, one| {
        Some((all.0.max(one.0), all.1.min(one.1))).filter(|both| scale.has_point_in(*both)).unwrap_or(all)
    })
}

/// A time that may still be moved a little.
#[derive(Clone, Copy)]
pub struct Draft {
    pub time: f64,
    /// In seconds, to either side.
    pub leeway: f32,
}

#[derive(Clone, Copy)]
pub struct DelaySampler<'a> {
    pub program: &'a Program,
    pub plan: &'a TablePlan,
    pub timeline: &'a TimelinePlan,
    pub parents: &'a [ParentColumns],
}

impl<'a> DelaySampler<'a> {
    pub fn new(program: &'a Program, plan: &'a TablePlan, parents: &'a [ParentColumns]) -> Option<Self> {
        Some(Self { program, plan, timeline: plan.timeline.as_ref()?, parents })
    }

    fn read(&self, term: TermId, parent: usize) -> Value {
        parent_columns::read_of_parent(self.plan, term, parent, self.parents)
    }

    pub fn content(&self) -> Option<&'a Content> {
        self.plan.columns[self.timeline.column].content()
    }

    /// The parent's creation time.
    pub fn birth(&self, lifetime: &Lifetime, parent: usize) -> Option<f64> {
        let since = lifetime.learned().map_or(&lifetime.bounds[0].from, |model| &model.since);
        evaluate(since, &|term| position(&self.read(term, parent)))
    }

    /// The times that a child of the parent may have, whatever the run's period.
    pub fn lifespan(&self, lifetime: &Lifetime, parent: usize) -> Span {
        narrowed(&self.timeline.scale, ANYWHERE, self.spans(lifetime, parent))
    }

    fn spans(&self, lifetime: &Lifetime, parent: usize) -> impl Iterator<Item = Span> {
        lifetime.bounds.iter().filter_map(move |bound| bound.span(&|term| position(&self.read(term, parent))))
    }

    /// Whether its bounds leave any time, which they do not for a parent that was deleted at once.
    pub fn has_lifespan(&self, lifetime: &Lifetime, parent: usize) -> bool {
        let (from, to) = self.spans(lifetime, parent).fold(ANYWHERE, |all, one| (all.0.max(one.0), all.1.min(one.1)));
        from <= to
    }

    /// The part of a lifespan that is in the run's period. If there is none, it is the point nearest to that.
    pub fn in_period(&self, lifespan: Span) -> Span {
        let TimelinePlan { scale, period, .. } = self.timeline;
        let both = (lifespan.0.max(period.0), lifespan.1.min(period.1));
        match scale.has_point_in(both) {
            true => both,
            false if self.program.advance.is_some() && lifespan.0 <= period.1 => (lifespan.0.max(period.0), period.1),
            false => {
                let nearest = scale.nearest(if lifespan.1 < period.0 { lifespan.1 } else { both.0 }, lifespan);
                (nearest, nearest)
            }
        }
    }

    /// For each of the link's parents, by its place.
    pub fn windows(&self, lifetime: &Lifetime) -> Vec<Span> {
        let parents = 0..self.parents[self.plan.links[lifetime.link].key.parent].len();
        parents.into_par_iter().map(|parent| self.in_period(self.lifespan(lifetime, parent))).collect()
    }

    /// For each of the link's slots, the time at which its parent would like a child.
    pub fn wishes(&self, lifetime: &Lifetime, picker: &ParentPicker, windows: &[Span]) -> Vec<Draft> {
        let family = |index: usize| {
            let (parent, mut stream) = (picker.nth(index), picker.address.named("times").at(index as u64).stream());
            picker
                .families()
                .slots_of(index)
                .map(move |_| self.after_parent(lifetime, parent, false, windows[parent], &mut stream))
        };
        (0..picker.count()).into_par_iter().flat_map_iter(family).collect()
    }

    pub fn after_parent(
        &self,
        lifetime: &Lifetime,
        parent: usize,
        is_first: bool,
        window: Span,
        stream: &mut Stream,
    ) -> Draft {
        let drawn = match &lifetime.delays {
            Delays::Learned(model) => {
                let later = model.later.as_ref().filter(|later| !is_first && !later.is_after_sibling);
                let delay = later.map_or(&model.first, |later| &later.delay);
                self.birth(lifetime, parent).and_then(|birth| self.after(birth, delay, (parent, None), window, stream))
            }
            Delays::Soon => {
                let delay = stream.log_normal(3.0 * DAY, 1.5).min((window.1 - window.0) * stream.unit());
                Some(Draft { time: window.0 + delay, leeway: 0.0 })
            }
            Delays::Spread => None,
        };
        drawn.unwrap_or_else(|| self.anywhere_in(window, stream))
    }

    /// `row` is its parent, and its state in a history. None if no delay of the source's ends in the window.
    pub fn after(
        &self,
        start: f64,
        delay: &Delay,
        row: (usize, Option<&Value>),
        window: Span,
        stream: &mut Stream,
    ) -> Option<Draft> {
        let read = |term: TermId| match (&self.plan.terms[term], row) {
            (Some(path), (_, Some(state))) if path.hops.is_empty() => state.clone(),
            (_, (parent, _)) => self.program.as_in_source(self.read(term, parent)),
        };
        let (leaf, within) =
            (delay.tree.as_ref().map(|tree| tree.leaf(read, stream)), (window.0 - start, window.1 - start));
        let level = shapes::level(&delay.gaps, leaf, stream.unit(), within, &|level| level.span().is_some(), stream)?;
        let gap = shapes::point(&delay.gaps, level, within, &|_| 1.0, stream)?;
        Some(Draft {
            time: start + gap,
            leeway: if matches!(level, Level::Between(..)) { (LEEWAY * gap) as f32 } else { 0.0 },
        })
    }

    /// Not finite where the window has no start.
    pub fn anywhere_in(&self, (from, to): Span, stream: &mut Stream) -> Draft {
        let time = if from > f64::MIN && to < f64::MAX { from + (to - from) * stream.unit() } else { f64::NAN };
        Draft { time, leeway: (to - from) as f32 }
    }

    /// A point of the column's scale near the draft, on the source's busy days and hours if it can reach them.
    pub fn settled(&self, Draft { mut time, leeway }: Draft, window: Span, stream: &mut Stream) -> f64 {
        let (scale, reach) = (&self.timeline.scale, f64::from(leeway).min(3.5 * DAY));
        if let Some(rhythm) = self.content().and_then(|content| content.rhythm.as_ref()).filter(|_| reach > 0.0) {
            let (from, to) = ((time - reach).max(window.0), (time + reach).min(window.1));
            let mut tries = (0..RHYTHM_TRIES).map(|_| (from + (to - from) * stream.unit(), stream.unit()));
            time = tries.find(|(own, luck)| *luck < rhythm.likelihood(*own)).map_or(time, |(own, _)| own);
        }
        let step = ((time - scale.offset) / scale.step).round() as i64;
        let steps = scale.steps(window.0, window.1).filter(|_| time.is_finite());
        steps.map_or(time, |(first, last)| scale.point(step.clamp(first, last)))
    }
}
