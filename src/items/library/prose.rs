//! Titles and free text.

use compact_str::CompactString;

use crate::core::value::Value;
use crate::items::Privacy::Prose;
use crate::items::Suits::Text;
use crate::items::locale::compose;
use crate::items::words::{HEROES, IMAGES, MOODS, QUESTS, SETTINGS};
use crate::items::{Cue, Item, Maker};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("work_title", "The title of a film, a book or a song", Text, work_title)
        .called("film|movie|book|album|track|song|episode|show|game|playlist|story|recording|release|series|work title|name")
        .gives(Cue::Title).privacy(Prose).nulls(0.0),
    Item::new("artist", "A band or a performer", Text, artist).called("artist|band, artist|band name").personal(),
    Item::new("synopsis", "The plot of a film or a book", Text, |maker| {
            Value::text(format!("{} {} {}.", maker.word(&HEROES), maker.word(&QUESTS), maker.word(&SETTINGS)))
        })
        .called("synopsis|plot, film|movie|book|episode|show|game description|summary")
        .privacy(Prose),
    Item::new("title", "A short name or title for a thing", Text, |maker| Value::Text(topic(maker)))
        .called("title|name|label|subject|heading|headline|caption|alt|titel|titre")
        .gives(Cue::Title).nulls(0.02),
    Item::new("text", "A few sentences, such as a description or a comment", Text, |maker| Value::Text(sentences(maker)))
        .called("description|desc|descr|note|notes|comment|comments|body|content|text|message|msg|summary|bio|biography|about, \
            remark|remarks|reason|details|review|feedback|instructions|excerpt|answer|question|memo|html|markdown|footer|tooltip|readme, \
            output|log|changelog|detail|prompt|snippet|explanation")
        .privacy(Prose).nulls(0.25),
];

pub fn topic(maker: &mut Maker) -> CompactString {
    let locale = maker.locale();
    compose(&locale.title, &[("scope", maker.word(&locale.scopes)), ("topic", maker.word(&locale.topics))])
}

fn work_title(maker: &mut Maker) -> Value {
    let (mood, image, other) = (maker.word(&MOODS), maker.word(&IMAGES), maker.word(&IMAGES));
    Value::text(match maker.stream.below(6) {
        0 => format!("The {mood} {image}"),
        1 if image != other => format!("{image} of the {mood} {other}"),
        2 => format!(
            "{} the {image}",
            maker.stream.pick(&["Beyond", "After", "Under", "Chasing", "Into", "Waiting for"])
        ),
        _ => format!("{mood} {image}"),
    })
}

fn artist(maker: &mut Maker) -> Value {
    let (mood, creatures) =
        (maker.word(&MOODS), ["Lantern", "Sparrow", "Engine", "Mirror", "Signal", "Tide", "Shadow"]);
    match maker.stream.below(3) {
        0 => Value::text(format!("The {mood} {}s", maker.stream.pick(&creatures))),
        1 => Value::text(format!("{mood} {}", maker.word(&IMAGES))),
        _ => Value::Text(maker.stranger().full()),
    }
}

/// Whole sentences, up to about the wanted length.
pub fn sentences(maker: &mut Maker) -> CompactString {
    let (locale, limit) = (maker.locale(), maker.ty.max_length().unwrap_or(usize::MAX));
    let wanted = maker.length.unwrap_or_else(|| maker.stream.log_normal(60.0, 0.6) as usize).min(limit);
    let (mut text, mut length) = (String::with_capacity(wanted + 40), 0);
    let first_remark = maker.stream.below(locale.remarks.len());
    for turn in 0.. {
        let space = if turn > 0 { &*locale.space } else { "" };
        let parts = if turn % 2 == 1 || wanted < 35 {
            [space, &locale.remarks[(first_remark + turn / 2) % locale.remarks.len()], "", "", &locale.full_stop]
        } else {
            [space, maker.word(&locale.subjects), &locale.space, maker.word(&locale.outcomes), &locale.full_stop]
        };
        // English has one byte to a character.
        let is_wide = !locale.name.starts_with("en");
        let more: usize = parts.iter().map(|part| if is_wide { part.chars().count() } else { part.len() }).sum();
        if turn > 0 && (length + more / 2 > wanted || length + more > limit) {
            break;
        }
        text.extend(parts);
        length += more;
    }
    text.into()
}
