//! AUTO_INCREMENT counters and MariaDB's sequences: finding them, and reserving their numbers.

use sqlparser::dialect::MySqlDialect;

use crate::core::error::Result;
use crate::db::mysql::ddl;
use crate::db::reading::{Cells, first_row};
use crate::db::{KeyRequest, KeyRun, Reader, Transaction};
use crate::dialect::mysql::ENGINE;
use crate::dialect::tokens::Clause;
use crate::schema::Sequence;

const DIGITS: &str = "(SELECT 0 UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 \
    UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)";

/// The quoted names of the database's sequences.
pub fn all(session: &mut dyn Reader) -> Result<Vec<String>> {
    let sql =
        "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE = 'SEQUENCE'";
    Ok(session.query(sql)?.iter().map(|row| ENGINE.quote(&row.text(0))).collect())
}

/// The sequence behind a default such as ``nextval(`shop`.`tickets`)``. One of `database` is named without it.
pub fn of_default(session: &mut dyn Reader, database: &str, default: &str) -> Result<Option<Sequence>> {
    let call = Clause::new(&MySqlDialect {}, default);
    let Some(argument) = call.bracketed(1).filter(|_| call.is_keyword(0, "nextval") && call.len() == 2) else {
        return Ok(None);
    };
    let mut parts: Vec<_> = [0, 2].into_iter().filter_map(|place| argument.name(place)).collect();
    parts.drain(..usize::from(parts.len() == 2 && parts[0] == database));
    let name = parts.iter().map(|part| ENGINE.quote(part)).collect::<Vec<_>>().join(".");
    // A role that may not read it learns so when it comes to write.
    let row = session.attempt(|session| first_row(session, &format!("SELECT start_value, increment FROM {name}")))?;
    let (start, step) = row.map_or((1, 1), |row| (row.int(0), row.int(1)));
    Ok(Some(Sequence { name: Some(name), start, step: if step == 0 { 1 } else { step } }))
}

pub fn reserve(session: &mut dyn Reader, request: &KeyRequest) -> Result<Vec<KeyRun>> {
    match &request.sequence.name {
        Some(name) => draw(session, request, name),
        None if request.table.storage.lacks_transactions => Ok(vec![request.whole()]),
        None => raise_counter(session, request),
    }
}

fn draw(session: &mut dyn Reader, request: &KeyRequest, name: &str) -> Result<Vec<KeyRun>> {
    // SETVAL never moves a sequence back.
    let first = first_row(session, &format!("DO SETVAL({name}, {}, 0); SELECT NEXTVAL({name})", request.first))?.int(0);
    let mut runs = vec![request.up_to(first)];
    let mut rest = request.count.saturating_sub(runs[0].count);
    while rest > 0 {
        let sql = format!("SELECT NEXTVAL({name}) FROM {DIGITS} a, {DIGITS} b, {DIGITS} c, {DIGITS} d LIMIT {rest}");
        let numbers: Vec<_> = session.query(&sql)?.iter().map(|row| row.int(0)).collect();
        let neighbours = numbers.chunk_by(|left, right| right.wrapping_sub(*left) == request.sequence.step);
        runs.extend(neighbours.map(|run| KeyRun { first: run[0], count: run.len() as u64 }));
        rest -= numbers.len() as u64;
    }
    Ok(runs)
}

/// AUTO_INCREMENT cannot be set inside a transaction, but stays past a row that was inserted and rolled back.
fn raise_counter(session: &mut dyn Reader, request: &KeyRequest) -> Result<Vec<KeyRun>> {
    let (name, key) = (ENGINE.quote_table(&request.table.name), ENGINE.quote_columns(request.table, &[request.column]));
    let (mut runs, mut rest, mut floor) = (Vec::new(), request.count, request.first);
    // Each further round asks for more, so that a busy application cannot take all of it.
    for spare in (0..8).map(|round| 8_u64.pow(round) - 1) {
        let next = ddl::next_key(&ddl::show_create(session, request.table)?).max(floor);
        let first = if request.is_empty && spare == 0 { floor } else { next };
        let last = first.saturating_add_unsigned(rest + spare - 1).max(next - 1);
        if last >= next {
            insert_and_undo(session, request, last)?;
        }
        let taken =
            first_row(session, &format!("SELECT max({key}) FROM {name} WHERE {key} BETWEEN {first} AND {last}"))?;
        let first = taken[0].to_int().map_or(first, |taken| taken.saturating_add(1));
        let run = KeyRun { first, count: (last - first + 1) as u64 };
        (rest, floor) = (rest.saturating_sub(run.count), last.saturating_add(1));
        runs.push(run);
        if rest == 0 {
            break;
        }
    }
    Ok(runs)
}

/// A copy of a row meets every CHECK, and INSERT … SELECT raises the counter even if the copy is a duplicate.
fn insert_and_undo(session: &mut dyn Reader, request: &KeyRequest, key: i64) -> Result<()> {
    let (table, name) = (request.table, ENGINE.quote_table(&request.table.name));
    let is_copied = |id: &usize| !request.is_empty && *id != request.column && table.columns[*id].generated.is_none();
    let others: String = (0..table.columns.len())
        .filter(is_copied)
        .map(|id| format!(", {}", ENGINE.quote_columns(table, &[id])))
        .collect();
    let from = if request.is_empty { String::new() } else { format!("FROM {name} LIMIT 1") };
    let column = ENGINE.quote_columns(table, &[request.column]);
    // Only MariaDB reads the comment, and can do without the CHECKs that a row of defaults may break.
    session.execute("SET @seedbed_checks = @@foreign_key_checks, foreign_key_checks = 0; SAVEPOINT counter")?;
    let outcome = session.execute(&format!(
        "/*M! SET STATEMENT check_constraint_checks = 0 FOR */ INSERT IGNORE INTO {name} ({column}{others}) SELECT {key}{others} {from}"
    ));
    session.execute("ROLLBACK TO SAVEPOINT counter; SET foreign_key_checks = @seedbed_checks")?;
    outcome.or_else(|error| if error.spares_other_tables() { Ok(()) } else { Err(error) })
}
