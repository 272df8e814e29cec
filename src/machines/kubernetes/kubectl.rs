//! Runs the user's own kubectl, which brings their kubeconfig and its credential plugins.

use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::common::failure::{Exit, Failure};
use crate::common::words::{Words, words};
use crate::config::Cluster;
use crate::machines::open::{Opener, Remains};
use crate::process::Spawned;
use crate::runtime::within;

pub const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const EXIT_PATIENCE: Duration = Duration::from_secs(5);
/// kubectl adds this to any failure to reach the cluster.
const WRONG_ADVICE: &str = "; if you choose to ignore these errors, turn validation off with --validate=false";

pub struct Kubectl {
    pub opener: Opener,
    options: Vec<String>,
}

impl Kubectl {
    pub fn new(opener: Opener, cluster: &Cluster) -> Self {
        let options = [("context", &cluster.context), ("namespace", &cluster.namespace)];
        let options = options.iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        Self { opener, options: options.collect() }
    }

    pub fn spawn(&self, args: &[&str]) -> Result<Spawned, Failure> {
        let words = ["kubectl"].into_iter().chain(self.options.iter().map(String::as_str)).chain(args.iter().copied());
        self.opener.spawn(&words.map(str::to_owned).collect::<Vec<_>>())
    }

    /// Gives what it printed.
    pub async fn run(&self, args: &[&str], input: &str, limit: Duration) -> Result<Vec<u8>, Failure> {
        let ((mut stdin, stdout), remains) = Remains::of(self.spawn(args)?);
        let mut output = Vec::new();
        let talk = async {
            // A kubectl that fails before it reads says why on stderr.
            _ = stdin.write_all(input.as_bytes()).await;
            drop(stdin);
            stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).await
        };
        if within(limit, talk).await.is_none() {
            let seconds = limit.as_secs();
            let why = words!("the cluster did not answer in {seconds} s", "集群在 {seconds} 秒内没有响应");
            return Err(remains.end(Duration::ZERO, self.opener.unreachable(&why)).await);
        }
        self.finish(args[0], remains).await.map(|()| output)
    }

    pub async fn get<T: DeserializeOwned>(&self, args: &[&str], limit: Duration) -> Result<T, Failure> {
        self.parse(&self.run(&[&["get", "--output=json"], args].concat(), "", limit).await?)
    }

    pub fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, Failure> {
        serde_json::from_slice(json).map_err(|error| {
            self.opener
                .unreachable(&words!("kubectl's output cannot be read: {error}", "无法解读 kubectl 的输出：{error}"))
        })
    }

    /// For a kubectl that has closed its stdout.
    pub async fn finish(&self, verb: &str, remains: Remains) -> Result<(), Failure> {
        let name = &self.opener.machine.name;
        let message =
            words!("`kubectl {verb}` failed for the machine {name}", "对机器 {name} 执行 `kubectl {verb}` 失败");
        let failure = Failure { message, ..self.opener.unreachable(&Words::default()) };
        let failure = remains.end(EXIT_PATIENCE, failure).await;
        if failure.exit == Some(Exit::Code(0)) { Ok(()) } else { Err(with_advice(failure)) }
    }
}

/// Whether kubectl failed for a reason that trying again does not mend.
pub fn is_refusal(failure: &Failure) -> bool {
    failure.stderr.as_deref().and_then(advice).is_some()
}

/// Names the remedy for what kubectl said, in place of one of its own that does not help.
pub fn with_advice(mut failure: Failure) -> Failure {
    failure.stderr = failure.stderr.map(|said| said.replace(WRONG_ADVICE, ""));
    match failure.stderr.as_deref().and_then(advice) {
        Some(advice) => failure.hint(advice),
        None => failure,
    }
}

fn advice(said: &str) -> Option<Words> {
    Some(if said.contains("is forbidden: User") {
        words!(
            "Your account needs the role in the package's kubernetes/rbac.yaml, in that namespace.",
            "你的账号需要在该命名空间中拥有软件包内 kubernetes/rbac.yaml 所定义的角色。"
        )
    } else if said.contains("provide credentials") || said.contains("must be logged in") {
        words!(
            "The cluster does not accept the login in your kubeconfig. Log in to it again.",
            "集群不接受你的 kubeconfig 中的登录信息。请重新登录。"
        )
    } else if said.contains("localhost:8080") {
        words!(
            "kubectl tries that address when it has no kubeconfig or no current context. Check `kubectl config current-context`.",
            "kubectl 在没有 kubeconfig 或当前上下文时会尝试该地址。请检查 `kubectl config current-context`。"
        )
    } else {
        return None;
    })
}
