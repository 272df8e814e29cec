//! macOS: a Seatbelt profile, which `sandbox-exec` applies.

use std::path::{Path, PathBuf};

use super::Policy;
use super::layout::{Layout, Right};

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow file-read* sysctl-read user-preference-read ipc-posix-sem pseudo-tty)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-shm-read*)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
"#;

/// The internet protocols, with the services that look up names and check certificates.
const NETWORK: &str = r#"(allow system-socket (socket-domain AF_INET) (socket-domain AF_INET6) (socket-domain AF_ROUTE))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd")
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.trustd.agent"))
"#;

/// No path is in the text. Each is a parameter, so that it cannot be read as a rule.
struct Profile {
    text: String,
    paths: Vec<PathBuf>,
}

impl Profile {
    /// Of the rules that match, the last one decides.
    fn new(policy: &Policy, layout: &Layout) -> Self {
        let network = if policy.writes || policy.whole { NETWORK } else { "" };
        let mut profile = Self { text: [BASE, network].concat(), paths: Vec::new() };
        for (path, right) in &layout.places {
            match right {
                Right::Write => profile.rule("allow file-read* file-write* file-link", "subpath", path),
                Right::Hidden => profile.rule("deny file-read-data file-write* file-link", "subpath", path),
                Right::Read => {
                    profile.rule("allow file-read*", "subpath", path);
                    profile.rule("deny file-write* file-link", "subpath", path);
                }
            }
        }
        for path in layout.pinned.iter().chain(layout.places.keys()) {
            profile.rule("deny file-write-unlink", "literal", path);
        }
        layout.absent.iter().for_each(|path| profile.rule("deny file-write*", "subpath", path));
        profile.rule("allow network-bind network-inbound network-outbound", "subpath", &layout.temp);
        profile
    }

    fn rule(&mut self, verdict: &str, filter: &str, path: &Path) {
        self.text += &format!("({verdict} ({filter} (param \"P{}\")))\n", self.paths.len());
        self.paths.push(path.to_owned());
    }

    /// Those of `sandbox-exec` that come before the command.
    fn arguments(&self) -> Vec<std::ffi::OsString> {
        let definitions = self.paths.iter().enumerate().map(|(number, path)| {
            let mut definition = std::ffi::OsString::from(format!("-DP{number}="));
            definition.push(path);
            definition
        });
        ["-p".into(), self.text.clone().into()].into_iter().chain(definitions).chain(["--".into()]).collect()
    }
}

#[cfg(target_os = "macos")]
pub fn confined(
    policy: &Policy,
    folder: &Path,
    _swap: Option<super::pnpm::Swap>,
    command: std::process::Command,
) -> std::io::Result<std::process::Command> {
    let mut confined = std::process::Command::new("/usr/bin/sandbox-exec");
    confined.args(Profile::new(policy, &Layout::new(policy, folder)).arguments());
    confined.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => confined.env(name, value),
            None => confined.env_remove(name),
        };
    }
    if let Some(cwd) = command.get_current_dir() {
        confined.current_dir(cwd);
    }
    Ok(confined)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The rules that name a path, in order, with the path put in and the scratch folder left out.
    fn rules(name: &str, change: impl Fn(&mut Policy)) -> (Profile, Vec<String>) {
        let scratch = tempfile::tempdir().expect("a scratch folder");
        let top = scratch.path().canonicalize().expect("its real path");
        let (workspace, folder) = (top.join(name), top.join("private/agent"));
        for path in [workspace.join(".git/hooks"), workspace.join("sub/.vscode"), folder.join("tmp")] {
            fs::create_dir_all(path).expect("a folder");
        }
        let guarded = vec![".git".into(), ".vscode".into()];
        let mut policy = Policy { writes: true, workspace, guarded, ..Policy::default() };
        change(&mut policy);
        let profile = Profile::new(&policy, &Layout::new(&policy, &folder));
        let rules = profile.text.lines().filter_map(|line| line.split_once(" (param "));
        let shown =
            |path: &PathBuf| path.strip_prefix(&top).expect("a path in the scratch folder").display().to_string();
        let rules = rules.zip(&profile.paths).map(|((rule, _), path)| format!("{rule} {}", shown(path))).collect();
        (profile, rules)
    }

    #[test]
    fn a_guard_comes_after_the_folder_that_it_narrows() {
        let (profile, rules) = rules("work", |_| ());
        let expected = [
            "(deny file-read-data file-write* file-link (subpath private",
            "(allow file-read* file-write* file-link (subpath private/agent/tmp",
            "(allow file-read* file-write* file-link (subpath work",
            "(deny file-write* file-link (subpath work/.git/hooks",
            "(deny file-write* file-link (subpath work/sub/.vscode",
            "(deny file-write-unlink (literal work/.git",
            "(deny file-write-unlink (literal work/sub",
            "(deny file-write* (subpath work/.git/commondir",
            "(allow network-bind network-inbound network-outbound (subpath private/agent/tmp",
        ];
        let kept: Vec<_> = rules.iter().filter(|rule| expected.contains(&rule.as_str())).collect();
        assert_eq!(kept, expected);
        assert!(profile.text.starts_with("(version 1)\n(deny default)\n"));
        assert_eq!(profile.text.matches('(').count(), profile.text.matches(')').count());
    }

    #[test]
    fn read_only_has_the_private_folder_and_no_network() {
        let (profile, rules) = rules("work", |policy| policy.writes = false);
        let writable: Vec<_> = rules.iter().filter(|rule| rule.starts_with("(allow file-read* file-write*")).collect();
        assert_eq!(writable, ["(allow file-read* file-write* file-link (subpath private/agent/tmp"]);
        assert!(!profile.text.contains("remote ip"));
    }

    #[test]
    fn an_agent_that_is_confined_whole_keeps_the_network() {
        let (profile, _) = rules("work", |policy| (policy.writes, policy.whole) = (false, true));
        assert!(profile.text.contains("(allow network-outbound (remote ip)"));
    }

    #[test]
    fn a_path_stays_text() {
        let name = "a\")) (allow default) ;\\\n=b";
        let (profile, _) = rules(name, |_| ());
        assert!(!profile.text.contains("allow default"));
        let arguments = profile.arguments();
        let is_definition = |argument: &&std::ffi::OsString| argument.to_string_lossy().starts_with("-DP");
        assert!(arguments.iter().filter(is_definition).any(|argument| argument.to_string_lossy().ends_with(name)));
        assert_eq!(arguments.last().expect("arguments"), "--");
    }
}
