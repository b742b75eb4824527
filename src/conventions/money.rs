//! Lines whose totals are their quantity times their price, and orders that add their lines up.

use super::{Guesser, identifier, numbers, plain_name};
use crate::core::value::Value;
use crate::schema::names::{among, subject, words};
use crate::schema::{ColumnId, ForeignKey, TableId, Type};

const TAX_RATE: &str = "0.2";
/// The ISO 4217 currencies without a minor unit that a made-up row may have.
const WHOLE_CURRENCIES: &str = "'JPY', 'KRW', 'VND', 'CLP', 'ISK'";
/// They say nothing about which sum a column holds.
const FILLERS: &str = "cents cent in amount amt value order invoice line item before discounts";
const COPIED: [&str; 3] =
    ["title name product_name product_title item_name", "sku product_sku partner_sku", "upc barcode ean"];
const LINE: &str = "a line's total is its quantity times its price";
const ORDER: &str = "the row's money adds up";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sum {
    UnitPrice,
    Subtotal,
    Tax,
    Shipping,
    Fee,
    Discount,
    Total,
}

#[derive(Clone, Copy)]
struct Money {
    column: ColumnId,
    sum: Sum,
    /// None where the name does not say.
    has_tax: Option<bool>,
}

/// The columns of a table that has a quantity and a price.
struct LineColumns {
    quantity: ColumnId,
    money: Vec<Money>,
}

fn classify(guesser: &Guesser, id: TableId, column: ColumnId) -> Option<Money> {
    let table = guesser.table(id);
    let name =
        Some(plain_name(table, column)).filter(|_| table.columns[column].ty.is_number() && !table.is_linked(column))?;
    let flags = [
        ("incl_tax inc_tax with_tax including_tax incl_vat gross", true),
        ("excl_tax ex_tax without_tax excluding_tax excl_vat net", false),
    ];
    let flag = flags.iter().flat_map(|(names, flag)| names.split(' ').map(move |own| (own, *flag)));
    let (flag, has_tax) = flag.into_iter().find(|(own, _)| format!("_{name}_").contains(&format!("_{own}_"))).unzip();
    let all = words(&flag.map_or(name.clone(), |flag| name.replacen(flag, "", 1)));
    let is_of_line = all.first().is_some_and(|word| word == "line");
    let rest: Vec<_> = all.iter().map(String::as_str).filter(|word| !among(word, FILLERS)).collect();
    let sum = match rest[..] {
        ["price"] if is_of_line => Sum::Total,
        ["price"] | ["unit"] | ["unit", "price" | "cost"] | ["price", "each"] => Sum::UnitPrice,
        ["subtotal"] | ["sub", "total"] | ["subtotal", "price"] | ["items", "total"] => Sum::Subtotal,
        ["tax" | "vat" | "taxes"] | ["tax" | "vat", "total"] | ["total", "tax" | "vat"] => Sum::Tax,
        ["shipping" | "freight" | "shipment"]
        | ["shipping" | "delivery" | "shipment", "total" | "cost" | "price" | "fee"]
        | ["total", "shipping"] => Sum::Shipping,
        [.., "fee" | "fees" | "tip"] => Sum::Fee,
        ["discount"] | ["discount", "total"] | ["total", "discount"] => Sum::Discount,
        ["total"] | ["grand", "total"] | ["total", "price" | "cost"] => Sum::Total,
        [] if all.iter().any(|word| word == "amount") || has_tax.is_some() => Sum::Total,
        _ => return None,
    };
    Some(Money { column, sum, has_tax })
}

fn money(guesser: &Guesser, id: TableId) -> Vec<Money> {
    (0..guesser.table(id).columns.len()).filter_map(|column| classify(guesser, id, column)).collect()
}

/// The column for this sum, by preference the one without tax.
fn net(money: &[Money], sum: Sum) -> Option<Money> {
    money.iter().copied().filter(|own| own.sum == sum).min_by_key(|own| own.has_tax == Some(true))
}

fn line_columns(guesser: &Guesser, id: TableId) -> Option<LineColumns> {
    let table = guesser.table(id);
    let is_readable = |own: &ColumnId| table.columns[*own].generated.is_none() && table.columns[*own].ty.is_number();
    let (quantity, money) = (guesser.named(id, "quantity qty").filter(is_readable)?, money(guesser, id));
    net(&money, Sum::UnitPrice).filter(|price| is_readable(&price.column)).map(|_| LineColumns { quantity, money })
}

pub fn guess(guesser: &mut Guesser, id: TableId) {
    // The totals are worked out at one rate.
    if let Some(own) = guesser.named(id, "tax_rate vat_rate").filter(|_| net(&money(guesser, id), Sum::Tax).is_some()) {
        let rate = [TAX_RATE, "20"].into_iter().find(|rate| guesser.is_open(id, own, &[Value::text(*rate)]));
        rate.into_iter().for_each(|rate| guesser.state(id, own, &format!("value = {rate}"), ORDER));
    }
    match line_columns(guesser, id) {
        Some(line) => guess_line(guesser, id, &line),
        None => _ = guess_order(guesser, id),
    }
}

impl Guesser<'_> {
    /// Computes the column if it is open, to the places that it and the row's currency have. Returns its SQL either way.
    fn sum(&mut self, id: TableId, column: ColumnId, sql: &str, samples: &[i64], reason: &str) -> String {
        let places = match self.table(id).columns[column].ty {
            Type::Decimal { digits: Some((_, scale)), .. } => scale.clamp(0, 2),
            Type::Int { .. } => 0,
            _ => 2,
        };
        let currency = self.named(id, "currency currency_code").filter(|own| {
            let own = &self.table(id).columns[*own];
            places > 0 && own.ty.is_text() && own.generated.is_none()
        });
        let places = currency.map_or(places.to_string(), |own| {
            format!("CASE WHEN {} IN ({WHOLE_CURRENCIES}) THEN 0 ELSE {places} END", self.sql_name(id, own))
        });
        if self.is_open(id, column, &numbers(samples)) {
            self.compute(id, column, &format!("round({sql}, {places})"), reason);
        }
        self.read(id, column, reason)
    }

    fn read(&mut self, id: TableId, column: ColumnId, reason: &str) -> String {
        self.never_null(id, column, reason);
        self.sql_name(id, column)
    }
}

fn with_tax(sql: &str) -> String {
    format!("({sql}) * (1 + {TAX_RATE})")
}

fn guess_line(guesser: &mut Guesser, id: TableId, line: &LineColumns) {
    copy_from_product(guesser, id);
    let Some(base) = net(&line.money, Sum::UnitPrice).filter(|_| line.money.len() > 1) else { return };
    let (quantity, price) = (guesser.read(id, line.quantity, LINE), guesser.read(id, base.column, LINE));
    let mut gross = price.clone();
    for own in line
        .money
        .iter()
        .filter(|own| own.sum == Sum::UnitPrice && own.has_tax == Some(true) && own.column != base.column)
    {
        gross = guesser.sum(id, own.column, &with_tax(&price), &[1, 5000], LINE);
    }
    let (before_tax, mut tax) = (format!("{quantity} * {price}"), String::new());
    for own in line.money.iter().filter(|own| own.sum == Sum::Tax) {
        tax = format!(" + {}", guesser.sum(id, own.column, &format!("{before_tax} * {TAX_RATE}"), &[0, 20_000], LINE));
    }
    let has_subtotal = line.money.iter().any(|own| own.sum == Sum::Subtotal);
    for own in line.money.iter().filter(|own| matches!(own.sum, Sum::Total | Sum::Subtotal)) {
        let sql = match own.has_tax {
            Some(true) if gross != price => format!("{quantity} * {gross}"),
            Some(true) if tax.is_empty() && base.has_tax != Some(true) => with_tax(&before_tax),
            Some(true) => before_tax.clone() + &tax,
            None if own.sum == Sum::Total && has_subtotal => before_tax.clone() + &tax,
            _ => before_tax.clone(),
        };
        guesser.sum(id, own.column, &sql, &[1, 99_000], LINE);
    }
}

fn copy_from_product(guesser: &mut Guesser, id: TableId) -> Option<()> {
    let table = guesser.table(id);
    let is_product = |key: &&ForeignKey| {
        let is_named = subject(&guesser.table(key.parent).name.name)
            .last()
            .is_some_and(|word| among(word, "product variant article good"));
        is_named && key.parent != id && key.tag.is_none() && key.columns.len() == 1 && !guesser.is_in_cycle[id]
    };
    let key = table.foreign_keys.iter().find(is_product)?;
    let reason = format!("a line repeats its row of {}", guesser.table(key.parent).name);
    for names in COPIED {
        let is_text = |id: TableId, own: &ColumnId| {
            guesser.table(id).columns[*own].ty.is_text() && guesser.table(id).columns[*own].generated.is_none()
        };
        let own = guesser
            .named(id, names)
            .filter(|own| is_text(id, own) && guesser.is_open(id, *own, &[Value::text("Item")]));
        let Some((own, theirs)) = own.zip(guesser.named(key.parent, names).filter(|own| is_text(key.parent, own)))
        else {
            continue;
        };
        let value = format!("{}.{}", guesser.sql_name(id, key.columns[0]), guesser.sql_name(key.parent, theirs));
        let value = if table.columns[own].nullable { value } else { format!("coalesce({value}, 'Item')") };
        let sql = table.columns[own].ty.max_length().map_or(value.clone(), |most| format!("left({value}, {most})"));
        guesser.compute(id, own, &sql, &reason);
        guesser.never_null(id, key.columns[0], &reason);
    }
    Some(())
}

/// The sum of the row's lines, with tax or without. None if they have no such sum.
fn sum_of_lines(guesser: &mut Guesser, child: TableId, line: &LineColumns, sum: Sum, has_tax: bool) -> Option<String> {
    let name = identifier(&guesser.table(child).name.name);
    let find = |sum: Sum| line.money.iter().find(|own| own.sum == sum && (own.has_tax == Some(true)) == has_tax);
    let readable = |own: &&Money| guesser.table(child).columns[own.column].generated.is_none();
    let columns = match sum {
        Sum::Tax => vec![find(Sum::Tax).filter(readable)?.column],
        _ => match find(Sum::Subtotal).or(find(Sum::Total)).filter(readable) {
            Some(total) => vec![total.column],
            None => vec![line.quantity, find(Sum::UnitPrice).filter(readable)?.column],
        },
    };
    let terms: Vec<_> = columns.into_iter().map(|own| format!("{name}.{}", guesser.read(child, own, ORDER))).collect();
    Some(format!("coalesce(sum({}), 0)", terms.join(" * ")))
}

fn guess_order(guesser: &mut Guesser, id: TableId) -> Option<()> {
    let money = money(guesser, id);
    let is_lines = |(child, _): (TableId, _)| {
        let key =
            guesser.summable_key(child, id).filter(|key| guesser.table(child).is_not_null(key) && guesser.is_on[child]);
        Some((child, key.and(line_columns(guesser, child))?))
    };
    let own_name = subject(&guesser.table(id).name.name).concat();
    let mut lines: Vec<_> = guesser.schema.referrers(id).filter_map(is_lines).collect();
    lines.sort_by_key(|(child, _)| {
        (!subject(&guesser.table(*child).name.name).concat().contains(&own_name), guesser.table(*child).name.name.len())
    });
    let (lines, subtotal) = (lines.into_iter().next(), net(&money, Sum::Subtotal));
    let is_readable = |own: &Money| guesser.table(id).columns[own.column].generated.is_none();
    let is_total = |own: &Money| matches!(own.sum, Sum::Total | Sum::Subtotal);
    if !money.iter().any(is_total) || !money.iter().filter(|own| own.sum != Sum::Total).all(is_readable) {
        return None;
    }
    let mut of_lines =
        |sum, has_tax| lines.as_ref().and_then(|(child, line)| sum_of_lines(guesser, *child, line, sum, has_tax));
    let (net_lines, gross_lines, lines_tax) =
        (of_lines(Sum::Total, false), of_lines(Sum::Total, true), of_lines(Sum::Tax, false));
    let mut goods = match (subtotal, net_lines.or(gross_lines.clone())) {
        (Some(own), Some(sum)) => guesser.sum(id, own.column, &sum, &[0, 999_000], ORDER),
        (Some(own), None) => guesser.read(id, own.column, ORDER),
        (None, sum) => sum?,
    };
    let mut gross = gross_lines.unwrap_or_else(|| with_tax(&goods));
    if let Some(own) = net(&money, Sum::Discount) {
        // One row in a few has one, and always the same rows.
        let sql = format!("CASE WHEN round({goods}) % 4 = 0 THEN {goods} / 10 ELSE 0 END");
        let discount = guesser.sum(id, own.column, &sql, &[0, 99_000], ORDER);
        (goods, gross) = (format!("{goods} - {discount}"), format!("{gross} - {discount}"));
    }
    let tax = net(&money, Sum::Tax).map(|own| {
        let sql = lines_tax.unwrap_or_else(|| format!("({goods}) * {TAX_RATE}"));
        format!(" + {}", guesser.sum(id, own.column, &sql, &[0, 99_000], ORDER))
    });
    let shipping = net(&money, Sum::Shipping).map(|own| (own.column, guesser.read(id, own.column, ORDER)));
    let mut gross_shipping = shipping.clone().map(|(_, sql)| sql);
    for own in money.iter().filter(|own| own.sum == Sum::Shipping && own.has_tax == Some(true)) {
        let net = shipping.as_ref().filter(|(column, _)| *column != own.column);
        gross_shipping =
            net.map(|(_, net)| guesser.sum(id, own.column, &with_tax(net), &[1, 500], ORDER)).or(gross_shipping);
    }
    let plus = |sql: Option<String>| sql.map(|sql| format!(" + {sql}")).unwrap_or_default();
    let fees: String = money
        .iter()
        .filter(|own| own.sum == Sum::Fee)
        .map(|own| plus(Some(guesser.read(id, own.column, ORDER))))
        .collect();
    let (shipping, gross_shipping) = (plus(shipping.map(|(_, sql)| sql)) + &fees, plus(gross_shipping) + &fees);
    for own in money.iter().filter(|own| own.sum == Sum::Total) {
        let sql = match (own.has_tax, &tax) {
            (Some(false), _) | (None, None) => format!("{goods}{shipping}"),
            (_, Some(tax)) => format!("{goods}{tax}{shipping}"),
            (Some(true), None) => format!("{gross}{gross_shipping}"),
        };
        guesser.sum(id, own.column, &sql, &[1, 999_000], ORDER);
    }
    Some(())
}
