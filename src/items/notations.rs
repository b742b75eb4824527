//! Values of the types that have a notation of their own.

use super::library::{prose, web};
use super::{Locales, Maker, check_digits};
use crate::schema::Notation;

pub fn write(notation: &Notation, maker: &mut Maker) -> String {
    let words = web::slug_of(&prose::topic(&mut Maker { stream: maker.stream, locales: Locales::ENGLISH, ..*maker }))
        .replace('-', " ");
    match notation {
        Notation::Bits { length } => maker.stream.chars_from("01", *length),
        Notation::Inet => web::ip_address(maker).into(),
        Notation::Cidr => maker.masked("2001:db8:xxxx:xxxx::/64").into(),
        // The leading 02 marks an address that no maker has assigned.
        Notation::MacAddress { bytes } => maker.masked(&format!("02{}", ":xx".repeat(bytes - 1))).into(),
        Notation::Xml => format!("<note><title>{words}</title></note>"),
        Notation::TextSearch => words,
        Notation::TextQuery => words.replace(' ', " & "),
        Notation::JsonPath => format!("$.{}", words.replace(' ', ".")),
        Notation::KeyValues => words.replace(' ', "=>"),
        Notation::LabelPath => format!("{}.n{}", words.replace(' ', "."), maker.stream.between(1, 9999)),
        Notation::LogPosition => maker.masked("0/xxxxxxx").into(),
        Notation::ArticleNumber { start, end } => {
            let digits = format!("{start}{}{end}", maker.stream.chars_from("0123456789", 12 - start.len() - end.len()));
            format!("{digits}{}", check_digits::ean(&digits))
        }
        Notation::Figure(name) => figure(name, maker.stream.between(0, 999), maker.stream.between(0, 999)),
        Notation::Geometry { shape, srid } => {
            let prefix = if *srid == 0 { String::new() } else { format!("SRID={srid};") };
            // Within these limits a point is valid whichever axis comes first.
            format!(
                "{prefix}{}",
                geometry(shape, -10.0 + 40.0 * maker.stream.unit(), 36.0 + 22.0 * maker.stream.unit())
            )
        }
        Notation::Vector { dimensions, sparse: true } => {
            format!("{{{}:{:.4}}}/{dimensions}", 1 + maker.stream.below(*dimensions), maker.stream.unit() + 0.01)
        }
        Notation::Vector { dimensions, .. } => {
            let parts: Vec<_> = (0..*dimensions).map(|_| format!("{:.3}", maker.stream.unit() - 0.5)).collect();
            format!("[{}]", parts.join(","))
        }
    }
}

fn figure(name: &str, x: i64, y: i64) -> String {
    match name {
        "point" | "cube" => format!("({x},{y})"),
        "seg" => format!("{x} .. {}", x + 1 + y % 20),
        "circle" => format!("<({x},{y}),5>"),
        "line" | "lseg" | "box" => format!("(({x},{y}),({},{}))", x + 4, y + 3),
        _ => format!("(({x},{y}),({},{y}),({x},{}))", x + 4, y + 3),
    }
}

/// Well-known text for a shape whose name may end in Z, M or ZM.
fn geometry(shape: &str, x: f64, y: f64) -> String {
    let base = shape.trim_end_matches(['Z', 'M']);
    let axes = &shape[base.len()..];
    let point = |east: f64, north: f64| format!("{:.5} {:.5}{}", x + east, y + north, " 0".repeat(axes.len()));
    let (start, east, north) = (point(0.0, 0.0), point(0.01, 0.0), point(0.0, 0.01));
    let (kind, body) = match base {
        "LINESTRING" => (base, format!("{start},{east}")),
        "POLYGON" => (base, format!("({start},{east},{north},{start})")),
        "MULTIPOINT" => (base, format!("{start},{east}")),
        "MULTILINESTRING" => (base, format!("({start},{east})")),
        "MULTIPOLYGON" => (base, format!("(({start},{east},{north},{start}))")),
        "GEOMETRYCOLLECTION" => (base, format!("POINT {axes}({start})")),
        _ => ("POINT", start),
    };
    format!("{kind} {axes}({body})").replace(" (", "(")
}
