//! A column of dates, in whichever usual spelling fits all of it.

use jiff::civil::Time;
use jiff::fmt::strtime::BrokenDownTime;

use super::Fault;
use crate::core::value::Value;
use crate::core::value::calendar::{micros, parse_timestamp};

const DAYS: [&str; 14] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%Y%m%d",
];
const TIMES: [&str; 5] = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p"];

pub fn read(texts: &[&str]) -> Result<Vec<Value>, Fault> {
    let reading = |day: &str| {
        texts.iter().enumerate().map(|(place, text)| moment(text, day).ok_or(place)).collect::<Result<Vec<_>, _>>()
    };
    let (mut found, mut farthest): (Option<Vec<Value>>, _) = (None, 0);
    for day in DAYS {
        match (reading(day), &found) {
            (Err(place), _) => farthest = farthest.max(place),
            (Ok(values), None) => found = Some(values),
            (Ok(values), Some(first)) => {
                if let Some(place) = values.iter().zip(first).position(|(one, other)| one != other) {
                    return Err((place, "may have the day or the month first. Write the dates as 2024-01-31".into()));
                }
            }
        }
    }
    found.ok_or_else(|| {
        (farthest, "is not a date written as the others are, with a four-digit year. Write it as 2024-01-31".into())
    })
}

fn moment(text: &str, day: &str) -> Option<Value> {
    let spelt = |time: &&str| {
        let parts = BrokenDownTime::parse([day, time].concat(), text).ok()?;
        let moment = parts.to_date().ok()?.to_datetime(parts.to_time().unwrap_or(Time::midnight()));
        (moment.year() >= 1000).then(|| micros(moment))
    };
    if text.is_empty() {
        Some(Value::Null)
    } else {
        parse_timestamp(text).or_else(|| TIMES.iter().find_map(spelt)).map(Value::Timestamp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(texts: &[&str]) -> Result<String, usize> {
        read(texts).map(|values| values[0].to_string()).map_err(|(place, _)| place)
    }

    #[test]
    fn the_whole_column_decides_the_order_of_day_and_month() {
        assert_eq!(first(&["1/2/2024", "13/2/2024"]), Ok("2024-02-01 00:00:00".into()));
        assert_eq!(first(&["1/2/2024 3:04 PM", "2/13/2024"]), Ok("2024-01-02 15:04:00".into()));
        assert_eq!(first(&["Mar 5, 2024"]), first(&["05.03.2024"]));
        assert_eq!(first(&["1/1/2024", "1/2/2024"]), Err(1));
        assert_eq!(first(&["13/2/24"]), Err(0));
    }
}
