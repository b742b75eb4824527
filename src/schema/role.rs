//! What a table is for, as far as its name and keys tell.

use super::names::{among, squashed, subject, words};
use super::{Schema, Table, TableId};

/// Tables that migration tools and frameworks fill themselves, with case and punctuation removed.
const MIGRATION_TABLES: &str = "arinternalmetadata databasechangelog databasechangeloglock alembicversion flywayschemahistory \
    djangocontenttype authpermission sequelizemeta efmigrationshistory migrationhistory goosedbversion dbversion \
    schemaversion schemaversions schemainfo schemacompatversion appliedschemadeltas appliedmoduleschemas \
    knexmigrationslock doctrinemigrationversions migrationversions typeormmetadata phinxlog atlasschemarevisions \
    schemamigrationsdirty gorpmigrations pgmigrations kyselymigrationlock refineryschemahistory";

/// No migration tool has a column with one of these words, so such a table is about moving something else.
const BUSINESS_WORDS: &str =
    "email mailbox phone address token password secret customer account member employee patient";

const QUEUES: &str = "job outbox queue webhookdelivery periodictask";

/// Things that every business shares, and that say nothing about a person.
const VOCABULARIES: &str = "genre country city state province region territory continent language locale currency \
    timezone status type kind category role priority severity level unit color colour size format method \
    frequency gender rating tier";

impl Table {
    /// A migration table or a framework's own table, which an application cannot start with made-up rows in.
    pub fn is_migration_table(&self) -> bool {
        let is_migrations = subject(&self.name.name).last().is_some_and(|word| word == "migration");
        let is_business =
            || self.columns.iter().flat_map(|own| words(&own.name)).any(|word| among(&word, BUSINESS_WORDS));
        among(&squashed(&self.name.name), MIGRATION_TABLES)
            || (is_migrations && self.foreign_keys.iter().all(|key| key.is_inferred) && !is_business())
    }

    /// A table whose rows a worker would pick up and run.
    pub fn is_queue(&self) -> bool {
        const WORK: &str =
            "attempt attempts retry retries payload handler args arguments queue locked run worker class";
        let name = subject(&self.name.name);
        let holds_work = self.columns.iter().flat_map(|column| words(&column.name)).any(|word| among(&word, WORK));
        let is_outbox = name.iter().any(|word| word == "outbox");
        is_outbox || (holds_work && (name.iter().any(|word| among(word, QUEUES)) || among(&name.concat(), QUEUES)))
    }
}

impl Schema {
    pub fn with_lookups(&self, lookups: impl IntoIterator<Item = TableId>) -> Self {
        let mut tables = self.tables.to_vec();
        lookups.into_iter().for_each(|id| tables[id].is_lookup = true);
        self.with_tables(tables)
    }

    /// A recognised vocabulary that other tables refer to, and that refers only to its like.
    pub fn is_vocabulary(&self, id: TableId) -> bool {
        self.is_vocabulary_within(id, 4)
    }

    fn is_vocabulary_within(&self, id: TableId, depth: u8) -> bool {
        let table = &self.tables[id];
        let mut parents = table.foreign_keys.iter().map(|key| key.parent).filter(|parent| *parent != id);
        (table.is_lookup || subject(&table.name.name).last().is_some_and(|word| among(word, VOCABULARIES)))
            && self.referrers(id).any(|(child, _)| child != id)
            && parents.all(|parent| depth > 0 && self.is_vocabulary_within(parent, depth - 1))
    }
}
