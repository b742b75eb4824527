//! What `--from` names: a database inside its snapshot, or a model file.

use super::learning::Purpose;
use crate::commands::ReadOptions;
use crate::commands::inputs::learning::{filter_hash, learn_from, owner_choice};
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::db;
use crate::db::{Catalog, Location, Reader, Side};
use crate::dialect::objects::Objects;
use crate::dialect::{Definitions, Engine};
use crate::learn::OwnerChoice;
use crate::model::{Model, Owner, file};
use crate::profile::{self, Profile};
use crate::schema::{Schema, TableId};

pub struct Source {
    pub engine: Engine,
    pub schema: Schema,
    origin: Origin,
}

enum Origin {
    /// The snapshot ends when this is dropped.
    Database(Box<dyn Catalog>),
    File(Model, Definitions, Option<Box<Objects>>),
}

impl Source {
    /// `target` is a database that the source must not be.
    pub fn open(location: &Location, target: Option<&mut dyn Reader>, options: &ReadOptions) -> Result<Self> {
        if let Some(path) = location.path().filter(|path| file::is_meant(path)) {
            let saved = file::read(path)?;
            return Ok(Self {
                engine: saved.engine,
                schema: saved.schema,
                origin: Origin::File(saved.model, saved.definitions, saved.objects.map(Box::new)),
            });
        }
        let mut session = db::open_reader(location)?;
        if let Some(target) = target
            && session.identity()? == target.identity()?
        {
            return Err(Error::usage(
                "it names the target itself, so --replace would destroy the source. Seed another database",
            ));
        }
        session.begin_reading(Side::Source, options.source_timeout)?;
        Ok(Self { engine: location.engine, schema: session.read_schema()?, origin: Origin::Database(session) })
    }

    /// As [`Self::open`], for a source that rows are made from.
    pub fn with_tables(location: &Location, target: Option<&mut dyn Reader>, options: &ReadOptions) -> Result<Self> {
        let source = Self::open(location, target, options).map_err(|error| error.during("--from"))?;
        if source.schema.tables.is_empty() {
            return Err(Error::fatal(format!(
                "--from: {location} has no tables. Are the two databases the wrong way round?"
            )));
        }
        Ok(source)
    }

    pub fn definitions(&mut self, tables: &[TableId]) -> Result<Definitions> {
        match &mut self.origin {
            Origin::Database(session) => session.definitions(&self.schema, tables),
            Origin::File(_, definitions, _) => {
                let mut definitions = definitions.clone();
                definitions.statements.retain(|(table, _)| table.is_none_or(|table| tables.contains(&table)));
                Ok(definitions)
            }
        }
    }

    pub fn objects(&mut self) -> Result<Objects> {
        match &mut self.origin {
            Origin::Database(session) => session.objects(),
            Origin::File(.., objects) => objects.as_deref().cloned().ok_or_else(|| {
                Error::usage(
                    "--create-all: the model holds no views, routines, triggers or policies. Make it with `seedbed learn \
                     --create-all`, or use --create",
                )
            }),
        }
    }

    /// None for a model file.
    pub fn database(&mut self) -> Option<(&mut dyn Catalog, &Schema)> {
        if let Origin::Database(session) = &mut self.origin { Some((&mut **session, &self.schema)) } else { None }
    }

    /// Also returns warnings.
    pub fn learn(
        &mut self,
        tables: &[TableId],
        profile: &Profile,
        options: &ReadOptions,
        watcher: &dyn Watcher,
    ) -> Result<(Model, Vec<String>)> {
        let lines = profile::bind_source(profile, &self.schema)?;
        self.schema = profile::mark(&self.schema, &lines, true)?;
        let owner = owner_choice(profile, &self.schema)?;
        match &mut self.origin {
            Origin::Database(session) => {
                let purpose = Purpose::Lookalike(owner);
                let learned = learn_from(&mut **session, &self.schema, tables, &lines, purpose, options, watcher)?;
                self.schema = learned.schema;
                Ok((learned.model, learned.warnings))
            }
            Origin::File(model, ..) => {
                if let (OwnerChoice::Table(id), Some(node)) = (owner, profile.get("owner"))
                    && !model.owners.contains(&Owner::Table(self.schema.tables[id].name.clone()))
                {
                    return Err(
                        node.error("the model was not learned with this owner. Give `seedbed learn` the same profile")
                    );
                }
                let mut model = std::mem::take(model);
                model.tables.retain(|learned| tables.iter().any(|id| self.schema.tables[*id].name == learned.name));
                for (id, condition) in tables.iter().filter_map(|id| Some((*id, lines[*id].get("where")?))) {
                    if model.table(&self.schema.tables[id].name).and_then(|table| table.filter)
                        != filter_hash(lines.get(id))
                    {
                        return Err(condition.error(
                            "the model was not learned with this condition. Give `seedbed learn` the same profile",
                        ));
                    }
                }
                Ok((model, Vec::new()))
            }
        }
    }
}
