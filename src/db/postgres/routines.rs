//! The source of row triggers, and of the functions that CHECKs call.

use std::collections::HashMap;

use super::constraints::list;
use crate::core::error::Result;
use crate::db::Reader;
use crate::db::reading::Cells;
use crate::schema::{Firing, Routine, RoutineKind, SchemaBuilder, TableId};

/// Bits 1, 2 and 4 of `tgtype` stand for ROW, BEFORE and INSERT.
const ROUTINES: &str = r"
    SELECT tgrelid, tgname::text, prosrc, true, substring(pg_get_triggerdef(t.oid) FROM ' WHEN (\(.*\)) EXECUTE '),
        NULL::json, tgtype & 2 = 0, tgdeferrable
    FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid JOIN pg_language l ON l.oid = prolang
    WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgtype & 5 = 5 AND lanname = 'plpgsql'
    UNION ALL
    SELECT conrelid, proname::text, prosrc, false, NULL, to_json(proargnames), false, false
    FROM pg_constraint k JOIN pg_depend d ON (classid, objid) = ('pg_constraint'::regclass, k.oid)
    JOIN pg_proc p ON (refclassid, refobjid) = ('pg_proc'::regclass, p.oid) JOIN pg_language l ON l.oid = prolang
    WHERE contype = 'c' AND lanname IN ('sql', 'plpgsql')
    ORDER BY 7, 2";

pub fn read(session: &mut dyn Reader, schema: &mut SchemaBuilder, ids: &HashMap<i64, TableId>) -> Result<()> {
    for row in session.query(ROUTINES)? {
        let Some(id) = ids.get(&row.int(0)) else { continue };
        let kind = if row.flag(3) {
            let firing = match (row.flag(6), row.flag(7)) {
                (_, true) => Firing::Deferrable,
                (true, false) => Firing::AfterStatement,
                (false, false) => Firing::WithRow,
            };
            RoutineKind::Trigger { when: row[4].as_str().map(String::from), firing }
        } else {
            RoutineKind::Function { parameters: list(&row, 5) }
        };
        schema.tables[*id].routines.push(Routine { name: row.text(1), kind, body: row.text(2) });
    }
    Ok(())
}
