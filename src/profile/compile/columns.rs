//! One table's column lines.

use std::sync::Arc;

use super::Compiler;
use crate::core::error::Result;
use crate::profile::vocabulary::generator;
use crate::profile::{ColumnProfile, Node, Recipe, Sampling, TableLines, placed};
use crate::schema::{ColumnId, Scope, TableId, UniqueKey};

impl Compiler<'_> {
    pub(super) fn columns(&mut self, id: TableId, lines: &TableLines) -> Result<()> {
        for (column, node) in &lines.columns {
            match self.column(id, *column, node) {
                Ok(own) => drop(self.tables[id].columns.insert(*column, own)),
                Err(_) if node.line.is_guess() => {}
                // A name alone is weak evidence that an item suits a column.
                Err(error) if lines.implied.contains(column) => {
                    let table = &self.extended[id];
                    self.warnings.push(format!(
                        "{}.{} does not get the profile's item: {error}",
                        table.name, table.columns[*column].name
                    ));
                }
                Err(error) => return Err(error),
            }
        }
        self.share_sampling(id)
    }

    fn column(&mut self, id: TableId, column: ColumnId, node: &Node) -> Result<ColumnProfile> {
        let (own, is_linked) = (self.extended[id].columns[column].clone(), self.extended[id].is_linked(column));
        let name = format!("{}.{}", self.extended[id].name, own.name);
        let (generator, nulls) = (generator(node), node.get("nulls").map(Node::share).transpose()?);
        let recipe = match generator {
            Some(generator) if own.generated.is_some() => {
                return Err(generator.error(format_args!("the database computes {name}")));
            }
            Some(generator) if let Some(placed) = placed::read(&self.extended[id], column, generator, node)? => {
                self.tables[id].placed.push(placed);
                None
            }
            Some(default) if default.key == "default" => match default.flag()? {
                true if own.has_default || own.nullable || own.sequence.is_some() => Some(Recipe::Default),
                true => return Err(default.error(format_args!("{name} is NOT NULL and has no default"))),
                false => None,
            },
            Some(_) => Some(self.whole_column(id, column, node)?),
            None => None,
        };
        if let Some((generator, _)) =
            generator.zip(recipe.as_ref()).filter(|(_, recipe)| is_linked && !recipe.reads().is_empty())
        {
            return Err(generator.error(format_args!(
                "{name} is a foreign key, so it cannot be computed. State the relation under rules"
            )));
        }
        if nulls > Some(0.0) && !own.nullable {
            return Err(node.need("nulls")?.error(format_args!("{name} is NOT NULL")));
        }
        let table = &mut self.extended[id];
        if node.is_on("unique")? && !table.is_unique(&[column]) {
            let part = Scope::new(&crate::dialect::PROFILE_SYNTAX, table).key_part(column);
            table.keys.push(UniqueKey { is_stated: true, ..UniqueKey::new(own.name, vec![part], false) });
        }
        Ok(ColumnProfile { line: generator.unwrap_or(node).line.clone(), recipe: recipe.map(Arc::new), nulls })
    }

    /// Columns that take the same record take it in the same way.
    fn share_sampling(&mut self, id: TableId) -> Result<()> {
        let columns = &mut self.tables[id].columns;
        let pools = columns.values().filter_map(|column| column.recipe.as_ref()?.pool());
        let stated: Vec<_> = pools
            .filter(|pool| pool.sampling != Sampling::Random)
            .filter_map(|pool| Some((pool.origin.clone()?, pool.sampling)))
            .collect();
        for column in columns.values_mut() {
            let Some(Recipe::Pool(pool)) = column.recipe.as_mut().and_then(Arc::get_mut) else { continue };
            match stated.iter().find(|(origin, _)| pool.origin.as_ref() == Some(origin)) {
                Some((_, sampling)) if [Sampling::Random, *sampling].contains(&pool.sampling) => {
                    pool.sampling = *sampling
                }
                Some(_) => return Err(column.line.error("columns that take the same record need the same sampling")),
                None => {}
            }
        }
        Ok(())
    }
}
