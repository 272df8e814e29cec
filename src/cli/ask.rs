//! Asks about the requests of an agent and of its subagents on a terminal, and reads what is typed as its answer.

use std::collections::VecDeque;
use std::io;

use dsh_supervisor::actors::Supervisor;
use dsh_supervisor::actors::subagent::{Asked, Requests, Subagents};
use dsh_supervisor::common::events::{Answer, Question, Request, Subject};

use dsh_supervisor::common::describe::{permission, question};

use super::input::Input;
use super::print::{self, Printer};

/// The open requests, of which the oldest is on the screen.
pub struct Prompts {
    waiting: VecDeque<Asking>,
    is_shown: bool,
    subagents: Subagents,
    /// Absent where nobody can be asked.
    requests: Option<Requests>,
}

/// What [`Prompts::next`] has waited for.
pub enum Heard {
    Asked(Box<Asked>),
    Withdrawn,
    /// Nothing, once the terminal has closed.
    Line(Option<String>),
}

impl Prompts {
    pub fn new(supervisor: &Supervisor, is_attended: bool) -> Self {
        let requests = is_attended.then(|| supervisor.requests());
        Self { waiting: VecDeque::new(), is_shown: false, subagents: supervisor.subagents(), requests }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// A request of the conversation's own agent.
    pub fn add(&mut self, request: Request) {
        self.waiting.push_back(Asking::new(request));
    }

    /// Of the conversation's own agent: one request, or all.
    pub fn withdraw(&mut self, id: Option<&str>) {
        self.waiting.retain(|asking| asking.subagent.is_some() || id.is_some_and(|id| id != asking.request.id));
    }

    /// Something else is about to be printed. The question is asked again below it, unless it is withdrawn.
    pub fn make_room(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            print::aside(print::PLAIN, "\n");
        }
    }

    pub fn show(&mut self, printer: &mut Printer, input: &mut Input) -> io::Result<()> {
        if self.is_shown {
            return Ok(());
        }
        self.waiting.retain(|asking| asking.subagent.is_none() || self.subagents.is_open(&asking.request.id));
        let Some(asking) = self.waiting.front() else { return Ok(()) };
        let (details, question) = asking.wording();
        input.set_aside_what_was_typed();
        self.is_shown = true;
        if let Some(name) = &asking.subagent {
            printer.tell(print::STRONG, &format!("Subagent: {name}"))?;
        }
        printer.tell(print::PLAIN, &details)?;
        printer.ask(question)
    }

    /// Waits for a subagent's request. Safe to cancel.
    pub async fn next_request(&mut self) -> Heard {
        next_request(&mut self.requests).await
    }

    /// Also waits for what becomes of the question on the screen. Safe to cancel.
    pub async fn next(&mut self, input: &mut Input) -> Heard {
        let shown = self.waiting.front().filter(|_| self.is_shown);
        let passed_up = shown.filter(|asking| asking.subagent.is_some()).map(|asking| asking.request.id.as_str());
        tokio::select! {
            biased;
            () = self.subagents.request_closed(passed_up.unwrap_or_default()), if passed_up.is_some() => Heard::Withdrawn,
            heard = next_request(&mut self.requests) => heard,
            line = input.answer(), if shown.is_some() => Heard::Line(line),
        }
    }

    /// Gives an answer that is for the conversation's own agent.
    pub fn take(&mut self, heard: Heard) -> Option<(Request, Answer)> {
        let line = match heard {
            Heard::Asked(asked) => {
                let Asked { id, asker, subject, .. } = *asked;
                self.waiting.push_back(Asking { subagent: Some(asker.name), ..Asking::new(Request { id, subject }) });
                return None;
            }
            Heard::Withdrawn => {
                self.make_room();
                print::aside(print::FAINT, "The subagent no longer waits for that answer.\n");
                self.waiting.pop_front();
                return None;
            }
            Heard::Line(line) => line,
        };
        self.is_shown = false;
        let asking = self.waiting.front_mut()?;
        let answer = line.map_or(Some(Answer::Unavailable), |line| asking.take(&line))?;
        let Asking { request, subagent, .. } = self.waiting.pop_front()?;
        if subagent.is_none() {
            return Some((request, answer));
        }
        self.subagents.answer(&request.id, answer);
        None
    }
}

async fn next_request(requests: &mut Option<Requests>) -> Heard {
    match async { requests.as_mut()?.next().await }.await {
        Some(asked) => Heard::Asked(asked.into()),
        None => std::future::pending().await,
    }
}

/// A request that is being answered, a line at a time.
struct Asking {
    request: Request,
    /// The name of the subagent that asks, if one does.
    subagent: Option<String>,
    chosen: Vec<Vec<String>>,
}

impl Asking {
    fn new(request: Request) -> Self {
        Self { request, subagent: None, chosen: Vec::new() }
    }

    /// What to show for the next line, and the question that it answers.
    fn wording(&self) -> (String, &'static str) {
        match &self.request.subject {
            Subject::Permission { tool } => (permission(tool), "Allow? [y]es, [a]lways, [N]o, or say why not: "),
            Subject::Plan { plan, in_reply } => (
                if *in_reply { String::new() } else { plan.clone() },
                "Carry out this plan? [y]es, [N]o, or say what to change: ",
            ),
            Subject::Questions { questions } => match questions.get(self.chosen.len()) {
                Some(next) if next.options.is_empty() => (question(next), "Your answer: "),
                Some(next) if next.multi_select => (question(next), "Numbers, or your own answer: "),
                next => (next.map(question).unwrap_or_default(), "A number, or your own answer: "),
            },
        }
    }

    /// The answer, unless more lines are needed.
    fn take(&mut self, line: &str) -> Option<Answer> {
        let line = line.trim();
        let Subject::Questions { questions } = &self.request.subject else {
            return Some(match line.to_lowercase().as_str() {
                "y" | "yes" => Answer::Allow,
                "a" | "always" => Answer::AllowAlways,
                "" | "n" | "no" => Answer::Deny { message: None },
                _ => Answer::Feedback { text: line.to_owned() },
            });
        };
        if let Some(question) = questions.get(self.chosen.len()) {
            self.chosen.push(choices(question, line)?);
        }
        (self.chosen.len() == questions.len()).then(|| Answer::Chosen { answers: std::mem::take(&mut self.chosen) })
    }
}

/// The labels that `line` numbers, or else `line` itself. Nothing for an empty line, or too many numbers.
fn choices(question: &Question, line: &str) -> Option<Vec<String>> {
    let label = |number: &str| Some(question.options.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.label.clone());
    let labels: Option<Vec<_>> = line.split([',', ' ']).filter(|word| !word.is_empty()).map(label).collect();
    let chosen = labels.unwrap_or_else(|| vec![line.to_owned()]);
    (chosen.len() == 1 || (question.multi_select && !chosen.is_empty())).then_some(chosen)
}

#[cfg(test)]
mod tests {
    use dsh_supervisor::common::events::Choice;

    use super::*;

    fn asking(subject: Subject) -> Asking {
        Asking::new(Request { id: "1".into(), subject })
    }

    #[test]
    fn only_a_clear_yes_allows() {
        let answer = |line| asking(Subject::Permission { tool: Box::default() }).take(line).unwrap();
        assert_eq!([answer(" Y "), answer("always")], [Answer::Allow, Answer::AllowAlways]);
        assert_eq!(answer(""), Answer::Deny { message: None });
        assert_eq!(answer("yes, but later"), Answer::Feedback { text: "yes, but later".into() });
    }

    #[test]
    fn questions_take_numbers_or_text_and_are_asked_again_otherwise() {
        let options = ["red", "blue"].map(|label| Choice { label: label.into(), description: None }).to_vec();
        let one = Question { question: "Which?".into(), header: None, options, multi_select: false };
        let questions = vec![one.clone(), Question { multi_select: true, ..one.clone() }, one];
        let mut asking = asking(Subject::Questions { questions });
        assert_eq!(asking.wording().0, "Which?\n  1. red\n  2. blue");
        for line in ["", "1 2", "2", "1, 2"] {
            assert_eq!(asking.take(line), None);
        }
        let answers = vec![vec!["blue".into()], vec!["red".into(), "blue".into()], vec!["1 green".into()]];
        assert_eq!(asking.take("1 green"), Some(Answer::Chosen { answers }));
    }
}
