//! Text with columns and items in braces.

use super::Compiler;
use super::generators::Site;
use crate::core::error::Result;
use crate::core::value::Value;
use crate::items;
use crate::profile::binding::column_of;
use crate::profile::{Case, Data, Node, Part, Piece, Recipe};

const CASES: [(&str, Case); 3] = [("lower", Case::Lower), ("upper", Case::Upper), ("slug", Case::Slug)];
const ROW_NUMBER: &str = "row";

impl Compiler<'_> {
    pub(super) fn template(&mut self, site: &Site, node: &Node) -> Result<Recipe> {
        let (mut rest, mut pieces, mut plain) = (node.text()?, Vec::new(), String::new());
        while !rest.is_empty() {
            let (text, tail) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
            let is_doubled = tail.starts_with("{{") || tail.starts_with("}}");
            let text = [text, if is_doubled { &tail[..1] } else { "" }].concat();
            plain += &text;
            pieces.push((Piece::Text(text), Case::AsItIs));
            rest = if is_doubled || tail.is_empty() {
                tail.get(2..).unwrap_or_default()
            } else {
                let braced = tail.strip_prefix('{').and_then(|tail| tail.split_once('}'));
                let (inside, after) =
                    braced.ok_or_else(|| node.error("a brace has no partner. Write {{ or }} for the brace itself"))?;
                pieces.push(self.piece(site, node, inside)?);
                after
            };
        }
        let receiver = self.receiver(site);
        if site.ty.as_ref().is_some_and(|ty| ty.is_text() && ty.store(&Value::text(plain)).is_none()) {
            return Err(node.error(format_args!(
                "the template is too long for {}, which is {}",
                receiver.name(),
                receiver.table.columns[site.column].declared
            )));
        }
        Ok(Recipe::Template(pieces))
    }

    /// Another of the row's columns if there is one of this name, and else an item.
    fn piece(&mut self, site: &Site, node: &Node, inside: &str) -> Result<(Piece, Case)> {
        let (name, case) = match inside.split_once('|') {
            Some((name, filter)) => {
                (name.trim(), node.beside("filter", Data::Text(filter.trim().into())).one_of(&CASES)?)
            }
            None => (inside.trim(), Case::AsItIs),
        };
        let (table, profile) = (&self.extended[site.table], self.ingredients.profile);
        // Inside its own definition, a name is the library's.
        let is_own = profile
            .item(name)
            .and_then(|item| item.get("template"))
            .is_some_and(|own| own.to_string() == node.to_string());
        let piece = match column_of(table, name).filter(|column| *column != site.column) {
            Some(column) => Piece::Column(column),
            None if name.contains('.') => {
                Piece::Column(self.reader(node).column(site.table, &name.split('.').collect::<Vec<_>>())?)
            }
            None if name == ROW_NUMBER => Piece::RowNumber,
            None if profile.item(name).is_some() && !is_own => Piece::Made(self.part(
                site.inside(None),
                &node.beside(name, Data::Table(vec![node.beside("item", Data::Text(name.into()))])),
            )?),
            None => {
                let items = items::all().map(|item| item.name).chain(profile.items.iter().map(|item| &*item.key));
                let known = items.chain(table.columns.iter().map(|column| &*column.name));
                let item = items::named(name).ok_or_else(|| node.unknown("column or item", name, known))?;
                Piece::Made(Part { recipe: Recipe::Item(item), ty: None, nulls: 0.0 })
            }
        };
        Ok((piece, case))
    }
}
