//! Reading identifiers as words, whatever their case style.

/// `BillingPostalCode`, `billing_postal_code` and `billing-postal-code2` all give the same three words.
pub fn words(name: &str) -> Vec<String> {
    let chars: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (index, current) in chars.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| chars[index]);
        let ends_acronym = chars.get(index + 1).is_some_and(|next| next.is_lowercase());
        if current.is_uppercase() && previous.is_some_and(|previous| previous.is_lowercase() || ends_acronym) {
            spaced.push(' ');
        }
        if current.is_alphabetic() {
            spaced.extend(current.to_lowercase());
        } else {
            spaced.push(' ');
        }
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// The words of a table's name, with the last one in the singular.
pub fn subject(table: &str) -> Vec<String> {
    let mut words = words(table);
    if let Some(last) = words.last_mut() {
        *last = singular(last);
    }
    words
}

pub fn singular(word: &str) -> String {
    let stem = |cut: usize| &word[..word.len() - cut];
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word {
        "people" => "person".into(),
        "children" => "child".into(),
        "series" | "news" | "species" | "alias" => word.into(),
        "movies" | "cookies" | "caches" => stem(1).into(),
        _ if ends(&["ies"]) => format!("{}y", stem(3)),
        _ if ends(&["sses", "tuses", "aliases", "xes", "ches", "shes"]) => stem(2).into(),
        _ if ends(&["s"]) && !ends(&["ss", "us", "is"]) => stem(1).into(),
        _ => word.into(),
    }
}

/// A name with case and punctuation removed, for matching `InvoiceLine` to `invoice_line`.
pub fn squashed(name: &str) -> String {
    name.chars().filter(|symbol| symbol.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `word` is in a list separated by spaces.
pub fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// The one of `known` that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: &'a [String]) -> Option<&'a String> {
    let likeness = |known: &str| {
        let (known, name) = (known.to_lowercase(), name.to_lowercase());
        let is_slip = known.len() > 1 && strsim::osa_distance(&known, &name) == 1;
        if is_slip { 0.99 } else { strsim::jaro_winkler(&known, &name) }
    };
    let scored =
        known.iter().map(|known| (likeness(known).max(likeness(known.rsplit('.').next().unwrap_or(known))), known));
    scored.max_by(|left, right| left.0.total_cmp(&right.0)).filter(|(score, _)| *score > 0.75).map(|(_, known)| known)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_style_gives_the_same_words() {
        for name in ["HTTPStatusCode", "http_status_code", "httpStatusCode2", "HTTP STATUS CODE"] {
            assert_eq!(words(name), ["http", "status", "code"], "{name}");
        }
    }

    #[test]
    fn plurals_become_singular() {
        let singulars = ["categories", "addresses", "statuses", "status", "people", "boxes", "users"].map(singular);
        assert_eq!(singulars, ["category", "address", "status", "status", "person", "box", "user"]);
    }
}
