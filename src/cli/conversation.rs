//! `run` and `chat`.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dsh_supervisor::actors::stored_session::StoredSession;
use dsh_supervisor::actors::transcript::{ReplyRecorder, Transcript};
use dsh_supervisor::actors::{Supervisor, Turn, terminal};
use dsh_supervisor::common::events::{Answer, Event, Finish, NoticeKind, Subject};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::turn::{Message, TurnRequest};
use dsh_supervisor::common::words::Words;
use dsh_supervisor::delegation::{Report, Reports, Status};
use dsh_supervisor::runtime::unblock;
use dsh_supervisor::worktrees::Worktrees;
use tokio::sync::{mpsc, watch};

use super::arguments::TurnOptions;
use super::ask::Prompts;
use super::changes::Baseline;
use super::input::Input;
use super::limits::Limits;
use super::print::{self, Format, Printer};
use super::prompt::{self, Attachments};
use super::start::{SessionName, Start};
use super::summary::Summary;
use super::{Code, fault, signals, work};

type RecordedTurn = (Turn, ReplyRecorder);

pub struct Conversation {
    supervisor: Supervisor,
    /// Each turn's request, without its messages.
    request: TurnRequest,
    session: SessionName,
    stored: Option<StoredSession>,
    /// The id of `--resume`.
    resume: Option<String>,
    transcript: Transcript,
    /// They go with the first message.
    attachments: Attachments,
    summary: Summary,
    worktrees: Option<Worktrees>,
    limits: Limits,
    printer: Printer,
    input: Input,
    prompts: Prompts,
    own_turns: mpsc::UnboundedReceiver<u32>,
    interrupted: watch::Receiver<bool>,
    /// While set, the next Ctrl-C cancels only the turn.
    survives_ctrl_c: Arc<AtomicBool>,
    is_chat: bool,
    fails_on_denial: bool,
    began: jiff::Timestamp,
}

impl Conversation {
    fn new(options: &TurnOptions, start: Start, is_chat: bool) -> Result<Self, Failure> {
        let Start { supervisor, request, session, attachments, budget, notes, worktrees, own_turns } = start;
        let input = Input::open(!options.json);
        let survives_ctrl_c = Arc::default();
        let interrupted = signals::end_conversation(&supervisor, &request.session, &survives_ctrl_c).map_err(fault)?;
        let format = match options {
            TurnOptions { json: true, .. } => Format::Json,
            TurnOptions { quiet: true, .. } | TurnOptions { schema: Some(_), .. } => Format::Answer,
            _ => Format::Stream,
        };
        let mut conversation = Self {
            prompts: Prompts::new(&supervisor, input.is_attended),
            supervisor,
            request: TurnRequest { attended: input.is_attended, ..request },
            session,
            stored: None,
            resume: options.resume.clone(),
            transcript: Transcript::default(),
            attachments,
            summary: Summary::default(),
            worktrees,
            limits: Limits::new(options.timeout, budget),
            printer: Printer::new(format),
            input,
            own_turns,
            interrupted,
            survives_ctrl_c,
            is_chat,
            fails_on_denial: options.fail_on_denial,
            began: jiff::Timestamp::now(),
        };
        notes.into_iter().try_for_each(|note| conversation.tell(note))?;
        Ok(conversation)
    }

    pub async fn run(mut options: TurnOptions, mut prompt: Option<String>, waits: bool) -> Result<Code, Failure> {
        let start = Start::new(&mut options, Some(&mut prompt)).await?;
        let mut conversation = Self::new(&options, start, false)?;
        let outcome = conversation.answer_once(prompt, waits).await;
        conversation.end(outcome).await
    }

    async fn answer_once(&mut self, prompt: Option<String>, waits: bool) -> Result<Code, Failure> {
        self.summary.begin_turn(&self.request.route);
        let prompt = match self.get_ready(prompt, waits).await {
            Err(_) if self.limits.passed.is_some() => return self.finish(Finish::Cancelled).await,
            prompt => prompt?,
        };
        let turn = self.ask(prompt).await;
        let code = match self.follow(turn).await? {
            Code::Done => self.settle().await?,
            code => code,
        };
        self.conclude(code)
    }

    /// Reads stdin and opens the session. Gives the prompt.
    async fn get_ready(&mut self, prompt: Option<String>, waits: bool) -> Result<String, Failure> {
        let stdin = prompt::piped(prompt.is_some(), waits).await;
        self.limits.restart();
        let piped = match stdin {
            Some(stdin) => Some(self.attend(stdin, None).await??),
            None => None,
        };
        prompt::notice_on(piped.as_ref()).into_iter().try_for_each(|notice| self.tell(notice))?;
        let prompt = self.attachments.prompt_from(prompt, piped.map(|piped| piped.text))?;
        self.open_session().await?;
        self.bring_in().await?;
        Ok(prompt)
    }

    /// Takes up the stored conversation, once no other command has it.
    async fn open_session(&mut self) -> Result<(), Failure> {
        let (name, folder) = (self.session.name.clone(), self.session.folder.display().to_string());
        let mut has_waited = false;
        while self.session.is_stored && self.stored.is_none() {
            let (supervisor, id) = (self.supervisor.clone(), self.request.session.clone());
            self.stored = self.attend(unblock(move || StoredSession::open(&supervisor, &id)), None).await?.flatten();
            if self.stored.is_none() && !std::mem::replace(&mut has_waited, true) {
                let text = Words {
                    en: format!("Another command is using the session {name}. This one waits for it."),
                    zh: format!("另一条命令正在使用会话 {name}，本命令将等待其结束。"),
                };
                self.show(&[Event::notice(NoticeKind::Queued, text)])?;
            }
        }
        let Some(stored) = &self.stored else { return Ok(()) };
        self.transcript = stored.transcript.clone();
        if stored.is_new && self.session.is_given {
            self.tell(Words {
                en: format!("This begins the session {name} in {folder}."),
                zh: format!("已在 {folder} 中开始会话 {name}。"),
            })?;
        }
        Ok(())
    }

    fn agent(&self) -> terminal::Conversation {
        let TurnRequest { session, route, cwd, settings, .. } = self.request.clone();
        terminal::Conversation { session, route, cwd, settings }
    }

    async fn bring_in(&mut self) -> Result<(), Failure> {
        let Some(id) = self.resume.take() else { return Ok(()) };
        let (supervisor, agent) = (self.supervisor.clone(), self.agent());
        let told = self.attend(supervisor.import_session(&agent, &id), None).await??;
        self.tell(told)
    }

    /// `/terminal` in a chat. A refusal does not end the chat.
    async fn leave_for_terminal(&mut self) -> Result<(), Failure> {
        let left = self.supervisor.to_terminal(&self.agent()).await;
        self.tell(left.map_or_else(|failure| failure.message, |left| left.text))
    }

    /// Begins the work on a message of the user.
    async fn ask(&mut self, prompt: String) -> RecordedTurn {
        self.summary = Summary::default();
        if let Some(worktrees) = &self.worktrees {
            // The agent starts meanwhile.
            self.supervisor.warm(self.request.clone());
            self.summary.baseline = Some(Baseline::take(worktrees, &self.session.folder).await);
        }
        self.supervisor.subagents().start_tally(&self.request.session).await;
        let message = std::mem::take(&mut self.attachments).after(prompt);
        self.prompt(message)
    }

    /// Prints the final answer, and holds the denials against a run that is otherwise done.
    fn conclude(&mut self, code: Code) -> Result<Code, Failure> {
        if code != Code::Done {
            return Ok(code);
        }
        let printed = self.printer.answer(self.summary.answer());
        self.check_stdout(printed)?;
        let denials =
            self.summary.own.denied.len() + self.supervisor.subagents().tally(&self.request.session).denied.len();
        if self.fails_on_denial && denials > 0 {
            print::aside(print::ERROR, &format!("dsh-supervisor: --fail-on-denial is set. Denials: {denials}.\n"));
            return Ok(Code::Denied);
        }
        Ok(code)
    }

    /// Gives the agent the results of the subagents that it has left at work, until none is.
    async fn settle(&mut self) -> Result<Code, Failure> {
        let (subagents, session) = (self.supervisor.subagents(), self.request.session.clone());
        while subagents.expects_results(&session) {
            let results = match self.attend(subagents.next_results(&session), None).await {
                Err(_) if self.limits.passed.is_some() => return self.finish(Finish::Cancelled).await,
                results => results?,
            };
            if results.is_empty() || *self.interrupted.borrow() {
                return Ok(Code::Done);
            }
            let turn = self.announce(results)?;
            match self.follow(turn).await? {
                Code::Done => {}
                code => return Ok(code),
            }
        }
        Ok(Code::Done)
    }

    fn announce(&mut self, subagents: Vec<Report>) -> Result<RecordedTurn, Failure> {
        self.prompts.make_room();
        let troubles = subagents.iter().filter(|report| report.status != Status::Done).map(Report::to_string);
        let mut notices: Vec<_> = troubles.map(|text| Event::notice(NoticeKind::Other, text)).collect();
        let settled = Words {
            en: "Subagents in the background have settled.".into(),
            zh: "后台的子智能体已结束。".into(),
        };
        notices.push(Event::notice(NoticeKind::Background, settled));
        self.show(&notices)?;
        Ok(self.prompt(Message::user(Reports { subagents }.announcement())))
    }

    pub async fn chat(mut options: TurnOptions) -> Result<Code, Failure> {
        let start = Start::new(&mut options, None).await?;
        let mut conversation = Self::new(&options, start, true)?;
        let outcome = conversation.converse().await;
        conversation.end(outcome).await
    }

    /// Gives the code of the last turn that failed, if any did.
    async fn converse(&mut self) -> Result<Code, Failure> {
        self.open_session().await?;
        self.bring_in().await?;
        let is_typed = io::stdin().is_terminal();
        if is_typed {
            self.supervisor.warm(self.request.clone());
        }
        let (mut worst, subagents, session) = (Code::Done, self.supervisor.subagents(), self.request.session.clone());
        while !*self.interrupted.borrow() {
            self.prompts.show(&mut self.printer, &mut self.input).map_err(fault)?;
            if !self.prompts.is_empty() {
                let heard = self.prompts.next(&mut self.input).await;
                self.prompts.take(heard);
                continue;
            }
            if is_typed {
                print::aside(print::STRONG, "> ");
            }
            let turn = tokio::select! {
                biased;
                _ = self.interrupted.changed() => None,
                Some(id) = self.own_turns.recv() => self.adopt(id)?,
                Some(results) = async { Some(subagents.next_results(&session).await).filter(|it| !it.is_empty()) } => Some(self.announce(results)?),
                heard = self.prompts.next_request() => {
                    print::aside(print::PLAIN, "\n");
                    self.prompts.take(heard);
                    None
                }
                line = self.input.message() => match line.transpose()? {
                    Some(line) if line.trim().is_empty() => None,
                    Some(line) if line.trim() == "/terminal" => self.leave_for_terminal().await.map(|()| None)?,
                    Some(line) => Some(self.ask(line).await),
                    None => break,
                },
            };
            let Some(turn) = turn else { continue };
            self.survives_ctrl_c.store(is_typed, Ordering::SeqCst);
            self.limits.restart();
            let code = self.follow(turn).await?;
            let code = self.conclude(code)?;
            self.survives_ctrl_c.store(false, Ordering::SeqCst);
            if !matches!(code, Code::Done | Code::Interrupted) {
                worst = code;
            }
        }
        if is_typed {
            print::aside(print::PLAIN, "\n");
            return Ok(worst);
        }
        // A script has said all that it will, and expects the work to be finished.
        if !subagents.expects_results(&session) {
            return Ok(worst);
        }
        self.limits.restart();
        self.summary.begin_turn(&self.request.route);
        let code = self.settle().await?;
        Ok(worst.max(self.conclude(code)?))
    }

    async fn end(self, outcome: Result<Code, Failure>) -> Result<Code, Failure> {
        let worktrees = self.supervisor.subagents().worktrees();
        self.supervisor.shutdown().await;
        worktrees.iter().for_each(|worktrees| work::warn_of_unmerged(worktrees, &self.session.folder, self.began));
        if let Some(error) = self.stored.and_then(|stored| stored.error()) {
            print::aside(print::WARNING, &format!("The session was not saved, so it cannot be continued: {error}\n"));
        }
        if let Some(error) = self.supervisor.recorder().error() {
            print::aside(print::WARNING, &format!("This run is not in the history: {error}\n"));
        }
        if *self.interrupted.borrow() { Ok(Code::Interrupted) } else { outcome }
    }

    fn prompt(&self, message: Message) -> RecordedTurn {
        let turn = self.transcript.ask(&self.supervisor, self.request.clone(), message);
        self.stored.iter().for_each(|stored| stored.save(true));
        turn
    }

    fn adopt(&mut self, id: u32) -> Result<Option<RecordedTurn>, Failure> {
        let Some(turn) = self.supervisor.adopt(id) else { return Ok(None) };
        self.show(&[Event::notice(NoticeKind::Background, "The agent went on by itself.")])?;
        Ok(Some((turn, self.transcript.reply(&self.request.route))))
    }

    /// Prints a turn to its end, and has its requests answered.
    async fn follow(&mut self, (turn, reply): RecordedTurn) -> Result<Code, Failure> {
        self.summary.begin_turn(&self.request.route);
        loop {
            let batch = self.attend(turn.next(), Some(&turn)).await?;
            if batch.history_needed {
                turn.supply_history(reply.history());
            }
            if batch.events.iter().any(|event| !matches!(event, Event::Usage(_) | Event::Request(_))) {
                self.prompts.make_room();
            }
            self.show(&batch.events)?;
            for event in batch.events {
                self.summary.hear(&event, self.printer.format != Format::Stream);
                if self.is_chat || self.stored.is_some() {
                    reply.hear(&event);
                }
                match event {
                    Event::Request(request) => self.prompts.add(*request),
                    Event::Withdrawn { id } => self.prompts.withdraw(Some(&id)),
                    Event::Finish(finish) => {
                        self.prompts.withdraw(None);
                        self.stored.iter().for_each(|stored| stored.save(false));
                        return self.finish(finish).await;
                    }
                    _ => {}
                }
            }
        }
    }

    async fn finish(&mut self, finish: Finish) -> Result<Code, Failure> {
        let finish = match (finish, &self.limits.passed) {
            (Finish::Cancelled, Some(limit)) => Failure { had_effects: self.summary.ran_tools, ..limit.clone() }.into(),
            (finish, _) => finish,
        };
        let subagents = self.supervisor.subagents().tally(&self.request.session);
        let printed = self.printer.finish(&self.summary.last_event(&finish, &self.session.name, &subagents).await);
        self.check_stdout(printed).map(|()| code_of(&finish))
    }

    /// Has the open requests answered until `work` is ready. A limit that is passed cancels the turn, and ends any
    /// other wait.
    async fn attend<T>(&mut self, work: impl Future<Output = T>, turn: Option<&Turn>) -> Result<T, Failure> {
        let (mut work, subagents) = (std::pin::pin!(work), self.supervisor.subagents());
        loop {
            if let Some(limit) = self.limits.passed.as_ref().filter(|_| turn.is_none()) {
                return Err(limit.clone());
            }
            self.prompts.show(&mut self.printer, &mut self.input).map_err(fault)?;
            let heard = tokio::select! {
                biased;
                () = self.limits.pass(&subagents, &self.request.session, self.summary.own.usage.total()) => {
                    turn.into_iter().for_each(Turn::cancel);
                    continue;
                }
                outcome = &mut work => return Ok(outcome),
                heard = self.prompts.next(&mut self.input) => heard,
            };
            let Some(((request, answer), turn)) = self.prompts.take(heard).zip(turn) else { continue };
            if matches!((&request.subject, &answer), (Subject::Plan { .. }, Answer::Allow | Answer::AllowAlways)) {
                self.request.settings.plan = false;
            }
            turn.answer(request.id, answer);
        }
    }

    fn tell(&mut self, text: impl Into<Words>) -> Result<(), Failure> {
        self.show(&[Event::notice(NoticeKind::Other, text)])
    }

    fn show(&mut self, events: &[Event]) -> Result<(), Failure> {
        let printed = self.printer.print(events);
        self.check_stdout(printed)
    }

    /// A reader that has gone, as with `| head`, interrupts the conversation.
    fn check_stdout(&mut self, printed: io::Result<()>) -> Result<(), Failure> {
        printed.map_err(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe {
                self.interrupted = watch::channel(true).1;
            }
            fault(io::Error::other(format!("stdout cannot be written: {error}")))
        })
    }
}

fn code_of(finish: &Finish) -> Code {
    match finish {
        Finish::Done | Finish::MaxTokens => Code::Done,
        Finish::Cancelled => Code::Interrupted,
        Finish::Failed { failure } => Code::from(&**failure),
    }
}
