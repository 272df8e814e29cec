//! Carries a launch's settings to the CLI without hiding any that the user gave it the same way.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::invalid;
use crate::common::failure::Failure;
use crate::permissions::shell::PROVED;
use crate::permissions::user_files::{UserFiles, parse_settings};
use crate::process::overlay::{Overlay, merge};
use crate::process::{FILES_DIR, nonempty_variable};

/// How the overlays' settings reach the CLI, unless its protocol carries them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Delivery {
    /// In a private file of this name, as JSON or TOML.
    pub file: Option<String>,
    /// As JSON in this variable, on top of what it holds.
    pub variable: Option<String>,
    /// As `key=value` after this flag.
    pub flag: Option<String>,
    /// Added when there are settings.
    pub overlay: Overlay,
    /// A flag with which the user may give settings too. The CLI would take only ours, so theirs are merged into ours.
    pub absorbs: Option<String>,
    /// The user's settings files that the CLI stops reading once it is given ours. The first that exists is copied into
    /// ours.
    pub replaces: Vec<String>,
    /// The CLI ignores our settings if one of these folders holds anything.
    pub overruled_by: Vec<String>,
    /// Variables that are settings of their own. Where an overlay sets one, the route's `env` does not win.
    pub enforced: Vec<String>,
}

impl Delivery {
    /// Turns the stack's settings into arguments, files and variables. `absorbed` is the value of the flag `absorbs`.
    pub fn deliver(&self, stack: &mut Overlay, absorbed: Option<&str>, user: &UserFiles) -> Result<(), Failure> {
        if stack.settings.is_empty() {
            return Ok(());
        }
        if let Some(folder) = self.overruled_by.iter().find(|folder| user.has_entries(folder)) {
            return Err(invalid(format!("its restrictions cannot be enforced while there are policies in {folder}")));
        }
        let mut whole = self.base(absorbed, user)?;
        merge(&mut whole, std::mem::take(&mut stack.settings));
        if let Some(flag) = &self.flag {
            stack.args.extend(whole.iter().flat_map(|(key, value)| [flag.clone(), format!("{key}={value}")]));
        }
        let whole = Value::from(whole);
        let escaped = Value::from(FILES_DIR).to_string();
        let json = || whole.to_string().replace(escaped.trim_matches('"'), FILES_DIR);
        if let Some(name) = &self.variable {
            stack.env.insert(name.clone(), json());
        }
        if let Some(name) = &self.file {
            let text = if name.ends_with(".toml") { toml::to_string(&whole) } else { Ok(json()) };
            stack.files.insert(name.clone(), text.map_err(|error| invalid(format!("{name}: {error}")))?);
        }
        stack.add(&self.overlay, &[("files", FILES_DIR)]);
        Ok(())
    }

    /// Delivers `confined` so that its settings take the place of those of `stack` only once the preload has run.
    pub fn deliver_on_proof(
        &self,
        stack: &mut Overlay,
        mut confined: Overlay,
        user: &UserFiles,
    ) -> Result<(), Failure> {
        self.deliver(stack, None, user)?;
        // Where an administrator overrules our settings, the CLI does without them.
        if self.deliver(&mut confined, None, user).is_ok()
            && let Some(name) = &self.file
            && let Some(proved) = confined.files.insert(name.clone(), stack.files.remove(name).unwrap_or_default())
        {
            confined.files.insert(format!("{name}{PROVED}"), proved);
            *stack = confined;
        }
        Ok(())
    }

    /// The variables that carry our settings. What the route or the host had in them has been merged in.
    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.variable.iter().chain(self.overlay.env.keys()).chain(&self.enforced)
    }

    /// The user's settings that ours take the place of.
    fn base(&self, absorbed: Option<&str>, user: &UserFiles) -> Result<Map<String, Value>, Failure> {
        if let Some((flag, value)) = self.absorbs.as_ref().zip(absorbed) {
            return user.read(value).ok_or_else(|| invalid(format!("{flag} takes a JSON object, or a file of one")));
        }
        if let Some((name, text)) =
            self.variable.as_ref().and_then(|name| Some((name, nonempty_variable(user.env, name)?)))
        {
            return parse_settings(text).ok_or_else(|| invalid(format!("{name} does not hold a JSON object")));
        }
        Ok(self.replaces.iter().find_map(|file| user.read(file)).unwrap_or_default())
    }
}
