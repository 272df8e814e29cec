//! `run` and `chat`.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dsh_supervisor::actors::transcript::{ReplyRecorder, Transcript};
use dsh_supervisor::actors::{Options, Supervisor, Turn};
use dsh_supervisor::common::events::{Answer, Event, Finish, NoticeKind, Subject};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::status::Happening;
use dsh_supervisor::common::turn::TurnRequest;
use dsh_supervisor::common::words::Words;
use dsh_supervisor::delegation::{Report, Reports, Status};
use tokio::sync::{mpsc, watch};

use super::arguments::TurnOptions;
use super::ask::Prompts;
use super::input::{Input, all_of_stdin};
use super::print::{self, Printer};
use super::{Code, Setup, bad_usage, fault, signals};

/// After a signal has ended the agent, how long stdout gets to take the last events.
const LAST_WORDS: Duration = Duration::from_secs(2);

type RecordedTurn = (Turn, ReplyRecorder);

pub struct Conversation {
    supervisor: Supervisor,
    /// Each turn's request, without its messages.
    request: TurnRequest,
    transcript: Transcript,
    printer: Printer,
    input: Input,
    prompts: Prompts,
    own_turns: mpsc::UnboundedReceiver<u32>,
    interrupted: watch::Receiver<bool>,
    /// While set, the next Ctrl-C cancels only the turn.
    survives_ctrl_c: Arc<AtomicBool>,
    is_chat: bool,
}

impl Conversation {
    pub fn start(options: TurnOptions) -> Result<Self, Failure> {
        let setup = Setup::read(options.config.file.as_deref())?.checked()?;
        let routes = setup.routes.clone().with_preset(&options.agent, &setup.host);
        routes.get(&options.agent)?;
        for problem in &routes.problems {
            print::aside(print::WARNING, &format!("Another route has a problem: {problem}\n"));
        }

        let (announce, own_turns) = mpsc::unbounded_channel();
        let on_happening = Box::new(move |happening| {
            if let Happening::OwnTurn { id, .. } = happening {
                _ = announce.send(id);
            }
        });
        let supervisor = Supervisor::start(Options { spawner: setup.keeper.clone(), state_dir: None, on_happening });
        if setup.has_roles() {
            setup.offer_roles(&supervisor, &std::env::current_dir().map_err(fault)?)?;
        }
        supervisor.set_limits(setup.limits);
        supervisor.set_routes(routes);

        let input = Input::open(!options.json);
        let request = TurnRequest {
            session: uuid::Uuid::new_v4().to_string(),
            settings: options.settings(),
            route: options.agent,
            attended: input.is_attended,
            await_background: true,
            ..TurnRequest::default()
        };
        let survives_ctrl_c = Arc::default();
        let interrupted = end_on_signal(&supervisor, &request.session, &survives_ctrl_c).map_err(fault)?;
        let (transcript, printer) = (Transcript::default(), Printer::new(options.json));
        Ok(Self {
            prompts: Prompts::new(&supervisor, input.is_attended),
            supervisor,
            request,
            transcript,
            printer,
            input,
            own_turns,
            interrupted,
            survives_ctrl_c,
            is_chat: false,
        })
    }

    pub async fn run(mut self, prompt: Option<String>) -> Result<Code, Failure> {
        if prompt.is_none() && io::stdin().is_terminal() {
            let end = if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" };
            print::aside(print::FAINT, &format!("Type the prompt, and end it with {end}.\n"));
        }
        let prompt = prompt.map_or_else(all_of_stdin, Ok)?;
        if prompt.trim().is_empty() {
            return Err(bad_usage("the prompt is empty; give it as an argument or on stdin"));
        }
        let turn = self.prompt(prompt);
        let outcome = match self.follow(turn).await {
            Ok(Code::Done) => self.settle().await,
            outcome => outcome,
        };
        self.end(outcome).await
    }

    /// Gives the agent the results of the subagents that it has left at work, until none is.
    async fn settle(&mut self) -> Result<Code, Failure> {
        loop {
            let (subagents, session) = (self.supervisor.subagents(), self.request.session.clone());
            let results = self.attend(subagents.next_results(&session), None).await?;
            if results.is_empty() || *self.interrupted.borrow() {
                return Ok(Code::Done);
            }
            let turn = self.announce(results)?;
            match self.follow(turn).await? {
                Code::Done => {}
                code => return Ok(code),
            }
        }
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
        Ok(self.prompt(Reports { subagents }.announcement()))
    }

    pub async fn chat(mut self) -> Result<Code, Failure> {
        self.is_chat = true;
        let outcome = self.converse().await;
        self.end(outcome).await
    }

    /// Gives the code of the last turn that failed, if any did.
    async fn converse(&mut self) -> Result<Code, Failure> {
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
                    Some(line) => (!line.trim().is_empty()).then(|| self.prompt(line)),
                    None => break,
                },
            };
            let Some(turn) = turn else { continue };
            self.survives_ctrl_c.store(is_typed, Ordering::SeqCst);
            let code = self.follow(turn).await?;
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
        Ok(worst.max(self.settle().await?))
    }

    async fn end(self, outcome: Result<Code, Failure>) -> Result<Code, Failure> {
        self.supervisor.shutdown().await;
        if *self.interrupted.borrow() { Ok(Code::Interrupted) } else { outcome }
    }

    fn prompt(&self, text: String) -> RecordedTurn {
        self.transcript.ask(&self.supervisor, self.request.clone(), text)
    }

    fn adopt(&mut self, id: u32) -> Result<Option<RecordedTurn>, Failure> {
        let Some(turn) = self.supervisor.adopt(id) else { return Ok(None) };
        self.show(&[Event::notice(NoticeKind::Background, "The agent went on by itself.")])?;
        Ok(Some((turn, self.transcript.reply(&self.request.route))))
    }

    /// Prints a turn to its end, and has its requests answered.
    async fn follow(&mut self, (turn, reply): RecordedTurn) -> Result<Code, Failure> {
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
                match event {
                    Event::Text { text } if self.is_chat => reply.add(&text),
                    Event::Request(request) => self.prompts.add(*request),
                    Event::Withdrawn { id } => self.prompts.withdraw(Some(&id)),
                    Event::Finish(finish) => {
                        self.prompts.withdraw(None);
                        return Ok(code_of(&finish));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Has the open requests answered until `work` is ready.
    async fn attend<T>(&mut self, work: impl Future<Output = T>, turn: Option<&Turn>) -> Result<T, Failure> {
        let mut work = std::pin::pin!(work);
        loop {
            self.prompts.show(&mut self.printer, &mut self.input).map_err(fault)?;
            let heard = tokio::select! {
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

    /// A reader that has gone, as with `| head`, interrupts the conversation.
    fn show(&mut self, events: &[Event]) -> Result<(), Failure> {
        self.printer.print(events).map_err(|error| {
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

/// Ends the agent and then this process, even if the main thread is blocked on stdin or stdout.
fn end_on_signal(
    supervisor: &Supervisor,
    session: &str,
    survives_ctrl_c: &Arc<AtomicBool>,
) -> io::Result<watch::Receiver<bool>> {
    let (interrupt, interrupted) = watch::channel(false);
    let (supervisor, session, survives_ctrl_c) = (supervisor.clone(), session.to_owned(), survives_ctrl_c.clone());
    let runtime = tokio::runtime::Handle::current();
    signals::listen(move |signal| {
        if signal == signals::SIGINT && survives_ctrl_c.swap(false, Ordering::SeqCst) {
            return supervisor.stop(&session);
        }
        // A second signal does not wait: the keeper finishes the job.
        if interrupt.send_replace(true) {
            std::process::exit(Code::Interrupted as i32);
        }
        let last_words = if supervisor.holds(&session) { LAST_WORDS } else { Duration::ZERO };
        let supervisor = supervisor.clone();
        runtime.spawn(async move {
            supervisor.shutdown().await;
            tokio::time::sleep(last_words).await;
            std::process::exit(Code::Interrupted as i32)
        });
    })?;
    Ok(interrupted)
}
