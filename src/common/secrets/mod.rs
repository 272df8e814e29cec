//! Keeps the values of an agent's environment out of all that is shown, stored or logged.
//!
//! An agent's text is redacted where it leaves its protocol, in `Output::drain`.

mod matcher;
mod shapes;
mod stream;

use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value;

use self::matcher::Matcher;
pub use self::shapes::{is_count, is_secret_name, secrets_within};
pub use self::stream::Stream;
use crate::common::words::Words;

/// What one route must not show. Clones share their matchers.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Secrets(Arc<Matchers>);

#[derive(Debug, Default, PartialEq)]
struct Matchers {
    diagnostics: Matcher,
    content: Matcher,
}

/// Where a text is going, which decides how much of it is hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Errors, notices, stderr and logs, which show no value at all.
    Diagnostics,
    /// Replies and tool calls. They lose only credentials, or `NODE_ENV: production` would take a word out of every reply.
    Content,
}

impl Secrets {
    /// `values` are hidden in diagnostics, and `credentials` everywhere.
    pub fn new(values: &[String], credentials: &[String]) -> Self {
        let long_enough = credentials.iter().filter(|value| value.trim().len() >= matcher::MIN_BYTES_IN_WORD);
        let long_enough: Vec<_> = long_enough.cloned().collect();
        Self(Arc::new(Matchers {
            diagnostics: Matcher::new(values, credentials),
            content: Matcher::new(&[], &long_enough),
        }))
    }

    pub fn redact<T: Redact>(&self, mut value: T) -> Redacted<T> {
        value.redact(self, Audience::Diagnostics);
        Redacted(value)
    }

    /// For a part of a reply or a tool call, outside its event.
    pub fn redact_content<T: Redact>(&self, mut value: T) -> Redacted<T> {
        value.redact(self, Audience::Content);
        Redacted(value)
    }

    fn matcher(&self, audience: Audience) -> &Matcher {
        match audience {
            Audience::Diagnostics => &self.0.diagnostics,
            Audience::Content => &self.0.content,
        }
    }
}

/// A value that has been through [`Secrets::redact`]. A turn's end, the log and the status take nothing else.
#[derive(Debug, Clone, PartialEq)]
pub struct Redacted<T>(T);

impl<T> Redacted<T> {
    /// Cuts or rewords the value. `change` may add text of ours, but none of an agent's.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Redacted<U> {
        Redacted(change(self.0))
    }

    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// An implementation for a struct names every field, so that a new one does not compile until it has been considered.
pub trait Redact {
    fn redact(&mut self, secrets: &Secrets, audience: Audience);
}

/// Redacts several places, of any types.
macro_rules! redact_each {
    ($secrets:expr, $audience:expr; $($place:expr),+ $(,)?) => {{
        $($crate::common::secrets::Redact::redact($place, $secrets, $audience);)+
    }};
}
pub(crate) use redact_each;

impl Redact for String {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        secrets.matcher(audience).hide(self);
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        self.iter_mut().for_each(|item| item.redact(secrets, audience));
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        self.iter_mut().for_each(|item| item.redact(secrets, audience));
    }
}

impl<T: Redact> Redact for Box<T> {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        (**self).redact(secrets, audience);
    }
}

impl Redact for Words {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        let Self { en, zh } = self;
        redact_each!(secrets, audience; en, zh);
    }
}

impl Redact for Value {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        match self {
            Self::String(text) => text.redact(secrets, audience),
            Self::Array(items) => items.redact(secrets, audience),
            Self::Object(fields) => {
                let redacted = |mut field: (String, Self)| {
                    redact_each!(secrets, audience; &mut field.0, &mut field.1);
                    field
                };
                *fields = std::mem::take(fields).into_iter().map(redacted).collect();
            }
            Self::Null | Self::Bool(_) | Self::Number(_) => {}
        }
    }
}
