//! Making the next item on another thread while one is used.

use std::sync::mpsc::sync_channel;

use super::error::{Error, Result};

/// A failure on either side stops both, and that of `consume` is the one returned.
pub fn in_background<T: Send>(
    produce: impl FnOnce(&mut dyn FnMut(T) -> Result<()>) -> Result<()> + Send,
    consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (sender, receiver) = sync_channel(2);
    std::thread::scope(|scope| {
        let producing =
            scope.spawn(move || produce(&mut |item| sender.send(item).map_err(|_| Error::fatal("stopped"))));
        let consumed = receiver.into_iter().try_for_each(consume);
        consumed.and(producing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
