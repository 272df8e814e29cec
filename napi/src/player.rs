//! An agent's turn as dsh's steps.

use std::sync::Arc;

use dsh_supervisor::actors;
use dsh_supervisor::common::events::Answer;
use dsh_supervisor::common::turn::TurnRequest;
use dsh_supervisor::dsh::chunks::{Chunk, Reply};
use dsh_supervisor::dsh::history::DshHistory;
use dsh_supervisor::dsh::playback::{PlaybackOptions, Wait};
use dsh_supervisor::dsh::player;
use napi_derive::napi;

use crate::Json;
use crate::courier::Courier;
use crate::supervisor::Supervisor;

#[napi]
pub struct Player {
    core: Arc<player::Player>,
    courier: Courier,
}

#[napi]
impl Supervisor {
    /// `history` comes after the request's own messages.
    #[napi(catch_unwind)]
    pub fn play(
        &self,
        mut request: Json<TurnRequest>,
        history: Json<DshHistory>,
        options: Json<PlaybackOptions>,
    ) -> Player {
        request.0.messages.extend(Vec::from(history.0));
        self.player(self.core.prompt(request.0), options.0)
    }

    /// For the turn that an `ownTurn` happening announced, once.
    #[napi(catch_unwind)]
    pub fn play_own_turn(&self, id: u32, options: Json<PlaybackOptions>) -> Option<Player> {
        self.core.adopt(id).map(|turn| self.player(turn, options.0))
    }

    fn player(&self, turn: actors::Turn, options: PlaybackOptions) -> Player {
        Player { core: Arc::new(player::Player::new(turn, options)), courier: self.courier.clone() }
    }
}

#[napi]
impl Player {
    /// The courier brings a `Progress`.
    #[napi(catch_unwind)]
    pub fn advance(&self, ticket: u32, wait: Json<Wait>) {
        let player = Arc::clone(&self.core);
        self.courier.send(ticket, async move { player.advance(&wait).await });
    }

    #[napi(catch_unwind)]
    pub fn begin_step(&self) {
        self.core.begin_step();
    }

    #[napi]
    pub async fn steer(&self, messages: Json<DshHistory>) {
        self.core.steer(messages.0.into()).await;
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: String, answer: Json<Answer>) {
        self.core.answer(id, answer.0);
    }

    /// Tells the agent that nobody can be asked about its open requests.
    #[napi(catch_unwind)]
    pub fn refuse_requests(&self) {
        self.core.refuse_requests();
    }

    #[napi(catch_unwind)]
    pub fn supply_history(&self, messages: Json<DshHistory>) {
        self.core.supply_history(messages.0.into());
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.core.cancel();
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, message: String) {
        self.core.fail(message);
    }
}

/// The reply to dsh's request for a session's title.
#[napi(catch_unwind)]
pub fn title_reply(text: String) -> Json<Vec<Chunk>> {
    Json(Reply::saying(crate::title(text)))
}
