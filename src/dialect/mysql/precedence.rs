//! sqlparser's MySQL dialect with MySQL's own operator precedence, which MariaDB relies on when it prints a CHECK.

use std::any::TypeId;

use sqlparser::ast::{BinaryOperator, Expr};
use sqlparser::dialect::{Dialect, MySqlDialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};

const BASE: MySqlDialect = MySqlDialect {};

#[derive(Debug)]
pub struct PrintedByServer;

impl Dialect for PrintedByServer {
    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Xor => BASE.prec_value(Precedence::Or) + 1,
            Precedence::Between | Precedence::Like => BASE.prec_value(Precedence::Eq) + 1,
            other => BASE.prec_value(other),
        }
    }

    fn dialect(&self) -> TypeId {
        BASE.dialect()
    }

    fn is_identifier_start(&self, symbol: char) -> bool {
        BASE.is_identifier_start(symbol)
    }

    fn is_identifier_part(&self, symbol: char) -> bool {
        BASE.is_identifier_part(symbol)
    }

    fn is_delimited_identifier_start(&self, symbol: char) -> bool {
        BASE.is_delimited_identifier_start(symbol)
    }

    fn parse_infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Option<Result<Expr, ParserError>> {
        if !parser.parse_keyword(Keyword::MOD) {
            return BASE.parse_infix(parser, left, precedence);
        }
        let remainder =
            |right| Expr::BinaryOp { left: Box::new(left.clone()), op: BinaryOperator::Modulo, right: Box::new(right) };
        Some(parser.parse_subexpr(precedence).map(remainder))
    }

    /// MariaDB prints `%` as `MOD`.
    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        parser.peek_keyword(Keyword::MOD).then(|| Ok(BASE.prec_value(Precedence::MulDivModOp)))
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }

    fn ignores_wildcard_escapes(&self) -> bool {
        true
    }

    fn require_interval_qualifier(&self) -> bool {
        true
    }
}
