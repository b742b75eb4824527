//! Counts, sizes and scores.

use crate::core::value::Value;
use crate::items::Suits::Number;
use crate::items::{Item, Role};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("ordinal", "A position in an order, or a revision's number", Number, |maker| maker.whole(1, 12))
        .called("position|sequence|seq|index|idx|rank|line|step|version|revision|order|ordering|ordinal|pos|offset, \
            line|item|step|seq|sequence|version|build number|no")
        .role(Role::Ordinal),
    Item::new("count", "How many there are of something", Number, |maker| Value::Int(maker.stream.log_normal(6.0, 1.3) as i64))
        .called("count|cnt|counter|views|likes|votes|clicks|visits|points|downloads, ^num|number|total"),
    Item::new("limit", "The most that is allowed of something", Number, |maker| maker.label("100, 10, 50, 1000, 25, 500, 5, 5000"))
        .called("limit|quota|threshold|concurrency|burst|allowed, ^max|maximum"),
    Item::new("attempts", "How often something was tried", Number, |maker| Value::Int(*maker.stream.pick_skewed(&[0, 0, 1, 2, 3])))
        .called("attempts|attempt|retries|tries|failures, retry|attempt|failure count"),
    Item::new("rating", "From one to five stars", Number, |maker| Value::Int(super::reviews::stars(maker)))
        .called("rating|stars, review|feedback|rating|testimonial score")
        .between(1, 5),
    Item::new("percent", "A percentage or a score", Number, |maker| Value::rounded(100.0 * maker.stream.unit(), 1))
        .called("percent|percentage|pct|progress|score, percentage|percent rate, ^percent")
        .between(0, 100),
    Item::new("ratio", "A rate or a factor from 0 to 1", Number, |maker| Value::rounded(maker.stream.unit(), 2))
        .called("ratio|rate|frac|fraction|probability|confidence|factor"),
    Item::new("weight", "A weight", Number, |maker| maker.amount(4.0, 1.0, 2)).called("weight|kg|mass"),
    Item::new("dimension", "A length, a width or a height", Number, |maker| maker.amount(80.0, 0.7, 1))
        .called("height|width|length|depth|distance|cm|mm"),
    Item::new("temperature", "Degrees Celsius", Number, |maker| Value::rounded(-5.0 + 20.0 * (maker.stream.unit() + maker.stream.unit()), 1))
        .called("temperature|celsius"),
];
