//! The system calls that would lead past the namespaces and Landlock. Each fails with EPERM.

use std::collections::BTreeMap;
use std::io;

use nix::libc;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule};

const DENIED: [libc::c_long; 10] = [
    // The user's keyrings belong to no namespace that we make.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // Its operations, such as making a socket, pass no filter.
    libc::SYS_io_uring_setup,
    // Landlock stops only the older calls that mount.
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_mount_setattr,
    libc::SYS_open_tree,
    OPEN_TREE_ATTR,
    libc::SYS_open_by_handle_at,
];
const OPEN_TREE_ATTR: libc::c_long = 467;
/// A socket's type shares its argument with flags.
const SOCKET_TYPE: u64 = 0xf;

/// `has_own_sockets`: Landlock keeps the command from the host's Unix sockets. `leads_group`: no process of the CLI is in its group.
pub fn install(has_own_sockets: bool, leads_group: bool) -> io::Result<()> {
    let installed = program(has_own_sockets, leads_group).and_then(|program| seccompiler::apply_filter(&program));
    installed.map_err(|error| io::Error::other(format!("seccomp: {error}")))
}

fn program(has_own_sockets: bool, leads_group: bool) -> seccompiler::Result<BpfProgram> {
    // The first two type into a terminal. A virtual machine's sockets to its host are in no network namespace.
    let mut when = vec![
        (libc::SYS_ioctl, 1, Eq, libc::TIOCSTI as i32),
        (libc::SYS_ioctl, 1, Eq, libc::TIOCLINUX as i32),
        (libc::SYS_socket, 0, Eq, libc::AF_VSOCK),
    ];
    if !has_own_sockets {
        // A pair of stream sockets stays, since neither end can be connected to anything else.
        when.push((libc::SYS_socket, 0, Eq, libc::AF_UNIX));
        when.extend(
            [libc::SOCK_DGRAM, libc::SOCK_RAW].map(|kind| (libc::SYS_socketpair, 1, MaskedEq(SOCKET_TYPE), kind)),
        );
    }
    if !leads_group {
        // A signal to one's own group crosses PID namespaces.
        when.push((libc::SYS_kill, 0, Eq, 0));
    }
    let mut rules: BTreeMap<_, _> = DENIED.into_iter().map(|call| (call, Vec::new())).collect();
    for (call, argument, comparison, value) in when {
        let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u64)?;
        rules.entry(call).or_default().push(SeccompRule::new(vec![condition])?);
    }
    let (otherwise, denial) = (SeccompAction::Allow, SeccompAction::Errno(libc::EPERM as u32));
    let filter = SeccompFilter::new(rules, otherwise, denial, std::env::consts::ARCH.try_into()?)?;
    Ok([&without_x32()[..], &BpfProgram::try_from(filter)?].concat())
}

/// x86-64 has a second, rarely built set of numbers for the same calls, with this bit set. No other machine uses the bit.
fn without_x32() -> [seccompiler::sock_filter; 3] {
    const X32: u32 = 0x4000_0000;
    let step = |code: u32, k, jf| seccompiler::sock_filter { code: code as u16, jt: 0, jf, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JSET | libc::BPF_K, X32, 1),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ]
}
