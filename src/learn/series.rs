//! Each term's values across a sample, in the forms that trees and rules work on.

use std::collections::HashMap;

use rayon::prelude::*;

use super::evidence::{Evidence, key_hash};
use super::families::SizesByParent;
use crate::core::random::fingerprint;
use crate::core::value::Value;
use crate::model::Unit;
use crate::model::{
    Classes, ColumnModel, Content, Field, Histogram, Level, Scale, TableModel, Term, family_name, position,
};
use crate::privacy::{PrivacyFilter, Public};
use crate::schema::{ColumnId, TableId};

pub const MOST_CLASSES: usize = 128;
/// Terms of farther ancestors are left out beyond this many cells.
const MOST_CELLS: usize = 6_000_000;

pub struct Series {
    pub term: Term,
    pub relative: usize,
    /// None for the size of a family.
    pub column: Option<ColumnId>,
    /// For a quantity or a time, but never an identifier.
    pub scale: Option<Scale>,
    /// One for each row if there is a scale, with NaN for NULL.
    pub points: Vec<f64>,
    /// None if every row is in one class.
    pub input: Option<Input>,
    /// It can be read when its turn comes: the database does not compute it, and it does not wait for children.
    pub is_readable: bool,
    /// It is a parent's amount that waits only for other children than these, as an order's total does for a payment.
    pub is_total_of_others: bool,
    /// It is an ancestor's creation time.
    pub is_creation: bool,
}

/// What a tree may ask about. Its cuts and values are the model's own, and so have passed the privacy filter.
pub struct Input {
    pub classes: Classes,
    pub codes: Vec<u8>,
}

impl Series {
    pub fn all(evidence: &Evidence, learned: &HashMap<TableId, TableModel>) -> Vec<Self> {
        let columns = |relative: usize| {
            (0..evidence.schema.tables[evidence.relatives[relative].table].columns.len())
                .map(move |column| (relative, column))
        };
        let most = (MOST_CELLS / evidence.rows().len()).clamp(40, 300).max(evidence.table.columns.len() + 20);
        let cells: Vec<_> = (0..evidence.relatives.len()).flat_map(columns).take(most).collect();
        let of_column = |(relative, column)| {
            Self::of_column(evidence, relative, column, learned.get(&evidence.relatives[relative].table))
        };
        let mut all: Vec<_> = cells.into_par_iter().map(of_column).collect();
        all.extend((1..evidence.relatives.len()).filter_map(|relative| Self::of_siblings(evidence, relative, learned)));
        all
    }

    pub fn varies(&self) -> bool {
        let mut points = self.points.iter().filter(|point| !point.is_nan());
        self.input.is_some() || points.next().is_some_and(|first| points.any(|point| point != first))
    }

    /// `model` is None for the table that is being learned.
    fn of_column(evidence: &Evidence, index: usize, column: ColumnId, model: Option<&TableModel>) -> Self {
        let relative = &evidence.relatives[index];
        let table = &evidence.schema.tables[relative.table];
        let learned = model.and_then(|model| model.column(&table.columns[column].name));
        let observed = evidence.observed.get(column).and_then(Option::as_ref).filter(|_| model.is_none());
        let content =
            observed.map(|observed| &observed.content).or(learned.and_then(|learned| learned.content.as_ref()));
        let is_readable = table.columns[column].generated.is_none() && !learned.is_some_and(|learned| learned.is_late);
        let is_key = table.is_unique(&[column]);
        let listed = learned.and_then(|learned: &ColumnModel| learned.listed.as_ref());
        let is_surrogate =
            table.columns[column].sequence.is_some() || table.primary_key().is_some_and(|key| key == [column]);
        let scale = content
            .and_then(|content| content.scale)
            .filter(|scale| is_readable && (!is_surrogate || scale.unit.is_dated()));
        let values = || (0..relative.places.len()).map(|row| relative.value(row, column));
        let classes = match (content, listed) {
            (Some(content), _) if scale.is_some() => {
                cuts(content.levels.iter().filter_map(Level::span).map(|(low, _)| low).collect())
            }
            (_, Some(listed)) if is_key => common(listed, values(), &evidence.parties.owners()),
            (Some(content), _) if content.scale.is_none() => labels(content),
            _ => Classes::Values(Vec::new()),
        };
        let codes: Vec<u8> = match observed.filter(|_| index == 0 && scale.is_none()) {
            // Through the levels, since a stand-in is not the row's own value.
            Some(observed) => {
                let code = |level: &Level| level.value().map_or(1, |value| classes.of(value));
                let codes: Vec<_> = observed.content.levels.iter().map(code).collect();
                observed.levels.iter().map(|level| codes.get(*level as usize).copied().unwrap_or(1)).collect()
            }
            None => values().map(|value| classes.of(value)).collect(),
        };
        Self {
            term: Term { via: relative.via.clone(), field: Field::Column(table.columns[column].name.clone()) },
            relative: index,
            column: Some(column),
            scale,
            points: values().take_while(|_| scale.is_some()).map(|value| position(value).unwrap_or(f64::NAN)).collect(),
            input: Input::new(classes, codes).filter(|_| is_readable),
            is_readable,
            is_total_of_others: model.zip(learned).is_some_and(|(model, own)| {
                let family = |key| family_name(evidence.schema, evidence.table, key);
                let is_amount = content.and_then(|own| own.scale).is_some_and(|own| own.unit == Unit::Number);
                own.is_late && is_amount && matches!(relative.path[..], [key] if !model.waits_for(own, &family(key)))
            }),
            is_creation: model
                .and_then(|own| own.timeline.as_ref())
                .is_some_and(|own| own.column == table.columns[column].name),
        }
    }

    /// How many rows share each row's parent, which only a large part of the table shows.
    fn of_siblings(evidence: &Evidence, index: usize, learned: &HashMap<TableId, TableModel>) -> Option<Self> {
        let relative = &evidence.relatives[index];
        let factor = evidence.total as f64 / evidence.rows().len() as f64;
        let parent = learned
            .get(&relative.table)
            .filter(|parent| factor <= 4.0 && relative.path.len() == 1 && !parent.is_copied)?;
        let family =
            &parent.families[parent.family(&family_name(evidence.schema, evidence.table, relative.path[0]))?];
        let mut sizes = vec![0; relative.rows.len()];
        relative.places.iter().flatten().for_each(|place| sizes[*place as usize] += 1);
        let sizes = relative
            .places
            .iter()
            .map(|place| place.map(|place| 1 + (f64::from(sizes[place as usize] - 1) * factor).round() as u32));
        let mut series = Self::of_sizes(&family.name, &family.sizes, sizes);
        (series.term.via, series.relative) = (relative.via.clone(), index);
        Some(series)
    }

    /// How many rows of another table each row's parent has.
    pub fn of_other_family(
        evidence: &Evidence,
        index: usize,
        parent: &TableModel,
        family: &SizesByParent,
    ) -> Option<Self> {
        let (relative, odds) = (&evidence.relatives[index], &parent.families[parent.family(&family.family)?].sizes);
        let key = evidence.schema.tables[relative.table].primary_key()?;
        let size =
            |place: &Option<u32>| family.sizes.get(&key_hash(&relative.rows[(*place)? as usize], &key)?).copied();
        let sizes: Vec<_> = relative.places.iter().map(size).collect();
        let mut series = Self::of_sizes(&family.family, odds, sizes.iter().copied());
        (series.term.via, series.relative) = (relative.via.clone(), index);
        series.scale = Some(Scale { unit: Unit::Number, step: 1.0, offset: 0.0, places: 0 });
        series.points = sizes.iter().map(|size| size.map_or(f64::NAN, f64::from)).collect();
        Some(series)
    }

    pub fn of_sizes(family: &str, odds: &Histogram, sizes: impl Iterator<Item = Option<u32>>) -> Self {
        let classes = cuts(odds.counts().map(|(size, _)| size.into()).collect());
        let codes = sizes.map(|size| size.map_or(0, |size| classes.of(&Value::Int(size.into())))).collect();
        let term = Term { via: Vec::new(), field: Field::Children(family.into()) };
        let input = Input::new(classes, codes);
        Self {
            term,
            relative: 0,
            column: None,
            scale: None,
            points: Vec::new(),
            input,
            is_readable: true,
            is_total_of_others: false,
            is_creation: false,
        }
    }
}

impl Input {
    fn new(classes: Classes, codes: Vec<u8>) -> Option<Self> {
        codes.iter().any(|code| *code != codes[0]).then_some(Self { classes, codes })
    }
}

fn cuts(mut starts: Vec<f64>) -> Classes {
    starts.sort_by(f64::total_cmp);
    starts.dedup();
    let count = starts.len().min(MOST_CLASSES - 1);
    Classes::Cuts((1..count).map(|cut| starts[cut * starts.len() / count]).collect())
}

fn labels(content: &Content) -> Classes {
    let values = content.levels.iter().filter_map(Level::public).filter(|value| value.is_present());
    Classes::Values(values.take(MOST_CLASSES - 2).collect())
}

/// The listed values that enough rows refer to. That someone refers to a rarer one is not recorded.
fn common<'a>(listed: &[Public], values: impl Iterator<Item = &'a Value>, owners: &PrivacyFilter) -> Classes {
    let mut holders: HashMap<u64, Vec<u32>> = HashMap::new();
    values.zip(0..).for_each(|(value, row)| holders.entry(fingerprint([value])).or_default().push(row));
    let rows = |value: &Value| holders.get(&fingerprint([value])).map_or(&[][..], Vec::as_slice);
    let mut common: Vec<_> = listed
        .iter()
        .filter(|value| value.is_present() && owners.allows(rows(value).iter().copied()))
        .cloned()
        .collect();
    common.sort_by_cached_key(|value| std::cmp::Reverse(rows(value).len()));
    common.truncate(MOST_CLASSES - 2);
    Classes::Values(common)
}
