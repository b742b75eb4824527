//! Real password hashes, so that seeded users can log in.

use argon2::{Argon2, PasswordHasher};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bcrypt::Version;
use serde::{Deserialize, Serialize};
use sha2::Digest;

use crate::core::random::Address;
use crate::schema::names::among;
use crate::schema::{Schema, Table};

const BCRYPT_COST: u32 = 10;
/// Django takes any count, and raises it at the first login.
const PBKDF2_ROUNDS: u32 = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hashing {
    Bcrypt,
    Bcrypt2a,
    Bcrypt2y,
    Argon2,
    Django,
    DjangoArgon2,
    DjangoBcrypt,
    DjangoBcryptSha256,
    Spring,
    Werkzeug,
}

/// What older applications keep in 40 characters, beside a column for the salt.
pub fn salted_sha1(password: &str, salt: &str) -> String {
    let digest = |text: &str| hex::encode(sha1::Sha1::digest(text));
    digest(&format!("{salt}{}", digest(password)))
}

impl Hashing {
    pub const NAMES: [(&str, Self); 14] = [
        ("bcrypt", Self::Bcrypt),
        ("bcrypt-2a", Self::Bcrypt2a),
        ("bcrypt-2y", Self::Bcrypt2y),
        ("argon2", Self::Argon2),
        ("argon2id", Self::Argon2),
        ("django", Self::Django),
        ("pbkdf2", Self::Django),
        ("django-argon2", Self::DjangoArgon2),
        ("django-bcrypt", Self::DjangoBcrypt),
        ("django-bcrypt-sha256", Self::DjangoBcryptSha256),
        ("laravel", Self::Bcrypt2y),
        ("rails", Self::Bcrypt2a),
        ("spring", Self::Spring),
        ("werkzeug", Self::Werkzeug),
    ];

    /// A framework that names the scheme in each hash also reads its other schemes.
    pub fn of(hash: &str) -> Option<Self> {
        let starts = [
            ("$2b$", Self::Bcrypt),
            ("$2a$", Self::Bcrypt2a),
            ("$2y$", Self::Bcrypt2y),
            ("$argon2", Self::Argon2),
            ("pbkdf2_sha", Self::Django),
            ("scrypt$", Self::Django),
            ("bcrypt$", Self::DjangoBcrypt),
            ("bcrypt_sha256$", Self::DjangoBcryptSha256),
            ("{bcrypt}", Self::Spring),
            ("{argon2", Self::Spring),
            ("{pbkdf2", Self::Spring),
            ("{scrypt", Self::Spring),
            ("{noop}", Self::Spring),
            ("pbkdf2:", Self::Werkzeug),
            ("scrypt:", Self::Werkzeug),
            ("argon2$", Self::DjangoArgon2),
        ];
        starts.into_iter().find(|(start, _)| hash.starts_with(start)).map(|(_, hashing)| hashing)
    }

    /// What the framework that made the table expects, going by the tables and columns that it always has.
    pub fn of_framework(schema: &Schema, table: &Table) -> Self {
        let has_columns = |names: &str| names.split(' ').all(|name| table.column(name).is_some());
        let has_table = |names: &str| schema.tables.iter().any(|table| among(&table.name.name.to_lowercase(), names));
        let is_laravels = |table: &Table| {
            table.is_migration_table() && table.column("batch").is_some() && table.column("migration").is_some()
        };
        match () {
            () if has_columns("is_superuser last_login") || has_table("django_migrations") => Self::Django,
            () if has_columns("remember_token") && !has_table("schema_migrations") => Self::Bcrypt2y,
            () if has_table("doctrine_migration_versions") || schema.tables.iter().any(is_laravels) => Self::Bcrypt2y,
            () if has_columns("username enabled") && has_table("authorities group_authorities") => Self::Spring,
            () if has_columns("password_hash") && has_table("alembic_version") => Self::Werkzeug,
            () => Self::Bcrypt,
        }
    }

    /// The salt follows from `place`, so that runs repeat.
    pub fn hash(self, password: &str, place: &str) -> Result<String, String> {
        let salt = format!("{:016x}", Address::root(0).named(place).bits());
        let bcrypt = |version| {
            let parts =
                bcrypt::hash_with_salt(password, BCRYPT_COST, std::array::from_fn(|place| salt.as_bytes()[place]));
            parts.map(|parts| parts.format_for_version(version)).map_err(|error| error.to_string())
        };
        let pbkdf2 =
            || pbkdf2::pbkdf2_hmac_array::<sha2::Sha256, 32>(password.as_bytes(), salt.as_bytes(), PBKDF2_ROUNDS);
        match self {
            Self::Bcrypt => bcrypt(Version::TwoB),
            Self::Bcrypt2a => bcrypt(Version::TwoA),
            Self::Bcrypt2y => bcrypt(Version::TwoY),
            Self::Argon2 => {
                let hash = Argon2::default().hash_password_with_salt(password.as_bytes(), salt.as_bytes());
                hash.map(|hash| hash.to_string()).map_err(|error| error.to_string())
            }
            Self::DjangoArgon2 => Self::Argon2.hash(password, place).map(|hash| format!("argon2{hash}")),
            Self::DjangoBcrypt => bcrypt(Version::TwoB).map(|hash| format!("bcrypt${hash}")),
            Self::DjangoBcryptSha256 => {
                let digest = hex::encode(sha2::Sha256::digest(password));
                Self::Bcrypt.hash(&digest, place).map(|hash| format!("bcrypt_sha256${hash}"))
            }
            Self::Spring => bcrypt(Version::TwoA).map(|hash| format!("{{bcrypt}}{hash}")),
            Self::Django => Ok(format!("pbkdf2_sha256${PBKDF2_ROUNDS}${salt}${}", STANDARD.encode(pbkdf2()))),
            Self::Werkzeug => Ok(format!("pbkdf2:sha256:{PBKDF2_ROUNDS}${salt}${}", hex::encode(pbkdf2()))),
        }
    }
}
