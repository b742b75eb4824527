//! Filling an empty InnoDB table with one statement, for which MariaDB sorts and builds each index once (MDEV-24621).
//!
//! The rows first go to a temporary table without indexes, whose DDL does not commit.

use crate::core::error::{Error, Kind, Result};
use crate::db::Reader;
use crate::db::reading::{Cells, first_row};
use crate::dialect::mysql::ENGINE;
use crate::dialect::mysql::load::head;
use crate::schema::{ColumnId, Table, TableName};

pub const FEWEST_ROWS: u64 = 50_000;

/// Before 10.11.7 such an insert had faults of its own. A log or a cluster would not see the temporary table.
const IS_SUITABLE: &str =
    "SELECT NATURAL_SORT_KEY(VERSION()) >= NATURAL_SORT_KEY('10.11.7') AND NOT @@log_bin AND NOT @@wsrep_on";

pub struct Staging {
    pub target: TableName,
    /// The target under the temporary table's name.
    pub table: Table,
    columns: Vec<ColumnId>,
}

impl Staging {
    /// None where the server, the table or the role does not allow it.
    pub fn open(session: &mut dyn Reader, target: &Table, columns: &[ColumnId]) -> Result<Option<Self>> {
        let table =
            Table { name: TableName { name: "seedbed staging".into(), ..target.name.clone() }, ..target.clone() };
        let [name, from] = [&table, target].map(|own| ENGINE.quote_table(&own.name));
        let create = format!(
            "CREATE OR REPLACE TEMPORARY TABLE {name} ENGINE = MyISAM SELECT {} FROM {from} LIMIT 0",
            ENGINE.quote_columns(target, columns)
        );
        let mut open =
            || Ok::<_, Error>(first_row(session, IS_SUITABLE)?.flag(0) && session.execute(&create).map(|()| true)?);
        match open() {
            Err(error) if error.spares_other_tables() => Ok(None),
            opened => Ok(opened?.then(|| Self { target: target.name.clone(), table, columns: columns.into() })),
        }
    }

    /// An error here may have rolled back the whole transaction, so none can be got past within it.
    pub fn publish(self, session: &mut dyn Reader, target: &Table) -> Result<()> {
        self.insert(session, target).map_err(|error| match error.spares_other_tables() {
            true => Error::new(Kind::BulkLoad, error.to_string()),
            false => error,
        })
    }

    fn insert(&self, session: &mut dyn Reader, target: &Table) -> Result<()> {
        let [name, staged] = [target, &self.table].map(|own| ENGINE.quote_table(&own.name));
        let insert = format!("{} SELECT * FROM {staged}", head(target, &self.columns));
        session.execute(&format!("SET STATEMENT unique_checks = 0 FOR {insert}"))?;
        // With its checks off, the server need not notice a duplicate in a secondary index.
        for key in target.keys.iter().filter(|key| !key.is_primary && !key.is_stated) {
            let columns = key.plain_columns().unwrap_or_default();
            let present = columns.iter().map(|id| ENGINE.quote_columns(target, &[*id]) + " IS NOT NULL");
            let (present, columns) =
                (present.collect::<Vec<_>>().join(" AND "), ENGINE.quote_columns(target, &columns));
            // Reading the new index would look up each row in turn, to see whether it is this transaction's.
            let repeated =
                format!("SELECT count(*) > count(DISTINCT {columns}) FROM {name} USE INDEX () WHERE {present}");
            if first_row(session, &repeated)?.flag(0) {
                return Err(Error::table(format!("the unique key {} would be broken", key.name)));
            }
        }
        session.execute(&format!("DROP TEMPORARY TABLE {staged}"))
    }
}
