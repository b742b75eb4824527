//! Cutting clauses out of a stored CREATE statement, with quotes and comments respected.

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Token, Tokenizer};

#[derive(Debug, Clone)]
enum Piece {
    Token(Token),
    Bracketed(Clause),
}

/// A run of tokens in which each bracketed part counts as one.
#[derive(Debug, Clone, Default)]
pub struct Clause(Vec<(Piece, bool)>);

impl Clause {
    pub fn new(dialect: &dyn Dialect, sql: &str) -> Self {
        Self::nest(&mut Tokenizer::new(dialect, sql).with_unescape(false).tokenize().unwrap_or_default().into_iter())
    }

    /// Each piece is kept with whether space came before it.
    fn nest(tokens: &mut impl Iterator<Item = Token>) -> Self {
        let (mut pieces, mut spaced) = (Vec::new(), false);
        while let Some(token) = tokens.next() {
            match token {
                Token::RParen => break,
                Token::Whitespace(_) => spaced = true,
                Token::LParen => pieces.push((Piece::Bracketed(Self::nest(tokens)), std::mem::take(&mut spaced))),
                other => pieces.push((Piece::Token(other), std::mem::take(&mut spaced))),
            }
        }
        Self(pieces)
    }

    pub fn text(&self) -> String {
        let spell = |(piece, spaced): &(Piece, bool)| {
            let space = if *spaced { " " } else { "" };
            match piece {
                Piece::Token(token) => format!("{space}{token}"),
                Piece::Bracketed(inner) => format!("{space}({})", inner.text()),
            }
        };
        self.0.iter().map(spell).collect::<String>().trim().into()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn split_at_commas(&self) -> Vec<Self> {
        self.0
            .split(|(piece, _)| matches!(piece, Piece::Token(Token::Comma)))
            .map(|pieces| Self(pieces.to_vec()))
            .collect()
    }

    pub fn is_keyword(&self, index: usize, keyword: &str) -> bool {
        matches!(self.0.get(index), Some((Piece::Token(Token::Word(word)), _))
            if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(keyword))
    }

    pub fn find(&self, keyword: &str) -> Option<usize> {
        (0..self.len()).find(|index| self.is_keyword(*index, keyword))
    }

    pub fn after(&self, keyword: &str) -> Option<Self> {
        Some(Self(self.0[self.find(keyword)? + 1..].to_vec()))
    }

    /// The clause up to `keyword`, or all of it.
    pub fn before(&self, keyword: &str) -> Self {
        Self(self.0[..self.find(keyword).unwrap_or(self.len())].to_vec())
    }

    pub fn slice(&self, pieces: std::ops::Range<usize>) -> Self {
        Self(self.0[pieces].to_vec())
    }

    pub fn bracketed(&self, index: usize) -> Option<&Self> {
        if let Some((Piece::Bracketed(inner), _)) = self.0.get(index) { Some(inner) } else { None }
    }

    pub fn brackets(&self) -> impl Iterator<Item = &Self> {
        (0..self.len()).filter_map(|index| self.bracketed(index))
    }

    /// The identifier at `index`, without its quotes.
    pub fn name(&self, index: usize) -> Option<String> {
        let (text, quote) = match self.0.get(index)? {
            (Piece::Token(Token::Word(word)), _) => (&word.value, word.quote_style),
            (Piece::Token(Token::SingleQuotedString(text)), _) => (text, Some('\'')),
            _ => return None,
        };
        Some(quote.map_or(text.clone(), |quote| text.replace(&format!("{quote}{quote}"), &quote.to_string())))
    }

    /// The first identifier of each item in a list.
    pub fn names(&self) -> Vec<String> {
        self.split_at_commas().iter().filter_map(|item| item.name(0)).collect()
    }

    /// Each CHECK's name, if it has one, and its text.
    pub fn checks(&self) -> impl Iterator<Item = (Option<String>, String)> {
        (0..self.len()).filter(|index| self.is_keyword(*index, "check")).filter_map(|index| {
            let is_named = index >= 2 && self.is_keyword(index - 2, "constraint");
            Some((is_named.then(|| self.name(index - 1)).flatten(), self.bracketed(index + 1)?.text()))
        })
    }

    /// The formula of a generated column.
    pub fn formula(&self) -> Option<String> {
        Some(self.after("as")?.bracketed(0)?.text())
    }
}

#[cfg(test)]
mod tests {
    use sqlparser::dialect::SQLiteDialect;

    use super::*;

    #[test]
    fn comments_and_strings_are_not_taken_for_clauses() {
        let sql = "CREATE TABLE t (a DEFAULT 'CHECK (0), b', -- CHECK (1),\n [c d] CONSTRAINT n CHECK /* ) */ ([c d] IN ('it''s')))";
        let items = Clause::new(&SQLiteDialect {}, sql).brackets().next().unwrap().split_at_commas();
        let checks: Vec<_> = items.iter().flat_map(Clause::checks).collect();
        assert_eq!(checks, [(Some("n".into()), "[c d] IN ('it''s')".into())]);
        assert_eq!(items[1].name(0).as_deref(), Some("c d"));
    }
}
