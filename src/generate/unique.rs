//! Making a row unique, by the gentlest change that works.
//!
//! In turn: draw again; number the text or stray further; walk every entry of a small key; use NULL.

use std::collections::HashMap;
use std::sync::Arc;

use super::chunk::Chunk;
use super::context::TableContext;
use super::layout::Tenant;
use super::operations::Pipeline;
use super::row::RowBuilder;
use super::{Existing, Shortfall, keys};
use crate::core::random::{Address, Fingerprints, Stream};
use crate::core::value::{Record, Row, Value};
use crate::plan::TablePlan;
use crate::profile::{Recipe, SamplePoint};
use crate::schema::{ColumnId, Type, UniqueKey};
use crate::solve::Variables;

const PLAIN_TRIES: u32 = 2;
const TRIES_BEFORE_WALK: u32 = 16;
const TRIES_BEFORE_NULL: u32 = 40;
const MOST_TRIES: u32 = 200;
/// After so many rows in a row found no room in a tenant, little time is spent on its others.
const MOST_MISSES: u32 = 12;

#[derive(Clone)]
pub struct UniqueEnforcer {
    keys: Vec<Watched>,
    /// A key with more entries than this is roomy enough for random tries. It is 0 in a precheck.
    largest_walk: u64,
    /// For each tenant, how many of its last rows found no room.
    misses: HashMap<Tenant, u32>,
}

#[derive(Clone, Default)]
struct Watched {
    index: usize,
    /// Those of the rows that were there before.
    old: Arc<Fingerprints>,
    entries: Fingerprints,
    /// That of the row that is being checked.
    pending: Option<u64>,
    /// How far the walk over the key's entries has got in each tenant. It never goes back, so a key fills in linear time.
    walked: HashMap<Option<Tenant>, u64>,
}

enum Walk {
    Moved,
    Finished,
    TooLarge,
}

impl UniqueEnforcer {
    pub fn new(existing: &Existing, wanted: u64) -> Self {
        let watch = |(index, old): &(usize, Arc<Fingerprints>)| Watched {
            index: *index,
            old: Arc::clone(old),
            ..Watched::default()
        };
        let (keys, largest_walk) = (existing.entries.iter().map(watch).collect(), 16 * (existing.rows + wanted) + 4096);
        Self { keys, largest_walk, misses: HashMap::new() }
    }

    /// Makes one of the chunk's rows unique. Returns why the row is lost, if it is.
    pub fn enforce(&mut self, chunk: &mut Chunk, index: usize, pipeline: Pipeline) -> Option<Shortfall> {
        if chunk.states[index].shortfall.is_none() {
            chunk.states[index].shortfall = self.vary_row(chunk, index, pipeline).err().map(Box::new);
        }
        chunk.states[index].shortfall.as_deref().cloned()
    }

    /// Moves each row off the entries of earlier batches, where it can.
    pub fn vary_each(&mut self, chunk: &mut Chunk, pipeline: Pipeline) {
        for index in 0..chunk.states.len() {
            self.clear();
            _ = chunk.states[index].shortfall.is_none() && self.vary_row(chunk, index, pipeline).is_ok();
        }
    }

    fn vary_row(&mut self, chunk: &mut Chunk, index: usize, pipeline: Pipeline) -> Result<(), Shortfall> {
        if self.insert(&chunk.batch.row(index), pipeline.context, &[]).is_err() {
            let (row, builder) = (chunk.batch.row(index).to_row(), pipeline.row(chunk.first + index as u64));
            let tenant = builder.fixed_tenant(&row).filter(|_| builder.request().is_none());
            let misses = tenant.and_then(|tenant| self.misses.remove(&tenant)).unwrap_or(0);
            let freed = self.free_entries(row, if misses < MOST_MISSES { MOST_TRIES } else { PLAIN_TRIES }, builder);
            self.misses.extend(tenant.filter(|_| freed.is_err()).map(|tenant| (tenant, misses + 1)));
            chunk.batch.set_row(index, freed?);
        }
        Ok(())
    }

    /// Adds the row's entries, unless one is taken. The error is the place of that key.
    fn insert(&mut self, row: &impl Record, context: &TableContext, waived: &[usize]) -> Result<(), usize> {
        for (place, key) in self.keys.iter_mut().enumerate() {
            let entry = keys::entry(&context.plan.keys[key.index], row, context.clock());
            key.pending = entry.filter(|_| !waived.contains(&key.index));
            if key.pending.is_some_and(|entry| key.entries.contains(&entry) || key.old.contains(&entry)) {
                return Err(place);
            }
        }
        self.keys.iter_mut().for_each(|key| _ = key.pending.map(|entry| key.entries.insert(entry)));
        Ok(())
    }

    fn free_entries(&mut self, mut row: Row, most_tries: u32, builder: RowBuilder) -> Result<Row, Shortfall> {
        let (table, mut stream) = (&builder.plan.table, builder.context.addresses.unique.at(builder.position).stream());
        // Where texts are crowded, drawing again would seldom help.
        let (mut tries, mut waived) = (if self.largest_walk == 0 { PLAIN_TRIES } else { 0 }, Vec::new());
        loop {
            let Err(place) = self.insert(&row, builder.context, &waived) else { return Ok(row) };
            let index = self.keys[place].index;
            let key = &builder.plan.keys[index];
            let variables = variables(&builder, key, tries < TRIES_BEFORE_WALK);
            // A key that is not declared gives way before the run does.
            let is_declared = index < table.keys.len();
            if !is_declared && (variables.is_empty() || tries >= TRIES_BEFORE_NULL) {
                waived.push(index);
                tries = tries.min(PLAIN_TRIES);
                continue;
            }
            if variables.is_empty() || tries >= most_tries {
                let (names, lines) =
                    (table.column_names(&key.columns()).join(", "), builder.plan.generator_lines(&key.columns()));
                let place = if builder.fixed_tenant(&row).is_some() { " within a tenant" } else { "" };
                return Err(Shortfall::Full(format!("its unique key ({names}) has no value left{place}{lines}")));
            }
            let mut changed = row.clone();
            match (is_declared && tries >= TRIES_BEFORE_WALK)
                .then(|| self.walk(place, &variables, &builder, &mut changed, &mut stream))
            {
                Some(Walk::Moved) => {}
                walk => {
                    tries += 1;
                    let is_stuck = matches!(walk, Some(Walk::Finished)) || tries > TRIES_BEFORE_NULL;
                    vary(&variables, Effort { tries, is_stuck, is_declared }, &builder, &mut changed, &mut stream);
                }
            }
            builder.refresh(&row, &key.columns(), &mut changed, &mut stream);
            if builder.repair(&mut changed, &variables, &mut stream).is_ok() {
                row = changed;
            } else {
                // A failed repair is slow, so it counts for more.
                tries += 10;
            }
        }
    }

    /// The columns of each key that could collide, if none is an expression and the table had no entries.
    pub fn plain_keys(&self, plan: &TablePlan) -> Option<Vec<Vec<ColumnId>>> {
        self.keys.iter().map(|key| plan.keys[key.index].plain_columns().filter(|_| key.old.is_empty())).collect()
    }

    /// The places in the plan of the keys that could collide.
    pub fn keys(&self) -> impl Iterator<Item = usize> {
        self.keys.iter().map(|key| key.index)
    }

    /// One that knows every entry so far, and with which any thread can vary a row in advance. None unless every key is
    /// a text, which can always be varied.
    pub fn precheck(&mut self, plan: &TablePlan) -> Option<Self> {
        let is_text = |id: ColumnId| plan.table.columns[id].ty.is_text() && !plan.table.is_linked(id);
        if self.keys.is_empty() || !self.keys().all(|key| matches!(plan.keys[key].columns()[..], [id] if is_text(id))) {
            return None;
        }
        self.keys.iter_mut().for_each(|key| Arc::make_mut(&mut key.old).extend(std::mem::take(&mut key.entries)));
        Some(Self { largest_walk: 0, ..self.clone() })
    }

    /// Forgets the new rows, when no later one can collide with them.
    pub fn clear(&mut self) {
        for key in &mut self.keys {
            key.entries.clear();
            key.walked.clear();
        }
    }

    pub fn forget(&mut self, row: &impl Record, context: &TableContext) {
        for key in &mut self.keys {
            if let Some(entry) = keys::entry(&context.plan.keys[key.index], row, context.clock()) {
                key.entries.remove(&entry);
                key.walked.clear();
            }
        }
    }

    /// Puts the key's next entry into the row, in a shuffled order.
    fn walk(
        &mut self,
        place: usize,
        variables: &[ColumnId],
        builder: &RowBuilder,
        row: &mut Row,
        stream: &mut Stream,
    ) -> Walk {
        let (plan, watched, before) = (builder.plan, &mut self.keys[place], row.clone());
        let counts_null = |id: ColumnId| !plan.keys[watched.index].nulls_distinct && is_nullable(builder, id);
        let values = |id: ColumnId| {
            if builder.is_linked(id) { builder.parent_count(id, &before) as u64 } else { plan.values(id) }
        };
        let sizes: Vec<_> =
            variables.iter().map(|id| values(*id).saturating_add(counts_null(*id).into()).max(1)).collect();
        let size = sizes.iter().copied().fold(1, u64::saturating_mul);
        if size > self.largest_walk {
            return Walk::TooLarge;
        }
        let walked = watched.walked.entry(builder.fixed_tenant(row)).or_default();
        if *walked >= size {
            return Walk::Finished;
        }
        let mut rest = Address::root(place as u64).shuffle(*walked, size);
        *walked += 1;
        for (id, size) in variables.iter().copied().zip(sizes) {
            let digit = rest % size;
            rest /= size;
            if digit >= values(id) && is_nullable(builder, id) {
                set_null(builder, id, row);
            } else if builder.is_linked(id) {
                builder.relink(id, Some(digit as usize), true, row, stream);
            } else if plan.columns[id].is_closed {
                builder.restate(id, SamplePoint::Index(digit), row, stream);
            } else if let Some(value) = plan.columns[id].domain.nth(&plan.table.columns[id].ty, digit) {
                row[id] = value;
            }
        }

        Walk::Moved
    }
}

/// One column of each variable that the key reads, the cheapest to change first and the owner last.
fn variables(builder: &RowBuilder, key: &UniqueKey, spares_totals: bool) -> Vec<ColumnId> {
    let (plan, mut columns) = (builder.plan, key.columns());
    for computed in plan.computed().rev() {
        if columns.contains(&computed) {
            columns.extend(&plan.columns[computed].reads);
        }
    }
    let mut variables: Vec<_> = columns.into_iter().filter_map(|id| builder.owner(id)?.first().copied()).collect();
    let types = &builder.plan.table.columns;
    variables.sort_by_key(|id| (builder.links_of(*id).first().map(std::cmp::Reverse), !types[*id].ty.is_text(), *id));
    variables.dedup();
    // A column that waits for a total differs from pass to pass, so it must not move the rows that are added up.
    let is_late =
        |id: &ColumnId| plan.columns[*id].learned.as_ref().is_some_and(|own| own.is_late && own.rule.is_none());
    if spares_totals && variables.iter().any(is_late) {
        variables.retain(is_late);
    }
    variables
}

#[derive(Clone, Copy)]
struct Effort {
    tries: u32,
    is_stuck: bool,
    /// Only a key that the database enforces is worth a value that the source could not hold.
    is_declared: bool,
}

fn vary(variables: &[ColumnId], effort: Effort, builder: &RowBuilder, row: &mut Row, stream: &mut Stream) {
    let Effort { tries, is_stuck, is_declared } = effort;
    let nullable: Vec<_> = variables.iter().copied().filter(|id| is_nullable(builder, *id)).collect();
    if is_stuck && !nullable.is_empty() && stream.chance(0.7) {
        return set_null(builder, *stream.pick(&nullable), row);
    }
    let changeable = &variables[..variables.len().min(1 + tries as usize / 3)];
    let spares_owner = (tries <= 10 || !is_declared)
        && changeable.len() > 1
        && changeable.last().is_some_and(|id| builder.links_of(*id).first() == Some(&0));
    for id in changeable[..changeable.len() - usize::from(spares_owner)].iter().copied() {
        if builder.is_linked(id) && !(is_stuck && builder.is_free(id)) {
            builder.relink(id, None, true, row, stream);
            continue;
        }
        let planned = &builder.plan.columns[id];
        // Only a template's text can take a number and stay what was asked for.
        if planned.is_closed
            && !(matches!(planned.recipe(), Some(Recipe::Template(_))) && builder.plan.table.columns[id].ty.is_text())
        {
            builder.restate(id, SamplePoint::Quantile(stream.unit()), row, stream);
            continue;
        }
        // A guessed reference gives way before the run does, and its type column stays as it is.
        let id = builder.links_of(id).first().map_or(id, |link| builder.plan.links[*link].key.columns[0]);
        let drawn = builder.draw(id, row, stream);
        // With other parts to change, the key is more often freed by them than by an odd value.
        let patience = if variables.len() > 1 { 3 * PLAIN_TRIES } else { PLAIN_TRIES };
        // A text that can take a number frees the key, which spares its other parts an absurd value.
        let leads = id == variables[0]
            || builder.is_linked(variables[0])
            || !builder.plan.table.columns[variables[0]].ty.is_text();
        let may_stay_close =
            tries > PLAIN_TRIES && (tries < if leads { TRIES_BEFORE_WALK } else { MOST_TRIES * 3 / 4 } || !is_declared);
        let is_label = |value: &Value| planned.content().is_some_and(|content| content.has_label(value));
        // A made-up text is always free, so it would soon stand where the application expects one of its labels.
        let keeps_label = variables.len() > 1 && tries < TRIES_BEFORE_NULL && is_label(&row[id]);
        let may_stay_close = may_stay_close || keeps_label && tries > PLAIN_TRIES;
        row[id] = match may_stay_close.then(|| builder.cell(id).neighbour(row, tries, stream)).flatten() {
            Some(neighbour) => neighbour,
            None if keeps_label && !is_label(&drawn) => continue,
            None if tries <= patience || keeps_label => drawn,
            None if !is_declared && !matches!(drawn, Value::Text(_)) => drawn,
            None => stretched(builder, id, drawn, tries - patience, stream),
        };
    }
}

/// A value outside the usual few.
fn stretched(builder: &RowBuilder, id: ColumnId, drawn: Value, effort: u32, stream: &mut Stream) -> Value {
    let (ty, domain) = (&builder.plan.table.columns[id].ty, &builder.plan.columns[id].domain);
    let number =
        if effort == 1 { builder.serial() + 1 } else { stream.bits() % ((builder.serial() + 10) << effort.min(20)) };
    let value = match (&drawn, ty) {
        _ if domain.listed.is_some() => drawn,
        (Value::Text(text), Type::Text(_)) => {
            Value::text(numbered(text, number, domain.lengths.last().unwrap_or(0) as usize, effort, stream))
        }
        (Value::Json(json), _) => Value::json(serde_json::json!({ "id": number, "data": json })),
        (Value::Array(items), Type::Array(element)) => {
            Value::Array(items.iter().cloned().chain(element.coerce_lossy(&Value::Int(number as i64))).collect())
        }
        _ => drawn,
    };
    builder.stray(id, &value, 2 * effort, stream).unwrap_or(value)
}

/// Text with a number in it, where a reader would expect one. More effort puts it first, for keys on a prefix.
pub(super) fn numbered(text: &str, number: u64, max: usize, effort: u32, stream: &mut Stream) -> String {
    let (head, tail) = text.split_at(text.find('@').or_else(|| text.find(".example.")).unwrap_or(text.len()));
    let joint = if head.contains(' ') || head.starts_with(char::is_uppercase) && head.contains(char::is_lowercase) {
        " "
    } else {
        ""
    };
    let tag = format!("{joint}{number}");
    match max.checked_sub(tag.len() + tail.len()).filter(|room| *room > 0 && effort <= 4) {
        Some(room) => format!("{}{tag}{tail}", head.chars().take(room).collect::<String>().trim_end()),
        None => {
            let head = head.len().min(6);
            let letters = stream.chars_from("abcdefghijklmnopqrstuvwxyz", max.min(6));
            let letters = if text.contains(char::is_uppercase) { letters.to_uppercase() } else { letters };
            letters.chars().chain(text.chars().skip(head)).take(max).collect()
        }
    }
}

fn is_nullable(builder: &RowBuilder, id: ColumnId) -> bool {
    builder.owner(id).unwrap_or_default().iter().all(|id| builder.plan.columns[*id].domain.allows_null)
}

fn set_null(builder: &RowBuilder, id: ColumnId, row: &mut Row) {
    builder.owner(id).unwrap_or_default().iter().for_each(|id| row[*id] = Value::Null);
}
