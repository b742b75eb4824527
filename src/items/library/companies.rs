//! Companies, schools and their parts.

use crate::core::value::Value;
use crate::items::Suits::Text;
use crate::items::locale::compose;
use crate::items::words::LANDMARKS;
use crate::items::{Item, Maker, Privacy, check_digits};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("company", "The name of a company or an organisation", Text, company)
        .called("company|organization|organisation|employer|vendor|supplier|manufacturer|brand|publisher|firma, legal name, \
            company|organization|organisation|org|business|vendor|supplier|manufacturer|brand|publisher|shipper|ship name, \
            tenant|store|shop|merchant|account|partner|bank|carrier name")
        .privacy(Privacy::Prose),
    Item::new("team", "A department or a team", Text, |maker| {
            maker.label("Sales, Engineering, Support, Marketing, Finance, Operations, Design, Legal, Research, Logistics, Security, People")
        })
        .called("department|dept|team|division name, dept"),
    Item::new("industry", "A line of business", Text, |maker| {
            maker.label("Software, Retail, Health Care, Manufacturing, Finance, Education, Construction, Logistics, Media, Energy")
        })
        .called("industry|sector, industry|sector name")
        .category(),
    Item::new("vat_id", "A company's tax number", Text, |maker| {
            let digits = maker.masked("N9999999");
            Value::text(format!("DE{digits}{}", check_digits::mod_11_10(&digits)))
        })
        .called("vat, vat id|number|no, tax identification number")
        .personal(),
    Item::new("school", "The name of a school or a university", Text, |maker| {
            Value::text(format!("{} {}", maker.word(&LANDMARKS), maker.stream.pick(&["College", "University", "Academy", "Institute"])))
        })
        .called("school|university|college, school|university|college|institution name"),
    Item::new("course", "The title of a course of study", Text, |maker| {
            let level = *maker.stream.pick(&["Introduction to", "Foundations of", "Topics in", "Advanced", "Applied", "Methods in"]);
            let fields = "Algebra, Biology, Chemistry, Economics, Geology, History, Law, Linguistics, Philosophy, Physics, Statistics";
            Value::text(format!("{level} {}", maker.label(fields)))
        })
        .called("course, course|lecture|lesson title|name"),
    Item::new("grade", "A letter grade", Text, |maker| maker.label("B, A, C, D, F")).called("grade").category(),
];

fn company(maker: &mut Maker) -> Value {
    let locale = maker.locale();
    let founder = if maker.stream.chance(0.5) { maker.stranger().family } else { maker.word(&locale.brands) };
    let parts =
        [("founder", founder), ("trade", maker.word(&locale.trades)), ("form", maker.word(&locale.legal_forms))];
    Value::text(compose(&locale.company, &parts).trim())
}
