//! Puts an agent's request into words for a terminal, and reads what is typed as its answer.

use dsh_supervisor::events::{Answer, Diff, LineCounts, Question, Request, Subject, Tool};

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

fn permission(tool: &Tool) -> String {
    let mut lines = vec![format!("The agent asks to run: {}", tool.title)];
    lines.extend(tool.command.iter().map(|command| format!("  $ {command}")));
    let undescribed = tool
        .paths
        .iter()
        .filter(|path| !tool.diffs.iter().any(|diff| diff.path == **path || diff.moved_from.as_ref() == Some(path)));
    lines.extend(undescribed.map(|path| format!("  {path}")));
    for diff in &tool.diffs {
        lines.push(heading(diff));
        let (old, new) = (diff.old_text.as_deref().unwrap_or_default(), diff.new_text.as_str());
        // Some agents send whole files, so the lines that both sides begin and end with are left out.
        let same = |(old, new): &(&str, &str)| old == new;
        let head = old.lines().zip(new.lines()).take_while(same).count();
        let [old, new] = [old, new].map(|text| text.lines().skip(head).collect::<Vec<_>>());
        let tail = old.iter().copied().rev().zip(new.iter().copied().rev()).take_while(same).count();
        for (sign, side) in [('-', old), ('+', new)] {
            lines.extend(side[..side.len() - tail].iter().map(|line| format!("  {sign} {line}")));
        }
    }
    if lines.len() == 1 {
        lines.extend(tool.input.iter().map(|input| format!("  {input}")));
    }
    lines.extend(tool.reason.iter().map(|reason| format!("Its reason: {reason}")));
    lines.extend(tool.leaves_sandbox.then(|| "If you allow it, it can run outside the sandbox.".to_owned()));
    lines.join("\n")
}

fn heading(diff: &Diff) -> String {
    let change = match &diff.moved_from {
        Some(source) => &format!(" (moved from {source})"),
        None if diff.deleted => " (deleted)",
        None if diff.old_unknown => " (what it replaces is not shown)",
        None if diff.old_text.is_none() => " (new)",
        None => "",
    };
    let cut = diff.total.map(|LineCounts { added, removed }| format!(", only the start of +{added} -{removed} lines"));
    format!("  {}{change}{}", diff.path, cut.unwrap_or_default())
}

fn question(question: &Question) -> String {
    let options = question.options.iter().zip(1..).map(|(choice, number)| match &choice.description {
        Some(description) => format!("\n  {number}. {}: {description}", choice.label),
        None => format!("\n  {number}. {}", choice.label),
    });
    question.question.clone() + &options.collect::<String>()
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
    use dsh_supervisor::events::Choice;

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

    #[test]
    fn a_diff_shows_what_changes() {
        let diff = Diff {
            path: "f".into(),
            old_text: Some("a\nb\na\n".into()),
            new_text: "a\nc\nd\na\n".into(),
            ..Diff::default()
        };
        let tool = Tool { title: "Edit f".into(), diffs: vec![diff], ..Tool::default() };
        assert_eq!(permission(&tool), "The agent asks to run: Edit f\n  f\n  - b\n  + c\n  + d");
    }

    #[test]
    fn a_request_names_a_move_a_deletion_its_reason_and_the_sandbox() {
        let file = |path: &str| Diff { path: path.into(), old_text: Some(String::new()), ..Diff::default() };
        let diffs = vec![Diff { moved_from: Some("a".into()), ..file("b") }, Diff { deleted: true, ..file("c") }];
        let tool = Tool { diffs, reason: Some("tidying".into()), leaves_sandbox: true, ..Tool::default() };
        let expected =
            "b (moved from a)\n  c (deleted)\nIts reason: tidying\nIf you allow it, it can run outside the sandbox.";
        assert!(permission(&tool).ends_with(expected), "{}", permission(&tool));
    }
}
