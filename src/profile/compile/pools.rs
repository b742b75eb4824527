//! The generators that come down to a list of values.

use super::Compiler;
use super::generators::Site;
use crate::core::error::Result;
use crate::core::value::Value;
use crate::items::Hashing;
use crate::profile::resource::{self, MOST_RECORDS};
use crate::profile::{Data, Node, Pool, Sampling, command};
use crate::schema::names::squashed;

const SAMPLINGS: [(&str, Sampling); 3] =
    [("random", Sampling::Random), ("systematic", Sampling::Systematic), ("sequential", Sampling::Sequential)];

impl Compiler<'_> {
    pub(super) fn pool(&mut self, site: &Site, node: &Node, column: &Node) -> Result<Pool> {
        let receiver = self.receiver(site);
        let mut pool = match (&*node.key, &node.data) {
            ("value", _) => Pool::even(vec![receiver.take(node)?]),
            ("values", Data::Table(weights)) => {
                let entry = |entry: &Node| {
                    let weight = entry.number().ok().filter(|weight| *weight >= 0.0);
                    let weight = weight.ok_or_else(|| entry.expected("a weight of 0 or more"))?;
                    Ok((receiver.take(&entry.beside(&entry.key, Data::Text(entry.key.clone())))?, weight))
                };
                Pool::weighted(weights.iter().map(entry).collect::<Result<Vec<_>>>()?)
            }
            ("values", _) => Pool::even(node.list()?.iter().map(|value| receiver.take(value)).collect::<Result<_>>()?),
            ("file", _) => {
                let values = resource::read(node, column.get("column"), &receiver)?;
                Pool {
                    origin: node.path()?.canonicalize().ok().map(|path| path.display().to_string()),
                    ..Pool::even(values)
                }
            }
            ("query", _) => {
                Pool { origin: Some(node.text()?.into()), ..Pool::even(self.answer(site, node, column.get("column"))?) }
            }
            ("command", _) if !self.ingredients.profile.allows_commands => {
                return Err(node.error("this line runs a command. If you trust the profile, add --allow-commands"));
            }
            ("command", _) => Pool { sampling: Sampling::Sequential, ..Pool::even(command::values(node, &receiver)?) },
            _ => Pool::even(vec![self.password(site, node, column.get("format"))?]),
        };
        if pool.values.is_empty() {
            return Err(node.error(format_args!("{} gives no value", node.key)));
        }
        if let Some(sampling) = column.get("sampling") {
            pool.sampling = sampling.one_of(&SAMPLINGS)?;
            if pool.sampling == Sampling::Sequential && pool.totals.is_some() {
                return Err(sampling.error(r#"sequential sampling takes no weights; "systematic" does"#));
            }
        }
        Ok(pool)
    }

    fn answer(&mut self, site: &Site, node: &Node, column: Option<&Node>) -> Result<Vec<Value>> {
        let sql = node.text()?;
        let known = self.answers.iter().position(|(known, _)| known == sql);
        if known.is_none() {
            let records = (self.ingredients.query)(sql, MOST_RECORDS + 1)
                .map_err(|error| error.blamed(|error| node.error(format_args!("the query failed: {error}"))))?;
            self.answers.push((sql.into(), records));
        }
        let ((_, (names, rows)), receiver) =
            (&self.answers[known.unwrap_or(self.answers.len() - 1)], self.receiver(site));
        if rows.len() > MOST_RECORDS {
            return Err(node.error(format_args!("a query may return at most {MOST_RECORDS} rows")));
        }
        let wanted = column.map_or(Ok(&*receiver.table.columns[site.column].name), Node::text)?;
        let place = names
            .iter()
            .position(|name| squashed(name) == squashed(wanted))
            .or((column.is_none() || rows.is_empty()).then_some(0));
        let place = place.ok_or_else(|| column.unwrap_or(node).unknown("column in the query:", wanted, names))?;
        // The value itself is the source's, and is not shown.
        let admit = |(number, row): (usize, &Vec<Value>)| {
            receiver
                .admit(row.get(place).unwrap_or(&Value::Null))
                .map_err(|fault| node.error(format_args!("row {} of the query {fault}", number + 1)))
        };
        rows.iter().enumerate().map(admit).collect()
    }

    fn password(&self, site: &Site, node: &Node, format: Option<&Node>) -> Result<Value> {
        let receiver = self.receiver(site);
        let learned = self
            .ingredients
            .model
            .table(&receiver.table.name)
            .and_then(|table| table.column(&receiver.table.columns[site.column].name));
        let learned = learned.and_then(|learned| learned.content.as_ref()?.hashing);
        let usual = learned.unwrap_or_else(|| Hashing::of_framework(self.schema, receiver.table));
        let hashing = format.map_or(Ok(usual), |format| format.one_of(&Hashing::NAMES))?;
        let hash = hashing
            .hash(node.text()?, &receiver.name())
            .map_err(|cause| node.error(format_args!("cannot hash the password: {cause}")))?;
        receiver
            .admit(&Value::text(&*hash))
            .map_err(|fault| node.error(format_args!("a hash of {} characters {fault}", hash.len())))
    }
}
