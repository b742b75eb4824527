//! Reviews. A row's stars, title and text agree.

use crate::core::value::Value;
use crate::items::Privacy::Prose;
use crate::items::Suits::Text;
use crate::items::{Item, Maker};

/// Each list is for one or two stars, three, and four or five.
const TITLES: [&[&str]; 3] = [
    &["Not as described", "Disappointing", "Would not buy again", "Sent it back", "Poor value"],
    &["Does the job", "Fine for the price", "Mixed feelings", "Neither good nor bad", "Could be better"],
    &[
        "Exactly what I needed",
        "Very happy with it",
        "Great value",
        "Better than expected",
        "Would buy again",
        "Excellent",
    ],
];
const OPENINGS: [&[&str]; 3] = [
    &[
        "It stopped being useful after two weeks.",
        "It looks much cheaper than in the pictures.",
        "It arrived late and scratched.",
    ],
    &[
        "It works, but the finish is a little rough.",
        "It is smaller than I expected.",
        "Delivery was slow, but it is as described.",
    ],
    &[
        "I have used it every day for a month.",
        "It arrived early and well packed.",
        "It feels solid and looks even better in person.",
    ],
];
const VERDICTS: [&[&str]; 3] = [
    &["I asked for a refund.", "I cannot recommend it.", "Spend a little more elsewhere."],
    &["Fair for the money.", "I will keep it, but would look around next time.", "Good enough for occasional use."],
    &["I have already ordered a second one.", "Well worth the price.", "I would recommend it to anyone."],
];

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("review_title", "The heading of a review", Text, |maker| match is_english(maker) {
            true => Value::text(sentence(maker, TITLES)),
            false => Value::Text(super::prose::topic(maker)),
        })
        .called("review|testimonial title|heading|headline|subject|summary")
        .privacy(Prose),
    Item::new("review", "What a customer thinks of a product", Text, |maker| match is_english(maker) {
            true => Value::text(format!("{} {}", sentence(maker, OPENINGS), sentence(maker, VERDICTS))),
            false => Value::Text(super::prose::sentences(maker)),
        })
        .called("review|testimonial body|text|content|comment|description|message")
        .privacy(Prose),
];

/// The same for all of a row's cells.
pub fn stars(maker: &Maker) -> i64 {
    *maker.row.named("stars").stream().pick_skewed(&[5, 4, 4, 3, 2, 1])
}

fn is_english(maker: &Maker) -> bool {
    maker.locale().name.starts_with("en") && maker.length.is_none()
}

fn sentence(maker: &mut Maker, lists: [&'static [&'static str]; 3]) -> &'static str {
    let list = lists[(stars(maker) - 2).clamp(0, 2) as usize];
    maker.stream.pick::<&str>(list)
}
