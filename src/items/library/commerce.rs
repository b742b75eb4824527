//! Products and orders.

use crate::core::value::Value;
use crate::items::Suits::{Code, Number, Text};
use crate::items::locale::compose;
use crate::items::{Cue, Item, Maker, Privacy, Role, check_digits};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("product", "The name of a product", Text, product)
        .called("product, product|item|good|part|variant name|title")
        .gives(Cue::Title).nulls(0.0),
    Item::new("product_description", "A few words that sell a product", Text, description)
        .called("product|variant|category description|details")
        .privacy(Privacy::Prose),
    Item::new("sku", "A stock-keeping unit or a part number", Code, |maker| maker.code("AAA-99999"))
        .called("sku, product|item|part|model code|number|no"),
    // Prefixes from 20 to 29 are kept for use inside one shop.
    Item::new("barcode", "An EAN-13", Code, |maker| thirteen_digits(maker, "209999999999")).called("barcode|ean|gtin|upc"),
    Item::new("isbn", "An ISBN-13", Code, |maker| thirteen_digits(maker, "978199999999")).called("isbn"),
    Item::new("reference", "The number of an order, an invoice or another document", Code, |maker| maker.code("AA-999999"))
        .called("reference|ref|serial, order|ord|invoice|inv|po|tracking|ticket|form|serial|reference|receipt|booking|quote number|no|code"),
    Item::new("coupon", "A discount code", Text, |maker| {
            Value::text(format!("{}{}", maker.stream.pick(&["SAVE", "WELCOME", "SPRING", "VIP", "THANKS"]), 5 * maker.stream.between(1, 10)))
        })
        .called("coupon|voucher, coupon|promo|voucher|discount code"),
    Item::new("price", "What one unit costs", Number, price)
        .called("price|cost|fee|fare|msrp|preis|prix, rental|hourly|daily rate")
        .role(Role::Price).nulls(0.02),
    Item::new("quantity", "A small number of units", Number, |maker| Value::Int(maker.stream.log_normal(1.4, 0.8).ceil() as i64))
        .called("quantity|qty|units|seats|guests"),
    Item::new("stock", "The units in store", Number, |maker| maker.amount(40.0, 1.1, 0)).called("stock|inventory|capacity, on hand"),
    Item::new("order_status", "The stage of an order", Text, |maker| maker.label("delivered, shipped, paid, pending, cancelled, returned"))
        .called("order|shipment|delivery status|state")
        .category(),
    Item::new("shipping_method", "How goods are sent", Text, |maker| maker.label("standard, express, pickup, overnight, freight, courier"))
        .called("carrier, shipping|ship|delivery method|via|mode")
        .category(),
    Item::new("category", "A shop's department, or a topic", Text, |maker| {
            maker.label("Home, Kitchen, Clothing, Electronics, Outdoors, Books, Garden, Sports, Toys, Office, Beauty, Travel, Music, Pets")
        })
        .called("category|topic|department, category|topic name|title, product class|type|group|range name")
        .gives(Cue::Title).category(),
    Item::new("attribute", "What products differ in", Text, |maker| maker.label("Color, Size, Material, Weight, Brand, Finish, Pattern, Origin"))
        .called("product attribute|option|property name")
        .gives(Cue::Title).category(),
    Item::new("color", "A colour, by name or as #rrggbb", Text, color).called("color|colour, color|colour name|hex|code").category(),
    Item::new("size_label", "A clothing size", Text, |maker| maker.label("M, L, S, XL, XS, XXL")).called("size, size name").category(),
    Item::new("unit", "A unit of measure", Text, |maker| maker.label("each, box, kg, pack, liter, meter, hour, pair"))
        .called("unit|uom, unit name")
        .category(),
];

/// Each department, and then its shelves.
const DEPARTMENTS: [[&str; 6]; 8] = [
    ["Kitchen", "Cookware", "Tableware", "Knives", "Coffee Makers", "Baking Tins"],
    ["Clothing", "Jackets", "Shirts", "Shoes", "Sweaters", "Hats"],
    ["Furniture", "Chairs", "Tables", "Shelves", "Lamps", "Beds"],
    ["Outdoors", "Tents", "Backpacks", "Bottles", "Boots", "Lanterns"],
    ["Electronics", "Headphones", "Speakers", "Cameras", "Chargers", "Keyboards"],
    ["Office", "Notebooks", "Pens", "Desks", "Folders", "Calendars"],
    ["Garden", "Planters", "Tools", "Seeds", "Benches", "Hoses"],
    ["Sports", "Bicycles", "Rackets", "Balls", "Yoga Mats", "Weights"],
];

/// The name of a category in a tree. `numbers` are its ancestors' and its own among their siblings, from 1.
pub fn category_at(numbers: &[i64]) -> String {
    let nth =
        |level: usize, count: usize| numbers.get(level).map(|number| (number - 1).unsigned_abs() as usize % count);
    let department = DEPARTMENTS[nth(0, DEPARTMENTS.len()).unwrap_or(0)];
    let kinds = [
        ["Everyday", "Premium", "Travel", "Classic", "Kids'"],
        ["New", "Bestselling", "Discounted", "Imported", "Handmade"],
    ];
    let words = (0..kinds.len()).rev().filter_map(|level| Some(kinds[level][nth(level + 2, 5)?]));
    words.chain([department[nth(1, 5).map_or(0, |shelf| shelf + 1)]]).collect::<Vec<_>>().join(" ")
}

fn product(maker: &mut Maker) -> Value {
    let locale = maker.locale();
    Value::Text(compose(
        &locale.product,
        &[("quality", maker.word(&locale.qualities)), ("good", maker.word(&locale.goods))],
    ))
}

fn description(maker: &mut Maker) -> Value {
    let locale = maker.locale();
    let (praise, first) = (&locale.praise, maker.stream.below(locale.praise.len()));
    let second = &praise[(first + 1 + maker.stream.below(praise.len() - 1)) % praise.len()];
    Value::text([&*praise[first], &locale.full_stop, &locale.space, second, &locale.full_stop].concat())
}

fn price(maker: &mut Maker) -> Value {
    let ending = *maker.stream.pick(&[0.01, 0.01, 0.05, 0.5, 0.0]);
    Value::rounded(maker.stream.log_normal(28.0, 0.85).ceil() - ending, 2)
}

fn thirteen_digits(maker: &mut Maker, mask: &str) -> Value {
    let digits = maker.masked(mask);
    Value::text(format!("{digits}{}", check_digits::ean(&digits)))
}

fn color(maker: &mut Maker) -> Value {
    match maker.ty.max_length() {
        Some(6) => Value::Text(maker.masked("xxxxxx")),
        Some(7) => Value::Text(maker.masked("#xxxxxx")),
        _ => maker.label("black, white, blue, gray, green, red, navy, beige, yellow, orange, purple, brown"),
    }
}
