//! The only way to a [`Schema`].

use serde::Deserialize;

use super::{ForeignKey, ForeignKeyId, Schema, Table, TableId};

/// The fields are those of [`Schema`].
#[derive(Default, Deserialize)]
pub struct SchemaBuilder {
    pub tables: Vec<Table>,
    pub left_alone: Vec<(String, String)>,
    #[serde(skip)]
    pub confined_to: Vec<String>,
}

impl From<SchemaBuilder> for Schema {
    fn from(SchemaBuilder { mut tables, left_alone, confined_to }: SchemaBuilder) -> Self {
        for (table, own) in tables.iter_mut().enumerate() {
            own.foreign_keys.iter_mut().enumerate().for_each(|(index, key)| key.id = ForeignKeyId { table, index });
        }
        Self { tables: tables.into(), left_alone, confined_to }
    }
}

impl Schema {
    /// `tables` start with this schema's own, and may only add to each, so that every id keeps its meaning.
    pub fn with_tables(&self, tables: Vec<Table>) -> Self {
        SchemaBuilder { tables, left_alone: self.left_alone.clone(), confined_to: self.confined_to.clone() }.into()
    }

    pub fn with_references(&self, keys: impl IntoIterator<Item = (TableId, ForeignKey)>) -> Self {
        let mut tables = self.tables.to_vec();
        keys.into_iter().for_each(|(id, key)| tables[id].foreign_keys.push(key));
        self.with_tables(tables)
    }
}
