//! References that nobody declared: guessed from names or from values, and tried against the rows.

use std::collections::{BTreeSet, HashSet};

use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::{Row, Value};
use crate::db::Sampler;
use crate::schema::names::squashed;
use crate::schema::{ColumnId, ForeignKey, Schema, TableId, Type, infer, memberships};

const SAMPLED: u64 = 1000;
/// A column is matched by its values alone only if it has this many different ones.
const FEWEST_VALUES: usize = 10;
const PROBES_PER_COLUMN: usize = 3;
const LONGEST_KEY: usize = 64;
/// Whole numbers meet a key by chance unless it is this much wider than its table is long.
const SPARSE: i64 = 20;

/// A column that refers to nothing so far, with a few of its values.
struct Loose {
    table: TableId,
    column: ColumnId,
    probes: Vec<Value>,
}

/// The schema with those that the rows of `evidence` do not contradict. Only `readable` tables become parents.
pub fn infer(sampler: &mut Sampler, schema: &Schema, readable: &[TableId], evidence: &[TableId]) -> Result<Schema> {
    let mut failure = None;
    let guesses = infer::references(schema, &mut |id, column| {
        let rows = evidence.contains(&id).then(|| sampler.draw(&schema.tables[id], &[column], SAMPLED));
        let rows = rows.and_then(|rows| rows.map_err(|error| failure = Some(error)).ok()).unwrap_or_default();
        BTreeSet::from_iter(rows.iter().filter_map(|row| row[0].as_str().map(String::from))).into_iter().collect()
    });
    failure.map_or(Ok(()), Err)?;
    let mut keys = Vec::new();
    for (id, key) in guesses.into_iter().filter(|(_, key)| readable.contains(&key.parent)) {
        if !evidence.contains(&id) || share_found(sampler, schema, id, &key)? >= 0.9 {
            keys.push((id, key));
        }
    }
    let schema = schema.with_references(keys);
    let loose = evidence.iter().map(|id| loose_columns(sampler, &schema, *id)).collect::<Result<Vec<_>>>()?;
    let loose: Vec<_> = loose.into_iter().flatten().collect();
    let schema = evidence.iter().try_fold(schema, |schema, parent| -> Result<_> {
        let keys = to_parent(sampler, &schema, *parent, &loose)?;
        Ok(if keys.is_empty() { schema } else { schema.with_references(keys) })
    })?;
    let mut keys: Vec<(TableId, ForeignKey)> = Vec::new();
    for (id, key) in memberships::candidates(&schema) {
        // A row cannot be drawn from two junction tables at once.
        let is_new = !keys.iter().any(|(other, known)| *other == id && known.columns == key.columns);
        if is_new
            && evidence.contains(&id)
            && readable.contains(&key.parent)
            && are_members(sampler, &schema, id, &key)?
        {
            keys.push((id, key));
        }
    }
    Ok(schema.with_references(keys))
}

/// Whether nearly all of a sample of the rows are in the key's junction table, and would not be by chance.
fn are_members(sampler: &mut Sampler, schema: &Schema, id: TableId, key: &ForeignKey) -> Result<bool> {
    let mut pairs = sampler.draw(&schema.tables[id], &key.columns, SAMPLED / 5)?;
    pairs.retain(|pair| pair.iter().all(Value::is_present));
    let mut holds = |pairs: &[Row]| -> Result<bool> {
        let found =
            sampler.look_up(&schema.tables[key.parent], &key.parent_columns, &key.parent_columns, pairs, SAMPLED)?;
        let found: HashSet<_> = found.iter().map(fingerprint).collect();
        Ok(pairs.iter().filter(|pair| found.contains(&fingerprint(*pair))).count() * 10 >= pairs.len() * 9)
    };
    // A table of nearly all pairs, such as each store's stock of each product, holds these too.
    let others = pairs.iter().cycle().skip(pairs.len() / 2);
    let mixed: Vec<_> = pairs.iter().zip(others).map(|(one, other)| vec![one[0].clone(), other[1].clone()]).collect();
    Ok(pairs.len() >= FEWEST_VALUES && holds(&pairs)? && !holds(&mixed)?)
}

/// The share of a sample of the key's values that its parent has; 1 if there are none.
fn share_found(sampler: &mut Sampler, schema: &Schema, id: TableId, key: &ForeignKey) -> Result<f64> {
    let mut rows = sampler.draw(&schema.tables[id], &key.written().collect::<Vec<_>>(), SAMPLED)?;
    // Without a NULL to use, applications mark "no parent" with 0 or -1.
    rows.retain(|row| row[0].is_present() && row[0].to_int().is_none_or(|number| number > 0));
    if rows.is_empty() {
        return Ok(1.0);
    }
    let is_tagged =
        |row: &&Row| key.tag.as_ref().is_none_or(|(_, label)| row.last().and_then(Value::as_str) == Some(label));
    let values: Vec<_> =
        distinct(rows.iter().filter(is_tagged).map(|row| &row[0])).into_iter().map(|value| vec![value]).collect();
    let found =
        sampler.look_up(&schema.tables[key.parent], &key.parent_columns, &key.parent_columns, &values, SAMPLED)?;
    Ok(found.len() as f64 / values.len().max(1) as f64)
}

fn loose_columns(sampler: &mut Sampler, schema: &Schema, id: TableId) -> Result<Vec<Loose>> {
    let table = &schema.tables[id];
    let may_refer = |column: &ColumnId| {
        let own = &table.columns[*column];
        let is_plain = !own.marks.never_refers
            && own.sequence.is_none()
            && own.generated.is_none()
            && table.primary_key() != Some(vec![*column]);
        is_plain && !table.is_migration_table() && !table.is_linked(*column) && kind(&own.ty).is_some()
    };
    let columns: Vec<_> = (0..table.columns.len()).filter(may_refer).collect();
    let rows = sampler.draw(table, &columns, SAMPLED / 5)?;
    let loose = |(place, column): (usize, &ColumnId)| {
        let values = distinct(rows.iter().map(|row| &row[place]));
        let is_token = |text: &str| text.len() <= LONGEST_KEY && !text.contains(char::is_whitespace);
        let may_be_keys =
            values.len() >= FEWEST_VALUES && values.iter().all(|value| value.as_str().is_none_or(is_token));
        may_be_keys.then(|| Loose { table: id, column: *column, probes: values[..PROBES_PER_COLUMN].to_vec() })
    };
    Ok(columns.iter().enumerate().filter_map(loose).collect())
}

/// A reference for each loose column that holds the keys of `parent`.
fn to_parent(
    sampler: &mut Sampler,
    schema: &Schema,
    parent: TableId,
    loose: &[Loose],
) -> Result<Vec<(TableId, ForeignKey)>> {
    let theirs = &schema.tables[parent];
    let rows = sampler.rows(theirs)?;
    let Some(key) = theirs.primary_key().filter(|key| {
        key.len() == 1 && rows >= FEWEST_VALUES as u64 && !theirs.is_migration_table() && !theirs.is_linked(key[0])
    }) else {
        return Ok(Vec::new());
    };
    let target = &theirs.columns[key[0]];
    let is_candidate = |loose: &&Loose| {
        let own = &schema.tables[loose.table].columns[loose.column];
        let is_namesake = squashed(&own.name) == squashed(&target.name) && squashed(&own.name) != "id";
        let is_telling = |value: &Value| {
            !own.ty.is_whole_number()
                || value.to_int().is_some_and(|number| number / SPARSE > rows as i64 && number > 9999)
        };
        loose.table != parent
            && kind(&own.ty) == kind(&target.ty)
            && (is_namesake || loose.probes.iter().all(is_telling))
    };
    let candidates: Vec<_> = loose.iter().filter(is_candidate).collect();
    let probes: Vec<_> = candidates.iter().flat_map(|loose| &loose.probes).map(|probe| vec![probe.clone()]).collect();
    let found: HashSet<_> =
        sampler.look_up(theirs, &key, &key, &probes, probes.len() as u64)?.iter().map(fingerprint).collect();
    let mut keys = Vec::new();
    for loose in candidates
        .into_iter()
        .filter(|loose| loose.probes.iter().filter(|probe| !found.contains(&fingerprint([probe]))).count() <= 1)
    {
        let key = ForeignKey::inferred(&schema.tables[loose.table], loose.column, parent, key[0]);
        if !schema.tables[loose.table].is_linked(loose.column)
            && share_found(sampler, schema, loose.table, &key)? >= 0.99
        {
            keys.push((loose.table, key));
        }
    }
    Ok(keys)
}

/// Columns of one kind can hold one another's keys.
fn kind(ty: &Type) -> Option<u8> {
    [ty.is_whole_number(), ty.is_text(), *ty == Type::Uuid].iter().position(|is| *is).map(|kind| kind as u8)
}

fn distinct<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    let mut seen = HashSet::new();
    values.filter(|value| value.is_present() && seen.insert(fingerprint([value]))).cloned().collect()
}
