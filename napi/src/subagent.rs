//! The subagent actors, with dsh's part of a drain handed to JavaScript.

use std::sync::Arc;

use dsh_supervisor::actors::subagent::delegation::RequestFailure;
use dsh_supervisor::actors::subagent::dsh::{self as subagent, Halted, Host, Pending, Step};
use dsh_supervisor::events::Usage;
use dsh_supervisor::status::Released;
use napi::bindgen_prelude::{Promise, PromiseRaw};
use napi::threadsafe_function::ThreadsafeFunction;
use napi::{Env, Result, Status};
use napi_derive::napi;
use serde::de::DeserializeOwned;

use crate::supervisor::Supervisor;
use crate::{in_runtime, json, parse};

/// Weak, so that it never keeps Node alive.
type StepHandler = ThreadsafeFunction<String, Promise<String>, String, Status, false, true>;

struct Dsh {
    core: dsh_supervisor::actors::Supervisor,
    halt: Arc<StepHandler>,
    drain: Arc<StepHandler>,
}

/// The drain goes on after a step that fails, since the processes must go all the same.
fn carry_out<T: DeserializeOwned + Default>(handler: &Arc<StepHandler>, step: Step) -> Pending<T> {
    let handler = Arc::clone(handler);
    let outcome = async move { parse(&handler.call_async_catch(json(&step)?).await?.await?) };
    Box::pin(async { outcome.await.unwrap_or_default() })
}

impl Host for Dsh {
    fn halt(&self, step: Step) -> Pending<Halted> {
        carry_out(&self.halt, step)
    }

    fn drain(&self, step: Step) -> Pending<String> {
        carry_out(&self.drain, step)
    }

    fn stop_processes(&self, session: &str) -> Pending<Released> {
        Box::pin(self.core.close(session))
    }

    fn has_processes(&self, session: &str) -> bool {
        self.core.holds(session)
    }
}

#[napi]
pub struct Subagents {
    pub(crate) core: subagent::Subagents,
}

#[napi]
impl Subagents {
    #[napi(constructor, catch_unwind)]
    pub fn new(supervisor: &Supervisor, halt: StepHandler, drain: StepHandler) -> Self {
        let host = Dsh { core: supervisor.core.clone(), halt: Arc::new(halt), drain: Arc::new(drain) };
        Self { core: subagent::Subagents::new(supervisor.core.root(), Arc::new(host)) }
    }

    #[napi(catch_unwind)]
    pub fn begin(&self, child: String, budget: String) -> Result<()> {
        let (child, budget) = (parse(&child)?, parse(&budget)?);
        in_runtime(|| self.core.begin(child, budget));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn end(&self, session: String) {
        self.core.end(&session);
    }

    #[napi(catch_unwind)]
    pub fn spend(&self, session: String, usage: String) -> Result<()> {
        self.core.spend(&session, parse::<Usage>(&usage)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn parent_of(&self, session: String) -> Option<String> {
        self.core.parent_of(&session)
    }

    #[napi(catch_unwind)]
    pub fn closing<'env>(&self, env: &'env Env, session: String) -> Result<Option<PromiseRaw<'env, ()>>> {
        let Some(closing) = self.core.closing(&session) else { return Ok(None) };
        let closed = env.spawn_future(async {
            closing.await;
            Ok(())
        });
        closed.map(Some)
    }

    /// Resolves to what was closed and the words for it.
    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env, session: String) -> Result<PromiseRaw<'env, String>> {
        let closed = self.core.close(&session);
        env.spawn_future(async {
            let closed = closed.await;
            json(&(&closed, closed.to_string()))
        })
    }

    #[napi(catch_unwind)]
    pub fn status(&self) -> Result<String> {
        json(&self.core.status())
    }
}

#[napi(catch_unwind)]
pub fn reason_to_hand_over(trouble: String) -> Result<Option<&'static str>> {
    Ok(parse::<RequestFailure>(&trouble)?.reason_to_hand_over())
}
