//! State machines, grammars and trees.

use super::Compiler;
use super::generators::Site;
use crate::choice::{Grammar, Target, tune};
use crate::core::error::Result;
use crate::core::random::Address;
use crate::core::value::Value;
use crate::items::{self, Maker};
use crate::model::{Chain, Walks};
use crate::profile::compiled::Machine;
use crate::profile::sql::{parent_key, unknown_parent};
use crate::profile::{Data, Node, Pool, Recipe, Structure, TreeShape};
use crate::schema::{ForeignKeyId, TableId, Type};

const MOST_STATES: usize = 100;
const MOST_RULES: usize = 200;
const LONGEST_TEXT: u64 = 20_000;
const DEEPEST_TEXT: u64 = 200;
const LARGEST_TREE: u64 = 10_000;
const TALLEST_TREE: u64 = 1000;
/// How many of an item's values a grammar chooses among.
const ITEM_VALUES: u64 = 300;

/// A text, a list of equally likely texts, or texts with weights.
fn weighted(node: &Node) -> Result<Vec<(String, f64)>> {
    let weight = |entry: &Node| {
        entry.number().ok().filter(|weight| *weight >= 0.0).ok_or_else(|| entry.expected("a weight of 0 or more"))
    };
    let word = |item: &Node| {
        if let Data::Int(number) = item.data { Ok(number.to_string()) } else { item.text().map(String::from) }
    };
    match &node.data {
        Data::Table(entries) => entries.iter().map(|entry| Ok((entry.key.clone(), weight(entry)?))).collect(),
        _ => node.each().iter().map(|item| Ok((word(item)?, 1.0))).collect(),
    }
}

impl Compiler<'_> {
    fn named_parent(&self, id: TableId, node: &Node) -> Result<ForeignKeyId> {
        let name = node.text()?;
        parent_key(self.schema, id, name, node)?.ok_or_else(|| unknown_parent(self.schema, id, name, node))
    }

    /// The recipe is for the rows outside any walk, such as fixed ones.
    pub(super) fn machine(&mut self, site: &Site, node: &Node) -> Result<Recipe> {
        let (starts, finals) = (weighted(node.need("start")?)?, weighted(node.need("final")?)?);
        let next = node.need("next")?.entries()?.iter().map(|from| Ok((from.key.clone(), weighted(from)?)));
        let next = next.collect::<Result<Vec<_>>>()?;
        let mut names: Vec<&String> = Vec::new();
        let mentioned = starts.iter().chain(next.iter().flat_map(|(_, to)| to)).chain(&finals).map(|(name, _)| name);
        for name in mentioned.chain(next.iter().map(|(from, _)| from)) {
            names.extend((!names.contains(&name)).then_some(name));
            if names.len() > MOST_STATES {
                return Err(node.error(format_args!("a machine may have at most {MOST_STATES} states")));
            }
        }
        let spread = |listed: &[(String, f64)]| {
            let weight = |name: &String| listed.iter().filter(|(own, _)| own == name).map(|(_, weight)| weight).sum();
            names.iter().copied().map(weight).collect::<Vec<f64>>()
        };
        let steps = |name: &&String| {
            let mut weights = spread(next.iter().find(|(from, _)| from == *name).map_or(&[][..], |(_, to)| to));
            // A final state that also leads on ends half of the walks that reach it.
            let (onward, is_final) = (weights.iter().sum::<f64>(), finals.iter().any(|(own, _)| own == *name));
            let ending = if onward > 0.0 { onward } else { 1.0 };
            weights.push(if is_final { ending } else { 0.0 });
            weights
        };
        let states = names
            .iter()
            .map(|name| self.receiver(site).take(&node.beside(name, Data::Text((*name).clone()))))
            .collect::<Result<Vec<_>>>()?;
        let (steps, gaps) = (names.iter().map(steps).collect(), vec![Vec::new(); names.len()]);
        let chain = Chain { states: states.clone(), starts: spread(&starts), steps, gaps };
        let toured = chain.tours().concat();
        for (state, name) in names.iter().enumerate() {
            let from_here = Chain { starts: spread(&[((*name).clone(), 1.0)]), ..chain.clone() };
            if Walks::of(&from_here).rows(1) == 0 {
                return Err(node.error(format_args!("no final state can be reached from {name}")));
            }
            if !toured.contains(&state)
                && chain.steps.iter().all(|from| from[state] == 0.0)
                && chain.starts[state] == 0.0
            {
                return Err(node.error(format_args!("no step leads to {name}")));
            }
        }
        let key = node.get("parent").map(|parent| self.named_parent(site.table, parent)).transpose()?;
        let time = node.get("time").map(|time| self.named_column(site.table, time)).transpose()?;
        let table = &self.extended[site.table];
        let fault = match (&self.tables[site.table], table.foreign_keys.iter().any(|key| key.parent != site.table)) {
            (_, false) => Some("a machine needs a table with a parent, whose children are the walk"),
            (own, _) if own.machine.is_some() => Some("a table can have only one machine"),
            (own, _) if !own.per.is_empty() => {
                Some("the walks decide the rows under each parent, so per cannot. Name the parent in the machine")
            }
            _ if table.is_linked(site.column) => Some("a machine cannot fill a foreign key"),
            _ => None,
        };
        fault.map_or(Ok(()), |fault| Err(node.error(fault)))?;
        self.tables[site.table].machine =
            Some(Machine { column: site.column, chain, key, time, line: node.line.clone() });
        Ok(Recipe::Pool(Pool::even(states)))
    }

    pub(super) fn grammar(&self, site: &Site, node: &Node) -> Result<Recipe> {
        let rules = node.need("rules")?;
        let listed =
            rules.entries()?.iter().map(|rule| Ok((&*rule.key, weighted(rule)?))).collect::<Result<Vec<_>>>()?;
        let first = listed
            .first()
            .filter(|_| listed.len() <= MOST_RULES)
            .ok_or_else(|| rules.expected(&format!("a table of 1 to {MOST_RULES} rules")))?;
        let options = |name: &str| match (listed.iter().find(|(own, _)| *own == name), items::named(name)) {
            (Some((_, options)), _) => Ok(options.clone()),
            (_, Some(item)) => {
                let (ty, now) = (item.usual_type(), self.ingredients.moments.now);
                let make = |address: Address| {
                    (item.make)(&mut Maker::new(&mut address.stream(), address, &ty, now)).to_string()
                };
                // No symbol is left that XML, JSON or a rule would need escaped.
                Ok((0..ITEM_VALUES)
                    .map(|turn| {
                        (make(Address::root(turn)).replace(['<', '>', '&', '"', '\'', '\\', '{', '}', '\n'], ""), 1.0)
                    })
                    .collect())
            }
            _ => Err(format!("{name} is neither a rule nor an item")),
        };
        let grammar = Grammar::new(node.get("start").map_or(Ok(first.0), Node::text)?, options)
            .map_err(|fault| node.error(fault))?;
        let range = |key: &str, most: u64| {
            node.get(key).map(|node| node.counts(most).map(|(least, most)| least as u32..=most as u32)).transpose()
        };
        let longest = site.ty.as_ref().and_then(Type::max_length);
        let room = longest.filter(|room| *room as u64 <= LONGEST_TEXT).map(|room| 0..=room as u32);
        let target = Target { length: range("length", LONGEST_TEXT)?, depth: range("depth", DEEPEST_TEXT)? };
        if let Some((length, room)) =
            target.length.as_ref().zip(room.as_ref()).filter(|(length, room)| length.start() > room.end())
        {
            return Err(node.error(format_args!(
                "the length is {}, and the column holds {} characters",
                length.start(),
                room.end()
            )));
        }
        let bias = if target.length.is_some() || target.depth.is_some() {
            tune(&grammar, &target)
        } else {
            Default::default()
        };
        let structure = Structure { grammar, target: Target { length: target.length.or(room), ..target }, bias };
        let draw = |trial: Address| structure.draw(&structure.bias, &mut trial.stream());
        let example = draw(Address::root(0)).ok_or_else(|| {
            node.error("no text of this grammar was found that has that length and depth, and fits the column")
        })?;
        if site.ty == Some(Type::Json) && example.to_json().is_none() {
            return Err(node.error(format_args!(
                "grammar gives values such as {:.60}, and that is not JSON",
                example.to_string()
            )));
        }
        self.try_out(site, node, |trial| draw(trial).unwrap_or(Value::Null))?;
        Ok(Recipe::Grammar(Box::new(structure)))
    }

    pub(super) fn tree(&self, id: TableId, node: &Node) -> Result<TreeShape> {
        let (table, size, height) =
            (&self.extended[id], node.need("size")?.count(LARGEST_TREE)?, node.need("height")?.count(TALLEST_TREE)?);
        let named = node.get("parent").map(|parent| self.named_parent(id, parent)).transpose()?;
        let key = table.foreign_keys.iter().find(|key| key.parent == id && named.is_none_or(|named| named == key.id));
        let key = key.ok_or_else(|| node.error(format_args!("a tree needs a key from {} to itself", table.name)))?;
        if self.tables[id].machine.is_some() {
            return Err(node.error("a table can have a tree or a machine, and not both"));
        }
        if height == 0 || height > size || (height == 1 && size > 1) {
            return Err(node.error(format_args!("no tree has size {size} and height {height}")));
        }
        Ok(TreeShape { key: key.id, size: size as u32, height: height as u32, line: node.line.clone() })
    }
}
