//! Compiling the profile, once the schema and the model are known.

use crate::commands::RowOptions;
use crate::commands::inputs::source::Source;
use crate::commands::inputs::{RunInputs, tenants};
use crate::core::error::{Error, Result};
use crate::db::Catalog;
use crate::items::Locales;
use crate::profile::{self, Ingredients};

impl RunInputs {
    /// A profile's queries go to the source, or else to the connection that `open_target` makes.
    pub fn compile_profile(
        &mut self,
        mut source: Option<&mut Source>,
        open_target: &mut dyn FnMut() -> Result<Box<dyn Catalog>>,
        options: &RowOptions,
    ) -> Result<()> {
        let is_conventional = self.conventional_tables()?;
        self.add_conventions(&is_conventional);
        let mut reader = None;
        let mut query = |sql: &str, limit: usize| {
            let session = match (source.as_mut().and_then(|source| source.database()), &mut reader) {
                (Some((session, _)), _) => session,
                (None, Some(session)) => &mut **(session as &mut Box<dyn Catalog>),
                (None, unopened) => &mut **unopened.insert(open_target()?),
            };
            session.engine().check_query(sql).map_err(Error::usage)?;
            session.records(sql, limit)
        };
        let (engine, moments) = (self.engine, self.moments);
        let ingredients =
            Ingredients { profile: &self.profile, model: &self.model, engine, moments, query: &mut query };
        self.compiled = profile::compile(&self.schema, &self.lines, ingredients)?;
        crate::conventions::borrow_countries(&mut self.compiled, &is_conventional);
        crate::routines::add_guides(&mut self.compiled, self.engine, &self.unreadable);
        profile::add_learned_balances(&mut self.compiled, &self.model);
        self.compiled.tenant = tenants::choose(&self.compiled.schema, &self.profile, &self.lines, &self.model)?;
        self.warnings.append(&mut self.compiled.warnings);
        self.compiled.locales =
            options.locales.clone().or(self.profile.locales()?).unwrap_or_else(|| Locales::mixed(&self.model.locales));
        self.adopt_counts();
        Ok(())
    }

    /// The command line has the last word: `--rows` replaces a profile's counts, and `--scale` multiplies them.
    fn adopt_counts(&mut self) {
        let stated =
            self.compiled.tables.iter().enumerate().filter_map(|(id, table)| Some((id, table.rows.as_ref()?.0)));
        let scaled = |(id, rows): (usize, u64)| {
            let scale = self.sizing.scale.filter(|_| !self.schema.is_vocabulary(id)).unwrap_or(1.0);
            (id, ((rows as f64 * scale).round() as u64).max(rows.min(1)))
        };
        let stated: Vec<_> = stated.filter(|_| self.sizing.each.is_none()).map(scaled).collect();
        self.sizing.exact.splice(0..0, stated);
    }
}
