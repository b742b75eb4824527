//! Deciding how each column gets its value.

use std::sync::Arc;

use super::{ChildAggregate, ColumnPath, TablePlan};
use crate::core::random::{Stream, running_totals};
use crate::core::value::Value;
use crate::core::value::calendar::{DAY, SECOND};
use crate::items::{self, CUES, Item, Role};
use crate::model::{self, ColumnModel, Content, Level, Rule, Shape, TableModel};
use crate::profile::{Distribution, Recipe, Sampling, TableProfile};
use crate::schema::names::words;
use crate::schema::{Column, ColumnId, Expr, Schema, Table, TableId, Type, UniqueKey};
use crate::solve::{Domain, static_domain};

/// The share of NULLs where nothing says otherwise.
const USUAL_NULLS: f64 = 0.1;
/// The solver goes through a list value by value.
const MOST_LISTED: usize = 200;

pub struct ColumnPlan {
    pub step: Step,
    pub generator: Generator,
    pub domain: Domain,
    pub nulls: f64,
    pub item: Option<&'static Item>,
    pub learned: Option<ColumnModel>,
    /// The profile gives it a generator.
    pub is_stated: bool,
    /// The profile's generator, unless it is an item.
    pub recipe: Option<Arc<Recipe>>,
    /// Its domain does not describe what its recipe gives, so it can only be drawn again.
    pub is_closed: bool,
    pub relation: Option<Relation>,
    /// It is set exactly where this column has one of these values.
    pub stage: Option<(ColumnId, Vec<Value>)>,
    /// The row's own columns that its value depends on.
    pub reads: Vec<ColumnId>,
    /// What the model says that it sums up.
    pub total: Option<ChildAggregate>,
    /// The latest that a time may be, if the source has none in the future.
    pub ceiling: Option<f64>,
    /// Labels are handed out in turn, so that they do not repeat.
    pub is_serial: bool,
    /// It has a counter. A linked column uses its counter only where no parent supplies it.
    pub is_counted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    /// Computed by the database, or left to its default.
    Database,
    Counter,
    /// The row's number within its owner's family.
    Ordinal,
    Linked,
    /// Each row's request gives it, as in a lookup that is copied.
    Requested,
    Draw,
}

/// What makes a column's value, when it is drawn.
#[derive(Debug, Clone, Copy)]
pub enum Generator {
    /// The column's recipe.
    Stated,
    Learned {
        with_nulls: bool,
    },
    /// The values that its type and CHECKs list.
    OneOf,
    ParentValue,
    /// A moment soon after another.
    After,
    Item(&'static Item),
    ByType,
}

/// What a drawn column takes from another.
#[derive(Debug, Clone)]
pub enum Relation {
    /// A moment that follows one in the same row.
    After(ColumnId),
    /// Up to two hours after this start.
    EndOfMeeting(ColumnId),
    /// It agrees with these columns, by the cue that each gives.
    Follows([Option<ColumnId>; CUES]),
    AfterParents(Vec<ColumnPath>),
    SameAsParent(ColumnPath),
}

impl ColumnPlan {
    pub fn content(&self) -> Option<&Content> {
        self.learned.as_ref()?.content.as_ref()
    }

    pub fn rule(&self) -> Option<&Rule> {
        self.learned.as_ref()?.rule.as_ref()
    }

    pub fn recipe(&self) -> Option<&Recipe> {
        self.recipe.as_deref()
    }

    /// Whether a profile's expression gives it.
    pub fn is_computed(&self) -> bool {
        self.step == Step::Draw && matches!(self.recipe(), Some(Recipe::Expr(_)))
    }
}

impl Generator {
    pub(super) fn of(plan: &TablePlan, id: ColumnId) -> Self {
        let (planned, ty) = (&plan.columns[id], &plan.table.columns[id].ty);
        let has_stated_nulls = plan.profile.columns.get(&id).is_some_and(|own| own.nulls.is_some());
        match (&planned.relation, planned.item) {
            _ if planned.recipe.is_some() => Self::Stated,
            _ if planned.content().is_some() => Self::Learned { with_nulls: planned.nulls < 1.0 && !has_stated_nulls },
            _ if planned.domain.listed.iter().any(|listed| !listed.is_empty()) && *ty != Type::Bool => Self::OneOf,
            (Some(Relation::SameAsParent(_)), _) => Self::ParentValue,
            (Some(Relation::After(_) | Relation::EndOfMeeting(_) | Relation::AfterParents(_)), _) => Self::After,
            (_, Some(item)) if !matches!(ty, Type::Array(_)) => Self::Item(item),
            _ => Self::ByType,
        }
    }
}

pub fn plan(
    schema: &Schema,
    id: TableId,
    model: Option<&TableModel>,
    profile: &TableProfile,
    clock: i64,
) -> Vec<ColumnPlan> {
    let (table, is_vocabulary) = (&schema.tables[id], schema.is_vocabulary(id));
    let is_referenced = |column: ColumnId| schema.referrers(id).any(|(_, key)| key.parent_columns.contains(&column));
    let plan_column = |(id, column): (ColumnId, &Column)| {
        let (stated, said_nulls) = (profile.recipe(id), profile.columns.get(&id).and_then(|own| own.nulls));
        // A model that was made without the profile may hold what the profile calls personal.
        let is_usable = |learned: &&ColumnModel| {
            stated.is_none() && !profile.is_placed(id) && !(column.marks.is_personal && learned.keeps_values())
        };
        let learned = model.and_then(|model| model.column(&column.name)).filter(is_usable);
        let content = learned.and_then(|learned| learned.content.as_ref());
        let item = match (stated, content.map(|content| &content.rest)) {
            (Some(Recipe::Item(item)), _) => Some(*item),
            (_, Some(Shape::MadeUp { item: Some(name), .. })) => items::named(name),
            _ => items::choose(table, id),
        };
        let mut domain = static_domain(table, id, clock);
        // A trigger counts up from here. A learned total is set right after the load instead.
        let is_total = learned.is_some_and(|own| matches!(own.rule, Some(Rule::Totals { .. })));
        let starts_at_zero =
            profile.counters.contains(&id) && stated.is_none() && !is_total && domain.ticks.contains(0);
        let (learned, content) = (learned.filter(|_| !starts_at_zero), content.filter(|_| !starts_at_zero));
        if let Some(zero) = column.ty.store(&Value::Int(0)).filter(|_| starts_at_zero) {
            (domain.listed, domain.allows_null) = (Some(vec![zero]), false);
        }
        // It is a time of day unless a CHECK, the source or the profile says otherwise.
        let (day, span) = (domain.ticks.within(0, DAY / SECOND - 1), content.and_then(Content::span));
        let is_longer = stated.is_some() || span.is_some_and(|(low, high)| low < 0.0 || high >= (DAY / SECOND) as f64);
        if column.ty == Type::LongTime && !day.is_empty() && !is_longer {
            domain.ticks = day;
        }
        let recipe =
            stated.filter(|recipe| !matches!(recipe, Recipe::Item(_) | Recipe::Default) && !is_usual(recipe, &domain));
        let is_closed = recipe.is_some_and(|recipe| !confine(&mut domain, recipe, &column.ty));
        // A CHECK with other columns may need the NULL that a generator never gives.
        let is_tied =
            || table.checks.iter().map(|check| check.expr.columns()).any(|read| read.len() > 1 && read.contains(&id));
        domain.allows_null &= said_nulls.map_or_else(
            || recipe.is_none_or(|recipe| matches!(recipe, Recipe::Expr(_))) || is_tied(),
            |nulls| nulls > 0.0,
        );
        let usual = if is_referenced(id) || is_vocabulary || stated.is_some() {
            0.0
        } else {
            item.map_or(USUAL_NULLS, |item| item.nulls)
        };
        let nulls = match (domain.allows_null, domain.has_values() && (column.ty.is_known() || recipe.is_some())) {
            (false, _) => 0.0,
            (true, false) => 1.0,
            (true, true) => said_nulls
                .unwrap_or_else(|| content.map_or(usual, |content| content.share(|level| *level == Level::Null))),
        };
        let own_step = match stated {
            Some(Recipe::Default) => Step::Database,
            Some(_) => Step::Draw,
            None if profile.is_placed(id) => Step::Draw,
            None => step(table, id, &domain, item, learned, nulls),
        };
        let is_linked = table.is_linked(id) && column.generated.is_none() && !matches!(stated, Some(Recipe::Default));
        let step = if is_linked { Step::Linked } else { own_step };
        ColumnPlan {
            step,
            domain,
            nulls,
            generator: Generator::ByType,
            item,
            learned: learned.cloned(),
            is_stated: stated.is_some(),
            recipe: recipe.and_then(|_| profile.columns[&id].recipe.clone()),
            is_closed,
            relation: None,
            stage: None,
            reads: recipe.map(Recipe::reads).unwrap_or_default(),
            total: None,
            ceiling: None,
            is_counted: own_step == Step::Counter,
            is_serial: is_vocabulary || table.is_unique(&[id]),
        }
    };
    table.columns.iter().enumerate().map(plan_column).collect()
}

/// In thousandths, how often each of so many listed values is drawn where nothing says otherwise.
pub fn usual_weights(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |place| (1000.0 * Stream::skewed_share(place, count)).round())
}

/// Whether the recipe says what would be done anyway, as one that `seedbed plan` wrote does.
fn is_usual(recipe: &Recipe, domain: &Domain) -> bool {
    let Some(pool) =
        recipe.pool().filter(|pool| pool.sampling == Sampling::Random && Some(&pool.values) == domain.listed.as_ref())
    else {
        return false;
    };
    pool.totals == Some(running_totals(usual_weights(pool.values.len())))
}

/// Narrows the domain to the recipe's values, so that the solver stays among them. Returns false if it cannot.
fn confine(domain: &mut Domain, recipe: &Recipe, ty: &Type) -> bool {
    match (recipe, ty.grid()) {
        (Recipe::Range(own, _), Some(grid)) if *own != grid => return false,
        (Recipe::Range(_, ticks) | Recipe::Distribution(Distribution { ticks, .. }), Some(grid)) => {
            domain
                .listed
                .iter_mut()
                .for_each(|listed| listed.retain(|value| grid.tick(value).is_some_and(|tick| ticks.contains(tick))));
            domain.ticks = ticks.clone();
        }
        (Recipe::Pool(pool), _) if pool.origin.is_none() && pool.values.len() <= MOST_LISTED => {
            let is_new = |(place, value): &(usize, &Value)| !pool.values[..*place].contains(value);
            domain.listed =
                Some(pool.values.iter().enumerate().filter(is_new).map(|(_, value)| value.clone()).collect());
        }
        _ => return false,
    }
    true
}

/// The step of a column that no foreign key fills.
fn step(
    table: &Table,
    id: ColumnId,
    domain: &Domain,
    item: Option<&Item>,
    learned: Option<&ColumnModel>,
    nulls: f64,
) -> Step {
    let column = &table.columns[id];
    let key = table.primary_key().filter(|key| key.contains(&id));
    let is_named_id = words(&column.name).last().is_some_and(|word| word == "id");
    let is_last_free_part =
        key.as_ref().is_some_and(|key| key.iter().find(|part| !table.is_linked(**part)) == Some(&id));
    let content = learned.and_then(|learned| learned.content.as_ref());
    // Such as the year in a key of year and team, whatever it is called.
    let is_shared = !column.name.eq_ignore_ascii_case("id")
        && content.is_some_and(|content| content.share(|level| matches!(level, Level::Kept(_))) > 0.5);
    let is_identifier = match &key {
        Some(key) if key.len() == 1 => item.is_none_or(|item| item.name != "year"),
        Some(_) => is_named_id && is_last_free_part && !is_shared,
        None => table.is_unique(&[id]) && nulls == 0.0 && (is_named_id || (item.is_none() && content.is_none())),
    };
    let numbers_a_family =
        table.keys.iter().filter_map(|key| key.plain_columns()).any(|key| {
            key.len() > 1 && key.contains(&id) && key.iter().all(|part| *part == id || table.is_linked(*part))
        });
    let is_ordinal = item.is_some_and(|item| item.role == Role::Ordinal || item.name == "code");
    match &column.ty {
        _ if column.generated.is_some() => Step::Database,
        ty if !ty.is_known() && column.has_default => Step::Database,
        ty if ty.is_number() && domain.has_values() && column.sequence.is_some() => Step::Counter,
        _ if learned.is_some_and(|learned| matches!(learned.rule, Some(Rule::Numbers { .. }))) => Step::Draw,
        ty if ty.is_whole_number() && domain.has_values() && is_identifier => Step::Counter,
        ty if ty.is_whole_number() && numbers_a_family && is_ordinal => Step::Ordinal,
        _ => Step::Draw,
    }
}

pub fn keys(table: &Table, model: Option<&TableModel>) -> Vec<UniqueKey> {
    let part = |name: &String| model::column_of(table, name).map(Expr::Column);
    let undeclared = |names: &Vec<String>| {
        Some(UniqueKey::new(names.join(", "), names.iter().map(part).collect::<Option<_>>()?, false))
    };
    table.keys.iter().cloned().chain(model.iter().flat_map(|model| &model.unique).filter_map(undeclared)).collect()
}

/// Applies what depends on the table's count, and returns the warnings about its columns.
pub fn finish(plan: &mut TablePlan) -> Vec<String> {
    let mut warnings = Vec::new();
    for (id, column) in plan.table.columns.iter().enumerate().filter(|(_, column)| column.generated.is_none()) {
        let planned = &mut plan.columns[id];
        let listed = planned.learned.as_ref().and_then(|learned| learned.listed.as_deref());
        if let Some(values) = listed.filter(|_| plan.count.is_copy && !plan.requests.is_whole) {
            planned.step = Step::Requested;
            for (slot, value) in (0..).zip(values).filter(|_| plan.requests.extra.is_empty()) {
                let stored = column.ty.coerce_lossy(value).filter(|_| !plan.table.storage.is_loosely_typed);
                plan.requests.slots.entry(slot).or_default().set(id, stored.unwrap_or_else(|| value.get()));
            }
        } else if !column.ty.is_known()
            && planned.step != Step::Linked
            && planned.recipe().is_none()
            && plan.count.rows > 0
        {
            let taken = if column.has_default { "its default" } else { "NULL" };
            warnings.push(format!(
                "{}.{} takes {taken}, because its type {} is not known",
                plan.table.name, column.name, column.declared
            ));
        }
    }
    warnings
}
