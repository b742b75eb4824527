//! People. A row's items describe the same person, and contact details use ranges reserved for fiction.

use compact_str::{CompactString, format_compact};

use crate::core::value::Value;
use crate::items::Cue::{City, Country, Family, FullName, Gender, Given, Region};
use crate::items::Suits::{Code, Number, Structured, Text};

use crate::items::{Item, Maker, Privacy};
use crate::schema::Type;

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("first_name", "A person's given name", Text, |maker| Value::text(maker.person().given))
        .called("first|given|fore|christian|f name, name first|given, first, prenom|vorname")
        .gives(Given).reads(&[Gender]).personal().nulls(0.01),
    Item::new("last_name", "A person's family name", Text, |maker| Value::text(maker.person().family))
        .called("last|family|sur|maiden|l name, name last|family, last, nachname|sobrenome")
        .gives(Family).personal().nulls(0.01),
    Item::new("middle_name", "A middle name or a nickname", Text, |maker| Value::text(maker.stranger().given))
        .called("middle|nick|preferred name, nick|nickname|alias")
        .reads(&[Gender]).personal().nulls(0.5),
    Item::new("username", "A login name, of the row's person or of whoever acted", Text, |maker| Value::text(handle(maker, "_")))
        .called("user|login|screen name?own, login|handle|user|username|localpart, created|updated|modified|deleted|approved by")
        .reads(&[Given, Family, FullName]).personal(),
    Item::new("full_name", "The whole name of the person that the row is about", Structured, full_name)
        .called("full|real|contact name, display name?person, name?person, \
            user|customer|person|employee|member|author|actor|client|patient|student|teacher|staff|player|driver name, \
            owner|manager|guest|profile|doctor|candidate|applicant|passenger|subscriber|agent|lead|donor|holder name")
        .gives(FullName).reads(&[Gender, Given, Family]).personal().nulls(0.01),
    Item::new("other_person", "The name of someone else, such as an author or a recipient", Text, |maker| Value::text(maker.stranger().full()))
        .called("author|composer|writer|director|owner|manager|contact|assignee|recipient|sender|reviewer|signer|person|by, \
            instructor|supervisor|physician|creator, recipient|sender|spouse|parent|guardian|mother|father|billing|shipping name")
        .personal(),
    Item::new("email", "An email address", Text, email)
        .called("email|mail|bcc|cc|courriel, email|mail address|addr, reply to, e mail, email address address")
        .matching("a@example.com").reads(&[Given, Family, FullName]).personal().nulls(0.02),
    Item::new("phone", "A telephone or fax number", Code, phone)
        .called("phone|telephone|mobile|fax|tel|cell|msisdn|telefon|telefone, phone|mobile|fax|contact number|no")
        .reads(&[Country, Region, City]).personal().nulls(0.15),
    // No social security number starts with 000.
    Item::new("national_id", "A person's number with the state, such as a passport's", Code, |maker| maker.code("000-99-9999"))
        .called("ssn|passport|nino|tin|cpf, tax|national|passport|license|licence|security|insurance id|number|no")
        .personal(),
    Item::new("gender", "A person's gender", Text, |maker| maker.fitting(if maker.person().is_woman { &["female", "F"] } else { &["male", "M"] }))
        .called("gender|sex")
        .gives(Gender).category(),
    Item::new("honorific", "A form of address", Text, |maker| Value::text(&maker.locale().honorifics[usize::from(!maker.person().is_woman)]))
        .called("salutation|honorific|courtesy, personal title, name prefix")
        .reads(&[Gender]).category(),
    Item::new("job_title", "An occupation", Text, |maker| maker.label_of(&maker.locale().jobs))
        .called("job|employee|contact|staff title, occupation|profession|designation, employee|staff position")
        .category(),
    Item::new("age", "An adult's age in years", Number, |maker| maker.whole(18, 80)).called("age"),
    Item::new("blood_type", "A blood group", Text, |maker| maker.label("O+, A+, B+, O-, A-, AB+, B-, AB-"))
        .called("blood type|group")
        .category(),
    Item::new("diagnosis", "A medical condition", Text, |maker| {
            maker.label("Hypertension, Lower back pain, Seasonal allergy, Type 2 diabetes, Asthma, Migraine, Bronchitis, Anemia, Eczema")
        })
        .called("diagnosis|symptom|complaint, diagnosis|disease name")
        .privacy(Privacy::Prose),
    Item::new("medication", "The generic name of a drug", Text, |maker| {
            maker.label("Ibuprofen, Amoxicillin, Lisinopril, Metformin, Atorvastatin, Omeprazole, Salbutamol, Cetirizine, Sertraline")
        })
        .called("medication|medicine|drug, medication|medicine|drug name"),
];

fn full_name(maker: &mut Maker) -> Value {
    let person = maker.person();
    match maker.ty {
        Type::Json => Value::json(serde_json::json!({ "first": person.given, "last": person.family })),
        _ => Value::text(person.full()),
    }
}

/// The row decides its style, so that the username and the email agree.
fn handle(maker: &Maker, joint: &str) -> CompactString {
    let ((given, family), mut stream) = (maker.person().in_ascii(), maker.row.named("handle").stream());
    match stream.below(8) {
        0 => [&given[..given.floor_char_boundary(1)], &family].into_iter().collect(),
        1..=3 => [&given, joint, &family, itoa::Buffer::new().format(stream.between(1, 99))].into_iter().collect(),
        4 => [&*given, &family].into_iter().collect(),
        _ => [&given, joint, &family].into_iter().collect(),
    }
}

fn email(maker: &mut Maker) -> Value {
    let (mut email, domain) =
        (handle(maker, "."), *maker.stream.pick(&["@example.com", "@example.com", "@example.org", "@example.net"]));
    email.truncate(maker.ty.max_length().unwrap_or(usize::MAX).saturating_sub(domain.len()).max(1));
    email.truncate(email.trim_end_matches('.').len());
    email.push_str(domain);
    Value::Text(email)
}

fn phone(maker: &mut Maker) -> Value {
    let place = maker.place();
    let national = place.phone(maker.stream);
    let digits = || national.chars().filter(char::is_ascii_digit).collect::<CompactString>();
    let international = format_compact!("+{} {national}", place.country.dialling_code);
    match maker.ty.max_length() {
        _ if maker.ty.is_number() => Value::Text(digits()),
        Some(max) if max < international.len() => {
            let (dashed, digits) = (national.replace(' ', "-"), digits());
            maker.fitting(&[&dashed, &digits, &digits[digits.len().saturating_sub(7)..]])
        }
        _ => Value::Text(international),
    }
}
