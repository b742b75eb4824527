//! Following a trigger's statements, to find the conditions under which it refuses a row.

use sqlparser::ast::{self, SetExpr, Statement};
use sqlparser::tokenizer::Token;

use super::terms::{Names, Translator, UNKNOWN};
use super::{Findings, active, tokens};
use crate::core::value::Value;
use crate::schema::names::among;
use crate::schema::{Check, Expr, Firing, RoutineKind};
use crate::solve::Context;

/// Variables that are assigned from themselves would otherwise grow without bound.
pub const LARGEST_VALUE: usize = 400;
const DEEPEST_BLOCK: usize = 40;

/// A condition, and whether it is true on the way to a statement.
type Step = (Expr, bool);

pub struct Interpreter<'a> {
    translator: &'a Translator<'a>,
    trigger: &'a str,
    names: Names,
    path: Vec<Step>,
    /// The conditions under which the trigger has already returned.
    exits: Vec<Step>,
    /// The columns that must arrive as NULL.
    unwanted: Vec<(usize, String)>,
    guides: Vec<Check>,
}

pub fn is_word(token: &Token, words: &str) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none() && among(&word.value.to_lowercase(), words))
}

/// The tokens before the first that `ends` outside brackets and CASE, and those after it.
fn split(tokens: &[Token], ends: impl Fn(&Token) -> bool) -> Option<(&[Token], &[Token])> {
    let mut depth = 0;
    let place = tokens.iter().position(|token| {
        let is_end = depth == 0 && ends(token);
        depth += i32::from(*token == Token::LParen || is_word(token, "case"));
        depth -= i32::from(*token == Token::RParen || is_word(token, "end"));
        is_end
    })?;
    Some((&tokens[..place], &tokens[place + 1..]))
}

fn until<'t>(tokens: &'t [Token], words: &str) -> Option<(&'t [Token], &'t [Token])> {
    split(tokens, |token| is_word(token, words))
}

fn list(tokens: &[Token]) -> Vec<&[Token]> {
    split(tokens, |token| *token == Token::Comma)
        .map_or(vec![tokens], |(first, rest)| [vec![first], list(rest)].concat())
}

/// A handler may swallow any error.
pub fn has_handler(body: &[Token]) -> bool {
    let starts = [["exception", "when"], ["handler", "for"]];
    body.windows(2).any(|pair| starts.iter().any(|words| is_word(&pair[0], words[0]) && is_word(&pair[1], words[1])))
}

pub fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

impl<'a> Interpreter<'a> {
    pub(super) fn run(translator: &'a Translator) -> Findings {
        let (path, exits, unwanted, guides) = Default::default();
        let mut own = Self { translator, trigger: "", names: Names::default(), path, exits, unwanted, guides };
        for routine in active(translator.row) {
            let (RoutineKind::Trigger { when, firing }, body) =
                (&routine.kind, tokens(translator.syntax, &routine.body))
            else {
                continue;
            };
            if has_handler(&body) {
                continue;
            }
            own.names.variables.retain(|name, _| name.starts_with("new."));
            own.names.sees_family = *firing != Firing::WithRow;
            own.names.variables.insert("tg_op".into(), Expr::Literal(Value::text("INSERT")));
            own.path = Vec::from_iter(when.as_ref().map(|when| (own.parse(&tokens(translator.syntax, when)), true)));
            (own.trigger, own.exits) = (&routine.name, Vec::new());
            own.block(&body, 0);
        }
        let is_assigned = |id: usize| {
            own.names.variables.contains_key(&format!("new.{}", translator.row.columns[id].name.to_lowercase()))
        };
        let issued: Vec<_> = own.unwanted.iter().filter(|(id, _)| is_assigned(*id)).cloned().collect();
        own.guides.retain(|guide| !issued.iter().any(|(id, _)| guide.expr.columns().contains(id)));
        Findings { guides: own.guides, issued }
    }

    fn parse(&self, tokens: &[Token]) -> Expr {
        self.translator.parse(tokens, &self.names)
    }

    /// Returns what follows the block, from the word that ends it. None at a statement that cannot be followed.
    fn block<'t>(&mut self, mut rest: &'t [Token], depth: usize) -> Option<&'t [Token]> {
        while let [first, after @ ..] = rest
            && !is_word(first, "end else elsif elseif")
        {
            rest = match first {
                _ if depth > DEEPEST_BLOCK || is_word(first, "loop for foreach while repeat case") => return None,
                _ if *first == Token::SemiColon || is_word(first, "declare") => after,
                _ if is_word(first, "begin") => self.block(after, depth + 1)?.get(1..)?,
                _ if is_word(first, "if") => self.branches(after, depth + 1)?,
                _ => {
                    let (statement, after) = split(rest, |token| *token == Token::SemiColon).unwrap_or((rest, &[]));
                    self.statement(statement);
                    after
                }
            };
        }
        Some(rest)
    }

    /// From after the IF to after the END IF.
    fn branches<'t>(&mut self, mut rest: &'t [Token], depth: usize) -> Option<&'t [Token]> {
        let outer = self.path.len();
        loop {
            let (condition, body) = until(rest, "then")?;
            self.path.push((self.parse(condition), true));
            rest = self.block(body, depth)?;
            self.path.last_mut()?.1 = false;
            match rest.split_first()? {
                (word, after) if is_word(word, "elsif elseif") => rest = after,
                (word, after) if is_word(word, "else") => break rest = self.block(after, depth)?,
                _ => break,
            }
        }
        self.path.truncate(outer);
        rest.get(2..)
    }

    fn statement(&mut self, tokens: &[Token]) -> Option<()> {
        let (first, rest) = tokens.split_first()?;
        let is_assignment = |token: &Token| matches!(token, Token::Assignment | Token::Eq);
        match first {
            _ if is_word(first, "raise")
                && rest.first().is_some_and(|level| is_word(level, "notice warning info log debug")) => {}
            // The states that start with 01 are warnings.
            _ if is_word(first, "signal") && rest.iter().take(3).any(|state| state.to_string().starts_with("'01")) => {}
            _ if is_word(first, "raise signal") => self.refuse(Vec::new()),
            _ if is_word(first, "assert") => self.refuse(vec![(self.parse(list(rest)[0]), false)]),
            _ if is_word(first, "return leave") => self.exits.push((self.reached(), false)),
            _ if is_word(first, "select perform") => self.select(rest)?,
            _ if is_word(first, "insert update delete execute call fetch get") => {
                let results = until(rest, "returning")
                    .map_or(if is_word(first, "insert") { &[] } else { rest }, |(_, results)| results);
                let targets = until(results, "into").map(|(_, targets)| list(targets)).unwrap_or_default();
                self.insert(tokens);
                targets
                    .into_iter()
                    .filter_map(target_of)
                    .chain(["found".into()])
                    .for_each(|name| self.assign(name, UNKNOWN));
            }
            _ => {
                for assignment in if is_word(first, "set") { list(rest) } else { vec![tokens] } {
                    let (target, value) = split(assignment, |token| is_assignment(token) || is_word(token, "default"))?;
                    self.assign(name_of(target)?, self.parse(value));
                }
            }
        }
        Some(())
    }

    fn reached(&self) -> Expr {
        let step =
            |(condition, is_true): &Step| if *is_true { condition.strictly() } else { condition.strictly().negated() };
        Expr::And(self.path.iter().map(step).collect())
    }

    fn assign(&mut self, name: String, value: Expr) {
        let own = name.strip_prefix("new.").and_then(|column| self.translator.row.column(column));
        let before = self.names.variables.get(&name).cloned().or(own.map(|id| self.translator.own(id)));
        let otherwise = Box::new(before.unwrap_or(Expr::Literal(Value::Null)));
        let value = if self.path.is_empty() { value } else { Expr::Case(vec![(self.reached(), value)], otherwise) };
        self.names.variables.insert(name, if size(&value) > LARGEST_VALUE { UNKNOWN } else { value });
    }

    /// A row gets past if any step on the way here goes the other way.
    fn refuse(&mut self, further: Vec<Step>) {
        let mut steps: Vec<_> = self.exits.iter().chain(&self.path).cloned().chain(further).collect();
        let holds = |condition: &Expr| Context { row: &Vec::new(), clock: 0 }.truth(condition) == Ok(Some(true));
        let known =
            |(own, is_true): &Step| (!own.is_opaque() && own.columns().is_empty()).then(|| holds(own) == *is_true);
        if steps.iter().any(|step| known(step) == Some(false)) {
            return;
        }
        steps.retain(|step| known(step).is_none());
        if let [(condition, true)] = &steps[..]
            && let [id] = condition.columns()[..]
            && *condition == Expr::Column(id).null_test().negated()
        {
            self.unwanted.push((id, self.trigger.into()));
        }
        let other_way = |(condition, is_true): Step| if is_true { condition.negated() } else { condition.strictly() };
        let mut ways: Vec<_> = steps.into_iter().map(other_way).collect();
        let expr = if ways.len() == 1 { ways.remove(0) } else { Expr::Or(ways) };
        self.guides.push(Check::new(format!("trigger {}", self.trigger), self.trigger, expr));
    }

    /// From after the SELECT. It may raise an error, as in SQLite, or fill variables.
    fn select(&mut self, tokens: &[Token]) -> Option<()> {
        let raises = |tokens: &[Token]| matches!(tokens, [raise, _, action, ..] if is_word(raise, "raise") && !is_word(action, "ignore"));
        let (outputs, filter) = until(tokens, "where").unwrap_or((tokens, &[]));
        if until(outputs, "from into").is_none() && outputs.iter().any(|token| is_word(token, "raise")) {
            let mut steps = Vec::from_iter((!filter.is_empty()).then(|| (self.parse(filter), true)));
            if raises(outputs) {
                self.refuse(steps.clone());
            }
            let [case, when, rest @ ..] = outputs else { return None };
            let mut rest = Some(rest).filter(|_| is_word(case, "case") && is_word(when, "when"))?;
            while let Some((condition, result)) = until(rest, "then") {
                if raises(result) {
                    self.refuse([steps.clone(), vec![(self.parse(condition), true)]].concat());
                }
                steps.push((self.parse(condition), false));
                rest = until(result, "when").map_or(result, |(_, next)| next);
            }
            return until(rest, "else").filter(|(_, result)| raises(result)).map(|_| self.refuse(steps));
        }
        let (before, after) = until(tokens, "into").unwrap_or((tokens, &[]));
        let targets = until(after, "from").map_or(after, |(targets, _)| targets);
        let query = [&[Token::make_keyword("SELECT")], before, &after[targets.len()..]].concat();
        let query = self.translator.parser(&query).parse_query().ok();
        let lookup = query.and_then(|query| self.translator.lookup(&query, None, &self.names));
        if let Some(lookup) = lookup.as_ref().filter(|_| targets.first().is_some_and(|word| is_word(word, "strict"))) {
            self.refuse(vec![(lookup.is_found.clone(), false)]);
        }
        let targets: Vec<_> = list(targets).into_iter().filter_map(target_of).collect();
        for (place, name) in targets.into_iter().enumerate() {
            self.names.parents.remove(&name);
            match &lookup {
                Some(lookup) if lookup.outputs.is_empty() => _ = self.names.parents.insert(name, lookup.key.clone()),
                _ => self
                    .assign(name, lookup.as_ref().and_then(|own| own.outputs.get(place)).cloned().unwrap_or(UNKNOWN)),
            }
        }
        self.assign("found".into(), lookup.map_or(UNKNOWN, |lookup| lookup.is_found));
        Some(())
    }

    /// What it copies into a required column of another table must not be NULL.
    fn insert(&mut self, tokens: &[Token]) -> Option<()> {
        let Statement::Insert(insert) = self.translator.parser(tokens).parse_statement().ok()? else { return None };
        let (ast::TableObject::TableName(name), SetExpr::Values(values)) =
            (&insert.table, &*insert.source.as_ref()?.body)
        else {
            return None;
        };
        let id = self.translator.table_named(name).filter(|_| !insert.ignore && insert.or.is_none())?;
        let table = &self.translator.schema.tables[id];
        for (place, value) in values.rows.first()?.content.iter().enumerate() {
            let named = insert.columns.get(place).map(|name| table.column(&name.0.last()?.as_ident()?.value));
            let (column, value) =
                (table.columns.get(named.unwrap_or(Some(place))?)?, self.translator.read(value, &self.names));
            let is_present = value.as_column().is_some_and(|id| !self.translator.row.columns[id].nullable);
            if !column.nullable && !table.has_triggers && column.sequence.is_none() && !is_present {
                self.refuse(vec![(value.null_test(), true)]);
            }
        }
        Some(())
    }
}

/// A variable or a column of the new row, which a type may follow.
fn name_of(tokens: &[Token]) -> Option<String> {
    match tokens {
        [Token::Word(owner), Token::Period, Token::Word(name), ..] => {
            Some(format!("{}.{}", owner.value, name.value).to_lowercase())
        }
        [Token::Word(name), ..] => Some(name.value.to_lowercase()),
        _ => None,
    }
}

fn target_of(tokens: &[Token]) -> Option<String> {
    name_of(until(tokens, "strict").map_or(tokens, |(_, name)| name))
}
