//! dsh gives a model an attached file as a path in its own store. Such a file is sent to the far end, and the prompt
//! then names it there.

use std::fs;
use std::path::{Path, PathBuf};

use super::copy::{Trouble, too_large};
use super::paths::{in_json, rewrite};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::{Words, words};
use crate::machines::Connection;
use crate::machines::wire::{Attaching, MAX_PACK_BYTES, Opening};
use crate::protocols::Prompt;
use crate::runtime::unblock;

/// The store has each file at `DI/DIGEST/NAME`, so only someone who was shown the path can name it.
const DIGEST_DIGITS: usize = 64;

pub async fn send_named(prompt: &mut Prompt, store: &Path, connection: &Connection) -> Result<(), Trouble> {
    if !prompt.text.contains(&in_json(store)) && !prompt.text.contains(&*store.to_string_lossy()) {
        return Ok(());
    }
    let (text, store) = (prompt.text.clone(), store.to_owned());
    for (digest, file) in unblock(move || named_in(&text, &store)).await.unwrap_or_default() {
        let there = send(digest, &file, connection).await?;
        let plain = |text: String| text.replace(&*file.to_string_lossy(), &there.to_string_lossy());
        rewrite(prompt, |text| plain(text.replace(&in_json(&file), &in_json(&there))));
    }
    Ok(())
}

/// The stored files whose paths are in `text`, each with its digest.
fn named_in(text: &str, store: &Path) -> Vec<(String, PathBuf)> {
    let mut digests: Vec<_> =
        text.split(|it: char| !it.is_ascii_hexdigit()).filter(|word| word.len() == DIGEST_DIGITS).collect();
    digests.sort_unstable();
    digests.dedup();
    let files_of = |digest: &str| {
        let entries = fs::read_dir(store.join(&digest[..2]).join(digest)).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        files.map(|entry| (digest.to_owned(), entry.path())).collect::<Vec<_>>()
    };
    let is_named = |file: &Path| text.contains(&in_json(file)) || text.contains(&*file.to_string_lossy());
    digests.into_iter().flat_map(files_of).filter(|(_, file)| is_named(file)).collect()
}

async fn send(digest: String, file: &Path, connection: &Connection) -> Result<PathBuf, Trouble> {
    let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let failed = |why: Words| {
        let message = words!("the attached file {name} could not be sent: {why}", "无法发送附件 {name}：{why}", why);
        Trouble::from(Failure::new(Stage::Spawn, Cause::Invalid, message))
    };
    let (mut sender, mut receiver) = connection.channel(&Opening::Attach { digest, name: name.clone() }).await?;
    loop {
        match receiver.receive().await? {
            Attaching::Lacks => {
                let file = file.to_owned();
                let read = move || match file.metadata() {
                    Ok(found) if found.len() > MAX_PACK_BYTES as u64 => Err(too_large()),
                    _ => fs::read(file).map_err(|error| error.to_string().into()),
                };
                let bytes = unblock(read).await.unwrap_or_else(|| Err(Words::default())).map_err(failed)?;
                sender.send_bytes(&bytes).await?;
            }
            Attaching::Done(path) => return Ok(path),
            Attaching::Failed(why) => return Err(failed(why)),
        }
    }
}
