//! The rows that must exist: those that a profile keeps from the source, with their parents, and its fixed ones.

use std::collections::{HashMap, HashSet};

use petgraph::graph::DiGraph;

use crate::commands::inputs::source::Source;
use crate::commands::inputs::{RunInputs, drift};
use crate::core::error::Result;
use crate::core::random::fingerprint;
use crate::core::value::{Row, Value};
use crate::db::{self, Reader};
use crate::model::column_of;
use crate::plan::{Need, RowRequest};
use crate::profile::{Data, Line, Node};
use crate::schema::{Column, ColumnId, Schema, Table, TableId, Type, UniqueKey};

/// From one table. They are held in memory.
const MOST_KEPT: u64 = 1_000_000;

/// A source table's rows that are to be copied, each with the line that asks for it.
type Copies = Vec<(Row, Line)>;

impl RunInputs {
    pub fn gather_requests(&mut self, mut target: Option<&mut dyn Reader>, source: Option<&mut Source>) -> Result<()> {
        let is_on = |node: &&Node| !matches!(node.data, Data::Bool(false));
        let chosen = self.sizing.selection.replaceable(&self.schema).into_iter();
        let asked: Vec<_> =
            chosen.filter_map(|id| Some((id, self.lines[id].get("keep").filter(is_on)?.clone()))).collect();
        let fixed = |(cells, line): (Row, Line)| RowRequest {
            cells,
            need: Need::Required(line.to_string().into()),
            ..RowRequest::default()
        };
        let mut extra: Vec<Vec<_>> =
            self.compiled.tables.iter_mut().map(|own| own.fixed.drain(..).map(fixed).collect()).collect();
        if let Some((_, first)) = asked.first() {
            let database = source.and_then(Source::database);
            let (session, theirs) =
                database.ok_or_else(|| first.error("keep copies real rows, so it needs --from with a database"))?;
            self.copy(session, theirs, &asked, &mut extra)?;
        }
        for (id, mut extra) in extra.into_iter().enumerate().filter(|(_, extra)| !extra.is_empty()) {
            match target.as_mut().filter(|_| self.existing[id] > 0) {
                Some(target) => self.drop_present(*target, id, &mut extra)?,
                None => self.complete_lookup(id, &mut extra),
            }
            self.requests[id].extra = extra.into();
        }
        Ok(())
    }

    fn copy(
        &mut self,
        session: &mut dyn Reader,
        source: &Schema,
        asked: &[(TableId, Node)],
        extra: &mut [Vec<RowRequest>],
    ) -> Result<()> {
        let mut copies = vec![Copies::new(); source.tables.len()];
        for (id, node) in asked {
            let [theirs] = drift::counterparts(source, &self.schema, &[*id])[..] else {
                return Err(node.error(format_args!("the source has no table {}", self.schema.list([*id]))));
            };
            let mut table = source.tables[theirs].clone();
            self.requests[*id].is_whole = node.flag().is_ok();
            if node.flag().is_err() {
                table.storage.filter =
                    Some(session.engine().condition(node.text()?).map_err(|fault| node.error(fault))?);
            }
            let rows = db::read_columns(session, &table, &every_column(&table), Some(MOST_KEPT + 1))
                .map_err(|error| error.blamed(|error| node.error(error)))?;
            if rows.len() as u64 > MOST_KEPT {
                return Err(node.error(format_args!("at most {MOST_KEPT} rows of a table can be kept")));
            }
            self.warnings
                .extend(rows.is_empty().then(|| format!("{}: keep finds no row of {}", node.line, table.name)));
            copies[theirs] = rows.into_iter().map(|row| (row, node.line.clone())).collect();
        }
        let asked_rows: Vec<_> = copies.iter().map(Vec::len).collect();
        add_parents(session, source, &mut copies)?;
        let needed = source.tables.iter().zip(&copies).zip(asked_rows).filter(|((_, rows), asked)| rows.len() > *asked);
        let needed: Vec<_> =
            needed.map(|((table, rows), asked)| format!("{} of {}", rows.len() - asked, table.name)).collect();
        self.warnings.extend(
            (!needed.is_empty())
                .then(|| format!("keep also copies the real rows that it needs as parents: {}", needed.join(", "))),
        );
        for id in (0..self.schema.tables.len()).filter(|id| !self.sizing.selection.skipped.contains(id)) {
            let ([theirs], table) =
                (&drift::counterparts(source, &self.schema, &[id])[..], &self.compiled.schema.tables[id])
            else {
                continue;
            };
            let places: Vec<_> =
                table.columns.iter().map(|own| column_of(&source.tables[*theirs], &own.name)).collect();
            let is_key = |column: &ColumnId| {
                table.is_linked(*column)
                    || self.schema.referrers(id).any(|(_, key)| key.parent_columns.contains(column))
            };
            let hidden_key =
                (0..table.columns.len()).filter(is_key).find(|column| table.columns[*column].marks.is_personal);
            if let Some((column, (_, line))) = hidden_key.zip(copies[*theirs].first()) {
                return Err(line.error(format_args!(
                    "keep would copy {}.{}, which is a key, but is marked personal",
                    table.name, table.columns[column].name
                )));
            }
            let request = |(row, line): (Row, Line)| {
                let cell = |(place, column): (&Option<ColumnId>, &Column)| {
                    let Some(place) = place.filter(|_| column.generated.is_none() && !column.marks.is_personal) else {
                        return Value::Unset;
                    };
                    let stored = column
                        .ty
                        .store(&row[place])
                        .filter(|stored| !matches!(stored, Value::Range(_) | Value::Json(_)));
                    stored.filter(|_| !table.storage.is_loosely_typed).unwrap_or_else(|| row[place].clone())
                };
                let cells = places.iter().zip(&table.columns).map(cell).collect();
                RowRequest { cells, need: Need::Verbatim(line.to_string().into()), ..RowRequest::default() }
            };
            let rows = parents_first(&source.tables[*theirs], *theirs, std::mem::take(&mut copies[*theirs]));
            extra[id].splice(0..0, rows.into_iter().map(request));
        }
        Ok(())
    }

    /// A row that the target already has, going by its key, is not added again.
    fn drop_present(&mut self, target: &mut dyn Reader, id: TableId, extra: &mut Vec<RowRequest>) -> Result<()> {
        let (table, mut is_present) = (&self.schema.tables[id], Vec::new());
        let is_alike = |left: &RowRequest, right: &RowRequest| {
            right.is_verbatim() && identity(table, &left.cells) == identity(table, &right.cells)
        };
        for rows in extra.chunk_by(is_alike) {
            let columns = identity(table, &rows[0].cells);
            let keys: Vec<Row> =
                rows.iter().map(|own| columns.iter().map(|id| own.cells[*id].clone()).collect()).collect();
            let found = if columns.is_empty() {
                Vec::new()
            } else {
                db::read_matching(target, table, &columns, &columns, &keys)?
            };
            let hashes: HashSet<_> = found.iter().map(fingerprint).collect();
            is_present.extend(
                keys.iter().map(|key| hashes.contains(&fingerprint(key)) || (keys.len() == 1 && !found.is_empty())),
            );
        }
        let present = is_present.iter().filter(|is_present| **is_present).count();
        let name = &table.name;
        let warning =
            format!("{name} already has the keys of {present} kept or fixed rows, and they are left as they are");
        self.warnings.extend((present > 0).then_some(warning));
        let mut is_present = is_present.into_iter();
        extra.retain(|_| is_present.next() == Some(false));
        Ok(())
    }

    /// A lookup that would have been copied still gets its other rows.
    fn complete_lookup(&mut self, id: TableId, extra: &mut Vec<RowRequest>) {
        let (table, own) = (&self.compiled.schema.tables[id], &self.compiled.tables[id]);
        let is_sized = self.sizing.each.is_some() || self.sizing.exact.iter().any(|(exact, _)| *exact == id);
        let is_wanted = self.sizing.has_source && !is_sized && !self.requests[id].is_whole;
        let Some(model) = self.model.table(&table.name).filter(|model| model.is_copied && is_wanted) else { return };
        let keys: Vec<_> = table.keys.iter().filter_map(UniqueKey::plain_columns).collect();
        let is_new = |row: &Row| {
            !extra
                .iter()
                .any(|known| keys.iter().any(|key| key.iter().all(|part| row[*part].equals(&known.cells[*part]))))
        };
        let cell = |place: usize, id: ColumnId| {
            let listed = model.column(&table.columns[id].name)?.listed.as_ref().filter(|_| own.recipe(id).is_none())?;
            table.columns[id].ty.coerce_lossy(listed.get(place)?)
        };
        let row = |place: usize| (0..table.columns.len()).map(|id| cell(place, id).unwrap_or_default()).collect();
        let need = Need::Required(extra[0].origin().unwrap_or_default().into());
        let request = |cells| RowRequest { cells, need: need.clone(), ..RowRequest::default() };
        let others: Vec<_> = (0..model.rows as usize).map(row).filter(is_new).map(request).collect();
        let copied = extra.partition_point(RowRequest::is_verbatim);
        extra.splice(copied..copied, others);
        self.requests[id].is_whole = true;
    }
}

fn every_column(table: &Table) -> Vec<ColumnId> {
    (0..table.columns.len()).collect()
}

/// The columns by which a requested row is known: a unique key if it has one whole, and else all that can be compared.
fn identity(table: &Table, row: &Row) -> Vec<ColumnId> {
    let is_comparable = |id: &ColumnId| {
        row[*id].is_present() && !matches!(table.columns[*id].ty, Type::Json | Type::Written(_) | Type::Unknown)
    };
    let mut keys = table.keys.iter().filter(|key| key.filter.is_none()).map(UniqueKey::columns);
    keys.find(|key| !key.is_empty() && key.iter().all(is_comparable))
        .unwrap_or_else(|| every_column(table).into_iter().filter(is_comparable).collect())
}

fn add_parents(session: &mut dyn Reader, schema: &Schema, copies: &mut [Copies]) -> Result<()> {
    let mut followed = vec![0; copies.len()];
    while let Some(id) = (0..copies.len()).find(|id| followed[*id] < copies[*id].len()) {
        let fresh = std::mem::replace(&mut followed[id], copies[id].len())..copies[id].len();
        for key in schema.tables[id].foreign_keys.iter().filter(|key| !schema.tables[key.parent].is_foreign) {
            let mut known: HashSet<_> = copies[key.parent]
                .iter()
                .map(|(row, _)| fingerprint(key.parent_columns.iter().map(|id| &row[*id])))
                .collect();
            let rows = copies[id][fresh.clone()].iter().filter(|(row, _)| key.applies_to(row));
            let mut keys: Vec<Row> =
                rows.map(|(row, _)| key.columns.iter().map(|id| row[*id].clone()).collect()).collect();
            keys.retain(|key| key.iter().all(Value::is_present) && known.insert(fingerprint(key)));
            let (parent, line) = (&schema.tables[key.parent], copies[id][fresh.start].1.clone());
            let parents = db::read_matching(session, parent, &every_column(parent), &key.parent_columns, &keys)?;
            // A collation may find a row under a key that is spelt another way.
            let held: HashSet<_> =
                copies[key.parent].iter().filter(|_| !parents.is_empty()).map(|(row, _)| fingerprint(row)).collect();
            copies[key.parent].extend(
                parents.into_iter().filter(|row| !held.contains(&fingerprint(row))).map(|row| (row, line.clone())),
            );
        }
    }
    Ok(())
}

/// Orders a table that refers to itself, unless its rows form a cycle.
fn parents_first(table: &Table, id: TableId, rows: Copies) -> Copies {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = rows.iter().map(|_| graph.add_node(())).collect();
    for key in table.foreign_keys.iter().filter(|key| key.parent == id) {
        let hashes = |columns: &[ColumnId]| {
            rows.iter().map(|(row, _)| fingerprint(columns.iter().map(|id| &row[*id]))).collect::<Vec<_>>()
        };
        let by_key: HashMap<_, _> = hashes(&key.parent_columns).into_iter().zip(&nodes).collect();
        let edges = hashes(&key.columns)
            .into_iter()
            .zip(&nodes)
            .filter_map(|(hash, child)| Some((**by_key.get(&hash)?, *child)));
        graph.extend_with_edges(edges.filter(|(parent, child)| parent != child));
    }
    match petgraph::algo::toposort(&graph, None) {
        Ok(order) if graph.edge_count() > 0 => order.into_iter().map(|node| rows[node.index()].clone()).collect(),
        _ => rows,
    }
}
