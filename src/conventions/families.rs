//! Cached counts, positions, one default for each owner, a table for each subtype, and times that follow a status.

use super::{Guesser, identifier, numbers, plain_name};
use crate::core::value::Value;
use crate::items::{self, Role};
use crate::profile::{Line, Node, quoted};
use crate::schema::names::{among, squashed, subject, words};
use crate::schema::{ColumnId, ForeignKey, TableId, Type};
use crate::solve::static_domain;

const POSITIONS: &str = "position sort_order display_order sort_position ordering ordinal line_number line_no";
const DEFAULTS: &str = "default primary main";
/// In the order in which they happen. Other events end a row's life early.
const STAGES: &str = "submitted confirmed approved paid published shipped delivered completed closed";
const SHIPPING_STAGES: &str = "paid shipped delivered";
const SETBACKS: &str = "cancelled canceled failed rejected refunded";

pub fn guess(guesser: &mut Guesser, id: TableId) {
    (0..guesser.table(id).columns.len()).for_each(|column| _ = cached_count(guesser, id, column));
    within_owner(guesser, id);
    subtype(guesser, id);
    stages_in_order(guesser, id);
}

pub fn guess_statuses(guesser: &mut Guesser, id: TableId) {
    statuses(guesser, id);
}

fn stages_in_order(guesser: &mut Guesser, id: TableId) {
    let table = guesser.table(id);
    let time = |stage: &str| {
        let is_open = |own: &ColumnId| table.columns[*own].ty.is_moment() && guesser.is_open(id, *own, &[]);
        guesser.named(id, &format!("{stage}_at {stage}_on")).filter(is_open).map(|own| guesser.sql_name(id, own))
    };
    let times: Vec<_> = SHIPPING_STAGES.split(' ').filter_map(time).collect();
    for pair in times.windows(2) {
        let rule = quoted(&format!("{} >= {}", pair[1], pair[0]));
        let node = Node::parse("rules", &format!("[{rule}]"), &Line::guess("an order's events come in this order"));
        node.into_iter().for_each(|node| guesser.lines[id].add(node));
    }
}

/// `comments_count`, `comment_count`, `num_comments` or `number_of_comments`.
fn cached_count(guesser: &mut Guesser, id: TableId, column: ColumnId) -> Option<()> {
    let name = plain_name(guesser.table(id), column);
    let starts = ["num_", "number_of_", "nb_"].into_iter().filter_map(|start| name.strip_prefix(start));
    let counted = subject(starts.chain(name.strip_suffix("_count")).next()?);
    let is_counted = |child: &TableId| {
        let own = subject(&guesser.table(*child).name.name);
        own.ends_with(&counted)
            || own.last().is_some_and(|last| {
                *last == subject(&guesser.table(id).name.name).last().cloned().unwrap_or_default() + &counted.concat()
            })
    };
    let mut children: Vec<_> = guesser.schema.referrers(id).map(|(child, _)| child).filter(is_counted).collect();
    children.sort_by_key(|child| guesser.table(*child).name.name.len());
    let child = children.into_iter().next().filter(|child| guesser.summable_key(*child, id).is_some())?;
    let is_open =
        guesser.table(id).columns[column].ty.is_whole_number() && guesser.is_open(id, column, &numbers(&[0, 30_000]));
    let child = &guesser.table(child).name.name;
    is_open.then(|| {
        guesser.compute(id, column, &format!("count({})", identifier(child)), &format!("it counts the row's {child}"))
    })
}

/// The parent that a row is most a part of: the one that its table is named after, or else its first.
fn owner<'a>(guesser: &Guesser<'a>, id: TableId) -> Option<&'a ForeignKey> {
    let (table, schema) = (guesser.table(id), guesser.schema);
    let is_owner = |key: &&ForeignKey| {
        key.parent != id
            && key.tag.is_none()
            && table.is_not_null(key)
            && !schema.is_vocabulary(key.parent)
            && !schema.tables[key.parent].is_migration_table()
            && !table
                .keys
                .iter()
                .any(|own| own.filter.is_none() && own.plain_columns().is_some_and(|own| own == key.columns))
    };
    let is_namesake = |key: &ForeignKey| {
        squashed(&table.name.name).starts_with(&subject(&schema.tables[key.parent].name.name).concat())
    };
    // A parent that refers to another of them is the nearer.
    let is_farther = |key: &ForeignKey| {
        table.foreign_keys.iter().any(|other| {
            other.parent != key.parent
                && other.parent != id
                && schema.tables[other.parent].foreign_keys.iter().any(|own| own.parent == key.parent)
        })
    };
    table.foreign_keys.iter().filter(is_owner).min_by_key(|key| (!is_namesake(key), is_farther(key), key.columns[0]))
}

fn within_owner(guesser: &mut Guesser, id: TableId) -> Option<()> {
    let (table, key) = (guesser.table(id), owner(guesser, id)?);
    let group = table.column_names(&key.columns).iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    let parent = &guesser.table(key.parent).name;
    for (column, own) in table.columns.iter().enumerate() {
        let name = words(&own.name);
        let is_flag =
            own.ty == Type::Bool || (own.ty.is_whole_number() && name.first().is_some_and(|word| word == "is"));
        let adjective = name.iter().find(|word| *word != "is").filter(|word| among(word, DEFAULTS));
        if among(&name.join("_"), POSITIONS)
            && own.ty.is_whole_number()
            && guesser.is_open(id, column, &numbers(&[1, 100]))
        {
            guesser.state(
                id,
                column,
                &format!("position = [{group}]"),
                &format!("it orders the rows under each of {parent}"),
            );
        } else if is_flag && adjective.is_some() && guesser.is_open(id, column, &numbers(&[0, 1])) {
            guesser.state(id, column, &format!("one_per = [{group}]"), &format!("each of {parent} has one such row"));
        }
    }
    Some(())
}

/// The table continues those rows of its parent whose kind is its own name.
fn subtype(guesser: &mut Guesser, id: TableId) -> Option<()> {
    let table = guesser.table(id);
    let is_free =
        !guesser.evidence.counted.contains(&id) && !guesser.is_in_cycle[id] && guesser.lines[id].get("fixed").is_none();
    let key = table
        .foreign_keys
        .iter()
        .find(|key| is_free && key.parent != id && table.requires(key) && table.is_unique(&key.columns))?;
    let (parent, own) = (guesser.table(key.parent), subject(&table.name.name).concat());
    let of_parent = subject(&parent.name.name).concat();
    let is_own = |label: &Value| {
        let label = subject(&label.to_string()).concat();
        !label.is_empty()
            && [label.clone(), format!("{label}{of_parent}"), format!("{of_parent}{label}"), format!("{label}detail")]
                .contains(&own)
    };
    let kind = |column: ColumnId| {
        let listed = static_domain(parent, column, guesser.evidence.clock)
            .listed
            .filter(|_| parent.columns[column].generated.is_none())?;
        Some((column, listed.into_iter().find(is_own)?))
    };
    let (column, label) = (0..parent.columns.len()).filter(|own| !parent.is_linked(*own)).find_map(kind)?;
    let (via, kind) = (guesser.sql_name(id, *key.columns.last()?), guesser.sql_name(key.parent, column));
    let rule = format!("{via}.{kind} = '{}'", label.to_string().replace('\'', "''"));
    let line = Line::guess(&format!("{} is one kind of {}", table.name, parent.name));
    guesser.lines[id].add(Node::parse("rules", &format!("[{}]", quoted(&rule)), &line).ok()?);
    Some(())
}

/// A status that no constraint lists takes the events that the row has times for, so that those can agree with it.
fn statuses(guesser: &mut Guesser, id: TableId) -> Option<()> {
    let table = guesser.table(id);
    let has_time = |event: &str| {
        let is_later = |own: &ColumnId| {
            table.columns[*own].nullable && items::choose(table, *own).is_some_and(|item| item.role == Role::Later)
        };
        (0..table.columns.len())
            .filter(is_later)
            .any(|own| words(&table.columns[own].name).first().is_some_and(|word| word == event))
    };
    let weighted = |events: &str, weight: u32| {
        events
            .split(' ')
            .filter(|event| has_time(event))
            .map(|event| format!(", {event} = {weight}"))
            .collect::<String>()
    };
    let events = weighted(STAGES, 4) + &weighted(SETBACKS, 1);
    let is_open = |own: &ColumnId| {
        table.columns[*own].ty.is_text()
            && guesser.is_open(id, *own, &[Value::text("delivered"), Value::text("pending")])
            && static_domain(table, *own, guesser.evidence.clock).listed.is_none()
    };
    let column = guesser.named(id, "status state").filter(is_open).filter(|_| !events.is_empty())?;
    guesser.state(
        id,
        column,
        &format!("values = {{ pending = 2{events} }}"),
        "it names the last event that the row has a time for",
    );
    Some(())
}
