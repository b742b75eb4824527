//! Adding the conventions' lines and the account of `--login` to the profile's.

use std::collections::BTreeSet;

use crate::commands::inputs::RunInputs;
use crate::conventions::{self, Classes, Evidence};
use crate::core::error::{Error, Result};
use crate::core::value::Value;
use crate::db::{self, Reader};
use crate::plan::RowRequest;
use crate::schema::{Schema, TableId};

impl RunInputs {
    fn evidence<'a>(&'a self, schema: &'a Schema, counted: &'a [TableId]) -> Evidence<'a> {
        let (model, has_source) = (&self.model, self.sizing.has_source);
        Evidence {
            schema,
            model,
            has_source,
            counted,
            clock: self.moments.clock,
            syntax: self.engine.syntax(),
            classes: &self.classes,
            typed_tables: &self.typed_tables,
        }
    }

    /// For each table, whether conventions apply to it.
    pub(super) fn conventional_tables(&self) -> Result<Vec<bool>> {
        conventions::allowed(&self.profile, &self.lines, &self.evidence(&self.schema, &[]))
    }

    pub(super) fn add_conventions(&mut self, is_on: &[bool]) {
        let stated = (0..self.lines.len()).filter(|id| self.lines[*id].get("rows").is_some());
        let counted: Vec<_> = self.sizing.exact.iter().map(|(id, _)| *id).chain(stated).collect();
        let mut lines = std::mem::take(&mut self.lines);
        conventions::add_lines(&mut lines, is_on, &self.evidence(&self.schema, &counted));
        self.lines = lines;
    }

    /// Must come before the tables' rows are counted, since it gives some of them parents.
    pub fn add_conventional_references(&mut self, target: &mut dyn Reader) -> Result<()> {
        for (table, column) in conventions::class_columns(&self.schema) {
            let has_rows = self.readable().any(|own| own == table) && self.keeps_rows(table);
            let rows = if has_rows {
                db::read_columns(target, &self.schema.tables[table], &[column], Some(10_000))?
            } else {
                Vec::new()
            };
            let names: BTreeSet<_> = rows.iter().filter_map(|row| row[0].as_str().map(String::from)).collect();
            self.classes.push(Classes { table, column, names: names.into_iter().collect() });
        }
        self.schema = conventions::class_references(&self.schema, &self.classes, &self.conventional_tables()?);
        let registry = conventions::content_types(&self.schema).filter(|(id, _)| self.readable().any(|own| own == *id));
        let Some((id, columns)) = registry else { return Ok(()) };
        let types = db::read_columns(target, &self.schema.tables[id], &columns, Some(10_000))?;
        self.typed_tables = types.iter().map(|row| format!("{}_{}", row[1], row[2])).collect();
        self.schema = conventions::generic_references(&self.schema, &types, &self.conventional_tables()?);
        Ok(())
    }

    /// Returns the table of users, and whether it keeps passwords.
    pub fn add_login(&mut self, email: &str, password: &str) -> Result<(TableId, bool)> {
        let accounts = conventions::accounts(&self.schema);
        let account = accounts.iter().find(|own| self.sizing.selection.chosen.contains(&own.id)).ok_or_else(|| {
            Error::usage("--login: none of the chosen tables looks like one of users, with a password beside an email or a login")
        })?;
        self.lines[account.id].add(account.login(email, password, &Value::Timestamp(self.moments.now))?);
        Ok((account.id, account.has_password()))
    }

    /// Must come after the fixed rows are gathered, which leaves out one that the table has already.
    pub fn finish_login(&mut self, id: TableId) -> Result<()> {
        let is_login = |own: &&mut RowRequest| own.origin() == Some("--login");
        let mut extra = self.requests[id].extra.to_vec();
        let request = extra.iter_mut().find(is_login).ok_or_else(|| {
            Error::usage(format!(
                "--login: {} has that account already. Name another, or leave --login out",
                self.schema.list([id])
            ))
        })?;
        let account = conventions::accounts(&self.schema).into_iter().find(|own| own.id == id);
        account.iter().flat_map(|own| own.barring_columns()).for_each(|column| request.set(column, Value::Null));
        self.requests[id].extra = extra.into();
        Ok(())
    }
}
