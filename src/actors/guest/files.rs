//! The channels on which code arrives and work leaves.

use std::path::PathBuf;
use std::time::Duration;

use super::FarEnd;
use crate::actors::check::{self, Verdict};
use crate::actors::remote::{blocking, too_large};
use crate::common::words::{Words, words};
use crate::config::SentRoute;
use crate::machines::wire::{Filling, MAX_PACK_BYTES};
use crate::machines::{Channel, Closed, Receiver, Sender};
use crate::runtime::{unblock, within};
use crate::worktrees::{CopyName, FarCopy, Shipment};

const SETUP_LIMIT: Duration = Duration::from_secs(30 * 60);

impl FarEnd {
    async fn copy(&self, name: CopyName) -> Result<FarCopy, Words> {
        let (worktrees, copies) = (self.worktrees.clone(), self.host.copies_dir());
        blocking(move || worktrees.far_copy(&copies, name)).await
    }

    pub(super) async fn fill(
        &self,
        name: CopyName,
        shipment: Shipment,
        setup: Vec<String>,
        route: &SentRoute,
        (mut sender, mut receiver): Channel,
    ) -> Result<(), Closed> {
        let filled = async {
            let (copy, closed) = (self.copy(name).await?, |_| Words::from("the link has closed"));
            let (asked, wanted, mut pack) = (copy.clone(), shipment.clone(), None);
            if let Some(known) = blocking(move || asked.lacks(&wanted)).await? {
                sender.send(&Filling::Has(known)).await.map_err(closed)?;
                pack = Some(receiver.receive_bytes(MAX_PACK_BYTES).await.map_err(closed)?);
            }
            let (filling, wanted) = (copy.clone(), setup.clone());
            let fill = move || {
                let is_new = !filling.top().exists();
                filling.fill(&shipment, pack)?;
                Ok((is_new, !wanted.is_empty() && filling.begin_setup(&wanted)?))
            };
            let (is_new, needs_setup) = blocking(fill).await?;
            if needs_setup {
                sender.send(&Filling::SettingUp).await.map_err(closed)?;
                self.set_up(copy.clone(), setup, route, &mut receiver).await?;
            }
            let top = copy.top();
            if is_new {
                drop(unblock(move || copy.sweep()));
            }
            Ok::<PathBuf, Words>(top)
        };
        let outcome = filled.await.map_or_else(Filling::Failed, Filling::Done);
        sender.send(&outcome).await
    }

    /// It is stopped if home closes the channel.
    async fn set_up(
        &self,
        copy: FarCopy,
        setup: Vec<String>,
        route: &SentRoute,
        home: &mut Receiver,
    ) -> Result<(), Words> {
        let route = self.route(route);
        let Some(command) = route.setup_command(&setup, &copy.top()) else { return Ok(()) };
        let stop =
            async { within(SETUP_LIMIT, home.receive::<()>()).await.map_or(Verdict::TimedOut, |_| Verdict::Cancelled) };
        let run = check::run(&route, &*self.supervisor.shared.spawner, &command, stop).await;
        let (line, output, minutes) = (setup.join(" "), run.output, SETUP_LIMIT.as_secs() / 60);
        match run.verdict {
            Verdict::Passed => blocking(move || copy.end_setup(setup)).await,
            Verdict::TimedOut => Err(words!(
                "its setup `{line}` took more than {minutes} minutes:\n{output}",
                "其 setup `{line}` 超过了 {minutes} 分钟：\n{output}"
            )),
            Verdict::Failed | Verdict::Cancelled => {
                Err(words!("its setup `{line}` failed:\n{output}", "其 setup `{line}` 失败：\n{output}"))
            }
        }
    }

    pub(super) async fn locate(&self, name: CopyName, mut sender: Sender) -> Result<(), Closed> {
        sender.send(&self.copy(name).await.map(|copy| copy.top())).await
    }

    pub(super) async fn name_unknown(
        &self,
        name: CopyName,
        paths: Vec<String>,
        mut sender: Sender,
    ) -> Result<(), Closed> {
        let unknown = async {
            let copy = self.copy(name).await?;
            blocking(move || copy.unknown(paths)).await
        };
        sender.send(&unknown.await.unwrap_or_default()).await
    }

    pub(super) async fn deliver(&self, name: CopyName, (mut sender, mut receiver): Channel) -> Result<(), Closed> {
        let found = async {
            let copy = self.copy(name).await?;
            let found = blocking(move || Ok(copy.delivery()?.map(|delivery| (copy, delivery)))).await?;
            match &found {
                Some((_, (.., pack))) if pack.len() > MAX_PACK_BYTES => Err(too_large()),
                _ => Ok(found),
            }
        };
        let found = found.await;
        sender.send(&found.as_ref().map(|found| found.as_ref().map(|(_, (delivery, ..))| delivery))).await?;
        let Ok(Some((copy, (_, commit, pack)))) = found else { return Ok(()) };
        sender.send_bytes(&pack).await?;
        receiver.receive::<()>().await?;
        // If this fails, the same work is delivered again.
        _ = blocking(move || copy.delivered(commit, pack)).await;
        sender.send(&()).await
    }
}
