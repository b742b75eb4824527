//! SQL from a profile, which must not be able to end the transaction that it runs in.

use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::dialect::Engine;
use crate::schema::names::among;
use crate::schema::{ForeignKey, Table};

const ENDS_TRANSACTION: &str = "commit rollback begin start end abort release";
/// MySQL commits before each of these.
const COMMITS_ON_MYSQL: &str =
    "create alter drop truncate rename grant revoke lock unlock analyze optimize repair flush check reset";

impl Engine {
    fn tokens(self, sql: &str) -> Result<Vec<Token>, String> {
        let dialect: &dyn Dialect = match self {
            Self::Postgres => &PostgreSqlDialect {},
            Self::MySql => &MySqlDialect {},
            Self::Sqlite => &SQLiteDialect {},
        };
        let tokens = Tokenizer::new(dialect, sql).with_unescape(false).tokenize();
        tokens.map_err(|error| format!("this is not valid SQL: {}", error.message))
    }

    /// The statements of a script that may make a setting, such as `SET` or `SELECT set_config(…)`.
    pub fn possible_settings(self, sql: &str) -> Vec<String> {
        let tokens = self.tokens(sql).unwrap_or_default();
        let may_set = |tokens: &&[Token]| {
            let verb = tokens.iter().find(|token| !matches!(token, Token::Whitespace(_)));
            verb.is_some_and(|verb| among(&verb.to_string().to_lowercase(), "set select do call"))
        };
        let statements = tokens.split(|token| *token == Token::SemiColon).filter(may_set);
        statements.map(|tokens| tokens.iter().map(Token::to_string).collect()).collect()
    }

    fn statements(self, sql: &str) -> Result<Vec<Vec<String>>, String> {
        let tokens = self.tokens(sql)?;
        let words = |tokens: &[Token]| {
            let visible = tokens.iter().filter(|token| !matches!(token, Token::Whitespace(_)));
            visible.map(|token| token.to_string().to_lowercase()).collect::<Vec<_>>()
        };
        Ok(tokens.split(|token| *token == Token::SemiColon).map(words).filter(|words| !words.is_empty()).collect())
    }

    /// The error is the reason why it cannot run inside the transaction.
    pub fn check_script(self, sql: &str) -> Result<(), String> {
        let mut is_in_body = false;
        for words in self.statements(sql)? {
            let has = |word: &str| words.iter().take(4).any(|own| own == word);
            let commits =
                self == Self::MySql && (has("autocommit") || (among(&words[0], COMMITS_ON_MYSQL) && !has("temporary")));
            let ends = among(&words[0], ENDS_TRANSACTION) || (words[0] == "prepare" && has("transaction"));
            if commits || (ends && !is_in_body) {
                return Err(format!("{} would end the run's transaction on {self}", words[0].to_uppercase()));
            }
            // The body of a trigger or a routine has statements of its own.
            is_in_body = if is_in_body {
                words[0] != "end"
            } else {
                words[0] == "create" && words.iter().any(|word| word == "begin")
            };
        }
        Ok(())
    }

    /// A read-only transaction refuses the rest.
    pub fn check_query(self, sql: &str) -> Result<(), String> {
        match &self.statements(sql)?[..] {
            [words] if among(&words[0], "select with values table (") && !words.iter().any(|word| word == "into") => {
                Ok(())
            }
            _ => Err("it must be one SELECT statement".into()),
        }
    }

    /// The condition in brackets, ready to be joined to others.
    pub fn condition(self, sql: &str) -> Result<String, String> {
        // The line break ends any comment.
        let bracketed = format!("({sql}\n)");
        if self.statements(&bracketed)?.len() == 1 {
            Ok(bracketed)
        } else {
            Err("a condition cannot hold a semicolon".into())
        }
    }

    /// The condition that a row has no parent, or one that meets `condition`.
    pub fn under(self, table: &Table, key: &ForeignKey, parent: &Table, condition: &str) -> String {
        let (own, theirs) = (self.quote_columns(table, &key.columns), self.quote_columns(parent, &key.parent_columns));
        let optional = key.columns.iter().filter(|id| table.columns[**id].nullable);
        let absent: String = optional.map(|id| format!("{} IS NULL OR ", self.quote_columns(table, &[*id]))).collect();
        format!("({absent}({own}) IN (SELECT {theirs} FROM {} WHERE {condition}))", self.quote_table(&parent.name))
    }
}

/// `word` and the table's filter, if it has one.
pub fn filter_after(word: &str, table: &Table) -> String {
    table.storage.filter.as_ref().map(|filter| format!(" {word} {filter}")).unwrap_or_default()
}
