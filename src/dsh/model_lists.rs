//! The models of each of dsh's providers. A provider that hangs or fails holds up no other, and is asked again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::timeout;
use ts_rs::TS;

/// How long a provider gets to list its models.
const LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Inquiry {
    /// The number tells it from an earlier inquiry, whose answer may be out of date.
    Open(u64),
    /// The limit has passed, but the answer is still taken.
    Late(u64),
    Answered,
    Failed,
}

#[derive(Default)]
struct State {
    /// Absent from when the providers may have changed until they are asked again.
    inquiries: Option<IndexMap<String, Inquiry>>,
    /// Each provider's last answer, which stands in until it gives a new one.
    known: HashMap<String, Vec<String>>,
    /// The providers that have let the limit pass. They are not waited for until they have answered again.
    slow: HashSet<String>,
    last_number: u64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts")]
pub struct KnownModels {
    pub by_provider: Vec<(String, Vec<String>)>,
    /// Every provider has answered, so these hold until something changes.
    pub is_complete: bool,
}

#[derive(Default)]
pub struct ModelLists(Arc<watch::Sender<State>>);

impl ModelLists {
    /// The providers or their models may have changed.
    pub fn forget(&self) {
        self.0.send_modify(|state| state.inquiries = None);
    }

    /// Asks each provider that has not answered.
    pub fn inquire<Ask, Answer>(&self, providers: Vec<String>, ask: Ask)
    where
        Ask: Fn(&str) -> Answer,
        Answer: Future<Output = Option<Vec<String>>> + Send + 'static,
    {
        let mut fresh = Vec::new();
        self.0.send_modify(|state| {
            let earlier = state.inquiries.take().unwrap_or_default();
            let inquiry_of = |provider: String| match earlier.get(&provider) {
                Some(&inquiry @ (Inquiry::Open(_) | Inquiry::Answered)) => (provider, inquiry),
                _ => {
                    state.last_number += 1;
                    fresh.push((provider.clone(), state.last_number));
                    (provider, Inquiry::Open(state.last_number))
                }
            };
            state.inquiries = Some(providers.into_iter().map(inquiry_of).collect());
        });
        for (provider, number) in fresh {
            tokio::spawn(follow(Arc::clone(&self.0), ask(&provider), provider, number));
        }
    }

    /// Resolves when no provider is worth waiting for any more.
    pub fn settled(&self) -> impl Future<Output = ()> + use<> {
        let mut state = self.0.subscribe();
        async move { drop(state.wait_for(|state| !state.is_waiting()).await) }
    }

    /// `None` if they have to be asked for first.
    pub fn lists(&self) -> Option<KnownModels> {
        let state = self.0.borrow();
        let inquiries = state.inquiries.as_ref().filter(|_| !state.is_waiting())?;
        let known = |provider: &String| (provider.clone(), state.known.get(provider).cloned().unwrap_or_default());
        let is_complete = inquiries.values().all(|inquiry| *inquiry == Inquiry::Answered);
        Some(KnownModels { by_provider: inquiries.keys().map(known).collect(), is_complete })
    }
}

impl State {
    fn is_waiting(&self) -> bool {
        let mut inquiries = self.inquiries.iter().flatten();
        inquiries.any(|(provider, inquiry)| matches!(inquiry, Inquiry::Open(_)) && !self.slow.contains(provider))
    }

    /// Gives false if the inquiry with `number` has been forgotten or replaced.
    fn update(&mut self, provider: &str, number: u64, next: Inquiry) -> bool {
        let inquiry = self.inquiries.as_mut().and_then(|inquiries| inquiries.get_mut(provider));
        let current = inquiry.filter(|it| [Inquiry::Open(number), Inquiry::Late(number)].contains(it));
        current.map(|inquiry| *inquiry = next).is_some()
    }
}

async fn follow(
    state: Arc<watch::Sender<State>>,
    answer: impl Future<Output = Option<Vec<String>>>,
    provider: String,
    number: u64,
) {
    let mut answer = std::pin::pin!(answer);
    let models = match timeout(LIMIT, &mut answer).await {
        Ok(models) => models,
        Err(_) => {
            state.send_modify(|state| {
                state.update(&provider, number, Inquiry::Late(number));
                state.slow.insert(provider.clone());
            });
            answer.await
        }
    };
    state.send_modify(|state| {
        let outcome = if models.is_some() { Inquiry::Answered } else { Inquiry::Failed };
        if let (true, Some(models)) = (state.update(&provider, number, outcome), models) {
            state.slow.remove(&provider);
            state.known.insert(provider, models);
        }
    });
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;

    /// How long it takes, and the number of each provider's models.
    async fn read(lists: &ModelLists, hung: &'static str) -> (Duration, Vec<usize>, bool) {
        let start = Instant::now();
        let ask = |provider: &str| {
            let provider = provider.to_owned();
            async move {
                if provider == hung {
                    std::future::pending::<()>().await;
                }
                (provider != "broken" || hung.is_empty()).then(|| vec!["model".to_owned()])
            }
        };
        lists.inquire(["good", "slow", "broken"].map(String::from).into(), ask);
        lists.settled().await;
        let KnownModels { by_provider, is_complete } = lists.lists().unwrap();
        (start.elapsed(), by_provider.iter().map(|(_, models)| models.len()).collect(), is_complete)
    }

    #[tokio::test(start_paused = true)]
    async fn a_hung_provider_is_waited_for_once_and_a_failed_one_is_asked_again() {
        let lists = ModelLists::default();
        assert_eq!(read(&lists, "slow").await, (LIMIT, vec![1, 0, 0], false));
        assert_eq!(read(&lists, "slow").await, (Duration::ZERO, vec![1, 0, 0], false));
        lists.forget();
        assert!(lists.lists().is_none());
        assert_eq!(read(&lists, "").await, (Duration::ZERO, vec![1, 1, 1], true));
    }
}
