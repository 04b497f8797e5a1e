//! How much host memory is left, so that work which cannot fit is refused before it aborts.

use std::{fs, path::Path};

use crate::{Error, error::Result};

/// Kept back for buffers, stacks and the allocator's own waste.
const HEADROOM: u64 = 48 << 20;

/// Refuses if `bytes` more would not fit. `what` is the subject of "needs".
#[doc(hidden)]
pub fn require_memory(bytes: u64, what: &str) -> Result<()> {
    if bytes < 1 << 20 { Ok(()) } else { check(bytes, available(), what) }
}

pub(crate) fn check(bytes: u64, available: u64, what: &str) -> Result<()> {
    if bytes <= available {
        return Ok(());
    }
    let (needed, left) = (bytes.div_ceil(1 << 20), available >> 20);
    Err(Error::OutOfMemory(format!(
        "{what} needs at least {needed} MiB of memory, and only {left} MiB are available"
    )))
}

/// Returns freed memory to the system. glibc keeps it otherwise, if it came in pieces the size of
/// a matrix's bands.
pub(crate) fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is glibc's signature, and the call touches only what is free.
        #[allow(unsafe_code)]
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

/// The least that the machine, the control groups and `ulimit` leave. Unbounded without `/proc`.
pub fn available() -> u64 {
    let [machine, status, limits, groups] =
        ["meminfo", "self/status", "self/limits", "self/cgroup"]
            .map(|name| read(Path::new("/proc").join(name)));
    let swap = field(&machine, "SwapFree:").unwrap_or(0);
    let free = field(&machine, "MemAvailable:").map(|free| (free + swap) << 10);
    let capped = [("Max address space", "VmSize:"), ("Max data size", "VmData:")]
        .map(|(cap, used)| Some(field(&limits, cap)?.saturating_sub(field(&status, used)? << 10)));
    let least = capped.into_iter().chain([free, in_groups(&groups, Path::new("/sys/fs/cgroup"))]);
    least.flatten().min().map_or(u64::MAX, |bytes| bytes.saturating_sub(HEADROOM))
}

/// `groups` has lines `id:controllers:path`. A group is bound by the limits of its ancestors too.
fn in_groups(groups: &str, root: &Path) -> Option<u64> {
    let limits = groups.lines().filter_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        let (root, limit, usage, prefix) = match controllers {
            "" => (root.to_owned(), "memory.max", "memory.current", ""),
            "memory" => {
                (root.join("memory"), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
            }
            _ => return None,
        };
        let left = Path::new(path).ancestors().filter_map(|group| {
            let file = |name| read(root.join(group).join(name));
            let limit = field(&file(limit), "")?;
            // The page cache counts as used, but gives way.
            let statistics = file("memory.stat");
            let cache = ["active_file ", "inactive_file "]
                .map(|name| field(&statistics, &format!("{prefix}{name}")).unwrap_or(0));
            let used = field(&file(usage), "").unwrap_or(0).saturating_sub(cache.iter().sum());
            Some(limit.saturating_sub(used))
        });
        left.min()
    });
    limits.min()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// The number that follows `name` at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_control_group_counts_less_its_cache() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("job/step")).unwrap();
        fs::create_dir_all(root.path().join("memory/old")).unwrap();
        for (name, text) in [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "1000\n"),
            ("job/memory.current", "900\n"),
            ("job/memory.stat", "anon 400\nactive_file 200\ninactive_file 300\n"),
            ("memory/old/memory.limit_in_bytes", "500\n"),
            ("memory/old/memory.usage_in_bytes", "100\n"),
        ] {
            fs::write(root.path().join(name), text).unwrap();
        }
        assert_eq!(in_groups("0::/job/step\n", root.path()), Some(600));
        assert_eq!(in_groups("3:cpu:/job\n2:memory:/old\n", root.path()), Some(400));
        assert_eq!(in_groups("0::/\n", root.path()), None);
    }
}
