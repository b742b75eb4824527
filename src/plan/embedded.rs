//! Keys inside JSON documents, which the database knows nothing of.

use super::terms::{self, Reader};
use super::{ColumnPath, Field, Program, Step, tenants};
use crate::model::{self, JsonReference, Referent};
use crate::schema::graph::with_parents;
use crate::schema::{ColumnId, ForeignKey, TableId};

pub struct EmbeddedKey {
    pub column: ColumnId,
    /// The members that lead to it.
    pub path: Vec<String>,
    pub source: KeySource,
}

pub enum KeySource {
    /// The row's own.
    Column(ColumnId),
    /// A row of the same tenant, and an older one where both have a creation time.
    Table { parent: TableId, key: ColumnId, created: Option<ColumnId>, is_required: bool },
}

pub fn plan(program: &mut Program, id: TableId) {
    for column in 0..program.tables[id].columns.len() {
        let planned = &program.tables[id].columns[column];
        let learned = planned.learned.as_ref().filter(|_| planned.step == Step::Draw);
        for JsonReference { path, to, is_required } in learned.map(|own| own.references.clone()).unwrap_or_default() {
            let source = match to {
                Referent::Column(name) => model::column_of(&program.tables[id].table, &name).map(KeySource::Column),
                Referent::Table(name) => {
                    let parent = model::place_of(&program.schema.tables, &name.to_string(), |own| own.name.to_string());
                    parent.and_then(|parent| refer(program, id, column, parent, is_required))
                }
            };
            let path = path.iter().map(|member| member.get()).collect();
            program.tables[id].embedded_keys.extend(source.map(|source| EmbeddedKey { column, path, source }));
        }
    }
}

/// None if the parent cannot be made first.
fn refer(
    program: &mut Program,
    id: TableId,
    column: ColumnId,
    parent: TableId,
    is_required: bool,
) -> Option<KeySource> {
    let key = program.schema.tables[parent].primary_key().filter(|key| key.len() == 1)?[0];
    let descends = |table: TableId| with_parents(&program.schema, &[table], usize::MAX).contains(&id);
    if descends(parent) {
        return None;
    }
    if let Some(place) = program.phases.iter().position(|phase| phase.contains(&parent)) {
        program.phases[..=place].sort_by_cached_key(|phase| descends(phase[0]));
    }
    let way = ForeignKey::inferred(&program.tables[id].table, column, parent, key);
    let own_tenant = program.tables[id].tenant.path.clone();
    own_tenant.into_iter().chain([way.clone()]).for_each(|key| tenants::keep_path(program, id, key));
    let created = program.tables[parent].creation_column().filter(|created| {
        terms::keep(program, id, &ColumnPath { hops: vec![way], field: Field::Column(*created) }, Reader::OfRow)
    });
    Some(KeySource::Table { parent, key, created, is_required })
}
