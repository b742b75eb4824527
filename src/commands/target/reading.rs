//! Reading a target, and any source, for the plan.

use super::creation::Creation;
use super::{Target, guards};
use crate::commands::inputs::learning::{self, Learned, Purpose, learn_from};
use crate::commands::inputs::source::Source;
use crate::commands::inputs::{RunInputs, drift};
use crate::commands::{ReadOptions, RowOptions};
use crate::core::error::some_of;
use crate::core::error::{Error, Result};
use crate::core::progress::Watcher;
use crate::db::{self, Intent, Location, Reader, Side, Transaction};
use crate::model::column_of;
use crate::plan::LARGE;
use crate::profile::{Node, Profile, TableLines};
use crate::schema::graph::with_parents;
use crate::schema::{Schema, TableId};

impl Target<'_> {
    pub(super) fn read(
        &mut self,
        source: Option<&Location>,
        profile: Profile,
        read: &ReadOptions,
        rows: &RowOptions,
        watcher: &dyn Watcher,
    ) -> Result<(RunInputs, Option<Source>)> {
        self.session.begin_reading(Side::Target, read.source_timeout)?;
        let mut schema = self.session.read_schema()?;
        let itself = self.options.replace.then_some(&mut *self.session as _);
        let mut source = source.map(|location| Source::with_tables(location, itself, read)).transpose()?;
        if let Some(source) = &source {
            schema = drift::share_default_schema(&schema, &source.schema);
        }
        let readable = learning::readable(&mut *self.session, &schema)?;
        let unreadable = (0..schema.tables.len()).filter(|id| !readable.contains(id)).collect();
        let Creation { schema, created, definitions, objects, warnings } = match &mut source {
            Some(source) if self.options.create => {
                Creation::plan(&schema, self.location.engine, source, self.options.create_all)?
            }
            _ => Creation { schema, ..Creation::default() },
        };
        self.check_has_tables(&schema)?;
        let mut inputs = RunInputs::new(self.session.engine(), &schema, created, profile, read, rows)?;
        (inputs.definitions, inputs.objects, inputs.unreadable) = (definitions, objects, unreadable);
        self.settings = make_settings(&mut *self.session, &inputs.schema, &inputs.profile, &inputs.lines)?;
        inputs.emptied = self.check_chosen(&inputs, rows.dry_run)?;
        if self.options.part.is_some() {
            // The rows that are there are other parts', and must not change the plan.
            inputs.emptied = inputs.sizing.selection.replaceable(&inputs.schema);
        }

        let session = &mut *self.session;
        let (relevant, kept) = (inputs.relevant(), inputs.readable().filter(|id| inputs.keeps_rows(*id)));
        let kept: Vec<_> = kept.collect();
        if let Some(source) = &mut source {
            inputs.learn_from_source(source, read, watcher)?;
        } else {
            let wanted: Vec<_> = relevant.iter().copied().filter(|id| kept.contains(id)).collect();
            Learned { schema: inputs.schema, model: inputs.model, warnings: inputs.warnings } =
                learn_from(session, &inputs.schema, &wanted, &inputs.lines, Purpose::Append, read, watcher)?;
        }
        inputs.add_conventional_references(session)?;
        let relevant = inputs.relevant();
        // Where a new parent is found by its place among the old ones, their number must be exact.
        let is_placing = rows.advance.is_some() || !inputs.profile.keys.is_empty() || self.options.is_covering;
        let count = |session: &mut dyn Reader, table| {
            if is_placing { db::count(session, table) } else { db::count_roughly(session, table, LARGE) }
        };
        for id in with_parents(&inputs.schema, &relevant, 1).into_iter().filter(|id| kept.contains(id)) {
            let table = &inputs.schema.tables[id];
            let is_known_empty = source.is_none()
                && inputs.model.table(&table.name).is_some_and(|own| own.rows == 0)
                && !table.is_migration_table();
            inputs.existing[id] = if is_known_empty { 0 } else { count(session, table)? };
        }
        inputs.warnings.extend(warnings);
        inputs.moments.clock = session.clock()?;
        inputs.warnings.extend(overlap(session, &inputs)?);
        // A second connection, on which the server refuses any write.
        let read_only = &mut || {
            let mut reader = db::open_reader(&self.location)?;
            reader.begin_reading(Side::Source, read.source_timeout).map(|()| reader)
        };
        let users =
            self.options.login.as_ref().map(|login| inputs.add_login(&login.email, &login.password)).transpose()?;
        inputs.compile_profile(source.as_mut(), read_only, rows)?;
        inputs.gather_requests(Some(session), source.as_mut())?;
        if let Some((id, has_password)) = users {
            inputs.finish_login(id)?;
            inputs.login = Some((id, has_password));
        }
        Ok((inputs, source))
    }

    fn check_has_tables(&self, schema: &Schema) -> Result<()> {
        if schema.tables.iter().any(|table| !table.is_foreign) {
            return Ok(());
        }
        let advice = if self.options.source.is_some() && !self.options.create {
            "Add --create to copy the source's"
        } else {
            "Run the migrations first, or use --from SOURCE --create"
        };
        let place = schema.confined_to.first().map(|name| format!(" in schema {name}")).unwrap_or_default();
        Err(Error::fatal(format!("the target has no tables{place}. {advice}")))
    }

    /// Checks that the chosen tables may be read, filled and emptied. Returns those that are to be emptied.
    fn check_chosen(&mut self, inputs: &RunInputs, is_dry_run: bool) -> Result<Vec<TableId>> {
        let (schema, chosen) = (&inputs.schema, inputs.sizing.selection.replaceable(&inputs.schema));
        let old = |ids: Vec<TableId>| ids.into_iter().filter(|id| !inputs.created.contains(id)).collect::<Vec<_>>();
        let (read, filled) = (old(with_parents(schema, &chosen, 1)), old(chosen));
        let emptied = if self.options.replace { filled.clone() } else { Vec::new() };
        let writes =
            if is_dry_run { Intent::default() } else { Intent { read: Vec::new(), filled, emptied: emptied.clone() } };
        guards::check_grants(&mut *self.session, schema, &Intent { read, ..writes })?;
        guards::check_referrers(&mut *self.session, schema, &emptied)?;
        Ok(emptied)
    }
}

/// A policy may read what `before` sets, so its statements are tried before any row is read. The snapshot refuses those
/// that write. Returns the others.
fn make_settings(
    target: &mut dyn Reader,
    schema: &Schema,
    profile: &Profile,
    lines: &[TableLines],
) -> Result<Vec<String>> {
    let guarded = || schema.tables.iter().zip(lines).filter(|(table, _)| table.storage.has_row_security);
    let scripts = profile.get("before").filter(|_| guarded().next().is_some());
    let mut settings = Vec::new();
    for script in scripts.into_iter().chain(guarded().filter_map(|(_, lines)| lines.get("before"))).flat_map(Node::each)
    {
        for sql in target.engine().possible_settings(script.text()?) {
            settings.extend(target.attempt(|target| target.execute(&sql))?.map(|()| sql));
        }
    }
    Ok(settings)
}

/// The warning for a target that already has rows in the stretch that `--advance` is to fill.
fn overlap(target: &mut dyn Reader, inputs: &RunInputs) -> Result<Option<String>> {
    let Some(start) = inputs.sizing.advance.map(|length| inputs.moments.now - length) else { return Ok(None) };
    let mut names = Vec::new();
    for mut table in inputs
        .sizing
        .selection
        .chosen
        .iter()
        .filter(|id| inputs.existing[**id] > 0)
        .map(|id| inputs.schema.tables[*id].clone())
    {
        let learned = inputs.model.table(&table.name);
        let column = learned.and_then(|own| own.column(&own.timeline.as_ref()?.column));
        let Some((id, scale)) = column.and_then(|own| column_of(&table, &own.name).zip(own.content.as_ref()?.scale))
        else {
            continue;
        };
        // The stretch includes its start, which is all there is of one day in a column of dates.
        let Some(before) = table.columns[id].ty.coerce_lossy(&scale.value(start as f64 / 1e6 - 1.0)) else { continue };
        table.storage.filter = Some(target.engine().is_above(&table, id, &before));
        names.extend(db::has_rows(target, &table)?.then(|| table.name.to_string()));
    }
    Ok((!names.is_empty()).then(|| {
        format!(
            "{} already have rows in the time that --advance adds, so keys will not rise with time there",
            some_of(names)
        )
    }))
}
