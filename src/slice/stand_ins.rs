//! The text that takes a real one's place. It follows from that text and the secret alone, so it is the same everywhere.

use super::Secret;
use crate::core::random::Address;
use crate::core::value::Value;
use crate::items::{self, Item, Locales, Maker, Privacy};
use crate::schema::Type;
use crate::schema::names::among;

pub struct StandIns {
    pub secret: Secret,
    locales: Locales,
    /// Given and family names.
    names: [Option<&'static Item>; 2],
    prose: Option<&'static Item>,
}

impl StandIns {
    pub fn new(secret: Secret, locales: Locales) -> Self {
        Self { secret, locales, names: ["first_name", "last_name"].map(items::named), prose: items::named("text") }
    }

    /// None for a code, which is to be permuted. `attempt` is above 0 where the first stand-in broke a constraint.
    pub fn text(&self, text: &str, item: Option<&'static Item>, attempt: u64) -> Option<String> {
        // A phone number is the same however it is spaced, and with or without its country's code.
        let digits = item
            .filter(|item| item.name == "phone")
            .map(|_| text.bytes().filter(u8::is_ascii_digit).rev().take(9).collect::<Vec<_>>());
        let address = self
            .secret
            .address("text", digits.as_deref().filter(|own| own.len() == 9).unwrap_or(text.as_bytes()))
            .at(attempt);
        let is_one_word = !text.contains(char::is_whitespace);
        let name = match item.map(|item| item.name) {
            _ if is_one_word && text.contains('@') => return Some(self.email(text, attempt)),
            _ if is_one_word && text.contains("://") => "url",
            _ if text.parse::<std::net::IpAddr>().is_ok() => "ip_address",
            _ if Type::Uuid.store(&Value::text(text)).is_some() => "uuid",
            Some("address" | "street") => {
                if text.matches(',').count() > 1 {
                    "address"
                } else {
                    "street"
                }
            }
            Some("first_name" | "middle_name") => return Some(self.person(text, usize::MAX, attempt)),
            Some("last_name") => return Some(self.person(text, 0, attempt)),
            Some("full_name" | "other_person" | "artist" | "company") => return Some(self.person(text, 1, attempt)),
            None if is_proper_name(text) => return Some(self.person(text, 1, attempt)),
            Some("file_name") if let Some(extension) = extension(text) => {
                let made = self.make(item?, address, None);
                return Some(format!("{}.{extension}", made.split('.').next().unwrap_or_default()));
            }
            Some(name @ ("title" | "work_title" | "product")) => name,
            Some("username") => return Some(self.handle(text, text, attempt)),
            Some(name)
                if among(name, "token checksum uuid postcode document")
                    || item.is_some_and(Item::is_code) && name != "phone" =>
            {
                return None;
            }
            Some(name) if item.is_some_and(|item| item.privacy != Privacy::Prose && item.usual_type().is_text()) => {
                name
            }
            _ if is_one_word && item.is_none_or(|item| item.privacy != Privacy::Prose) => return None,
            _ => return Some(self.prose(text.chars().count(), address)),
        };
        let item = item.filter(|own| own.name == name).or_else(|| items::named(name))?;
        (0..8).map(|turn| self.make(item, address.at(turn), None)).find(|made| made != text)
    }

    fn make(&self, item: &Item, row: Address, length: Option<usize>) -> String {
        let stream = &mut row.stream();
        (item.make)(&mut Maker { locales: &self.locales, length, ..Maker::new(stream, row, &Type::TEXT, 0) })
            .to_string()
    }

    fn prose(&self, length: usize, address: Address) -> String {
        let made = self.prose.map(|item| self.make(item, address, Some(length + 30))).unwrap_or_default() + " ";
        let mut text = made.repeat(length / made.chars().count() + 1);
        text.truncate(text.char_indices().nth(length).map_or(text.len(), |(end, _)| end));
        // A trailing space would be lost in a padded column.
        if text.ends_with(' ') {
            text.replace_range(text.len() - 1.., ".");
        }
        text
    }

    /// One word of a name. Its letter case and accents do not matter, so that an email's parts agree with it.
    fn name(&self, word: &str, is_family: bool, attempt: u64) -> String {
        let plain = deunicode::deunicode(word).to_lowercase();
        let address = self.secret.address("name", plain.as_bytes()).at(attempt);
        let made = |turn: u64| Some(self.make(self.names[usize::from(is_family)]?, address.at(turn), None));
        (0..8).filter_map(made).find(|made| !made.eq_ignore_ascii_case(&plain)).unwrap_or_default()
    }

    /// The first `given` words are given names.
    fn person(&self, text: &str, given: usize, attempt: u64) -> String {
        let words = text.split_whitespace().enumerate().map(|(place, word)| self.name(word, place >= given, attempt));
        let name = words.collect::<Vec<_>>().join(" ");
        if text.contains(char::is_lowercase) || !text.contains(char::is_uppercase) { name } else { name.to_uppercase() }
    }

    /// The number keeps apart those of the `whole` texts that have the same names.
    fn handle(&self, text: &str, whole: &str, attempt: u64) -> String {
        let words = text.split(|symbol: char| !symbol.is_alphabetic()).filter(|word| !word.is_empty()).take(2);
        let ascii = |name: String| {
            deunicode::deunicode(&name).to_lowercase().replace(|own: char| !own.is_ascii_alphabetic(), "")
        };
        let names: Vec<_> = words.enumerate().map(|(place, word)| ascii(self.name(word, place > 0, 0))).collect();
        let number = self.secret.address("handle", whole.to_lowercase().as_bytes()).at(attempt).bits() % 1_000_000_000;
        format!("{}{number}", if names.is_empty() { "user".into() } else { names.join(".") })
    }

    fn email(&self, text: &str, attempt: u64) -> String {
        self.handle(text.split('@').next().unwrap_or_default(), text, attempt) + "@example.com"
    }
}

/// As a person's or a firm's is, which must get the stand-in that it has in a column named for it.
fn is_proper_name(text: &str) -> bool {
    let is_capitalised = |word: &str| word.starts_with(char::is_uppercase) && !word.contains(char::is_numeric);
    (2..=4).contains(&text.split_whitespace().count()) && text.split_whitespace().all(is_capitalised)
}

fn extension(file_name: &str) -> Option<&str> {
    let (_, extension) = file_name.rsplit_once('.')?;
    among(
        &extension.to_lowercase(),
        "csv doc docx gif gz html jpeg jpg json mp3 mp4 pdf png pptx svg txt webp xls xlsx xml zip",
    )
    .then_some(extension)
}
