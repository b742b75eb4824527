//! The items. Each is described once, here; where two fit a column equally well, the earlier one wins.

pub mod commerce;
mod companies;
mod files;
mod finance;
mod labels;
mod measures;
mod moments;
mod people;
mod places;
pub mod prose;
mod reviews;
pub mod software;
pub mod web;

use super::Item;

pub static GROUPS: [(&str, &[Item]); 13] = [
    ("people", people::ITEMS),
    ("places", places::ITEMS),
    ("companies", companies::ITEMS),
    ("reviews", reviews::ITEMS),
    ("commerce", commerce::ITEMS),
    ("finance", finance::ITEMS),
    ("web", web::ITEMS),
    ("files", files::ITEMS),
    ("software", software::ITEMS),
    ("time", moments::ITEMS),
    ("labels", labels::ITEMS),
    ("measures", measures::ITEMS),
    ("text", prose::ITEMS),
];

pub fn all() -> impl Iterator<Item = &'static Item> {
    GROUPS.iter().flat_map(|(_, items)| *items)
}
