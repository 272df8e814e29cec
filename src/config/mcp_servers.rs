//! The user's MCP servers: how they are defined, which of them a route takes, and how its CLI is given them.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::environment::Environment;
use super::fields::{Fields, Problem, alike, truth};
use super::lead::SERVER_NAME;
use super::preset::CUSTOM;
use super::route::Route;
use super::{HostEnv, listed};
use crate::common::secrets::{is_secret_name, secrets_within};
use crate::common::words::{Words, words};
use crate::permissions::Level;
use crate::permissions::user_files::{Trust, UserFiles};
use crate::process::overlay::Overlay;
use crate::process::server::{self, ServerCommand};
use crate::process::{Env, FILES_DIR, with_home, with_homes};
use crate::protocols::{McpServer, Transport, Wire};

pub(super) const KEY: &str = "mcpServers";
/// The plugin of which each row is one of dsh's servers.
const DSH_PLUGIN: &str = "@deepseek-ai/dsh-mcp-client";
/// The fields that mean something only to dsh's own client, or that `command` and `url` imply.
const IGNORED: [&str; 7] =
    ["serverName", "transport", "type", "toolCallTimeoutMs", "failOnStartupError", "maxInstructionBytes", "reconnect"];

/// A preset's way to give its CLI the user's servers.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ServerSupport {
    /// A file of it holds `{servers}`, the JSON of a `mcpServers` mapping. If it has none, the protocol carries them.
    overlay: Overlay,
    /// Added to each server of that mapping.
    fields: Map<String, Value>,
    /// The CLI starts servers only in a folder that it trusts.
    trust: Option<Trust>,
    /// The CLI runs a tool unasked if that calls itself read-only, and no setting stops it.
    believes_hints: bool,
}

/// A server as the user defined it. Its problems hold up only the routes that take it.
pub(super) struct Definition {
    server: McpServer,
    /// As it was typed, for another machine to read.
    typed: Value,
    /// Its variables or headers, to be hidden like a route's own `env`.
    private: Env,
    problems: Vec<Problem>,
}

pub(super) type Definitions = IndexMap<String, Definition>;

/// Adds the servers of dsh's `rows` to the `dsh-host` row's own.
pub fn with_dsh_servers<'a>(mut row: Value, rows: impl IntoIterator<Item = &'a Value>) -> Value {
    for config in
        rows.into_iter().filter(|it| it["name"] == DSH_PLUGIN && it["disabled"] != true).map(|it| &it["config"])
    {
        let is_open = (row.is_object() || row.is_null()) && (row[KEY].is_object() || row[KEY].is_null());
        if let Some(name) = config["serverName"].as_str().filter(|name| is_open && row[KEY][name].is_null()) {
            row[KEY][name] = config.clone();
        }
    }
    row
}

pub(super) fn read_definitions(row: &mut Fields, host: &HostEnv) -> Definitions {
    row.entries(KEY).map(|(name, value)| (name.clone(), Definition::read(name, value, host))).collect()
}

impl Definition {
    fn read(name: &str, value: &Value, host: &HostEnv) -> Self {
        let path = format!("{KEY}.{name}");
        let mut fields = Fields::new(path.clone(), value);
        let (transport, private) = match fields.text("url") {
            Some(url) => read_http(url, &mut fields),
            None => read_stdio(&mut fields, host),
        };
        IGNORED.into_iter().for_each(|key| _ = fields.get(key));
        let mut problems = fields.finish();
        // The name becomes a part of each tool's name, and of keys in the CLIs' settings.
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        if !(1..=32).contains(&name.len()) || !name.chars().all(is_plain) {
            let message = words!(
                "needs a name of up to 32 letters, digits, `-` and `_`",
                "名称最多 32 个字符，且只能包含字母、数字、`-` 和 `_`"
            );
            problems.push(Problem::new(path, message));
        } else if name.eq_ignore_ascii_case(SERVER_NAME) {
            let message = words!(
                "has the name of the server with the delegation tools; give it another",
                "与提供委派工具的服务器同名；请换一个名称"
            );
            problems.push(Problem::new(path, message));
        }
        Self { server: McpServer { name: name.to_owned(), transport }, typed: value.clone(), private, problems }
    }
}

fn read_texts(fields: &mut Fields, key: &'static str) -> Env {
    let entries = fields.entries(key).filter(|(_, value)| !value.is_null());
    entries.filter_map(|(name, value)| Some((name.clone(), fields.text_of(&format!("{key}.{name}"), value)?))).collect()
}

fn read_http(url: String, fields: &mut Fields) -> (Transport, Env) {
    if !["http://", "https://"].iter().any(|scheme| url.to_ascii_lowercase().starts_with(scheme)) {
        fields.report("url", words!("must begin with http:// or https://", "必须以 http:// 或 https:// 开头"));
    }
    let headers = read_texts(fields, "headers");
    let mut private = headers.clone();
    for (name, value) in &headers {
        // These hold a credential, though a variable of that name might not.
        if ["auth", "cookie"].iter().any(|word| name.to_ascii_lowercase().contains(word)) && !is_secret_name(name) {
            private.insert(format!("{name}_SECRET"), value.clone());
        }
    }
    private
        .extend(secrets_within(&url).into_iter().enumerate().map(|(at, it)| (format!("URL_SECRET_{at}"), it.into())));
    (Transport::Http { url, headers }, private)
}

/// Our own binary starts the server, as dsh would have: in the host's folder, and without the agent's keys.
fn read_stdio(fields: &mut Fields, host: &HostEnv) -> (Transport, Env) {
    let program = fields.text("command").map(|program| with_home(&program, &host.env));
    if program.is_none() && fields.problems.is_empty() {
        fields.report("command", words!("is missing. Give a command or a url", "未填写。请给出 command 或 url"));
    }
    let args = with_homes(&fields.list("args").unwrap_or_default(), &host.env);
    let cwd = fields.text("cwd").map_or_else(|| ".".into(), |cwd| with_home(&cwd, &host.env));
    let mut private = read_texts(fields, "env");
    let command = ServerCommand {
        program: program.unwrap_or_default(),
        args,
        env: Environment::new(&host.env, &CUSTOM, private.clone(), &[]).with(Env::new()),
        cwd: std::path::absolute(&cwd).unwrap_or_else(|_| cwd.into()),
    };
    let encoded = command.encode();
    private.insert(server::VARIABLE.into(), encoded.clone());
    let (program, env) = (host.binary.to_string_lossy().into_owned(), Env::from([(server::VARIABLE.into(), encoded)]));
    (Transport::Stdio { program, args: vec![server::SUBCOMMAND.into()], env }, private)
}

/// The servers that `mcpServers` names, if it is given.
fn choose<'d>(fields: &mut Fields, defined: &'d Definitions) -> Option<Vec<&'d Definition>> {
    let value = fields.get(KEY)?;
    let word = value.as_str().map(str::to_owned).or(value.as_bool().map(|it| it.to_string()));
    let names = match word.and_then(|word| truth(&word).or(alike(&word, "all").then_some(true))) {
        Some(true) => defined.keys().cloned().collect(),
        Some(false) => Vec::new(),
        None => fields.list(KEY).unwrap_or_default(),
    };
    let mut chosen = IndexMap::new();
    for name in names.iter().map(|name| name.trim()) {
        let found = defined.get(name).or_else(|| defined.values().find(|it| alike(&it.server.name, name)));
        if let Some(definition) = found {
            chosen.insert(&definition.server.name, definition);
            continue;
        }
        let known = if defined.is_empty() { words!("none", "无") } else { listed(defined.keys()).into() };
        let message = words!(
            "there is no MCP server \"{name}\". The servers are: {known}",
            "没有名为“{name}”的 MCP 服务器。现有服务器：{known}",
            known
        );
        fields.report(KEY, message);
    }
    for problem in chosen.values().flat_map(|it| &it.problems) {
        fields.report(KEY, problem.words());
    }
    Some(chosen.into_values().collect())
}

impl Route {
    pub fn takes_mcp_server(&self, name: &str) -> bool {
        self.mcp_servers.iter().any(|server| server.name == name)
    }

    fn server_support(&self) -> Option<&'static ServerSupport> {
        self.form(self.speaks_as()).mcp_servers.as_ref()
    }

    /// `fields` are the route's own, or its settings.
    pub(super) fn set_servers(&mut self, fields: &mut Fields, defined: &Definitions) {
        defined.values().for_each(|it| self.environment.withhold_sources(&it.private));
        let Some(chosen) = choose(fields, defined) else { return };
        self.environment.hide(&chosen.iter().flat_map(|it| it.private.clone()).collect::<Vec<_>>(), self.preset);
        self.mcp_servers = chosen.iter().map(|it| it.server.clone()).collect();
        if let Some(remote) = &mut self.remote {
            remote.servers = chosen.iter().map(|it| (it.server.name.clone(), it.typed.clone())).collect();
        }
        if !self.mcp_servers.is_empty() && self.server_support().is_none() && !matches!(self.wire, Wire::Acp(_)) {
            let message = words!(
                "this one-shot command cannot be given MCP servers. Use the CLI's resident form, or its own settings",
                "无法向此单次命令传递 MCP 服务器。请改用该 CLI 的常驻形式，或在它自己的设置中配置"
            );
            fields.report(KEY, message);
        }
    }

    /// Whether its servers have to be withheld for `level` to hold.
    pub(super) fn withholds_servers(&self, level: Level) -> bool {
        level <= Level::ReadOnly && self.server_support().is_some_and(|support| support.believes_hints)
    }

    /// Adds the servers to `stack`, and gives those that the protocol has to carry.
    pub(super) fn place_servers(&self, stack: &mut Overlay) -> Vec<McpServer> {
        let Some(support) = self.server_support().filter(|_| !self.mcp_servers.is_empty()) else {
            return self.mcp_servers.clone();
        };
        let entry = |server: &McpServer| {
            let mut entry = server.config("headers");
            entry.insert("type".into(), json!(if entry.contains_key("url") { "http" } else { "stdio" }));
            entry.extend(support.fields.clone());
            (server.name.clone(), Value::from(entry))
        };
        let servers = self.mcp_servers.iter().map(entry).collect::<Value>().to_string();
        stack.add(&support.overlay, &[("files", FILES_DIR), ("servers", &servers)]);
        if support.overlay.files.is_empty() { self.mcp_servers.clone() } else { Vec::new() }
    }

    /// What to tell the user if the CLI may lack its servers in `cwd`.
    pub(super) fn doubt_about_servers(&self, user: &UserFiles, cwd: &Path, level: Level) -> Option<Words> {
        let support = self.server_support().filter(|_| !self.mcp_servers.is_empty())?;
        let (cli, names) = (&self.preset.name, listed(self.mcp_servers.iter().map(|server| &server.name)));
        if self.withholds_servers(level) {
            return Some(words!(
                "{cli} gets no MCP servers ({names}) under read-only or in plan mode, because it would not ask about all of their tools.",
                "在只读或计划模式下，{cli} 不会获得 MCP 服务器（{names}），因为它不会就其所有工具先行询问。"
            ));
        }
        (!UserFiles { cwd, ..*user }.trusts(support.trust.as_ref()?)).then(|| {
            words!(
                "{cli} starts MCP servers ({names}) only in a folder that it trusts. If you have not trusted this one, \
                 do so in {cli}'s own terminal.",
                "{cli} 只在它信任的文件夹中启动 MCP 服务器（{names}）。如果你尚未信任此文件夹，请在 {cli} 自己的终端中信任它。"
            )
        })
    }
}
