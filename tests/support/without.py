"""without.py FEATURE PROGRAM ARGUMENT...: runs a program as on a kernel that lacks a feature. Only its own tree is affected.

FEATURE is `namespaces`, `landlock`, or `landlock>N` for all that came after version N of Landlock.
"""

import ctypes
import errno
import fcntl
import os
import platform
import signal
import struct
import sys

SECCOMP, CLONE, UNSHARE = {"x86_64": (317, 56, 272), "aarch64": (277, 220, 97)}[platform.machine()]
CLONE3, LANDLOCK_CREATE_RULESET, CLONE_NEWUSER, PR_SET_NO_NEW_PRIVS, PR_SET_PDEATHSIG = 435, 444, 0x10000000, 38, 1
LOAD, IF_EQUAL, IF_SET, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, FAIL, NOTIFY = 0x7FFF0000, 0x00050000, 0x7FC00000
SET_FILTER, NEW_LISTENER, RECEIVE, SEND = 1, 8, 0xC0502100, 0xC0182101
libc = ctypes.CDLL(None, use_errno=True)


def step(code, value, skip=0):
    return struct.pack("HBBI", code, 0, skip, value)


def on(call, result, argument=None, bit=None):
    test = [] if bit is None else [step(LOAD, 16 + 8 * argument), step(IF_SET, bit, 1)]
    return [step(LOAD, 0), step(IF_EQUAL, call, len(test) + 1), *test, step(RETURN, result)]


def install(steps, flags=0):
    code = ctypes.create_string_buffer(b"".join([*steps, step(RETURN, ALLOW)]))
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    result = libc.syscall(SECCOMP, SET_FILTER, flags, struct.pack("HP", len(steps) + 1, ctypes.addressof(code)))
    assert result >= 0, os.strerror(ctypes.get_errno())
    return result


def answer(listener, version):
    """Answers each question for Landlock's version, until the program ends."""
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    os.closerange(0, 3)
    while True:
        try:
            request = fcntl.ioctl(listener, RECEIVE, bytes(80))
            fcntl.ioctl(listener, SEND, request[:8] + struct.pack("qiI", version, 0, 0))
        except OSError:
            pass  # The process that asked has gone.


feature, command = sys.argv[1], sys.argv[2:]
if feature == "namespaces":
    refused = FAIL | errno.EPERM
    install(on(UNSHARE, refused, 0, CLONE_NEWUSER) + on(CLONE, refused, 0, CLONE_NEWUSER) + on(CLONE3, FAIL | errno.ENOSYS))
elif feature == "landlock":
    install(on(LANDLOCK_CREATE_RULESET, FAIL | errno.ENOSYS))
else:
    version = int(feature.removeprefix("landlock>"))
    listener = install(on(LANDLOCK_CREATE_RULESET, NOTIFY, 2, 1), NEW_LISTENER)
    if os.fork() == 0:
        answer(listener, version)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execvp(command[0], command)
