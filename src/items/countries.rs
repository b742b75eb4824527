//! Real cities with their regions and countries, so that the parts of an address agree.
//!
//! Phone numbers are in the ranges that North America, Britain, Germany, France, Australia, Ireland and Sweden reserve
//! for fiction. Elsewhere the local number starts with 0, as hardly any real one does.

use std::sync::OnceLock;

use super::locale::List;

#[derive(Debug)]
pub struct Country {
    /// The usual name, the two- and three-letter codes, then other spellings.
    pub names: &'static [&'static str],
    pub dialling_code: u16,
    /// What follows a city's part of a phone number.
    pub line: &'static str,
    listed: &'static str,
    cities: OnceLock<List<City>>,
}

/// Written as `name/region/region code/postcode/phone`, where `#` is a digit and `?` a letter.
#[derive(Debug)]
pub struct City {
    pub name: String,
    pub region: String,
    pub region_code: String,
    pub postcode: String,
    pub phone: String,
}

impl From<&str> for City {
    fn from(entry: &str) -> Self {
        let mut parts = entry.split('/');
        let [name, region, region_code, postcode, phone] = [(); 5].map(|()| parts.next().unwrap_or_default().into());
        Self { name, region, region_code, postcode, phone }
    }
}

impl Country {
    pub fn cities(&self) -> &[City] {
        self.cities.get_or_init(|| self.listed.to_owned().into())
    }
}

const fn country(
    names: &'static [&'static str],
    dialling_code: u16,
    line: &'static str,
    listed: &'static str,
) -> Country {
    Country { names, dialling_code, line, listed, cities: OnceLock::new() }
}

#[rustfmt::skip]
pub static COUNTRIES: [Country; 28] = [
    country(&["United States", "US", "USA", "United States of America"], 1, " 555 01##",
        "New York/New York/NY/100##/212, Los Angeles/California/CA/900##/213, Chicago/Illinois/IL/606##/312,
         Houston/Texas/TX/770##/713, Phoenix/Arizona/AZ/850##/602, Philadelphia/Pennsylvania/PA/191##/215,
         San Diego/California/CA/921##/619, Austin/Texas/TX/787##/512, Seattle/Washington/WA/981##/206,
         Denver/Colorado/CO/802##/303, Boston/Massachusetts/MA/021##/617, Atlanta/Georgia/GA/303##/404,
         Miami/Florida/FL/331##/305, Portland/Oregon/OR/972##/503, Minneapolis/Minnesota/MN/554##/612,
         Nashville/Tennessee/TN/372##/615, Columbus/Ohio/OH/432##/614, Detroit/Michigan/MI/482##/313,
         Raleigh/North Carolina/NC/276##/919, Madison/Wisconsin/WI/537##/608, Salt Lake City/Utah/UT/841##/801,
         Baltimore/Maryland/MD/212##/410, New Orleans/Louisiana/LA/701##/504, Boise/Idaho/ID/837##/208"),
    country(&["United Kingdom", "GB", "GBR", "UK", "England"], 44, " 0###",
        "London/England/ENG/N# #??/20 7946, Manchester/England/ENG/M# #??/161 496,
         Bristol/England/ENG/BS# #??/117 496, Leeds/England/ENG/LS# #??/113 496, Glasgow/Scotland/SCT/G# #??/141 496,
         Cardiff/Wales/WLS/CF1# #??/29 2018"),
    country(&["Canada", "CA", "CAN"], 1, " 555 01##",
        "Toronto/Ontario/ON/M#? #?#/416, Vancouver/British Columbia/BC/V#? #?#/604, Montreal/Quebec/QC/H#? #?#/514,
         Calgary/Alberta/AB/T#? #?#/403, Halifax/Nova Scotia/NS/B#? #?#/902"),
    country(&["Germany", "DE", "DEU", "Deutschland"], 49, "##",
        "Berlin/Berlin/BE/10###/30 23125#, Hamburg/Hamburg/HH/20###/40 66969#, Munich/Bavaria/BY/80###/89 99998#,
         Frankfurt/Hesse/HE/60###/69 90009#, Leipzig/Saxony/SN/04###/171 39200"),
    country(&["France", "FR", "FRA"], 33, " ## ##",
        "Paris/Ile-de-France/IDF/7501#/1 99 00, Toulouse/Occitanie/OCC/310##/5 36 49,
         Rennes/Brittany/BRE/350##/2 61 91, Lille/Hauts-de-France/HDF/590##/3 53 01"),
    country(&["Brazil", "BR", "BRA", "Brasil"], 55, " 0### ####",
        "São Paulo/São Paulo/SP/01###-###/11, Rio de Janeiro/Rio de Janeiro/RJ/20###-###/21,
         Salvador/Bahia/BA/40###-###/71, Curitiba/Paraná/PR/80###-###/41"),
    country(&["Australia", "AU", "AUS"], 61, " 5550 ####",
        "Sydney/New South Wales/NSW/20##/2, Melbourne/Victoria/VIC/30##/3, Brisbane/Queensland/QLD/40##/7"),
    country(&["India", "IN", "IND"], 91, " 0### ####",
        "Mumbai/Maharashtra/MH/4000##/22, Bengaluru/Karnataka/KA/5600##/80, Chennai/Tamil Nadu/TN/6000##/44"),
    country(&["Spain", "ES", "ESP"], 34, " 0## ####",
        "Madrid/Madrid/MD/280##/91, Barcelona/Catalonia/CT/080##/93, Seville/Andalusia/AN/410##/95"),
    country(&["Italy", "IT", "ITA"], 39, " 0## ####",
        "Rome/Lazio/RM/001##/06, Milan/Lombardy/MI/201##/02, Turin/Piedmont/TO/101##/011"),
    country(&["Japan", "JP", "JPN", "日本"], 81, " 0## ####",
        "Tokyo/Tokyo/13/10#-####/3, Osaka/Osaka/27/53#-####/6, Sapporo/Hokkaido/01/060-####/11"),
    country(&["Mexico", "MX", "MEX"], 52, " 0## ####",
        "Guadalajara/Jalisco/JAL/44###/33, Monterrey/Nuevo León/NLE/64###/81, Puebla/Puebla/PUE/72###/222"),
    country(&["Netherlands", "NL", "NLD"], 31, " 0## ####",
        "Amsterdam/North Holland/NH/10## ??/20, Rotterdam/South Holland/ZH/30## ??/10"),
    country(&["Sweden", "SE", "SWE"], 46, " ##",
        "Stockholm/Stockholm/AB/11# ##/8 465 004, Malmö/Skåne/M/21# ##/40 628 04"),
    country(&["Poland", "PL", "POL"], 48, " 0## ####",
        "Warsaw/Masovia/MZ/00-###/22, Kraków/Lesser Poland/MA/30-###/12"),
    country(&["Portugal", "PT", "PRT"], 351, " 0## ####",
        "Lisbon/Lisbon/11/1###-###/21, Porto/Porto/13/4###-###/22"),
    country(&["Ireland", "IE", "IRL"], 353, " 91# ####",
        "Dublin/Leinster/L/D0# ?#?#/20, Cork/Munster/M/T12 ?#?#/20"),
    country(&["Switzerland", "CH", "CHE"], 41, " 0## ####",
        "Zurich/Zurich/ZH/80##/44, Geneva/Geneva/GE/12##/22"),
    country(&["Austria", "AT", "AUT"], 43, " 0## ####",
        "Vienna/Vienna/9/1##0/1, Graz/Styria/6/80##/316"),
    country(&["Belgium", "BE", "BEL"], 32, " 0## ####",
        "Brussels/Brussels/BRU/10##/2, Ghent/Flanders/VLG/90##/9"),
    country(&["Denmark", "DK", "DNK"], 45, " 00 ## ##",
        "Copenhagen/Capital Region/84/1###/33, Aarhus/Central Denmark/82/8###/86"),
    country(&["Norway", "NO", "NOR"], 47, " 00 ## ##",
        "Oslo/Oslo/03/0###/22, Bergen/Vestland/46/50##/55"),
    country(&["Finland", "FI", "FIN"], 358, " 0## ####",
        "Helsinki/Uusimaa/18/00##0/9, Tampere/Pirkanmaa/11/33##0/3"),
    country(&["Argentina", "AR", "ARG"], 54, " 0## ####",
        "Buenos Aires/Buenos Aires/C/1###/11, Rosario/Santa Fe/S/2###/341"),
    country(&["China", "CN", "CHN", "中国"], 86, " 0### ####",
        "Shanghai/Shanghai/SH/200###/21, Chengdu/Sichuan/SC/610###/28"),
    country(&["South Africa", "ZA", "ZAF"], 27, " 0## ####",
        "Cape Town/Western Cape/WC/80##/21, Johannesburg/Gauteng/GP/20##/11"),
    country(&["New Zealand", "NZ", "NZL"], 64, " 0## ####",
        "Auckland/Auckland/AUK/10##/9, Wellington/Wellington/WGN/60##/4"),
    country(&["Saudi Arabia", "SA", "SAU", "السعودية"], 966, " 0## ####",
        "Riyadh/Riyadh/01/12###/11, Jeddah/Makkah/02/23###/12"),
];
