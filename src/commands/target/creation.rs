//! What `--create` and `--create-all` will add to a target, worked out before anything is written.

use super::guards;
use crate::commands::inputs::drift;
use crate::commands::inputs::source::Source;
use crate::core::error::Result;
use crate::dialect::objects::Objects;
use crate::dialect::translate::{Original, translate};
use crate::dialect::{Definitions, Engine};
use crate::schema::{Schema, TableId};

#[derive(Default)]
pub struct Creation {
    /// The target as it will be.
    pub schema: Schema,
    pub created: Vec<TableId>,
    pub definitions: Definitions,
    pub objects: Objects,
    pub warnings: Vec<String>,
}

impl Creation {
    pub fn plan(target: &Schema, engine: Engine, source: &mut Source, with_objects: bool) -> Result<Self> {
        let mut objects = if with_objects { source.objects()? } else { Objects::default() };
        let missing = drift::missing_tables(&source.schema, target);
        let mut definitions = Definitions::default();
        if !missing.is_empty() {
            definitions = source.definitions(&missing)?;
            let views = source.schema.left_alone.iter().filter(|view| !target.left_alone.contains(view));
            definitions.omitted.extend(views.cloned());
        }
        if with_objects {
            definitions.omitted.clear();
        }
        let (schema, created) = drift::with_created(target, &source.schema, &missing);
        if engine == source.engine {
            let of_tables = missing.iter().filter_map(|id| source.schema.tables[*id].name.schema.as_ref());
            let of_objects = objects.list.iter().filter_map(|object| object.schema.as_ref());
            guards::check_confinement(target, of_tables.chain(of_objects))?;
            return Ok(Self { schema, created, definitions, objects, warnings: Vec::new() });
        }

        let original = |(old, id): (&TableId, &TableId)| {
            let own = definitions.statements.iter().filter(|(table, _)| *table == Some(*old));
            Original { id: *id, table: &source.schema.tables[*old], statements: own.map(|(_, sql)| &**sql).collect() }
        };
        let originals: Vec<_> = missing.iter().zip(&created).map(original).collect();
        let translation = translate(source.engine, engine, &schema, &originals)?;
        let names: Vec<_> = objects.names().map(|(kind, name)| format!("{name} ({kind})")).collect();
        if !names.is_empty() {
            let (from, names) = (source.engine, names.join(", "));
            objects.warnings.push(format!("--create-all cannot translate these from {from} to {engine}: {names}"));
        }
        objects.list.clear();
        definitions.statements = translation.statements.into_iter().map(|sql| (None, sql)).collect();
        Ok(Self { schema: translation.schema, created, definitions, objects, warnings: translation.warnings })
    }
}
