//! How much memory this process can have.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The machine's memory, or its container's or `ulimit`'s if that is less. Swap does not count,
/// since a fit reads all of its matrices again and again.
pub(crate) fn machine_gib() -> Option<f64> {
    static BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
        let memory = MemoryRefreshKind::nothing().with_ram();
        let system = System::new_with_specifics(RefreshKind::nothing().with_memory(memory)).ok()?;
        let container = system.cgroup_limits().map(|limits| limits.total_memory);
        let limits = [Some(system.total_memory()), container, address_space()];
        limits.into_iter().flatten().filter(|&bytes| bytes > 0).min()
    });
    BYTES.map(|bytes| bytes as f64 / f64::from(1 << 30))
}

#[cfg(target_os = "linux")]
fn address_space() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(target_os = "linux"))]
fn address_space() -> Option<u64> {
    None
}
