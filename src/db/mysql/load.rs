//! Writing rows with prepared statements.

use sqlx::Arguments;
use sqlx::mysql::MySqlArguments;

use crate::core::error::{Error, Result};
use crate::core::value::Value;
use crate::db::bulk::{Prepared, key_order};
use crate::db::reading::{Cells, first_row};
use crate::db::{Encoder, Intent, Packet, Reader};
use crate::dialect::mysql::ENGINE;
use crate::dialect::mysql::load::{head, inserts};
use crate::dialect::statements::STATEMENT_BYTES;
use crate::schema::{ColumnId, Schema, Table, TableId, Type};

const REFERRERS_ELSEWHERE: &str = "
    SELECT REFERENCED_TABLE_NAME, CONCAT(TABLE_SCHEMA, '.', TABLE_NAME) FROM information_schema.KEY_COLUMN_USAGE
    WHERE REFERENCED_TABLE_SCHEMA = DATABASE() AND TABLE_SCHEMA <> DATABASE()";

/// Prepared statements spare the server from parsing. They take neither a notation of its own nor a large packet.
pub fn encoder<'a>(table: &'a Table, destination: Table, columns: &'a [ColumnId]) -> Encoder<'a> {
    let is_plain = columns.iter().all(|id| !matches!(table.columns[*id].ty, Type::Written(_)));
    let (prepared, sort) =
        (Prepared::new(&head(&destination, columns), columns).filter(|_| is_plain), key_order(table));
    Box::new(move |rows| {
        sort(rows);
        let (mut text, mut bytes) = (Vec::new(), 0);
        let bind = |value: &Value, arguments: &mut MySqlArguments| {
            text.clear();
            match value {
                Value::Null | Value::Unset => Arguments::add(arguments, None::<i64>),
                Value::Bool(_) | Value::Int(_) => Arguments::add(arguments, value.to_int()),
                Value::Float(number) => Arguments::add(arguments, number),
                Value::Bytes(own) => {
                    bytes += own.len();
                    Arguments::add(arguments, own)
                }
                other => {
                    other.write_text(&mut text);
                    bytes += text.len();
                    Arguments::add(arguments, str::from_utf8(&text)?)
                }
            }
        };
        Ok(match prepared.as_ref().map(|prepared| prepared.bind(rows, bind)).transpose()? {
            Some(bound) if bytes < 2 * STATEMENT_BYTES => Packet::MySql(bound),
            _ => Packet::Statements(inserts(&destination, columns, rows)),
        })
    })
}

/// TRUNCATE would commit. With keys unchecked, nothing cascades and a cycle can be emptied.
pub fn empty(session: &mut dyn Reader, schema: &Schema, tables: &[TableId]) -> Result<()> {
    let is_emptied = |name: String| tables.iter().any(|id| schema.tables[*id].name.name == name);
    if let Some(row) = session.query(REFERRERS_ELSEWHERE)?.iter().find(|row| is_emptied(row.text(0))) {
        return Err(Error::usage(format!("{} is in the way, because it refers to {}", row.text(1), row.text(0))));
    }
    session.execute("SET foreign_key_checks = 0")?;
    for id in tables.iter().rev() {
        session.execute(&format!("DELETE FROM {}", ENGINE.quote_table(&schema.tables[*id].name)))?;
    }
    session.execute("SET foreign_key_checks = 1")
}

/// Privileges may come through roles and wildcards, so the server is asked to prepare each statement, which runs nothing.
pub fn missing_grants(session: &mut dyn Reader, schema: &Schema, intent: &Intent) -> Result<Vec<String>> {
    let account = first_row(session, "SELECT CURRENT_USER()")?.text(0);
    let (user, host) = account.rsplit_once('@').unwrap_or((&account, "%"));
    let probes = [
        ("SELECT", &intent.read, "SELECT * FROM {}"),
        ("INSERT", &intent.filled, "INSERT INTO {} () VALUES ()"),
        ("DELETE", &intent.emptied, "DELETE FROM {}"),
    ];
    let mut grants = Vec::new();
    for (privilege, tables, probe) in probes {
        for name in tables.iter().map(|id| ENGINE.quote_table(&schema.tables[*id].name)) {
            match session.execute(&format!("PREPARE probe FROM {}", ENGINE.string(&probe.replace("{}", &name)))) {
                Err(error) if error.to_string().contains("command denied") => {
                    let [user, host] = [user, host].map(|part| ENGINE.string(part));
                    grants.push(format!("GRANT {privilege} ON {name} TO {user}@{host};"));
                }
                Err(error) if !error.spares_other_tables() => return Err(error),
                _ => {}
            }
        }
    }
    let columns = intent.filled.iter().flat_map(|id| &schema.tables[*id].columns);
    for name in columns.filter_map(|column| column.sequence.as_ref()?.name.as_ref()) {
        let probe = ENGINE.string(&format!("INSERT INTO {name} SELECT * FROM {name}"));
        if session
            .execute(&format!("PREPARE probe FROM {probe}"))
            .is_err_and(|error| error.to_string().contains("command denied"))
        {
            grants.push(format!("GRANT SELECT, INSERT ON {name} TO {}@{};", ENGINE.string(user), ENGINE.string(host)));
        }
    }
    Ok(grants)
}
