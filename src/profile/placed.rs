//! Columns whose values follow from a row's place among the others: in a tree, or in a group.

use super::binding::column_of;
use super::{Line, Node};
use crate::core::error::Result;
use crate::schema::{ColumnId, Table, Type};

#[derive(Clone)]
pub struct PlacedColumn {
    pub column: ColumnId,
    pub place: Place,
    pub line: Line,
}

#[derive(Clone)]
pub enum Place {
    Hierarchy(TreePart),
    Closure(ClosurePart),
    /// Counts the rows that agree on `group`.
    Position {
        group: Vec<ColumnId>,
        first: i64,
    },
    /// True in the first of the rows that agree on these columns, and false in the others.
    OnePer(Vec<ColumnId>),
}

/// What a column tells of the row's place in a tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TreePart {
    /// The bounds of a nested set.
    Left,
    Right,
    /// With a root's.
    Depth(i64),
    Children,
    /// The number of the row's tree.
    Tree,
    /// The key of its root.
    Root,
    /// Four digits or capitals for each level, as in `00010003`.
    Path,
    /// Its ancestors' keys, as in `1/5`, or NULL.
    Ancestors,
    /// Those and its own, as in `/1/5/9/`.
    KeyPath,
    /// A shop's department for a root, and one of its shelves below that.
    Category,
}

/// A closure table has a row for each row of a tree with each of its ancestors, and with itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClosurePart {
    Ancestor,
    Descendant,
    Distance,
}

impl TreePart {
    pub fn reads_keys(self) -> bool {
        matches!(self, Self::Root | Self::Ancestors | Self::KeyPath)
    }
}

/// None for any other generator. `line` is the column's whole line.
pub(super) fn read(table: &Table, column: ColumnId, generator: &Node, line: &Node) -> Result<Option<PlacedColumn>> {
    let first = |usual: i64| line.get("from").map_or(Ok(usual), |from| from.count(1 << 30).map(|from| from as i64));
    let named = |node: &Node| {
        let name = node.text()?;
        column_of(table, name).ok_or_else(|| node.unknown("column", name, table.columns.iter().map(|own| &own.name)))
    };
    let group = || generator.each().iter().map(named).collect::<Result<Vec<_>>>();
    let place = match &*generator.key {
        "position" => Place::Position { group: group()?, first: first(1)? },
        "one_per" => Place::OnePer(group()?),
        "closure" => Place::Closure(generator.one_of(&[
            ("ancestor", ClosurePart::Ancestor),
            ("descendant", ClosurePart::Descendant),
            ("distance", ClosurePart::Distance),
        ])?),
        "hierarchy" => Place::Hierarchy(generator.one_of(&[
            ("left", TreePart::Left),
            ("right", TreePart::Right),
            ("depth", TreePart::Depth(first(0)?)),
            ("children", TreePart::Children),
            ("tree", TreePart::Tree),
            ("root", TreePart::Root),
            ("path", TreePart::Path),
            ("ancestors", TreePart::Ancestors),
            ("key_path", TreePart::KeyPath),
            ("category", TreePart::Category),
        ])?),
        _ => return Ok(None),
    };
    let own = &table.columns[column];
    let is_key = matches!(place, Place::Closure(ClosurePart::Ancestor | ClosurePart::Descendant));
    let suits = match place {
        _ if is_key => table.is_linked(column),
        Place::Hierarchy(TreePart::Path | TreePart::Ancestors | TreePart::KeyPath | TreePart::Category) => {
            own.ty.is_text()
        }
        Place::OnePer(_) => own.ty == Type::Bool || own.ty.is_whole_number(),
        _ => own.ty.is_number(),
    };
    if !suits || (table.is_linked(column) && !is_key && !matches!(place, Place::Hierarchy(TreePart::Root))) {
        let (name, declared) = (&own.name, &own.declared);
        return Err(
            generator.error(format_args!("{} does not suit {}.{name}, which is {declared}", generator.key, table.name))
        );
    }
    Ok(Some(PlacedColumn { column, place, line: generator.line.clone() }))
}
