//! Holds the answer of a turn to its schema. A turn whose answer does not fit goes back into the queue, once, so its
//! reader, its cancel and its usage cover the repair too.

use super::State;
use super::state::{Job, OpenTurn};
use crate::actors::subagent::{Subagents, Update};
use crate::common::events::{Event, Finish, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::words;
use crate::runtime::aside;

impl State {
    /// Ends the turn's job as `finish`, unless its schema asks for another end or for another prompt.
    pub(super) fn conclude(&mut self, OpenTurn { mut job, prepared, .. }: OpenTurn, finish: Finish) {
        let Some(schema) = job.request.schema().filter(|_| self.guest.is_none()).cloned() else {
            return self.end_job(job, finish);
        };
        let subagents = Subagents::new(&self.shared);
        let cli_gave_up = prepared.launch.passes_schema && blames_schema(&finish);
        // A lead that has left subagents at work gives its final answer in the turn that brings their results.
        if !cli_gave_up && (finish != Finish::Done || subagents.expects_results(&job.request.session)) {
            return self.end_job(job, finish);
        }
        job.request.settings.withholds_schema |= cli_gave_up;
        let answer = job.outbox.take_kept_text().unwrap_or_default();
        match aside(|| schema.read(&answer)) {
            Ok(value) => {
                subagents.update(&job.request.session, Update::Structured(value.clone()));
                job.outbox.push(Event::Structured { value });
                self.end_job(job, Finish::Done);
            }
            Err(_) if cli_gave_up && answer.is_empty() && !job.outbox.tally().had_effects => {
                let route = &self.key.route;
                let text = words!(
                    "{route} or its model refused the schema, so it is asked for in the prompt alone.",
                    "{route} 或其模型拒绝了该 schema，因此只在提示词中提出要求。"
                );
                job.notify(NoticeKind::Other, text);
                self.record.take_back_prompt();
                self.prompt_again(job);
            }
            Err(mismatch) if job.repair().is_none() => {
                job.outbox.extend((!answer.is_empty()).then(|| Event::Text { text: "\n\n".into() }));
                job.notify(NoticeKind::Other, mismatch.notice());
                subagents.update(&job.request.session, Update::Note(mismatch.notice().en));
                job.set_repair(answer, &mismatch);
                self.prompt_again(job);
            }
            Err(mismatch) => self.end_job(job, Failure::new(Stage::Turn, Cause::Schema, mismatch.verdict()).into()),
        }
    }

    fn prompt_again(&mut self, mut job: Job) {
        job.start_over();
        self.queue.put_back(job);
    }
}

/// Whether the CLI's own check has given up on the model, or the CLI or its model API has refused the schema.
fn blames_schema(finish: &Finish) -> bool {
    let Finish::Failed { failure } = finish else { return false };
    let said = format!("{} {}", failure.message.en, failure.stderr.as_deref().unwrap_or_default()).to_lowercase();
    matches!(failure.cause, Cause::Agent | Cause::Invalid)
        && ["schema", "structured output", "response_format", "text.format"].iter().any(|word| said.contains(word))
}
