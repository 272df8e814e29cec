//! The doctor's check of one route.

use std::sync::Arc;

use dsh_supervisor::actors::doctor::examine;
use dsh_supervisor::common::flat_words::FlatProblem;
use dsh_supervisor::common::status::Diagnosis;
use dsh_supervisor::process::Keeper;
use napi_derive::napi;

use crate::Json;
use crate::supervisor::Supervisor;

#[napi]
impl Supervisor {
    /// Also for a route that is disabled, so that it can be tried before it is switched on.
    #[napi]
    pub async fn doctor(&self, route: String) -> napi::Result<Json<Diagnosis>> {
        let routes = self.core.routes();
        Ok(Json(match routes.all.get(&route).map_or_else(|| routes.get(&route), Ok) {
            Ok(found) => {
                examine(found, Arc::new(Keeper::new(self.host.binary.clone())), &std::env::current_dir()?).await
            }
            Err(failure) => Diagnosis { route, problem: FlatProblem(Some(failure.message)), ..Diagnosis::default() },
        }))
    }
}
