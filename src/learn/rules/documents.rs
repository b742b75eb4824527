//! JSON documents whose shape depends on another column, and the keys of other rows inside them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value as Json;

use super::Trial;
use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::Value;
use crate::db::RowSource;
use crate::learn::columns::Needs;
use crate::learn::content::nested_shape;
use crate::learn::evidence::Evidence;
use crate::model::{Document, JsonReference, Part, Referent, Rule, Shape};
use crate::privacy::{Public, Subject};
use crate::schema::{ColumnId, TableId, infer};

const LOOKED_AT: usize = 3000;
const DEEPEST: usize = 3;
const MOST_CASES: usize = 40;
/// The other column must remove this much of the doubt about which members a document has.
const TELLING: f64 = 0.3;
const FEWEST_KEYS: usize = 10;

type Path = Vec<Public<String>>;

pub fn find_cases(evidence: &Evidence, id: ColumnId, needs: &Needs, _: &[Option<Rule>]) -> Option<Rule> {
    let (paths, documents) = (paths(evidence, id)?, parsed(evidence, id));
    let doubt = |rows: &[&Json]| {
        let shares = paths.iter().map(|path| rows.iter().filter(|json| member(json, path).is_some()).count() as f64);
        shares.map(|count| count * (1.0 - count / rows.len() as f64)).sum::<f64>()
    };
    let whole =
        Some(doubt(&documents.iter().map(|(json, _)| json).collect::<Vec<_>>())).filter(|doubt| *doubt >= 10.0)?;
    let weigh = |term: ColumnId| {
        let labels =
            evidence.observed[term].as_ref().filter(|own| own.distinct <= MOST_CASES && needs.allows(id, term))?;
        let mut groups: BTreeMap<u32, Vec<&Json>> = BTreeMap::new();
        documents.iter().for_each(|(json, row)| groups.entry(labels.levels[*row]).or_default().push(json));
        let left: f64 = groups.values().map(|rows| doubt(rows)).sum();
        (left <= (1.0 - TELLING) * whole && groups.len() * 10 <= documents.len()).then_some((left, term, labels))
    };
    let (_, term, labels) =
        (0..evidence.table.columns.len()).filter_map(weigh).min_by(|left, right| left.0.total_cmp(&right.0))?;
    let case = |(level, place): (&crate::model::Level, u32)| {
        let cells = evidence.rows().iter().map(|row| &row[id]).zip(0..);
        let cells: Vec<_> = cells.filter(|(_, row)| labels.levels[*row as usize] == place).collect();
        let Shape::Document(document) = nested_shape(&Subject::of(evidence.table, id), &cells, &evidence.parties)?
        else {
            return None;
        };
        Some((level.public()?, document))
    };
    Some(Rule::Documents { term, cases: labels.content.levels.iter().zip(0..).filter_map(case).collect() })
}

/// Only `tables` may be read.
pub fn find_references(
    evidence: &Evidence,
    id: ColumnId,
    tables: &[TableId],
    reader: &mut dyn RowSource,
) -> Result<Vec<JsonReference>> {
    let Some(paths) = paths(evidence, id) else { return Ok(Vec::new()) };
    let (table, documents, mut found) = (evidence.table, parsed(evidence, id), Vec::new());
    for path in paths {
        let leaf = |(json, row): &(Json, usize)| {
            member(json, &path)
                .filter(|own| own.is_string() || own.is_number())
                .map(|own| (Value::from_json_leaf(own).to_string(), *row))
        };
        let leaves: Vec<_> = documents.iter().filter_map(leaf).collect();
        let repeats = |column: &ColumnId| {
            let holds = |ours: usize, theirs: usize| {
                Some(leaves[ours].0 == evidence.value(*column, leaves[theirs].1).to_string())
            };
            (table.is_linked(*column) || table.is_unique(&[*column])) && Trial::passed(leaves.len(), holds).is_some()
        };
        let parent = infer::parent_of_member(evidence.schema, evidence.id, id, &path[path.len() - 1]);
        let to = match (
            (0..table.columns.len()).find(repeats),
            parent.filter(|own| *own != evidence.id && tables.contains(own)),
        ) {
            (Some(column), _) => Referent::Column(table.columns[column].name.clone()),
            (_, Some(parent)) if are_keys(evidence, parent, &leaves, reader)? => {
                Referent::Table(evidence.schema.tables[parent].name.clone())
            }
            _ => continue,
        };
        found.push(JsonReference { to, is_required: leaves.len() * 100 >= documents.len() * 99, path });
    }
    Ok(found)
}

fn are_keys(
    evidence: &Evidence,
    parent: TableId,
    leaves: &[(String, usize)],
    reader: &mut dyn RowSource,
) -> Result<bool> {
    let parent = &evidence.schema.tables[parent];
    let Some(key) = parent.primary_key().filter(|key| key.len() == 1) else { return Ok(false) };
    let distinct: BTreeSet<_> = leaves.iter().map(|(text, _)| &**text).collect();
    let keys: Vec<_> =
        distinct.iter().filter_map(|text| Some(vec![parent.columns[key[0]].ty.store(&Value::text(*text))?])).collect();
    let enough = keys.len() >= FEWEST_KEYS && keys.len() * 10 >= distinct.len() * 9;
    let Some(found) = enough.then(|| reader.matching(parent, &key, &keys, u64::MAX)).transpose()?.flatten() else {
        return Ok(false);
    };
    let there: HashSet<_> = found.rows.iter().map(|row| fingerprint([&row[key[0]]])).collect();
    Ok(keys[..found.keys].iter().filter(|own| there.contains(&fingerprint(*own))).count() * 10 >= found.keys * 9)
}

/// The ways to the members that the privacy filter has kept. None unless the column holds documents.
fn paths(evidence: &Evidence, id: ColumnId) -> Option<Vec<Path>> {
    fn below(document: &Document, above: &[Public<String>], found: &mut Vec<Path>) {
        for part in document.parts.iter().filter(|_| above.len() < DEEPEST) {
            let Part::Object { members, .. } = part else { continue };
            for member in members {
                let path = [above, std::slice::from_ref(&member.key)].concat();
                below(&member.value, &path, found);
                found.push(path);
            }
        }
    }
    let Shape::Document(document) = &evidence.observed[id].as_ref()?.content.rest else { return None };
    let mut found = Vec::new();
    below(document, &[], &mut found);
    Some(found)
}

/// Each with its row.
fn parsed(evidence: &Evidence, id: ColumnId) -> Vec<(Json, usize)> {
    let present = evidence.rows().iter().zip(0..).filter(|(row, _)| row[id].is_present());
    present.take(LOOKED_AT).filter_map(|(row, place)| Some((row[id].to_json()?, place))).collect()
}

fn member<'j>(json: &'j Json, path: &[Public<String>]) -> Option<&'j Json> {
    path.iter().try_fold(json, |json, key| json.get(&**key))
}
