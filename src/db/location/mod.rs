//! Where a database is, in any of the spellings that frameworks use. A location prints without its password.

mod file;
pub(super) mod parameters;
pub(super) mod server;
mod syntax;

use std::fmt;
use std::path::Path;

pub(super) use self::file::File;
use self::server::Server;
pub(super) use self::syntax::Given;
use crate::core::error::{Error, Result};
use crate::db::{mysql, postgres};
use crate::dialect::Engine;
use crate::schema::names::among;

const FORMS: &str = "A database is a postgres://, mysql:// or sqlite: URL, or a path to an SQLite file";
const SCHEMES: [(Engine, &str); 3] = [
    (Engine::Postgres, "postgres postgresql postgis pgsql psql timescale timescalegis"),
    (Engine::MySql, "mysql mysql2 mariadb trilogy mysqlgis mysql-connector"),
    (Engine::Sqlite, "sqlite sqlite3 spatialite file"),
];

#[derive(Clone)]
pub struct Location {
    pub engine: Engine,
    pub(super) place: Place,
    /// What was ignored, or read in a way that the user may not expect.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Place {
    Server(Box<Server>),
    File(File),
}

/// Looks an environment variable up.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Location {
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_in(text, &|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn parse_in(text: &str, environment: Environment) -> Result<Self> {
        let jdbc = text.split_at_checked(5).filter(|(start, _)| start.eq_ignore_ascii_case("jdbc:"));
        let (scheme, rest) = jdbc.map_or(text, |(_, rest)| rest).split_once(':').unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        // SQLAlchemy names its driver after a plus. `+srv` is no driver: it asks for a DNS lookup.
        let (name, driver) = scheme.split_once('+').unwrap_or((&scheme, ""));
        let engine = SCHEMES.iter().find(|(_, names)| among(name, names) && driver != "srv").map(|(engine, _)| *engine);
        let mut warnings = Vec::new();
        let (engine, given) = match engine {
            Some(Engine::Sqlite) => {
                let file = File::from_url(name, rest, &mut warnings)?;
                return Ok(Self { engine: Engine::Sqlite, place: Place::File(file), warnings });
            }
            Some(engine) => (engine, syntax::url(engine, rest, jdbc.is_some() || !driver.is_empty())?),
            None if syntax::has_keywords(text) => (Engine::Postgres, syntax::keywords(text)?),
            // Anything that may hold a password is never taken for a path, which messages would print.
            None if jdbc.is_some() || syntax::names_a_server(text) => {
                return Err(Error::usage(format!("unknown kind of URL. {FORMS}")));
            }
            None => return Ok(Self { engine: Engine::Sqlite, place: Place::File(File::at(text)?), warnings }),
        };
        let server = match engine {
            Engine::Postgres => postgres::address::server(&given, jdbc.is_some(), environment, &mut warnings)?,
            Engine::MySql | Engine::Sqlite => mysql::address::server(&given, &mut warnings)?,
        };
        Ok(Self { engine, place: Place::Server(Box::new(server)), warnings })
    }

    pub fn path(&self) -> Option<&Path> {
        if let Place::File(file) = &self.place { Some(&file.path) } else { None }
    }

    /// Whether the address, or the environment that completes it, names another machine.
    pub fn is_remote(&self) -> bool {
        matches!(&self.place, Place::Server(server) if server.is_remote())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Place::File(file) => file.path.display().fmt(out),
            Place::Server(server) => {
                write!(out, "{}://{server}", if self.engine == Engine::Postgres { "postgres" } else { "mysql" })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::server::Tls;
    use super::*;

    fn parse(text: &str) -> Result<Location> {
        Location::parse_in(text, &|_| None)
    }

    fn server(text: &str) -> Server {
        match parse(text).unwrap_or_else(|error| panic!("{text}: {error}")).place {
            Place::Server(server) => *server,
            Place::File(_) => panic!("{text} is taken for a file"),
        }
    }

    #[test]
    fn no_spelling_shows_the_password() {
        for text in [
            "postgres://me:hunter2@db:5432/app?password=hunter2",
            "postgres://me:12/hunter2@db/app",
            "postgres://me:#hunter2@db/app",
            "postgres://me:?hunter2@db/app",
            "postgres://me:hunter2/app",
            "postgres://db/app?password=a&hunter2",
            "postgres:me:hunter2@db/app",
            "postgress://me:hunter2@db/app",
            "me:hunter2@db/app",
            "host=db password=hunter2",
            "host=db password=a hunter2",
            "Server=db;Uid=me;Pwd=hunter2",
            "jdbc:mysql://db/app;password=hunter2",
        ] {
            let shown = parse(text).map_or_else(|error| error.to_string(), |at| format!("{at} {:?}", at.warnings));
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }

    #[test]
    fn only_another_machine_is_remote() {
        for remote in [
            "postgres://db.example.com/app",
            "mysql://192.0.2.1/app",
            "postgres://localhost/app?hostaddr=192.0.2.1",
            "postgres:///app?host=/run/pg&hostaddr=192.0.2.1",
            "host=db.example.com dbname=app",
            "postgres://db.example.com/app?hostaddr=127.0.0.1",
        ] {
            assert!(parse(remote).unwrap().is_remote(), "{remote}");
        }
        for local in [
            "postgres://localhost/app",
            "mysql://[::1]/app",
            "postgres://x/app?host=/run/pg",
            "mysql://db/app?unix_socket=/run/mysqld.sock",
            "app.db",
        ] {
            assert!(!parse(local).unwrap().is_remote(), "{local}");
        }
        let environment = |name: &str| (name == "PGHOSTADDR").then(|| "192.0.2.1".into());
        assert!(Location::parse_in("postgres://localhost/app", &environment).unwrap().is_remote());
    }

    #[test]
    fn each_spelling_of_a_demand_for_tls_is_honoured() {
        for (text, tls) in [
            ("postgres://db/app?ssl=true", Tls::Require),
            ("postgres://db/app?requiressl=1", Tls::Require),
            ("postgresql+asyncpg://db/app?ssl=verify-full", Tls::VerifyFull),
            ("jdbc:postgresql://db/app?ssl=true", Tls::VerifyFull),
            ("jdbc:postgresql://db/app?ssl=true&sslmode=require", Tls::Require),
            ("postgres://db/app?sslmode=require&sslrootcert=ca.pem", Tls::VerifyCa),
            ("postgres://db/app?sslrootcert=system", Tls::VerifyFull),
            ("postgres://db/app?sslaccept=strict", Tls::VerifyFull),
            ("host=db sslmode = 'verify-ca'", Tls::VerifyCa),
            ("mysql://db/app?useSSL=true&requireSSL=true", Tls::Require),
            ("mysql://db/app?useSSL=true&verifyServerCertificate=true", Tls::VerifyCa),
            ("mysql2://db/app?ssl_mode=VERIFY_IDENTITY", Tls::VerifyFull),
            ("mysql+pymysql://db/app?ssl_ca=ca.pem", Tls::VerifyCa),
            ("mysql://db/app?tls=skip-verify", Tls::Require),
            ("mysql://db/app?ssl-mode=disabled", Tls::Disable),
            ("jdbc:mysql://db/app?useSSL=false", Tls::Prefer),
        ] {
            assert_eq!(server(text).tls(), tls, "{text}");
        }
    }

    #[test]
    fn what_cannot_be_honoured_is_refused() {
        for text in [
            "postgres://db/app?sslmod=require",
            "postgres://db/app?slmode=require",
            "postgres://db/app?sslmode=requir",
            "postgres://db/app?schma=app",
            "postgres://db/app?schema=",
            "postgres://db/app?hots=other",
            "postgres://db/app?channel_binding=require",
            "postgres://db/app?gssencmode=require",
            "postgres://db/app?sslcrl=revoked.pem",
            "postgres://db/app?ssl=true&sslmode=disable",
            "postgres://db/app?sslmode=require&sslmode=disable",
            "postgres://db/app?sslrootcert=system&sslmode=require",
            "postgres://db/app?service=missing",
            "postgres://db/app?schema=a&currentSchema=b",
            "postgres://one,two/app",
            "postgres://db/app#?sslmode=require",
            "postgres://db/app&sslmode=require",
            "mysql://db/app?database=other",
            "mysql://db/app?read_default_file=my.cnf",
            "mysql://db/app?ssl={\"rejectUnauthorized\":true}",
            "mysql+srv://db/app",
            "jdbc:mysql:replication://one,two/app",
            "jdbc:oracle:thin",
            "sqlite:app.db?mode=memory",
            "Host=db;Database=app",
            "root@tcp(db)/app",
            "localhost:5432/app",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn harmless_parameters_pass_and_unknown_ones_are_named() {
        for text in [
            "postgres://db/app?connection_limit=5&pgbouncer=true&connect_timeout=3&channel_binding=prefer",
            "postgres://db/app?ApplicationName=x&pool=5&encoding=unicode&socket_timeout=1&gssencmode=disable",
            "mysql://db/app?charset=latin1&serverTimezone=UTC&allowPublicKeyRetrieval=true&schema=public",
            "file:dev.db?connection_limit=1&cache=shared",
        ] {
            assert_eq!(parse(text).unwrap().warnings, [""; 0], "{text}");
        }
        assert!(parse("postgres://db/app?flavour=mint").unwrap().warnings[0].contains("flavour"));
    }

    #[test]
    fn destinations_are_read_as_their_drivers_read_them() {
        let shown = |text| parse(text).unwrap().to_string();
        assert_eq!(shown("jdbc:postgresql:app"), "postgres://localhost/app");
        assert_eq!(shown("postgres://a:1/b?host=c&port=2&dbname=d"), "postgres://c:2/d");
        assert_eq!(shown(r"host=db port=1 dbname='my \'app'"), "postgres://db:1/my 'app");
        assert_eq!(shown("sqlite:////data/app.db"), "/data/app.db");
        assert_eq!(shown("file://localhost/data/app.db"), "/data/app.db");
        assert_eq!(shown("year=2020/app.db"), "year=2020/app.db");
        assert_eq!(server("postgres://me@%2Frun%2Fpg/app").host.as_deref(), Some("/run/pg"));
        assert_eq!(server("postgres://db/app?password=a+b").password.as_deref(), Some("a+b"));
        assert_eq!(server("jdbc:postgresql://db/app?password=a+b").password.as_deref(), Some("a b"));
        assert_eq!(server("postgres://db/app?schema=App").schemas, ["App"]);
        assert_eq!(server("postgres://db/app?options=-c+search_path%3DApp,%22B%22").schemas, ["app", "B"]);
    }
}
