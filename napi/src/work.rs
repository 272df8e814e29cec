//! The work that subagents have left unmerged, as `dsh-supervisor work` has it.

use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::runtime::unblock;
use dsh_supervisor::work::{self, TakeOptions, Taken, failed, find};
use dsh_supervisor::worktrees::{Folder, Unmerged, Worktrees};
use napi::{Error, Result};
use napi_derive::napi;

use crate::Json;
use crate::supervisor::Supervisor;

#[napi]
impl Supervisor {
    /// What subagents have left in the repository of `cwd`, newest first.
    #[napi]
    pub async fn list_work(&self, cwd: String) -> Result<Json<Vec<Unmerged>>> {
        self.with_work(cwd, |_, _, all| Ok(Json(all))).await
    }

    /// Its changes as a patch. `name` is a name from the list, a part that only one has, or a subagent's id.
    #[napi]
    pub async fn diff_work(&self, cwd: String, name: String) -> Result<String> {
        let patch =
            self.with_work(cwd, move |worktrees, folder, all| work::patch(worktrees, folder, find(&all, &name)?));
        Ok(String::from_utf8_lossy(&patch.await?).into_owned())
    }

    /// Merges it into the files at `cwd`, and deletes its branch.
    #[napi]
    pub async fn take_work(
        &self,
        cwd: String,
        name: String,
        options: Option<Json<TakeOptions>>,
    ) -> Result<Json<Taken>> {
        let is_allowed = options.is_some_and(|options| options.allow_guarded);
        let taken = self.with_work(cwd, move |_, folder, all| work::take(folder, find(&all, &name)?, |_| is_allowed));
        Ok(Json(taken.await?.into()))
    }

    /// Deletes its branch and its ignored files.
    #[napi]
    pub async fn discard_work(&self, cwd: String, name: String) -> Result<()> {
        self.with_work(cwd, move |_, folder, all| folder.discard_all(find(&all, &name)?).map_err(failed)).await
    }
}

impl Supervisor {
    async fn with_work<T: Send + 'static>(
        &self,
        cwd: String,
        act: impl FnOnce(&Worktrees, &Folder, Vec<Unmerged>) -> std::result::Result<T, Failure> + Send + 'static,
    ) -> Result<T> {
        let worktrees = Worktrees::new(self.host.worktrees_dir(), &self.host.env);
        let outcome = unblock(move || {
            let mut folder = worktrees.folder(cwd.as_ref()).map_err(failed)?;
            let all = work::list(&worktrees, &mut folder)?;
            act(&worktrees, &folder, all)
        });
        let outcome = outcome.await.ok_or_else(|| Error::from_reason("reading the unmerged work panicked"))?;
        outcome.map_err(|failure: Failure| Error::from_reason(failure.to_string()))
    }
}
