//! A server's address once its parameters have been read.

use std::fmt;
use std::net::IpAddr;

use crate::core::error::{Error, Result};
use crate::db::location::parameters::{Meaning, Names, Parameter};
use crate::schema::names::squashed;

/// The names that PostgreSQL's and MySQL's drivers share.
pub const COMMON: Names = &[
    (Meaning::Host, "host hostname server"),
    (Meaning::Port, "port"),
    (Meaning::Socket, "socket unixsocket unixsock socketpath localsocket"),
    (Meaning::Database, "dbname database db"),
    (Meaning::User, "user username"),
    (Meaning::Password, "password passwd"),
    (Meaning::TlsMode, "sslmode"),
    (Meaning::TlsFlag, "ssl tls usessl requiressl"),
    (Meaning::VerifyCertificate, "verifyservercertificate sslverifycert"),
    (Meaning::VerifyHostName, "sslaccept sslverify sslverifyidentity sslverifyservercert sslcheckhostname"),
    (Meaning::RootCertificate, "sslrootcert sslca serversslcert"),
    (Meaning::ClientCertificate, "sslcert"),
    (Meaning::ClientKey, "sslkey"),
];

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tls {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// It has no `Debug`, since it holds a password.
#[derive(Clone, Default)]
pub struct Server {
    /// A name, an address, or a socket's path.
    pub host: Option<String>,
    /// Where to connect in the place of `host`, which then only names the certificate.
    pub host_address: Option<IpAddr>,
    pub port: Option<u16>,
    pub database: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
    /// The only schemas that a run may touch; all of them if there is none.
    pub schemas: Vec<String>,
    pub startup_options: Vec<String>,
    /// A condition in SQL that the server must meet, and the parameter that asks for it.
    pub role_test: Option<(&'static str, Parameter)>,
    pub tls_mode: Option<Tls>,
    /// What flags such as `ssl=true` demand.
    pub least_tls: Option<Tls>,
    pub root_certificate: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub tls_server_name: Option<String>,
}

impl Server {
    /// Takes a parameter that both engines read alike.
    pub fn set(&mut self, meaning: Meaning, parameter: &Parameter) -> Result<()> {
        let (text, unreadable) = (parameter.text(), || parameter.refused("whose value cannot be read"));
        let own = Some(text.to_owned());
        match meaning {
            Meaning::Host | Meaning::HostAddress | Meaning::Port if text.contains(',') => {
                return Err(Error::usage("the address names several hosts. Name the one host to use"));
            }
            Meaning::Host => self.host = own,
            Meaning::Socket => self.host = Some(socket(text.trim_matches(['(', ')'])).ok_or_else(unreadable)?),
            Meaning::HostAddress => self.host_address = Some(text.parse().map_err(|_| unreadable())?),
            Meaning::Port => self.port = Some(text.parse().map_err(|_| unreadable())?),
            Meaning::Database => self.database = own,
            Meaning::User => self.user = own,
            Meaning::Password => self.password = own,
            Meaning::RootCertificate => self.root_certificate = own,
            Meaning::ClientCertificate => self.client_certificate = own,
            Meaning::ClientKey => self.client_key = own,
            Meaning::TlsServerName => self.tls_server_name = own,
            Meaning::TlsMode | Meaning::TlsFlag => match parameter.flag() {
                Some(is_on) => self.demand(is_on, Tls::Require),
                None => {
                    let mode = tls_mode(text).ok_or_else(|| {
                        parameter.refused("which must be disable, prefer, require, verify-ca or verify-full")
                    })?;
                    self.demand(mode >= Tls::Require, mode);
                    self.tls_mode = Some(mode);
                }
            },
            Meaning::VerifyCertificate => self.demand(parameter.flag().ok_or_else(unreadable)?, Tls::VerifyCa),
            Meaning::VerifyHostName => match &*squashed(text) {
                "strict" => self.demand(true, Tls::VerifyFull),
                "acceptinvalidcerts" => {}
                _ => self.demand(parameter.flag().ok_or_else(unreadable)?, Tls::VerifyFull),
            },
            _ => return Err(parameter.refused("which this engine does not take")),
        }
        Ok(())
    }

    pub fn demand(&mut self, is_on: bool, tls: Tls) {
        self.least_tls = self.least_tls.max(is_on.then_some(tls));
    }

    /// Settles what the parameters mean together.
    pub fn completed(mut self) -> Result<Self> {
        // Prisma's `sslcert` is the server's root, and a client's certificate is of no use without its key.
        if self.client_key.is_none() && self.root_certificate.is_none() {
            self.root_certificate = self.client_certificate.take();
        }
        if self.tls_mode.is_some_and(|mode| mode < Tls::Require) && self.least_tls >= Some(Tls::Require) {
            return Err(Error::usage("the address both asks for TLS and does without it. Keep one sslmode"));
        }
        Ok(self)
    }

    /// Naming a certificate asks for it to be used, unless the mode says that TLS is optional.
    pub fn tls(&self) -> Tls {
        let by_files = [(&self.root_certificate, Tls::VerifyCa), (&self.client_certificate, Tls::Require)];
        let by_files = by_files.into_iter().find_map(|(file, tls)| file.as_ref().map(|_| tls));
        match self.tls_mode {
            Some(optional @ (Tls::Disable | Tls::Prefer)) => optional,
            mode => mode.max(self.least_tls).max(by_files).unwrap_or(Tls::Prefer),
        }
    }

    /// A tunnel has another machine's name for its `host`, and this one's address.
    pub fn is_remote(&self) -> bool {
        let is_local = |host: &str| match host.parse::<IpAddr>() {
            Ok(address) => address.is_loopback(),
            Err(_) => host.starts_with('/') || host.eq_ignore_ascii_case("localhost"),
        };
        self.host_address.is_some_and(|address| !address.is_loopback()) || !self.host.as_deref().is_none_or(is_local)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let host = self.host_address.map(|address| address.to_string()).or(self.host.clone()).unwrap_or_default();
        let host = if host.contains(':') { format!("[{host}]") } else { host.replace('/', "%2F") };
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        let database = self.database.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
        let schemas =
            if self.schemas.is_empty() { String::new() } else { format!("?schema={}", self.schemas.join(",")) };
        write!(out, "{host}{port}{database}{schemas}")
    }
}

fn socket(path: &str) -> Option<String> {
    std::path::absolute(path).ok()?.into_os_string().into_string().ok()
}

fn tls_mode(text: &str) -> Option<Tls> {
    Some(match &*squashed(text) {
        "disable" | "disabled" | "allow" => Tls::Disable,
        "prefer" | "preferred" => Tls::Prefer,
        "require" | "required" | "noverify" | "skipverify" | "trust" => Tls::Require,
        "verifyca" => Tls::VerifyCa,
        "verifyfull" | "verifyidentity" => Tls::VerifyFull,
        _ => return None,
    })
}
