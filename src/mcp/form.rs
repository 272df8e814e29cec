//! A request as an elicitation form, and the filled form as its answer. Only fields that every revision has are used.

use crate::common::events::{Answer, Question, Subject};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Map, Value, json};

use crate::common::describe::{self, harmless};

const ALLOW: &str = "Allow";
const ALWAYS: &str = "Allow for this conversation";
const DENY: &str = "Deny";

pub fn of(subagent: &str, subject: &Subject) -> ElicitRequestParams {
    // A decision is a required field, because a client may accept a form without fields unasked.
    let decision = |choices: &[&str]| {
        let decision = json!({ "type": "string", "title": "Decision", "enum": choices });
        let feedback = json!({ "type": "string", "title": "If you deny it, what should it do instead?" });
        json!({ "type": "object", "properties": { "decision": decision, "feedback": feedback }, "required": ["decision"] })
    };
    let (details, schema) = match subject {
        Subject::Permission { tool } => (describe::permission(tool), decision(&[ALLOW, ALWAYS, DENY])),
        Subject::Plan { plan, .. } => {
            (format!("The agent asks to carry out this plan:\n{plan}"), decision(&[ALLOW, DENY]))
        }
        Subject::Questions { questions } => {
            let fields: Map<_, _> = questions.iter().enumerate().flat_map(fields_of).collect();
            let details: Vec<_> = questions.iter().map(describe::question).collect();
            (details.join("\n"), json!({ "type": "object", "properties": fields }))
        }
    };
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: harmless(&format!("Subagent: {subagent}\n{details}")).into_owned(),
        requested_schema: serde_json::from_value(schema).expect("the fields are of the kinds that a form has"),
    }
}

fn fields_of((at, question): (usize, &Question)) -> Vec<(String, Value)> {
    let title = harmless(&question.question);
    let labels: Vec<_> = question.options.iter().map(|choice| harmless(&choice.label)).collect();
    let mut fields = Vec::new();
    if question.multi_select {
        let tick = |label| json!({ "type": "boolean", "title": label, "description": title });
        fields.extend(labels.iter().enumerate().map(|(option, label)| (format!("q{at}_{option}"), tick(label))));
    } else if !labels.is_empty() {
        fields.push((format!("q{at}"), json!({ "type": "string", "title": title, "enum": labels })));
    }
    fields.push((format!("q{at}_own"), json!({ "type": "string", "title": "Your own answer", "description": title })));
    fields
}

pub fn answer(subject: &Subject, reply: &ElicitResult) -> Answer {
    let fields = match (&reply.action, &reply.content) {
        (ElicitationAction::Accept, Some(fields)) => fields,
        (ElicitationAction::Decline, _) => return Answer::Deny { message: None },
        _ => return Answer::Unavailable,
    };
    if let Subject::Questions { questions } = subject {
        let answers = questions.iter().enumerate().map(|(at, question)| chosen(at, question, fields)).collect();
        return Answer::Chosen { answers };
    }
    match (fields["decision"].as_str(), typed(&fields["feedback"])) {
        (Some(ALLOW), _) => Answer::Allow,
        (Some(ALWAYS), _) => Answer::AllowAlways,
        (Some(DENY), Some(text)) => Answer::Feedback { text },
        (Some(DENY), None) => Answer::Deny { message: None },
        _ => Answer::Unavailable,
    }
}

fn chosen(at: usize, question: &Question, fields: &Value) -> Vec<String> {
    let own = typed(&fields[format!("q{at}_own")]);
    // A client may fill a list in by itself, so what the person typed comes before it.
    let picked = fields[format!("q{at}")].as_str().filter(|_| own.is_none());
    let options = question.options.iter().enumerate().filter(|(option, choice)| {
        fields[format!("q{at}_{option}")] == true || picked == Some(&harmless(&choice.label))
    });
    options.map(|(_, choice)| choice.label.clone()).chain(own).collect()
}

fn typed(field: &Value) -> Option<String> {
    field.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use crate::common::events::{Choice, Tool};

    use super::*;

    fn answered(subject: &Subject, action: &str, content: Value) -> Answer {
        answer(subject, &serde_json::from_value(json!({ "action": action, "content": content })).unwrap())
    }

    #[test]
    fn only_a_chosen_allow_allows() {
        let subject = Subject::Permission { tool: Box::new(Tool { title: "rm\u{1b}[2K".into(), ..Tool::default() }) };
        assert!(json!(of("a", &subject))["message"].as_str().unwrap().ends_with("rm\\u{1b}[2K"));
        assert_eq!(answered(&subject, "accept", json!({ "decision": ALWAYS })), Answer::AllowAlways);
        assert_eq!(answered(&subject, "accept", json!({})), Answer::Unavailable);
        assert_eq!(answered(&subject, "cancel", json!({ "decision": ALLOW })), Answer::Unavailable);
        let denial = json!({ "decision": DENY, "feedback": " use git " });
        assert_eq!(answered(&subject, "accept", denial), Answer::Feedback { text: "use git".into() });
    }

    #[test]
    fn questions_take_a_choice_ticks_or_text() {
        let options = ["red", "blue"].map(|label| Choice { label: label.into(), description: None }).to_vec();
        let one = Question { question: "Which?".into(), header: None, options, multi_select: false };
        let questions = vec![one.clone(), Question { multi_select: true, ..one.clone() }, one];
        let subject = Subject::Questions { questions };
        let form = json!(of("a", &subject));
        let names: Vec<_> = form["requestedSchema"]["properties"].as_object().unwrap().keys().collect();
        assert_eq!(names, ["q0", "q0_own", "q1_0", "q1_1", "q1_own", "q2", "q2_own"]);
        let filled =
            json!({ "q0": "blue", "q1_0": true, "q1_1": false, "q1_own": "tan", "q2": "red", "q2_own": "ash" });
        let answers = vec![vec!["blue".into()], vec!["red".into(), "tan".into()], vec!["ash".into()]];
        assert_eq!(answered(&subject, "accept", filled), Answer::Chosen { answers });
    }
}
