//! Holds what is to be written, and writes it in batches on another thread, so that no caller waits for the disk.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};
use uuid::Uuid;

use crate::runtime::{unblock, within};

/// While nothing can be written, the oldest items go past this.
const MAX_HELD: usize = 10_000;

/// The wait after a write has failed. It doubles with each further failure in a row, up to 8 s.
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// A disk can hang for good.
const FLUSH_LIMIT: Duration = Duration::from_secs(10);

pub trait Sink: Send + Sync + 'static {
    type Item: Clone + Send + 'static;
    /// How long a write waits, unless somebody flushes.
    const DELAY: Duration;
    /// How often a write that fails is tried again although nothing new has been put.
    const RETRIES: u32 = 0;

    /// Blocks. It writes all of them or none.
    fn write(&self, items: &[(Uuid, Self::Item)]) -> io::Result<()>;
}

pub struct Queue<S: Sink> {
    /// Without one, items are only held.
    pub sink: Option<S>,
    held: Mutex<Held<S::Item>>,
    /// The number of the last request that a write has answered. It changes only under the lock of `held`.
    answered: watch::Sender<u64>,
    hurry: Notify,
    runtime: Handle,
}

struct Held<T> {
    /// What is not on disk, each with the number of the request that put it.
    items: IndexMap<Uuid, (u64, T)>,
    /// Counts the requests for a write.
    asked: u64,
    /// Why the last write failed, if it did.
    error: Option<String>,
}

impl<T: Clone> Held<T> {
    fn all(&self) -> Vec<(Uuid, T)> {
        self.items.iter().map(|(key, (_, item))| (*key, item.clone())).collect()
    }
}

impl<S: Sink> Queue<S> {
    /// Must be called inside a tokio runtime.
    pub fn new(sink: Option<S>) -> Arc<Self> {
        let held = Mutex::new(Held { items: IndexMap::new(), asked: 0, error: None });
        Arc::new(Self { sink, held, answered: watch::Sender::new(0), hurry: Notify::new(), runtime: Handle::current() })
    }

    pub fn held(&self, key: Uuid) -> Option<S::Item> {
        self.held.lock().items.get(&key).map(|(_, item)| item.clone())
    }

    pub fn put(self: &Arc<Self>, key: Uuid, item: S::Item) {
        let held = &mut *self.held.lock();
        held.items.insert(key, (held.asked + 1, item));
        if held.items.len() > MAX_HELD {
            held.items.sort_unstable_by_key(|_, (put, _)| *put);
            held.items.drain(..MAX_HELD / 10);
        }
        self.ask_for_write(held);
    }

    /// Returns once all that is held now has been written, or has failed again.
    pub async fn flush(self: &Arc<Self>) {
        let wanted = {
            let held = &mut *self.held.lock();
            if self.sink.is_none() || held.items.is_empty() {
                return;
            }
            self.ask_for_write(held);
            held.asked
        };
        let mut answered = self.answered.subscribe();
        let written = async {
            while *answered.borrow_and_update() < wanted {
                self.hurry.notify_one();
                // `self` holds the sender, so the wait cannot fail.
                let _ = answered.changed().await;
            }
        };
        if within(FLUSH_LIMIT, written).await.is_none() {
            self.held.lock().error = Some("the disk does not answer".into());
        }
    }

    /// For a process that is ending, and whose runtime may never get another turn.
    pub fn write_here(&self) -> io::Result<()> {
        let items = self.held.lock().all();
        self.sink.iter().filter(|_| !items.is_empty()).try_for_each(|sink| sink.write(&items))
    }

    pub fn error(&self) -> Option<String> {
        self.held.lock().error.clone()
    }

    fn ask_for_write(self: &Arc<Self>, held: &mut Held<S::Item>) {
        if self.sink.is_some() && held.asked == *self.answered.borrow() {
            self.runtime.spawn(Arc::clone(self).write_until_answered());
        }
        held.asked += 1;
    }

    async fn write_until_answered(self: Arc<Self>) {
        let mut failures = 0_u32;
        loop {
            let delay = failures.checked_sub(1).map_or(S::DELAY, |earlier| RETRY_DELAY * (1 << earlier.min(3)));
            tokio::select! {
                () = tokio::time::sleep(delay) => {}
                () = self.hurry.notified() => {}
            }
            let (items, asked) = {
                let held = self.held.lock();
                (held.all(), held.asked)
            };
            let queue = Arc::clone(&self);
            let outcome = unblock(move || queue.sink.iter().try_for_each(|sink| sink.write(&items))).await;
            let mut held = self.held.lock();
            held.error = outcome.unwrap_or(Err(io::Error::other("it panicked"))).err().map(|error| error.to_string());
            match &held.error {
                Some(error) => tracing::warn!(%error, "kept in memory only"),
                None => held.items.retain(|_, (put, _)| *put > asked),
            }
            failures = if held.error.is_some() { failures + 1 } else { 0 };
            held.asked += u64::from((1..=S::RETRIES).contains(&failures));
            self.answered.send_replace(asked);
            if held.asked == asked {
                return;
            }
        }
    }
}
