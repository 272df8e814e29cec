//! `doctor`.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use dsh_supervisor::actors::doctor::examine;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::quota::Quota;
use dsh_supervisor::common::status::Diagnosis;
use dsh_supervisor::config::{Route, leftovers, preset_ids};
use dsh_supervisor::store::{Quotas, Store};
use tokio::sync::Semaphore;

use super::{Code, Setup, fault, signals};
use dsh_supervisor::common::describe::harmless;

/// How many routes are examined at once. Each CLI takes hundreds of megabytes.
const AT_ONCE: usize = 4;

pub async fn examine_all(config: Option<&Path>) -> Result<Code, Failure> {
    let setup = Setup::read(config)?;
    let cwd = std::env::current_dir().map_err(fault)?;
    // Exiting is enough: the keepers then end the CLIs that are being examined.
    signals::listen(|_| std::process::exit(Code::Interrupted as i32)).map_err(fault)?;

    let max_pods = setup.routes.all.values().filter_map(|route| route.machine()?.max_pods());
    let turns = Arc::new(Semaphore::new(max_pods.fold(AT_ONCE.min(setup.limits.max_processes), usize::min)));
    let begin = |route: &Arc<Route>| {
        let (route, keeper, cwd, turns) = (route.clone(), setup.keeper.clone(), cwd.clone(), turns.clone());
        tokio::spawn(async move {
            let _turn = turns.acquire().await;
            if route.enabled { Some(examine(&route, keeper, &cwd).await) } else { None }
        })
    };
    let examinations: Vec<_> = setup.routes.all.values().map(|route| (route, begin(route))).collect();

    let mut code = Code::Done;
    for problem in setup.problems.iter().chain(&leftovers(config, &setup.host.env)) {
        say(&problem.to_string());
        code = Code::Usage;
    }
    let (role_set, remarks) = setup.role_set(&cwd);
    for problem in &role_set.findings().problems {
        say(&problem.to_string());
        code = Code::Usage;
    }
    let quotas = Quotas::new(Store::new(Some(setup.host.state_dir())));
    for (route, examination) in examinations {
        match examination.await.map_err(|panic| fault(panic.into()))? {
            Some(diagnosis) => {
                say(&describe(route, &diagnosis, &quotas.get(&route.name)));
                let failed = if route.problems.is_empty() { Code::Failed } else { Code::Usage };
                code = diagnosis.problem.0.map_or(code, |_| code.max(failed));
            }
            None => say(&format!("{}: disabled", route.name)),
        }
    }
    let roles: Vec<_> = role_set.settings().roles.keys().map(String::as_str).collect();
    if !roles.is_empty() {
        say(&format!("Roles for `mcp`: {}", roles.join(", ")));
    }
    remarks.iter().for_each(|remark| say(remark));
    let routes = setup.routes.describe(&|_| Vec::new());
    let is_absent =
        |id: &&str| *id != "demo" && !routes.iter().any(|route| route.id == *id || route.preset.as_deref() == Some(id));
    let absent: Vec<_> = preset_ids().filter(is_absent).collect();
    if !absent.is_empty() {
        say(&format!("Presets whose CLI is not on the PATH: {}", absent.join(", ")));
    }
    if routes.is_empty() {
        say("There is no route. Install one of these, or give routes with --config; `run demo` works without.");
        code = code.max(Code::Failed);
    }
    Ok(code)
}

fn describe(route: &Route, diagnosis: &Diagnosis, quota: &Quota) -> String {
    let mut facts = vec![match (&*diagnosis.problem, diagnosis.found) {
        (None, _) => "ok, found".to_owned(),
        (Some(_), true) => "FAILED, found".to_owned(),
        (Some(_), false) => "FAILED".to_owned(),
    }];
    facts.extend(route.machine().map(|machine| format!("on {}", machine.name)));
    facts.extend(diagnosis.version.iter().map(|version| format!("version {version}")));
    facts.extend(match diagnosis.answers {
        Some(true) => Some("answers".to_owned()),
        Some(false) => Some("does not answer".to_owned()),
        None => diagnosis.problem.is_none().then(|| "one process per turn, so no handshake to try".to_owned()),
    });
    let mut lines = vec![format!("{}: {}", route.name, facts.join(", "))];
    lines.extend((!quota.is_empty()).then(|| format!("Account, as last seen outside dsh: {}", quota.describe().en)));
    lines.extend(diagnosis.problem.iter().map(|problem| problem.en.clone()));
    lines.extend(diagnosis.fix.iter().map(|fix| format!("Fix: {}", fix.en)));
    lines.extend(diagnosis.unconfined.iter().map(|why| why.en.clone()));
    lines.join("\n").replace('\n', "\n  ")
}

/// A failed write is ignored: with nobody reading, the exit code still tells the result.
fn say(text: &str) {
    _ = writeln!(std::io::stdout(), "{}", harmless(text));
}
