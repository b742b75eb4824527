//! A generator's line to a [`Recipe`], checked against where its values go.

use std::sync::Arc;

use super::Compiler;
use crate::core::error::Result;
use crate::core::random::Address;
use crate::core::value::Value;
use crate::items::{self, Maker};
use crate::profile::arrangement::Arrangement;
use crate::profile::binding::expanded;
use crate::profile::distribution::{self, Distribution};
use crate::profile::literal::{Receiver, literal};
use crate::profile::vocabulary::generator;
use crate::profile::{Data, Node, Part, Recipe};
use crate::schema::{ColumnId, Expr, Function, Grid, Pattern, TableId, Type};
use crate::solve::spell::{self, Speller};
use crate::solve::{Spans, static_domain};

/// A generator is refused if none of so many values suits its column.
const TRIALS: u64 = 300;
const MOST_CELLS: u64 = 100_000;
/// An item that contains itself would nest for ever.
const DEEPEST: usize = 64;
/// In one column, with each item counted as often as it is named.
const MOST_PARTS: usize = 1000;

/// Where a generator stands.
#[derive(Clone)]
pub(super) struct Site {
    pub table: TableId,
    pub column: ColumnId,
    pub ty: Option<Type>,
    pub depth: usize,
    /// The most times that it is drawn for one cell.
    copies: u64,
}

impl Site {
    pub fn inside(&self, ty: Option<&Type>) -> Self {
        Self { ty: ty.cloned(), depth: self.depth + 1, ..*self }
    }
}

impl Compiler<'_> {
    pub(super) fn whole_column(&mut self, table: TableId, column: ColumnId, node: &Node) -> Result<Recipe> {
        let ty = Some(self.extended[table].columns[column].ty.clone());
        self.parts = 0;
        self.recipe(&Site { table, column, ty, depth: 0, copies: 1 }, node)
    }

    pub(super) fn part(&mut self, site: Site, node: &Node) -> Result<Part> {
        if site.depth > DEEPEST {
            return Err(node.error(format_args!("this nests more than {DEEPEST} deep. Does an item contain itself?")));
        }
        self.parts += 1;
        if self.parts > MOST_PARTS {
            return Err(node.error(format_args!("a column may be made of at most {MOST_PARTS} items and members")));
        }
        let node = expanded(self.ingredients.profile, node.clone())?;
        Ok(Part {
            recipe: self.recipe(&site, &node)?,
            ty: site.ty,
            nulls: node.get("nulls").map_or(Ok(0.0), Node::share)?,
        })
    }

    pub(super) fn receiver<'r>(&'r self, site: &'r Site) -> Receiver<'r> {
        let whole = Receiver::column(&self.extended[site.table], site.column, self.ingredients.moments.clock);
        Receiver { ty: site.ty.as_ref(), is_whole: site.depth == 0, ..whole }
    }

    fn recipe(&mut self, site: &Site, column: &Node) -> Result<Recipe> {
        let node = generator(column)
            .ok_or_else(|| column.error(format_args!("{} needs a generator, such as item or value", column.key)))?;
        Ok(match &*node.key {
            "item" => self.item(site, node)?,
            "value" | "values" | "file" | "query" | "command" | "password" => {
                Recipe::Pool(self.pool(site, node, column)?)
            }
            "range" => self.range(site, node)?,
            "pattern" => self.pattern(site, node)?,
            "template" => self.template(site, node)?,
            "binomial" | "poisson" | "zipf" => {
                Recipe::Pool(distribution::discrete(node, |value| self.receiver(site).admit(value).ok())?)
            }
            "normal" | "gamma" | "lognormal" | "exponential" => {
                let (grid, ticks) = self.grid(site, node, node.get("mean").filter(|mean| mean.number().is_err()))?;
                Recipe::Distribution(Distribution::continuous(node, grid, ticks)?)
            }
            "permutation" | "combination" | "groups" => {
                let arrangement = Arrangement::new(node, column)?;
                self.try_out(site, node, |trial| arrangement.value(None, site.ty.as_ref(), &mut trial.stream()))?;
                Recipe::Arrangement(arrangement)
            }
            "expr" => {
                let now = Expr::Literal(Value::Timestamp(self.ingredients.moments.now));
                let expr = self.reader(node).read(site.table, node.text()?)?;
                Recipe::Expr(expr.replaced(&|part| matches!(part, Expr::Call(Function::Now, _)).then(|| now.clone())))
            }
            "grammar" => self.grammar(site, node)?,
            "machine" if site.depth == 0 => self.machine(site, node)?,
            "array" => self.array(site, node)?,
            "object" => self.object(site, node)?,
            other => return Err(node.error(format_args!("{other} is for a whole column"))),
        })
    }

    pub(super) fn try_out(&self, site: &Site, node: &Node, draw: impl Fn(Address) -> Value) -> Result<()> {
        let receiver = self.receiver(site);
        let trial = |trial: u64| receiver.admit(&draw(Address::root(trial))).map(drop);
        let first =
            trial(0).or_else(|fault| if (1..TRIALS).any(|turn| trial(turn).is_ok()) { Ok(()) } else { Err(fault) });
        first.map_err(|fault| {
            let example = draw(Address::root(0)).to_string();
            node.error(format_args!("{} gives values such as \"{example:.60}\", and that {fault}", node.key))
        })
    }

    fn item(&self, site: &Site, node: &Node) -> Result<Recipe> {
        let name = node.text()?;
        let known =
            || items::all().map(|item| item.name).chain(self.ingredients.profile.items.iter().map(|item| &*item.key));
        let item = items::named(&name.to_lowercase())
            .ok_or_else(|| node.unknown("item", name, known()).advising("`seedbed items` lists them"))?;
        let Some(mut ty) = site.ty.as_ref() else { return Ok(Recipe::Item(item)) };
        while let Type::Array(element) = ty {
            ty = element;
        }
        let fits = |trial: Address| {
            ty.coerce_lossy(&(item.make)(&mut Maker::new(&mut trial.stream(), trial, ty, self.ingredients.moments.now)))
                .is_some()
        };
        if (0..TRIALS).map(Address::root).any(fits) {
            Ok(Recipe::Item(item))
        } else {
            Err(self.unsuited(site, &node.beside(&format!("the item {name}"), Data::Bool(true))))
        }
    }

    /// The values that the site can take. Where its type has no order, `sample` shows what is meant.
    fn grid(&self, site: &Site, node: &Node, sample: Option<&Node>) -> Result<(Grid, Spans)> {
        let receiver = self.receiver(site);
        let meant = match sample.map(|sample| (&sample.data, literal(sample))) {
            Some((Data::Int(_), _)) => Type::BIGINT,
            Some((_, Value::Text(text))) if text.find(':') < Some(3) && text.contains(':') => Type::Time,
            Some((_, Value::Text(text))) if text.contains(':') => Type::TIMESTAMP,
            Some((_, Value::Text(_))) => Type::Date,
            _ => Type::NUMBER,
        };
        let ty = site.ty.as_ref().filter(|ty| !ty.is_text() && **ty != Type::Json).unwrap_or(&meant);
        let grid = ty.grid().ok_or_else(|| self.unsuited(site, node))?;
        let is_own = receiver.is_whole && site.ty.as_ref() == Some(ty);
        let allowed = is_own.then(|| static_domain(receiver.table, site.column, receiver.clock).covered_ticks(ty));
        Ok((grid, allowed.unwrap_or_else(|| Spans::between(grid.min, grid.max))))
    }

    fn range(&self, site: &Site, node: &Node) -> Result<Recipe> {
        let [low, high] = node.each() else { return Err(node.expected("a list of two values, as in [1, 10]")) };
        let (grid, allowed) = self.grid(site, node, Some(if matches!(low.data, Data::Int(_)) { high } else { low }))?;
        let is_wide = matches!(site.ty, Some(Type::Decimal { .. } | Type::Float));
        let wider = grid.reaching(&literal(low)).reaching(&literal(high));
        let (grid, allowed) =
            if is_wide && wider != grid { (wider, Spans::between(grid.min, grid.max)) } else { (grid, allowed) };
        let receiver = Receiver { is_whole: false, ..self.receiver(site) };
        let ticks = |end: &Node| {
            let value = if matches!(site.ty, Some(Type::Interval)) {
                receiver.take(end)?
            } else {
                receiver.take(end).map(|_| literal(end))?
            };
            grid.neighbours(&value).ok_or_else(|| end.expected("two numbers, two dates or two times"))
        };
        let ((_, first), (last, _)) = (ticks(low)?, ticks(high)?);
        match allowed.within(first, last) {
            _ if first > last => Err(node.error("the range is empty. Its lower end comes first")),
            ticks if ticks.is_empty() => {
                Err(node.error(format_args!("no value in this range meets the constraints of {}", receiver.name())))
            }
            ticks => Ok(Recipe::Range(grid, ticks)),
        }
    }

    fn pattern(&self, site: &Site, node: &Node) -> Result<Recipe> {
        let source = node.text()?;
        if let Err(error) = regex_syntax::parse(source) {
            let cause = error.to_string();
            return Err(node.error(format_args!(
                "this is not a pattern that seedbed can use: {}",
                cause.rsplit("error: ").next().unwrap_or_default()
            )));
        }
        let pattern =
            Pattern::regex(&format!("^(?:{source})$"), false).ok_or_else(|| node.error("this pattern is too large"))?;
        if spell::longest(&pattern.tree) > spell::LONGEST {
            return Err(node.error(format_args!(
                "this pattern can run to more than {} characters. Give its repeats an upper limit, as in {{1,3}}",
                spell::LONGEST
            )));
        }
        let spelt =
            |trial: Address| Speller { stream: &mut trial.stream(), filler: None, length: None }.spell(&pattern.tree);
        if !(0..TRIALS).any(|trial| pattern.matches(&spelt(Address::root(trial)))) {
            return Err(node.error("no text was found that matches this pattern"));
        }
        self.try_out(site, node, |trial| Value::text(spelt(trial)))?;
        Ok(Recipe::Pattern(Arc::new(pattern)))
    }

    fn array(&mut self, site: &Site, node: &Node) -> Result<Recipe> {
        let (of, lengths) =
            (node.need("of")?, node.get("length").map_or(Ok((1, 3)), |length| length.counts(MOST_CELLS))?);
        let inner = match &site.ty {
            // An array of any dimension has one type.
            Some(Type::Array(element)) if of.get("array").is_some() && **element != Type::Json => {
                site.inside(site.ty.as_ref())
            }
            Some(Type::Array(element)) => Site { ty: Some((**element).clone()), ..site.inside(None) },
            None | Some(Type::Json | Type::Text(_)) => site.inside(None),
            _ => return Err(self.unsuited(site, node)),
        };
        let copies = site.copies * lengths.1.max(1);
        if copies > MOST_CELLS {
            return Err(node.error(format_args!("an array may have at most {MOST_CELLS} elements in all")));
        }
        Ok(Recipe::Array { of: Box::new(self.part(Site { copies, ..inner }, of)?), lengths })
    }

    fn object(&mut self, site: &Site, node: &Node) -> Result<Recipe> {
        let mut members = Vec::new();
        for member in node.entries()? {
            let (key, ty) = match &site.ty {
                Some(Type::Composite(fields)) => {
                    let field = crate::model::find(fields, &member.key, |(name, _)| name.clone());
                    let (name, ty) = field
                        .ok_or_else(|| member.unknown("field", &member.key, fields.iter().map(|(name, _)| name)))?;
                    (name.clone(), Some(ty.clone()))
                }
                None | Some(Type::Json | Type::Text(_)) => (member.key.clone(), None),
                _ => return Err(self.unsuited(site, node)),
            };
            members.push((key, self.part(Site { ty, ..site.inside(None) }, member)?));
        }
        Ok(Recipe::Object(members))
    }

    fn unsuited(&self, site: &Site, node: &Node) -> crate::core::error::Error {
        let receiver = self.receiver(site);
        let declared = &receiver.table.columns[site.column].declared;
        node.error(format_args!("{} does not suit {}, which is {declared}", node.key, receiver.name()))
    }
}
