//! What the caller asks of a row, read from JSON and checked against the schema.

use serde_json::Value as Json;

use super::{Factory, MOST_ROWS, given};
use crate::core::error::{Error, Result};
use crate::core::value::Value;
use crate::plan::{TablePlan, find_tables};
use crate::profile::Receiver;
use crate::schema::names::nearest;
use crate::schema::{Check, ColumnId, ForeignKey, ForeignKeyId, TableId};

#[derive(Clone, Default)]
pub struct RowSpec {
    pub cells: Vec<(ColumnId, Value)>,
    /// What a child's other keys have settled of this row's.
    pub inherited: Vec<(ColumnId, Value)>,
    /// What a child's rules ask of this row.
    pub checks: Vec<Check>,
    pub parents: Vec<(ForeignKeyId, RowSpec)>,
    pub children: Vec<ChildrenSpec>,
}

#[derive(Clone)]
pub struct ChildrenSpec {
    pub name: String,
    pub key: ForeignKeyId,
    pub rows: Vec<RowSpec>,
}

struct Parser<'a> {
    factory: &'a Factory,
    rows: usize,
}

pub fn parse(factory: &Factory, name: &str, values: &[Json]) -> Result<(TableId, Vec<RowSpec>)> {
    let schema = &factory.program.schema;
    let table = match find_tables(schema, "make", name)?[..] {
        [table] => table,
        ref several => return Err(Error::usage(format!("make {name}: name one of {}", schema.list(several.to_vec())))),
    };
    let mut parser = Parser { factory, rows: 0 };
    Ok((table, values.iter().map(|values| parser.row(table, values)).collect::<Result<_>>()?))
}

pub fn too_many() -> Error {
    Error::usage(format!("one call makes at most {MOST_ROWS} rows, with parents and children. For more, use seed"))
}

impl Parser<'_> {
    fn count(&mut self, rows: usize) -> Result<()> {
        self.rows = self.rows.saturating_add(rows);
        if self.rows > MOST_ROWS { Err(too_many()) } else { Ok(()) }
    }

    fn row(&mut self, id: TableId, values: &Json) -> Result<RowSpec> {
        self.count(1)?;
        let (plan, mut spec) = (&self.factory.program.tables[id], RowSpec::default());
        let members = match values {
            Json::Null => return Ok(spec),
            Json::Object(members) => members,
            _ => {
                return Err(Error::usage(format!("a row of {} is given as a mapping of its columns", plan.table.name)));
            }
        };
        let mut mapped = Vec::new();
        for (name, value) in members {
            let column = plan.table.column(name).filter(|id| *id < plan.columns.len() - plan.profile.hidden_columns());
            match column {
                Some(column) if value.is_object() && plan.table.is_linked(column) => mapped.push((column, value)),
                Some(column) => spec.cells.push((column, self.cell(plan, column, value)?)),
                None => spec.children.push(self.children(plan, name, value)?),
            }
        }
        for (column, values) in mapped {
            let key = parent_key(plan, column, &spec)?;
            spec.parents.push((key.id, self.row(key.parent, values)?));
        }
        Ok(spec)
    }

    fn cell(&self, plan: &TablePlan, column: ColumnId, json: &Json) -> Result<Value> {
        let receiver = Receiver::column(&plan.table, column, self.factory.program.moments.clock);
        if plan.table.columns[column].generated.is_some() {
            return Err(Error::usage(format!("the database computes {}, so it takes no value", receiver.name())));
        }
        given::value(&receiver, self.factory.engine, json)
            .map_err(|fault| Error::usage(format!("{:.60} {fault}", json.to_string())))
    }

    fn children(&mut self, plan: &TablePlan, name: &str, value: &Json) -> Result<ChildrenSpec> {
        let key = self.child_key(plan, name)?;
        let count = value.as_u64().or_else(|| value.as_str()?.parse().ok());
        let rows = match (count, value) {
            (Some(count), _) => self.count(count as usize).map(|()| vec![RowSpec::default(); count as usize])?,
            (_, Json::Array(rows)) => rows.iter().map(|row| self.row(key.table, row)).collect::<Result<_>>()?,
            (_, Json::Object(_)) => vec![self.row(key.table, value)?],
            _ => return Err(Error::usage(format!("{name} takes a count, or a list of mappings"))),
        };
        Ok(ChildrenSpec { name: name.into(), key, rows })
    }

    /// By the child table's name, or by that and a column where it has several keys to this table.
    fn child_key(&self, plan: &TablePlan, name: &str) -> Result<ForeignKeyId> {
        let schema = &self.factory.program.schema;
        let short = |key: &ForeignKey| schema.tables[key.id.table].name.to_string();
        let long = |key: &ForeignKey| {
            let child = &schema.tables[key.id.table];
            format!("{}.{}", child.name, child.columns[key.columns[key.columns.len() - 1]].name)
        };
        let keys = || schema.referrers(plan.id).map(|(_, key)| key);
        let is_named = |key: &&ForeignKey| {
            let own = &schema.tables[key.id.table].name.name;
            [own, &short(key), &long(key)].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let mut named: Vec<_> = keys().filter(is_named).collect();
        let is_required = |key: &&ForeignKey| schema.tables[key.id.table].requires(key);
        if named.iter().filter(|key| is_required(key)).count() == 1 {
            named.retain(is_required);
        }
        named.dedup_by_key(|key| long(key));
        match named[..] {
            [key] => Ok(key.id),
            [] => {
                let known: Vec<_> =
                    plan.table.columns.iter().map(|own| own.name.clone()).chain(keys().map(short)).collect();
                let advice = nearest(name, &known).map(|near| format!(". Did you mean {near}?")).unwrap_or_default();
                Err(Error::usage(format!("{} has no column or child table {name}{advice}", plan.table.name)))
            }
            _ => Err(Error::usage(format!(
                "{name} has several keys to {}. Name one of {}",
                plan.table.name,
                named.into_iter().map(long).collect::<Vec<_>>().join(", ")
            ))),
        }
    }
}

/// The narrowest key that has the column. Among a type column's keys, the one that its value names.
fn parent_key<'a>(plan: &'a TablePlan, column: ColumnId, spec: &RowSpec) -> Result<&'a ForeignKey> {
    let suits = |key: &&ForeignKey| {
        let given = key.tag.as_ref().and_then(|(tag, _)| spec.cells.iter().find(|(id, _)| id == tag));
        key.columns.contains(&column) && given.is_none_or(|(_, value)| key.applies_where(|_| value.clone()))
    };
    let keys = plan.links.iter().map(|link| &link.key).filter(suits);
    keys.min_by_key(|key| key.columns.len()).ok_or_else(|| {
        Error::usage(format!("{}.{} leads to no parent here", plan.table.name, plan.table.columns[column].name))
    })
}
