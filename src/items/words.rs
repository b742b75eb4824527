//! English word lists that no locale replaces, and recognising names and words.

use std::collections::HashSet;
use std::sync::LazyLock;

use fake::locales::{DE_DE, Data, EN, FR_FR, PT_BR};

use super::locale::{Locale, locale_names};

type Words = LazyLock<Vec<&'static str>>;

macro_rules! words {
    ($list:literal) => {
        LazyLock::new(|| $list.split(',').map(str::trim).collect())
    };
}

/// For recognising people in a source, so far wider than the names that are made.
pub const NAMES_BY_LOCALE: [(&str, [&[&str]; 2]); 4] = [
    ("en", [EN::NAME_FIRST_NAME, EN::NAME_LAST_NAME]),
    ("de_DE", [DE_DE::NAME_FIRST_NAME, DE_DE::NAME_LAST_NAME]),
    ("fr_FR", [FR_FR::NAME_FIRST_NAME, FR_FR::NAME_LAST_NAME]),
    ("pt_BR", [PT_BR::NAME_FIRST_NAME, PT_BR::NAME_LAST_NAME]),
];

/// Whether `word` is a common given or family name.
pub fn is_person_name(word: &str) -> bool {
    static KNOWN: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let locales = (0..locale_names().count()).map(Locale::numbered);
        let made =
            locales.flat_map(|locale| [&locale.women, &locale.men, &locale.families]).flat_map(|names| names.iter());
        let listed = NAMES_BY_LOCALE.iter().flat_map(|(_, lists)| lists).copied().flatten().copied();
        listed.chain(made.map(|name| &*name.native)).map(str::to_lowercase).collect()
    });
    KNOWN.contains(&word.to_lowercase())
}

/// `word` is in lower case.
pub fn is_english_word(word: &str) -> bool {
    const INFLECTIONS: [&str; 7] = ["", "s", "es", "ed", "d", "ing", "ly"];
    static BASE_FORMS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| include_str!("../../data/english-words.txt").lines().collect());
    INFLECTIONS.iter().filter_map(|ending| word.strip_suffix(ending)).any(|base| BASE_FORMS.contains(base))
}

pub static LANDMARKS: Words = words!(
    "Alder, Ashford, Aspen, Beacon, Birch, Bluebell, Bridge, Brook, Canal, Cedar, Chapel, Cherry, Clover, Copper, Elm,
    Fern, Foxglove, Garden, Granite, Harbor, Hawthorn, Hazel, Heron, Highland, Juniper, Kestrel, Lakeside, Larch,
    Laurel, Linden, Maple, Market, Meadow, Mill, Northgate, Oak, Orchard, Pine, Quarry, Ridge, River, Rowan, Spring,
    Station, Summit, Sycamore, Valley, Walnut, Westfield, Willow"
);

pub static MOODS: Words = words!(
    "Amber, Bitter, Blue, Bright, Broken, Burning, Crimson, Distant, Electric, Empty, Endless, Fading, Falling, Final,
    Forgotten, Frozen, Gentle, Golden, Hidden, Hollow, Last, Little, Lonely, Lost, Midnight, Neon, Northern, Open,
    Paper, Quiet, Restless, Rising, Scarlet, Secret, Silent, Silver, Slow, Strange, Sweet, Velvet, Wandering, Wild"
);

pub static IMAGES: Words = words!(
    "Anthem, Avenue, Bridge, Carnival, City, Compass, Crossing, Dawn, Desert, Dream, Echo, Empire, Engine, Fire,
    Garden, Harbor, Heart, Highway, Horizon, Island, Journey, Kingdom, Lantern, Letter, Light, Machine, Mirror, Moon,
    Morning, Mountain, Ocean, Orchard, Parade, Promise, Rain, River, Road, Season, Shadow, Signal, Sky, Sparrow, Storm,
    Summer, Thunder, Tide, Train, Valley, Voyage, Window, Winter, Wolf"
);

pub static HEROES: Words = words!(
    "A retired detective, A young pilot, An ambitious chef, A stubborn inventor, A small-town doctor, A shy librarian,
    A disgraced reporter, An aging boxer, A runaway heiress, A lighthouse keeper, A rookie lawyer, A traveling musician"
);

pub static QUESTS: Words = words!(
    "uncovers a family secret, searches for a missing friend, takes one last job, confronts an old rival,
    inherits a failing business, races to stop a disaster, tries to start over, stumbles on a conspiracy"
);

pub static SETTINGS: Words = words!(
    "in a coastal town, during a long winter, on a night train, in the city of the future, on a remote island,
    deep in the mountains, over a single weekend, far from home"
);
