//! The `supervisor` row.

use std::time::Duration;

use serde_json::Value;
use sysinfo::{MemoryRefreshKind, System};

use super::fields::{Fields, Problem};

pub const LIMIT_KEYS: [&str; 3] = ["maxProcesses", "maxMemoryMb", "idleMs"];
const MIB: u64 = 1 << 20;
/// The longest time that a setting may give: a year, on which no timer overflows.
pub const MAX_MS: u64 = 365 * 24 * 60 * 60 * 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub max_processes: usize,
    pub max_memory_bytes: u64,
    pub idle: Duration,
}

impl Limits {
    /// Reads the `supervisor` row. A wrong field keeps its default.
    pub fn parse(row: &Value) -> (Self, Vec<Problem>) {
        let default = Self::default();
        let mut fields = Fields::new("", row);
        let [processes, memory, idle] = LIMIT_KEYS;
        let limits = Self {
            max_processes: fields.number(processes, 1..=100_000).map_or(default.max_processes, |n| n as usize),
            max_memory_bytes: fields.number(memory, 1..=1 << 30).map_or(default.max_memory_bytes, |n| n * MIB),
            idle: fields.number(idle, 0..=MAX_MS).map_or(default.idle, Duration::from_millis),
        };
        (limits, fields.finish())
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_processes: 16, max_memory_bytes: machine_memory() / 2, idle: Duration::from_secs(600) }
    }
}

/// The machine's memory, or in a container the container's limit.
fn machine_memory() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let totals = [system.total_memory(), system.cgroup_limits().map_or(0, |limits| limits.total_memory)];
    totals.into_iter().filter(|total| *total > 0).min().unwrap_or(u64::MAX)
}
