//! One guest's channel: home's orders go to its agent, and its turns go home.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::sync::mpsc;

use super::{FarEnd, Guest, Outgoing};
use crate::actors::agent::AgentMessage;
use crate::actors::registry::RegistryMessage;
use crate::actors::{Batch, Turn};
use crate::common::access::Rights;
use crate::common::events::Image;
use crate::common::turn::{Message, Part, Purpose, TurnRequest, TurnSettings};
use crate::machines::wire::{Conversation, Listing, Occasion, Order, Report, Terms};
use crate::machines::{Channel, Closed, Receiver, Sender};
use crate::protocols::Prompt;
use crate::store::Record;

impl FarEnd {
    fn admit(&self, conversation: Conversation) -> (Arc<Guest>, mpsc::UnboundedReceiver<Outgoing>) {
        let Conversation { id, terms, cwd, copied, resume, allowed } = conversation;
        let (shared, route) = (&self.supervisor.shared, self.route(&terms.route));
        let workspace = cwd.unwrap_or_else(|| self.nowhere.clone());
        let mut record = Record::new(&id, &route.name);
        (record.cwd, record.native, record.allowed) = (route.folder_for(&workspace), resume, allowed);
        shared.store.save(record.key(), &record);

        let settings = TurnSettings { copied: copied.map(Arc::new), ..TurnSettings::default() };
        let (session, name) = (id.clone(), route.name.clone());
        let request = TurnRequest {
            session,
            route: name,
            cwd: Some(workspace),
            settings,
            attended: true,
            ..TurnRequest::default()
        };
        let (outgoing, queued) = mpsc::unbounded_channel();
        let guest = Arc::new(Guest {
            request,
            route: route.into(),
            prompt: Default::default(),
            has_begun: false.into(),
            lends: false.into(),
            has_leftovers: false.into(),
            relays: Default::default(),
            outgoing,
        });
        shared.guests.0.lock().insert(id, Arc::clone(&guest));
        (guest, queued)
    }

    fn settings(&self, guest: &Guest, terms: Terms) -> TurnSettings {
        let relay = self.supervisor.shared.relay.borrow().clone();
        TurnSettings { copied: guest.request.settings.copied.clone(), ..terms.settings(relay) }
    }

    pub(super) async fn list_commands(
        &self,
        guest: Option<String>,
        parent: Option<String>,
        terms: Terms,
        mut sender: Sender,
    ) -> Result<(), Closed> {
        let (guests, id) = (&self.supervisor.shared.guests, uuid::Uuid::new_v4().to_string());
        let passing = Conversation {
            id: id.clone(),
            terms: terms.clone(),
            cwd: None,
            copied: None,
            resume: None,
            allowed: Vec::new(),
        };
        let guest = guest.and_then(|open| guests.get(&open)).unwrap_or_else(|| self.admit(passing).0);
        let request = TurnRequest { parent, settings: self.settings(&guest, terms), ..guest.request.clone() };
        let listed = self.supervisor.commands_of(&guest.route(), request).await;
        let sent = sender.send(&listed.map_or_else(|failure| Listing::Failed(failure.into()), Listing::Commands)).await;
        if guest.request.session == id {
            self.supervisor.close(&id).await;
            guests.0.lock().remove(&id);
        }
        sent
    }

    pub(super) async fn converse(
        &self,
        conversation: Conversation,
        (sender, mut receiver): Channel,
    ) -> Result<(), Closed> {
        let (id, terms) = (conversation.id.clone(), conversation.terms.clone());
        let (guest, queued) = self.admit(conversation);
        let orders = Orders { far: self, guest: &guest, terms, occasion: Occasion::default(), turn: None };
        let reports = Reports {
            far: self,
            guest: &guest,
            sender,
            queued,
            prompted: None,
            own: VecDeque::new(),
            is_closed: false,
        };
        let obey = async {
            orders.obey(&mut receiver).await;
            self.supervisor.close(&id).await;
            guest.post(Outgoing::Closed);
        };
        let ((), sent) = tokio::join!(obey, reports.send_all());
        self.supervisor.shared.guests.0.lock().remove(&id);
        sent
    }
}

struct Orders<'a> {
    far: &'a FarEnd,
    guest: &'a Guest,
    terms: Terms,
    occasion: Occasion,
    turn: Option<Arc<Turn>>,
}

impl Orders<'_> {
    async fn obey(mut self, receiver: &mut Receiver) {
        while let Ok(order) = receiver.receive().await {
            match order {
                Order::Terms { terms, at_once } => self.set_terms(*terms, at_once),
                Order::Occasion(occasion) => self.occasion = occasion,
                Order::Prompt(prompt) => {
                    self.begin(prompt, if self.terms.throwaway { Purpose::Summary } else { Purpose::Turn })
                }
                Order::Compact => self.begin(Prompt::default(), Purpose::Compact),
                Order::Steer(Prompt { text, images, .. }) => {
                    let steered = self.turn.as_ref().map(|turn| turn.steer(vec![message(text, images)]));
                    self.guest.post(
                        steered.map_or(Outgoing::Report(Report::Steered(false)), |it| Outgoing::Steered(Box::pin(it))),
                    );
                }
                Order::Answer { id, answer } => self.turn.iter().for_each(|turn| turn.answer(&id, answer.clone())),
                Order::Cancel => self.far.supervisor.stop(&self.guest.request.session),
                Order::Lends(lends) => {
                    self.guest.lends.store(lends, Ordering::Relaxed);
                    // The registry decides afresh after any message.
                    self.tell(AgentMessage::Tick(None));
                }
                Order::HeldUp(is_held_up) => self.turn.iter().for_each(|turn| turn.set_held_up(is_held_up)),
            }
        }
    }

    fn tell(&self, message: AgentMessage) {
        if let Some(turn) = &self.turn {
            turn.tell(message);
        }
    }

    fn settings(&self) -> TurnSettings {
        self.far.settings(self.guest, self.terms.clone())
    }

    fn set_terms(&mut self, terms: Terms, at_once: bool) {
        let old = std::mem::replace(&mut self.terms, terms);
        if old.route != self.terms.route {
            *self.guest.route.lock() = self.far.route(&self.terms.route);
            // The change may be the cure for a route that is paused.
            self.far.supervisor.shared.send(RegistryMessage::RouteWorks(self.guest.request.route.as_str().into()));
            self.tell(AgentMessage::RoutesChanged);
        }
        if at_once {
            let TurnSettings { access, plan, .. } = self.settings();
            self.tell(AgentMessage::RightsChanged(Rights { access, plan }));
        }
    }

    fn begin(&mut self, prompt: Prompt, purpose: Purpose) {
        let Occasion { parent, root, await_background, continues } = self.occasion.clone();
        // Where no slot is free, a summary is made from its messages.
        let messages = (purpose == Purpose::Summary).then(|| Message::user(&prompt.text)).into_iter().collect();
        *self.guest.prompt.lock() = (prompt, continues);
        self.guest.has_begun.store(false, Ordering::Relaxed);
        let (settings, root) = (self.settings(), Some(root));
        let request =
            TurnRequest { parent, root, messages, settings, await_background, purpose, ..self.guest.request.clone() };
        let turn = self.turn.insert(Arc::new(self.far.supervisor.prompt(request)));
        self.guest.post(Outgoing::Prompted(Arc::clone(turn)));
    }
}

fn message(text: String, images: Vec<Image>) -> Message {
    let mut message = Message::user(text);
    message.parts.extend(images.into_iter().map(Part::Image));
    message
}

struct Reports<'a> {
    far: &'a FarEnd,
    guest: &'a Guest,
    sender: Sender,
    queued: mpsc::UnboundedReceiver<Outgoing>,
    /// With whether its prompt was made for a session that is gone.
    prompted: Option<(Arc<Turn>, bool)>,
    /// Home takes all events for those of an own turn while one is open, so these are sent whole and in order.
    own: VecDeque<Arc<Turn>>,
    is_closed: bool,
}

impl Reports<'_> {
    async fn send_all(mut self) -> Result<(), Closed> {
        loop {
            let turn = self.own.front().or(self.prompted.as_ref().map(|(turn, _)| turn)).cloned();
            let Some(turn) = turn else {
                if self.is_closed {
                    return Ok(());
                }
                let outgoing = self.queued.recv().await.ok_or(Closed::Ended)?;
                self.take(outgoing).await?;
                continue;
            };
            tokio::select! {
                biased;
                batch = turn.next() => self.send_batch(batch).await?,
                Some(outgoing) = self.queued.recv() => self.take(outgoing).await?,
            }
        }
    }

    async fn take(&mut self, outgoing: Outgoing) -> Result<(), Closed> {
        match outgoing {
            Outgoing::Report(report) => self.sender.send(&report).await?,
            Outgoing::Steered(steered) => self.sender.send(&Report::Steered(steered.await)).await?,
            Outgoing::Prompted(turn) => self.prompted = Some((turn, false)),
            Outgoing::OwnTurn(id) => {
                let Some(turn) = self.far.supervisor.adopt(id) else { return Ok(()) };
                self.own.push_back(Arc::new(turn));
                if self.own.len() == 1 {
                    self.sender.send(&Report::OwnTurn).await?;
                }
            }
            Outgoing::Closed => self.is_closed = true,
        }
        Ok(())
    }

    async fn send_batch(&mut self, Batch { events, history_needed }: Batch) -> Result<(), Closed> {
        if let Some((turn, lacks_session)) = self.prompted.as_mut().filter(|_| history_needed) {
            *lacks_session = true;
            turn.cancel();
        }
        for report in events.into_iter().filter_map(Report::of) {
            if matches!(report, Report::Finish(_)) {
                return self.finish(report).await;
            }
            self.sender.send(&report).await?;
        }
        Ok(())
    }

    async fn finish(&mut self, mut finish: Report) -> Result<(), Closed> {
        let is_own = !self.own.is_empty();
        // What the agent reported during the turn, such as its session, goes ahead of the end. An own turn does not.
        let mut later = Vec::new();
        while let Ok(outgoing) = self.queued.try_recv() {
            match outgoing {
                Outgoing::OwnTurn(_) => later.push(outgoing),
                _ => self.take(outgoing).await?,
            }
        }
        if is_own {
            self.own.pop_front();
        } else if self.prompted.take().is_some_and(|(_, lacks_session)| lacks_session) {
            finish = Report::SessionGone;
        } else if !self.guest.has_begun.load(Ordering::Relaxed) {
            self.sender.send(&Report::Unsent).await?;
        }
        self.sender.send(&finish).await?;
        if !self.own.is_empty() {
            self.sender.send(&Report::OwnTurn).await?;
        }
        for outgoing in later {
            self.take(outgoing).await?;
        }
        Ok(())
    }
}
