//! Runs a subagent's turns on an agent actor, for MCP, `run` and `chat`.

use std::path::Path;
use std::sync::{Arc, Weak};

use tokio::sync::oneshot;
use uuid::Uuid;

use super::record::{DISK_LIMIT, Exchange, Record};
use super::{Ending, Halted, Pending, Runner, Subagents, Update, Work};
use crate::actors::Turn;
use crate::actors::shared::Shared;
use crate::common::events::{Event, Finish, NoticeKind, ToolStatus};
use crate::common::failure::Cause;
use crate::common::turn::{Message, TurnRequest};
use crate::config::RouteInfo;
use crate::delegation::{Caller, Refusal, Reports, RequestFailure, RouteName, Status, Survey, effort_to_send};
use crate::roles::{Catalog, ProviderInfo};
use crate::runtime::unblock_within;
use crate::store;

/// A subagent's output is held in memory and stored.
const MAX_OUTPUT_BYTES: usize = 32 << 20;
/// How many stored subagents a caller is told of.
const MAX_LISTED: usize = 20;

pub(super) struct AgentRunner(pub Weak<Shared>);

/// Every MCP server's client has the same session id, so the folder tells their subagents apart.
fn group(parent: &str, cwd: Option<&Path>) -> Uuid {
    store::key(&["subagents", parent, &cwd.unwrap_or(Path::new("")).to_string_lossy()])
}

fn ready<T: Send + 'static>(value: T) -> Pending<T> {
    Box::pin(std::future::ready(value))
}

fn routes(shared: &Weak<Shared>) -> impl Iterator<Item = RouteInfo> + use<> {
    shared.upgrade().into_iter().flat_map(|shared| shared.describe()).filter(|route| route.enabled)
}

impl AgentRunner {
    fn efforts_of(&self, RouteName { provider, model }: &RouteName) -> Vec<String> {
        let models = routes(&self.0).find(|route| route.id == *provider).map(|route| route.models).unwrap_or_default();
        // A model that the agent does not list may still run, and is taken to have the efforts of its default.
        models.iter().find(|it| it.id == *model).or(models.first()).map(|it| it.efforts.clone()).unwrap_or_default()
    }
}

impl Runner for AgentRunner {
    fn survey(&self, _: &Caller) -> Pending<Result<Survey, Refusal>> {
        let providers = routes(&self.0).map(|route| ProviderInfo {
            id: route.id,
            models: route.models.into_iter().map(|model| model.id).collect(),
            external: true,
        });
        let catalog = Catalog { providers: providers.collect(), ..Catalog::default() };
        ready(Ok(Survey { catalog: Arc::new(catalog), ..Survey::default() }))
    }

    fn efforts(&self, route: RouteName) -> Pending<Vec<String>> {
        ready(self.efforts_of(&route))
    }

    fn run(&self, work: Work, subagents: Subagents) -> Pending<()> {
        let Work { record, message, access, cancelled } = work;
        let id = record.id().to_owned();
        let Some(choice) = record.route() else {
            subagents.update(&id, Update::Ended(Ending::failed("it has no route")));
            return ready(());
        };
        let mut settings = record.terms.settings(choice, access);
        if choice.effort.is_some() {
            let fitted = effort_to_send(choice, &self.efforts_of(&choice.into()));
            settings.effort = fitted.effort;
            fitted.notice.into_iter().for_each(|note| subagents.update(&id, Update::Note(note)));
        }
        let request = TurnRequest {
            root: Some(subagents.root_of(&id)),
            session: id,
            route: choice.provider.clone(),
            parent: Some(record.parent.clone()),
            cwd: record.cwd.clone(),
            settings,
            await_background: true,
            replaceable: record.is_replaceable(),
            max_output_bytes: Some(MAX_OUTPUT_BYTES),
            ..TurnRequest::default()
        };
        let transcript = record.transcript.into();
        Box::pin(
            Conversation { shared: self.0.clone(), subagents, request, transcript, cancelled: Some(cancelled) }
                .answer(message),
        )
    }

    /// There is nothing to halt: [`Work::cancelled`] reaches the turn, and only the subagent's actor queues messages.
    fn halt(&self, _: &str) -> Pending<Halted> {
        ready(Halted { interrupted: true, ..Halted::default() })
    }

    fn release(&self, _: &str, _: &str) -> Pending<String> {
        ready(String::new())
    }

    fn store(&self, record: &Record) {
        self.0.upgrade().iter().for_each(|shared| record.save(&shared.store));
    }

    fn reserve(&self, record: Record) -> Pending<Result<Record, Refusal>> {
        let store = self.0.upgrade().map(|shared| Arc::clone(&shared.store));
        let reserve = move || {
            let (store, key) = (store.ok_or(Refusal::Stopped)?, Record::key(record.id()));
            let lock = store.lock(group(&record.parent, record.cwd.as_deref()), key);
            let lock = lock.map_err(|_| Refusal::InOtherHost(record.id().into()))?;
            Ok(Record { lock: Some(lock), ..store.load(key).unwrap_or(record) })
        };
        Box::pin(async { unblock_within(DISK_LIMIT, reserve).await.ok_or(Refusal::NoAnswer("The store"))? })
    }

    fn stored(&self, caller: &Caller) -> Pending<Vec<Record>> {
        let Some(store) = self.0.upgrade().map(|shared| Arc::clone(&shared.store)) else { return ready(Vec::new()) };
        let group = group(&caller.session, Some(&caller.cwd));
        let load = move || store.free_keys(group).filter_map(|key| store.load(key)).take(MAX_LISTED).collect();
        Box::pin(async { unblock_within(DISK_LIMIT, load).await.unwrap_or_default() })
    }

    fn restore(&self, id: &str) -> Pending<Option<Record>> {
        let load = self.0.upgrade().map(|shared| Record::load(&shared.store, id));
        Box::pin(async { load?.await })
    }
}

struct Conversation {
    shared: Weak<Shared>,
    subagents: Subagents,
    /// Each turn's request, without its messages.
    request: TurnRequest,
    transcript: Vec<Arc<Exchange>>,
    /// Signals a cancel. It is `None` after that, since a oneshot cannot be polled twice.
    cancelled: Option<oneshot::Receiver<()>>,
}

/// A turn's text.
#[derive(Default)]
struct Reply {
    text: String,
    /// Where the text since the last tool begins. What came before led up to the answer.
    answer_at: usize,
    is_interrupted: bool,
    /// The route that wrote it, if the turn has moved.
    route: Option<String>,
    had_effects: bool,
}

impl Reply {
    fn push(&mut self, text: &str) {
        if std::mem::take(&mut self.is_interrupted) && !self.text.is_empty() {
            self.text += "\n\n";
            self.answer_at = self.text.len();
        }
        self.text += text;
    }

    fn ending(self, finish: Finish) -> Ending {
        let (status, failure) = match finish {
            Finish::Done => {
                return Ending {
                    status: Status::Done,
                    output: self.text[self.answer_at..].into(),
                    ..Ending::default()
                };
            }
            Finish::MaxTokens => (Status::OutputLimit, None),
            Finish::Cancelled => (Status::Cancelled, None),
            Finish::Failed { failure } => (Status::Failed, Some(failure)),
        };
        let error = failure.as_ref().map(|failure| failure.message.en.clone());
        let failure = failure.as_deref().map(RequestFailure::from);
        Ending { status, output: self.text, error, failure }
    }
}

async fn cancellation(cancelled: &mut Option<oneshot::Receiver<()>>) {
    let Some(signal) = cancelled else { return std::future::pending().await };
    let _ = signal.await;
    *cancelled = None;
}

impl Conversation {
    fn tell(&self, update: Update) {
        self.subagents.update(&self.request.session, update);
    }

    /// The task ends only when the subagent has also had the results of its own subagents.
    async fn answer(mut self, mut message: String) {
        // Results that an earlier task left unread must not get a turn after the answer, which that turn would replace.
        if self.subagents.tree.borrow().unread_by(&self.request.session).next().is_some() {
            let subagents = self.subagents.take_results(&self.request.session).await;
            message = format!("Your earlier subagents have settled.\n\n{}\n\n---\n\n{message}", Reports { subagents });
        }
        let ending = loop {
            let ending = self.turn(message).await;
            if ending.status != Status::Done {
                break ending;
            }
            let results = tokio::select! {
                biased;
                results = self.subagents.next_results(&self.request.session) => Some(results),
                () = cancellation(&mut self.cancelled) => None,
            };
            match results {
                Some(results) if results.is_empty() => break ending,
                Some(subagents) if self.cancelled.is_some() => message = Reports { subagents }.announcement(),
                _ => break Ending { status: Status::Cancelled, ..ending },
            }
        };
        self.tell(Update::Ended(ending));
    }

    /// The exchanges from `start` on, and then `asked`.
    fn messages(&self, start: usize, asked: &Message) -> Vec<Message> {
        let earlier = self.transcript[start..].iter().flat_map(|exchange| {
            let Exchange { id, asked, route, reply } = &**exchange;
            let (source, route) = ("model".into(), Some(route.clone()));
            let reply = (!reply.is_empty()).then(|| Message {
                id: Some(format!("{id}-reply")),
                source,
                route,
                ..Message::user(reply)
            });
            [Message { id: Some(id.clone()), ..Message::user(asked) }].into_iter().chain(reply)
        });
        earlier.chain([asked.clone()]).collect()
    }

    async fn turn(&mut self, text: String) -> Ending {
        let id = Uuid::new_v4().to_string();
        let asked = Message { id: Some(id.clone()), ..Message::user(&text) };
        let start = self.transcript.len().saturating_sub(1);
        let request =
            TurnRequest { messages: self.messages(start, &asked), partial: start > 0, ..self.request.clone() };
        let Some(turn) = self.shared.upgrade().map(|shared| Turn::start(&shared, request)) else {
            return Ending::failed(Refusal::Stopped);
        };
        let mut reply = Reply::default();
        let finish = loop {
            let batch = tokio::select! {
                batch = turn.next() => batch,
                () = cancellation(&mut self.cancelled) => {
                    turn.cancel();
                    continue;
                }
            };
            if batch.history_needed {
                turn.supply_history(self.messages(0, &asked));
            }
            if let Some(finish) = batch.events.into_iter().find_map(|event| self.hear(event, &mut reply)) {
                break finish;
            }
        };
        // A message that failed without effect or answer is not kept as history: a fallback or the caller sends it again.
        if !matches!(&finish, Finish::Failed { failure } if failure.cause != Cause::Schema) || reply.had_effects {
            let route = reply.route.take().unwrap_or_else(|| self.request.route.clone());
            let exchange = Arc::new(Exchange { id, asked: text, route, reply: reply.text.clone() });
            self.transcript.push(Arc::clone(&exchange));
            self.request.replaceable &= !reply.had_effects;
            self.tell(Update::Exchanged(exchange, reply.had_effects));
        }
        reply.ending(finish)
    }

    fn hear(&self, event: Event, reply: &mut Reply) -> Option<Finish> {
        match event {
            Event::Text { text } => reply.push(&text),
            Event::Tool(tool) => {
                reply.had_effects = true;
                if tool.status == ToolStatus::Running {
                    reply.is_interrupted = true;
                    self.tell(Update::Doing(tool.title));
                }
            }
            Event::Usage(usage) => self.tell(Update::Spent(usage)),
            Event::Notice(notice) => reply.is_interrupted |= notice.kind == NoticeKind::Background,
            Event::Route(on) => (reply.route, reply.is_interrupted) = (Some(on.route), true),
            Event::Finish(finish) => return Some(finish),
            // Requests and a checked answer, like denials, reach the subagent's actor in the same way for every runner.
            Event::Reasoning { .. } | Event::Request(_) | Event::Withdrawn { .. } | Event::Structured { .. } => {}
        }
        None
    }
}
