//! Moving sequences forward, and reserving their numbers.

use crate::core::error::Result;
use crate::db::reading::{Cells, first_row};
use crate::db::{KeyRequest, KeyRun, Reader};
use crate::dialect::postgres::ENGINE;
use crate::schema::Sequence;

/// With fewer keys, drawing each one costs nothing to speak of.
const FEWEST_SKIPPED: u64 = 5000;

/// Never moves a sequence back. Returns `last`, or the later number that it gave in its place.
pub fn advance(session: &mut dyn Reader, sequence: &Sequence, last: i64) -> Result<i64> {
    let (name, step) = (ENGINE.string(sequence.name.as_deref().unwrap_or_default()), sequence.step);
    // A role without UPDATE on it draws numbers until it is past.
    let sql = format!(
        "SELECT CASE WHEN drawn {} {last} THEN drawn
            WHEN has_sequence_privilege({name}, 'UPDATE') THEN setval({name}, {last})
            ELSE (SELECT {}(nextval({name})) FROM generate_series(drawn, {last}::bigint - sign({step})::int, {step})) END
        FROM nextval({name}) AS drawn",
        if step > 0 { ">=" } else { "<=" },
        if step > 0 { "max" } else { "min" }
    );
    Ok(first_row(session, &sql)?.int(0))
}

pub fn reserve(session: &mut dyn Reader, request: &KeyRequest) -> Result<Vec<KeyRun>> {
    let start = request.up_to(advance(session, request.sequence, request.first)?);
    let (name, step) = (ENGINE.string(request.sequence.name.as_deref().unwrap_or_default()), request.sequence.step);
    let rest = request.count.saturating_sub(start.count);
    // Setting a sequence is quick, but would lose a number that another session draws in that same instant.
    let may_skip = request.is_empty
        && rest >= FEWEST_SKIPPED
        && first_row(session, &format!("SELECT has_sequence_privilege({name}, 'UPDATE')"))?.flag(0);
    let sql = if may_skip {
        let span = i128::from(step) * i128::from(rest - 1);
        format!("SELECT setval({name}, nextval({name}) + {span}) - ({span}), {rest}")
    } else {
        format!(
            "SELECT number - turn * {step} + min(turn) * {step}, count(*)
             FROM (SELECT nextval({name}) AS number, turn FROM (SELECT generate_series(1::bigint, {rest}) AS turn) turns) drawn
             GROUP BY number - turn * {step} ORDER BY min(turn)"
        )
    };
    let runs = session.query(&sql)?.into_iter().map(|row| KeyRun { first: row.int(0), count: row.int(1) as u64 });
    Ok(std::iter::once(start).chain(runs).collect())
}
