mod environment;
mod fallback;
mod files;
mod launches;
mod permissions;
mod routes;
mod terminal;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{HostEnv, Launch, Route, Routes};
use crate::common::access::Access;
use crate::common::turn::TurnSettings;

/// A home folder with a workspace in it, and nothing on the PATH.
struct Machine {
    _folder: TempDir,
    home: PathBuf,
    workspace: PathBuf,
    host: HostEnv,
}

impl Machine {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let workspace = home.join("work");
        fs::create_dir(&workspace).unwrap();
        let places = [("HOME", home.clone()), ("USERPROFILE", home.clone()), ("PATH", home.join("bin"))];
        let env = places.map(|(name, path)| (name.to_owned(), path.display().to_string())).into();
        Self {
            _folder: folder,
            home,
            workspace,
            host: HostEnv { env, binary: "our-binary".into(), ..HostEnv::default() },
        }
    }

    fn with_env(mut self, env: &[(&str, &str)]) -> Self {
        self.host.env.extend(env.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        self
    }

    fn write(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn routes(&self, agents: Value, settings: Value) -> Routes {
        Routes::parse(&json!({ "agents": agents }), &settings, &Arc::new(self.host.clone()))
    }

    /// The route `a`, which must have no problem.
    fn route(&self, fields: Value) -> Arc<Route> {
        Arc::clone(self.routes(json!({ "a": fields }), Value::Null).get("a").unwrap())
    }

    fn launch(&self, fields: Value, settings: &TurnSettings) -> Launch {
        self.route(fields).launch(&self.workspace, settings).unwrap()
    }

    fn refusal(&self, fields: Value, settings: &TurnSettings) -> String {
        self.route(fields).launch(&self.workspace, settings).err().unwrap().message.en
    }
}

fn access(access: Access) -> TurnSettings {
    TurnSettings { access, ..TurnSettings::default() }
}

fn command_line(launch: &Launch) -> String {
    format!("{} {}", launch.command.program, launch.command.args.join(" "))
}

/// The content of a launch's private JSON file.
fn settings(launch: &Launch) -> Value {
    let (_, json) = launch.command.files.iter().find(|(name, _)| name.ends_with(".json")).unwrap();
    serde_json::from_str(json).unwrap()
}

fn seeded() -> Config {
    Config { cases: 256, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}
