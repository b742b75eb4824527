//! Whose each row is. A customer's address on seven invoices is still one person's.

use std::collections::{HashMap, HashSet};

use super::PrivacyFilter;
use crate::core::value::Value;

/// With fewer parents than this, such as a handful of shops, a key may mark groups rather than people.
const CROWD: usize = 30;

/// A value, and the sampled row that it is in.
pub type Cell<'a> = (&'a Value, u32);

pub struct Parties(Vec<Party>);

/// One way in which rows belong together.
pub struct Party {
    kind: PartyKind,
    /// The column that names the party, where no key is declared.
    column: Option<String>,
    /// For each row.
    ids: Vec<Option<u64>>,
    count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartyKind {
    /// A tenant or the like, which counts however few there are.
    Owner,
    Person,
    Unknown,
}

impl Parties {
    pub fn new(parties: impl Iterator<Item = Party>) -> Self {
        let has_repeats = |party: &Party| party.count < party.ids.iter().flatten().count();
        Self(parties.filter(|party| party.kind == PartyKind::Owner || has_repeats(party)).collect())
    }

    /// Counts every party that the column's values could belong to.
    pub fn filter(&self, column: &str, cells: &[Cell]) -> PrivacyFilter<'_> {
        self.counting(|party| {
            let is_candidate = party.kind == PartyKind::Person || PrivacyFilter::allows_count(party.count);
            party.column.as_deref() != Some(column)
                && (party.kind == PartyKind::Owner || party.count >= CROWD || is_candidate && party.determines(cells))
        })
    }

    /// Counts the owners, and the parties that are certainly people.
    pub fn people(&self) -> PrivacyFilter<'_> {
        self.counting(|party| party.kind == PartyKind::Owner || party.kind == PartyKind::Person && party.count >= CROWD)
    }

    /// Counts the owners, any crowd, and people however few they are.
    pub fn every_person(&self) -> PrivacyFilter<'_> {
        self.counting(|party| party.kind != PartyKind::Unknown || party.count >= CROWD)
    }

    pub fn owners(&self) -> PrivacyFilter<'_> {
        self.counting(|party| party.kind == PartyKind::Owner)
    }

    fn counting(&self, counts: impl Fn(&Party) -> bool) -> PrivacyFilter<'_> {
        PrivacyFilter(self.0.iter().filter(|party| counts(party)).collect())
    }
}

impl Party {
    pub fn new(kind: PartyKind, column: Option<String>, ids: Vec<Option<u64>>) -> Self {
        Self { kind, column, count: ids.iter().flatten().collect::<HashSet<_>>().len(), ids }
    }

    pub(super) fn is_owner(&self) -> bool {
        self.kind == PartyKind::Owner
    }

    /// Whether a column of the table itself, such as an email, tells whose each row is.
    pub(super) fn is_person(&self) -> bool {
        self.kind == PartyKind::Person && self.column.is_some()
    }

    /// A row that belongs to no one counts as a party of its own.
    pub(super) fn id(&self, row: u32) -> (bool, u64) {
        self.ids[row as usize].map_or((false, row.into()), |id| (true, id))
    }

    /// Whether one party's rows agree far more often than any two rows do.
    fn determines(&self, cells: &[Cell]) -> bool {
        let (mut last, mut repeats, mut agreeing) = (HashMap::new(), 0, 0);
        let present: Vec<_> = cells.iter().filter(|(value, _)| value.is_present()).collect();
        for (value, row) in &present {
            if let Some(earlier) = self.ids[*row as usize].and_then(|id| last.insert(id, *value)) {
                (repeats, agreeing) = (repeats + 1, agreeing + usize::from(earlier == *value));
            }
        }
        let by_chance = present.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
        repeats > 0 && agreeing * 10 >= repeats * 9 && by_chance * 10 < present.len() * 8
    }
}
