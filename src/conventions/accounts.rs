//! The users that an application lets log in: hashes in its format, few administrators, and no pending tokens.

use super::{Guesser, plain_name};
use crate::core::error::{Error, Result};
use crate::core::random::Address;
use crate::core::value::Value;
use crate::items::{self, Hashing};
use crate::profile::{Line, Node, quoted, quoted_key};
use crate::schema::names::{among, subject, words};
use crate::schema::{ColumnId, Schema, Table, TableId, Type};
use crate::solve::static_domain;

const PASSWORDS: &str = "password encrypted_password password_digest password_hash hashed_password";
const EMAILS: &str = "email email_address mail";
const USERNAMES: &str = "username user_name login";
const POWERS: &str = "is_superuser is_staff is_admin admin is_super_admin superuser";
const ACTIVE: &str = "is_active active enabled is_enabled";
const INACTIVE: &str = "is_sso_user is_anonymous must_change_passwd disabled is_disabled";
const CONFIRMED: &str = "confirmed_at email_confirmed_at email_verified_at email_verified";
/// They are set only while something is pending or wrong.
const PENDING: &str = "reset_password_token reset_password_sent_at confirmation_token unconfirmed_email unlock_token locked_at \
    remember_token remember_created_at invitation_token two_factor_secret two_factor_recovery_codes two_factor_confirmed_at \
    recovery_token email_change email_change_token_new email_change_token_current phone_change phone_change_token \
    reauthentication_token banned_until";

const NIL_UUID: &str = "00000000-0000-0000-0000-000000000000";

/// A table of users.
pub struct Account<'a> {
    pub id: TableId,
    table: &'a Table,
    password: Option<ColumnId>,
    hashing: Hashing,
}

/// The one that most tables refer to comes first.
pub fn accounts(schema: &Schema) -> Vec<Account<'_>> {
    let mut found: Vec<_> = (0..schema.tables.len()).filter_map(|id| Account::of(schema, id)).collect();
    found.sort_by_key(|own| {
        (own.password.is_none(), std::cmp::Reverse(schema.referrers(own.id).count()), own.table.name.name.len())
    });
    found
}

fn named(table: &Table, names: &str) -> Vec<ColumnId> {
    let is_named = |own: &ColumnId| table.columns[*own].generated.is_none() && among(&plain_name(table, *own), names);
    (0..table.columns.len()).filter(is_named).collect()
}

impl<'a> Account<'a> {
    fn of(schema: &'a Schema, id: TableId) -> Option<Self> {
        let table = &schema.tables[id];
        let password = named(table, PASSWORDS).into_iter().find(|own| table.columns[*own].ty.is_text());
        let has_name = !named(table, EMAILS).is_empty() || !named(table, USERNAMES).is_empty();
        let is_users = subject(&table.name.name)
            .last()
            .is_some_and(|word| word.ends_with("user") || among(word, "account member customer admin"));
        // Auth.js keeps no password.
        let is_recognised = (password.is_some() && (is_users || !named(table, EMAILS).is_empty()))
            || (is_users && !named(table, "email_verified").is_empty());
        let is_devises =
            password.is_some_and(|own| among(&plain_name(table, own), "encrypted_password password_digest"));
        let hashing = if is_devises { Hashing::Bcrypt2a } else { Hashing::of_framework(schema, table) };
        (has_name && is_recognised && !table.is_foreign).then_some(Self { id, table, password, hashing })
    }

    /// Supabase's, whose server fails on a NULL where it expects a text.
    fn is_supabase(&self) -> bool {
        ["aud", "instance_id", "email_confirmed_at"].iter().all(|name| self.table.column(name).is_some())
    }

    pub fn has_password(&self) -> bool {
        self.password.is_some()
    }

    /// The `fixed` line for one account that is active and confirmed, and has every power.
    pub fn login(&self, email: &str, password: &str, now: &Value) -> Result<Node> {
        let (table, line) = (self.table, Line::of("--login"));
        let salt = named(table, "salt")
            .pop()
            .filter(|_| self.password.is_some_and(|own| table.columns[own].ty.max_length() == Some(40)));
        let own_salt = format!("{:016x}", Address::root(0).named(email).bits());
        let hash = match salt {
            Some(_) => Ok(items::salted_sha1(password, &own_salt)),
            None => self.hashing.hash(password, email),
        };
        let hash = hash.map_err(|cause| line.error(format_args!("cannot hash the password: {cause}")))?;
        if let Some(own) = self
            .password
            .map(|own| &table.columns[own])
            .filter(|own| own.ty.max_length().is_some_and(|most| most < hash.len()))
        {
            return Err(Error::usage(format!(
                "--login: {}.{} is too short for any hash that seedbed writes",
                table.name, own.name
            )));
        }
        let flags = |names: &str, flag: bool| {
            named(table, names).into_iter().filter(|own| is_flag(table, *own)).map(move |own| (own, flag.to_string()))
        };
        let texts =
            |columns: Vec<ColumnId>, text: &str| Vec::from_iter(columns.into_iter().map(|own| (own, quoted(text))));
        let (confirmed, times): (Vec<_>, Vec<_>) =
            named(table, CONFIRMED).into_iter().partition(|own| table.columns[*own].ty == Type::Bool);
        let lists_admin = |own: &ColumnId| {
            static_domain(table, *own, 0)
                .listed
                .into_iter()
                .flatten()
                .find(|own| among(&own.to_string().to_lowercase(), "admin administrator"))
        };
        let roles = named(table, "role user_role")
            .into_iter()
            .filter_map(|own| Some((own, quoted(&lists_admin(&own)?.to_string()))));
        let cells = [
            roles.collect(),
            texts(named(table, EMAILS), email),
            texts(named(table, USERNAMES), email),
            texts(self.password.into_iter().collect(), &hash),
            texts(salt.into_iter().collect(), &own_salt),
            texts(times.into_iter().filter(|own| !table.columns[*own].ty.is_number()).collect(), &now.to_string()),
            confirmed
                .into_iter()
                .map(|own| (own, "true".into()))
                .chain(flags(POWERS, true))
                .chain(flags(ACTIVE, true))
                .collect(),
            flags(INACTIVE, false).collect(),
        ];
        let cell =
            |(column, value): (ColumnId, String)| format!("{} = {value}", quoted_key(&table.columns[column].name));
        Node::parse(
            "fixed",
            &format!("[{{ {} }}]", cells.concat().into_iter().map(cell).collect::<Vec<_>>().join(", ")),
            &line,
        )
    }

    /// The columns that would keep the account of [`Self::login`] out, unless they are NULL.
    pub fn barring_columns(&self) -> Vec<ColumnId> {
        let barring = named(
            self.table,
            "auth_source_id deleted_at discarded_at suspended_at banned_at disabled_at deactivated_at",
        );
        barring.into_iter().filter(|own| self.table.columns[*own].nullable).collect()
    }
}

fn is_flag(table: &Table, column: ColumnId) -> bool {
    table.columns[column].ty == Type::Bool || table.columns[column].ty.is_whole_number()
}

pub(super) fn guess(guesser: &mut Guesser, id: TableId) {
    let Some(account) = Account::of(guesser.schema, id) else { return };
    let (table, reason) = (account.table, "these are the application's users");
    let mut lines: Vec<(ColumnId, String, Vec<Value>)> = Vec::new();
    let pattern = match account.hashing {
        Hashing::Django => Some(r"pbkdf2_sha256\$870000\$[A-Za-z0-9]{22}\$[A-Za-z0-9]{42}A="),
        Hashing::Bcrypt2a => Some(r"\$2a\$10\$[A-Za-z0-9]{21}e[A-Za-z0-9]{30}e"),
        Hashing::Bcrypt2y => Some(r"\$2y\$10\$[A-Za-z0-9]{21}e[A-Za-z0-9]{30}e"),
        _ => None,
    };
    let sample = Value::text("x".repeat(if account.hashing == Hashing::Django { 88 } else { 60 }));
    lines.extend(
        account.password.zip(pattern).map(|(own, pattern)| (own, format!("pattern = '{pattern}'"), vec![sample])),
    );
    let flags = |names: &str| named(table, names).into_iter().filter(|own| is_flag(table, *own)).collect::<Vec<_>>();
    let either = vec![Value::Int(0), Value::Int(1)];
    let powers = flags(POWERS);
    for own in powers.iter().copied() {
        // A superuser is also staff.
        let settings = match powers.first().filter(|first| **first != own) {
            Some(first) => format!("expr = {}", quoted(&guesser.sql_name(id, *first))),
            None => "values = { 0 = 19, 1 = 1 }".into(),
        };
        lines.push((own, settings, either.clone()));
    }
    lines.extend(flags(INACTIVE).into_iter().map(|own| (own, "value = 0".into(), vec![Value::Int(0)])));
    let is_second_factor =
        |own: &ColumnId| words(&table.columns[*own].name).first().is_some_and(|word| among(word, "twofa otp totp mfa"));
    let (switches, secrets): (Vec<_>, Vec<_>) =
        (0..table.columns.len()).filter(is_second_factor).partition(|own| table.columns[*own].ty == Type::Bool);
    lines.extend(switches.into_iter().map(|own| (own, "value = 0".into(), vec![Value::Int(0)])));
    for own in named(table, PENDING).into_iter().chain(secrets) {
        let is_empty = table.columns[own].ty.is_text() && (account.is_supabase() || !table.columns[own].nullable);
        lines.push(if is_empty {
            (own, "value = ''".into(), vec![Value::text("")])
        } else {
            (own, "nulls = 1".into(), vec![Value::Null])
        });
    }
    for (names, text) in
        [("aud role", "authenticated"), ("instance_id", NIL_UUID)].into_iter().filter(|_| account.is_supabase())
    {
        lines.extend(
            named(table, names).into_iter().map(|own| (own, format!("value = '{text}'"), vec![Value::text(text)])),
        );
    }
    for (column, settings, samples) in lines {
        // A unique key takes any number of NULLs, and a partial one is there to leave out the usual value.
        let is_in_whole_key = table
            .keys
            .iter()
            .any(|key| key.columns().contains(&column) && (key.filter.is_none() || !key.nulls_distinct));
        let suits_keys =
            !is_in_whole_key || (settings == "nulls = 1" && table.keys.iter().all(|key| key.nulls_distinct));
        if suits_keys && guesser.is_open_beside_keys(id, column, &samples) {
            guesser.state(id, column, &settings, reason);
        }
    }
}
