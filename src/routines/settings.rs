//! The session settings that triggers read, which an application would have made.

use sqlparser::tokenizer::Token;

use super::statements::{has_handler, is_word};
use super::{Bodies, active};
use crate::dialect::{Engine, postgres};
use crate::profile::{Line, Script, TableProfile};
use crate::schema::{Schema, Table, TableId};

/// One call of `current_setting`, with what stands on either side of it.
struct Reading<'a> {
    name: &'a str,
    /// With a second argument, the function does without the setting.
    is_required: bool,
    before: &'a [Token],
    after: &'a [Token],
}

/// Each is made for the transaction alone, before the table's rows, unless it is made by then.
pub fn provide(
    schema: &Schema,
    id: TableId,
    bodies: &[Bodies],
    engine: Engine,
    profile: &mut TableProfile,
    warnings: &mut Vec<String>,
) {
    let (table, own) = (&schema.tables[id], &bodies[id]);
    for (routine, body) in active(table).zip(own).filter(|(_, body)| !has_handler(body)) {
        for Reading { name, .. } in readings(body).filter(|reading| reading.is_required) {
            let mut uses = own.iter().flat_map(|body| readings(body)).filter(|reading| reading.name == name);
            let (value, described) = uses.find_map(|own| key(schema, table, own.before, engine)).unwrap_or_else(|| {
                // Later tables see it too, so it must suit their casts.
                let mut uses =
                    bodies.iter().flatten().flat_map(|body| readings(body)).filter(|reading| reading.name == name);
                let literal = engine.string(uses.find_map(|reading| castable(reading.after)).unwrap_or("seedbed"));
                (literal.clone(), literal)
            });
            let line = Line::of(&format!("{}, which reads {name}", routine.name));
            profile.before.push(Script { sql: postgres::set_unless_set(name, &value), line });
            let warning = format!("triggers read the setting {name}. Unless it is set, the run sets it to {described}");
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
        }
    }
}

/// The server's own settings have no dot in their names.
fn readings(body: &[Token]) -> impl Iterator<Item = Reading<'_>> {
    (0..body.len()).filter_map(|place| {
        let (before, rest) = body.split_at(place);
        let [call, Token::LParen, Token::SingleQuotedString(name), after @ ..] = rest else { return None };
        let is_required = after.first() == Some(&Token::RParen);
        (is_word(call, "current_setting") && name.contains('.')).then_some(Reading { name, is_required, before, after })
    })
}

/// A text that the first cast after the call accepts, as in `nullif(current_setting('a.b'), '')::uuid`.
fn castable(after: &[Token]) -> Option<&'static str> {
    let near = &after[..after.iter().take(10).take_while(|token| **token != Token::SemiColon).count()];
    near.windows(2).filter(|pair| pair[0] == Token::DoubleColon || is_word(&pair[0], "as")).find_map(|pair| {
        let values = [
            ("uuid", "00000000-0000-4000-8000-000000000000"),
            ("int integer bigint smallint int2 int4 int8 numeric", "1"),
            ("bool boolean", "false"),
            ("json jsonb", "{}"),
        ];
        values.into_iter().find(|(types, _)| is_word(&pair[1], types)).map(|(_, value)| value)
    })
}

/// Where the setting goes into a foreign key of the new row: a query for a parent's key.
fn key(schema: &Schema, table: &Table, before: &[Token], engine: Engine) -> Option<(String, String)> {
    let is_wrapper = |token: &&Token| **token == Token::LParen || is_word(token, "nullif cast coalesce");
    let before = &before[..before.len() - before.iter().rev().take_while(is_wrapper).count()];
    let [.., owner, Token::Period, Token::Word(column), Token::Assignment | Token::Eq] = before else { return None };
    let column = table.column(&column.value).filter(|_| is_word(owner, "new"))?;
    let key = table.foreign_keys.iter().find(|key| key.columns == [column] && key.tag.is_none())?;
    let parent = &schema.tables[key.parent];
    let term = format!("{}::text", engine.quote_columns(parent, &key.parent_columns));
    Some((
        format!("({})", engine.select(parent, &term, &key.parent_columns, Some(1))),
        format!("a key of {}", parent.name),
    ))
}
