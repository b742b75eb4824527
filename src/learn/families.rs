//! The children of a table's sampled rows: how many each has, and on what that depends.

use std::collections::HashMap;
use std::sync::Arc;

use super::evidence::{Evidence, Relative, key_hash};
use super::grow::{self, Target};
use super::rules::Trial;
use super::series::Series;
use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::RowSource;
use crate::model::{Classes, ColumnModel, FamilyModel, Generation, Histogram, TermId, Test, family_name, link_name};
use crate::privacy::{Point, PrivacyFilter, Public, sorted};
use crate::schema::{ColumnId, ForeignKey, Table, TableId};

/// A sample of the children shows their parents' shares when it has this many for each parent.
const ENOUGH_PER_PARENT: u64 = 5;
const MOST_GENERATIONS: usize = 64;
const MOST_KINDS: usize = 20;

pub struct Families<'a> {
    pub name: String,
    pub link: String,
    pub child: &'a Table,
    pub key: &'a ForeignKey,
    pub rows: Arc<Vec<Row>>,
    /// For each of the sample's first rows, its children's places in `rows`. None if the families are not whole.
    pub members: Option<Vec<Vec<u32>>>,
    sizes: Vec<u32>,
    /// Before any was averaged.
    true_sizes: Vec<u32>,
}

/// What the parent's other children may depend on, as the seats of a subscription do on the number of users.
pub struct SizesByParent {
    pub family: String,
    /// By the hash of the parent's primary key.
    pub sizes: HashMap<u64, u32>,
}

/// A family's name, and its size for each of the sample's first rows.
pub struct Counts(String, Vec<u32>);

impl<'a> Families<'a> {
    /// None if the child table is empty, or if its families cannot be found cheaply.
    pub fn read(
        parents: &Evidence<'a>,
        child: TableId,
        key: &'a ForeignKey,
        reader: &mut dyn RowSource,
    ) -> Result<Option<Self>> {
        let (schema, child) = (parents.schema, &parents.schema.tables[child]);
        let keys: Vec<Row> =
            parents.rows().iter().map(|row| key.parent_columns.iter().map(|id| row[*id].clone()).collect()).collect();
        let (rows, covered, factor) = match reader.matching(child, &key.columns, &keys, parents.total)? {
            Some(found) => (found.rows, found.keys, None),
            None => match reader.sample(child)? {
                sample if (sample.rows.len() as u64) < ENOUGH_PER_PARENT * parents.total => return Ok(None),
                sample => (sample.rows.clone(), keys.len(), Some(sample.total as f64 / sample.rows.len() as f64)),
            },
        };
        let places: HashMap<_, _> = parents.rows()[..covered]
            .iter()
            .enumerate()
            .filter_map(|(place, row)| Some((key_hash(row, &key.parent_columns)?, place)))
            .collect();
        let mut members = vec![Vec::new(); covered];
        for (row, place) in rows.iter().zip(0..).filter(|(row, _)| key.applies_to(row)) {
            if let Some(parent) = key_hash(row, &key.columns).and_then(|hash| places.get(&hash)) {
                members[*parent].push(place);
            }
        }
        let true_sizes: Vec<_> =
            members.iter().map(|own| (own.len() as f64 * factor.unwrap_or(1.0)).round() as u32).collect();
        let sizes: Vec<_> = true_sizes.iter().map(|size| rounded(f64::from(*size))).collect();
        let (name, link) = (family_name(schema, child, key), link_name(schema, child, key));
        let members = factor.is_none().then_some(members);
        Ok(sizes.iter().any(|size| *size > 0).then_some(Self {
            name,
            link,
            child,
            key,
            rows,
            members,
            sizes,
            true_sizes,
        }))
    }

    /// A size that few owners have, such as the largest tenant's, gives way to the mean of a group around it.
    pub fn average_rare_sizes(&mut self, owners: &PrivacyFilter) {
        let largest_first = sorted(
            self.sizes.iter().zip(0..).filter(|(size, _)| **size > 0).map(|(size, row)| (-f64::from(*size), row)),
        );
        for group in owners.smallest_groups(&largest_first) {
            // A size that a group shares by itself lends only as many rows as the rarer ones need.
            let is_group = |points: &[Point]| owners.allows(points.iter().map(|(_, row)| *row));
            let tied = group.chunk_by(|left, right| left.0 == right.0).next_back().unwrap_or_default();
            let ends: Vec<_> = (group.len() - tied.len()..=group.len()).collect();
            let enough = ends.get(ends.partition_point(|end| !is_group(&group[..*end]))).filter(|_| is_group(tied));
            let group = &group[..enough.copied().unwrap_or(group.len())];
            let mean = rounded(-group.iter().map(|(size, _)| size).sum::<f64>() / group.len() as f64);
            group.iter().for_each(|(_, row)| self.sizes[*row as usize] = mean);
        }
    }

    /// None unless each of the parents was sampled and has a primary key.
    pub fn by_parent(&self, parents: &Evidence) -> Option<SizesByParent> {
        let key = parents.table.primary_key().filter(|_| self.true_sizes.len() as u64 == parents.total)?;
        let sizes =
            parents.rows().iter().zip(&self.true_sizes).filter_map(|(row, size)| Some((key_hash(row, &key)?, *size)));
        Some(SizesByParent { family: self.name.clone(), sizes: sizes.collect() })
    }

    pub fn counts(self) -> Counts {
        Counts(self.name, self.sizes)
    }
}

/// To two digits.
fn rounded(size: f64) -> u32 {
    let unit = 10_f64.powi((size.max(10.0).log10() as i32) - 1);
    ((size / unit).round() * unit) as u32
}

/// Each family's size given the row's columns, its ancestors', and the sizes before it.
pub fn learn(evidence: &mut Evidence, columns: &[(ColumnId, ColumnModel)], counted: Vec<Counts>) -> Vec<FamilyModel> {
    let own = columns.iter().filter(|(_, column)| !column.is_late).map(|(id, _)| *id);
    let own: Vec<_> = own.collect();
    let is_other_table = |term: &TermId| evidence.relatives[evidence.series[*term].relative].table != evidence.id;
    let inherited: Vec<_> = evidence.inherited().filter(is_other_table).collect();
    let mut terms = [own, inherited].concat();
    let learn_family = |Counts(name, mut sizes): Counts| {
        tidy(&mut sizes);
        let odds: Histogram = sizes.iter().copied().collect();
        let tree = grow::tree(evidence, &Target { outcomes: &sizes, first_ordered: 0 }, terms.iter().copied());
        let columns = terms.iter().filter(|term| evidence.series[**term].column.is_some());
        let barren = columns.filter_map(|term| Some((*term, barren(evidence, *term, &sizes)?))).take(4).collect();
        terms.push(evidence.series.len());
        evidence.series.push(Series::of_sizes(&name, &odds, sizes.into_iter().map(Some)));
        FamilyModel { name, sizes: odds, tree, barren }
    };
    counted.into_iter().map(learn_family).collect()
}

/// Makes a rule of what nearly holds: every parent has a child, or none has two.
fn tidy(sizes: &mut [u32]) {
    let count = |test: fn(u32) -> bool| sizes.iter().filter(|size| test(**size)).count();
    let (childless, several, parents) = (count(|size| size == 0), count(|size| size > 1), sizes.len());
    let with_children = parents - childless;
    let is_single =
        Trial { rows: with_children, broken: several, broken_by_chance: with_children.pow(2) / (2 * parents) }
            .is_rule();
    let (least, most) = (u32::from(childless * 100 <= parents), if is_single { 1 } else { u32::MAX });
    sizes.iter_mut().for_each(|size| *size = (*size).clamp(least, most));
}

/// The kinds of parent that have no children, as draft orders have no shipments.
fn barren(evidence: &Evidence, term: TermId, sizes: &[u32]) -> Option<Test> {
    let input = evidence.series[term].input.as_ref()?;
    let fertile = sizes.iter().filter(|size| **size > 0).count();
    let is_barren = |is_kind: &dyn Fn(u8) -> bool| {
        let own = || input.codes.iter().zip(sizes).filter(|(code, _)| is_kind(**code));
        let (rows, broken) = (own().count(), own().filter(|(_, size)| **size > 0).count());
        broken * 100 <= fertile && Trial { rows, broken, broken_by_chance: rows * fertile / sizes.len() }.is_rule()
    };
    let named = match &input.classes {
        Classes::Values(values) if values.len() <= MOST_KINDS => &values[..],
        _ => &[],
    };
    let kinds = named.iter().zip(2..).chain([(&Public::NULL, 0)]);
    let kinds = kinds.filter(|(_, class)| is_barren(&|code| code == *class));
    let kinds: Vec<_> = kinds.map(|(value, _)| value.clone()).collect();
    if kinds.is_empty() { is_barren(&|code| code > 0).then_some(Test::Present) } else { Some(Test::Among(kinds)) }
}

/// The depth and branching of a table that refers to itself. Empty if its rows form no shallow forest.
pub fn generations(evidence: &Evidence, families: &Families, reader: &mut dyn RowSource) -> Result<Vec<Generation>> {
    let (key, rows) = (families.key, families.sizes.len());
    let own = &evidence.relatives[0];
    let places = own.places[..rows].to_vec();
    let mut ancestors = Some(Relative { places, ..Relative::own(own.table, own.rows.clone()) });
    let mut generations = Vec::new();
    while let Some(current) = ancestors.take().filter(|current| current.places.iter().any(Option::is_some)) {
        if generations.len() == MOST_GENERATIONS || evidence.table.requires(key) {
            return Ok(Vec::new());
        }
        ancestors = current.parents(evidence.schema, key, reader)?;
        let ends_here = |row: &usize| {
            current.places[*row].is_some() && ancestors.as_ref().is_none_or(|next| next.places[*row].is_none())
        };
        let sizes: Histogram = (0..rows).filter(ends_here).map(|row| families.sizes[row]).collect();
        generations.push(Generation { rows: sizes.total().into(), sizes });
    }
    Ok(generations)
}
