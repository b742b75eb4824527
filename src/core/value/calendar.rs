//! Dates and times as counts of microseconds, to and from their SQL spelling.

use jiff::civil::{DateTime, Time, date};
use jiff::{SignedDuration, Span, Timestamp};

pub const SECOND: i64 = 1_000_000;
pub const HOUR: i64 = 3600 * SECOND;
pub const DAY: i64 = 24 * HOUR;
pub const YEAR: i64 = 365 * DAY + 6 * HOUR;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

pub fn civil(micros: i64) -> DateTime {
    let beyond = |_| EPOCH.saturating_add(SignedDuration::from_micros(micros));
    Timestamp::from_microsecond(micros).map_or_else(beyond, |moment| jiff::tz::Offset::UTC.to_datetime(moment))
}

pub fn micros(moment: DateTime) -> i64 {
    moment.duration_since(EPOCH).as_micros() as i64
}

/// ISO 8601 with a space or a `T`, with or without a time and an offset.
pub fn parse_timestamp(text: &str) -> Option<i64> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    match text.parse::<Timestamp>() {
        Ok(moment) => Some(moment.as_microsecond()),
        Err(_) => text.parse().ok().map(micros),
    }
}

/// What a clock showed, whatever offset follows it.
pub fn parse_clock_time(text: &str) -> Option<i64> {
    text.trim_end_matches('Z').parse().ok().filter(|_| text.as_bytes().get(4) == Some(&b'-')).map(micros)
}

/// A time of day, or MySQL's longer ones such as `-100:30:00`.
pub fn parse_time(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (hours, rest) = text.split_once(':')?;
    let time: Time = format!("00:{rest}").parse().ok()?;
    Some(
        sign * (i64::from(hours.parse::<u16>().ok()?) * HOUR
            + time.duration_since(Time::midnight()).as_micros() as i64),
    )
}

/// PostgreSQL's spelling, such as `1 year 2 mons 3 days 04:05:06`, as (months, microseconds).
pub fn parse_interval(text: &str) -> Option<(i64, i64)> {
    let (mut months, mut micros) = (0.0, 0.0);
    let mut words = text.split_whitespace().peekable();
    words.peek()?;
    while let Some(word) = words.next() {
        if word.contains(':') {
            let mut parts = word.trim_start_matches(['-', '+']).split(':').zip([3600.0, 60.0, 1.0]);
            let seconds = parts.try_fold(0.0, |sum, (part, unit)| Some(sum + part.parse::<f64>().ok()? * unit))?;
            micros += seconds * if word.starts_with('-') { -1e6 } else { 1e6 };
            continue;
        }
        let amount: f64 = word.parse().ok()?;
        match words.next()?.to_lowercase().trim_end_matches('s') {
            "year" => months += amount * 12.0,
            "quarter" => months += amount * 3.0,
            "mon" | "month" => months += amount,
            "week" => micros += amount * 7.0 * DAY as f64,
            "day" => micros += amount * DAY as f64,
            "hour" => micros += amount * HOUR as f64,
            "min" | "minute" => micros += amount * 60e6,
            "sec" | "second" => micros += amount * 1e6,
            _ => return None,
        }
    }
    Some((months as i64, micros.round() as i64))
}

pub fn add_months(moment: i64, months: i64) -> Option<i64> {
    civil(moment).checked_add(Span::new().try_months(months).ok()?).ok().map(micros)
}

pub fn start_of_day(moment: i64) -> i64 {
    moment - moment.rem_euclid(DAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        let noon = parse_timestamp("2024-02-29 12:00:00");
        assert!(noon.is_some());
        for text in ["2024-02-29T12:00:00Z", "2024-02-29 13:00:00+01", "2024-02-29 12:00", "2024-02-29 12:00:00.000"] {
            assert_eq!(parse_timestamp(text), noon, "{text}");
        }
        assert_eq!(parse_timestamp("0000-00-00"), None);
    }

    #[test]
    fn intervals_keep_months_apart_from_time() {
        assert_eq!(parse_interval("1 year 2 mons 3 days -04:00:00"), Some((14, 3 * DAY - 4 * HOUR)));
        assert_eq!(parse_interval("soon"), None);
    }
}
