//! Recreating tables from `SHOW CREATE TABLE`.

use crate::core::error::Result;
use crate::db::Reader;
use crate::db::mysql::sequences;
use crate::db::reading::{Cells, first_row};
use crate::dialect::Definitions;
use crate::dialect::mysql::ENGINE;
use crate::schema::{Schema, Table, TableId, Type};

const TRIGGERS: &str =
    "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE() ORDER BY 1";

pub fn show_create(session: &mut dyn Reader, table: &Table) -> Result<String> {
    let shown = first_row(session, &format!("SHOW CREATE TABLE {}", ENGINE.quote_table(&table.name)));
    Ok(shown.map_err(|error| error.during(format_args!("cannot read {}", table.name)))?.text(1))
}

pub fn definitions(session: &mut dyn Reader, schema: &Schema, tables: &[TableId]) -> Result<Definitions> {
    // A default names its sequence with the database, which for the copy is another one.
    let qualified = format!("nextval({}.", ENGINE.quote(&first_row(session, "SELECT DATABASE()")?.text(0)));
    let (sequences, mut statements) = (sequences::all(session)?, Vec::new());
    for (id, table) in tables.iter().map(|id| (*id, &schema.tables[*id])) {
        let mut definition = without_counter(&show_create(session, table)?).replace(&qualified, "nextval(");
        for name in sequences.iter().filter(|name| definition.contains(&format!("nextval({name})"))) {
            let shown = first_row(session, &format!("SHOW CREATE SEQUENCE {name}"))?.text(1);
            statements.push((Some(id), shown.replacen("CREATE SEQUENCE", "CREATE SEQUENCE IF NOT EXISTS", 1)));
        }
        for column in table.columns.iter().filter(|column| column.declared.contains('?')) {
            if let Type::Enum(labels) | Type::Set(labels) = &column.ty {
                let (name, kind) = (ENGINE.quote(&column.name), column.declared.split('(').next().unwrap_or_default());
                let labels = labels.iter().map(|label| ENGINE.string(label)).collect::<Vec<_>>().join(",");
                definition =
                    definition.replace(&format!("{name} {}", column.declared), &format!("{name} {kind}({labels})"));
            }
        }
        statements.push((Some(id), definition));
    }
    let omitted = session.query(TRIGGERS)?.iter().map(|row| ("trigger".into(), row.text(0))).collect();
    Ok(Definitions { statements, omitted })
}

/// The next AUTO_INCREMENT key, of which `information_schema` may have only an old copy.
pub fn next_key(definition: &str) -> i64 {
    let options = definition.rsplit_once("\n) ENGINE=").map_or("", |(_, options)| options);
    options.split(' ').find_map(|option| option.strip_prefix("AUTO_INCREMENT=")?.parse().ok()).unwrap_or(1)
}

/// The source's next key says nothing about the copy's rows.
fn without_counter(definition: &str) -> String {
    let Some((body, options)) = definition.rsplit_once("\n) ENGINE=") else { return definition.into() };
    let options: Vec<_> = options.split(' ').filter(|option| !option.starts_with("AUTO_INCREMENT=")).collect();
    format!("{body}\n) ENGINE={}", options.join(" "))
}

pub fn create(session: &mut dyn Reader, definitions: &Definitions) -> Result<()> {
    // Lets a table refer to one that is not created yet.
    session.execute("SET foreign_key_checks = 0")?;
    definitions.statements.iter().try_for_each(|(_, statement)| session.execute(statement))?;
    session.execute("SET foreign_key_checks = 1")
}

pub fn drop_tables(session: &mut dyn Reader, tables: &[&Table]) -> Result<()> {
    let names: Vec<_> = tables.iter().map(|table| ENGINE.quote_table(&table.name)).collect();
    if names.is_empty() {
        Ok(())
    } else {
        session.execute(&format!("SET foreign_key_checks = 0; DROP TABLE IF EXISTS {}", names.join(", ")))
    }
}
