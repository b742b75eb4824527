//! `seedbed make`: a factory's call on a connection of seedbed's own.

use super::factory::{self, FactoryOptions};
use super::on_own_threads;
use crate::core::error::Result;
use crate::core::progress::Watcher;
use crate::core::value::{Row, Value};
use crate::db::caller::OwnConnection;
use crate::db::{self, Access, Isolation, Location, Transaction};
use crate::dialect::bound::Placeholders;
use crate::factory::{BuiltRow, Caller};
use crate::schema::Table;

pub struct MakeOptions {
    pub factory: FactoryOptions,
    pub table: String,
    /// One for each row.
    pub values: Vec<serde_json::Value>,
}

/// Returns the rows as they are stored. A dry run rolls them back.
pub fn run(options: &MakeOptions, watcher: &dyn Watcher) -> Result<Vec<serde_json::Value>> {
    on_own_threads(Some(1), || {
        let mut factory = factory::open(&options.factory, watcher)?;
        let mut session = db::open_writer(&Location::parse(&options.factory.address)?, Access::Write)?;
        session.begin_writing(Isolation::Append)?;
        // They must see a whole family, as they would at an application's commit.
        let triggered = factory.tables_with_triggers();
        if !triggered.is_empty() {
            session.defer_triggers(&triggered)?;
        }
        let (engine, mut runner) = (session.engine(), OwnConnection { session: &mut *session, kept: Vec::new() });
        let caller = Caller { runner: &mut runner, placeholders: Placeholders::Literal };
        let (made, kept) = (factory.make(caller, &options.table, &options.values)?, runner.kept);
        session.run_deferred()?;
        if options.factory.rows.dry_run {
            session.roll_back()?;
        } else {
            session.commit().map_err(|error| error.during("the commit failed"))?;
        }
        let decoded = |table: &Table, (names, row): &(Vec<String>, Row)| -> BuiltRow {
            let cell = |(name, raw): (&String, &Value)| {
                let value = table.column(name).map(|id| engine.decode(&table.columns[id], raw.clone()));
                (name.clone(), value.unwrap_or_else(|| raw.clone()))
            };
            names.iter().zip(row).map(cell).collect()
        };
        let convert = &mut |table, handle: usize| decoded(factory.table(table), &kept[handle]);
        Ok(made.into_iter().map(|tree| tree.map(convert).into_json()).collect())
    })
}
