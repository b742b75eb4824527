//! One database's rows, sampled table by table, with their ancestors and their children.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::core::error::Result;
use crate::core::value::{Row, Value};
use crate::db::{RowSource, Sampler};
use crate::learn::{OwnerIds, OwnerPaths, Relative, key_hash, tenants};
use crate::model::{self, Field, Owner, Term, column_of, family_name, link_name};
use crate::profile::{CompiledProfile, TableLines};
use crate::schema::{ColumnId, ForeignKey, ForeignKeyId, Schema, Table, TableId, TableName, Tenancy};

pub struct Side<'a> {
    pub schema: &'a Schema,
    pub sampler: Sampler<'a>,
    pub stated: Option<&'a CompiledProfile>,
    /// The profile's, for each table. Empty for the source.
    pub lines: &'a [TableLines],
    pub clock: i64,
    pub readable: &'a [TableId],
    pub is_owner_stated: bool,
}

pub struct View<'v, 'a> {
    pub side: &'v mut Side<'a>,
    pub id: TableId,
    pub table: &'a Table,
    pub total: u64,
    /// The table itself comes first.
    relatives: Vec<Relative<'a>>,
}

pub struct Sample<'a> {
    pub table: &'a Table,
    pub total: u64,
    pub rows: Arc<Vec<Row>>,
}

/// The children of the first few sampled rows.
pub struct Families<'a> {
    pub child: &'a Table,
    rows: Arc<Vec<Row>>,
    members: Vec<Vec<u32>>,
}

impl<'v, 'a> View<'v, 'a> {
    pub fn of(side: &'v mut Side<'a>, id: TableId) -> Result<Self> {
        let table = &side.schema.tables[id];
        let sample = side.sampler.sample(table)?;
        Ok(Self { side, id, table, total: sample.total, relatives: vec![Relative::own(id, sample.rows)] })
    }

    pub fn sample(&self) -> Sample<'a> {
        Sample { table: self.table, total: self.total, rows: Arc::clone(&self.relatives[0].rows) }
    }

    /// For each of `owners` that the table reaches, the one that each sampled row has.
    pub fn owners(&mut self, owners: &[Owner]) -> Result<Vec<OwnerIds>> {
        let paths = owners.iter().map(|owner| {
            OwnerPaths::new(self.side.schema, owner.clone(), self.side.is_owner_stated, self.side.readable)
        });
        let paths: Vec<_> = paths.filter(|paths| paths.reaches(self.id)).collect();
        paths.iter().map(|paths| paths.ids(&self.relatives[0], &self.relatives, &mut self.side.sampler)).collect()
    }

    pub fn tenant_agreements(&mut self, tenancy: &'a Tenancy) -> Result<Vec<(ForeignKeyId, tenants::Agreements)>> {
        tenants::agreements(self.side.schema, tenancy, &self.relatives[0], self.side.readable, &mut self.side.sampler)
    }

    /// `is_gentle` leaves a large table alone.
    pub fn orphans(&mut self, key: &ForeignKey, is_gentle: bool) -> Result<Option<u64>> {
        self.side.sampler.orphans(self.side.schema, self.table, key, is_gentle)
    }

    /// One for each sampled row. None if this side has no such term.
    pub fn term(&mut self, term: &Term) -> Result<Option<Vec<Value>>> {
        let (schema, mut table) = (self.side.schema, self.table);
        let hop = |name: &String| {
            let key = model::find(&table.foreign_keys, name, |key| link_name(schema, table, key))?;
            table = &schema.tables[key.parent];
            Some(key.id)
        };
        let path: Option<Vec<_>> = term.via.iter().map(hop).collect();
        let column = if let Field::Column(name) = &term.field { column_of(table, name) } else { None };
        path.zip(column).map_or(Ok(None), |(path, column)| self.cells(&path, column))
    }

    /// An ancestor's column.
    pub fn cells(&mut self, path: &[ForeignKeyId], column: ColumnId) -> Result<Option<Vec<Value>>> {
        let (schema, mut reached) = (self.side.schema, 0);
        for (depth, key) in path.iter().enumerate() {
            let (from, key) = (&self.relatives[reached], schema.key(*key));
            let is_next = |known: &Relative| known.path.iter().map(|key| &key.id).eq(&path[..=depth]);
            reached = match self.relatives.iter().position(is_next) {
                Some(known) => known,
                None => {
                    let Some(parents) = from.parents(schema, key, &mut self.side.sampler)? else { return Ok(None) };
                    self.relatives.push(parents);
                    self.relatives.len() - 1
                }
            };
        }
        let relative = &self.relatives[reached];
        Ok((column < schema.tables[relative.table].columns.len())
            .then(|| (0..relative.places.len()).map(|row| relative.value(row, column).clone()).collect()))
    }

    /// Those of `keys` that are a primary key of the table. None if this side has no such table.
    pub fn keys_among<'k>(
        &mut self,
        table: &TableName,
        keys: impl Iterator<Item = &'k String>,
    ) -> Result<Option<HashSet<String>>> {
        let table = model::find(&self.side.schema.tables, &table.to_string(), |own| own.name.to_string());
        let Some((table, key)) = table.and_then(|own| Some((own, own.primary_key().filter(|key| key.len() == 1)?)))
        else {
            return Ok(None);
        };
        let keys: Vec<_> =
            keys.filter_map(|text| Some(vec![table.columns[key[0]].ty.store(&Value::text(&**text))?])).collect();
        let found = self.side.sampler.look_up(table, &key, &key, &keys, keys.len() as u64)?;
        Ok(Some(found.iter().map(|row| row[0].to_string()).collect()))
    }

    pub fn family_named(&mut self, name: &str) -> Result<Option<Families<'a>>> {
        let schema = self.side.schema;
        let referrers: Vec<_> = schema.referrers(self.id).collect();
        let found = model::find(&referrers, name, |(child, key)| family_name(schema, &schema.tables[*child], key));
        found.map_or(Ok(None), |(child, key)| self.families(*child, key))
    }

    /// None if they cannot be read gently.
    pub fn families(&mut self, child: TableId, key: &ForeignKey) -> Result<Option<Families<'a>>> {
        let (child, parents) = (&self.side.schema.tables[child], &self.relatives[0].rows);
        let keys: Vec<Row> =
            parents.iter().map(|row| key.parent_columns.iter().map(|id| row[*id].clone()).collect()).collect();
        let Some(found) = self.side.sampler.matching(child, &key.columns, &keys, self.total.max(1))? else {
            return Ok(None);
        };
        let places: HashMap<_, _> = (0..found.keys)
            .filter_map(|place| Some((key_hash(&parents[place], &key.parent_columns)?, place)))
            .collect();
        let mut members = vec![Vec::new(); found.keys];
        for (row, index) in found.rows.iter().zip(0..).filter(|(row, _)| key.applies_to(row)) {
            if let Some(place) = key_hash(row, &key.columns).and_then(|hash| places.get(&hash)) {
                members[*place].push(index);
            }
        }
        Ok(Some(Families { child, rows: found.rows, members }))
    }
}

impl Sample<'_> {
    pub fn column(&self, name: &str) -> Option<Vec<&Value>> {
        column_of(self.table, name).map(|id| self.rows.iter().map(|row| &row[id]).collect())
    }
}

impl Families<'_> {
    pub fn each(&self) -> impl Iterator<Item = Vec<&Row>> {
        self.members.iter().map(|members| members.iter().map(|index| &self.rows[*index as usize]).collect())
    }
}
