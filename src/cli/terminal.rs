//! Progress, questions and Ctrl-C.

use std::io::{IsTerminal, stderr, stdin};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};

use super::render::printable;
use crate::core::progress::{Stage, Watcher};

static IS_WRITING: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    /// Draws nothing unless standard error is a terminal.
    bar: ProgressBar,
    cautions: Mutex<Vec<String>>,
}

impl Terminal {
    pub fn new() -> Self {
        // Without the handler Ctrl-C still ends the process, and the database rolls back by itself.
        let _ = ctrlc::set_handler(|| {
            // While writing, the first Ctrl-C lets the run clean up after itself.
            if !IS_WRITING.load(SeqCst) || IS_INTERRUPTED.swap(true, SeqCst) {
                eprintln!("\nerror: interrupted");
                std::process::exit(super::FAILED.into());
            }
        });
        Self { bar: ProgressBar::new(0), cautions: Mutex::default() }
    }

    /// Clears the progress bar, and returns the warnings that were already shown.
    pub fn close(self) -> Vec<String> {
        self.bar.finish_and_clear();
        self.cautions.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watcher for Terminal {
    fn begin(&self, stage: Stage, total: u64) {
        IS_WRITING.store(stage == Stage::Writing, SeqCst);
        let template = match stage {
            Stage::Learning => "learning {bar:30} {human_pos}/{human_len} tables  {wide_msg}",
            Stage::Comparing => "comparing {bar:30} {human_pos}/{human_len} tables {wide_msg}",
            Stage::Writing => "writing  {bar:30} {human_pos}/{human_len} rows, {eta} left  {wide_msg}",
        };
        self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.bar.set_length(total);
        self.bar.reset();
    }

    fn advance(&self, table: &str, done: u64) {
        self.bar.set_message(printable(table));
        self.bar.inc(done);
    }

    fn caution(&self, message: &str) {
        self.bar.suspend(|| eprintln!("warning: {}", printable(message)));
        self.cautions.lock().unwrap_or_else(PoisonError::into_inner).push(message.into());
    }

    fn can_ask(&self) -> bool {
        stdin().is_terminal() && stderr().is_terminal()
    }

    fn agrees(&self, question: &str) -> bool {
        self.bar.suspend(|| {
            eprint!("{} [y/N] ", printable(question));
            let mut answer = String::new();
            stdin().read_line(&mut answer).is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
        })
    }

    fn has_interrupted(&self) -> bool {
        IS_INTERRUPTED.load(SeqCst)
    }
}
