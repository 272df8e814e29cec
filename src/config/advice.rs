//! What to do about a failure, where that depends on the route.

use super::environment::matches;
use super::listed;
use super::route::Route;
use crate::common::failure::{Cause, Failure};
use crate::common::reason::Reason;
use crate::common::words::{Words, words};

const MAX_WITHHELD_NAMED: usize = 6;

impl Route {
    /// The setting or step that helps, for a failure that has no hint of its own.
    pub fn advice(&self, failure: &Failure) -> Option<Words> {
        let path = format!("agents.{}", self.name);
        Some(match (failure.cause, &self.preset.install) {
            (_, Some(install)) if failure.reason == Some(Reason::Outdated) => {
                words!("Update it with `{install}@latest`.", "请用 `{install}@latest` 更新。")
            }
            _ if failure.reason == Some(Reason::Outdated) => {
                words!("Check the arguments in {path}.", "请检查 {path} 中的参数。")
            }
            (Cause::Missing, Some(install)) => words!(
                "Install it with `{install}`, or give its path in {path}.command.",
                "请用 `{install}` 安装，或在 {path}.command 中填写它的路径。"
            ),
            (Cause::Missing, None) => words!(
                "Check {path}.command, or give the program's whole path there.",
                "请检查 {path}.command，或在其中填写程序的完整路径。"
            ),
            (Cause::Auth, _) => self.login_advice(failure, &path),
            (Cause::Timeout, _) => {
                words!("{path}.timeoutMs sets how long a turn may take.", "{path}.timeoutMs 决定一轮最长可用多久。")
            }
            (Cause::Crashed | Cause::Agent, _) => words!(
                "Try again. If it keeps failing, run the agent's own command by hand to see more.",
                "请重试。如果仍然失败，请手动运行智能体自己的命令以查看详情。"
            ),
            _ => return None,
        })
    }

    fn login_advice(&self, failure: &Failure, path: &str) -> Words {
        let pass = |name: &str| {
            words!(
                "{name} was withheld from it. To pass it on, set `passEnv: [{name}]` in {path}.",
                "{name} 未传给它。如需传入，请在 {path} 中设置 `passEnv: [{name}]`。"
            )
        };
        let (variables, withheld) = (&self.preset.variables, &self.environment.withheld);
        let said = [failure.message.en.as_str(), failure.stderr.as_deref().unwrap_or_default()];
        let mut said =
            said.iter().flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        if let Some(name) = said.find(|word| withheld.iter().any(|name| name == word)) {
            return pass(name);
        }
        // Codex's wording.
        if let Some((_, rest)) = failure.message.en.split_once("Missing environment variable: `") {
            let name = rest.split('`').next().unwrap_or_default();
            return words!("Set {name} in {path}.env.", "请在 {path}.env 中设置 {name}。");
        }
        let passing = match withheld.first() {
            Some(own) if matches(&variables.credentials, own) => Some(pass(own)),
            Some(_) if variables.any_vendor || !self.has_preset() => {
                let names = listed(withheld.iter().take(MAX_WITHHELD_NAMED));
                let more =
                    if withheld.len() > MAX_WITHHELD_NAMED { words!(" and more", " 等") } else { Words::default() };
                Some(words!(
                    "Withheld from it: {names}{more}. If it needs one, name it in {path}.passEnv.",
                    "以下变量未传给它：{names}{more}。如有需要，请写入 {path}.passEnv。",
                    more
                ))
            }
            _ => None,
        };
        let login =
            self.preset.login.clone().unwrap_or_else(|| words!("Check its login or key.", "请检查其登录状态或密钥。"));
        Words::join([login].into_iter().chain(passing), " ", "")
    }
}
