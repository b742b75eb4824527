//! Turning a value into what a column of a given type would hold.

use rust_decimal::Decimal;
use rust_decimal::RoundingStrategy::MidpointAwayFromZero;
use rust_decimal::prelude::{FromPrimitive, ToPrimitive};

use super::Type;
use crate::core::value::calendar::{self, DAY};
use crate::core::value::{Value, parse_list};

impl Type {
    /// `value` as this type stores it: parsed and rounded, but never cut short. None if it does not fit.
    pub fn store(&self, value: &Value) -> Option<Value> {
        if !value.is_present() {
            return Some(value.clone());
        }
        Some(match (self, value) {
            (Self::Domain { base, .. }, _) => base.store(value)?,
            (Self::Bool, Value::Text(text)) => Value::Bool(parse_bool(text)?),
            (Self::Bool, _) => Value::Bool(value.to_int().filter(|number| matches!(number, 0 | 1))? == 1),
            (Self::Int { min, max }, _) => {
                let number = match value {
                    Value::Int(number) => *number,
                    Value::Text(text) if let Ok(number) = text.parse() => number,
                    other => other.to_decimal()?.round_dp_with_strategy(0, MidpointAwayFromZero).to_i64()?,
                };
                (*min..=*max).contains(&number).then_some(Value::Int(number))?
            }
            (Self::Decimal { digits, unsigned }, _) => {
                let mut number = value.to_decimal().filter(|number| !unsigned || !number.is_sign_negative())?;
                if let Some((precision, scale)) = *digits {
                    let unit = Decimal::from_i128(10_i128.checked_pow(scale.min(0).unsigned_abs())?)?;
                    let round =
                        |number: Decimal| number.round_dp_with_strategy(scale.max(0) as u32, MidpointAwayFromZero);
                    number = if scale < 0 { round(number / unit).checked_mul(unit)? } else { round(number) };
                    let limit = 10_f64.powi(precision as i32 - scale);
                    number.abs().to_f64().filter(|size| *size < limit)?;
                }
                Value::Decimal(number)
            }
            (Self::Float, _) => Value::Float(value.magnitude().filter(|_| !value.is_temporal())?),
            (Self::Text(ty), _) => {
                let printed = if let Value::Text(text) = value { text.clone() } else { value.to_string().into() };
                let text = if ty.padded { printed.trim_end().into() } else { printed };
                let number = ty.has_numeric_affinity.then(|| as_number(&text)).flatten();
                let text = number.map_or(text, Into::into);
                let fits = ty.max.is_none_or(|max| text.len() <= max || text.chars().count() <= max)
                    && !(ty.is_basic_plane && text.contains(is_supplementary));
                fits.then_some(Value::Text(text))?
            }
            (Self::Bytes { max, .. }, Value::Bytes(bytes)) => {
                max.is_none_or(|max| bytes.len() <= max).then(|| value.clone())?
            }
            (Self::Bytes { .. }, Value::Text(text)) => {
                let decoded = text.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok());
                self.store(&Value::Bytes(decoded.unwrap_or_else(|| text.as_bytes().to_vec())))?
            }
            (Self::Date, _) => Value::Date(Self::TIMESTAMP.store(value)?.micros()?.div_euclid(DAY)),
            (Self::LongTime, Value::Text(text)) => self.store(&Value::Time(calendar::parse_time(text)?))?,
            (Self::LongTime, Value::Time(micros) | Value::Interval { micros, .. }) => {
                (micros.abs() / calendar::SECOND <= super::grid::LONGEST_TIME).then_some(Value::Time(*micros))?
            }
            (Self::Time, Value::Text(text)) => {
                Value::Time(calendar::parse_time(text).filter(|time| (0..=DAY).contains(time))?)
            }
            (Self::Time | Self::LongTime, _) => Value::Time(value.micros()?.rem_euclid(DAY)),
            (Self::Timestamp { min, max }, _) => {
                Value::Timestamp(value.micros().filter(|at| (min..=max).contains(&at))?)
            }
            (Self::Interval, Value::Text(text)) => {
                let (months, micros) = calendar::parse_interval(text)?;
                Value::Interval { months, micros }
            }
            (Self::Json, Value::Text(_)) => Value::json(value.to_json()?),
            (Self::Json, _) => Value::json(value.to_json_leaf()),
            (Self::Enum(labels), _) => {
                let text = value.to_string();
                labels.contains(&text).then(|| Value::text(text))?
            }
            (Self::Uuid, _) => value.as_str().filter(|text| is_uuid(text)).map(Value::text)?,
            (Self::Array(element), Value::Array(items)) => {
                let store = |item| if let &Value::Array(_) = item { self.store(item) } else { element.store(item) };
                Value::Array(items.iter().map(store).collect::<Option<_>>()?)
            }
            (Self::Array(element), Value::Text(text)) => {
                let store = |item: Option<String>| match item {
                    None => Some(Value::Null),
                    Some(item) if item.starts_with('{') && **element != Self::Json => {
                        self.store(&Value::text(&*item)).or_else(|| element.store(&Value::text(item)))
                    }
                    Some(item) => element.store(&Value::text(item)),
                };
                Value::Array(parse_list(text)?.into_iter().map(store).collect::<Option<_>>()?)
            }
            (Self::Range(bound), Value::Text(text)) => parse_range(bound, text)?,
            (Self::Bytes { .. } | Self::Array(_), _) => return None,
            (Self::Interval, _) => matches!(value, Value::Interval { .. }).then(|| value.clone())?,
            _ => value.clone(),
        })
    }

    /// Like [`Self::store`], for a value that a person wrote: any text is a JSON string, and a list may be held as JSON.
    pub fn receive(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Json, Value::Text(_)) => self.store(value).or_else(|| Some(Value::json(value.to_json_leaf()))),
            (Self::Text(_), Value::Array(_)) => self.store(&Value::json(value.to_json_leaf())),
            _ => self.store(value),
        }
    }

    /// Like [`Self::coerce_lossy`], but without a copy of a value that already fits.
    pub fn fit(&self, value: Value) -> Option<Value> {
        if self.holds_as_it_is(&value) { Some(value) } else { self.coerce_lossy(&value) }
    }

    /// A quick test, which says no wherever it is in doubt.
    #[inline(always)]
    pub fn holds_as_it_is(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Date, Value::Date(days)) => days.abs() < 100_000,
            (Self::Timestamp { min, max }, Value::Timestamp(number)) | (Self::Int { min, max }, Value::Int(number)) => {
                (min..=max).contains(&number)
            }
            (Self::Text(ty), Value::Text(text)) => {
                ty.max.is_none_or(|max| text.len() <= max)
                    && !(ty.padded && text.ends_with(char::is_whitespace))
                    && (!(ty.narrow || ty.is_basic_plane) || text.is_ascii())
                    && !ty.has_numeric_affinity
            }
            (Self::Decimal { digits: Some((precision, scale)), .. }, Value::Decimal(number)) => {
                number.scale() as i32 == *scale
                    && (0..10_i64.pow((*precision).min(18)).into()).contains(&number.mantissa())
            }
            _ => false,
        }
    }

    /// Like [`Self::store`], but cuts long text short and moves a number or a date inside the type's limits.
    pub fn coerce_lossy(&self, value: &Value) -> Option<Value> {
        let stored = self.store(value).or_else(|| match (self, value) {
            (Self::Domain { base, .. }, _) => base.coerce_lossy(value),
            (Self::Text(ty), Value::Text(text)) if ty.is_basic_plane && text.contains(is_supplementary) => {
                self.coerce_lossy(&Value::text(text.replace(is_supplementary, "\u{263A}")))
            }
            (Self::Text(ty), _) => Some(Value::text(cut(&value.to_string(), ty.max?))),
            (Self::Bytes { max, .. }, Value::Bytes(bytes)) => Some(Value::Bytes(bytes[..(*max)?].to_vec())),
            (Self::Bytes { max, .. }, Value::Text(text)) => Some(Value::Bytes(text.bytes().take((*max)?).collect())),
            _ => {
                let grid = self.grid()?;
                let tick = grid.tick(value)?;
                // Wrapping keeps values apart, where clamping would pile them on the limit.
                let inside = if tick > grid.max && grid.max > 0 { tick % grid.max } else { tick };
                Some(grid.value(inside.clamp(grid.min, grid.max)))
            }
        })?;
        Some(match (self, stored) {
            (Self::Text(ty), Value::Text(text)) if ty.narrow && !text.is_ascii() => {
                self.coerce_lossy(&Value::text(deunicode::deunicode(&text)))?
            }
            (Self::Bytes { max: Some(length), fixed: true }, Value::Bytes(mut bytes)) => {
                bytes.resize(*length, 0);
                Value::Bytes(bytes)
            }
            (_, stored) => stored,
        })
    }
}

/// At most `max` characters, ending on a whole word where that loses little.
fn cut(text: &str, max: usize) -> &str {
    let end = text.char_indices().nth(max).map_or(text.len(), |(index, _)| index);
    let head = &text[..end];
    let word_end = head.rfind(' ').filter(|space| !text[end..].starts_with(' ') && *space * 3 >= end);
    word_end.map_or(head, |space| &head[..space]).trim_end_matches([' ', ','])
}

fn is_supplementary(symbol: char) -> bool {
    symbol > '\u{FFFF}'
}

/// What SQLite prints of a text that it has stored as a number.
fn as_number(text: &str) -> Option<String> {
    let text = text.trim_ascii();
    let is_numeric = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    let whole = text.parse::<i64>().ok().map(|number| number.to_string());
    whole.or_else(|| Some(text.parse::<f64>().ok().filter(|_| is_numeric)?.clamp(-1e15, 1e15).to_string()))
}

fn parse_bool(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "t" | "true" | "1" => Some(true),
        "f" | "false" | "0" => Some(false),
        _ => None,
    }
}

fn is_uuid(text: &str) -> bool {
    text.len() == 36 && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

fn parse_range(ty: &Type, text: &str) -> Option<Value> {
    let bound = |text: Option<String>| text.map_or(Some(Value::Null), |text| ty.store(&Value::text(text)));
    let [lower, upper] = <[_; 2]>::try_from(parse_list(text)?).ok()?;
    Some(Value::Range(Box::new([bound(lower)?, bound(upper)?])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_round_to_their_scale_and_respect_their_precision() {
        let ty = Type::decimal(&[4, 2], false);
        assert_eq!(ty.store(&Value::text("12.345")), Some(Value::rounded(12.35, 2)));
        assert_eq!(ty.store(&Value::text("99.999")), None);
    }

    #[test]
    fn long_text_is_cut_at_a_word() {
        assert_eq!(
            Type::varchar(Some(12)).coerce_lossy(&Value::text("Solid oak table")),
            Some(Value::text("Solid oak"))
        );
        assert_eq!(Type::varchar(Some(2)).coerce_lossy(&Value::text("äöü")), Some(Value::text("äö")));
    }
}
