//! Addresses, as parts, as one line or as JSON.

use compact_str::{CompactString, ToCompactString};

use crate::core::value::Value;
use crate::items::Cue::{City, Country, Region};
use crate::items::Privacy::{Place, Smoothed};
use crate::items::Suits::{Code, Number, Structured, Text};
use crate::items::countries::COUNTRIES;
use crate::items::locale::compose;
use crate::items::words::LANDMARKS;
use crate::items::{Item, Maker};
use crate::schema::Type;

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("address_line_2", "An apartment or a suite", Text, |maker| {
            Value::text(format!("{} {}", maker.stream.pick(&["Apt.", "Suite", "Unit", "Floor"]), maker.stream.between(1, 40)))
        })
        .called("apartment|suite, address|addr|line|street two|three")
        .personal().nulls(0.7),
    Item::new("street", "A street and a house number", Text, |maker| Value::Text(street(maker)))
        .called("street|strasse, address|addr?city, address|street line, street name, line one,  street address, home|postal|mailing address?city")
        .personal(),
    Item::new("address", "A whole postal address", Structured, address)
        .called("address|addr, home|postal|mailing|full|formatted address")
        .reads(&[Country]).personal(),
    Item::new("house_number", "The number of a building in its street", Code, |maker| maker.amount(24.0, 1.0, 0))
        .called("house|building|street number|no")
        .personal(),
    Item::new("city", "A city or a town", Text, |maker| Value::Text(maker.place().city))
        .called("city|town|locality|municipality|location|birthplace|stadt|ville|cidade, city|town name, birth place")
        .gives(City).reads(&[Country, Region]).privacy(Place),
    Item::new("region", "A state, a province or a county", Text, region)
        .called("province|region|county|district|territory|prefecture, region|province|territory name|description, state?city, \
            state name?own, state name?alone, \
            address|billing|shipping|ship|birth|death|home|customer|employee|supplier|store|location|school|park state")
        .gives(Region).reads(&[Country]).privacy(Place),
    Item::new("postcode", "A postal code", Code, |maker| Value::Text(maker.place().postcode(maker.stream)))
        .called("zip|postcode|postal|plz|cep, zip|postal|post code")
        .reads(&[Country, Region, City]).personal(),
    Item::new("country_code", "An ISO 3166 country code", Text, |maker| country(maker, true))
        .called("country code|iso, country iso code|a|two|alpha, country alpha, country iso a two, country alpha two, country iso two")
        .gives(Country).category(),
    Item::new("country", "A country's name, or its code in a short column", Text, |maker| country(maker, false))
        .called("country|nationality|nation, country name, country printable|official|common|short|english|display name")
        .gives(Country).category(),
    Item::new("latitude", "Degrees north", Number, |maker| coordinate(maker, 0))
        .called("latitude|lat")
        .between(-90, 90).privacy(Smoothed),
    Item::new("longitude", "Degrees east", Number, |maker| coordinate(maker, 1))
        .called("longitude|lng|lon|long")
        .between(-180, 180).privacy(Smoothed),
    Item::new("time_zone", "An IANA time zone", Text, |maker| maker.label_of(&maker.locale().time_zones))
        .called("timezone|tz, time zone")
        .category(),
    Item::new("venue", "The name of a building or a site", Text, |maker| {
            Value::text(format!("{} {}", maker.word(&LANDMARKS), maker.stream.pick(&["Park", "Hall", "Center", "House", "Square", "Point"])))
        })
        .called("venue|park|site, venue|park|site|warehouse|building|location|branch|hotel|place|clinic|hospital name"),
];

fn street(maker: &mut Maker) -> CompactString {
    let locale = maker.locale();
    let number = (maker.stream.log_normal(locale.usual_house_number, 1.0).ceil() as u32).to_compact_string();
    let (name, kind) = (maker.word(&locale.streets), maker.word(&locale.street_kinds));
    compose(&locale.street, &[("number", &number), ("name", name), ("kind", kind)])
}

fn address(maker: &mut Maker) -> Value {
    let (place, street) = (maker.place(), street(maker));
    let postcode = place.postcode(maker.stream);
    let parts = [("street", &*street), ("city", &place.city), ("region", &place.region), ("postcode", &postcode)];
    match maker.ty {
        Type::Json => Value::json(parts.into_iter().chain([("country", place.country.names[1])]).collect()),
        _ => Value::Text(compose(&maker.locale().address, &parts)),
    }
}

fn region(maker: &mut Maker) -> Value {
    let (place, is_short) = (maker.place(), maker.length.is_some_and(|length| length <= 3));
    maker.fitting(&[if is_short { &place.region_code } else { &place.region }, &place.region_code])
}

/// A locale without a country of its own ranges over all of them, and so does a table of countries.
fn country(maker: &mut Maker, is_code: bool) -> Value {
    let locale = maker.locale();
    let (name, names) = match (maker.serial, locale.home()) {
        (None, Some(home)) => (&*locale.country, home.names),
        (serial, _) => {
            let skewed = maker.row.named("country").stream().pick_skewed(&COUNTRIES);
            let names = serial.map_or(skewed, |serial| &COUNTRIES[serial as usize % COUNTRIES.len()]).names;
            (names[0], names)
        }
    };
    maker.fitting(&[if is_code { names[1] } else { name }, names[2], names[1]])
}

fn coordinate(maker: &mut Maker, axis: usize) -> Value {
    let [low, high] = maker.locale().extent[axis];
    Value::rounded(low + (high - low) * maker.stream.unit(), 5)
}
