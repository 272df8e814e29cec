//! One turn of an agent, played as the steps of one dsh turn. There is no I/O here, and the caller tells the time.
//!
//! dsh shows a tool card or a notice only between model replies. So the reply is cut there, and dsh's next model request
//! goes on with the same turn of the agent.

use std::collections::HashMap;
use std::mem::take;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;
use ts_rs::TS;

use super::card::{CardCall, CardResult, MIRROR_TOOL};
use super::chunks::{Chunk, Prose, Reply, StopReason};
use super::feed::{Feed, Item, Position};
use crate::common::events::{
    Answer, Event, Finish, Notice, NoticeKind, Request, RunsOn, Subject, Tool, ToolStatus, Usage,
};
use crate::common::words::{Words, words};

/// The tool that dsh gives a child from which it wants structured output.
const OUTPUT_TOOL: &str = "structured_output";
/// How long a tool's siblings get to start, so that parallel calls share a step.
pub(super) const GATHER: Duration = Duration::from_millis(20);
/// How long a running tool may hold up what the agent did after starting it.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, export_to = "playback.ts")]
pub struct PlaybackOptions {
    /// That of dsh's first step.
    pub route: String,
    /// The route that the turn asked for, if dsh is still on a fallback of it.
    #[ts(optional)]
    pub picked: Option<RunsOn>,
    /// Without cards, tool calls are left out of the reply.
    #[ts(as = "Option<bool>", optional)]
    pub shows_cards: bool,
    /// Whoever delegated, and headless dsh, gets only the last reply. So that one repeats the answer and the denials.
    #[ts(as = "Option<bool>", optional)]
    pub last_reply_only: bool,
    #[ts(as = "Option<bool>", optional)]
    pub is_headless: bool,
    /// dsh began the turn as a round of a `/goal`, and will start no further round by itself.
    #[ts(as = "Option<bool>", optional)]
    pub is_last_goal_round: bool,
    /// dsh takes the session's structured result only as a call of its own tool for that.
    #[ts(as = "Option<bool>", optional)]
    pub has_output_tool: bool,
    /// The agent's folder, if that is in a worktree.
    #[ts(optional)]
    pub worktree: Option<String>,
}

/// What the plugin waits for.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "until", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export, export_to = "playback.ts")]
pub enum Wait {
    /// The end of the reply to dsh's current model request.
    Step,
    /// The end of the turn, as one reply with nothing but its text and reasoning.
    PlainReply,
    /// The result of a card of the current step.
    Card { call_id: String },
    /// The first step. The turn is only read meanwhile.
    Start,
    /// The end of a turn that was cancelled.
    End,
}

/// Something for the plugin to do.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export, export_to = "playback.ts")]
pub enum Cue {
    /// Supply the whole conversation.
    History,
    /// Add a notice to the next step. A waiting message also makes dsh take that step.
    Notice { kind: NoticeKind, text: Words },
    /// Have dsh take the further steps on this route, so that it logs them under that name.
    Route { runs_on: RunsOn },
    /// Write to stderr.
    Warn { text: String },
    /// Make the cards of this step callable.
    Cards,
    /// Put a request to the user. A permission is about the card with `callId`.
    Ask { request: Box<Request>, call_id: String },
    /// A request has come before the turn's first step, so it cannot be shown yet.
    Unshown,
    /// Close a request's dialog.
    Withdraw { id: String },
    /// Count what the agent has just spent.
    Spent { usage: Usage },
    /// The agent's turn is over. This comes with the last chunks, unless dsh cancelled the turn.
    Ended { finish: Finish },
}

/// What has come of a wait so far. The cues are acted on first.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "playback.ts", optional_fields)]
pub struct Progress {
    pub cues: Vec<Cue>,
    pub chunks: Vec<Chunk>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<CardResult>,
    /// If not, the same wait is to be asked for again.
    pub is_done: bool,
    /// When to look again even if the agent is silent.
    #[serde(skip)]
    pub deadline: Option<Instant>,
}

#[derive(Debug)]
struct OpenRequest {
    /// Until it is put to the user, which is once all before `after` is on the screen.
    ask: Option<Cue>,
    after: Position,
    is_plan: bool,
}

#[derive(Debug)]
struct ShownCard {
    call: CardCall,
    /// Set while its running tool holds up something else.
    deadline: Option<Instant>,
}

/// The reply to one model request of dsh.
#[derive(Debug, Default)]
struct Step {
    reply: Reply,
    cards: HashMap<String, ShownCard>,
    /// Set once a lone running tool has begun to wait for siblings.
    gathers_until: Option<Instant>,
}

#[derive(Debug, Default)]
pub struct Playback {
    options: PlaybackOptions,
    feed: Feed,
    requests: IndexMap<String, OpenRequest>,
    cues: Vec<Cue>,
    step: Option<Step>,
    /// What was spent since the last step ended.
    usage: Usage,
    /// How many changes of route wait in the feed. Until they are shown, `usage` is that of a later step.
    routes_ahead: usize,
    /// The latest text of an earlier step.
    answer: String,
    /// The answer that fits the turn's schema.
    structured: Option<Value>,
    denials: IndexSet<String>,
    /// A message came that the running turn could not take, so the next prompt delivers it.
    pub owes_message: bool,
    /// How the turn ended, and what to store with its last reply.
    finish: Option<(Finish, Option<Value>)>,
    is_cancelled: bool,
    has_ended: bool,
}

impl Playback {
    pub fn new(options: PlaybackOptions) -> Self {
        let mut playback = Self { options, ..Self::default() };
        if playback.options.is_last_goal_round {
            let route = &playback.options.route;
            let text = words!(
                "{route} cannot tell dsh that a goal is reached, so it gets one round. /goal resume runs another.",
                "{route} 无法告知 dsh 目标已达成，因此只运行一轮。可用 /goal resume 再运行一轮。"
            );
            playback.feed.add_notice(Notice::new(NoticeKind::Other, text));
        }
        playback
    }

    /// `resume` gives the turn's resume state, once it has finished.
    pub fn take(&mut self, event: Event, resume: impl FnOnce() -> Option<Value>) {
        // A turn that names no route before its first output runs on the one that it asked for.
        if !matches!(event, Event::Notice(_))
            && let Some(picked) = self.options.picked.take().filter(|_| !matches!(event, Event::Route(_)))
        {
            self.add_route(picked);
        }
        match event {
            Event::Route(route) => self.add_route(route),
            Event::Text { text } => self.feed.add_prose(Prose::Text, text),
            Event::Reasoning { text } => self.feed.add_prose(Prose::Reasoning, text),
            Event::Tool(tool) => drop(self.feed.add_tool(*tool)),
            Event::Notice(notice) => self.feed.add_notice(notice),
            Event::Request(request) => self.add_request(request),
            Event::Withdrawn { id } => self.withdraw(id),
            Event::Usage(usage) => {
                self.usage += usage;
                self.cues.push(Cue::Spent { usage });
            }
            Event::Structured { value } => self.structured = Some(value),
            Event::Finish(finish) => {
                self.finish.get_or_insert_with(|| (finish, resume()));
                self.withdraw_all();
            }
        }
    }

    fn add_route(&mut self, route: RunsOn) {
        self.routes_ahead += 1;
        self.feed.add_route(route, take(&mut self.usage));
    }

    /// What the step that is ending has spent.
    fn take_usage(&mut self) -> Usage {
        if self.routes_ahead > 0 { Usage::default() } else { take(&mut self.usage) }
    }

    pub fn ask_for_history(&mut self) {
        self.cues.push(Cue::History);
    }

    fn add_request(&mut self, request: Box<Request>) {
        let (call_id, after) = match &request.subject {
            Subject::Permission { tool } => self.feed.add_tool(Tool { status: ToolStatus::Running, ..*tool.clone() }),
            _ => (request.id.clone(), self.feed.end()),
        };
        let (id, is_plan) = (request.id.clone(), matches!(request.subject, Subject::Plan { .. }));
        self.requests.insert(id, OpenRequest { ask: Some(Cue::Ask { request, call_id }), after, is_plan });
        if self.step.is_none() {
            self.cues.push(Cue::Unshown);
        }
    }

    fn withdraw(&mut self, id: String) {
        if self.requests.shift_remove(&id).is_some_and(|request| request.ask.is_none()) {
            self.cues.push(Cue::Withdraw { id });
        }
    }

    /// Gives the ids of the requests that were open.
    pub fn withdraw_all(&mut self) -> Vec<String> {
        let ids: Vec<_> = self.requests.keys().cloned().collect();
        ids.iter().for_each(|id| self.withdraw(id.clone()));
        ids
    }

    /// Gives whether the agent still waits for the answer.
    pub fn answered(&mut self, id: &str, answer: &Answer) -> bool {
        let Some(request) = self.requests.shift_remove(id) else { return false };
        if request.is_plan && *answer == Answer::Allow {
            // The notice also ends the step, and dsh changes the mode only between steps.
            let text = words!("The plan was approved, and plan mode is off.", "计划已获批准，计划模式已关闭。");
            self.feed.add_notice(Notice::new(NoticeKind::Other, text));
        }
        true
    }

    /// dsh has given the turn up.
    pub fn cancel(&mut self) {
        self.is_cancelled = true;
        self.withdraw_all();
    }

    /// dsh has made a model request.
    pub fn begin_step(&mut self) {
        let Some(Step { reply, cards, .. }) = self.step.replace(Step::default()) else { return };
        cards.keys().for_each(|call_id| self.feed.forget(call_id));
        if !reply.text.is_empty() {
            self.answer = reply.text;
        }
    }

    fn shows_card(&self, call_id: &str) -> bool {
        self.step.as_ref().is_some_and(|step| step.cards.contains_key(call_id))
    }

    /// Goes as far as what has been taken allows.
    pub fn advance(&mut self, wait: &Wait, now: Instant) -> Progress {
        let mut progress = Progress::default();
        match wait {
            Wait::Step | Wait::PlainReply => {
                let mut step = self.step.take().unwrap_or_default();
                progress.is_done = match wait {
                    Wait::Step => self.play(&mut step, now),
                    _ => self.play_plainly(&mut step.reply),
                };
                progress.chunks = take(&mut step.reply.chunks);
                progress.deadline = step.gathers_until;
                self.step = Some(step);
            }
            Wait::Card { call_id } => self.await_card(call_id, now, &mut progress),
            Wait::Start => progress.is_done = self.step.is_some() || self.is_cancelled || self.finish.is_some(),
            Wait::End => {
                self.announce_end();
                progress.is_done = self.has_ended;
            }
        }
        progress.cues = take(&mut self.cues);
        progress
    }

    fn ask_what_is_due(&mut self) {
        let due = self.requests.values_mut().filter(|request| self.feed.has_shown(request.after));
        self.cues.extend(due.filter_map(|request| request.ask.take()));
    }

    /// Gives whether the step has ended.
    fn play(&mut self, step: &mut Step, now: Instant) -> bool {
        while !self.is_cancelled {
            self.ask_what_is_due();
            match self.feed.items().front() {
                Some(Item::Notice(_)) => {
                    let usage = self.take_usage();
                    self.show_notices(&mut step.reply, usage);
                }
                Some(Item::Card { .. }) if self.options.shows_cards => {
                    if self.may_get_siblings() && now < *step.gathers_until.get_or_insert(now + GATHER) {
                        return false;
                    }
                    self.show_cards(step);
                }
                Some(_) => {
                    match self.feed.pop() {
                        Some(Item::Prose(kind, text)) => step.reply.prose(kind, text),
                        Some(Item::Route(route, spent)) => {
                            let has_ended_step = self.change_route(route, spent, &mut step.reply);
                            if has_ended_step {
                                return true;
                            }
                        }
                        // A paragraph break stands for the card.
                        _ if !step.reply.text.is_empty() => step.reply.prose(Prose::Text, "\n\n".into()),
                        _ => {}
                    }
                    continue;
                }
                None => match self.finish.clone() {
                    Some((finish, resume)) => self.conclude(&mut step.reply, &finish, resume),
                    None => return false,
                },
            }
            return true;
        }
        step.reply.end((&Finish::Cancelled).into(), Usage::default(), None);
        true
    }

    /// dsh logs a whole step under one route, so a change ends the step. Gives whether it has.
    fn change_route(&mut self, runs_on: RunsOn, spent: Usage, reply: &mut Reply) -> bool {
        self.routes_ahead -= 1;
        let route = runs_on.route.clone();
        self.cues.push(Cue::Route { runs_on });
        if std::mem::replace(&mut self.options.route, route.clone()) == route {
            self.usage += spent;
            return false;
        }
        if !matches!(self.feed.items().front(), Some(Item::Notice(_))) {
            // Only a waiting message makes dsh take a further step.
            let text = words!("{route} answers this message.", "这条消息由 {route} 回答。");
            self.cues.push(Cue::Notice { kind: NoticeKind::Failover, text });
        }
        self.show_notices(reply, spent);
        true
    }

    fn play_plainly(&mut self, reply: &mut Reply) -> bool {
        while let Some(item) = self.feed.pop() {
            match item {
                Item::Prose(kind, text) => reply.prose(kind, text),
                Item::Route(_, spent) => self.usage += spent,
                Item::Card { .. } | Item::Notice(_) => {}
            }
        }
        self.finish.as_ref().map(|(finish, _)| reply.end(finish.into(), self.usage, None)).is_some()
    }

    fn may_get_siblings(&self) -> bool {
        let is_running = |item: &Item| matches!(item, Item::Card { call_id, .. } if self.is_running(call_id));
        let items = self.feed.items();
        items.len() == 1 && items.iter().all(is_running)
    }

    fn is_running(&self, call_id: &str) -> bool {
        self.feed.tool(call_id).status == ToolStatus::Running && self.goes_on()
    }

    fn goes_on(&self) -> bool {
        !self.is_cancelled && self.finish.is_none()
    }

    fn show_cards(&mut self, step: &mut Step) {
        self.cues.push(Cue::Cards);
        while let Some(Item::Card { call_id, .. }) = self.feed.items().front() {
            let mut call = CardCall::from(self.feed.tool(call_id));
            call.worktree.clone_from(&self.options.worktree);
            step.reply.tool_call(call_id, MIRROR_TOOL, &call);
            step.cards.insert(call_id.clone(), ShownCard { call, deadline: None });
            self.feed.pop();
        }
        step.reply.end(StopReason::ToolCalls, self.take_usage(), None);
    }

    fn await_card(&mut self, call_id: &str, now: Instant, progress: &mut Progress) {
        let is_running = self.shows_card(call_id) && self.is_running(call_id);
        if is_running {
            self.ask_what_is_due();
        }
        let turn_goes_on = self.goes_on();
        let Some(card) = self.step.as_mut().and_then(|step| step.cards.get_mut(call_id)) else {
            return progress.is_done = true;
        };
        if is_running {
            let is_asking = self.requests.values().any(|request| request.ask.is_none());
            let is_news = |item: &Item| !matches!(item, Item::Card { is_late: true, .. });
            let holds_up = !is_asking && self.feed.items().iter().any(is_news);
            card.deadline = holds_up.then(|| card.deadline.unwrap_or(now + PATIENCE));
            if card.deadline.is_none_or(|deadline| now < deadline) {
                return progress.deadline = card.deadline;
            }
        }
        self.feed.detach(call_id);
        progress.result = Some(CardResult::new(self.feed.tool(call_id), &card.call, turn_goes_on));
        progress.is_done = true;
    }

    fn show_notices(&mut self, reply: &mut Reply, usage: Usage) {
        while let Some(Item::Notice(Notice { kind, text })) = self.feed.items().front() {
            self.cues.push(Cue::Notice { kind: *kind, text: text.0.clone() });
            if *kind == NoticeKind::Denied {
                self.denials.insert(text.en.clone());
            } else if self.options.is_headless && *kind != NoticeKind::Background {
                self.cues.push(Cue::Warn { text: text.en.clone() });
            }
            self.feed.pop();
        }
        reply.end(StopReason::Stop, usage, None);
    }

    fn conclude(&mut self, reply: &mut Reply, finish: &Finish, resume: Option<Value>) {
        let is_complete = matches!(finish, Finish::Done | Finish::MaxTokens);
        if self.options.last_reply_only && (is_complete || !self.denials.is_empty()) {
            self.repeat_answer(reply);
        }
        let (route, kind, usage) = (self.options.route.clone(), NoticeKind::Other, take(&mut self.usage));
        if !is_complete && !reply.text.is_empty() {
            // dsh drops the text of a step that fails, so the failure gets a step of its own.
            let text = words!("{route} did not finish this reply.", "{route} 没有完成这条回复。");
            self.cues.push(Cue::Notice { kind, text });
            return reply.end(StopReason::Stop, usage, None);
        }
        self.announce_end();
        if is_complete && self.owes_message {
            let text = words!(
                "{route} now gets the message that came during its turn.",
                "现在把这一轮期间收到的消息交给 {route}。"
            );
            self.cues.push(Cue::Notice { kind, text });
        }
        // dsh refuses the call while a message waits. The turn that answers that message has a result of its own.
        if let Some(value) = self.structured.take().filter(|_| self.options.has_output_tool && !self.owes_message) {
            // In code mode, this also lets a tool be called from outside a program.
            self.cues.insert(0, Cue::Cards);
            reply.tool_call(&format!("call_{}", uuid::Uuid::new_v4().simple()), OUTPUT_TOOL, &value);
            return reply.end(StopReason::ToolCalls, usage, resume);
        }
        reply.end(finish.into(), usage, resume.filter(|_| is_complete));
    }

    fn repeat_answer(&mut self, reply: &mut Reply) {
        let denials: String = self.denials.drain(..).map(|denial| format!("\n\n{denial}")).collect();
        let text =
            if reply.text.is_empty() { format!("{}{denials}", self.answer).trim_start().into() } else { denials };
        if !text.is_empty() {
            reply.prose(Prose::Text, text);
        }
    }

    fn announce_end(&mut self) {
        if let Some((finish, _)) = self.finish.as_ref().filter(|_| !self.has_ended) {
            self.cues.push(Cue::Ended { finish: finish.clone() });
            self.has_ended = true;
        }
    }
}
