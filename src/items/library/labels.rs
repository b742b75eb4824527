//! Small vocabularies and flags.

use crate::core::value::Value;
use crate::items::Suits::{Code, Flag, Number, Text};
use crate::items::{Cue, Item};

#[rustfmt::skip]
pub static ITEMS: &[Item] = &[
    Item::new("status", "The state that something is in, as a word", Text, |maker| {
            maker.label("active, pending, completed, draft, approved, archived, paused, rejected, expired, scheduled, failed, closed")
        })
        .called("status|state|stage|phase|outcome|membership, status|state|stage name|label")
        .category(),
    Item::new("kind", "A type, a class or a mode, as a word", Text, |maker| {
            maker.label("standard, basic, premium, custom, internal, external, trial, legacy, manual, automatic, shared, temporary")
        })
        .called("type|kind|class|mode|tier|plan|level|format|method|strategy|rule|policy|protocol|visibility|scheme|os|architecture, \
            type|kind|tier|plan|level name|label")
        .category(),
    Item::new("tag", "A tag or a keyword", Text, |maker| {
            maker.label("news, featured, howto, urgent, travel, design, research, review, ideas, archive, events, tips")
        })
        .called("tag|tags|keyword|keywords|term|phrase, tag|keyword|label name|title")
        .gives(Cue::Title).category(),
    Item::new("genre", "A genre of music", Text, |maker| {
            maker.label("Rock, Pop, Jazz, Classical, Electronic, Folk, Blues, Hip Hop, Soul, Reggae, Country, Soundtrack")
        })
        .called("genre, genre name")
        .category(),
    Item::new("role", "A user's role", Text, |maker| {
            maker.label("member, viewer, editor, admin, owner, guest, moderator, billing, support, auditor, analyst, developer")
        })
        .called("role|permission, role name")
        .category(),
    Item::new("priority", "A priority, as a word", Text, |maker| maker.label("normal, low, high, urgent"))
        .called("priority|severity, priority|severity name")
        .category(),
    Item::new("action", "What was done, as a verb", Text, |maker| maker.label("update, create, view, delete, login, export, approve"))
        .called("action|event|operation|op|verb")
        .category(),
    Item::new("source", "The channel or provider that something came through", Text, |maker| maker.label("web, mobile, email, api, partner, import"))
        .called("source|channel|provider|origin|platform|medium")
        .category(),
    Item::new("language", "The name of a language", Text, |maker| {
            maker.label("English, Spanish, French, German, Portuguese, Italian, Japanese, Mandarin, Dutch, Polish, Arabic, Hindi")
        })
        .called("language name")
        .category(),
    Item::new("locale", "A language code", Text, |maker| match maker.locale() {
            own if own.home().is_some() && maker.serial.is_none() => Value::text(&own.name[..2]),
            _ => maker.label("en, es, fr, de, pt, it, ja, zh, nl, pl, ar, hi"),
        })
        .called("locale|language|lang|languages, language|lang|locale code")
        .category(),
    Item::new("code", "A short code or number that names something", Code, |maker| {
            if maker.ty.is_number() { maker.whole(1, 9999) } else { Value::Text(maker.masked("AAA999")) }
        })
        .called("code|abbreviation|symbol|number|no"),
    Item::new("numbered_state", "A status, a type or a level, as a small number", Number, |maker| Value::Int(*maker.stream.pick_skewed(&[1, 0, 2, 3])))
        .called("status|state|states|type|types|kind|class|role|priority|severity|level|mode|visibility|flags|store|source|scope|format|action|method|reason"),
    Item::new("usually_true", "A flag that is mostly on, such as active", Flag, |maker| Value::Bool(maker.stream.chance(0.85)))
        .called("active|enabled|visible|verified|published|available|valid|confirmed|approved|editable|notifications, is active|enabled|visible"),
    Item::new("usually_false", "A flag that is mostly off, such as deleted", Flag, |maker| Value::Bool(maker.stream.chance(0.08)))
        .called("deleted|del|archived|disabled|locked|hidden|banned|blocked|admin|discontinued|expired|revoked|muted|suspended|yanked, \
            obsolete|deprecated|cancelled|canceled|failed|failure|anonymous|deactivated|confidential|private|guest|bot|spam, \
            default|only|draft|ended|custom|system|template|temp|temporary|paused|sensitive|exceeded|hide|test, \
            ^skip|hide|force|exclude|disable|ignore|override, is deleted|archived|admin"),
    Item::new("flag", "Any other yes or no", Flag, |maker| Value::Bool(maker.stream.chance(0.4)))
        .called("^is|has|can|allow|should|use|show|enable, flag|unread|read|display|public|required"),
];
