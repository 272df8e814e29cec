//! Keeps the files that were attached to home's messages, each at `DIGEST/NAME`.

use std::fs;
use std::io;
use std::path::Path;

use super::FarEnd;
use crate::actors::remote::blocking;
use crate::common::words::Words;
use crate::machines::wire::{Attaching, MAX_PACK_BYTES};
use crate::machines::{Channel, Closed};
use crate::store::files::{create_private_dir, draft, publish};
use crate::worktrees::{KEPT_FOR, plain_name};

impl FarEnd {
    pub(super) async fn attach(
        &self,
        digest: &str,
        name: &str,
        (mut sender, mut receiver): Channel,
    ) -> Result<(), Closed> {
        let kept = async {
            let all = self.host.copies_dir().with_file_name("attachments");
            let [digest, name] = [digest, name].map(|part| plain_name(part).map_err(|error| error.words()));
            let (file, closed) = (all.join(digest?).join(name?), |_| Words::from("the link has closed"));
            let (sought, written) = (file.clone(), file.clone());
            if !blocking(move || Ok(sweep(&all).map(|()| sought.exists())?)).await? {
                sender.send(&Attaching::Lacks).await.map_err(closed)?;
                let bytes = receiver.receive_bytes(MAX_PACK_BYTES).await.map_err(closed)?;
                blocking(move || Ok(write(&written, &bytes)?)).await?;
            }
            Ok(file)
        };
        let outcome = kept.await.map_or_else(Attaching::Failed, Attaching::Done);
        sender.send(&outcome).await
    }
}

fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    file.parent().map(create_private_dir).transpose()?;
    publish(draft(file, bytes)?, file)
}

fn sweep(all: &Path) -> io::Result<()> {
    create_private_dir(all)?;
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    let old = fs::read_dir(all)?.flatten().filter(|entry| age(entry) > Some(KEPT_FOR));
    old.for_each(|entry| drop(fs::remove_dir_all(entry.path())));
    Ok(())
}
