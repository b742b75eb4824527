//! `seedbed items`.

use super::render::{cell, grid};
use crate::core::random::Address;
use crate::core::value::calendar::start_of_day;
use crate::items::{GROUPS, Item, Locales, Maker};

pub fn list(locales: &Locales) -> String {
    let now = start_of_day(jiff::Timestamp::now().as_microsecond());
    let example = |item: &Item, row: u64| {
        let (row, ty) = (Address::root(row), item.usual_type());
        let made = (item.make)(&mut Maker { locales, ..Maker::new(&mut row.named(item.name).stream(), row, &ty, now) });
        cell(&made.to_string())
    };
    let lines = GROUPS.iter().flat_map(|(group, items)| {
        items
            .iter()
            .map(|item| vec![item.name.into(), (*group).into(), example(item, 1), example(item, 2), item.about.into()])
    });
    let table = grid(["item", "group", "examples", "", "what it is"].map(String::from).into(), lines, &[]);
    format!("{table}\n\nIn a profile: columns.NAME = {{ item = \"email\" }}")
}
