//! Finding the privileges that a run would miss, before it writes.

use crate::core::error::Result;
use crate::db::reading::Cells;
use crate::db::{Intent, Reader};
use crate::dialect::postgres::ENGINE;
use crate::schema::{Schema, TableId};

pub fn missing(session: &mut dyn Reader, schema: &Schema, intent: &Intent) -> Result<Vec<String>> {
    let need = |privilege: &str, kind: &str, name: &str| format!("('{privilege}', '{kind}', {})", ENGINE.string(name));
    let on_tables = |privilege: &'static str, tables: &[TableId]| {
        let names = tables.iter().map(|id| ENGINE.quote_table(&schema.tables[*id].name));
        names.map(|name| need(privilege, "TABLE", &name)).collect::<Vec<_>>()
    };
    let mut needs =
        [on_tables("SELECT", &intent.read), on_tables("INSERT", &intent.filled), on_tables("DELETE", &intent.emptied)]
            .concat();
    let columns = intent.filled.iter().flat_map(|id| &schema.tables[*id].columns);
    needs.extend(
        columns
            .filter_map(|column| column.sequence.as_ref()?.name.as_ref())
            .map(|name| need("USAGE", "SEQUENCE", name)),
    );
    if needs.is_empty() {
        return Ok(Vec::new());
    }
    // Objects are found by name in the catalogue, since a cast would fail in a schema that the role may not use.
    let sql = format!(
        "WITH need AS (
            SELECT privilege, kind, c.oid, n.oid AS space, n.nspname, c.relname
            FROM (VALUES {}) v (privilege, kind, name), parse_ident(name) AS parts
            JOIN pg_namespace n ON n.nspname = parts[1]
            JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, parts[2]::name))
        SELECT format('GRANT USAGE ON SCHEMA %I TO %I;', nspname, current_user) FROM need
        WHERE NOT has_schema_privilege(space, 'USAGE')
        UNION
        SELECT format('GRANT %s ON %s %I.%I TO %I;', privilege, kind, nspname, relname, current_user) FROM need
        WHERE NOT CASE kind WHEN 'TABLE' THEN has_table_privilege(oid, privilege)
                            ELSE has_sequence_privilege(oid, 'USAGE, UPDATE') END
        ORDER BY 1",
        needs.join(", ")
    );
    Ok(session.query(&sql)?.iter().map(|row| row.text(0)).collect())
}
