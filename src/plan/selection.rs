//! Which tables a run is about.

use crate::core::error::{Error, Result};
use crate::schema::names::nearest;
use crate::schema::{Schema, TableId};

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub chosen: Vec<TableId>,
    pub skipped: Vec<TableId>,
}

impl Selection {
    /// `also` is chosen even where `only` leaves it out.
    pub fn new(schema: &Schema, only: &[String], skip: &[String], also: &[TableId]) -> Result<Self> {
        let find_all = |flag, patterns: &[String]| {
            let found: Result<Vec<_>> = patterns.iter().map(|pattern| find_tables(schema, flag, pattern)).collect();
            found.map(|found| found.concat())
        };
        let (listed, skipped) = (find_all("--only", only)?, find_all("--skip", skip)?);
        if let Some(both) = also.iter().find(|id| skipped.contains(id)) {
            return Err(Error::usage(format!(
                "{} is given a count by --rows and left out by --skip",
                schema.list([*both])
            )));
        }
        let is_chosen =
            |id: &TableId| (only.is_empty() || listed.contains(id) || also.contains(id)) && !skipped.contains(id);
        Ok(Self {
            chosen: (0..schema.tables.len()).filter(|id| !schema.tables[*id].is_foreign).filter(is_chosen).collect(),
            skipped,
        })
    }

    /// The chosen tables that `--replace` empties.
    pub fn replaceable(&self, schema: &Schema) -> Vec<TableId> {
        self.chosen.iter().copied().filter(|id| !schema.tables[*id].is_migration_table()).collect()
    }
}

/// The tables that a name or a glob stands for, of which there is at least one.
pub fn find_tables(schema: &Schema, flag: &str, pattern: &str) -> Result<Vec<TableId>> {
    Some(schema.matching(pattern)).filter(|found| !found.is_empty()).ok_or_else(|| {
        let names: Vec<_> =
            schema.tables.iter().filter(|table| !table.is_foreign).map(|table| table.name.to_string()).collect();
        let view = schema.left_alone.iter().find(|(_, name)| name.eq_ignore_ascii_case(pattern));
        let advice = match (view, nearest(pattern, &names)) {
            (Some((kind, _)), _) => format!("It is a {kind}, which is left alone"),
            (_, Some(name)) => format!("Did you mean {name}?"),
            _ => "`seedbed inspect` lists the tables".into(),
        };
        Error::usage(format!("{flag} {pattern}: no such table. {advice}"))
    })
}
