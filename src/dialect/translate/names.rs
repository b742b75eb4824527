//! Names for tables, and for constraints, which some engines keep in one namespace for all tables.

use std::collections::HashSet;

use super::Translator;
use crate::core::error::{Error, Result};
use crate::schema::{TableId, TableName};

/// In bytes. It leaves room for a number within every engine's limit.
const LONGEST_STEM: usize = 58;

/// Those that are taken, in lower case.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Translator<'_> {
    /// A table of another schema than the usual one gets that as a prefix.
    pub(super) fn name_tables(&mut self) -> Result<()> {
        let named = self.given.confined_to.first().map(String::as_str);
        let schema = self.ddl.default_schema.map(|usual| named.unwrap_or(usual).to_owned());
        for (id, table) in self.tables.iter_mut().enumerate() {
            let old = table.name.clone();
            if !self.created.contains(&id) {
                self.names.0.insert(old.name.to_lowercase());
                continue;
            }
            let prefix = old.schema.iter().filter(|_| !old.in_default_schema);
            let name = prefix.chain([&old.name]).cloned().collect::<Vec<_>>().join("_");
            let too_long = table
                .columns
                .iter()
                .map(|column| &column.name)
                .chain([&name])
                .find(|name| (self.ddl.is_name_too_long)(name));
            let fault = match too_long {
                Some(name) => Some(format!("the name {name} is too long")),
                None if table.columns.is_empty() => Some("it has no columns".into()),
                None => (!self.names.0.insert(name.to_lowercase())).then(|| format!("another table is called {name}")),
            };
            if let Some(fault) = fault {
                return Err(Error::usage(format!(
                    "--create cannot make {old} on {}: {fault}. Create the target's tables with your migrations",
                    self.target
                )));
            }
            if name != old.name {
                self.losses.entry("renames").or_default().push(format!("{old} to {name}"));
            }
            table.name = TableName { schema: schema.clone(), name, in_default_schema: true };
        }
        Ok(())
    }

    /// The source's name where it has one, with the table's in it. Otherwise the table's name and `suffix`.
    pub(super) fn new_name(&mut self, table: TableId, original: &str, suffix: &str) -> String {
        let table = &self.tables[table].name.name;
        let is_given = original.chars().all(|symbol| symbol.is_alphanumeric() || symbol == '_')
            && !original.is_empty()
            && !original.starts_with("sqlite_");
        let stem = match is_given {
            true if original.to_lowercase().contains(&table.to_lowercase()) => original.into(),
            true => format!("{table}_{original}"),
            false => format!("{table}_{suffix}"),
        };
        let stem = stem[..stem.floor_char_boundary(LONGEST_STEM)].trim_end();
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let mut names = std::iter::once(stem.to_owned()).chain(numbered);
        names.find(|name| self.names.0.insert(name.to_lowercase())).unwrap_or_default()
    }
}
