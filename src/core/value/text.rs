//! A value's text form, which is the one that PostgreSQL reads.

use std::fmt::{self, Display};

use super::Value;
use super::calendar::{DAY, HOUR, SECOND, YEAR, civil};

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unset => out.write_str("DEFAULT"),
            Self::Null => out.write_str("NULL"),
            Self::Bool(flag) => flag.fmt(out),
            Self::Int(number) => number.fmt(out),
            Self::Decimal(number) => number.fmt(out),
            Self::Float(number) => number.fmt(out),
            Self::Text(text) => out.write_str(text),
            Self::Bytes(bytes) => write!(out, "\\x{}", hex::encode(bytes)),
            Self::Date(days) => civil(days.saturating_mul(DAY)).date().fmt(out),
            Self::Time(micros @ 0..DAY) => civil(*micros).time().fmt(out),
            Self::Time(micros) => {
                let (sign, minutes) =
                    (if *micros < 0 { "-" } else { "" }, civil(micros.abs() % HOUR).time().to_string());
                write!(out, "{sign}{:02}{}", micros.abs() / HOUR, &minutes[2..])
            }
            Self::Timestamp(micros) => {
                let moment = civil(*micros);
                write!(out, "{} {}", moment.date(), moment.time())
            }
            Self::Interval { months, micros } => {
                write!(out, "{months} mons {} days {} secs", micros / DAY, (micros % DAY) as f64 / SECOND as f64)
            }
            Self::Array(items) => {
                let element = |item: &Self| match item {
                    Self::Null | Self::Array(_) => item.to_string(),
                    other => quote_element(other),
                };
                write!(out, "{{{}}}", items.iter().map(element).collect::<Vec<_>>().join(","))
            }
            Self::Range(bounds) => {
                let bound = |value: &Self| if value.is_null() { String::new() } else { quote_element(value) };
                write!(out, "[{},{})", bound(&bounds[0]), bound(&bounds[1]))
            }
            Self::Json(json) => json.fmt(out),
        }
    }
}

/// A value as an element of an array, a range or a composite.
pub fn quote_element(value: &Value) -> String {
    format!("\"{}\"", value.to_string().replace('\\', "\\\\").replace('"', "\\\""))
}

/// The top-level elements between the brackets of an array or a range; None stands for NULL.
pub fn parse_list(text: &str) -> Option<Vec<Option<String>>> {
    let inner = text.strip_prefix(['{', '[', '('])?.strip_suffix(['}', ']', ')'])?;
    if inner.is_empty() {
        return Some(Vec::new());
    }
    let (mut items, mut item) = (Vec::new(), String::new());
    let (mut depth, mut in_quotes, mut was_quoted) = (0, false, false);
    let mut chars = inner.chars().chain([',']);
    while let Some(next) = chars.next() {
        match next {
            '\\' if depth == 0 => item.push(chars.next()?),
            '\\' => item.extend([next, chars.next()?]),
            '"' => {
                (in_quotes, was_quoted) = (!in_quotes, true);
                item.extend((depth > 0).then_some(next));
            }
            ',' if depth == 0 && !in_quotes => {
                let is_null = !std::mem::take(&mut was_quoted) && matches!(item.as_str(), "NULL" | "");
                items.push(Some(std::mem::take(&mut item)).filter(|_| !is_null));
            }
            _ => {
                depth += i32::from(!in_quotes && next == '{') - i32::from(!in_quotes && next == '}');
                item.push(next);
            }
        }
    }
    Some(items)
}

impl Value {
    /// Its times as text that says that they are in UTC.
    pub fn with_offset(&self) -> Self {
        match self {
            Self::Time(_) | Self::Timestamp(_) => {
                let mut text = Vec::with_capacity(25);
                self.write_text(&mut text);
                text.extend_from_slice(b"+00:00");
                Self::text(String::from_utf8(text).unwrap_or_default())
            }
            Self::Array(items) => Self::Array(items.iter().map(Self::with_offset).collect()),
            Self::Range(bounds) => Self::Range(Box::new(bounds.each_ref().map(Self::with_offset))),
            other => other.clone(),
        }
    }

    /// The same text as `Display` gives, but quickly for the usual kinds.
    pub fn write_text(&self, out: &mut Vec<u8>) {
        let two = |number: i16| [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8];
        match self {
            Self::Text(text) => out.extend_from_slice(text.as_bytes()),
            Self::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
            Self::Decimal(number) if number.is_sign_positive() && number.mantissa() <= i64::MAX.into() => {
                let (mut buffer, scale) = (itoa::Buffer::new(), number.scale() as usize);
                let digits = buffer.format(number.mantissa() as i64).as_bytes();
                let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
                out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
                if scale > 0 {
                    out.push(b'.');
                    out.resize(out.len() + scale - fraction.len(), b'0');
                    out.extend_from_slice(fraction);
                }
            }
            Self::Date(_) | Self::Timestamp(_)
                if self.micros().is_some_and(|micros| micros % SECOND == 0 && micros.abs() < 1000 * YEAR) =>
            {
                let moment = civil(self.micros().unwrap_or_default());
                let parts = [moment.year() / 100, moment.year() % 100, moment.month().into(), moment.day().into()];
                let [[a, b], [c, d], [e, f], [g, h]] = parts.map(two);
                out.extend_from_slice(&[a, b, c, d, b'-', e, f, b'-', g, h]);
                if let Self::Timestamp(_) = self {
                    let [[a, b], [c, d], [e, f]] =
                        [moment.hour(), moment.minute(), moment.second()].map(|part| two(part.into()));
                    out.extend_from_slice(&[b' ', a, b, b':', c, d, b':', e, f]);
                }
            }
            other => out.extend_from_slice(other.to_string().as_bytes()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_elements_survive_a_round_trip() {
        let words = ["a,b", "say \"hi\"", "back\\slash", "{", "NULL", ""];
        let array = Value::Array(words.iter().map(|word| Value::text(*word)).chain([Value::Null]).collect());
        let expected: Vec<_> = words.iter().map(|word| Some(word.to_string())).chain([None]).collect();
        assert_eq!(parse_list(&array.to_string()), Some(expected));
    }
}
