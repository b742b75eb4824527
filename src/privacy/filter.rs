//! The privacy filter: a value passes if it is of a harmless kind, and enough different people share it.

use std::collections::HashSet;
use std::fmt::Display;

use super::{ColumnPolicy, Party, Public, policy};
use crate::core::value::Value;
use crate::items::Item;
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, Table};

/// The fewest rows, people and owners that anything is learned from. So many are a group.
pub(super) const GROUP: usize = 5;
const CROWD: usize = 100;

/// Holds the parties that a group must span. Rows are given by their places in the sample.
pub struct PrivacyFilter<'a>(pub(super) Vec<&'a Party>);

impl PrivacyFilter<'_> {
    pub fn keep(&self, policy: &ColumnPolicy, value: &Value, rows: &[u32]) -> Option<Public> {
        let is_shared = policy.subject.marks.is_public || self.allows(rows.iter().copied());
        let is_harmless = || policy.may_keep(value) || (policy.may_be_category(value) && self.is_crowd(policy, rows));
        (is_shared && is_harmless()).then(|| Public(value.clone()))
    }

    /// Whether so many have a label that it can hardly be anyone's name, in whatever language it is.
    fn is_crowd(&self, policy: &ColumnPolicy, rows: &[u32]) -> bool {
        let count = |party: &&Party| rows.iter().map(|row| party.id(*row)).collect::<HashSet<_>>().len();
        // Each row of a table of people is one of them, however few parents they have.
        let is_counted = |party: &&&Party| {
            if super::describes_people(policy.subject.table) { party.is_person() } else { !party.is_owner() }
        };
        self.0.iter().filter(is_counted).map(count).max().unwrap_or(rows.len()) >= CROWD
    }

    /// `codes` different codes start with the prefix.
    pub fn keep_prefix(
        &self,
        policy: &ColumnPolicy,
        prefix: &str,
        codes: usize,
        rows: impl Rows,
    ) -> Option<Public<String>> {
        (codes >= GROUP && self.allows(rows) && policy.may_keep_prefix(prefix)).then(|| Public(prefix.into()))
    }

    pub fn keep_json_key(&self, key: &str, rows: impl Rows) -> Option<Public<String>> {
        (self.allows(rows) && policy::may_keep_key(key)).then(|| Public(key.into()))
    }

    /// One column of a lookup table, whose rows are no one's.
    pub fn keep_lookup(table: &Table, id: ColumnId, item: Option<&Item>, values: &[&Value]) -> Option<Vec<Public>> {
        policy::may_list(table, id, item, values).then(|| values.iter().map(|own| Public((*own).clone())).collect())
    }

    /// A migration table is copied whole, but for the name of whoever ran a migration and for text that is marked personal.
    pub fn keep_migration(table: &Table, id: ColumnId, value: &Value) -> Public {
        let names_someone = words(&table.columns[id].name).last().is_some_and(|word| among(word, "by lockedby"));
        let is_hidden = names_someone || table.columns[id].marks.is_personal;
        Public(if is_hidden && value.as_str().is_some() { Value::text("seedbed") } else { value.clone() })
    }

    /// Whether the rows are a group.
    pub fn allows(&self, rows: impl Rows) -> bool {
        self.count(rows) >= GROUP
    }

    /// Whether a statistic may be taken of so many things in these rows. One row may hold many, as an array does.
    pub fn allows_statistic(&self, things: usize, rows: impl Rows) -> bool {
        things >= GROUP && self.spans_parties(rows)
    }

    /// Whether the rows are a group, or belong to no party at all.
    pub fn spans_parties(&self, rows: impl Rows) -> bool {
        self.0.is_empty() || self.allows(rows)
    }

    /// Whether so many rows are a group, where each is someone else's.
    pub fn allows_count(rows: usize) -> bool {
        rows >= GROUP
    }

    /// How many parties the rows belong to, counted no further than a group.
    pub fn count(&self, rows: impl Rows) -> usize {
        let distinct = |id: &dyn Fn(u32) -> (bool, u64)| {
            let (mut seen, mut ids) = (Vec::new(), rows.clone().map(id));
            while let Some(id) = ids.next().filter(|_| seen.len() < GROUP) {
                seen.extend((!seen.contains(&id)).then_some(id));
            }
            seen.len()
        };
        let by_party = self.0.iter().map(|party| distinct(&|row| party.id(row)));
        by_party.fold(distinct(&|row| (false, row.into())), usize::min)
    }

    /// One filter for each of its parties.
    pub fn each(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|party| Self(vec![party]))
    }

    /// The warning for a source with only `count` of an owner.
    pub fn too_few_owners(owner: impl Display, count: usize) -> Option<String> {
        (1..GROUP).contains(&count).then(|| format!(
            "the rows under {owner} belong to only {count}, and a value must be shared by {GROUP} to be kept, so theirs \
             are made up. If they are not customers with secrets of their own, put owner = false in the profile"
        ))
    }
}

pub trait Rows: Iterator<Item = u32> + Clone {}

impl<T: Iterator<Item = u32> + Clone> Rows for T {}
