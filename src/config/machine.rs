//! An entry of `machines`: how to reach a supervisor elsewhere.

use std::env::{join_paths, split_paths};
use std::path::{PathBuf, absolute};

use serde_json::Value;

use super::HostEnv;
use super::environment::matches;
use super::fields::{Fields, Problem};
use super::kubernetes::Cluster;
use super::route::read_pass_env;
use crate::common::words::words;
use crate::process::{Env, with_homes};

/// What a `command` gets of our environment. It may hand all that it has to the far end, as `unshare` does.
const FOR_COMMANDS: [&str; 13] = [
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "TMPDIR",
    "XDG_RUNTIME_DIR",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "CONTAINER_HOST",
    "KUBECONFIG",
    "SystemRoot",
    "USERPROFILE",
    "PATHEXT",
];

#[derive(Clone, PartialEq)]
pub struct Machine {
    pub name: String,
    pub kind: Kind,
    /// Runs once in each new copy of a folder. It may be empty.
    pub setup: Vec<String>,
    /// The environment of the program that opens the link.
    pub env: Env,
    /// Our own binary, beside which the package keeps its other builds.
    pub binary: PathBuf,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// Options, if any, and then the destination.
    Ssh(Vec<String>),
    Command(Vec<String>),
    Kubernetes(Box<Cluster>),
}

impl Machine {
    pub(super) fn parse(name: &str, value: &Value, host: &HostEnv) -> Result<Self, Vec<Problem>> {
        let mut fields = Fields::new(format!("machines.{name}"), value);
        let mut words_of = |key| fields.list(key).filter(|it| !it.is_empty()).map(|it| with_homes(&it, &host.env));
        let mut kinds = Vec::from_iter(words_of("ssh").map(Kind::Ssh));
        kinds.extend(words_of("command").map(Kind::Command));
        // Left empty, it is told what it lacks.
        let cluster = fields.get("kubernetes").or(value.get("kubernetes").filter(|_| kinds.is_empty()));
        match cluster.map(|value| Cluster::parse(fields.path_of("kubernetes"), value)) {
            Some(Ok(cluster)) => kinds.push(Kind::Kubernetes(Box::new(cluster))),
            Some(Err(problems)) => fields.problems.extend(problems),
            None => {}
        }
        let setup = fields.list("setup").unwrap_or_default();
        let pass = read_pass_env(&mut fields, &value["passEnv"]);
        if kinds.len() != 1 && fields.problems.is_empty() {
            let kinds = "ssh, command, kubernetes";
            fields.report("", words!("needs exactly one of: {kinds}", "必须恰好填写其中一项：{kinds}"));
        }
        let problems = fields.finish();
        let Some(kind) = kinds.pop().filter(|_| problems.is_empty()) else { return Err(problems) };
        let mut env = host.env.clone();
        if let Some(files) = env.get_mut("KUBECONFIG") {
            *files = absolute_paths(files).unwrap_or_else(|| files.clone());
        }
        if matches!(kind, Kind::Command(_)) {
            env.retain(|name, _| matches(&FOR_COMMANDS, name) || matches(&pass, name));
        }
        Ok(Self { name: name.to_owned(), kind, setup, env, binary: host.binary.clone() })
    }

    /// Set if each conversation gets a pod and a link of its own. Otherwise all share one link, and the far end
    /// applies its own limits.
    pub fn max_pods(&self) -> Option<usize> {
        match &self.kind {
            Kind::Ssh(_) | Kind::Command(_) => None,
            Kind::Kubernetes(cluster) => Some(cluster.max_pods),
        }
    }
}

/// The program that opens a link runs in another folder than the host.
fn absolute_paths(list: &str) -> Option<String> {
    join_paths(split_paths(list).filter_map(|path| absolute(path).ok())).ok()?.into_string().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(value: &Value) -> Result<Machine, Vec<Problem>> {
        let env = [("KUBECONFIG".to_owned(), "mine.yaml".to_owned())].into_iter().collect();
        Machine::parse("m", value, &HostEnv { env, binary: PathBuf::new(), own_paths: Vec::new() })
    }

    #[test]
    fn a_relative_kubeconfig_is_that_of_the_hosts_folder() {
        let machine = parse(&json!({"kubernetes": {"image": "a"}})).unwrap();
        assert_eq!(PathBuf::from(&machine.env["KUBECONFIG"]), std::env::current_dir().unwrap().join("mine.yaml"));
    }

    #[test]
    fn an_empty_kubernetes_needs_an_image() {
        let problems = parse(&json!({"kubernetes": null})).err().unwrap();
        assert_eq!(
            Vec::from_iter(problems.iter().map(Problem::to_string)),
            ["machines.m.kubernetes.image: is required"]
        );
    }
}
