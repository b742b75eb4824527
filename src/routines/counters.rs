//! Triggers that keep a count or a total in a parent, as `UPDATE posts SET likes = likes + 1` does.

use sqlparser::tokenizer::Token;

use super::Bodies;
use crate::schema::{ColumnId, Schema, TableId};

/// The parents' columns that the table's triggers add to.
pub fn added_to(schema: &Schema, id: TableId, bodies: &Bodies) -> Vec<(TableId, ColumnId)> {
    let is = |token: &Token, name: &str| matches!(token, Token::Word(word) if word.value.eq_ignore_ascii_case(name));
    let mut found = Vec::new();
    for statement in bodies.iter().flat_map(|body| body.split(|token| *token == Token::SemiColon)) {
        let Some(update) =
            statement.rsplit(|token| is(token, "update")).next().filter(|own| own.len() < statement.len())
        else {
            continue;
        };
        let mut clauses = update.split(|token| ["set", "where", "from"].iter().any(|keyword| is(token, keyword)));
        let (target, assignments) = (clauses.next().unwrap_or_default(), clauses.next().unwrap_or_default());
        let mut parents = schema.tables[id].foreign_keys.iter().map(|key| key.parent);
        let Some(parent) = parents.find(|own| target.iter().any(|token| is(token, &schema.tables[*own].name.name)))
        else {
            continue;
        };
        let sides: Vec<_> = assignments.split(|token| *token == Token::Eq).collect();
        for pair in sides.windows(2) {
            let Some(Token::Word(name)) = pair[0].last() else { continue };
            let adds = pair[1].contains(&Token::Plus) && pair[1].iter().any(|token| is(token, &name.value));
            let column = schema.tables[parent]
                .column(&name.value)
                .filter(|own| schema.tables[parent].columns[*own].ty.is_number());
            found.extend(column.filter(|_| adds).map(|column| (parent, column)));
        }
    }
    found
}
