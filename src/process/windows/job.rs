//! A Job object that holds a CLI from its first instruction, and dies with its last handle, so with the host.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_OBJECT_0};
use windows_sys::Win32::System::JobObjects::{
    CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateEventW, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess, INFINITE, InitializeProcThreadAttributeList,
    PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROC_THREAD_ATTRIBUTE_JOB_LIST, PROCESS_INFORMATION, STARTF_USESTDHANDLES,
    STARTUPINFOEXW, SetEvent, UpdateProcThreadAttribute, WaitForMultipleObjects, WaitForSingleObject,
};

use crate::process::Env;
use crate::process::spec::SpawnSpec;

const LISTED_PIDS: usize = 4096;

pub struct Job {
    job: OwnedHandle,
    cli: OwnedHandle,
    /// Set when the grace period is to begin.
    ending: OwnedHandle,
    pub pid: u32,
}

impl Job {
    /// `stdio` becomes the CLI's stdin, stdout and stderr, and is all that it inherits.
    pub fn start(spec: &SpawnSpec, command_line: &str, stdio: &[OwnedHandle; 3]) -> io::Result<Self> {
        // SAFETY: both calls take null for their defaults, and give a new handle or null.
        let (job, ending) =
            unsafe { (own(CreateJobObjectW(null(), null()))?, own(CreateEventW(null(), 1, 0, null()))?) };
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the class and the size are those of `limits`.
        check(unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) })?;

        let inherited = stdio.each_ref().map(AsRawHandle::as_raw_handle);
        for handle in inherited {
            // SAFETY: the handle is open.
            check(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) })?;
        }
        let jobs = [job.as_raw_handle()];
        let mut attributes = Attributes::new(&[
            (PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs),
            (PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &inherited),
        ])?;
        let mut startup = STARTUPINFOEXW { lpAttributeList: attributes.0.as_mut_ptr().cast(), ..Default::default() };
        let info = &mut startup.StartupInfo;
        (info.cb, info.dwFlags) = (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES);
        [info.hStdInput, info.hStdOutput, info.hStdError] = inherited;

        let mut started = PROCESS_INFORMATION::default();
        // SAFETY: each string ends in NUL, and all that `startup` points to outlives the call.
        check(unsafe {
            CreateProcessW(
                wide(&spec.program).as_ptr(),
                wide(command_line).as_mut_ptr(),
                null(),
                null(),
                1,
                CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                environment_block(&spec.env).as_ptr().cast(),
                wide(&spec.cwd).as_ptr(),
                (&raw const startup).cast(),
                &raw mut started,
            )
        })?;
        // SAFETY: both handles are new.
        let (cli, _thread) = unsafe { (own(started.hProcess)?, own(started.hThread)?) };
        Ok(Self { job, cli, ending, pid: started.dwProcessId })
    }

    /// Blocks until the CLI has exited, which it is made to do once `grace` has passed after [`Self::begin_grace`].
    pub fn exit_code(&self, grace: Duration) -> u32 {
        let (cli, mut code) = (self.cli.as_raw_handle(), 0);
        let grace = u32::try_from(grace.as_millis()).unwrap_or(INFINITE);
        // SAFETY: the handles are open, and the count is that of the array.
        unsafe {
            WaitForMultipleObjects(2, [cli, self.ending.as_raw_handle()].as_ptr(), 0, INFINITE);
            if WaitForSingleObject(cli, grace) != WAIT_OBJECT_0 {
                self.kill();
                WaitForSingleObject(cli, INFINITE);
            }
            GetExitCodeProcess(cli, &raw mut code);
        }
        code
    }

    pub fn begin_grace(&self) {
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.ending.as_raw_handle()) };
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    pub fn pids(&self) -> Vec<u32> {
        /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room.
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            pids: [usize; LISTED_PIDS],
        }
        let mut list = List { assigned: 0, listed: 0, pids: [0; LISTED_PIDS] };
        let (class, size) = (JobObjectBasicProcessIdList, size_of::<List>() as u32);
        // SAFETY: the class and the size are those of `list`. A longer list is cut short.
        unsafe { QueryInformationJobObject(self.job.as_raw_handle(), class, (&raw mut list).cast(), size, null_mut()) };
        list.pids.iter().take(list.listed as usize).map(|pid| *pid as u32).collect()
    }
}

/// A `PROC_THREAD_ATTRIBUTE_LIST`. It points into the slices that it was made from.
struct Attributes(Vec<usize>);

impl Attributes {
    fn new(attributes: &[(u32, &[HANDLE])]) -> io::Result<Self> {
        let (count, mut size) = (attributes.len() as u32, 0);
        // SAFETY: the first call only gives the size; the buffer of the later ones has that size and a word's alignment.
        unsafe {
            InitializeProcThreadAttributeList(null_mut(), count, 0, &raw mut size);
            let mut buffer = vec![0_usize; size.div_ceil(size_of::<usize>())];
            check(InitializeProcThreadAttributeList(buffer.as_mut_ptr().cast(), count, 0, &raw mut size))?;
            let mut list = Self(buffer);
            for &(name, handles) in attributes {
                let (list, value, size) = (list.0.as_mut_ptr().cast(), handles.as_ptr().cast(), size_of_val(handles));
                check(UpdateProcThreadAttribute(list, 0, name as usize, value, size, null_mut(), null()))?;
            }
            Ok(list)
        }
    }
}

impl Drop for Attributes {
    fn drop(&mut self) {
        // SAFETY: the list was initialized.
        unsafe { DeleteProcThreadAttributeList(self.0.as_mut_ptr().cast()) };
    }
}

/// Windows wants the names sorted and unique without regard to letter case. As in a look-up, the first counts.
fn environment_block(env: &Env) -> Vec<u16> {
    let unique: BTreeMap<_, _> = env.iter().rev().map(|variable| (variable.0.to_uppercase(), variable)).collect();
    unique.values().flat_map(|(name, value)| wide(format!("{name}={value}"))).chain([0]).collect()
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// `handle` is null, or open and without an owner.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null()).into())?;
    // SAFETY: the caller's promise.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}
