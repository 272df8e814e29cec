//! Asks about an agent's request on a terminal, and reads what is typed as its answer.

use dsh_supervisor::common::events::{Answer, Question, Request, Subject};

use dsh_supervisor::common::describe::{permission, question};

/// A request that is being answered, a line at a time.
pub struct Asking {
    pub request: Request,
    chosen: Vec<Vec<String>>,
}

impl Asking {
    pub fn new(request: Request) -> Self {
        Self { request, chosen: Vec::new() }
    }

    /// What to show for the next line, and the question that it answers.
    pub fn wording(&self) -> (String, &'static str) {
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
    pub fn take(&mut self, line: &str) -> Option<Answer> {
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
