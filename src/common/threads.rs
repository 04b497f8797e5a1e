//! The host's threads.

use super::{Failure, Result};

/// Starts `count` threads, or one for each core.
pub fn start(count: Option<usize>) -> Result<()> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    super::glibc::share_arenas();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0));
    pool.build_global().map_err(|error| {
        Failure::Machine(format!("cannot start the threads: {error}: try a lower --threads"))
    })
}
