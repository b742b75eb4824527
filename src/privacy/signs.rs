//! What a value's own spelling gives away.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Regex;

use crate::core::value::Value;
use crate::items::{self, Item, is_person_name};
use crate::schema::Type;
use crate::schema::names::{among, singular};

const LONGEST_LABEL: usize = 60;
const MOST_WORDS_IN_LABEL: usize = 8;
const FEWEST_WORDS_IN_SENTENCE: usize = 5;
const SHORTEST_SERIAL: u32 = 7;

/// Words that mark a label even beside one that is unknown, and even if someone is called so.
const ORDINARY: &str = "a access account active admin advanced all and annual app approval at award back bank basic best by \
    business call cancel card care cash center check class closed code consumer contract corporate credit custom customer \
    daily data debit default delivery digital direct done draft due early email error event express extra family fee final \
    first for free from full general gift global gold group high hold home hour in internal item large late level life \
    list local low mail manager market medium member mobile money month monthly most new no non none normal not of off \
    office on one online open or order other out over paid part partial party pay pending per phone plan platinum player \
    plus point premium price primary private pro product progress public rate ready real refund regular report request \
    retail return review risk sale second self senior series service silver single small social special staff standard \
    star start stock store super support system tax team term test the ticket time to top trade transfer trial two type \
    under unit unknown up user very web week weekly with work world year";
/// With the house number last, or with the kind of street in lower case.
static STREET: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)(stra(ß|ss)e|str\.|weg|gasse|platz|allee|straat|laan|gatan|vägen|vej|gade|katu) \d",
        r"|^(via|viale|piazza|calle|avenida|rua|ul\.) \D+ \d|^\d+,? (rue|avenue|boulevard|chemin) "
    ))
});
/// British, Canadian, Dutch and long American ones. The others cannot be told from any number.
static POSTCODE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(r"^([A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} [A-Z]{2}|\d{5}-\d{4})$")
});

/// An item, the share of the texts that must pass its test, and the test.
type Sign<'a> = (&'static str, f64, &'a dyn Fn(&str) -> bool);

/// The personal item that a column's values look like, whatever the column is called.
pub fn looks_like(texts: &[&str]) -> Option<&'static Item> {
    let is_common = |share: f64, test: &dyn Fn(&str) -> bool| {
        texts.iter().filter(|text| test(text)).count() as f64 > share * texts.len() as f64
    };
    let has_name = |text: &str| parts(text).any(|word| word.len() > 2 && is_person_name(word) && !is_ordinary(word));
    let words = |text: &str| text.split(' ').count();
    let signs: [Sign; 12] = [
        ("email", 0.3, &|text| text.contains('@') && !text.contains(' ')),
        ("url", 0.3, &|text| text.contains("://") && !text.contains(' ')),
        ("ip_address", 0.3, &|text| text.parse::<IpAddr>().is_ok()),
        ("uuid", 0.5, &|text| Type::Uuid.store(&Value::text(text)).is_some()),
        ("document", 0.5, &|text| text.starts_with(['{', '['])),
        ("phone", 0.4, &|text| {
            text.starts_with(['+', '(']) && digits(text) >= 7 && !text.contains(char::is_alphabetic)
        }),
        ("street", 0.5, &|text| {
            (3..=6).contains(&words(text))
                && text.split_once(' ').is_some_and(|(number, street)| {
                    number.parse::<u32>().is_ok() && street.starts_with(char::is_uppercase)
                })
        }),
        ("street", 0.5, &|text| STREET.as_ref().is_ok_and(|street| street.is_match(text))),
        ("postcode", 0.5, &|text| POSTCODE.as_ref().is_ok_and(|postcode| postcode.is_match(text))),
        ("username", 0.4, &is_handle),
        ("other_person", 0.4, &|text| (2..=4).contains(&words(text)) && has_name(text)),
        ("first_name", 0.4, &|text| words(text) == 1 && has_name(text)),
    ];
    signs.into_iter().find(|(_, share, test)| is_common(*share, test)).and_then(|(item, ..)| items::named(item))
}

pub fn is_label(text: &str) -> bool {
    let is_short = text.len() <= LONGEST_LABEL && text.split_whitespace().count() <= MOST_WORDS_IN_LABEL;
    let is_contact = text.contains('@') || text.contains("://") || text.parse::<IpAddr>().is_ok();
    is_short && !is_contact && digits(text) < SHORTEST_SERIAL as usize
}

/// No list holds every name, so anything spelt like one counts, and so does a sentence or a secret.
pub fn may_be_name(text: &str) -> bool {
    let is_capitalised = |part: &&str| part.starts_with(|first: char| first.is_alphabetic() && !first.is_lowercase());
    let words = parts(text).count();
    let unusual: Vec<_> = parts(text).filter(|part| !is_ordinary(part)).collect();
    let capitalised = unusual.iter().copied().filter(is_capitalised).count();
    let has_known_name =
        unusual.iter().any(|part| part.len() > 3 && is_person_name(part)) && (words > 1 || capitalised > 0);
    let is_sentence = words >= FEWEST_WORDS_IN_SENTENCE && parts(text).filter(is_capitalised).count() * 2 < words;
    let is_acronym = |part: &str| part.len() <= 3 && part == part.to_uppercase() && text != text.to_uppercase();
    let is_english = unusual.iter().all(|part| is_english(part) || is_acronym(part));
    let is_possessed = text.contains("'s ") || text.contains("’s ");
    let is_foreign_path =
        text.contains(['/', '\\']) && (text.starts_with(['/', '~']) || text.contains('\\')) && !is_english;
    let is_odd = is_possessed || is_foreign_path || is_handle(text) || is_unspaced_name(text) || is_password(text);
    (capitalised > 1 && !is_english) || has_known_name || is_sentence || is_odd || parts(text).any(is_secret)
}

/// Two or three words that each start with their only capital.
pub fn is_spelt_as_full_name(text: &str) -> bool {
    let is_titled = |part: &str| part.starts_with(char::is_uppercase) && part.chars().skip(1).any(char::is_lowercase);
    (2..=3).contains(&parts(text).count()) && parts(text).all(is_titled)
}

pub fn is_acronym_or_english(text: &str) -> bool {
    is_english(text) || (text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_uppercase()) && !is_person_name(text))
}

/// A known name beside another word, a login or a secret, which no number of holders makes a category.
pub fn is_personal_anywhere(text: &str) -> bool {
    let is_name = |part: &str| part.len() > 2 && is_person_name(part) && !is_ordinary(part);
    let (words, names) = (parts(text).count(), parts(text).filter(|part| is_name(part)).count());
    let is_phrase = names == 1 && parts(text).any(|part| part.chars().count() <= 2);
    let is_odd = text.contains(['/', '\\', '\'', '’']) && may_be_name(text) && !text.contains(' ');
    (words > 1 && names > 0 && !is_phrase)
        || is_odd
        || is_handle(text)
        || is_password(text)
        || parts(text).any(is_secret)
}

/// A login that is built on a name, such as `jsmith`, `mariag` or `anna84`.
pub fn is_handle(text: &str) -> bool {
    let letters = text.trim_end_matches(|symbol: char| symbol.is_ascii_digit());
    if letters.len() < 4
        || !letters.bytes().all(|byte| byte.is_ascii_lowercase())
        || is_ordinary(letters)
        || items::is_english_word(letters)
    {
        return false;
    }
    let is_name = |part: &str| part.len() >= 4 && is_person_name(part);
    let is_part = |part: &str| part.len() <= 1 || is_name(part);
    (0..letters.len())
        .map(|place| letters.split_at(place))
        .any(|(head, tail)| is_part(head) && is_part(tail) && (is_name(head) || is_name(tail)))
}

/// A Chinese, Japanese or Korean name has no capitals and no space, but starts with a family name.
fn is_unspaced_name(text: &str) -> bool {
    let is_ideographic = text.chars().all(|symbol| symbol >= '\u{3040}' && symbol.is_alphabetic());
    is_ideographic
        && (2..=5).contains(&text.chars().count())
        && text.char_indices().skip(1).take(3).any(|(end, _)| is_person_name(&text[..end]))
}

/// Such as `Summer2024!`: what a rule for passwords asks for, and no category would have.
fn is_password(text: &str) -> bool {
    text.len() >= 8
        && !text.contains(' ')
        && digits(text) > 0
        && text.contains(char::is_lowercase)
        && text.contains(['!', '#', '$', '*', '?', '&'])
}

pub fn is_secret(word: &str) -> bool {
    word.split(['_', '-']).any(|part| part.len() >= 12 && digits(part) > 1)
}

/// Such as `n/a` or `OK`, which says nothing even in a column of free text.
pub fn is_abbreviation(text: &str) -> bool {
    text.len() <= 3 && text.is_ascii() && (text == text.to_uppercase() || !is_person_name(text))
}

pub fn is_coded(text: &str) -> bool {
    !text.contains(' ') && digits(text) > 0
}

/// Whether the values are long whole numbers of one length, as account numbers are and measurements are not.
pub fn are_serial_numbers<'a>(values: impl Iterator<Item = &'a Value>, is_named_so: bool) -> bool {
    let whole = |value: &Value| value.to_int().filter(|number| value.equals(&Value::Int(*number)));
    let Some(mut numbers) = values.map(whole).collect::<Option<Vec<_>>>().filter(|numbers| !numbers.is_empty()) else {
        return false;
    };
    numbers.sort_unstable();
    let (middle, length) =
        (numbers[numbers.len() / 2], |number: i64| number.unsigned_abs().checked_ilog10().unwrap_or(0) + 1);
    let most_are =
        |test: &dyn Fn(i64) -> bool| numbers.iter().filter(|number| test(**number)).count() * 10 >= numbers.len() * 8;
    let is_epoch =
        |number: i64| [1, 1000, 1_000_000].iter().any(|unit| (946_684_800..2_200_000_000).contains(&(number / unit)));
    let is_day = |number: i64| {
        (1900..2200).contains(&(number / 10_000))
            && (1..=12).contains(&(number / 100 % 100))
            && (1..=31).contains(&(number % 100))
    };
    let is_measure =
        !is_named_so && (most_are(&is_epoch) || most_are(&is_day) || most_are(&|number| number % 100 == 0));
    length(middle) >= SHORTEST_SERIAL && most_are(&|number| length(number) == length(middle)) && !is_measure
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', '.', '_']).filter(|part| !part.is_empty())
}

fn is_ordinary(word: &str) -> bool {
    word.to_lowercase().split('-').all(|part| among(part, ORDINARY) || among(&singular(part), ORDINARY))
}

fn is_english(word: &str) -> bool {
    word.to_lowercase().split(|symbol: char| !symbol.is_alphabetic()).all(|part| {
        part.len() < 2 && part.is_ascii() || is_ordinary(part) || items::is_english_word(part) && !is_person_name(part)
    })
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_told_from_names() {
        for label in ["In Progress", "credit_card", "Sales Representative", "On Hold", "PG-13", "Out of Stock"] {
            assert!(is_label(label) && !may_be_name(label), "{label}");
        }
        for name in
            ["Zdenka Vrba", "john.smith", "Assigned to Oyelaran Adebowale", "Smith", "a3f9c2e87b1d40", "Vrba, Z."]
        {
            assert!(may_be_name(name), "{name}");
        }
    }

    #[test]
    fn serial_numbers_are_told_from_measurements() {
        let judge = |first: i64, step: i64| {
            are_serial_numbers(Vec::from_iter((0..50).map(|place| Value::Int(first + place * step))).iter(), false)
        };
        assert!(judge(412_000_001, 7));
        assert!(!judge(1_700_000_001, 77) && !judge(2_000_000, 500) && !judge(1, 400_001));
    }

    #[test]
    fn english_phrases_are_labels() {
        for label in ["Behind the Scenes", "Mountain Bikes", "PhD", "Awaiting QA Approval", "in_progress", "Toyota"] {
            assert!(!may_be_name(label), "{label}");
        }
        for name in [
            "Zdenka Vrba",
            "Xiu Ping",
            "Zdenka Quick",
            "Rose Baker",
            "JO QUICK",
            "maria.garcia",
            "he was late for the visit",
        ] {
            assert!(may_be_name(name), "{name}");
        }
    }
}
