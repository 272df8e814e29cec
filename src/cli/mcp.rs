//! `mcp`, and the `relay` that agents start.

use std::path::Path;
use std::sync::Arc;

use dsh_supervisor::actors::{Options, Supervisor};
use dsh_supervisor::common::access::Access;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::mcp;
use dsh_supervisor::runs::FrontEnd;
use tokio::sync::Notify;

use super::{Code, Setup, fault, print, signals};

pub async fn serve(config: Option<&Path>, access: Access) -> Result<Code, Failure> {
    let setup = Setup::read(config)?.checked()?;
    let cwd = std::env::current_dir().map_err(fault)?;
    setup.routes.problems.iter().for_each(|problem| print::aside(print::WARNING, &format!("{problem}\n")));

    let (spawner, state_dir) = (setup.keeper.clone(), Some(setup.host.state_dir()));
    let supervisor = Supervisor::start(Options { spawner, state_dir, on_happening: Box::new(drop) });
    supervisor.use_worktrees(&setup.host);
    supervisor.recorder().keep(&setup.host, FrontEnd::Mcp);
    setup.offer_roles(&supervisor, &cwd)?;
    supervisor.set_limits(setup.limits);
    supervisor.set_routes(setup.routes);

    let signalled = Arc::new(Notify::new());
    let (signal, mut is_first) = (Arc::clone(&signalled), true);
    // A second signal does not wait: the keepers finish the job.
    let on_signal = move |_| match std::mem::take(&mut is_first) {
        true => signal.notify_one(),
        false => std::process::exit(Code::Interrupted as i32),
    };
    signals::listen(on_signal).map_err(fault)?;
    mcp::serve_stdio(supervisor, access, cwd, signalled.notified()).await.map_err(fault)?;
    Ok(Code::Done)
}

pub async fn relay(socket: &str) -> Result<Code, Failure> {
    mcp::relay(socket).await.map(|()| Code::Done).map_err(fault)
}
