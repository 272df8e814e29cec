//! Where a subagent works, and its changes for the page.

use std::path::PathBuf;

use dsh_supervisor::actors::subagent::Wanted;
use dsh_supervisor::common::events::Diff;
use dsh_supervisor::common::words::Words;
use dsh_supervisor::dsh::changes::{Decision, ShownChanges, UnmergedWork};
use dsh_supervisor::worktrees::Range;
use napi::bindgen_prelude::PromiseRaw;
use napi::{Env, Result};
use napi_derive::napi;

use crate::Json;
use crate::subagent::{Subagents, refused};

#[napi]
impl Subagents {
    /// Resolves once the task may begin, to its folder if that is in a worktree.
    #[napi(catch_unwind)]
    pub fn place<'env>(
        &self,
        env: &'env Env,
        id: String,
        wanted: Json<Wanted>,
    ) -> Result<PromiseRaw<'env, Option<String>>> {
        let placed = self.review.place(id, wanted.0);
        let text = |folder: PathBuf| folder.to_string_lossy().into_owned();
        env.spawn_future(async move { Ok(placed.await.map_err(refused)?.map(text)) })
    }

    #[napi(catch_unwind)]
    pub fn changes<'env>(&self, env: &'env Env, id: String) -> Result<PromiseRaw<'env, Option<Json<ShownChanges>>>> {
        let review = self.review.clone();
        env.spawn_future(async move { Ok(review.changes(id).await.map_err(refused)?.map(Json)) })
    }

    #[napi(catch_unwind)]
    pub fn changed_lines<'env>(
        &self,
        env: &'env Env,
        id: String,
        path: String,
    ) -> Result<PromiseRaw<'env, Json<Vec<Diff>>>> {
        let review = self.review.clone();
        env.spawn_future(async move { review.lines(id, path).await.map(Json).map_err(refused) })
    }

    /// Resolves to the reason if nothing was tried.
    #[napi(catch_unwind)]
    pub fn decide<'env>(
        &self,
        env: &'env Env,
        id: String,
        decision: Json<Decision>,
        seen: Option<Json<Range>>,
    ) -> Result<PromiseRaw<'env, Option<Json<Words>>>> {
        let (review, seen) = (self.review.clone(), seen.map(|seen| seen.0));
        env.spawn_future(async move { Ok(review.decide(id, decision.0, seen).await.map_err(refused)?.map(Json)) })
    }

    #[napi(catch_unwind)]
    pub fn unmerged_work<'env>(&self, env: &'env Env) -> Result<PromiseRaw<'env, Json<UnmergedWork>>> {
        let review = self.review.clone();
        env.spawn_future(async move { review.unmerged().await.map(Json).map_err(refused) })
    }

    /// The same as text, for the end of `/agents`.
    #[napi(catch_unwind)]
    pub fn unmerged_text<'env>(&self, env: &'env Env, locale: String) -> Result<PromiseRaw<'env, String>> {
        let review = self.review.clone();
        env.spawn_future(async move { Ok(review.unmerged().await.map_err(refused)?.text(&locale)) })
    }
}
