//! A column of numbers, with either decimal mark and any grouping of thousands.

use super::Fault;
use crate::core::value::Value;

/// The column's other cells decide what `1,234` is.
pub fn read(texts: &[&str]) -> Result<Vec<Value>, Fault> {
    let reading = |mark| {
        texts.iter().enumerate().map(|(place, text)| number(text, mark).ok_or(place)).collect::<Result<Vec<_>, _>>()
    };
    match (reading('.'), reading(',')) {
        (Ok(point), Ok(comma)) => match point.iter().zip(&comma).position(|(point, comma)| !point.is_same(comma)) {
            Some(place) if texts[place].contains(',') => {
                Err((place, "may have a decimal comma or a thousands separator. Save the numbers without separators, and with a decimal point".into()))
            }
            _ => Ok(point),
        },
        (Ok(values), _) | (_, Ok(values)) => Ok(values),
        (Err(point), Err(comma)) => Err((point.max(comma), "is not a number written as the others are".into())),
    }
}

fn number(text: &str, mark: char) -> Option<Value> {
    if text.is_empty() {
        return Some(Value::Null);
    }
    let text = text.replace('−', "-");
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let groups: Vec<_> = whole.split(['.', ',', ' ', '\u{A0}', '\u{202F}', '\'', '’']).collect();
    let first = groups[0].trim_start_matches(['-', '+']);
    let is_grouped =
        (1..=3).contains(&first.len()) && !first.starts_with('0') && groups[1..].iter().all(|group| group.len() == 3);
    let plain = format!("{}{}{fraction}", groups.concat(), if fraction.is_empty() { "" } else { "." });
    Value::text(plain).to_decimal().filter(|_| groups.len() == 1 || is_grouped).map(Value::Decimal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(texts: &[&str]) -> Result<String, usize> {
        read(texts)
            .map(|values| values.iter().map(Value::to_string).collect::<Vec<_>>().join(" "))
            .map_err(|(place, _)| place)
    }

    #[test]
    fn the_whole_column_decides_the_decimal_mark() {
        assert_eq!(outcome(&["1.234", "2,5", "", "1 000,25"]), Ok("1234 2.5 NULL 1000.25".into()));
        assert_eq!(outcome(&["1,234", "-2.5"]), Ok("1234 -2.5".into()));
        assert_eq!(outcome(&["7", "1,234"]), Err(1));
        assert_eq!(outcome(&["1.5", "2,5"]), Err(1));
    }
}
