//! Settings of glibc's allocator.
#![allow(unsafe_code, reason = "only the C library can be asked this")]

/// glibc reserves 64 MiB of address space for each thread's arena, so that sixteen idle threads would
/// use up a `ulimit -v` of 1 GB. Under such a limit the arenas get a sixteenth of it.
pub fn share_arenas() {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` is valid for the write.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    if limit.rlim_cur != libc::RLIM_INFINITY {
        let arenas = (1 + limit.rlim_cur / (16 * (64 << 20))).min(1024);
        // SAFETY: it takes two integers, and no other thread is allocating yet.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas as libc::c_int) };
    }
}

/// Returns large blocks to the system as they are freed. Left alone, glibc comes to keep up to 64 MiB
/// of them in each thread's arena, which even `malloc_trim` does not reach.
#[cfg(feature = "mpi")]
pub fn keep_little() {
    for limit in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: it takes two integers, and the other threads are idle.
        unsafe { libc::mallopt(limit, 4 << 20) };
    }
}
