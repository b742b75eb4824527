//! What a connection parameter means. One that is, or nearly spells, a demand for TLS or a destination is never dropped.

use crate::core::error::{Error, Result};
use crate::schema::names::{among, squashed};

/// An unknown name with one of these in it is refused.
const TELLING: [&str; 13] = [
    "ssl",
    "tls",
    "cert",
    "encrypt",
    "secure",
    "keystore",
    "truststore",
    "host",
    "socket",
    "schema",
    "searchpath",
    "database",
    "dbname",
];
/// Pools, timeouts and character sets, which every engine's drivers have. seedbed uses one connection, in UTF-8.
const HARMLESS: &str = "connectionlimit pool poolsize pooltimeout poolrecycle poolpreping maxoverflow checkouttimeout \
    idletimeout reapingfrequency maxconnections minconnections maxidleconnectionlifetime maxconnectionlifetime timeout \
    connecttimeout sockettimeout logintimeout readtimeout writetimeout tcpkeepalive tcpnodelay charset encoding \
    clientencoding characterencoding collation timezone preparedstatements statementlimit statementcachesize \
    statementcachecapacity advisorylocks reconnect autocommit connmaxage connhealthchecks atomicrequests sslsni";

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// None without an equals sign.
    pub value: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Host,
    HostAddress,
    Port,
    Socket,
    Database,
    User,
    Password,
    /// One schema, by its exact name.
    Schema,
    SearchPath,
    Service,
    StartupOptions,
    /// Whether the server must be a primary or a standby.
    ServerRole,
    TlsMode,
    /// `true` asks for TLS.
    TlsFlag,
    VerifyCertificate,
    VerifyHostName,
    RootCertificate,
    ClientCertificate,
    ClientKey,
    TlsServerName,
    /// SQLite's `mode`.
    OpenMode,
    Harmless,
    /// Cannot be honoured, unless its value is one of these, which ask for nothing.
    Unsupported(&'static str),
}

/// Each meaning with its names, in lower case and without punctuation.
pub type Names = &'static [(Meaning, &'static str)];

impl Parameter {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: Some(value.into()) }
    }

    /// A name alone is a flag that is on.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or("true")
    }

    pub fn flag(&self) -> Option<bool> {
        let word = squashed(self.text());
        [true, false]
            .into_iter()
            .zip(["true 1 yes on", "false 0 no off"])
            .find(|(_, words)| among(&word, words))
            .map(|(flag, _)| flag)
    }

    /// The value is never shown, as it may be part of a password.
    pub fn refused(&self, reason: impl std::fmt::Display) -> Error {
        Error::usage(format!("the address has the parameter {}, {reason}", self.name))
    }

    /// None for a parameter that changes nothing. An unknown one adds a warning.
    pub fn meaning(&self, tables: &[Names], warnings: &mut Vec<String>) -> Result<Option<Meaning>> {
        let name = squashed(&self.name);
        let known = || tables.iter().copied().flatten().chain(&[(Meaning::Harmless, HARMLESS)]);
        match known().find(|(_, names)| among(&name, names)).map(|(meaning, _)| *meaning) {
            Some(Meaning::Harmless) => return Ok(None),
            // An unset variable in a script must not widen the run to every schema.
            Some(Meaning::Schema | Meaning::SearchPath | Meaning::Service) if self.text().is_empty() => {
                return Err(self.refused("which is empty. Give it a value or remove it"));
            }
            Some(_) if self.text().is_empty() => return Ok(None),
            Some(Meaning::Unsupported(inert)) if among(&squashed(self.text()), inert) => return Ok(None),
            Some(Meaning::Unsupported(_)) => return Err(self.unsupported()),
            Some(meaning) => return Ok(Some(meaning)),
            None => {}
        }
        let demands = known().filter(|(meaning, _)| *meaning != Meaning::Harmless);
        let is_near = |known: &&str| strsim::osa_distance(known, &name) <= if known.len() < 7 { 1 } else { 2 };
        if let Some(meant) = demands.flat_map(|(_, names)| names.split_whitespace()).find(is_near) {
            return Err(self.refused(format_args!("which is not known. Did you mean {meant}? Correct it or remove it")));
        }
        if TELLING.iter().any(|word| name.contains(word)) {
            return Err(self.unsupported());
        }
        warnings.push(match self.value {
            Some(_) => format!("the address has the parameter {}, which is not known and is ignored", self.name),
            None => "the address has a parameter without a value, which is ignored".into(),
        });
        Ok(None)
    }

    fn unsupported(&self) -> Error {
        self.refused(
            "which asks for a kind of security or a destination that seedbed cannot give. Remove it to go on without \
             that; sslmode=verify-full makes sure of the server's identity",
        )
    }
}
