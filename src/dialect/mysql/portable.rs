//! A stored CREATE statement without what ties it to one server: its definer, and the name of its database.

use std::sync::LazyLock;

use regex::Regex;

const QUOTED: &str = r#"`(?:[^`]|``)*`|"(?:[^"\\]|\\.|"")*"|'(?:[^'\\]|\\.|'')*'"#;

/// `members` are the names of the database's tables, views and routines. They tell `shop.orders` from `shop.id`, where a
/// table or an alias has the name of the database.
pub fn portable(statement: &str, database: &str, members: &[String]) -> String {
    static DEFINER: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let name = format!(r"(?:{QUOTED}|[^\s@]+)");
        Regex::new(&format!(r"^(CREATE (?:OR REPLACE )?(?:ALGORITHM=\w+ )?)DEFINER={name}(?:@{name})?\s")).ok()
    });
    static TOKEN: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r"(?s)/\*.*?\*/|(?:--\s|#)[^\n]*|{QUOTED}|[\w$@]+|.")).ok());
    let (Some(definer), Some(token)) = (&*DEFINER, &*TOKEN) else { return statement.into() };
    let statement = definer.replace(statement, "$1");
    let tokens: Vec<_> = token.find_iter(&statement).map(|found| found.as_str()).collect();
    let is_qualifier = |at: usize| {
        let is_member = |name: &str| members.iter().any(|member| member.eq_ignore_ascii_case(&unquoted(name)));
        matches!(tokens[at..], [first, ".", name, ..] if unquoted(first) == database && is_member(name))
            && (at == 0 || tokens[at - 1] != ".")
    };
    let kept = (0..tokens.len()).filter(|at| !(at.saturating_sub(1)..=*at).any(is_qualifier));
    kept.map(|at| tokens[at]).collect()
}

fn unquoted(name: &str) -> String {
    let inside = |mark: &str| Some(name.strip_prefix(mark)?.strip_suffix(mark)?.replace(&mark.repeat(2), mark));
    inside("`").or_else(|| inside("\"")).unwrap_or_else(|| name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_definer_and_the_database_go() {
        let statement = "CREATE DEFINER=`a b`@`%` PROCEDURE p() SELECT shop.id, `shop`.`shop`.id, 'shop.orders' -- it's\n\
                         FROM shop.shop, other.orders, `shop`.orders";
        assert_eq!(
            portable(statement, "shop", &["shop".into(), "orders".into()]),
            "CREATE PROCEDURE p() SELECT shop.id, `shop`.id, 'shop.orders' -- it's\nFROM shop, other.orders, orders"
        );
    }
}
