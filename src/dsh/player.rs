//! Runs a [`Playback`] on a live turn. The turn is read only while dsh waits for it, so a slow dsh slows the agent.

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::playback::{Playback, PlaybackOptions, Progress, Wait};
use crate::actors::Turn;
use crate::common::events::{Answer, Event};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::Message;

pub struct Player {
    turn: Turn,
    playback: Mutex<Playback>,
    /// Several waits run at once, such as those of parallel cards. One reads the turn, and `changed` wakes the others.
    reading: tokio::sync::Mutex<()>,
    changed: Notify,
}

impl Player {
    pub fn new(turn: Turn, options: PlaybackOptions) -> Self {
        let playback = Mutex::new(Playback::new(options));
        Self { turn, playback, reading: Default::default(), changed: Notify::new() }
    }

    /// Returns as soon as there is anything to do or to show.
    pub async fn advance(&self, wait: &Wait) -> Progress {
        loop {
            let changed = self.changed.notified();
            let progress = self.playback.lock().advance(wait, Instant::now());
            if progress.is_done || !progress.cues.is_empty() || !progress.chunks.is_empty() {
                return progress;
            }
            tokio::select! {
                () = self.read() => {}
                () = changed => {}
                () = async { sleep_until(progress.deadline.unwrap_or_else(Instant::now)).await },
                    if progress.deadline.is_some() => {}
            }
        }
    }

    async fn read(&self) {
        let _alone = self.reading.lock().await;
        let batch = self.turn.next().await;
        self.change(|playback| {
            if batch.history_needed {
                playback.ask_for_history();
            }
            batch.events.into_iter().for_each(|event| playback.take(event, || self.turn.resume_state()));
        });
    }

    fn change<T>(&self, change: impl FnOnce(&mut Playback) -> T) -> T {
        let outcome = change(&mut self.playback.lock());
        self.changed.notify_waiters();
        outcome
    }

    pub fn refuse_requests(&self) {
        self.change(Playback::withdraw_all).into_iter().for_each(|id| self.turn.answer(id, Answer::Unavailable));
    }

    pub fn begin_step(&self) {
        self.change(Playback::begin_step);
    }

    /// Hands the agent messages that came during its turn. Once one is left for the next prompt, so are all after it.
    pub async fn steer(&self, messages: Vec<Message>) {
        if !self.playback.lock().owes_message {
            let is_delivered = self.turn.steer(messages).await;
            self.playback.lock().owes_message = !is_delivered;
        }
    }

    pub fn answer(&self, id: String, answer: Answer) {
        if self.change(|playback| playback.answered(&id, &answer)) {
            self.turn.answer(id, answer);
        }
    }

    pub fn supply_history(&self, messages: Vec<Message>) {
        self.turn.supply_history(messages);
    }

    pub fn cancel(&self) {
        self.change(Playback::cancel);
        self.turn.cancel();
    }

    /// Ends the turn over a fault of the plugin's.
    pub fn fail(&self, message: String) {
        let failure = Failure { had_effects: true, ..Failure::new(Stage::Turn, Cause::Internal, message) };
        self.change(|playback| playback.take(Event::Finish(failure.into()), || None));
        self.turn.cancel();
    }
}
