//! Rules and expressions. A name such as `customers.created_at`, or an aggregate, becomes an extra cell of the row.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::Node;
use super::binding::column_of;
use super::compiled::{Borrowed, Summary, TableProfile};
use crate::core::error::Result;
use crate::core::value::Value;
use crate::dialect::PROFILE_SYNTAX;
use crate::schema::names::{squashed, subject, words};
use crate::schema::{Column, ColumnId, Expr, ForeignKeyId, Schema, Scope, Table, TableId, Type};

use crate::solve::Fold;

const FARTHEST_ANCESTOR: usize = 4;
const LONGEST_EXPRESSION: usize = 2000;

pub struct Reader<'a> {
    pub schema: &'a Schema,
    /// Its tables, which get the hidden columns.
    pub extended: &'a mut [Table],
    pub tables: &'a mut [TableProfile],
    /// The line that is being read.
    pub node: &'a Node,
}

impl Reader<'_> {
    pub fn read(&mut self, id: TableId, text: &str) -> Result<Expr> {
        let tokens = Tokenizer::new(PROFILE_SYNTAX.dialect, text).with_unescape(false).tokenize();
        let mut tokens =
            tokens.map_err(|error| self.node.error(format_args!("this is not valid SQL: {}", error.message)))?;
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        if tokens.len() > LONGEST_EXPRESSION {
            return Err(self
                .node
                .error(format_args!("an expression may have at most {LONGEST_EXPRESSION} words and signs")));
        }
        self.parse(id, &tokens)
    }

    fn parse(&mut self, id: TableId, mut tokens: &[Token]) -> Result<Expr> {
        let mut flat = Vec::new();
        while let Some(first) = tokens.first() {
            let names = dotted(tokens);
            let (cell, used) = match (
                bracketed(tokens),
                Fold::ALL
                    .into_iter()
                    .find(|fold| names.first().is_some_and(|first| first.eq_ignore_ascii_case(fold.name()))),
            ) {
                (Some(inner), Some(fold)) => (self.summarise(id, fold, inner)?, inner.len() + 3),
                _ if names.len() > 1 => (Some(self.column(id, &names)?), 2 * names.len() - 1),
                _ => (None, 1),
            };
            flat.push(cell.map_or(first.clone(), |cell| {
                Token::make_word(&self.extended[id].columns[cell].name.replace('"', "\"\""), Some('"'))
            }));
            tokens = &tokens[if cell.is_some() { used } else { 1 }..];
        }
        let (table, text) = (&self.extended[id], flat.iter().map(Token::to_string).collect::<Vec<_>>().join(" "));
        Some(Scope::new(&PROFILE_SYNTAX, table).parse(&text))
            .filter(|expr| !expr.is_opaque())
            .ok_or_else(|| self.fault(table, &flat))
    }

    fn fault(&self, table: &Table, tokens: &[Token]) -> crate::core::error::Error {
        let stranger = tokens.iter().enumerate().find_map(|(place, token)| match token {
            Token::Word(word) if word.keyword == Keyword::NoKeyword && table.column(&word.value).is_none() => {
                (tokens.get(place + 1) != Some(&Token::LParen)).then_some(&word.value)
            }
            _ => None,
        });
        match stranger {
            Some(name) => self.node.unknown("column", name, table.columns.iter().map(|column| &column.name)),
            None => self.node.error("seedbed cannot work out this SQL. Check its syntax; subqueries and a database's own functions are not supported"),
        }
    }

    /// `names` end in a column's, after those of the table itself or of its ancestors.
    pub fn column(&mut self, id: TableId, names: &[&str]) -> Result<ColumnId> {
        let (name, mut qualifiers) = (names[names.len() - 1], &names[..names.len() - 1]);
        if qualifiers.first().is_some_and(|first| squashed(first) == squashed(&self.extended[id].name.name)) {
            qualifiers = &qualifiers[1..];
        }
        let (mut path, mut owner) = (Vec::new(), id);
        for qualifier in qualifiers {
            for key in self.way_to(owner, qualifier)? {
                path.push(key);
                owner = self.schema.key(key).parent;
            }
        }
        let table = &self.extended[owner];
        let theirs = column_of(table, name)
            .ok_or_else(|| self.node.unknown("column", name, table.columns.iter().map(|column| &column.name)))?;
        if path.is_empty() {
            return Ok(theirs);
        }
        if let Some(known) =
            self.tables[id].borrowed.iter().find(|known| (&known.path, known.theirs) == (&path, theirs))
        {
            return Ok(known.column);
        }
        let column = self.add_cell(id, names.join("."), table.columns[theirs].ty.clone());
        self.tables[id].borrowed.push(Borrowed { column, path, theirs, line: Some(self.node.line.clone()) });
        Ok(column)
    }

    /// The keys that lead to the nearest ancestor of this name.
    fn way_to(&self, id: TableId, name: &str) -> Result<Vec<ForeignKeyId>> {
        let mut ways = vec![(id, Vec::new())];
        for _ in 0..FARTHEST_ANCESTOR {
            for (table, way) in &ways {
                if let Some(key) = parent_key(self.schema, *table, name, self.node)? {
                    return Ok([&way[..], &[key]].concat());
                }
            }
            let onward = |(table, way): &(TableId, Vec<ForeignKeyId>)| {
                let keys = self.schema.tables[*table].foreign_keys.iter().filter(|key| key.tag.is_none());
                keys.map(|key| (key.parent, [&way[..], &[key.id]].concat())).collect::<Vec<_>>()
            };
            ways = ways.iter().flat_map(onward).collect();
            ways.sort_by_key(|(table, _)| *table);
            ways.dedup_by_key(|(table, _)| *table);
        }
        if self.children(id, name).next().is_some() {
            return Err(self
                .node
                .error(format_args!("a row has many {name}, so read them with sum, count, min, max or avg")));
        }
        Err(unknown_parent(self.schema, id, name, self.node))
    }

    fn children(&self, id: TableId, name: &str) -> impl Iterator<Item = ForeignKeyId> {
        let is_named = move |child: TableId| squashed(&self.schema.tables[child].name.name) == squashed(name);
        self.schema
            .referrers(id)
            .filter(move |(child, key)| key.tag.is_none() && is_named(*child))
            .map(|(_, key)| key.id)
    }

    /// None for a `min` or a `max` of the row's own columns.
    fn summarise(&mut self, id: TableId, fold: Fold, inner: &[Token]) -> Result<Option<ColumnId>> {
        let is_whole_row =
            fold == Fold::Count && matches!(inner, [Token::Word(_)] | [Token::Word(_), Token::Period, Token::Mul]);
        let mentioned: Vec<_> = (0..inner.len())
            .map(|start| dotted(&inner[start..]))
            .filter(|names| names.len() > 1 || (is_whole_row && !names.is_empty()))
            .collect();
        let mut keys: Vec<_> = mentioned
            .iter()
            .map(|names| self.children(id, names[0]).collect::<Vec<_>>())
            .find(|keys| !keys.is_empty())
            .unwrap_or_default();
        let is_mentioned = |key: &ForeignKeyId| {
            let table = &self.schema.tables[key.table];
            mentioned
                .iter()
                .any(|names| column_of(table, names[names.len() - 1]) == Some(self.schema.key(*key).columns[0]))
        };
        if keys.len() > 1 && keys.iter().filter(|key| is_mentioned(key)).count() == 1 {
            keys.retain(is_mentioned);
        }
        let key = match keys[..] {
            [found] => found,
            [] if inner.contains(&Token::Comma) && matches!(fold, Fold::Least | Fold::Greatest) => return Ok(None),
            [] => {
                let known = self.schema.referrers(id).map(|(child, _)| &self.extended[child].name.name);
                return Err(match mentioned.first() {
                    Some(names) => self.node.unknown("child table", names[0], known),
                    None => self.node.error("an aggregate names a child table, as in count(items) or sum(items.price)"),
                });
            }
            _ => return Err(self.node.error("the child table has several keys to this one. Name one in the aggregate, as in count(transfers.sender_id)")),
        };
        let expr = if is_whole_row { Expr::Literal(Value::Int(1)) } else { self.parse(key.table, inner)? };
        let name = format!("{fold:?}({})", inner.iter().map(Token::to_string).collect::<String>()).to_lowercase();
        let column = self.add_cell(id, name, Type::Unknown);
        self.tables[id].summaries.push(Summary { column, key, fold, expr, line: self.node.line.clone() });
        Ok(Some(column))
    }

    fn add_cell(&mut self, id: TableId, name: String, ty: Type) -> ColumnId {
        let columns = &mut self.extended[id].columns;
        columns.push(Column::new(name, ty, ""));
        columns.len() - 1
    }
}

/// The foreign key that `name` stands for, as its column or as its parent table.
pub fn parent_key(schema: &Schema, id: TableId, name: &str, node: &Node) -> Result<Option<ForeignKeyId>> {
    let (table, wanted) = (&schema.tables[id], squashed(name));
    let keys = || (0..table.foreign_keys.len()).filter(|key| table.foreign_keys[*key].tag.is_none());
    let column =
        |key: usize| &table.columns[table.foreign_keys[key].columns[table.foreign_keys[key].columns.len() - 1]].name;
    let by_column =
        keys().find(|key| squashed(column(*key)) == wanted || words(column(*key)).concat() == format!("{wanted}id"));
    let names_parent = |key: &usize| {
        let parent = &schema.tables[table.foreign_keys[*key].parent].name;
        [squashed(&parent.to_string()), squashed(&parent.name), subject(&parent.name).concat()].contains(&wanted)
    };
    match (by_column, &keys().filter(names_parent).collect::<Vec<_>>()[..]) {
        (None, several @ [_, _, ..]) => {
            let columns = several.iter().map(|key| &**column(*key)).collect::<Vec<_>>().join(" or ");
            Err(node.error(format_args!("{} has several keys to {name}. In its place, write {columns}", table.name)))
        }
        (by_column, by_parent) => {
            Ok(by_column.or(by_parent.first().copied()).map(|index| ForeignKeyId { table: id, index }))
        }
    }
}

pub fn unknown_parent(schema: &Schema, id: TableId, name: &str, node: &Node) -> crate::core::error::Error {
    node.unknown("parent table", name, schema.tables[id].foreign_keys.iter().map(|key| &schema.tables[key.parent].name))
}

/// The names that the tokens start with, joined by dots.
fn dotted(tokens: &[Token]) -> Vec<&str> {
    match tokens {
        [Token::Word(word), Token::Period, rest @ ..] => [vec![&*word.value], dotted(rest)].concat(),
        [Token::Word(word), ..] => vec![&word.value],
        _ => Vec::new(),
    }
}

/// The arguments of the call that the tokens start with.
fn bracketed(tokens: &[Token]) -> Option<&[Token]> {
    let [Token::Word(_), Token::LParen, rest @ ..] = tokens else { return None };
    let mut depth = 1;
    let closes = |token: &Token| {
        depth += i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen);
        depth == 0
    };
    Some(&rest[..rest.iter().position(closes)?])
}
