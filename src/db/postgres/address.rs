//! The connection parameters of libpq, JDBC, Prisma, Rails and SQLAlchemy, with libpq's service file and environment.

use std::path::PathBuf;

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::Url;

use crate::core::error::{Error, Result};
use crate::db::location::parameters::{Meaning, Names, Parameter};
use crate::db::location::server::{COMMON, Server, Tls};
use crate::db::location::{Environment, Given};
use crate::schema::names::squashed;

const NAMES: Names = &[
    (Meaning::HostAddress, "hostaddr"),
    (Meaning::Schema, "schema"),
    (Meaning::SearchPath, "searchpath currentschema schemasearchpath"),
    (Meaning::Service, "service"),
    (Meaning::StartupOptions, "options"),
    (Meaning::ServerRole, "targetsessionattrs targetservertype"),
    (Meaning::Unsupported("disable prefer allow"), "channelbinding gssencmode"),
    (Meaning::Unsupported("tlsv1 tlsv11 tlsv12"), "sslminprotocolversion"),
    (Meaning::Unsupported("tlsv13"), "sslmaxprotocolversion"),
    (Meaning::Unsupported("postgres"), "sslnegotiation"),
    (Meaning::Unsupported("allow"), "sslcertmode"),
    (Meaning::Unsupported("orgpostgresqlsslnonvalidatingfactory orgpostgresqlssllibpqfactory"), "sslfactory"),
    (Meaning::Unsupported("false 0 off no"), "replication readonly"),
    (Meaning::Unsupported(""), "sslcrl sslcrldir sslidentity requirepeer requireauth servicefile cloudsqlinstance"),
    (
        Meaning::Harmless,
        "applicationname fallbackapplicationname keepalives keepalivesidle keepalivesinterval keepalivescount \
         tcpusertimeout sslcompression sslpassword krbsrvname gsslib gssdelegation loadbalancehosts hostrecheckseconds \
         minprotocolversion maxprotocolversion pgbouncer supa uselibpqcompat statementtimeout locktimeout minmessages \
         preparethreshold preparedstatementcachesize preparedstatementcachequeries rewritebatchedinserts stringtype \
         defaultrowfetchsize binarytransfer autosave preferquerymode loggerlevel assumeminserverversion poolmaxconns \
         schemadump schemacachepath databasetasks",
    ),
];
const VARIABLES: [(&str, &str); 20] = [
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGPORT", "port"),
    ("PGDATABASE", "dbname"),
    ("PGUSER", "user"),
    ("PGOPTIONS", "options"),
    ("PGSSLMODE", "sslmode"),
    ("PGREQUIRESSL", "requiressl"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLKEY", "sslkey"),
    ("PGSSLCRL", "sslcrl"),
    ("PGSSLCRLDIR", "sslcrldir"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
    ("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGGSSENCMODE", "gssencmode"),
    ("PGREQUIREPEER", "requirepeer"),
    ("PGREQUIREAUTH", "require_auth"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
];
/// As `sslrootcert`, it stands for the operating system's roots.
const SYSTEM_ROOTS: &str = "system";

/// As in libpq, the address comes before the service that it names, and that before the environment.
pub fn server(given: &Given, is_jdbc: bool, environment: Environment, warnings: &mut Vec<String>) -> Result<Server> {
    let mut parameters = [&given.base[..], &given.query].concat();
    let named = parameters.iter().rfind(|parameter| parameter.name == "service").map(|service| service.text().into());
    let service = named.or_else(|| environment("PGSERVICE")).map(|name| service(&name, environment)).transpose()?;
    let variables = VARIABLES.iter().filter_map(|(variable, name)| Some(Parameter::new(*name, environment(variable)?)));
    for default in service.into_iter().flatten().chain(variables) {
        if parameters.iter().all(|parameter| squashed(&parameter.name) != squashed(&default.name)) {
            parameters.insert(0, default);
        }
    }
    let mut server = Server::default();
    for parameter in &parameters {
        let setting = parameter.name.strip_prefix("options[").and_then(|name| name.strip_suffix(']'));
        let as_option = |name| format!("-c {name}={}", parameter.text().replace('\\', r"\\").replace(' ', r"\ "));
        let parameter = &setting.map_or(parameter.clone(), |name| Parameter::new("options", as_option(name)));
        match parameter.meaning(&[COMMON, NAMES], warnings)? {
            None | Some(Meaning::Service) => {}
            Some(Meaning::Schema) => confine(&mut server, vec![parameter.text().into()])?,
            Some(Meaning::SearchPath) => confine(&mut server, search_path(parameter.text()))?,
            Some(Meaning::StartupOptions) => {
                let spaced = parameter.text().replace(r"\ ", "\0");
                let paths = spaced.split(' ').filter_map(|word| word.split_once('='));
                for (_, path) in paths.filter(|(name, _)| squashed(name).ends_with("searchpath")) {
                    confine(&mut server, search_path(&path.replace('\0', " ")))?;
                }
                // The driver adds those of the environment by itself.
                let is_own = environment("PGOPTIONS").as_deref() != Some(parameter.text());
                server.startup_options.extend(is_own.then(|| parameter.text().into()));
            }
            Some(Meaning::ServerRole) => server.role_test = role_test(parameter)?.map(|test| (test, parameter.clone())),
            Some(meaning) => server.set(meaning, parameter)?,
        }
    }
    // JDBC's `ssl=true` verifies the server, unless a mode or a factory says otherwise.
    let is_bare = server.tls_mode.is_none() && parameters.iter().all(|parameter| parameter.name != "sslfactory");
    server.demand(is_jdbc && is_bare && server.least_tls.is_some(), Tls::VerifyFull);
    if server.root_certificate.as_deref() == Some(SYSTEM_ROOTS) {
        if server.tls_mode.is_some_and(|mode| mode < Tls::VerifyFull) {
            return Err(Error::usage(
                "sslrootcert=system needs sslmode=verify-full, as anyone can get such a certificate",
            ));
        }
        server.demand(true, Tls::VerifyFull);
    }
    // Certificates that the environment names are for whichever servers want them.
    let is_file = |parameter: &Parameter| matches!(&*squashed(&parameter.name), "sslrootcert" | "sslca" | "sslcert");
    if server.tls_mode.or(server.least_tls).is_none() && !given.query.iter().any(is_file) {
        server.tls_mode = Some(Tls::Prefer);
    }
    server.completed()
}

fn confine(server: &mut Server, schemas: Vec<String>) -> Result<()> {
    if !server.schemas.is_empty() && server.schemas.first() != schemas.first() {
        return Err(Error::usage("the address names two different schemas. Keep one"));
    }
    server.schemas = schemas;
    Ok(())
}

fn search_path(text: &str) -> Vec<String> {
    let name = |name: &str| match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => name.to_ascii_lowercase(),
    };
    text.split(',').map(|part| name(part.trim().trim_matches('\''))).filter(|name| !name.is_empty()).collect()
}

fn role_test(parameter: &Parameter) -> Result<Option<&'static str>> {
    Ok(Some(match &*squashed(parameter.text()) {
        "any" | "preferstandby" | "prefersecondary" | "preferslave" | "preferprimary" => return Ok(None),
        "primary" | "master" => "NOT pg_is_in_recovery()",
        "standby" | "secondary" | "slave" => "pg_is_in_recovery()",
        "readwrite" => "NOT current_setting('transaction_read_only')::bool",
        "readonly" => "current_setting('transaction_read_only')::bool",
        _ => return Err(parameter.refused("which must be any, primary, standby, read-write or read-only")),
    }))
}

/// The section of this name in the user's service file, or else in the system's.
fn service(name: &str, environment: Environment) -> Result<Vec<Parameter>> {
    let own = environment("PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| Some(PathBuf::from(environment("HOME")?).join(".pg_service.conf")));
    let system = environment("PGSYSCONFDIR").map(|folder| PathBuf::from(folder).join("pg_service.conf"));
    for text in own.into_iter().chain(system).filter_map(|path| std::fs::read_to_string(path).ok()) {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        if lines.any(|line| line == format!("[{name}]")) {
            let pairs = lines.take_while(|line| !line.starts_with('[')).map(|line| line.split_once('='));
            let parameters = pairs.map(|pair| pair.map(|(name, value)| Parameter::new(name.trim(), value.trim())));
            return parameters
                .collect::<Option<_>>()
                .ok_or_else(|| Error::usage(format!("the service {name} has a line that is not name=value")));
        }
    }
    Err(Error::usage(format!(
        "the service {name} is not in ~/.pg_service.conf, nor in the file that PGSERVICEFILE names"
    )))
}

/// They go through a URL, since only then does the driver look the password up in `.pgpass`.
pub fn options(server: &Server) -> sqlx::Result<PgConnectOptions> {
    let (tls, address) = (server.tls(), server.host_address.map(|address| address.to_string()));
    let mode = ["disable", "prefer", "require", "verify-ca", "verify-full"][tls as usize];
    // The driver would take a socket, even its default one, before `hostaddr`.
    let host = server.host.clone().filter(|host| address.is_none() || !host.starts_with('/')).or(address.clone());
    let parameters = [
        ("host", host),
        ("hostaddr", address),
        ("port", server.port.map(|port| port.to_string())),
        ("dbname", server.database.clone()),
        ("user", server.user.clone()),
        ("password", server.password.clone()),
        ("sslmode", Some(mode.into())),
        ("sslrootcert", server.root_certificate.clone()),
        ("sslcert", server.client_certificate.clone()),
        ("sslkey", server.client_key.clone()),
        ("options", Some(server.startup_options.join(" ")).filter(|options| !options.is_empty())),
    ];
    let parameters = parameters.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let url = Url::parse_with_params("postgres://", parameters).map_err(sqlx::Error::config)?;
    // PgBouncer refuses `extra_float_digits` as a start-up parameter.
    let options = PgConnectOptions::from_url(&url)?.extra_float_digits(None).application_name("seedbed");
    let has_system_roots = server.root_certificate.as_deref() == Some(SYSTEM_ROOTS);
    Ok(if has_system_roots { options.ssl_root_cert_from_pem(Vec::new()) } else { options })
}
