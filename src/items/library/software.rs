//! Secrets, settings and the other things that programs store.

use compact_str::{CompactString, format_compact};

use crate::core::value::Value;
use crate::items::Suits::{Code, Text};
use crate::items::{Item, Maker, Privacy};

const BASE_64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789./";

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("password", "What looks like a password's hash; no password matches it", Text, |maker| {
            Value::text(format!("$2b$10${}", maker.stream.chars_from(BASE_64, 53)))
        })
        .called("password|passwd|pwd|pass|passphrase, password hash|digest, pass crypt")
        .personal(),
    Item::new("token", "A random secret, such as an API key", Text, |maker| hexadecimal(maker, 32))
        .called("token|secret|salt|nonce|otp|credential|credentials|challenge|cert|certificate|iv|jwt, session id, auth|authorization code, \
            api|access|secret|private|public|license|session|encryption|signing|idempotency|ssh|hmac|push key, code verifier, ^encrypted|hashed")
        .personal(),
    Item::new("checksum", "A hash or a signature, in hexadecimal", Text, |maker| hexadecimal(maker, 40))
        .called("hash|digest|checksum|signature|sig|fingerprint|sha|md|etag|commit")
        .of_length(&[40, 64]).personal(),
    Item::new("pin", "A short secret number", Code, |maker| maker.code("199999"))
        .called("pin|cvv|cvc, verification|otp|security|access|reset|recovery code")
        .personal(),
    Item::new("uuid", "A UUID, or another opaque id held as text", Text, |maker| Value::Text(uuid(maker)))
        .called("uuid|guid|uid|xid|id")
        .of_length(&[32, 36]),
    Item::new("version", "A release number, as text", Text, |maker| {
            Value::text(format!("{}.{}.{}", maker.stream.between(1, 4), maker.stream.between(0, 12), maker.stream.between(0, 9)))
        })
        .called("version|release|semver"),
    Item::new("identifier", "A name that programs use, such as a setting's key or a queue's", Text, |maker| Value::Text(identifier(maker)))
        .called("key|k|identifier|scope|scopes|group|setting|property|attribute|field|queue|namespace|param|parameter|variable|metric|column|table|context, \
            key|setting|property|attribute|field|queue|namespace|param|parameter|variable|var|metric|column|table name, \
            instance|worker|option|class|function|stream|lock|schema|index|flag|envvar|preference|endpoint|command name, \
            argument|branch|module|package|plugin|bucket|interface|model|repository|process|scope name, service|job|task name?own, \
            prefix|branch|environment|interface|resource|module|bucket|model"),
    Item::new("setting_value", "The value of a setting or an attribute, as text", Text, |maker| {
            maker.label("true, false, auto, default, 1, 30, 100, none, daily, enabled, 0, 3600")
        })
        .called("value|val|v"),
    Item::new("command", "A command line or a script", Text, |maker| {
            let verb = *maker.stream.pick(&["check", "sync", "export", "prune", "report"]);
            Value::text(format!("/usr/local/bin/{verb} --{}", identifier(maker).replace('_', " ")))
        })
        .called("command|commandline|cmd|script, command line")
        .privacy(Privacy::Prose),
    Item::new("cron", "A cron schedule", Text, |maker| maker.label("0 * * * *, 0 0 * * *, */15 * * * *, 30 2 * * 1, 0 9 1 * *"))
        .called("cron|crontab, cron expression|schedule")
        .category(),
    Item::new("cron_field", "One field of a cron schedule", Text, |maker| maker.label("*, 1, */2, 3, 1-5"))
        .called("minute|hour|month?cron, day of week|month?cron, month of year?cron")
        .category(),
    Item::new("code_reference", "The name of a class or a function; an optional one stays empty", Text, |maker| Value::Text(identifier(maker)))
        .called("handler|callback|callable, proxy|handler|job|worker|python|model|backend|processor class, class|module path")
        .nulls(1.0),
    Item::new("algorithm", "A hash or signature algorithm", Text, |maker| maker.label("sha256, sha512, ed25519, rsa, aes256"))
        .called("algorithm|alg|cipher, challenge|hash|signing method")
        .category(),
    Item::new("error", "An error message", Text, |maker| {
            maker.label("connection timed out, permission denied, record not found, invalid input, too many requests, service unavailable")
        })
        .called("error|exception|backtrace, error|failure message|msg|reason|text|details")
        .privacy(Privacy::Prose).nulls(0.8),
    Item::new("document", "Serialised data, as JSON text", Text, |maker| Value::text(document(maker).to_string()))
        .called("json|payload|metadata|meta|settings|config|configuration|options|properties|params|parameters|data|preferences, \
            vars|variables|args|arguments|attributes|headers|fields|extra|yaml|dict|ids")
        .personal(),
];

fn hexadecimal(maker: &mut Maker, usual: usize) -> Value {
    let length = maker.ty.max_length().filter(|max| *max <= 64).unwrap_or(usual);
    Value::text(maker.stream.chars_from("0123456789abcdef", length))
}

fn identifier(maker: &mut Maker) -> CompactString {
    let scopes = [
        "default", "max", "sync", "cache", "report", "mail", "export", "search", "audit", "billing", "upload", "retry",
    ];
    let topics = [
        "mode", "limit", "queue", "policy", "window", "format", "level", "target", "batch", "filter", "source", "rule",
    ];
    format_compact!("{}_{}", maker.stream.pick(&scopes), maker.stream.pick(&topics))
}

pub fn uuid(maker: &mut Maker) -> CompactString {
    let bits = u128::from(maker.stream.bits()) << 64 | u128::from(maker.stream.bits());
    let uuid = uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid();
    // Where the engine has no type for them, frameworks store the 32 digits alone.
    let is_short = maker.ty.max_length().is_some_and(|max| max < uuid::fmt::Hyphenated::LENGTH);
    if is_short { format_compact!("{}", uuid.simple()) } else { format_compact!("{uuid}") }
}

pub fn document(maker: &mut Maker) -> serde_json::Value {
    serde_json::json!({
        "source": maker.stream.pick(&["web", "mobile", "api", "import"]),
        "revision": maker.stream.between(1, 20),
        "enabled": maker.stream.chance(0.7),
    })
}
