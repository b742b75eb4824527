//! The web and networks. Hosts and addresses are those reserved for documentation.

use compact_str::{CompactString, format_compact};

use super::prose::topic;
use crate::core::value::Value;
use crate::items::Suits::{Code, Text};
use crate::items::{Cue, Item, Maker};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("image_url", "The address of a picture", Text, |maker| Value::text(format!("https://cdn.example.com/{}.jpg", maker.masked("xxxxxxxxxx"))))
        .called("avatar|image|photo|logo|picture|thumbnail|icon, avatar|image|photo|logo|picture|thumbnail|icon url|uri|path")
        .personal().nulls(0.3),
    Item::new("url", "A web address", Text, |maker| Value::text(format!("https://www.example.com/{}", slug(maker))))
        .called("url|uri|uris|link|website|homepage|href|referrer|referer|endpoint|issuer|repository|documentation, home page, redirect to")
        .matching("https://www.example.com/a").reads(&[Cue::Title]).personal(),
    Item::new("host", "A host or domain name", Text, host)
        .called("host|hostname|domain|server|fqdn, host|domain|server name, origin|destination?network")
        .personal(),
    Item::new("ip_address", "An IP address", Text, |maker| Value::Text(ip_address(maker)))
        .called("ip|ipv, ip|remote|client|host|start|end address|addr, address|addr?network")
        .personal(),
    Item::new("subnet", "A network, in CIDR notation", Text, |maker| Value::Text(maker.masked("2001:db8:xxxx:xxxx::/64")))
        .called("subnet|cidr, subnet|network prefix")
        .personal(),
    // The leading 02 marks an address that no maker has assigned.
    Item::new("mac_address", "A hardware address", Text, |maker| Value::Text(maker.masked("02:xx:xx:xx:xx:xx")))
        .called("mac|hwaddr, mac|hardware address|addr")
        .personal(),
    Item::new("port", "A TCP port", Code, |maker| maker.label("443, 80, 8080, 22, 5432, 3306, 8443, 6379"))
        .called("port, port number")
        .between(1, 65_535),
    Item::new("user_agent", "A browser's User-Agent header", Text, |maker| {
            let system = *maker.stream.pick(&["Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10.15", "X11; Linux x86_64"]);
            Value::text(format!("Mozilla/5.0 ({system}) Gecko/20100101 Firefox/{}.0", maker.stream.between(120, 140)))
        })
        .called("user agent")
        .personal(),
    Item::new("slug", "The row's title as part of a URL", Text, |maker| Value::Text(slug(maker)))
        .called("slug|permalink|subdomain")
        .reads(&[Cue::Title]),
    Item::new("http_method", "An HTTP method", Text, |maker| maker.label("GET, POST, PUT, DELETE, PATCH"))
        .called("http|request method|verb")
        .category(),
    Item::new("http_status", "An HTTP status code", Code, |maker| maker.label("200, 200, 201, 204, 302, 404, 400, 401, 403, 500"))
        .called("http|response status|code, http|response status code")
        .between(100, 599),
];

pub fn slug(maker: &mut Maker) -> CompactString {
    match maker.cue(Cue::Title).map(slug_of).filter(|slug| !slug.is_empty()) {
        Some(slug) => slug,
        None => slug_of(&topic(maker)),
    }
}

pub fn slug_of(text: &str) -> CompactString {
    let ascii = deunicode::deunicode(text).to_ascii_lowercase().replace('\'', "");
    let words = ascii.split(|symbol: char| !symbol.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").into()
}

fn host(maker: &mut Maker) -> Value {
    let service =
        *maker.stream.pick(&["app", "api", "mail", "db", "cache", "edge", "auth", "files", "worker", "proxy"]);
    Value::text(format!("{service}-{}.example.com", maker.stream.between(1, 99)))
}

pub fn ip_address(maker: &mut Maker) -> CompactString {
    format_compact!("{}.{}", maker.stream.pick(&["192.0.2", "198.51.100", "203.0.113"]), maker.stream.between(1, 254))
}
