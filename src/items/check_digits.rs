//! Check digits. Each function takes the digits that come before its own.

fn values(digits: &str) -> impl DoubleEndedIterator<Item = u32> {
    digits.chars().filter_map(|symbol| symbol.to_digit(36))
}

/// EAN-13 and ISBN-13.
pub fn ean(digits: &str) -> u32 {
    let sum: u32 = values(digits).rev().zip([3, 1].into_iter().cycle()).map(|(digit, weight)| digit * weight).sum();
    (10 - sum % 10) % 10
}

pub fn luhn(digits: &str) -> u32 {
    let weighted = values(digits).rev().zip([2, 1].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    (10 - weighted.map(|product| product / 10 + product % 10).sum::<u32>() % 10) % 10
}

/// The two digits that follow the country.
pub fn iban(country: &str, account: &str) -> u32 {
    let shifted = |rest: u32, value: u32| (rest * if value > 9 { 100 } else { 10 } + value) % 97;
    98 - values(account).chain(values(country)).chain([0, 0]).fold(0, shifted)
}

/// ISO 7064 MOD 11,10, as in German VAT numbers.
pub fn mod_11_10(digits: &str) -> u32 {
    (11 - values(digits).fold(10, |product, digit| ((digit + product + 9) % 10 + 1) * 2 % 11)) % 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn published_examples_check() {
        assert_eq!(ean("978030640615"), 7);
        assert_eq!(luhn("7992739871"), 3);
        assert_eq!(iban("DE", "370400440532013000"), 89);
        assert_eq!(iban("GB", "WEST12345698765432"), 82);
        assert_eq!(mod_11_10("13669597"), 6);
    }
}
