//! Rights that change in mid-task, with real folders and work that a runner begins by itself.

use std::path::Path;

use super::*;
use crate::actors::subagent::{Ending, Interest, Record, Update};
use crate::actors::{Options, Supervisor};
use crate::common::access::Rights;
use crate::config::HostEnv;
use crate::delegation::{ChangeState, Report, Status};
use crate::process::Keeper;

struct Host {
    supervisor: Supervisor,
    subagents: Subagents,
    folder: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Host {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let [home, folder] = ["home", "app"].map(|name| scratch.path().join(name));
        std::fs::create_dir(&folder).unwrap();
        let spawner = Arc::new(Keeper::new("never started".into()));
        let supervisor = Supervisor::start(Options { spawner, state_dir: None, on_happening: Box::new(drop) });
        let env = [("HOME".into(), home.display().to_string()), ("PATH".into(), std::env::var("PATH").unwrap())];
        supervisor.use_worktrees(&HostEnv { env: env.into(), ..HostEnv::default() });
        Self { subagents: supervisor.subagents(), supervisor, folder, _scratch: scratch }
    }

    /// Each subagent has a root of its own, whose id ends in `-root`. Gives its folder.
    async fn begin(&self, id: &str, access: Access) -> PathBuf {
        self.begin_beneath(format!("{id}-root"), id, access, true).await
    }

    async fn begin_beneath(&self, parent: String, id: &str, access: Access, is_waited_for: bool) -> PathBuf {
        let report = Report { subagent_id: id.into(), ..Report::default() };
        self.subagents.begin(Record {
            parent,
            report,
            continuable: true,
            interest: Interest::All,
            ..Record::default()
        });
        let wanted = Wanted { folder: self.folder.clone(), access, is_waited_for, can_move: true };
        self.subagents.place(id, wanted).await.unwrap().unwrap_or_else(|| self.folder.clone())
    }

    /// Gives the state of its changes, and their files.
    async fn end(&self, id: &str, folder: &Path) -> (ChangeState, Vec<String>) {
        std::fs::write(folder.join(id), "x").unwrap();
        self.subagents.update(id, Update::Ended(Ending { status: Status::Done, ..Ending::default() }));
        let changes = self.subagents.result_of(id, &format!("{id}-root")).await.unwrap().changes.unwrap();
        (changes.state, changes.files.into_iter().map(|file| file.path).collect())
    }

    async fn until(&self, id: &str, holds: impl Fn(&crate::actors::subagent::tree::Snapshot) -> bool) {
        self.subagents.tree.clone().wait_for(|tree| holds(&tree.get(id).unwrap().snapshot)).await.unwrap();
    }
}

#[tokio::test]
async fn readers_whose_rights_rise_write_one_after_another() {
    let host = Host::new();
    for id in ["one", "two"] {
        assert_eq!(host.begin(id, Access::ReadOnly).await, host.folder);
    }
    let raise = |id| host.supervisor.set_rights(id, Rights { access: Access::WorkspaceWrite, plan: false });
    raise("one");
    host.until("one", |it| !it.place.is_held).await;
    raise("two");
    host.until("two", |it| it.doing.is_some() && it.place.is_held).await;
    assert_eq!(host.end("one", &host.folder).await, (ChangeState::InPlace, vec!["one".into()]));
    host.until("two", |it| !it.place.is_held).await;
    assert_eq!(host.end("two", &host.folder).await, (ChangeState::InPlace, vec!["two".into()]));
}

#[tokio::test]
async fn a_pending_merge_is_kept_when_its_session_becomes_read_only() {
    let host = Host::new();
    let in_place = host.begin("one", Access::WorkspaceWrite).await;
    for id in ["two", "three"] {
        let apart = host.begin(id, Access::WorkspaceWrite).await;
        assert_eq!(host.end(id, &apart).await.0, ChangeState::Pending);
    }
    host.supervisor.set_rights("two-root", Rights { access: Access::WorkspaceWrite, plan: true });
    host.end("one", &in_place).await;
    for (id, state) in [("two", ChangeState::Kept), ("three", ChangeState::Merged)] {
        let announced = host.subagents.next_results(&format!("{id}-root")).await;
        assert_eq!(announced[0].changes.as_ref().unwrap().state, state);
        assert_eq!(host.folder.join(id).exists(), state == ChangeState::Merged);
    }
    let discarded = host.subagents.discard("two", host.folder.clone()).await.unwrap();
    assert_eq!(discarded.changes.state, ChangeState::Discarded);
    assert!(host.subagents.unmerged_in(&host.folder).await.is_empty());
}

#[tokio::test]
async fn unmerged_work_is_named_by_every_lead_above_it() {
    let host = Host::new();
    let chain = [("root", "top", true), ("top", "middle", false), ("middle", "leaf", false)];
    let mut folders = Vec::new();
    for (parent, id, is_waited_for) in chain {
        folders.push(host.begin_beneath(parent.into(), id, Access::WorkspaceWrite, is_waited_for).await);
    }
    assert_eq!(folders[0], host.folder);
    std::fs::write(folders[2].join("half done"), "x").unwrap();
    let mut branch = None;
    for (parent, id, _) in chain.into_iter().rev() {
        let status = if id == "leaf" { Status::Failed } else { Status::Done };
        host.subagents.update(id, Update::Ended(Ending { status, ..Ending::default() }));
        let changes = host.subagents.result_of(id, parent).await.unwrap().changes.unwrap();
        branch = branch.or(changes.branch.clone());
        assert!(changes.to_string().contains(branch.as_ref().unwrap()), "{id}: {changes}");
    }
}
