//! Dates, times and durations.

use crate::core::value::Value;
use crate::core::value::calendar::{DAY, civil, start_of_day};
use crate::items::Suits::{Code, Moment, Number, Text};
use crate::items::{Item, Maker, Privacy, Role};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("birth_date", "An adult's date of birth", Moment, birth_date)
        .called("birthday|birthdate|dob|born|birth, birth|born date|on|at|datetime")
        .privacy(Privacy::Smoothed),
    Item::new("created", "When the row came to be, or its period began", Moment, |maker| maker.days_ago(1, 3 * 365))
        .called("created|inserted|joined|timestamp|added|ctime, \
            created|create|creation|inserted|ordered|order|placed|issued|invoice|joined|registered|hire|hired|enrolled WHEN, \
            start|started|starts|open|opened|added|begin|submitted|requested|entry|from|admitted WHEN, valid|effective from")
        .role(Role::Start).nulls(0.0),
    Item::new("updated", "When the row last changed", Moment, recent)
        .called("updated|modified|changed|mtime, updated|modified|modification|mod|changed|change|update|edited WHEN, last update|change, state change")
        .role(Role::Later).nulls(0.02),
    Item::new("deleted", "When the row was deleted or cancelled, which few are", Moment, recent)
        .called("deleted|archived|cancelled|canceled|cancel|revoked|locked|suspended|discarded|banned|failed|removed|voided|terminated|left|resigned|died|retired WHEN")
        .role(Role::Later).nulls(0.9),
    Item::new("deadline", "When something ends, expires or is due; it may be in the future", Moment, |maker| maker.days_ago(-365, 30))
        .called("deadline|expiry|expires|expire|expiration|until|duedate, valid to, next check|update|run|attempt|retry, after, \
            due|expires|expire|expiry|expiration|end|ends|ended|ending|required|scheduled|to|timeout|run|retry WHEN")
        .role(Role::Deadline).nulls(0.1),
    Item::new("happened", "When some other event in the row's life took place", Moment, recent)
        .called("at|date|datetime|ts|heartbeat, shipped|paid|closed|sent|completed|delivered|published|approved|finished on, \
            last login|seen|used|access|check|sync|active|visit|success|failure|attempt|run|retry, event|send|trigger|access|login|received time")
        .role(Role::Later).nulls(0.2),
    Item::new("year", "A recent year", Code, |maker| Value::Int(i64::from(civil(maker.now).year()) - maker.stream.between(0, 25)))
        .called("year|yr, year of birth"),
    Item::new("month", "A month's number", Number, |maker| maker.whole(1, 12)).called("month, month of birth").between(1, 12),
    Item::new("day", "A day of the month", Number, |maker| maker.whole(1, 28)).called("day, day of birth|month").between(1, 31),
    Item::new("hour", "An hour of the day", Number, |maker| maker.whole(0, 23)).called("hour").between(0, 23),
    Item::new("weekday", "The name of a day", Text, |maker| maker.label("Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday"))
        .called("weekday, day of week")
        .category(),
    Item::new("duration", "A length of time in seconds, minutes or days", Number, |maker| maker.amount(30.0, 0.8, 0))
        .called("duration|minutes|seconds|secs|timeout|interval|days|hours|weeks|mins|backoff|ttl|lifetime|timer|delay|latency|time|period, max age"),
    Item::new("milliseconds", "A length of time in milliseconds", Number, |maker| maker.amount(2000.0, 1.2, 0))
        .called("ms|milliseconds|millis"),
];

fn birth_date(maker: &mut Maker) -> Value {
    let age = maker.stream.between(18 * 366, 75 * 365) * DAY;
    maker.moment(start_of_day(maker.now) - age)
}

fn recent(maker: &mut Maker) -> Value {
    maker.days_ago(1, 365)
}
