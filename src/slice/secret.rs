//! The keyed hash that stand-ins follow from.

use std::hash::Hasher;

use sha2::{Digest, Sha256};
use siphasher::sip::SipHasher24;

use crate::core::error::{Error, Result};
use crate::core::random::Address;

const SHORTEST_KEY: usize = 16;
const ROUNDS: u8 = 8;

#[derive(Clone, Copy)]
pub struct Secret(SipHasher24);

impl Secret {
    /// From `SEEDBED_MASK_KEY`, or else a random one.
    pub fn from_environment() -> Result<Self> {
        match std::env::var_os("SEEDBED_MASK_KEY") {
            Some(key) if key.len() < SHORTEST_KEY => Err(Error::usage(format!(
                "SEEDBED_MASK_KEY must have at least {SHORTEST_KEY} characters, since whoever guesses it can test any real value"
            ))),
            Some(key) => Ok(Self::new(key.as_encoded_bytes())),
            None => Ok(Self::new(&rand::random::<[u8; 32]>())),
        }
    }

    fn new(key: &[u8]) -> Self {
        let digest = Sha256::digest(key);
        Self(SipHasher24::new_with_key(&std::array::from_fn(|place| digest[place])))
    }

    /// The randomness for one use of one value.
    pub fn address(&self, purpose: &str, value: &[u8]) -> Address {
        let mut hasher = self.0;
        [purpose.as_bytes(), &[0], value].iter().for_each(|part| hasher.write(part));
        Address::root(hasher.finish())
    }

    /// Each digit becomes a digit, and each letter a letter in the same case. It is a Feistel network, so different ASCII
    /// texts give different ones.
    pub fn permute(&self, text: &str) -> String {
        let radix = |symbol: char| if symbol.is_ascii_digit() { 10 } else { 26 };
        let digit = |symbol: char| {
            symbol.to_digit(36).map_or(symbol as u32 % 26, |own| if own < 10 { own } else { own - 10 }) as u8
        };
        let (mut digits, radixes): (Vec<u8>, Vec<u8>) =
            text.chars().filter(|own| own.is_alphanumeric()).map(|own| (digit(own), radix(own))).unzip();
        // A number must not gain or lose a leading zero, or it would be another as a number than as a text.
        let leads_with_zero =
            |digits: &[u8]| text.len() > 1 && text.starts_with(|own: char| own.is_ascii_digit()) && digits[0] == 0;
        let (had_zero, middle) = (leads_with_zero(&digits), digits.len() / 2);
        loop {
            for round in 0..ROUNDS {
                let (read, changed) =
                    if round % 2 == 0 { (0..middle, middle..digits.len()) } else { (middle..digits.len(), 0..middle) };
                let stream = &mut self.address("permute", &[&[round], &radixes[..], &digits[read]].concat()).stream();
                changed.for_each(|place| {
                    digits[place] = (digits[place] + stream.below(radixes[place].into()) as u8) % radixes[place]
                });
            }
            if leads_with_zero(&digits) == had_zero {
                break;
            }
        }
        let mut digits = digits.into_iter();
        let spell = |symbol: char| match symbol.is_alphanumeric().then(|| digits.next()).flatten() {
            Some(digit) if symbol.is_ascii_digit() => char::from(b'0' + digit),
            Some(digit) => char::from(if symbol.is_uppercase() { b'A' } else { b'a' } + digit),
            None => symbol,
        };
        text.chars().map(spell).collect()
    }
}

#[cfg(test)]
#[test]
fn a_permutation_keeps_the_format_and_loses_no_value() {
    let secret = Secret::new(b"key");
    let mut numbers: Vec<u32> = (100..1000).map(|own| secret.permute(&own.to_string()).parse().unwrap()).collect();
    assert!(!numbers.is_sorted());
    numbers.sort_unstable();
    assert_eq!(numbers, Vec::from_iter(100..1000));
    assert!(regex::Regex::new(r"^[A-Z][a-z]-\d\d$").unwrap().is_match(&secret.permute("Aü-07")));
    assert_eq!(secret.permute("AB-1").to_lowercase(), secret.permute("ab-1"));
}
