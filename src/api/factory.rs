//! Factories for Rust tests. The factory has a thread of its own, and hands its statements to the caller's task.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::mpsc;

use serde_json::Value as Json;
use tokio::sync::mpsc as task;

use crate::commands::STACK_BYTES;
use crate::commands::factory::{FactoryOptions, open};
use crate::core::error::{Error, Result};
use crate::core::progress::Unwatched;
use crate::db::caller::{Connection, Outcome, StatementRunner};
use crate::dialect::bound::{Placeholders, Statement};
use crate::factory::{self, Caller, MOST_ROWS, RowTree};

type Job = Box<dyn FnOnce(&mut factory::Factory) + Send>;

/// Makes valid rows, with the parents that they need, inside the caller's own transaction.
///
/// Values are a JSON object. A column takes a value, a foreign key an existing key or an object for a new parent, and
/// a child table a count or a list of objects.
#[derive(Debug)]
pub struct Factory {
    /// Calls take turns.
    jobs: mpsc::Sender<Job>,
}

/// The options of a [`Factory`].
#[derive(Clone)]
#[must_use]
pub struct FactoryBuilder(FactoryOptions);

/// A row as it is stored. It dereferences to the driver's row.
#[derive(Debug)]
pub struct Record<R> {
    row: R,
    children: Vec<(String, Vec<Record<R>>)>,
}

enum Event<T> {
    Run(Vec<Statement>),
    Done(Result<T>),
}

/// The factory's end of one call.
struct Relay<T> {
    events: task::UnboundedSender<Event<T>>,
    outcomes: mpsc::Receiver<Outcome>,
}

impl FactoryBuilder {
    /// Makes one factory's rows repeatable on the same day.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.rows.seed = Some(seed);
        self
    }

    /// Follows this profile, instead of any `seedbed.toml` in the current folder.
    pub fn profile(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.read.profile = Some(path.into());
        self
    }

    /// Learns from another database or a model file, as `--from` does.
    pub fn source(mut self, source: impl Into<String>) -> Self {
        self.0.source = Some(source.into());
        self
    }

    /// Lets the profile run the commands that it names.
    pub fn allow_commands(mut self) -> Self {
        self.0.read.allows_commands = true;
        self
    }

    /// Reads the schema. It blocks, and may be called from an async test.
    pub fn open(self) -> Result<Factory, Error> {
        let ((jobs, queue), (opened, outcome)) = (mpsc::channel::<Job>(), mpsc::channel());
        let work = move || match open(&self.0, &Unwatched) {
            Ok(mut factory) => {
                _ = opened.send(Ok(()));
                queue.into_iter().for_each(|job| job(&mut factory));
            }
            Err(error) => _ = opened.send(Err(error)),
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
        thread.map_err(|error| Error::fatal(format!("cannot start a thread: {error}")))?;
        outcome.recv().map_err(|_| gone())?.map(|()| Factory { jobs })
    }
}

impl Factory {
    /// As `Factory::builder(url).open()`.
    pub fn open(url: impl Into<String>) -> Result<Self, Error> {
        Self::builder(url).open()
    }

    /// `url` is a database URL, or a path to an SQLite file.
    pub fn builder(url: impl Into<String>) -> FactoryBuilder {
        let mut options = FactoryOptions { address: url.into(), ..FactoryOptions::default() };
        options.read.profile = crate::commands::usual_profile();
        FactoryBuilder(options)
    }

    /// Inserts one row. After an error nothing of it is left, and the transaction goes on.
    pub async fn make<C: Connection>(
        &self,
        connection: &mut C,
        table: &str,
        values: Json,
    ) -> Result<Record<C::Row>, Error> {
        self.make_many(connection, table, 1, |_| values.clone()).await?.pop().ok_or_else(gone)
    }

    /// Inserts `count` rows. `values` is given each one's number, from 1.
    pub async fn make_many<C: Connection>(
        &self,
        connection: &mut C,
        table: &str,
        count: usize,
        values: impl FnMut(usize) -> Json,
    ) -> Result<Vec<Record<C::Row>>, Error> {
        let (table, values) = (table.to_owned(), Vec::from_iter((1..=count.min(MOST_ROWS + 1)).map(values)));
        let (made, mut rows) =
            self.call(connection, move |factory, caller| factory.make(caller, &table, &values)).await?;
        made.into_iter().map(|tree| Record::of(tree, &mut rows)).collect()
    }

    /// Returns a row without writing it. The connection is only read, for lookups and for parents that are named.
    pub async fn build<C: Connection>(&self, connection: &mut C, table: &str, values: Json) -> Result<Json, Error> {
        let table = table.to_owned();
        let built = self.call(connection, move |factory, caller| factory.build(Some(caller), &table, &values)).await?;
        Ok(built.0.into_json())
    }

    /// Also returns every row that the statements gave.
    async fn call<C: Connection, T: Send + 'static>(
        &self,
        connection: &mut C,
        work: impl FnOnce(&mut factory::Factory, Caller) -> Result<T> + Send + 'static,
    ) -> Result<(T, Vec<Option<C::Row>>)> {
        let ((events, mut incoming), (replies, outcomes)) = (task::unbounded_channel(), mpsc::channel());
        let job = move |factory: &mut factory::Factory| {
            let mut relay = Relay { events, outcomes };
            let done = work(factory, Caller { runner: &mut relay, placeholders: Placeholders::Native });
            _ = relay.events.send(Event::Done(done));
        };
        let mut kept = Vec::new();
        self.jobs.send(Box::new(job)).map_err(|_| gone())?;
        loop {
            let (statements, mut outcome) = match incoming.recv().await.ok_or_else(gone)? {
                Event::Done(done) => return done.map(|done| (done, kept)),
                Event::Run(statements) => (statements, Outcome::default()),
            };
            for statement in &statements {
                match connection.fetch(statement).await {
                    Ok(rows) => {
                        let (rows, cells): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
                        kept.extend(rows.into_iter().map(Some));
                        outcome.rows.push(cells);
                    }
                    Err(error) => {
                        outcome.error = Some(error);
                        break;
                    }
                }
            }
            replies.send(outcome).map_err(|_| gone())?;
        }
    }
}

impl<T> StatementRunner for Relay<T> {
    fn run(&mut self, statements: &[Statement]) -> Result<Outcome> {
        self.events.send(Event::Run(statements.to_vec())).map_err(|_| gone())?;
        self.outcomes.recv().map_err(|_| gone())
    }
}

fn gone() -> Error {
    Error::fatal("the factory's thread has ended")
}

impl<R> Record<R> {
    fn of(tree: RowTree<usize>, kept: &mut [Option<R>]) -> Result<Self> {
        let row = kept.get_mut(tree.row).and_then(Option::take).ok_or_else(gone)?;
        let family = |(name, rows): (String, Vec<RowTree<usize>>)| {
            Ok((name, rows.into_iter().map(|tree| Self::of(tree, kept)).collect::<Result<_>>()?))
        };
        Ok(Self { row, children: tree.children.into_iter().map(family).collect::<Result<_>>()? })
    }

    /// The children that were asked for under this name.
    pub fn children(&self, name: &str) -> &[Self] {
        self.children.iter().find(|(own, _)| own == name).map_or(&[], |(_, rows)| rows)
    }
}

impl<R> Deref for Record<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.row
    }
}

/// Leaves out the URLs, which may hold passwords.
impl std::fmt::Debug for FactoryBuilder {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("FactoryBuilder").finish_non_exhaustive()
    }
}
