//! `serve`: the far end of a link to a machine.

use dsh_supervisor::actors::{Options, Supervisor, guest};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::mcp;

use super::{Code, Setup, fault, signals};

/// Of this machine's own config file, only the limits apply. Routes come over the link, and records stay at home.
pub async fn serve() -> Result<Code, Failure> {
    let setup = Setup::read(None)?.checked()?;
    let supervisor =
        Supervisor::start(Options { spawner: setup.keeper, state_dir: None, on_happening: Box::new(drop) });
    supervisor.set_limits(setup.limits);
    mcp::serve_agents(&supervisor, &setup.host.binary).map_err(fault)?;
    // Exiting is enough: the keepers then end the agents. As a container's first process, it would ignore the signal.
    signals::listen(|_| std::process::exit(Code::Interrupted as i32)).map_err(fault)?;
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let served = tokio::spawn(guest::serve(supervisor, setup.host, input, output));
    served.await.map_err(|panic| fault(panic.into()))?.map(|()| Code::Done)
}
