//! Runs a subagent's turns as a session of dsh. The plugin answers this runner's questions, and reports each session's
//! work through [`Subagents`].

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Ending, Halted, Pending, Record, Runner, Subagents, Update, Work};
use crate::common::access::Access;
use crate::common::words::Words;
use crate::delegation::dsh::{Child, Mode, Start};
use crate::delegation::{Assignment, Caller, Refusal, Report, RouteName, Status, Survey, Terms, Transport};
use crate::roles::{Catalog, ToolOptions};
use crate::runtime::{unblock, unblock_within, within};
use crate::store::{FactKind, Facts, Store};

/// The plugin itself gives each provider 5 s to list its models.
const ANSWER_LIMIT: Duration = Duration::from_secs(20);

#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub enum DshQuestion {
    /// The [`DshSurvey`] for a session that delegates.
    Survey { session: String },
    /// The ids of a model's efforts.
    Efforts(RouteName),
    /// The [`Lineage`] of a subagent that dsh has loaded or stored.
    Lineage { session: String },
    /// Answered once dsh has taken the message.
    Deliver(Box<Delivery>),
    /// A [`Halted`].
    Halt { session: String },
    /// The text that it had written.
    Release { session: String, parent: String },
    /// The session has results that no call was waiting for.
    Announce { session: String },
}

#[derive(Debug, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts", optional_fields)]
pub struct DshSurvey {
    row: ToolOptions,
    catalog: Catalog,
    transports: Vec<Transport>,
    /// The names that a filter may use on one of dsh's models, if they are known.
    tools: Option<Vec<String>>,
}

#[derive(Debug, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Lineage {
    parent: String,
    depth: u64,
}

/// An agent CLI's message for its subagent.
#[derive(Debug, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Delivery {
    session: String,
    parent: String,
    /// The caller's, which may be less than its session's.
    access: Access,
    message: String,
    /// Set if dsh does not have the session yet.
    start: Option<Start>,
}

/// Must have queued the question by the time that it returns, so that a halt never overtakes a delivery.
pub type AskDsh = dyn Fn(DshQuestion) -> Pending<Result<Value, String>> + Send + Sync;

#[derive(Clone)]
pub struct DshRunner {
    ask: Arc<AskDsh>,
    facts: Arc<Facts>,
    store: Arc<Store>,
}

impl DshRunner {
    pub fn new(ask: Arc<AskDsh>, facts: Arc<Facts>, subagents: &Subagents) -> Result<Self, Refusal> {
        Ok(Self { ask, facts, store: Arc::clone(&subagents.shared()?.store) })
    }

    fn ask<T: DeserializeOwned>(&self, question: DshQuestion) -> Pending<Result<T, Refusal>> {
        let answer = (self.ask)(question);
        let read = |answer| serde_json::from_value(answer).map_err(|error| error.to_string());
        Box::pin(async move { answer.await.and_then(read).map_err(|why| Refusal::CannotRun(why.into())) })
    }

    async fn look_up<T: DeserializeOwned>(&self, question: DshQuestion) -> Result<T, Refusal> {
        within(ANSWER_LIMIT, self.ask(question)).await.ok_or(Refusal::NoAnswer("dsh"))?
    }

    /// A drain goes on after a step that fails, since the processes must go all the same.
    fn ask_or_default<T: DeserializeOwned + Default + 'static>(&self, question: DshQuestion) -> Pending<T> {
        let answer = self.ask(question);
        Box::pin(async { answer.await.unwrap_or_default() })
    }

    async fn survey_for(&self, session: &str) -> Result<(ToolOptions, Survey), Refusal> {
        let DshSurvey { row, catalog, transports, tools } =
            self.look_up(DshQuestion::Survey { session: session.into() }).await?;
        Survey::of_dsh(&row, Arc::new(catalog), &transports, tools).map(|survey| (row, survey))
    }

    async fn lineage_of(&self, id: &str) -> Result<Option<Lineage>, Refusal> {
        self.look_up(DshQuestion::Lineage { session: id.into() }).await
    }

    async fn prepare(&self, record: Record, message: String, access: Access) -> Result<Delivery, Refusal> {
        let session = record.id().to_owned();
        let Record { parent, label, terms, .. } = record;
        let start = if self.lineage_of(&session).await?.is_some() {
            self.renew_terms(&session, terms).await?;
            None
        } else {
            let (row, survey) = self.survey_for(&parent).await?;
            let assignment = Assignment { terms, notes: Vec::new() };
            Some(Start::new(Mode::Continuable, label, message.clone(), assignment, &survey, &row)?)
        };
        Ok(Delivery { session, parent, access, message, start })
    }

    /// The caller may have lost rights since its last message, and dsh's child reads its terms from the facts.
    async fn renew_terms(&self, id: &str, terms: Terms) -> Result<(), Refusal> {
        let (facts, id, terms) = (Arc::clone(&self.facts), id.to_owned(), json!(terms));
        let renew = move || {
            if facts.load(FactKind::Terms, &id).is_some_and(|stored| stored != terms) {
                // They hold in this process all the same, and the plugin reports a folder that cannot be written.
                drop(facts.save(FactKind::Terms, &id, terms)());
            }
        };
        unblock_within(ANSWER_LIMIT, renew).await.ok_or(Refusal::NoAnswer("The store"))
    }

    /// For a subagent that one of dsh's own tools started, or whose record has been pruned.
    async fn rebuild(&self, id: String) -> Option<Record> {
        let Lineage { parent, depth } = self.lineage_of(&id).await.ok()??;
        let (facts, key) = (Arc::clone(&self.facts), id.clone());
        let stored = unblock_within(ANSWER_LIMIT, move || facts.load(FactKind::Terms, &key)).await?;
        let terms = stored.and_then(|stored| serde_json::from_value(stored).ok()).unwrap_or_default();
        let report = Report { subagent_id: id, ..Report::default() };
        Some(Record { parent, depth, continuable: true, terms, report, ..Record::default() })
    }
}

impl Subagents {
    pub fn is_merge_pending(&self, id: &str) -> bool {
        self.tree.borrow().is_merge_pending(id)
    }

    /// Does for a child on one of dsh's own models what an agent's actor does at the end of a turn. Gives the prompt of
    /// the repair turn, if that is due, and fails if the repaired answer does not fit the child's schema either.
    pub fn review_answer(&self, id: &str, child: &mut Child, answer: &str) -> Result<Option<Words>, String> {
        let is_final = child.route().is_some_and(|route| !route.external) && !self.tree.borrow().has_unsettled(id);
        let mismatch = child.schema().filter(|_| is_final).and_then(|schema| schema.read(answer).err());
        let was_repairing = std::mem::take(&mut child.is_repairing);
        match mismatch {
            None => Ok(None),
            Some(mismatch) if was_repairing => Err(mismatch.verdict()),
            Some(mismatch) => {
                child.is_repairing = true;
                self.update(id, Update::Note(mismatch.notice().en));
                Ok(Some(mismatch.repair()))
            }
        }
    }
}

impl Runner for DshRunner {
    fn survey(&self, caller: &Caller) -> Pending<Result<Survey, Refusal>> {
        let (runner, session) = (self.clone(), caller.session.clone());
        Box::pin(async move { Ok(runner.survey_for(&session).await?.1) })
    }

    fn efforts(&self, route: RouteName) -> Pending<Vec<String>> {
        let runner = self.clone();
        Box::pin(async move { runner.look_up(DshQuestion::Efforts(route)).await.unwrap_or_default() })
    }

    /// Once dsh has the message, the plugin reports its end, and a halt stops it.
    fn run(&self, Work { record, message, access, cancelled, .. }: Work, subagents: Subagents) -> Pending<()> {
        let (runner, id) = (self.clone(), record.id().to_owned());
        Box::pin(async move {
            let ending = tokio::select! {
                biased;
                _ = cancelled => Ending { status: Status::Cancelled, ..Ending::default() },
                delivery = runner.prepare(record, message, access) => {
                    let deliver = async { runner.ask::<()>(DshQuestion::Deliver(delivery?.into())).await };
                    let Err(why) = deliver.await else { return };
                    Ending::failed(why)
                }
            };
            subagents.update(&id, Update::Ended(ending));
        })
    }

    fn halt(&self, id: &str) -> Pending<Halted> {
        self.ask_or_default(DshQuestion::Halt { session: id.into() })
    }

    fn release(&self, id: &str, parent: &str) -> Pending<String> {
        self.ask_or_default(DshQuestion::Release { session: id.into(), parent: parent.into() })
    }

    fn announce(&self, parent: &str) {
        drop((self.ask)(DshQuestion::Announce { session: parent.into() }));
    }

    /// Only an agent CLI asks for a result again later. The notes and the latest changes are on the subagent's page
    /// for its whole life.
    fn store(&self, record: &Record) {
        if record.cwd.is_some() {
            record.save(&self.store);
        }
        let changes = record.report.changes.as_ref().filter(|changes| changes.has_work());
        changes.iter().for_each(|changes| self.facts.put(FactKind::Changes, record.id(), changes.to_fact()));
        if record.report.notes.is_empty() && changes.is_none() {
            return;
        }
        let (facts, id, notes) = (Arc::clone(&self.facts), record.id().to_owned(), record.report.notes.clone());
        drop(unblock(move || {
            facts.add_to_set(FactKind::SubagentNotes, &id, notes);
            // The terms go to the same folder, and a failure to write them is reported.
            drop(facts.flush());
        }));
    }

    fn restore(&self, id: &str) -> Pending<Option<Record>> {
        let (runner, id) = (self.clone(), id.to_owned());
        Box::pin(async move {
            match Record::load(&runner.store, &id).await {
                None => runner.rebuild(id).await,
                record => record,
            }
        })
    }
}
