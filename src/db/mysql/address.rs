//! The connection parameters of MySQL's and MariaDB's connectors, Prisma, Rails and SQLAlchemy.

use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};

use crate::core::error::Result;
use crate::db::location::Given;
use crate::db::location::parameters::{Meaning, Names};
use crate::db::location::server::{COMMON, Server, Tls};

const NAMES: Names = &[
    (Meaning::Schema, "schema currentschema"),
    (Meaning::TlsServerName, "tlssniservername"),
    (Meaning::Unsupported("tcp"), "protocol"),
    (Meaning::Unsupported("false 0 off no"), "readonly dnssrv"),
    (
        Meaning::Unsupported(""),
        "readdefaultfile readdefaultgroup defaultfile defaultgroup defaultsfile optionfiles loginpath pipe namedpipe \
         sslcapath sslcrl sslcipher sslidentity tlsversion enabledtlsprotocols cloudsqlinstance",
    ),
    (
        Meaning::Harmless,
        "useunicode charactersetresults connectioncollation servertimezone connectiontimezone uselegacydatetimecode \
         usejdbccomplianttimezoneshift zerodatetimebehavior allowpublickeyretrieval autoreconnect allowmultiqueries \
         multistatements multiplestatements rewritebatchedstatements cacheprepstmts prepstmtcachesize \
         prepstmtcachesqllimit useserverprepstmts createdatabaseifnotexist useinformationschema databaseterm \
         nullcatalogmeanscurrent nulldatabasemeanscurrent tinyint1isbit parsetime loc interpolateparams compress \
         localinfile maxallowedpacket sqlmode strict binaryprefix authplugin trustservercertificate ssldisabled \
         sslpassword datestrings supportbignumbers schemadump databasetasks serverversion",
    ),
];

pub fn server(given: &Given, warnings: &mut Vec<String>) -> Result<Server> {
    let mut server = Server::default();
    for parameter in given.base.iter().chain(&given.query) {
        let is_other_database = server.database.as_ref().is_some_and(|name| name != parameter.text());
        match parameter.meaning(&[COMMON, NAMES], warnings)? {
            None => {}
            // Prisma's template has it, and its MySQL driver ignores it.
            Some(Meaning::Schema) if parameter.text() == "public" => {}
            // Drivers differ in which of the two they take.
            Some(Meaning::Schema | Meaning::Database) if is_other_database => {
                return Err(parameter.refused("which names another database than its path does. Keep one"));
            }
            Some(Meaning::Schema) => server.set(Meaning::Database, parameter)?,
            Some(meaning) => server.set(meaning, parameter)?,
        }
    }
    server.completed()
}

/// The character set is always utf8mb4, whatever the application's own connections use.
pub fn options(server: &Server) -> MySqlConnectOptions {
    type Setter = fn(MySqlConnectOptions, &str) -> MySqlConnectOptions;
    let settings: [(&Option<String>, Setter); 8] = [
        (&server.host, |options, host| if host.starts_with('/') { options.socket(host) } else { options.host(host) }),
        (&server.database, MySqlConnectOptions::database),
        (&server.user, MySqlConnectOptions::username),
        (&server.password, MySqlConnectOptions::password),
        (&server.root_certificate, |options, file| options.ssl_ca(file)),
        (&server.client_certificate, |options, file| options.ssl_client_cert(file)),
        (&server.client_key, |options, file| options.ssl_client_key(file)),
        (&server.tls_server_name, MySqlConnectOptions::tls_sni_servername),
    ];
    let options = MySqlConnectOptions::new().port(server.port.unwrap_or(3306)).ssl_mode(match server.tls() {
        Tls::Disable => MySqlSslMode::Disabled,
        Tls::Prefer => MySqlSslMode::Preferred,
        Tls::Require => MySqlSslMode::Required,
        Tls::VerifyCa => MySqlSslMode::VerifyCa,
        Tls::VerifyFull => MySqlSslMode::VerifyIdentity,
    });
    settings.into_iter().fold(options, |options, (value, set)| value.as_deref().into_iter().fold(options, set))
}
