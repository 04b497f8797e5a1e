//! The host's threads.

use super::{Failure, Result};

/// Starts `count` threads, or one for each core.
pub fn start(count: Option<usize>) -> Result<()> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    share_arenas();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0));
    pool.build_global().map_err(|error| {
        Failure::Machine(format!("cannot start the threads: {error}: try a lower --threads"))
    })
}

/// glibc reserves 64 MiB of address space for each thread's arena, so that sixteen idle threads would
/// use up a `ulimit -v` of 1 GB. Under such a limit the arenas get a sixteenth of it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "only the C library can be asked this")]
fn share_arenas() {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` is valid for the write.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    if limit.rlim_cur != libc::RLIM_INFINITY {
        let arenas = (1 + limit.rlim_cur / (16 * (64 << 20))).min(1024);
        // SAFETY: it takes two integers, and no other thread is allocating yet.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas as libc::c_int) };
    }
}
