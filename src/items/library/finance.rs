//! Money and accounts. Numbers have valid check digits, and belong to no one.

use crate::core::value::Value;
use crate::items::Suits::{Code, Number, Text};
use crate::items::{Item, Maker, Privacy, check_digits};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("cents", "A sum of money in its smallest unit", Number, |maker| maker.amount(3500.0, 1.0, 0)).called("cents|pence|micros"),
    Item::new("amount", "A sum of money", Number, |maker| maker.amount(90.0, 1.0, 2))
        .called("amount|amt|total|subtotal|balance|credit|credits|debit|paid|gross|net|charge|payment|betrag, ^paid|amount, credit limit, \
            purchase|salvage|order|net|total value"),
    Item::new("surcharge", "A tax, a discount or another small sum", Number, |maker| maker.amount(6.0, 0.8, 2))
        .called("tax|vat|shipping|freight|tip|discount, tax|taxes|shipping|discount amount|total"),
    Item::new("budget", "A large, round sum, such as a budget or a year's revenue", Number, |maker| Value::Int(maker.stream.log_normal(250.0, 1.1) as i64 * 1000 + 1000))
        .called("budget|revenue|turnover|funding|valuation"),
    Item::new("salary", "A year's pay", Number, |maker| Value::Int(maker.stream.log_normal(130.0, 0.4) as i64 * 500))
        .called("salary|income|wage|compensation")
        .privacy(Privacy::Smoothed),
    Item::new("currency", "An ISO 4217 currency code", Text, currency).called("currency|curr, currency code|name").category(),
    Item::new("payment_method", "How something is paid for", Text, |maker| maker.label("card, bank_transfer, wallet, invoice, cash, voucher"))
        .called("payment method|type, method type, method name")
        .category(),
    Item::new("account_number", "A bank or ledger account's number", Code, |maker| maker.code("0000999999"))
        .called("accno, account|acct|routing|bank number|no")
        .personal(),
    Item::new("iban", "An international bank account number", Text, iban).called("iban").personal(),
    // A location code that ends in 0 marks a test address.
    Item::new("bic", "A bank's SWIFT code", Text, |maker| Value::Text(maker.masked("AAAADEA0"))).called("bic|swift, swift|bic code"),
    Item::new("card_number", "A payment card's number", Code, card_number).called("card|cc number|no, credit card, pan").personal(),
    Item::new("last_four", "The last four digits of a card or an account", Code, |maker| maker.code("9999"))
        .called("last four, last four digits, last digits")
        .personal(),
    Item::new("card_brand", "A payment card's network", Text, |maker| maker.label("visa, mastercard, amex, discover"))
        .called("card brand|type|network")
        .category(),
];

fn currency(maker: &mut Maker) -> Value {
    match &*maker.locale().currency {
        own if !own.is_empty() && maker.serial.is_none() => Value::text(own),
        _ => maker.label("USD, EUR, GBP, CAD, AUD, JPY, CHF, SEK, BRL, INR, MXN, NZD"),
    }
}

/// No German bank's code starts with 9.
fn iban(maker: &mut Maker) -> Value {
    let account = maker.masked("999999999999");
    let account = format!("999999{account}");
    Value::text(format!("DE{:02}{account}", check_digits::iban("DE", &account)))
}

/// The numbers that payment services publish for tests. A unique column needs more, which share the first one's prefix.
fn card_number(maker: &mut Maker) -> Value {
    if maker.serial.is_none() {
        return maker.label("4242424242424242, 4111111111111111, 5555555555554444, 378282246310005");
    }
    let digits = maker.masked("424242999999999");
    Value::text(format!("{digits}{}", check_digits::luhn(&digits)))
}
