//! A table's name as a file's.

use clap::ValueEnum;

use super::Format;

/// What could leave the folder, hide the file, or be refused by a file system is percent-encoded.
pub fn file_name(table: &str, format: Format) -> String {
    let encode = |(place, symbol): (usize, char)| {
        let is_unsafe =
            symbol.is_ascii_control() || r#"/\:*?"<>|%"#.contains(symbol) || (place == 0 && ".-".contains(symbol));
        if is_unsafe { format!("%{:02X}", u32::from(symbol)) } else { symbol.into() }
    };
    let extension = format.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    format!("{}.{extension}", table.chars().enumerate().map(encode).collect::<String>())
}
