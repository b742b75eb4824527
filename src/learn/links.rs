//! Each foreign key given the parents that are chosen before it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::evidence::{Evidence, Relative, key_hash};
use super::grow::{self, LEFT_OUT, Target};
use super::rules::{Trial, bounds, determination};
use super::timeline::Creation;
use crate::core::value::Row;
use crate::model::{Affinity, Bound, Classes, Generation, LARGEST_LOOKUP, LinkModel, LinkRule, TermId, link_name};
use crate::privacy::{PrivacyFilter, Public};
use crate::schema::names::{squashed, subject};
use crate::schema::{ForeignKey, TableId, graph};

const MOST_CONDITIONS: usize = 6;

/// What is known of a table before its links are learned.
pub struct Hints<'h, 'a> {
    pub generations: Option<(&'a ForeignKey, Vec<Generation>)>,
    /// The rows under it follow one another, so it must come first.
    pub owner: Option<&'a ForeignKey>,
    pub creation: Option<&'h Creation<'a>>,
    pub tenants: Option<TableId>,
}

/// In the order in which parents are chosen. Also returns the first one's key.
pub fn learn<'a>(evidence: &Evidence<'a>, hints: Hints<'_, 'a>) -> (Vec<LinkModel>, Option<&'a ForeignKey>) {
    let (schema, table) = (evidence.schema, evidence.table);
    let Hints { generations, owner, creation, tenants } = hints;
    let (layered, generations) = generations.filter(|(_, generations)| !generations.is_empty()).unzip();
    let others: Vec<_> =
        table.foreign_keys.iter().map(|key| key.parent).filter(|parent| *parent != evidence.id).collect();
    let is_in_cycle = graph::with_parents(schema, &others, usize::MAX).contains(&evidence.id);
    // Replies come in the order of time with all other rows, and not level by level.
    let (nested, is_threaded) = (layered, |key: &ForeignKey| creation.is_some_and(|own| own.orders(key)));
    let layered = layered.filter(|key| others.is_empty() || is_in_cycle || !is_threaded(key));
    let is_layered = |key: &ForeignKey| layered.is_some_and(|layered| layered.id == key.id);
    let primary = table.primary_key().unwrap_or_default();
    let ancestors = |key: &ForeignKey| -> Vec<TableId> {
        let beyond =
            evidence.relatives.iter().filter(|relative| relative.path.len() > 1 && relative.path[0].id == key.id);
        beyond.map(|relative| relative.table).collect()
    };
    let mut keys: Vec<_> = table.foreign_keys.iter().collect();
    // A parent that has the row's other parents for its own ancestors says the most, and a lookup the least.
    keys.sort_by_cached_key(|key| {
        let implied = table
            .foreign_keys
            .iter()
            .filter(|other| other.parent != key.parent && ancestors(key).contains(&other.parent))
            .count();
        let is_namesake =
            squashed(&table.name.name).starts_with(&subject(&schema.tables[key.parent].name.name).concat());
        let place_in_primary = primary.iter().position(|column| key.columns.contains(column)).unwrap_or(usize::MAX);
        let is_last = key.tag.is_some() || key.parent == evidence.id;
        let (is_lookup, width) = (schema.is_vocabulary(key.parent), key.columns.len());
        (!is_layered(key), is_last, is_lookup, Reverse(width), Reverse(implied), !is_namesake, place_in_primary)
    });
    let is_always_set = |key: &&ForeignKey| {
        key.tag.is_none()
            && key.parent != evidence.id
            && evidence.rows().iter().all(|row| key_hash(row, &key.columns).is_some())
    };
    let required: Vec<_> = keys.iter().copied().filter(is_always_set).collect();
    let lead = owner.or_else(|| Some(required[creation?.nearest_parent(&required)?])).filter(|_| layered.is_none());
    keys.sort_by_key(|key| lead.is_none_or(|lead| lead.id != key.id));
    let context =
        Context { creation, tenant: tenants.and_then(|id| evidence.relatives.iter().find(|own| own.table == id)) };
    let learn_all = |keys: &[&ForeignKey]| -> Vec<_> {
        (0..keys.len()).into_par_iter().map(|place| link(evidence, context, keys[place], &keys[..place])).collect()
    };
    let mut links = learn_all(&keys);
    // Many a river has no lake, but a lake names its river. So the parent that names the other is chosen first.
    let names_earlier = |(place, link): (usize, &LinkModel)| {
        let LinkRule::Matches { theirs, ours } = link.rule.as_ref()? else { return None };
        let named = keys[..place].iter().position(|key| key.columns == [*ours])?;
        let is_movable = (named > 0 || (layered.is_none() && lead.is_none())) && is_always_set(&keys[place]);
        (is_movable && evidence.series[*theirs].column != Some(keys[place].parent_columns[0])).then_some(named..=place)
    };
    if let Some(places) = links.iter().enumerate().find_map(names_earlier) {
        keys[places].rotate_right(1);
        links = learn_all(&keys);
    }
    if let Some((place, generations)) =
        keys.iter().position(|key| nested.is_some_and(|own| own.id == key.id)).zip(generations)
    {
        links[place].generations = generations;
    }
    (links, keys.first().copied())
}

/// What the layout sees to by itself, so that no link needs a rule for it.
#[derive(Clone, Copy)]
struct Context<'c> {
    creation: Option<&'c Creation<'c>>,
    tenant: Option<&'c Relative<'c>>,
}

fn link(evidence: &Evidence, context: Context, key: &ForeignKey, before: &[&ForeignKey]) -> LinkModel {
    let (table, parent, rows) = (evidence.table, &evidence.schema.tables[key.parent], evidence.rows());

    let linked = rows.iter().filter(|row| key.applies_to(row) && key_hash(row, &key.columns).is_some()).count();
    let readable = evidence.inherited().filter(|term| evidence.series[*term].is_readable);
    let via = |keys: &[&ForeignKey]| {
        Vec::from_iter(readable.clone().filter(|term| keys.iter().any(|key| evidence.is_via(*term, key))))
    };
    let earlier_columns =
        before.iter().filter(|other| other.tag.is_none()).flat_map(|other| other.columns.iter().copied());
    let (theirs, ours) = (via(&[key]), earlier_columns.chain(via(before)).collect::<Vec<_>>());
    let is_free = key.tag.is_none()
        && before.iter().all(|other| other.columns.iter().all(|column| !key.columns.contains(column)));
    let is_timed = context.creation.is_some_and(|creation| creation.follows(key));
    let is_left_open = |term: &TermId| {
        let series = &evidence.series[*term];
        let is_tenants = context.tenant.is_some_and(|tenant| tenant.table == evidence.relatives[series.relative].table);
        !(is_tenants || is_timed && series.scale.is_some_and(|scale| scale.unit.is_moment()))
    };
    let liked: Vec<_> = theirs.iter().copied().filter(is_left_open).collect();
    let rule = matches(evidence, context, key, &theirs, &ours).or_else(|| {
        let deciding = before
            .iter()
            .find(|other| other.tag.is_none() && determination::determines(evidence, &other.columns, &key.columns))?;
        Some(LinkRule::Follows(deciding.columns.clone()))
    });
    LinkModel {
        name: link_name(evidence.schema, table, key),
        columns: table.column_names(&key.columns),
        parent: parent.name.clone(),
        parent_columns: parent.column_names(&key.parent_columns),
        is_inferred: key.is_inferred,
        tag: key.tag.as_ref().map(|(column, label)| (table.columns[*column].name.clone(), label.clone())),
        nulls: PrivacyFilter::allows_count(rows.len()).then(|| 1.0 - linked as f64 / rows.len() as f64),
        by_key: by_key(evidence, key),
        affinity: (is_free && rule.is_none() && key.parent != evidence.id)
            .then(|| affinity(evidence, key, &liked, &ours))
            .flatten(),
        rule: rule.filter(|_| is_free),
        conditions: conditions(evidence, &theirs, &ours),
        generations: Vec::new(),
    }
}

/// Two terms that name the same ancestor, or that are called the same, and agree.
fn matches(
    evidence: &Evidence,
    context: Context,
    key: &ForeignKey,
    theirs: &[TermId],
    ours: &[TermId],
) -> Option<LinkRule> {
    let meaning = |term: TermId| {
        let series = &evidence.series[term];
        let (id, column) = (evidence.relatives[series.relative].table, series.column?);
        let table = &evidence.schema.tables[id];
        let referenced = table
            .foreign_keys
            .iter()
            .find(|key| key.columns == [column])
            .map(|key| (key.parent, key.parent_columns[0]));
        Some((referenced.unwrap_or((id, column)), squashed(&table.columns[column].name), series.scale.is_none()))
    };
    let is_own_key = |term: &TermId| {
        evidence.series[*term].term.via.len() == 1
            && key.parent_columns.len() == 1
            && evidence.series[*term].column == Some(key.parent_columns[0])
    };
    let mut theirs = theirs.to_vec();
    theirs.sort_by_key(|term| !is_own_key(term));
    let (theirs, ours) = (
        theirs.iter().filter_map(|term| Some((*term, meaning(*term)?))),
        ours.iter().filter_map(|term| Some((*term, meaning(*term)?))).collect::<Vec<_>>(),
    );
    // Rows of one tenant agree on much, so a stranger must be of the same.
    let tenant = |row: usize| context.tenant.and_then(|tenant| tenant.places[row]);
    let mut rows: Vec<_> = (0..evidence.rows().len()).collect();
    rows.sort_by_key(|row| tenant(*row));
    let agree = |theirs: TermId, ours: TermId| {
        let holds = |one: usize, other: usize| {
            let (one, other) = Some((rows[one], rows[other])).filter(|(one, other)| tenant(*one) == tenant(*other))?;
            let (one, other) = (evidence.value(theirs, one), evidence.value(ours, other));
            (one.is_present() && other.is_present()).then(|| one.is_same(other))
        };
        Trial::passed(evidence.rows().len(), holds).is_some()
    };
    let mut alike = theirs.flat_map(|(theirs, one)| {
        ours.iter()
            .filter(move |(_, other)| one.0 == other.0 || (one.1 == other.1 && one.2 && one.1 != "id"))
            .map(move |(ours, _)| (theirs, *ours))
    });
    alike.find(|(theirs, ours)| agree(*theirs, *ours)).map(|(theirs, ours)| LinkRule::Matches { theirs, ours })
}

/// The parent's one term that the earlier parents say most about.
fn affinity(evidence: &Evidence, key: &ForeignKey, theirs: &[TermId], ours: &[TermId]) -> Option<Affinity> {
    let parents = &evidence.relatives[evidence.series[*theirs.first().filter(|_| !ours.is_empty())?].relative];
    let anything = Classes::Values(Vec::new());
    let outcomes = |term: TermId| {
        let input = evidence.series[term].input.as_ref();
        let outcome = |(place, row): (usize, &Row)| match (key_hash(row, &key.columns), parents.places[place]) {
            (None, _) => 0,
            (_, None) => LEFT_OUT,
            _ => 1 + input.map_or(1, |input| u32::from(input.codes[place])),
        };
        let classes = input.map_or(&anything, |input| &input.classes);
        (
            evidence.rows().iter().enumerate().map(outcome).collect::<Vec<_>>(),
            if let Classes::Cuts(_) = classes { 2 } else { LEFT_OUT },
            classes,
        )
    };
    let strength = |term: &TermId| {
        let (outcomes, first_ordered, _) = outcomes(*term);
        (grow::strength(evidence, &Target { outcomes: &outcomes, first_ordered }, ours.iter().copied()), *term)
    };
    let is_candidate = |term: &&TermId| **term == theirs[0] || evidence.series[**term].input.is_some();
    let strong = theirs.iter().filter(is_candidate).map(strength).filter(|(strength, _)| *strength > 2.0);
    let (_, term) = strong.min_by(|left, right| right.0.total_cmp(&left.0))?;
    let (outcomes, first_ordered, classes) = outcomes(term);
    let tree = grow::tree(evidence, &Target { outcomes: &outcomes, first_ordered }, ours.iter().copied())?;
    Some(Affinity { term, classes: classes.clone(), tree })
}

/// Times of the parent that come before or after those of an earlier parent, and numbers of two parents in one table.
fn conditions(evidence: &Evidence, theirs: &[TermId], ours: &[TermId]) -> Vec<(TermId, Bound)> {
    let is_dated = |term: &TermId| evidence.series[*term].scale.is_some_and(|scale| scale.unit.is_dated());
    let parents_number = |term: TermId| {
        let series = &evidence.series[term];
        series
            .scale
            .filter(|_| series.term.via.len() == 1)
            .and(series.column)
            .map(|own| (evidence.relatives[series.relative].table, own))
    };
    let is_comparable = |(theirs, ours): &(TermId, TermId)| {
        is_dated(theirs) && is_dated(ours)
            || parents_number(*theirs).is_some_and(|own| parents_number(*ours) == Some(own))
    };
    let pairs = theirs.iter().flat_map(|theirs| ours.iter().map(move |ours| (*theirs, *ours))).filter(is_comparable);
    let mut found: Vec<_> =
        pairs.filter_map(|(theirs, ours)| Some((theirs, bounds::ordered(evidence, theirs, ours)?))).collect();
    found.sort_by_key(|(_, (_, trial))| (trial.broken > 0, Reverse(trial.broken_by_chance)));
    found.into_iter().take(MOST_CONDITIONS).map(|(term, (bound, _))| (term, bound)).collect()
}

/// The lookup rows that enough children share. That someone refers to a rarer one is not recorded.
fn by_key(evidence: &Evidence, key: &ForeignKey) -> Vec<(Vec<Public>, f64)> {
    let mut families: BTreeMap<u64, (Row, Vec<u32>)> = BTreeMap::new();
    for (row, place) in
        evidence.rows().iter().zip(0..).filter(|_| evidence.schema.is_vocabulary(key.parent) && key.tag.is_none())
    {
        if let Some(hash) = key_hash(row, &key.columns) {
            families
                .entry(hash)
                .or_insert_with(|| (key.columns.iter().map(|id| row[*id].clone()).collect(), Vec::new()))
                .1
                .push(place);
        }
    }
    let keep = |(place, id): (usize, &usize)| {
        let values: Vec<_> = families.values().map(|(parent, _)| &parent[place]).collect();
        PrivacyFilter::keep_lookup(&evidence.schema.tables[key.parent], *id, None, &values)
    };
    let columns: Option<Vec<_>> = key.parent_columns.iter().enumerate().map(keep).collect();
    let Some(columns) = columns.filter(|_| families.len() as u64 <= LARGEST_LOOKUP) else { return Vec::new() };
    let (owners, total) = (evidence.parties.owners(), families.values().map(|(_, rows)| rows.len()).sum::<usize>());
    let shared = families.values().enumerate().filter(|(_, (_, rows))| owners.allows(rows.iter().copied()));
    let key = |place: usize| columns.iter().map(|column| column[place].clone()).collect();
    shared.map(|(place, (_, rows))| (key(place), rows.len() as f64 / total as f64)).collect()
}
