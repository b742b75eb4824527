//! One column that determines another, as a city does its country.

use std::collections::{HashMap, HashSet};

use super::Trial;
use crate::core::random::{ByFingerprint, fingerprint};
use crate::core::value::Row;
use crate::privacy::{PrivacyFilter, Public};

use crate::items;
use crate::learn::columns::Needs;
use crate::learn::evidence::{Evidence, key_hash};
use crate::learn::grow;
use crate::model::{Level, Rule, Shape};
use crate::schema::ColumnId;

const FEWEST_TWINS: usize = 20;
const SCREENED_TWINS: usize = 60;
/// Far beyond what the rows that share a code give by chance.
const STRONG: f32 = 10.0;

pub fn find(evidence: &Evidence, id: ColumnId, needs: &Needs, rules: &[Option<Rule>]) -> Option<Rule> {
    let (table, ours) = (evidence.table, evidence.observed[id].as_ref()?);
    // A made-up place already lies in its country, and a made-up person's parts already agree.
    if let Some(wider) = items::surroundings(table, id).into_iter().flatten().next() {
        return Some(pairs(evidence, id, wider, false))
            .filter(|pairs| !pairs.is_empty())
            .map(|pairs| Rule::Within { term: wider, pairs });
    }
    let is_place = |other: ColumnId| items::surroundings(table, other).contains(&Some(id));
    let is_person = items::choose(table, id).is_some_and(items::Item::is_of_the_person);
    let links = table
        .foreign_keys
        .iter()
        .filter(|key| key.tag.is_none() && !table.is_unique(&key.columns))
        .map(|key| key.columns.clone());
    // Points in a range seldom meet again, so only labels and common numbers can determine anything.
    let repeats = |other: &ColumnId| {
        let is_free = needs.allows(id, *other)
            && !is_place(*other)
            && !is_person
            && !matches!(rules[*other], Some(Rule::Totals { .. }));
        let theirs = evidence.observed[*other].as_ref().filter(|theirs| is_free && theirs.distinct >= ours.distinct);
        theirs.is_some_and(|theirs| theirs.content.share(|level| matches!(level, Level::Between(..))) < 0.01)
    };
    let mut columns: Vec<_> = (0..table.columns.len()).filter(repeats).collect();
    columns.sort_by_key(|other| evidence.observed[*other].as_ref().map(|theirs| theirs.distinct));
    let terms =
        columns.into_iter().map(|other| vec![other]).chain(links).find(|terms| determines(evidence, terms, &[id]))?;
    let pairs = if let [other] = terms[..] { pairs(evidence, other, id, true) } else { Vec::new() };
    Some(Rule::Follows { terms, pairs })
}

/// Whatever follows a made-up code can depend on nothing else. So where it depends on ancestors, the code follows it.
pub fn find_name(evidence: &Evidence, id: ColumnId, needs: &Needs, _: &[Option<Rule>]) -> Option<Rule> {
    let ours = evidence.observed[id].as_ref()?;
    let is_code = matches!(ours.content.rest, Shape::Codes { .. }) && ours.content.variety.is_some();
    let is_told = |other: &ColumnId| {
        let theirs = evidence.observed[*other].as_ref().filter(|_| is_code && needs.allows(id, *other));
        theirs.is_some_and(|theirs| theirs.content.share(|level| *level == Level::Other) < 0.5)
            && determines(evidence, &[id], &[*other])
    };
    let terms: Vec<_> = (0..evidence.table.columns.len()).filter(is_told).collect();
    let mut told = terms.iter().filter_map(|term| evidence.observed[*term].as_ref());
    let kinds: HashSet<_> =
        evidence.rows().iter().map(|row| fingerprint(terms.iter().map(|term| &row[*term]))).collect();
    let spread = (ours.distinct as f64 / kinds.len() as f64).round().max(1.0) as u32;
    told.any(|theirs| grow::strength(evidence, &theirs.target(), evidence.inherited()) > STRONG)
        .then_some(Rule::Names { terms, spread })
}

pub fn determines(evidence: &Evidence, given: &[ColumnId], dependent: &[ColumnId]) -> bool {
    if is_soon_refuted(evidence, given, dependent) {
        return false;
    }
    let (rows, mut last) = (evidence.rows(), HashMap::new());
    let twins: Vec<_> = rows
        .iter()
        .enumerate()
        .filter_map(|(place, row)| Some((place, last.insert(key_hash(row, given)?, place)?)))
        .collect();
    // Agreeing on NULL says nothing.
    let agree = |ours: usize, theirs: usize| {
        let [ours, theirs] = [twins[ours].0, twins[theirs].1].map(|row| key_hash(&rows[row], dependent));
        ours.or(theirs).map(|_| ours == theirs)
    };
    Trial::passed(twins.len(), agree).is_some_and(|trial| trial.rows >= FEWEST_TWINS)
}

/// Whether too many of the first few rows that repeat a value of `given` disagree.
fn is_soon_refuted(evidence: &Evidence, given: &[ColumnId], dependent: &[ColumnId]) -> bool {
    let mut last = ByFingerprint::default();
    let disagrees = |row: &Row| {
        let own = key_hash(row, dependent);
        let earlier = last.insert(key_hash(row, given)?, own)?;
        own.or(earlier).map(|_| own != earlier)
    };
    evidence
        .rows()
        .iter()
        .filter_map(disagrees)
        .take(SCREENED_TWINS)
        .filter(|own| *own)
        .nth(SCREENED_TWINS / 6)
        .is_some()
}

/// The named values of `first` with those of `second` that enough rows have beside them; only the commonest if `is_single`.
fn pairs(evidence: &Evidence, first: ColumnId, second: ColumnId, is_single: bool) -> Vec<(Public, Public)> {
    let (Some(first), Some(second)) = (&evidence.observed[first], &evidence.observed[second]) else {
        return Vec::new();
    };
    let mut seen: Vec<_> = (0..first.levels.len()).map(|row| (first.levels[row], second.levels[row], row)).collect();
    seen.sort_unstable();
    let mut runs: Vec<_> = seen.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)).collect();
    runs.sort_by_key(|run| (run[0].0, std::cmp::Reverse(run.len())));
    runs.dedup_by(|later, earlier| {
        later[0].0 == earlier[0].0
            && (is_single || !PrivacyFilter::allows_count(later.len()) || later.len() < earlier.len() / 50)
    });
    let owners = evidence.parties.owners();
    runs.retain(|run| owners.spans_parties(run.iter().map(|(.., row)| *row as u32)));
    let pair = |row: usize| {
        Some((first.level(row)?.public().filter(|value| value.is_present())?, second.level(row)?.public()?))
    };
    runs.into_iter().filter_map(|run| pair(run[0].2)).collect()
}
