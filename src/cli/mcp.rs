//! `mcp`.

use std::path::Path;
use std::sync::Arc;

use dsh_supervisor::actors::{Options, Supervisor};
use dsh_supervisor::common::access::Access;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::delegation::TreeLimits;
use tokio::sync::Notify;

use super::{Code, Setup, fault, print, signals};
use crate::mcp::{self, Server};

pub async fn serve(config: Option<&Path>, access: Access) -> Result<Code, Failure> {
    let setup = Setup::read(config)?.checked()?;
    let cwd = std::env::current_dir().map_err(fault)?;
    let (role_set, remarks) = setup.role_set(&cwd);
    let problems = setup.routes.problems.iter().chain(&role_set.findings().problems).map(ToString::to_string);
    problems.chain(remarks).for_each(|line| print::aside(print::WARNING, &format!("{line}\n")));

    let state_dir = Some(setup.host.state_dir());
    let supervisor = Supervisor::start(Options { spawner: setup.keeper, state_dir, on_happening: Box::new(drop) });
    supervisor.set_limits(setup.limits);
    supervisor.set_routes(setup.routes);
    supervisor.set_roles(Arc::new(role_set), TreeLimits::default());

    let signalled = Arc::new(Notify::new());
    let (signal, mut is_first) = (Arc::clone(&signalled), true);
    // A second signal does not wait: the keepers finish the job.
    let on_signal = move |_| match std::mem::take(&mut is_first) {
        true => signal.notify_one(),
        false => std::process::exit(Code::Interrupted as i32),
    };
    signals::listen(on_signal).map_err(fault)?;
    mcp::serve(Server::new(supervisor, access, cwd), signalled.notified()).await.map_err(fault)?;
    Ok(Code::Done)
}
