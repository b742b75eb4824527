//! Writing rows: COPY for a table, and one statement for all the tables of a cycle.

use std::sync::Arc;

use crate::core::batch::RowRef;
use crate::core::error::Result;

use crate::db::postgres::Postgres;
use crate::db::reading::{Cells, first_row};
use crate::db::{Encoder, Packet, Reader};

use crate::dialect::postgres::ENGINE;
use crate::dialect::postgres::binary::{self, Field};
use crate::dialect::postgres::load::{copy_text, head, staging};
use crate::dialect::postgres::sample::own_rows;
use crate::dialect::postgres::text::spelt;
use crate::dialect::statements::{multi_row, tuple};
use crate::schema::{ColumnId, Schema, Table, TableId};

/// A larger cycle goes through temporary tables instead of one long statement.
const INLINE_ROWS: u64 = 20_000;
const BINARY: &str = "(FORMAT binary)";

/// Foreign keys are checked when a statement ends, so one statement can fill tables that require each other.
pub struct Cycle {
    is_staged: bool,
    /// For each table, the head of its INSERT and the rows' source.
    inserts: Vec<(String, String)>,
}

impl Cycle {
    pub fn new(rows: u64) -> Self {
        Self { is_staged: rows > INLINE_ROWS, inserts: Vec::new() }
    }

    pub fn statement(self) -> Option<String> {
        let inserts =
            self.inserts.iter().enumerate().map(|(index, (head, source))| format!("t{index} AS ({head} {source})"));
        let staged = (0..self.inserts.len()).filter(|_| self.is_staged);
        let drops: String = staged.map(|index| format!("; DROP TABLE {}", staging(index))).collect();
        (!self.inserts.is_empty()).then(|| format!("WITH {} SELECT{drops}", inserts.collect::<Vec<_>>().join(", ")))
    }
}

pub fn insert(session: &mut Postgres, table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Result<()> {
    let (name, names) = (ENGINE.quote_table(&table.name), ENGINE.quote_columns(table, columns));
    if columns.is_empty() {
        return session.execute(&format!("INSERT INTO {name} SELECT FROM generate_series(1, {})", rows.len()));
    }
    let head = head(table, columns);
    let tuples =
        rows.iter().map(|row| tuple(row, columns, |id, value| ENGINE.literal(&spelt(&table.columns[id], value))));
    let Some(cycle) = &mut session.cycle else {
        // COPY is refused under row security.
        if table.storage.has_row_security {
            return multi_row(&head, tuples).iter().try_for_each(|statement| session.execute(statement));
        }
        return copy(session, &format!("{name} ({names})"), table, columns, rows);
    };
    let known = cycle.inserts.iter().position(|(known, _)| *known == head);
    if !cycle.is_staged {
        let tuples = tuples.collect::<Vec<_>>().join(",");
        match known {
            Some(index) => cycle.inserts[index].1.extend([",", &tuples]),
            None => cycle.inserts.push((head, format!("VALUES {tuples}"))),
        }
        return Ok(());
    }
    let staged = staging(known.unwrap_or(cycle.inserts.len()));
    if known.is_none() {
        cycle.inserts.push((head, format!("TABLE {staged}")));
        session.execute(&format!("CREATE TEMPORARY TABLE {staged} AS SELECT {names} FROM {name} WITH NO DATA"))?;
    }
    copy(session, &staged, table, columns, rows)
}

fn copy(session: &mut Postgres, destination: &str, table: &Table, columns: &[ColumnId], rows: &[RowRef]) -> Result<()> {
    let data = copy_text(table, columns, rows);
    send(session, &[Packet::Copy { statement: format!("COPY {destination} FROM STDIN").into(), data }])
}

/// Binary where every value has a binary form here, and text otherwise.
pub fn encoder<'a>(table: &'a Table, columns: &'a [ColumnId]) -> Option<Encoder<'a>> {
    let text: Arc<str> =
        format!("COPY {} ({}) FROM STDIN", ENGINE.quote_table(&table.name), ENGINE.quote_columns(table, columns))
            .into();
    let binary: Arc<str> = format!("{text} {BINARY}").into();
    let fields: Option<Vec<_>> = columns.iter().map(|id| Some((*id, Field::of(&table.columns[*id])?))).collect();
    let encode = move |rows: &mut [RowRef]| {
        Ok(match fields.as_ref().and_then(|fields| binary::rows(fields, rows)) {
            Some(data) => Packet::Copy { statement: Arc::clone(&binary), data },
            None => Packet::Copy { statement: Arc::clone(&text), data: copy_text(table, columns, rows) },
        })
    };
    (!columns.is_empty() && !table.storage.has_row_security).then(|| Box::new(encode) as _)
}

pub fn send(session: &mut Postgres, packets: &[Packet]) -> Result<()> {
    let parts = packets.iter().filter_map(|packet| {
        if let Packet::Copy { statement, data } = packet { Some((statement, data)) } else { None }
    });
    for run in parts.collect::<Vec<_>>().chunk_by(|left, right| left.0 == right.0) {
        let (connection, statement) = (&mut session.connection, run[0].0);
        session.wire.run(async {
            let mut sink = connection.copy_in_raw(statement).await?;
            if statement.ends_with(BINARY) {
                sink.send(binary::HEADER).await?;
            }
            for (_, data) in run {
                sink.send(&data[..]).await?;
            }
            sink.finish().await.map(drop)
        })?;
    }
    Ok(())
}

pub fn empty(session: &mut Postgres, schema: &Schema, tables: &[TableId]) -> Result<()> {
    let names: Vec<_> = tables.iter().map(|id| own_rows(&schema.tables[*id])).collect();
    let may_truncate = |id: &TableId| {
        format!("has_table_privilege({}, 'TRUNCATE')", ENGINE.string(&ENGINE.quote_table(&schema.tables[*id].name)))
    };
    let is_closed_set = tables
        .iter()
        .flat_map(|id| schema.referrers(*id))
        .all(|(child, key)| key.is_inferred || tables.contains(&child));
    // TRUNCATE would also remove the rows that row security hides.
    let sees_all_rows = tables.iter().all(|id| !schema.tables[*id].storage.has_row_security);
    let allowed =
        format!("SELECT true = ALL (ARRAY[{}])", tables.iter().map(may_truncate).collect::<Vec<_>>().join(", "));
    if is_closed_set && sees_all_rows && first_row(session, &allowed)?.flag(0) {
        return session.execute(&format!("TRUNCATE {}", names.join(", ")));
    }
    let deletes = names.iter().enumerate().map(|(index, name)| format!("t{index} AS (DELETE FROM {name})"));
    session.execute(&format!("WITH {} SELECT", deletes.collect::<Vec<_>>().join(", ")))
}

pub fn defer_triggers(session: &mut Postgres, tables: &[&Table]) -> Result<()> {
    let names: Vec<_> = tables.iter().map(|table| ENGINE.string(&ENGINE.quote_table(&table.name))).collect();
    let deferrable = session.query(&format!(
        "SELECT connamespace::regnamespace || '.' || quote_ident(conname) FROM pg_constraint
         WHERE contype = 't' AND condeferrable AND conrelid = ANY (ARRAY[{}]::regclass[])",
        names.join(", ")
    ))?;
    deferrable.iter().try_for_each(|row| session.execute(&format!("SET CONSTRAINTS {} DEFERRED", row.text(0))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::batch::Batch;
    use crate::core::value::Value;
    use crate::schema::{Column, Type};

    #[test]
    fn text_cannot_end_a_field_or_the_copy() {
        let row = vec![Value::text("a\tb\n\\.\n"), Value::Null, Value::text("\\N")];
        let table = Table { columns: vec![Column::new("c", Type::TEXT, "text"); 3], ..Table::default() };
        assert_eq!(
            copy_text(&table, &[0, 1, 2], &Batch::from_rows(vec![row]).rows()),
            b"a\\tb\\n\\\\.\\n\t\\N\t\\\\N\n"
        );
    }
}
