//! The models of dsh's providers.

use dsh_supervisor::dsh::model_lists::{self, KnownModels};
use napi::bindgen_prelude::{Function, Promise, PromiseRaw};
use napi::{Env, Result};
use napi_derive::napi;

use crate::{Json, in_runtime};

#[napi]
#[derive(Default)]
pub struct ModelLists {
    core: model_lists::ModelLists,
}

#[napi]
impl ModelLists {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// The providers or their models may have changed.
    #[napi(catch_unwind)]
    pub fn forget(&self) {
        self.core.forget();
    }

    /// Resolves when no provider is worth waiting for any more.
    #[napi(catch_unwind)]
    pub fn inquire<'env>(
        &self,
        env: &'env Env,
        providers: Vec<String>,
        list_models: Function<String, Promise<Vec<String>>>,
    ) -> Result<PromiseRaw<'env, ()>> {
        let ask = |provider: &str| {
            let answer = list_models.call(provider.into());
            async { answer.ok()?.await.ok() }
        };
        in_runtime(|| self.core.inquire(providers, ask));
        let settled = self.core.settled();
        env.spawn_future(async {
            settled.await;
            Ok(())
        })
    }

    /// Nothing if the providers have to be asked again.
    #[napi(catch_unwind)]
    pub fn lists(&self) -> Option<Json<KnownModels>> {
        self.core.lists().map(Json)
    }
}
