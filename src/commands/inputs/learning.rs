//! Reading a database's rows into a model.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::commands::ReadOptions;
use crate::commands::inputs::references;
use crate::core::error::{Error, Result};
use crate::core::progress::{Stage, Watcher};
use crate::core::random::fingerprint;
use crate::db::{self, Catalog, Intent, Sampler};
use crate::learn::{self, OwnerChoice, Scope};
use crate::model::Model;
use crate::profile::{Profile, TableLines};
use crate::schema::{Schema, TableId};

#[derive(Clone, Copy)]
pub enum Purpose {
    /// The model leaves the database.
    Lookalike(OwnerChoice),
    /// The new rows go into the same database, so no owner's secret is at risk.
    Append,
}

/// The tables that the role may read.
pub fn readable(session: &mut dyn Catalog, schema: &Schema) -> Result<Vec<TableId>> {
    let mut may_read = |read: Vec<TableId>| {
        session.missing_grants(schema, &Intent { read, ..Intent::default() }).map(|missing| missing.is_empty())
    };
    let all: Vec<_> = (0..schema.tables.len()).collect();
    if may_read(all.clone())? {
        return Ok(all);
    }
    all.into_iter().filter_map(|id| may_read(vec![id]).map(|may| may.then_some(id)).transpose()).collect()
}

pub struct Learned {
    /// With the references that were inferred.
    pub schema: Schema,
    pub model: Model,
    pub warnings: Vec<String>,
}

pub fn learn_from(
    session: &mut dyn Catalog,
    schema: &Schema,
    tables: &[TableId],
    lines: &[TableLines],
    purpose: Purpose,
    read: &ReadOptions,
    watcher: &dyn Watcher,
) -> Result<Learned> {
    let missing = session.missing_grants(schema, &Intent { read: tables.to_vec(), ..Intent::default() })?;
    if !missing.is_empty() {
        return Err(Error::fatal(format!(
            "the role may not read every table. Use --skip, or run: {}",
            missing.join(" ")
        )));
    }
    let readable = readable(session, schema)?;
    let mut sampler = Sampler::new(session, read.sample);
    let schema = references::infer(&mut sampler, schema, &readable, tables)?;
    let mut warnings = std::mem::take(&mut sampler.warnings);
    let (filtered, totals) = filter(&mut sampler, &schema, tables, lines)?;
    watcher.begin(Stage::Learning, tables.len() as u64);
    let (owner, is_for_copy) = match purpose {
        Purpose::Lookalike(owner) => (owner, true),
        Purpose::Append => (OwnerChoice::Nobody, false),
    };
    let scope = Scope { tables, readable: &readable, owner, is_for_copy, detail: read.detail };
    let (mut model, of_owners) =
        learn::learn(&filtered, &scope, &mut sampler, &|table| watcher.advance(&table.name.to_string(), 1))?;
    for (learned, id) in model.tables.iter_mut().zip(tables) {
        learned.filter = filter_hash(lines.get(*id));
        // Filtering changes what the rows are like, and never how many there are.
        learned.rows = totals.get(id).copied().filter(|_| !learned.is_copied).unwrap_or(learned.rows);
    }
    warnings.extend(sampler.warnings.into_iter().chain(of_owners));
    Ok(Learned { schema, model, warnings })
}

/// The profile's `owner`: a table of the source, or `false` for none.
pub fn owner_choice(profile: &Profile, schema: &Schema) -> Result<OwnerChoice> {
    let Some(node) = profile.get("owner") else { return Ok(OwnerChoice::Inferred) };
    Ok(node.table_or_none(schema)?.map_or(OwnerChoice::Nobody, OwnerChoice::Table))
}

pub fn filter_hash(lines: Option<&TableLines>) -> Option<u32> {
    lines?.get("where").map(|condition| fingerprint([condition.to_string()]) as u32)
}

/// A schema that hides the rows that a `where` line leaves out, and their descendants. Also returns each such table's whole count.
fn filter(
    sampler: &mut Sampler,
    schema: &Schema,
    tables: &[TableId],
    lines: &[TableLines],
) -> Result<(Schema, HashMap<TableId, u64>)> {
    let (engine, mut filtered, mut totals) = (sampler.session().engine(), schema.tables.to_vec(), HashMap::new());
    for (root, node) in tables.iter().filter_map(|id| Some((*id, lines.get(*id)?.get("where")?))) {
        let condition = engine.condition(node.text()?).map_err(|fault| node.error(fault))?;
        let mut alone = schema.tables[root].clone();
        alone.storage.filter = Some(condition.clone());
        if !db::has_rows(sampler.session(), &alone).map_err(|error| error.blamed(|error| node.error(error)))?
            && sampler.rows(&schema.tables[root])? > 0
        {
            return Err(node.error(format_args!("no row of {} meets this condition", alone.name)));
        }
        let (mut reached, mut next) = (vec![(root, condition)], 0);
        while let Some((parent, condition)) = reached.get(next).cloned() {
            for (child, key) in
                schema.referrers(parent).filter(|(child, key)| tables.contains(child) && key.tag.is_none())
            {
                if reached.iter().all(|(known, _)| *known != child) {
                    reached.push((child, engine.under(&schema.tables[child], key, &schema.tables[parent], &condition)));
                }
            }
            next += 1;
        }
        for (id, condition) in reached {
            if let Entry::Vacant(total) = totals.entry(id) {
                total.insert(sampler.rows(&schema.tables[id])?);
            }
            let filter = &mut filtered[id].storage.filter;
            *filter = Some(filter.take().map_or(condition.clone(), |earlier| format!("{earlier} AND {condition}")));
        }
    }
    totals.keys().for_each(|id| sampler.forget(&schema.tables[*id]));
    Ok((schema.with_tables(filtered), totals))
}
