//! Opens a link with the user's own ssh, and installs our binary at the far end if it is missing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::io::{AsyncWriteExt, BufReader};

use super::greeting::{VERSION, line_after};
use super::open::{Opener, Queued, Remains};
use crate::common::failure::Failure;
use crate::common::words::words;
use crate::process::Spawned;
use crate::runtime::{unblock, within};

const LOGIN_LIMIT: Duration = Duration::from_secs(60);
const INSTALL_LIMIT: Duration = Duration::from_secs(600);
const EXIT_PATIENCE: Duration = Duration::from_secs(1);
const MARKER: &str = "dsh-supervisor is ";

/// There is no terminal to ask on. The far end gets neither the user's ssh agent nor a port, and a master that other
/// sessions share is used but never started, since it would end with us.
const OPTIONS: [&str; 7] =
    ["-T", "-a", "-x", "-oBatchMode=yes", "-oClearAllForwardings=yes", "-oControlMaster=no", "-oRemoteCommand=none"];

/// One line with no single quote, backslash or exclamation mark, so that any login shell hands it to `sh` as it is.
/// The folder is not the cache of the sandbox, where an agent's commands may write.
fn script() -> String {
    let steps = [
        &format!(r#"d="${{XDG_CACHE_HOME:-$HOME/.cache}}/dsh-supervisor-builds/{VERSION}""#),
        &format!(r#"fits() {{ [ "$("$1" --version </dev/null)" = "dsh-supervisor {VERSION}" ]; }}"#),
        &format!(r#"serve() {{ echo "{MARKER}there"; exec "$1" serve; }}"#),
        r#"for b in dsh-supervisor "$d/dsh-supervisor"; do fits "$b" 2>/dev/null && serve "$b"; done"#,
        &format!(r#"echo "{MARKER}missing on $(uname -sm)""#),
        r#"read -r n && mkdir -p "$d" && t=$(mktemp "$d/part.XXXXXX") || exit 1"#,
        r#"head -c "$n" >"$t" && [ $(wc -c <"$t") -eq "$n" ] && chmod 700 "$t" && fits "$t" && mv "$t" "$b" && serve "$b""#,
        r#"rm -f "$t"; exit 1"#,
    ];
    format!("sh -c '{}'", steps.join("; "))
}

pub async fn open(destination: &[String], opener: &Opener, queued: Queued<'_>) -> Result<Spawned, Failure> {
    let options = ["ssh"].into_iter().chain(OPTIONS).map(str::to_owned);
    let command: Vec<_> = options.chain(destination.iter().cloned()).chain([script()]).collect();
    let mut ssh = opener.spawn(&command)?;
    let mut stdout = BufReader::new(ssh.stdout);
    let state = within(LOGIN_LIMIT, line_after(MARKER, &mut stdout)).await.flatten();
    let failure = match state.as_deref() {
        None => {
            let typed = destination.join(" ");
            Some(opener.unreachable(&words!("ssh did not log in", "ssh 未能登录")).hint(words!(
                "Run `ssh {typed}` in a terminal. It has to work with no question about a host key or a password.",
                "请在终端中运行 `ssh {typed}`。它必须能在不询问主机密钥或密码的情况下登录。"
            )))
        }
        Some(state) if let Some(system) = state.strip_prefix("missing on ") => {
            let (binary, named) = (opener.machine.binary.clone(), system.to_owned());
            let build = unblock(move || std::fs::read(build_for(&named, &binary)?).ok()).await.flatten();
            let why = match build {
                None => Some(words!("this package has no build for {system}", "此软件包没有适用于 {system} 的构建")),
                Some(build) => {
                    let name = &opener.machine.name;
                    queued(words!("Installing dsh-supervisor on {name}.", "正在 {name} 上安装 dsh-supervisor。"));
                    let install = async {
                        ssh.stdin.write_all(format!("{}\n", build.len()).as_bytes()).await.ok()?;
                        ssh.stdin.write_all(&build).await.ok()?;
                        ssh.stdin.flush().await.ok()?;
                        line_after(MARKER, &mut stdout).await
                    };
                    let has_failed = within(INSTALL_LIMIT, install).await.flatten().is_none();
                    has_failed.then(|| words!("our build could not be installed", "无法安装我们的构建"))
                }
            };
            why.map(|why| {
                let why = words!(
                    "it lacks dsh-supervisor {VERSION}, and {why}",
                    "它缺少 dsh-supervisor {VERSION}，而且{why}",
                    why
                );
                opener.unreachable(&why).hint(words!(
                    "Install dsh-supervisor {VERSION} there, on the PATH that ssh's commands get.",
                    "请在那里安装 dsh-supervisor {VERSION}，并放在 ssh 命令所用的 PATH 中。"
                ))
            })
        }
        Some(_) => None,
    };
    let ssh = Spawned { stdout: Box::new(stdout), ..ssh };
    let Some(failure) = failure else { return Ok(ssh) };
    let (_, remains) = Remains::of(ssh);
    Err(remains.end(EXIT_PATIENCE, failure).await)
}

/// `system` is what `uname -sm` printed. The package keeps its builds in `native/PLATFORM-ARCH/`, by Node's names.
fn build_for(system: &str, own: &Path) -> Option<PathBuf> {
    let (os, arch) = system.split_once(' ')?;
    let platforms = [("Linux", "linux", "linux"), ("Darwin", "macos", "darwin")];
    let (_, rust_os, platform) = platforms.into_iter().find(|(name, ..)| *name == os)?;
    let (rust_arch, arch) = match arch {
        "x86_64" => ("x86_64", "x64"),
        "aarch64" | "arm64" => ("aarch64", "arm64"),
        _ => return None,
    };
    if (rust_os, rust_arch) == (std::env::consts::OS, std::env::consts::ARCH) {
        return Some(own.to_owned());
    }
    Some(own.parent()?.with_file_name(format!("{platform}-{arch}")).join("dsh-supervisor"))
}
