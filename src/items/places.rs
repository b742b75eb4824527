//! A row's place, which agrees with the parts of it that the row already has.

use compact_str::CompactString;

use super::countries::{COUNTRIES, City, Country};
use super::words::LANDMARKS;
use super::{Cue, Maker};
use crate::core::random::{Address, Stream};

pub struct Place {
    pub country: &'static Country,
    pub city: CompactString,
    pub region: CompactString,
    pub region_code: CompactString,
    /// None for an invented town.
    real: Option<&'static City>,
    /// Its phone numbers must not run out.
    is_roomy: bool,
}

impl Place {
    pub fn postcode(&self, stream: &mut Stream) -> CompactString {
        filled(self.real.map_or("#####", |city| &city.postcode), stream).collect()
    }

    /// Without the country's code.
    pub fn phone(&self, stream: &mut Stream) -> CompactString {
        // A North American area has only a hundred numbers for fiction.
        let own = self.real.filter(|_| !(self.is_roomy && self.country.dialling_code == 1));
        let area = own.map_or_else(|| *stream.pick(&["2##", "3##", "4##", "6##", "7##"]), |city| &city.phone);
        let mut phone: CompactString = filled(area, stream).collect();
        phone.extend(filled(self.country.line, stream));
        phone
    }
}

fn filled(mask: &str, stream: &mut Stream) -> impl Iterator<Item = char> {
    mask.chars().map(|symbol| match symbol {
        '#' => char::from(*stream.pick(b"0123456789")),
        '?' => char::from(*stream.pick(b"ABEGHJLNPRSTWXY")),
        other => other,
    })
}

pub fn named(name: &str) -> Option<&'static Country> {
    COUNTRIES.iter().find(|known| known.names.iter().any(|spelling| name.eq_ignore_ascii_case(spelling)))
}

/// Whether two texts name one country or region, as `USA` and `United States` do.
pub fn is_same_place(one: &str, other: &str) -> bool {
    let names_region = |city: &City| [[one, other], [other, one]].contains(&[&city.region, &city.region_code]);
    // Two different names of one place are a name and a code, or a country's several.
    let has_code = one.len().min(other.len()) <= 3;
    one.eq_ignore_ascii_case(other)
        || named(one).is_some_and(|country| country.names.iter().any(|name| other.eq_ignore_ascii_case(name)))
        || (has_code && COUNTRIES.iter().flat_map(Country::cities).any(names_region))
}

/// In the locale's country if nothing is known. A country or a region that has no cities here gets invented towns of
/// its own, so that no town lies in two.
pub fn pick(maker: &Maker) -> Place {
    let (locale, stream) = (maker.locale(), &mut maker.row.named("place").stream());
    let [land, region, town] = [Cue::Country, Cue::Region, Cue::City].map(|cue| maker.cue(cue));
    let is_in_region = |city: &&City| {
        region
            .is_none_or(|region| [&city.region, &city.region_code].iter().any(|name| name.eq_ignore_ascii_case(region)))
    };
    let is_named = |city: &&City| town == Some(&city.name);
    let home = locale.home().unwrap_or(&COUNTRIES[0]);
    let cities_of = |country: &'static Country| {
        let is_own = std::ptr::eq(country, home) && locale.cities.iter().any(|city| is_in_region(&city));
        if is_own { &*locale.cities } else { country.cities() }
    };
    let holds_cues = |country: &&'static Country| {
        cities_of(country).iter().any(|city| is_in_region(&city) && (region.is_some() || is_named(&city)))
    };
    let country = match land {
        Some(name) => named(name),
        None if region.or(town).is_none() => Some(home),
        None => std::iter::once(home).chain(&COUNTRIES).find(holds_cues).or(Some(home)),
    };
    let cities = country.map_or(&[][..], cities_of).iter().filter(is_in_region);
    let count = cities.clone().count();
    let turn = maker.serial.map_or_else(|| stream.skewed(count), |serial| serial as usize % count.max(1));
    let real = cities.clone().find(is_named).or_else(|| cities.clone().nth(turn));
    let (country, is_roomy) = (country.unwrap_or(home), maker.serial.is_some());
    if let Some(city) = real {
        let [name, region, region_code] = [&city.name, &city.region, &city.region_code].map(CompactString::from);
        return Place { country, city: name, region, region_code, real, is_roomy };
    }
    let land = Address::root(0).named(land.unwrap_or_default());
    let own_region = invented(land.at(stream.below(3) as u64), &["shire", "land", " Coast", " Hills"]);
    let town = land.named(region.unwrap_or(&own_region)).at(maker.serial.unwrap_or(stream.below(3) as u64));
    let endings =
        ["ford", "ton", "field", "haven", "port", "dale", "wick", "bury", "stead", "mouth", " Falls", " Cross"];
    let region_code = Address::root(0).named(&own_region).stream().chars_from("BDFGHJKLPQRVWXZ", 2).into();
    Place { country, city: invented(town, &endings), region: own_region, region_code, real, is_roomy }
}

fn invented(address: Address, endings: &[&str]) -> CompactString {
    let stream = &mut address.stream();
    let starts =
        ["", "North ", "South ", "East ", "West ", "New ", "Old ", "Upper ", "Lower ", "Port ", "Fort ", "Great "];
    [*stream.pick(&starts), *stream.pick(&LANDMARKS), *stream.pick(endings)].into_iter().collect()
}
