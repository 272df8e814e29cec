//! The Node binding. `npm run types` declares its exports for TypeScript, in `generated/`.

// A test build registers no exports, so all of this would be dead code. The addon is tested from Node.
#![cfg(not(test))]

mod catalog;
mod changes;
mod commands;
mod courier;
mod facts;
mod json;
mod orchestrate;
mod overview;
mod requests;
mod roles;
mod settings;
mod subagent;
mod supervisor;
// After the class that they add to.
mod doctor;
mod player;
mod runs;
mod terminal;
mod work;

use napi::bindgen_prelude::within_runtime_if_available as in_runtime;
use napi_derive::napi;

use crate::json::Json;

/// One thread is enough for pipes, and spares each message a hand-over. Set any later than this, the runtime would be
/// ignored for napi's own, which has a thread per core.
#[napi_derive::module_init]
fn start_runtime() {
    dsh_supervisor::runtime::log::init();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if let Ok(runtime) = builder.worker_threads(1).thread_name("supervisor").enable_all().build() {
        napi::bindgen_prelude::create_custom_tokio_runtime(runtime);
    }
}

#[napi(catch_unwind)]
pub fn title(text: String) -> String {
    dsh_supervisor::history::title(&text)
}
