//! A user's rule that a CLI must ask, for the CLIs whose requests do not say that one caused them.

use crate::common::events::Tool;

/// One such rule. It errs towards matching, which only ever turns an approval into a question.
#[derive(Debug, Clone, PartialEq)]
pub struct AskRule {
    /// The CLI's name for the tool. `*` and `?` stand for any text.
    pub tool: String,
    /// What a command, a path or a URL must contain, from the start of a word. It takes the same wildcards.
    pub subject: String,
}

impl AskRule {
    /// `names` are all that the CLI's rules may call this tool.
    pub(super) fn matches(&self, tool: &Tool, names: &[&str]) -> bool {
        let mut subjects = tool.command.iter().chain(&tool.paths).chain([&tool.title]);
        names.iter().any(|name| self.names(name)) && subjects.any(|subject| self.is_in(subject))
    }

    pub(super) fn names(&self, tool: &str) -> bool {
        begins_with(&format!("{tool}\0"), &format!("{}\0", self.tool))
    }

    fn is_in(&self, subject: &str) -> bool {
        let (text, pattern) = (words(subject) + " ", words(&self.subject));
        let first = pattern.split(['*', '?']).next().unwrap_or_default();
        let starts_word = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
        // Only the first place where the rule's start matches is tried. What follows a wildcard may come anywhere
        // later, so no later place can match where the first does not.
        let start = text.match_indices(first).map(|(at, _)| at).find(starts_word);
        start.is_some_and(|start| begins_with(&text[start..], &pattern))
    }
}

/// One space between words, so that `git push *` is found in `cd app&&git  "push";`.
fn words(text: &str) -> String {
    let is_separator = |letter: char| letter.is_whitespace() || ";&|()`".contains(letter);
    let text = text.replace(['"', '\''], "").replace('\\', "/");
    text.split(is_separator).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn begins_with(text: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split(['*', '?']);
    let rest = pieces.next().and_then(|first| text.strip_prefix(first));
    rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_matches_its_command_anywhere_in_a_line_and_no_other() {
        let asks = |tool: &str, subject: &str, command: &str| {
            let call = Tool { command: Some(command.into()), ..Tool::default() };
            AskRule { tool: tool.into(), subject: subject.into() }.matches(&call, &["bash"])
        };
        for command in ["git push", "git push origin", "cd app&&git  \"push\";ls", "A=1 /bin/git push"] {
            assert!(asks("bash", "git push *", command), "{command}");
        }
        for command in ["git pull", "legit push", "git pushy"] {
            assert!(!asks("bash", "git push *", command), "{command}");
        }
        assert!(asks("*", "*", "ls") && asks("b?sh", "", "ls") && !asks("bas", "*", "ls") && !asks("*_*", "*", "ls"));
    }
}
