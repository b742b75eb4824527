//! The values of options, from their text.

use std::time::Duration;

use jiff::SpanRelativeTo;

use crate::core::value::Value;
use crate::core::value::calendar::{HOUR, YEAR};
use crate::generate::Part;
use crate::items::{Locales, locale_names};
use crate::schema::Type;

pub fn parse_part(text: &str) -> Result<Part, &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| index.trim().parse::<u32>().ok().zip(count.trim().parse::<u32>().ok()));
    let part = numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .map(|(index, count)| Part { index: u64::from(index) - 1, count: count.into() });
    part.ok_or("expected I/N with I from 1 to N, such as 3/8")
}

pub fn parse_rows(text: &str) -> Result<(Option<String>, u64), &'static str> {
    let (table, count) =
        text.rsplit_once('=').map_or((None, text), |(table, count)| (Some(table.trim().into()), count));
    Ok((table, count.trim().replace('_', "").parse().map_err(|_| "expected a whole number, as in 500 or orders=500")?))
}

pub fn parse_locales(text: &str) -> Result<Locales, String> {
    let mut locales = Locales::default();
    for entry in text.split(',') {
        let (name, weight) = entry
            .split_once('=')
            .map_or(Ok((entry, 1.0)), |(name, weight)| parse_scale(weight).map(|weight| (name, weight)))?;
        if !locales.add(name, weight) {
            return Err(format!("expected one of {}", locale_names().collect::<Vec<_>>().join(", ")));
        }
    }
    Ok(locales)
}

pub fn parse_scale(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|scale: &f64| scale.is_finite() && *scale > 0.0)
        .ok_or("expected a number above 0, such as 0.1 or 2")
}

pub fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1, such as 0.8")
}

pub fn parse_date(text: &str) -> Result<i64, &'static str> {
    Type::TIMESTAMP.store(&Value::text(text)).and_then(|moment| moment.micros()).ok_or("expected a date as YYYY-MM-DD")
}

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = if text.ends_with(|last: char| last.is_ascii_digit()) { format!("{text}s") } else { text.into() };
    let duration = with_unit.parse::<jiff::SignedDuration>().ok().filter(|duration| duration.as_millis() > 0);
    duration.map(|duration| duration.unsigned_abs()).ok_or("expected a time such as 30, 90s or 10m")
}

/// In microseconds. A day has 24 hours.
pub fn parse_advance(text: &str) -> Result<i64, &'static str> {
    let span =
        text.parse::<jiff::Span>().ok().and_then(|own| own.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let micros = span.and_then(|span| i64::try_from(span.as_micros()).ok());
    micros
        .filter(|micros| (HOUR..=10 * YEAR).contains(micros))
        .ok_or("expected hours, days or weeks, such as 12h, 1d or 2w, from an hour to ten years")
}
