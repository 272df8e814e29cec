//! Chooses between a CLI's resident and one-shot forms, and puts a route's arguments together.

use super::arguments;
use super::fields::Fields;
use super::preset::{Form, Preset, Protocol};
use super::route::Model;
use crate::common::words::words;
use crate::process::{Env, with_homes};
use crate::protocols::one_shot::{self, Format, Input, PromptVia};
use crate::protocols::{Wire, acp, codex};

/// The fields that decide how the CLI is run.
pub struct Invocation {
    args: Option<Vec<String>>,
    extra_args: Vec<String>,
    protocol: Option<Protocol>,
    input: Option<Input>,
    output: Option<Format>,
    prompt_via: Option<PromptVia>,
}

impl Invocation {
    pub fn read(fields: &mut Fields, env: &Env) -> Self {
        Self {
            args: fields.list("args").map(|args| with_homes(&args, env)),
            extra_args: with_homes(&fields.list("extraArgs").unwrap_or_default(), env),
            protocol: fields.variant("protocol"),
            input: fields.variant("input"),
            output: fields.variant("output"),
            prompt_via: fields.variant("promptVia"),
        }
    }

    /// Arguments typed into `command` are whole `args` if they name a form, and else additions to the preset's.
    pub fn adopt(&mut self, tail: Vec<String>, preset: &Preset) {
        let opens = |form: &Form| form.args.first().is_some_and(|first| tail.contains(first));
        let whole = self.args.is_some() || opens(&preset.resident) || opens(&preset.one_shot);
        let args = if whole { self.args.get_or_insert_default() } else { &mut self.extra_args };
        args.splice(0..0, tail);
    }

    pub fn wire(&self, preset: &'static Preset, models: &[Model], fields: &mut Fields) -> Wire {
        let model_args = models.iter().filter_map(|model| model.args.as_ref());
        let given: Vec<_> = self.args.iter().chain([&self.extra_args]).chain(model_args).flatten().cloned().collect();
        let one_shot_fields = self.input.is_some() || self.output.is_some() || self.prompt_via.is_some();
        let one_shot_args =
            arguments::are_marked(&given, &preset.one_shot) && !arguments::are_marked(&given, &preset.resident);
        let own = preset.resident.protocol;
        if self.protocol.is_some() && one_shot_fields {
            fields.report(
                "protocol",
                words!(
                    "keeps one process, so it cannot go with input, output or promptVia",
                    "使用常驻进程，不能与 input、output 或 promptVia 同时使用"
                ),
            );
        } else if own.is_some() && self.protocol.is_some_and(|protocol| Some(protocol) != own) {
            let id = &preset.id;
            fields.report(
                "protocol",
                words!(
                    "is not the one that {id} speaks; remove it or the preset",
                    "不是 {id} 使用的协议；请删除此项或 preset"
                ),
            );
        } else if own.is_some() && one_shot_fields && preset.one_shot.defaults.is_empty() {
            let id = &preset.id;
            let message = words!(
                "{id} has no one-shot command; remove input, output and promptVia",
                "{id} 没有单次命令；请删除 input、output 和 promptVia"
            );
            fields.report("preset", message);
        }
        match self.protocol.or(own.filter(|_| !one_shot_fields && !one_shot_args)) {
            Some(Protocol::Claude) => Wire::Claude,
            Some(Protocol::Codex) => Wire::Codex(codex::Options::default()),
            Some(Protocol::Acp) => Wire::Acp(acp::Options {
                forgets_unfinished: preset.resident.forgets_unfinished,
                dialect: preset.resident.dialect.zip(preset.minimum_version.as_deref()),
                ..acp::Options::default()
            }),
            None => Wire::OneShot(self.one_shot(&preset.one_shot, &given, fields)),
        }
    }

    fn one_shot(&self, form: &Form, given: &[String], fields: &mut Fields) -> one_shot::Options {
        // Replaced arguments get a structured format only if they ask the CLI for it.
        let default = |key: &str| {
            let value = form.defaults.get(key)?;
            let needs = form.formats.get(&format!("{key}={value}")).filter(|_| self.args.is_some());
            let is_asked = |needs: &Vec<String>| {
                arguments::has_flag(given, &needs[0])
                    && needs.get(1).is_none_or(|value| given.iter().any(|arg| arg.ends_with(value)))
            };
            needs.is_none_or(is_asked).then_some(value)
        };
        let ends_in_prompt_flag = [self.args.clone().unwrap_or_default(), self.extra_args.clone()]
            .iter_mut()
            .any(|args| arguments::take_ending(args, prompt_flags(form)).iter().any(|arg| arg != "-"));
        let output = self.output.or_else(|| default("output")?.parse().ok()).unwrap_or(Format::Text);
        let takes_stream = output == Format::StreamJson && self.prompt_via != Some(PromptVia::Argv);
        let input = self.input.or_else(|| default("input").filter(|_| takes_stream)?.parse().ok());
        let input = input.unwrap_or(Input::Transcript);
        let prompt_via = self.prompt_via.unwrap_or_else(|| match input {
            Input::StreamJson => PromptVia::Stdin,
            Input::Transcript if ends_in_prompt_flag => PromptVia::Argv,
            Input::Transcript => default("promptVia").and_then(|via| via.parse().ok()).unwrap_or(PromptVia::Argv),
        });
        if input == Input::StreamJson && prompt_via == PromptVia::Argv {
            fields.report(
                "promptVia",
                words!(
                    "must be stdin or stdin-dash for input: stream-json",
                    "使用 input: stream-json 时必须是 stdin 或 stdin-dash"
                ),
            );
        }
        one_shot::Options { input, output, prompt_via }
    }

    /// The route's arguments, and apart from them those that must stay next to the prompt.
    pub fn arguments(self, preset: &Preset, wire: &Wire) -> (Vec<String>, Vec<String>) {
        let Self { args, mut extra_args, .. } = self;
        let Wire::OneShot(options) = wire else {
            return ([args.unwrap_or_else(|| preset.resident.args.clone()), extra_args].concat(), Vec::new());
        };
        let form = &preset.one_shot;
        let mut args = args.unwrap_or_else(|| {
            let is_chosen = |choice: &str| match choice.split_once('=') {
                Some(("input", input)) => input.parse() == Ok(options.input),
                Some(("output", output)) => output.parse() == Ok(options.output),
                _ => false,
            };
            let formats = form.formats.iter().filter(|(choice, _)| is_chosen(choice)).flat_map(|(_, args)| args);
            arguments::without_repeats(&form.args.iter().chain(formats).cloned().collect::<Vec<_>>(), &extra_args)
        });
        let mut ending =
            [&mut args, &mut extra_args].map(|args| arguments::take_ending(args, prompt_flags(form))).concat();
        if ending.is_empty() && options.prompt_via == PromptVia::Argv {
            ending = prompt_flags(form).to_vec();
        }
        if options.prompt_via == PromptVia::StdinDash && ending.last().is_none_or(|last| last != "-") {
            ending.push("-".to_owned());
        }
        ([args, extra_args].concat(), ending)
    }
}

fn prompt_flags(form: &Form) -> &[String] {
    form.formats.get("promptVia=argv").map_or(&[], Vec::as_slice)
}
