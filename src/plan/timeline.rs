//! Planning a table's creation times: which column holds them, and between which times of its parents they lie.

use super::terms::{self, Reader};
use super::{ColumnPath, Field, Layout, Link, Program, Step, TablePlan};
use crate::core::value::calendar::SECOND;
use crate::items::Role;
use crate::model::{self, Bound, Content, DelayModel, LinkRule, Rule, Scale, Span, Unit, position};
use crate::privacy::describes_people;
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, Exclusion, Expr, ForeignKey, Notation, Period, TableId, Type};

const DAY: f64 = 86_400.0;
const FARTHEST_ANCESTOR: usize = 3;
const SOFT_DELETIONS: &str = "deleted discarded removed archived";

pub struct TimelinePlan {
    pub column: ColumnId,
    pub scale: Scale,
    /// The rows are made in the order of their times, so that keys rise with them.
    pub is_ordered: bool,
    /// The earliest and the latest time, as far as the parents allow.
    pub period: Span,
    /// The latest that the column can hold.
    pub limit: f64,
    pub lifetimes: Vec<Lifetime>,
    /// The column that ends the row's period where the next under the first link starts.
    pub period_end: Option<ColumnId>,
    pub threads: Option<Threads>,
}

/// A link to the table itself, whose parents are earlier rows.
#[derive(Clone, Copy)]
pub struct Threads {
    pub link: usize,
    /// The link under whose parent a row and its own parent both are.
    pub under: Option<usize>,
}

/// When a parent can get children.
pub struct Lifetime {
    /// By its place among the table's.
    pub link: usize,
    /// The firmest first. They read only this parent and its ancestors.
    pub bounds: Vec<Bound>,
    pub delays: Delays,
}

/// When in its parent's lifetime a row comes.
pub enum Delays {
    Learned(Box<DelayModel>),
    /// At any time, as a customer's orders do.
    Spread,
    /// Within days, as an order's payments do. So times do not drift down a chain of tables.
    Soon,
}

impl TimelinePlan {
    pub fn lifetime(&self, link: usize) -> Option<&Lifetime> {
        self.lifetimes.iter().find(|own| own.link == link)
    }

    /// The links that may give a row its time, the first that it has a parent under. The others' parents are chosen to suit.
    pub fn leading_links(&self) -> impl Iterator<Item = usize> {
        self.lifetimes.iter().filter(|own| own.leads()).map(|own| own.link).chain([0])
    }
}

impl Lifetime {
    pub fn learned(&self) -> Option<&DelayModel> {
        if let Delays::Learned(model) = &self.delays { Some(model) } else { None }
    }

    pub fn leads(&self) -> bool {
        self.learned().is_some_and(|model| model.leads)
    }

    /// Whether its children follow one another, as the months of a contract do.
    pub fn is_series(&self) -> bool {
        self.learned().and_then(|model| model.later.as_ref()).is_some_and(|later| later.is_after_sibling)
    }
}

impl TablePlan {
    /// Whether each row's time depends on that of the one before it in its family.
    pub fn is_series(&self) -> bool {
        self.history().is_some()
            || self.timeline.as_ref().and_then(|own| own.lifetime(0)).is_some_and(Lifetime::is_series)
    }

    /// Whether the column is named as a start is, which is set after its row is created.
    pub(super) fn is_scheduled(&self, id: ColumnId) -> bool {
        words(&self.table.columns[id].name)
            .first()
            .is_some_and(|first| among(first, "start starts started begin begins"))
    }

    /// The learned column, or else the one whose name says so.
    pub(super) fn creation_column(&self) -> Option<ColumnId> {
        if let Some(learned) = self.learned.as_ref().and_then(|learned| learned.timeline.as_ref()) {
            return model::column_of(&self.table, &learned.column);
        }
        let with = |name: &str| {
            let is_named = |id: &ColumnId| self.columns[*id].item.is_some_and(|item| item.name == name);
            (0..self.columns.len())
                .filter(is_named)
                .filter(|id| self.columns[*id].step == Step::Draw)
                .min_by_key(|id| self.is_scheduled(*id))
        };
        with("created").or_else(|| with("happened").filter(|id| !self.columns[*id].domain.allows_null))
    }

    fn soft_deletion(&self) -> Option<ColumnId> {
        (0..self.columns.len()).find(|id| {
            self.columns[*id].item.is_some_and(|item| item.role == Role::Later)
                && words(&self.table.columns[*id].name).first().is_some_and(|word| among(word, SOFT_DELETIONS))
        })
    }
}

/// Must come after the model's terms are found.
pub fn plan(program: &mut Program, id: TableId) {
    let mut timeline = timeline(program, id);
    let plan = &mut program.tables[id];
    for end in 0..plan.columns.len() {
        let Some(Rule::EndsPeriod { link, start, .. }) = plan.columns[end].rule() else { continue };
        let link = plan.links.iter().position(|own| own.learned.as_ref().is_some_and(|own| own.name == *link));
        let Some((link, start)) = link.zip(model::column_of(&plan.table, start)) else { continue };
        let is_own = |link: &Link| link.key.parent == id;
        let suits = |own: &&mut TimelinePlan| own.column == start && link == 0 && !plan.links.iter().any(is_own);
        let exclusion = Exclusion {
            equal: plan.links[link].key.columns.clone(),
            period: Period::Bounds(start, end),
            includes_end: Some(false),
        };
        match timeline.as_mut().filter(suits).filter(|own| own.lifetime(0).is_some_and(Lifetime::is_series)) {
            Some(timeline) => timeline.period_end = Some(end),
            None if plan.table.exclusions.is_empty() => plan.table.exclusions.push(exclusion),
            None => {}
        }
    }
    // An exclusion moves its periods, unless they follow one another anyway.
    let is_moved = |own: &TimelinePlan| {
        own.period_end.is_none()
            && plan.table.exclusions.iter().any(|exclusion| exclusion.period.columns().contains(&own.column))
    };
    plan.timeline = timeline.filter(|own| plan.history().is_some() || !is_moved(own));
    // A series has one row at a time anyway, and a key that nobody declared must not move a row out of order.
    if let Some(timeline) = plan.timeline.as_ref().filter(|_| plan.is_series()) {
        let times: Vec<_> = timeline.period_end.into_iter().chain([timeline.column]).collect();
        plan.drop_undeclared_keys(&times);
    }
    for column in &mut plan.columns {
        let latest = column
            .content()
            .filter(|own| own.scale.is_some_and(|scale| scale.unit.is_moment()))
            .and_then(Content::span);
        let end = program.source_end.filter(|end| latest.is_some_and(|(_, latest)| latest <= end + DAY));
        column.ceiling =
            end.map(|end| program.advance.map_or(end, |(_, to)| to).max(latest.map_or(end, |span| span.1)));
    }
}

/// When the source's newest row came to be. A creation time that lies ahead, as a booking's may, does not count.
pub fn source_end(program: &Program) -> Option<f64> {
    let latest = |plan: &TablePlan| {
        let learned = plan.learned.as_ref()?;
        Some(learned.column(&learned.timeline.as_ref()?.column)?.content.as_ref()?.span()?.1)
    };
    let today = (program.moments.now / SECOND) as f64 + 2.0 * DAY;
    let ends = || program.tables.iter().filter_map(latest);
    ends().filter(|end| *end <= today).reduce(f64::max).or_else(|| ends().reduce(f64::min))
}

fn timeline(program: &mut Program, id: TableId) -> Option<TimelinePlan> {
    let plan = &program.tables[id];
    let (creation, is_walk) = (plan.creation_column(), plan.history().is_some());
    let column = if is_walk { plan.history()?.time? } else { creation? };
    let (planned, ty) = (&plan.columns[column], &plan.table.columns[column].ty);
    let learned = plan.learned.as_ref().and_then(|own| own.timeline.clone()).filter(|_| creation == Some(column));
    let (content, learned) = (planned.content(), learned.filter(|_| planned.content().is_some()));
    let is_free = planned.step == Step::Draw
        && planned.recipe.is_none()
        && planned.nulls <= 0.01
        && planned.domain.listed.is_none()
        && (content.is_none() || learned.is_some());
    // A level of a tree, or a row that is asked for, has its place whatever its time.
    let is_movable = matches!(plan.layout, Layout::Families) && !plan.count.is_copy && plan.requests.slots.is_empty();
    if !(is_walk || is_free && is_movable && !plan.requests.is_watched) {
        return None;
    }
    let scale = content.and_then(|content| content.scale).unwrap_or_else(|| usual_scale(ty));
    let now = (program.moments.now / SECOND) as f64;
    let period = match (program.advance, content.and_then(Content::span)) {
        (Some(period), _) => period,
        (_, Some(span)) if learned.is_some() => span,
        (_, Some(_)) => (f64::MIN, f64::MAX),
        _ => (f64::MIN, now),
    };
    let end = |tick: Option<i64>| position(&ty.grid().filter(|_| ty.is_moment())?.value(tick?));
    let (lowest, highest) = (end(planned.domain.ticks.first()), end(planned.domain.ticks.last()));
    let period = (period.0.max(lowest.unwrap_or(f64::MIN)), period.1.min(highest.unwrap_or(f64::MAX)));
    let primary = plan.table.primary_key().unwrap_or_default();
    let grows_at_end = !primary.iter().any(|part| plan.table.is_linked(*part))
        || primary.iter().any(|part| plan.columns[*part].step == Step::Counter);
    // These count on the rows of a family lying together.
    let has_paths = plan.table.columns.iter().any(|own| own.ty == Type::Written(Notation::LabelPath));
    let is_placed =
        has_paths || plan.profile.balance.is_some() || plan.requests.is_watched || !plan.requests.slots.is_empty();
    let is_ordered =
        learned.as_ref().map_or(grows_at_end, |own| own.is_ordered) && !is_placed && plan.requests.walks.is_empty();
    let lifetimes = match &learned {
        Some(learned) => learned_lifetimes(plan, column, &learned.links),
        None if is_free => usual_lifetimes(program, id),
        None => Vec::new(),
    };
    let mut timeline = TimelinePlan {
        column,
        scale,
        is_ordered,
        period,
        limit: highest.unwrap_or(f64::MAX),
        lifetimes,
        period_end: None,
        threads: threads(&program.tables[id]),
    };
    if program.is_in_cycle(id) {
        timeline.is_ordered &= !is_walk;
        (is_walk || keep_for_cycle(program, id, &timeline)).then_some(())?;
    }
    Some(timeline)
}

fn threads(plan: &TablePlan) -> Option<Threads> {
    let has_levels =
        |link: &Link| link.key.parent == plan.id && link.learned.iter().any(|own| !own.generations.is_empty());
    let link = plan.links.iter().position(has_levels).filter(|_| plan.hierarchy.is_none())?;
    let under = match plan.links[link].learned.as_ref()?.rule {
        Some(LinkRule::Matches { ours, .. }) => plan.terms[ours].as_ref().and_then(|path| {
            let is_read = |link: &Link| match (path.hops.first(), path.field) {
                (None, Field::Column(own)) => link.key.columns.contains(&own),
                (first, _) => first.is_some_and(|key| key.id == link.key.id),
            };
            plan.links.iter().position(is_read)
        }),
        _ => None,
    };
    Some(Threads { link, under })
}

fn usual_scale(ty: &Type) -> Scale {
    let (unit, step) = match ty {
        Type::Date => (Unit::Day, DAY),
        ty if ty.is_number() => (Unit::Epoch, 1.0),
        _ => (Unit::Moment, 1.0),
    };
    Scale { unit, step, offset: 0.0, places: 0 }
}

fn learned_lifetimes(plan: &TablePlan, column: ColumnId, delays: &[DelayModel]) -> Vec<Lifetime> {
    let lifetime = |(index, link): (usize, &Link)| {
        let is_via = |formula: &Expr| {
            let first_key = |term: &usize| Some(plan.terms.get(*term)?.as_ref()?.hops.first()?.id);
            formula.columns().iter().all(|term| first_key(term) == Some(link.key.id))
        };
        let bounds = plan.columns[column].learned.iter().flat_map(|learned| &learned.bounds);
        let bounds: Vec<_> = bounds.filter(|bound| is_via(&bound.from)).cloned().collect();
        let name = &link.learned.as_ref()?.name;
        let model = delays.iter().find(|own| own.link == *name && is_via(&own.since));
        let delays = model.map_or(Delays::Spread, |model| Delays::Learned(Box::new(model.clone())));
        (!bounds.is_empty()).then_some(Lifetime { link: index, bounds, delays })
    };
    plan.links.iter().enumerate().filter_map(lifetime).collect()
}

fn usual_lifetimes(program: &mut Program, id: TableId) -> Vec<Lifetime> {
    let mut lifetimes = Vec::new();
    for link in 0..program.tables[id].links.len() {
        let key = program.tables[id].links[link].key.clone();
        let Some((hops, created)) = birth(program, &key, FARTHEST_ANCESTOR) else { continue };
        let elder = &program.tables[hops[hops.len() - 1].parent];
        let is_root =
            elder.links.iter().all(|own| own.nulls > 0.0 || birth(program, &own.key, FARTHEST_ANCESTOR).is_none());
        let delays = if is_root || describes_people(&elder.table) { Delays::Spread } else { Delays::Soon };
        let end = program.tables[key.parent].soft_deletion().map(|deleted| (vec![key], deleted, None, Some(0.0)));
        let mut bounds = Vec::new();
        for (hops, theirs, least, most) in [(hops, created, Some(0.0), None)].into_iter().chain(end) {
            let path = ColumnPath { hops, field: Field::Column(theirs) };
            if terms::keep(program, id, &path, Reader::OfRow) {
                bounds.push(Bound { from: Expr::Column(program.tables[id].terms.len()), least, most });
                program.tables[id].terms.push(Some(path));
            }
        }
        lifetimes.extend((!bounds.is_empty()).then_some(Lifetime { link, bounds, delays }));
    }
    lifetimes
}

/// The way to the creation time of a key's parent, or else of its nearest ancestor.
fn birth(program: &Program, key: &ForeignKey, hops: usize) -> Option<(Vec<ForeignKey>, ColumnId)> {
    let parent = &program.tables[key.parent];
    let (beyond, column) = parent.creation_column().map(|column| (Vec::new(), column)).or_else(|| {
        let mut required = parent.links.iter().filter(|link| link.nulls == 0.0 && link.key.tag.is_none() && hops > 1);
        required.find_map(|link| birth(program, &link.key, hops - 1))
    })?;
    Some(([vec![key.clone()], beyond].concat(), column))
}

/// A cycle's rows get their times with their keys, so the parents that those times follow must stay too. Returns false
/// if that could leave no way to meet a constraint.
fn keep_for_cycle(program: &mut Program, id: TableId, timeline: &TimelinePlan) -> bool {
    let (plan, phase) = (&program.tables[id], program.phases.iter().find(|phase| phase.contains(&id)));
    let later: Vec<_> = phase.into_iter().flatten().skip_while(|other| **other != id).collect();
    let (open, settled): (Vec<_>, Vec<_>) =
        (0..plan.links.len()).partition(|own| later.contains(&&plan.links[*own].key.parent));
    let written = |links: &[usize]| links.iter().flat_map(|own| plan.links[*own].key.written()).collect::<Vec<_>>();
    let mut open = written(&open);
    let timed: Vec<_> = settled.into_iter().filter(|link| timeline.lifetime(*link).is_some()).collect();
    let mut kept = [written(&timed), vec![timeline.column]].concat();
    kept.retain(|column| !plan.referenced.contains(column));
    open.extend(plan.borrowed.iter().map(|(cell, _)| *cell));
    let groups = plan.checks.iter().map(|group| group.columns.clone()).chain(plan.keys.iter().map(|key| key.columns()));
    let is_tied = |group: Vec<ColumnId>| [&kept, &open].iter().all(|side| side.iter().any(|own| group.contains(own)));
    let is_free = !kept.iter().any(|column| open.contains(column)) && !groups.into_iter().any(is_tied);
    kept.into_iter().filter(|_| is_free).for_each(|column| program.tables[id].keep(column));
    is_free
}
