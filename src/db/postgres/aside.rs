//! Dropping an empty table's indexes and foreign keys inside the transaction, to build each of them once.

use crate::core::error::Result;
use crate::db::postgres::Postgres;
use crate::db::reading::{Cells, first_row};
use crate::db::{LOCK_WAIT, Reader, SetAside};
use crate::dialect::postgres::ENGINE;
use crate::dialect::postgres::sample::own_rows;
use crate::schema::{Schema, TableId};

const SHORT_WAIT_MS: u32 = 500;
/// Enough to sort an index of some ten million rows in memory. No index may move to another tablespace.
const SETTINGS: &str = "SET LOCAL maintenance_work_mem = '256MB'; SET LOCAL default_tablespace = ''";

pub fn set_aside(session: &mut Postgres, schema: &Schema, id: TableId, vacant: &[TableId]) -> Result<SetAside> {
    let table = &schema.tables[id];
    let class = |id: TableId| format!("{}::regclass", ENGINE.string(&ENGINE.quote_table(&schema.tables[id].name)));
    let parents = table.foreign_keys.iter().map(|key| key.parent).filter(|parent| vacant.contains(parent));
    let lockable = format!("ARRAY[{}]", parents.chain([id]).map(class).collect::<Vec<_>>().join(", "));
    // Each placeholder is filled in one pass, since a table's name may hold the other.
    let (_, query) = include_str!("aside.sql").split_once("WITH").unwrap_or_default();
    let pieces: Vec<_> = query.split(":vacant").map(|piece| piece.replace(":table", &class(id))).collect();
    let parts = session.query(&format!("WITH{}", pieces.join(&lockable)))?;
    if parts.is_empty() {
        return Ok(SetAside::Done);
    }
    let drops: Vec<_> = parts.iter().map(|part| part.text(0)).collect();
    session.execute(&format!("SAVEPOINT aside; SET LOCAL lock_timeout = {SHORT_WAIT_MS}; {SETTINGS}"))?;
    // Another session may have added rows before the lock was had.
    let is_empty =
        first_row(session, &format!("{}; SELECT NOT EXISTS (SELECT FROM {})", drops.join("; "), own_rows(table)));
    if !is_empty.is_ok_and(|row| row.flag(0)) {
        return session.execute("ROLLBACK TO SAVEPOINT aside; RELEASE SAVEPOINT aside").map(|()| SetAside::Busy);
    }
    // Indexes come before the keys that need them, and each kind in the order in which it was first made.
    let kinds = parts.chunk_by(|left, right| left[2] == right[2]).rev();
    session.rebuilds.splice(0..0, kinds.flatten().map(|part| part.text(1)));
    session
        .execute(&format!("SET LOCAL lock_timeout = {}; RELEASE SAVEPOINT aside", LOCK_WAIT.as_millis()))
        .map(|()| SetAside::Done)
}
