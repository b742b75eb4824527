//! References that nobody declared, guessed from names and types.

use std::cmp::Reverse;

use super::names::{among, squashed, subject, words};
use super::{ColumnId, Expr, ForeignKey, Schema, Table, TableId, Type};
use crate::core::value::Value;

/// How many tables an unconstrained `*_type` column is made to point at.
const GUESSED_PARENTS: usize = 3;
const UUID_LENGTH: usize = 36;
const ACTORS: &str = "author creator assignee assigned_to reporter reviewer approver uploader";

/// Every guess, with the table that it belongs to. `known_labels` gives the values seen in a column.
pub fn references(
    schema: &Schema,
    known_labels: &mut dyn FnMut(TableId, ColumnId) -> Vec<String>,
) -> Vec<(TableId, ForeignKey)> {
    let guesser = Guesser::new(schema);
    let (mut keys, mut polymorphic) = (Vec::new(), Vec::new());
    for (id, table) in
        schema.tables.iter().enumerate().filter(|(_, table)| !table.is_foreign && !table.is_migration_table())
    {
        for column in (0..table.columns.len()).filter(|column| may_refer(table, *column)) {
            let mut name = words(&table.columns[column].name);
            // `approved_by` is `approved_by_id`. As text, it is more often a name.
            let is_actor = name.join("_").ends_with("ed_by") && !table.columns[column].ty.is_text();
            name.extend(is_actor.then(|| "id".into()));
            let Some((_, stem)) = name.split_last().filter(|(last, stem)| *last == "id" && !stem.is_empty()) else {
                continue;
            };
            let by_name = |stem: &[String]| guesser.parent_by_name(id, column, stem);
            match (tag_column(table, stem), by_name(stem).or_else(|| by_name(&direction_first(table, stem)?))) {
                (_, Some(parent)) => keys.extend(guesser.key(id, column, parent, None)),
                (Some(tag), None) => polymorphic.push((id, column, tag)),
                (None, None) => keys
                    .extend(guesser.parent_by_role(id, stem).and_then(|parent| guesser.key(id, column, parent, None))),
            }
        }
    }
    let popularity = |parent: TableId| {
        schema.referrers(parent).count() + keys.iter().filter(|(_, key)| key.parent == parent).count()
    };
    let mut popular: Vec<_> =
        (0..schema.tables.len()).filter(|parent| !polymorphic.is_empty() && popularity(*parent) > 0).collect();
    popular.sort_by_cached_key(|parent| Reverse(popularity(*parent)));
    for (id, column, tag) in polymorphic {
        let table = &schema.tables[id];
        let labels = Some(declared_labels(table, tag))
            .filter(|labels| !labels.is_empty())
            .unwrap_or_else(|| known_labels(id, tag));
        let tagged = |parent, label: String| {
            table.columns[tag].ty.store(&Value::text(&*label))?;
            guesser.key(id, column, parent, Some((tag, label)))
        };
        if labels.is_empty() {
            let candidates = popular.iter().filter(|parent| **parent != id);
            keys.extend(
                candidates
                    .filter_map(|parent| tagged(*parent, class_name(&guesser.subjects[*parent])))
                    .take(GUESSED_PARENTS),
            );
        }
        keys.extend(labels.into_iter().filter_map(|label| tagged(guesser.table_by_label(&label)?, label)));
    }
    keys
}

/// The table that a member of the documents in a column seems to hold a key of, as `ticket_id` or `ticketId` does.
pub fn parent_of_member(schema: &Schema, child: TableId, column: ColumnId, member: &str) -> Option<TableId> {
    let name = words(member);
    let (_, stem) = name.split_last().filter(|(last, stem)| *last == "id" && !stem.is_empty())?;
    Guesser::new(schema).parent_by_name(child, column, stem)
}

struct Guesser<'a> {
    schema: &'a Schema,
    subjects: Vec<Vec<String>>,
}

impl<'a> Guesser<'a> {
    fn new(schema: &'a Schema) -> Self {
        Self { schema, subjects: schema.tables.iter().map(|table| subject(&table.name.name)).collect() }
    }

    /// `reviewer_user_id` names `users`; `user_id` also names `auth_user`, if no other table ends that way.
    fn parent_by_name(&self, child: TableId, column: ColumnId, stem: &[String]) -> Option<TableId> {
        if stem == ["parent"] && tag_column(&self.schema.tables[child], stem).is_none() {
            return Some(child);
        }
        let schema_of = |id: TableId| &self.schema.tables[id].name.schema;
        let is_own_key = |id: TableId| {
            id == child && (stem.len() <= self.subjects[id].len() || self.schema.tables[id].is_unique(&[column]))
        };
        let usable = || {
            (0..self.subjects.len()).filter(|id| !self.subjects[*id].is_empty() && schema_of(*id) == schema_of(child))
        };
        // Some frameworks name a key after its table as it stands, as in `users_id`.
        let singular = subject(&stem.join("_"));
        let named = usable().filter(|id| {
            stem.ends_with(&self.subjects[*id])
                || singular == self.subjects[*id]
                || stem.concat() == self.subjects[*id].concat()
        });
        let prefixed: Vec<_> = usable()
            .filter(|id| self.subjects[*id].len() == stem.len() + 1 && self.subjects[*id].ends_with(stem))
            .collect();
        let shares_prefix = |id: &TableId| self.subjects[*id].first() == self.subjects[child].first();
        let sibling =
            prefixed.iter().copied().find(shares_prefix).or(prefixed.first().copied().filter(|_| prefixed.len() == 1));
        let is_foreign_system =
            stem.len() > 1 && among(&stem[0], "external remote stripe github google legacy provider");
        named.max_by_key(|id| self.subjects[*id].len()).or(sibling).filter(|id| !is_own_key(*id) && !is_foreign_system)
    }

    /// `author_id` is a user's key, and `ancestor_id` in `tag_hierarchies` is a tag's.
    fn parent_by_role(&self, child: TableId, stem: &[String]) -> Option<TableId> {
        let (role, own) = (stem.join("_"), &self.subjects[child]);
        let wanted = match &own[..] {
            [tree @ .., _] if among(&role, "ancestor descendant") => tree.to_vec(),
            _ if among(&role, ACTORS) || role.ends_with("ed_by") => vec!["user".into()],
            _ => return None,
        };
        let schema_of = |id: TableId| &self.schema.tables[id].name.schema;
        (0..self.subjects.len()).find(|id| self.subjects[*id] == wanted && schema_of(*id) == schema_of(child))
    }

    /// The table of a class name such as `Post`, `App\Models\Post` or `posts`.
    fn table_by_label(&self, label: &str) -> Option<TableId> {
        let wanted = [label, label.rsplit(['\\', ':', '.']).next()?].map(|name| squashed(&subject(name).concat()));
        wanted.iter().find_map(|wanted| self.subjects.iter().position(|subject| subject.concat() == *wanted))
    }

    fn key(
        &self,
        child: TableId,
        column: ColumnId,
        parent: TableId,
        tag: Option<(ColumnId, String)>,
    ) -> Option<(TableId, ForeignKey)> {
        let (own, theirs) = (&self.schema.tables[child].columns[column], &self.schema.tables[parent]);
        let key = theirs.primary_key().filter(|key| key.len() == 1 && (parent, key[0]) != (child, column))?;
        let is_alike = match (&own.ty, &theirs.columns[key[0]].ty) {
            (Type::Uuid, Type::Uuid) | (Type::Text(_), Type::Text(_)) | (Type::Bytes { .. }, Type::Bytes { .. }) => {
                true
            }
            (own, Type::Uuid) => own.is_text() && own.max_length().is_none_or(|most| most >= UUID_LENGTH),
            (own, theirs) => own.is_whole_number() && theirs.is_whole_number(),
        };
        let key = ForeignKey { tag, ..ForeignKey::inferred(&self.schema.tables[child], column, parent, key[0]) };
        (is_alike && !theirs.is_migration_table()).then_some((child, key))
    }
}

/// `account_to` is `to_account` beside an `account_from_id`. Alone, as in `bill_to`, the first word is a verb.
fn direction_first(table: &Table, stem: &[String]) -> Option<Vec<String>> {
    let (last, start) = stem.split_last().filter(|(last, start)| among(last, "from to") && !start.is_empty())?;
    let has = |end: &str| {
        table.columns.iter().any(|own| words(&own.name).join("_") == format!("{}_{end}_id", start.join("_")))
    };
    (has("from") && has("to")).then(|| [std::slice::from_ref(last), start].concat())
}

fn may_refer(table: &Table, column: ColumnId) -> bool {
    !table.is_linked(column)
        && !table.columns[column].marks.never_refers
        && table.columns[column].sequence.is_none()
        && table.columns[column].generated.is_none()
}

fn tag_column(table: &Table, stem: &[String]) -> Option<ColumnId> {
    // A media type is a format, and names no table.
    let is_tag = |name: &str| {
        words(name).split_last().is_some_and(|(last, start)| last == "type" && start == stem && stem != ["media"])
    };
    (0..table.columns.len()).find(|id| {
        is_tag(&table.columns[*id].name)
            && may_refer(table, *id)
            && matches!(table.columns[*id].ty, Type::Text(_) | Type::Enum(_))
    })
}

/// The labels of an enum, or the texts that the column's own CHECKs mention.
fn declared_labels(table: &Table, tag: ColumnId) -> Vec<String> {
    fn texts(expr: &Expr) -> Vec<String> {
        match expr {
            Expr::Literal(Value::Text(text)) => vec![text.to_string()],
            other => other.children().into_iter().flat_map(texts).collect(),
        }
    }
    match &table.columns[tag].ty {
        Type::Enum(labels) => labels.clone(),
        _ => {
            let checks = table.checks.iter().filter(|check| check.expr.columns() == [tag]);
            checks.flat_map(|check| texts(&check.expr)).collect()
        }
    }
}

pub fn class_name(subject: &[String]) -> String {
    subject
        .iter()
        .flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
        .collect()
}
