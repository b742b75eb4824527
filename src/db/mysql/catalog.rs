//! Tables and columns from `information_schema`.

use crate::core::error::Result;
use crate::core::value::Row;
use crate::db::Reader;
use crate::db::mysql::{constraints, ddl, sequences};
use crate::db::reading::{Cells, first_row};
use crate::db::references::NamedKey;
use crate::dialect::mysql::{ENGINE, types};
use crate::schema::{
    Column, Firing, Routine, RoutineKind, Schema, SchemaBuilder, Sequence, Storage, Table, TableName, Type,
};

const TABLES: &str = "
    SELECT t.TABLE_NAME, t.TABLE_TYPE, e.TRANSACTIONS = 'YES', t.TABLE_ROWS
    FROM information_schema.TABLES t LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE
    WHERE t.TABLE_SCHEMA = DATABASE() ORDER BY CAST(t.TABLE_NAME AS BINARY)";

const COLUMNS: &str = "
    SELECT TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE = 'YES', COLUMN_DEFAULT IS NOT NULL,
        EXTRA LIKE '%auto_increment%', NULLIF(COLUMN_COMMENT, ''), TABLE_SCHEMA, IF(COLUMN_DEFAULT LIKE 'nextval(%', COLUMN_DEFAULT, NULL),
        COLUMN_DEFAULT
    FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = :database ORDER BY ORDINAL_POSITION";

const TRIGGERED: &str = "
    SELECT EVENT_OBJECT_TABLE, TRIGGER_NAME, ACTION_STATEMENT FROM information_schema.TRIGGERS
    WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_MANIPULATION = 'INSERT'
    ORDER BY ACTION_TIMING = 'AFTER', ACTION_ORDER";

pub fn read(session: &mut dyn Reader, is_mariadb: bool) -> Result<Schema> {
    let (mut schema, mut keys) = (SchemaBuilder::default(), Vec::new());
    let columns = session.query(&COLUMNS.replace(":database", "DATABASE()"))?;
    let triggered = session.query(TRIGGERED)?;
    for row in session.query(TABLES)? {
        if !matches!(row.text(1).as_str(), "BASE TABLE" | "SYSTEM VERSIONED") {
            schema.left_alone.push((row.text(1).to_lowercase(), row.text(0)));
            continue;
        }
        let storage =
            Storage { lacks_transactions: !row.flag(2), estimated_rows: row.int(3) as u64, ..Storage::default() };
        let triggers = triggered.iter().filter(|trigger| trigger[0] == row[0]);
        let routines: Vec<_> = triggers
            .map(|own| Routine {
                name: own.text(1),
                kind: RoutineKind::Trigger { firing: Firing::WithRow, when: None },
                body: own.text(2),
            })
            .collect();
        let has_triggers = !routines.is_empty();
        let mut table =
            Table { has_triggers, routines, storage, ..with_columns(TableName::bare(row.text(0)), &columns) };
        for (column, row) in table.columns.iter_mut().zip(columns.iter().filter(|own| own[0] == row[0])) {
            if row[9].is_present() && column.ty.is_number() {
                column.sequence = sequences::of_default(session, &row.text(8), &row.text(9))?;
            }
            restore_labels(session, &table.name, column, is_mariadb)?;
        }
        let definition = ddl::show_create(session, &table)?;
        keys.extend(constraints::read(&mut table, schema.tables.len(), &definition));
        schema.tables.push(table);
    }
    for key in keys {
        add_foreign_parent(session, &mut schema, &key)?;
        key.attach(&mut schema);
    }
    let used = schema.tables.iter().flat_map(|table| &table.columns);
    let used: Vec<_> = used.filter_map(|column| column.sequence.clone()?.name).collect();
    schema.left_alone.retain(|(kind, name)| kind != "sequence" || !used.contains(&ENGINE.quote(name)));
    Ok(schema.into())
}

/// The catalogue prints a question mark for each character of a label that takes four bytes, such as an emoji.
fn restore_labels(session: &mut dyn Reader, table: &TableName, column: &mut Column, is_mariadb: bool) -> Result<()> {
    let (name, is_set) =
        (ENGINE.quote_table(table) + "." + &ENGINE.quote(&column.name), matches!(column.ty, Type::Set(_)));
    let (Type::Enum(labels) | Type::Set(labels)) = &mut column.ty else { return Ok(()) };
    let (count, doubted) = (labels.len() as u32, labels.iter().filter(|label| label.contains('?')).count());
    if is_mariadb {
        for (label, place) in labels.iter_mut().zip(0..).filter(|(label, _)| label.contains('?')) {
            let number = if is_set { 1 << place } else { place + 1_u64 };
            let sql = format!("BEGIN NOT ATOMIC DECLARE label TYPE OF {name} DEFAULT {number}; SELECT label; END");
            *label = first_row(session, &sql)?.text(0);
        }
    } else if doubted > 1 {
        // MySQL cannot be asked, but takes a label by its number.
        let max = if is_set { i64::MAX >> 63_u32.saturating_sub(count) } else { count.into() };
        column.ty = Type::Int { min: 1, max };
    }
    Ok(())
}

fn with_columns(name: TableName, all_columns: &[Row]) -> Table {
    let column = |row: &Row| Column {
        nullable: row.flag(4),
        has_default: row.flag(5),
        default: row[10].as_str().map(String::from),
        comment: row[7].as_str().map(String::from),
        sequence: row.flag(6).then_some(Sequence::BUILT_IN),
        is_zoned: row.text(2).starts_with("timestamp"),
        ..Column::new(row.text(1), types::column_type(&row.text(2), &row.text(3)), row.text(2))
    };
    let columns = all_columns.iter().filter(|row| row[0].as_str() == Some(&name.name)).map(column).collect();
    Table { columns, ..Table::named(name) }
}

/// A parent in another database is read, and never written.
fn add_foreign_parent(session: &mut dyn Reader, schema: &mut SchemaBuilder, key: &NamedKey) -> Result<()> {
    if let Some(database) =
        key.parent.schema.as_ref().filter(|_| schema.tables.iter().all(|table| table.name != key.parent))
    {
        let columns = session.query(&COLUMNS.replace(":database", &ENGINE.string(database)))?;
        schema.tables.push(Table { is_foreign: true, ..with_columns(key.parent.clone(), &columns) });
    }
    Ok(())
}
