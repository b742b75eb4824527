//! Giving each slot its creation time, and putting the slots in that order.

use std::ops::Range;

use rayon::prelude::*;

use super::Shape;
use super::delays::{DelaySampler, Draft, narrowed};
use crate::core::random::{Address, Stream};
use crate::core::value::{Row, Value};
use crate::generate::context::TableContext;
use crate::generate::{Existing, ParentColumns, Pass};
use crate::model::{Span, position};
use crate::plan::{Lifetime, Operation};

/// In seconds, between two events of a history where the source does not tell.
const USUAL_GAP: f64 = 8.0 * 3600.0;
const SERIES_TRIES: usize = 3;
/// Enough to keep the hours of the day over some years.
const CALENDAR_POINTS: u64 = 1 << 16;

struct Scheduler<'a> {
    context: &'a TableContext<'a>,
    delays: DelaySampler<'a>,
    address: Address,
    /// For each link whose parents the layout decides, the times that each parent allows.
    windows: Vec<Option<Vec<Span>>>,
}

impl TableContext<'_> {
    /// Draws each slot's time after its leading parent. Comes before the other parents are dealt.
    pub fn draw_times(&mut self, existing: &Existing, parents: &[ParentColumns]) {
        let Some(scheduler) = Scheduler::new(self, parents) else { return };
        match scheduler.calendar() {
            Some(calendar) => self.layout.calendar = calendar,
            None => self.layout.times = scheduler.draw(existing),
        }
    }

    /// Lets each slot wait for its other parents, and then orders the slots.
    pub fn order_by_time(&mut self, parents: &[ParentColumns]) {
        let Some(timeline) = self.plan.timeline.as_ref().filter(|_| !self.layout.times.is_empty()) else { return };
        let has_others = timeline.lifetimes.iter().any(|own| own.link > 0) && !self.plan.is_series();
        if let Some(times) = has_others.then(|| Scheduler::new(self, parents)).flatten().map(|own| own.waited()) {
            self.layout.times = times;
        }
        if timeline.is_ordered {
            let mut order: Vec<_> = self.layout.times.iter().copied().zip(0_u32..).collect();
            order.par_sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)));
            self.layout.order = order.iter().map(|(_, slot)| *slot).collect();
            timeline.threads.into_iter().for_each(|threads| self.layout.lay_out_threads(threads));
        }
    }
}

impl<'a> Scheduler<'a> {
    /// None in a cycle's second pass, whose rows have their times already.
    fn new(context: &'a TableContext<'a>, parents: &'a [ParentColumns]) -> Option<Self> {
        let (plan, layout) = (context.plan, &context.layout);
        let is_due = !matches!(context.pass, Pass::Rows { .. }) || plan.history().is_some();
        let delays = DelaySampler::new(context.run.program, plan, parents).filter(|_| is_due)?;
        let windows = |link: usize| {
            Some(delays.windows(delays.timeline.lifetime(link).filter(|_| layout.decides_parents(link))?))
        };
        let address = context.addresses.columns[delays.timeline.column].named("layout");
        Some(Self { context, delays, address, windows: (0..plan.links.len()).map(windows).collect() })
    }

    /// A sorted sample of the times, from which any row can find its own. None where rows' times depend on other rows.
    fn calendar(&self) -> Option<Vec<f64>> {
        let (plan, timeline) = (self.context.plan, self.delays.timeline);
        let is_numbering = |own: &Operation| matches!(own, Operation::Number { .. } | Operation::MarkFirst { .. });
        let is_free = timeline.is_ordered
            && timeline.lifetimes.is_empty()
            && timeline.threads.is_none()
            && plan.learned.iter().all(|own| own.rows == 0)
            && !plan.is_series()
            && !plan.operations.iter().any(is_numbering)
            && self.context.run.program.advance.is_none();
        let time = |slot: u64| {
            let stream = &mut self.address.at(slot).stream();
            self.delays.settled(self.unled(&self.blank_row(), slot, stream), timeline.period, stream)
        };
        let is_large = self.context.layout.slots > 8 * CALENDAR_POINTS && self.context.layout.quotas.is_none();
        let mut times: Vec<_> =
            (is_free && is_large).then(|| (0..CALENDAR_POINTS).into_par_iter().map(time).collect())?;
        times.par_sort_unstable_by(f64::total_cmp);
        times.iter().all(|own| own.is_finite()).then_some(times)
    }

    fn draw(&self, existing: &Existing) -> Vec<f64> {
        let (layout, timeline) = (&self.context.layout, self.delays.timeline);
        let links =
            timeline.leading_links().filter(|link| *link < layout.pickers.len() && layout.has_all_parents(*link));
        let families: Vec<_> = links.map(|link| (link, self.families(link, existing))).collect();
        let lead =
            |slot: u64| families.iter().find_map(|(link, drafts)| Some((*link, drafts, layout.slot_of(*link, slot)?)));
        let draft = |slot: u64| match lead(slot) {
            Some((_, drafts, own)) => drafts[own as usize],
            None => self.unled(&self.blank_row(), slot, &mut self.address.at(slot).stream()),
        };
        let mut drafts: Vec<_> = (0..layout.slots).into_par_iter().map(draft).collect();
        self.follow_calendar(&mut drafts);
        let settle = |(slot, draft): (usize, Draft)| {
            let parent = lead(slot as u64).and_then(|(link, _, own)| Some((link, layout.pickers[link].locate(own)?.0)));
            let window = parent.and_then(|(link, parent)| Some(self.windows[link].as_ref()?[parent]));
            let stream = &mut self.address.named("hour").at(slot as u64).stream();
            self.delays.settled(draft, window.unwrap_or(timeline.period), stream)
        };
        let is_settled = self.context.plan.is_series();
        let settle = |own: (usize, Draft)| if is_settled { own.1.time } else { settle(own) };
        let mut times: Vec<_> = drafts.into_par_iter().enumerate().map(settle).collect();
        // What is numbered within a family is then numbered by time.
        let is_mixed = layout.quotas.as_ref().is_some_and(|quotas| quotas.is_mixed());
        if let [(0, _)] = families[..]
            && self.context.plan.links[0].nulls == 0.0
            && !is_mixed
        {
            let (families, all) = (layout.pickers[0].families(), times.len());
            let range = |Range { start, end }: Range<u64>| all.min(start as usize)..all.min(end as usize);
            (0..families.parents())
                .for_each(|own| times[range(families.slots_of(own))].sort_unstable_by(f64::total_cmp));
        }
        times
    }

    fn blank_row(&self) -> Vec<Value> {
        vec![Value::Unset; self.context.plan.columns.len()]
    }

    /// A time that no parent's leads to: from the column's own generator, which may read the parent that `row` has.
    fn unled(&self, row: &Row, slot: u64, stream: &mut Stream) -> Draft {
        let (column, context) = (self.delays.timeline.column, self.context);
        if let Some(period) = context.run.program.advance {
            return self.delays.anywhere_in(period, stream);
        }
        let cell = context.row(slot, self.delays.parents).cell(column);
        let drawn = cell.draw(row, || context.addresses.columns[column].stratum(slot, context.layout.slots), stream);
        Draft {
            time: position(&drawn).or_else(|| position(&cell.draw_present(row, stream))).unwrap_or(f64::NAN),
            leeway: 0.0,
        }
    }

    /// For each of the link's slots.
    fn families(&self, link: usize, existing: &Existing) -> Vec<Draft> {
        let (picker, plan) = (&self.context.layout.pickers[link], self.context.plan);
        let lifetime = self.delays.timeline.lifetime(link).zip(self.windows[link].as_ref());
        let (theirs, is_series) = (&self.delays.parents[picker.link.key.parent], link == 0 && plan.is_series());
        let old_parents = self
            .context
            .run
            .program
            .advance
            .map_or(0, |_| self.context.run.program.tables[picker.link.key.parent].existing);
        // Without delays of its own, a learned column knows best.
        let leading =
            lifetime.map(|(own, _)| own).filter(|own| own.learned().is_some() || self.delays.content().is_none());
        let family = |row: &mut Vec<Value>, index: usize| {
            let (parent, slots) = (picker.nth(index), picker.families().slots_of(index));
            let stream = &mut picker.address.named("times").at(index as u64).stream();
            let window = lifetime.map_or(self.delays.timeline.period, |(_, windows)| windows[parent]);
            let mut draw = |slot: u64, window: Span, stream: &mut Stream| {
                let is_first = slot == slots.start && parent as u64 >= old_parents;
                let drawn = leading.map(|own| self.delays.after_parent(own, parent, is_first, window, stream));
                drawn.filter(|own| own.time.is_finite()).unwrap_or_else(|| {
                    picker.fill(theirs, parent, row);
                    self.unled(row, slot, stream)
                })
            };
            if slots.is_empty() || !is_series {
                return slots.clone().map(|slot| draw(slot, window, stream)).collect();
            }
            let last = existing.last_child(&picker.link.key, theirs, parent);
            let last = last.and_then(|row| position(&row[self.delays.timeline.column]));
            let first = match last {
                Some(last) => self.step(lifetime.map(|(own, _)| own), parent, slots.start, last, window, stream),
                None => draw(slots.start, window, stream),
            };
            let within = if lifetime.is_some() { window } else { (f64::MIN, f64::MAX) };
            let first = self.delays.settled(first, within, stream);
            self.series(lifetime.map(|(own, _)| own), parent, slots.clone(), (first, window.1), stream)
        };
        (0..picker.count()).into_par_iter().map_init(|| self.blank_row(), family).flatten_iter().collect()
    }

    /// The row after one at `last`.
    fn step(
        &self,
        lifetime: Option<&Lifetime>,
        parent: usize,
        slot: u64,
        last: f64,
        window: Span,
        stream: &mut Stream,
    ) -> Draft {
        let chain = self.context.plan.history().map(|history| &history.chain);
        let state = if let Shape::Walks(walks) = &self.context.layout.shape {
            Some(usize::from(walks.states[slot as usize]))
        } else {
            None
        };
        let window = (window.0.max(last + self.delays.timeline.scale.step), window.1);
        if let Some(later) = lifetime.and_then(|own| own.learned()?.later.as_ref()).filter(|own| own.is_after_sibling) {
            let state = chain.zip(state).map(|(chain, state)| &chain.states[state]);
            let drawn = self.delays.after(last, &later.delay, (parent, state), window, stream);
            return drawn.unwrap_or_else(|| self.delays.anywhere_in((window.0, window.1.max(window.0)), stream));
        }
        let gap = match chain.zip(state).map_or(&[][..], |(chain, state)| &chain.gaps[state]) {
            [] => stream.log_normal(USUAL_GAP, 1.2),
            cuts => {
                let place = stream.below(cuts.len() - 1);
                cuts[place] + stream.unit() * (cuts[place + 1] - cuts[place])
            }
        };
        Draft { time: (last + gap).max(window.0), leeway: 0.0 }
    }

    /// Times that rise from the start of `span`. They are hurried to end within it, but each still comes after the last.
    fn series(
        &self,
        lifetime: Option<&Lifetime>,
        parent: usize,
        slots: Range<u64>,
        span: Span,
        stream: &mut Stream,
    ) -> Vec<Draft> {
        let (tick, mut times) = (self.delays.timeline.scale.step, vec![span.0]);
        for _ in 0..SERIES_TRIES {
            times.truncate(1);
            for slot in slots.start + 1..slots.end {
                let open = (times[times.len() - 1] + tick, f64::MAX);
                let draft = self.step(lifetime, parent, slot, open.0 - tick, open, stream);
                times.push(
                    Some(self.delays.settled(draft, open, stream)).filter(|time| time.is_finite()).unwrap_or(open.0),
                );
            }
            if times[times.len() - 1] <= span.1 {
                break;
            }
        }
        let steps = tick * (times.len() - 1) as f64;
        // With a part of a further step to spare, or the hurried ones would all end at the last moment.
        let spare =
            if times[times.len() - 1] > span.1 { 1.0 + stream.unit() / (times.len() - 1).max(1) as f64 } else { 1.0 };
        let pace = ((span.1 - span.0 - steps) / (times[times.len() - 1] - span.0 - steps) / spare).clamp(0.0, 1.0);
        // A history that no parent holds back can start earlier instead of running past the end.
        let start = span.0.min(if lifetime.is_none() { span.1 } else { self.delays.timeline.limit } - steps);
        let hurried = |(number, time): (usize, &f64)| {
            let (least, pace) = (tick * number as f64, if pace.is_nan() { 1.0 } else { pace });
            Draft { time: start + least + ((time - span.0 - least) * pace / tick + 1e-6).floor() * tick, leeway: 0.0 }
        };
        times.iter().enumerate().map(hurried).collect()
    }

    /// Moves each time towards the one of its rank in the source, so that small errors do not add up down a chain of tables.
    fn follow_calendar(&self, drafts: &mut [Draft]) {
        let is_whole = self.context.run.program.advance.is_none() && drafts.iter().any(|draft| draft.leeway > 0.0);
        let Some(content) = self.delays.content().filter(|_| is_whole) else { return };
        let mut ranked: Vec<_> = (0..drafts.len()).collect();
        ranked.par_sort_by(|left, right| drafts[*left].time.total_cmp(&drafts[*right].time));
        for (rank, slot) in ranked.iter().enumerate() {
            let Draft { time, leeway } = drafts[*slot];
            let wanted = content.point_at((rank as f64 + 0.5) / ranked.len() as f64).unwrap_or(time);
            drafts[*slot].time += (wanted - time).clamp(-f64::from(leeway), leeway.into());
        }
    }

    /// Each slot's time, drawn again where one of its parents was not there and a time suits them all.
    fn waited(&self) -> Vec<f64> {
        let (layout, timeline) = (&self.context.layout, self.delays.timeline);
        let wait = |(slot, time): (usize, &f64)| {
            let parent = |own: &'a Lifetime| {
                let (windows, (parent, _)) = (self.windows[own.link].as_ref()?, layout.planned(own.link, slot as u64)?);
                Some((own, parent, windows[parent]))
            };
            let parents = || timeline.lifetimes.iter().filter_map(parent);
            // Where the parents were never there together, the row waits for the last that it needs.
            let is_needed = |(own, ..): &(&Lifetime, usize, Span)| self.context.plan.links[own.link].nulls == 0.0;
            let last = parents().filter(is_needed).max_by(|left, right| left.2.0.total_cmp(&right.2.0));
            let windows = last.into_iter().chain(parents()).map(|(.., window)| window);
            let window = narrowed(&timeline.scale, (f64::MIN, f64::MAX), windows);
            let Some((lifetime, parent, _)) = parents().find(|(.., own)| own.0 == window.0) else { return *time };
            if (window.0..=window.1).contains(time) {
                return *time;
            }
            let stream = &mut self.address.named("wait").at(slot as u64).stream();
            let draft = self.delays.after_parent(lifetime, parent, false, window, stream);
            Some(self.delays.settled(draft, window, stream)).filter(|own| own.is_finite()).unwrap_or(*time)
        };
        layout.times.par_iter().enumerate().map(wait).collect()
    }
}
