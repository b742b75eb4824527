//! Nested sets, fixed-width paths and paths of keys, with their depths and counts of children.

use super::{Guesser, numbers, plain_name};
use crate::core::value::Value;
use crate::items;
use crate::schema::names::{among, words};
use crate::schema::{ColumnId, TableId, Type};

const LEFTS: &str = "lft left left_key lft_index";
const RIGHTS: &str = "rgt rght right right_key rgt_index";
const PATHS: &str = "path materialized_path tree_path mpath node_path";
const SHOWING: &str = "public active visible published live enabled";
const HIDING: &str = "hidden hide exclude excluded deleted archived disabled";

/// Its rows follow from the tree's, so it must have no other parent and no count of its own.
fn closure_table(guesser: &mut Guesser, id: TableId) -> Option<()> {
    let table = guesser.table(id);
    let end = |names: &str| {
        guesser.named(id, names).filter(|own| table.is_linked(*own) && !guesser.lines[id].has_generator(*own))
    };
    let (ancestor, descendant) =
        (end("ancestor ancestor_id id_ancestor")?, end("descendant descendant_id id_descendant")?);
    if table.foreign_keys.len() != 2
        || guesser.evidence.counted.contains(&id)
        || !table.checks.iter().all(|own| own.expr.columns().len() == 1)
    {
        return None;
    }
    let distance = guesser.named(id, "depth generations distance path_length length level");
    let distance = distance.filter(|own| guesser.is_open_beside_keys(id, *own, &numbers(&[0, 30])));
    for (column, part) in
        [(ancestor, "ancestor"), (descendant, "descendant")].into_iter().chain(distance.map(|own| (own, "distance")))
    {
        guesser.state(
            id,
            column,
            &format!("closure = '{part}'"),
            "the table pairs each row of a tree with its ancestors",
        );
    }
    Some(())
}

pub fn guess(guesser: &mut Guesser, id: TableId) {
    if closure_table(guesser, id).is_some() {
        return;
    }
    let table = guesser.table(id);
    let is_parent_key = |columns: &[ColumnId]| columns.iter().any(|own| plain_name(table, *own).contains("parent"));
    let has_parent =
        table.foreign_keys.iter().any(|key| key.parent == id && is_parent_key(&key.columns) && !table.is_not_null(key));
    let partners: Vec<_> = [LEFTS, RIGHTS].iter().filter_map(|names| guesser.named(id, names)).collect();
    let number = |names: &str, least: i64| {
        let is_open = |own: &ColumnId| {
            table.columns[*own].ty.is_whole_number()
                && guesser.is_open_among(id, *own, &numbers(&[least, 100]), &[&partners[..], &[*own]].concat())
        };
        guesser.named(id, names).filter(is_open)
    };
    let text = |names: &str, sample: &str| {
        guesser.named(id, names).filter(|own| {
            table.columns[*own].ty.is_text() && guesser.is_open_beside_keys(id, *own, &[Value::text(sample)])
        })
    };
    let bounds = number(LEFTS, 1).zip(number(RIGHTS, 2));
    let bounds = bounds.filter(|(left, _)| has_parent || plain_name(table, *left) != "left");
    let children = number("numchild num_children children_count child_count", 0);
    let ancestry = text("ancestry", "1000/1001/1002");
    // Libraries that keep a parent key count from 0, and those that keep none from 1.
    let first = i64::from(!has_parent && ancestry.is_none());
    let depth = number("depth level lvl tree_depth tree_level ancestry_depth mptt_level", first);
    let is_fixed_width = !has_parent && bounds.is_none() && depth.is_some() && children.is_some();
    let path = text(PATHS, if is_fixed_width { "00010002000A00010002" } else { "/1000/1001/1002/1003/" });
    let reason = match (bounds, ancestry, path) {
        _ if guesser.lines[id].get("tree").is_some() => return,
        (Some(_), ..) => "the table is a nested set",
        (_, Some(_), _) => "the table is a tree with its ancestors' keys in a column",
        (.., Some(_)) if is_fixed_width => "the table is a tree of paths, with four characters for each level",
        _ if has_parent && depth.or(children).is_some() => "the table is a tree that keeps its depths",
        _ => return,
    };
    let is_root_key = |own: &ColumnId| {
        table.columns[*own].ty.is_whole_number()
            && table.foreign_keys.iter().filter(|key| key.columns.contains(own)).all(|key| key.is_inferred)
    };
    let is_category = |own: &ColumnId| {
        items::choose(table, *own).is_some_and(|item| item.name == "category")
            && guesser.is_open(id, *own, &[Value::text("x".repeat(40))])
    };
    let category = guesser.named(id, "name title").filter(is_category);
    let parts = [
        (bounds.map(|(left, _)| left), "'left'".to_owned()),
        (bounds.map(|(_, right)| right), "'right'".into()),
        (number("tree_id", 1).filter(|_| bounds.is_some()), "'tree'".into()),
        (
            guesser
                .named(id, "root_id tree_root")
                .filter(|own| is_root_key(own) && !guesser.lines[id].has_generator(*own)),
            "'root'".into(),
        ),
        (depth, format!("'depth', from = {first}")),
        (children, "'children'".into()),
        (ancestry, "'ancestors'".into()),
        (category, "'category'".into()),
        (path.filter(|_| is_fixed_width), "'path'".into()),
        (path.filter(|_| has_parent && depth.is_some() && bounds.is_none()), "'key_path'".into()),
    ];
    for (column, part) in parts {
        column.into_iter().for_each(|column| guesser.state(id, column, &format!("hierarchy = {part}"), reason));
    }
    show_every_row(guesser, id);
}

/// Code that builds a menu from the shown rows does not expect one under a hidden row.
fn show_every_row(guesser: &mut Guesser, id: TableId) {
    for (column, own) in guesser.table(id).columns.iter().enumerate().filter(|(_, own)| own.ty == Type::Bool) {
        let words = words(&own.name);
        let says = |list| [words.first(), words.last()].into_iter().flatten().any(|word| among(word, list));
        let (value, is_negated) = (says(SHOWING), words.iter().any(|word| among(word, "no non not")));
        let is_open = guesser.has_few_rows(id) && guesser.is_open(id, column, &[Value::Bool(value)]);
        if value != says(HIDING) && !is_negated && is_open {
            guesser.state(id, column, &format!("value = {value}"), "no shown row of a tree lies under a hidden one");
        }
    }
}
