//! The life of one rank of an MPI job.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use mpi::{Threading, topology::SimpleCommunicator, traits::*};
use spmv_runtime::{
    Backend, LoadOptions,
    cluster::{self, Cluster},
};

use super::{ClusterFlags, transport::Mpi, watchdog::Watchdog};
use crate::common::{Failure, Result};

/// Whether `mpirun` or `srun` started this process. Alone, it leaves MPI untouched.
pub fn is_launched() -> bool {
    let names = ["OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_SIZE"];
    names.iter().any(|name| std::env::var_os(name).is_some())
}

pub fn run(
    flags: &ClusterFlags,
    load: Result<LoadOptions>,
    task: &str,
    checkpoints: bool,
    lead: impl FnOnce(LoadOptions) -> Result<()>,
) -> Result<()> {
    // Whoever splits a matrix is short of memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if flags.split > 1 {
        crate::common::glibc::keep_little();
    }
    let started = mpi::initialize_with_threading(Threading::Serialized);
    let Some((universe, Threading::Serialized | Threading::Multiple)) = started else {
        return Err(Failure::Machine("this MPI library lacks MPI_THREAD_SERIALIZED".into()));
    };
    // Unwinding would take leave of the other ranks as if all were well.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));

    let world = universe.world();
    let tasks = gather_hashes(&world, (task, flags.split));
    if let Some(rank) = tasks.iter().position(|&task| task != tasks[0]) {
        let cause = format!(
            "ranks 0 and {rank} differ in their system, output, work folder or split: the ranks of \
             a job solve one system together"
        );
        return if world.rank() == 0 { Err(Failure::Input(cause)) } else { Ok(()) };
    }
    let node = Node::survey(&world);
    let mpi = Arc::new(Mpi::new(node.ranks - 1));
    let _watchdog = Watchdog::start(&mpi, flags.rank_timeout, checkpoints)
        .unwrap_or_else(|failure| mpi.give_up(&failure));
    let joined = load.and_then(|load| {
        let mut load = node.place(flags, load);
        load.cluster = Cluster::join(mpi.clone(), &load, flags.split)?;
        Ok(load)
    });
    match joined {
        Ok(load) if load.cluster.is_some() => lead(load),
        Ok(_) => Ok(()),
        Err(failure) => mpi.give_up(&failure),
    }
}

/// A hash of every rank's `value`.
fn gather_hashes(ranks: &SimpleCommunicator, value: impl Hash) -> Vec<u64> {
    let (mut hasher, mut all) = (DefaultHasher::new(), vec![0; ranks.size() as usize]);
    value.hash(&mut hasher);
    ranks.all_gather_into(&hasher.finish(), &mut all[..]);
    all
}

/// This rank among those on its machine.
struct Node {
    place: usize,
    ranks: usize,
    /// The ranks that may run on the same cores, this one included.
    on_same_cores: usize,
}

impl Node {
    fn survey(world: &SimpleCommunicator) -> Self {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let node = world.split_shared(world.rank());
        let cores = gather_hashes(&node, status.lines().find(|it| it.starts_with("Cpus_allowed:")));
        let place = node.rank() as usize;
        let on_same_cores = cores.iter().filter(|&&other| other == cores[place]).count();
        Self { place, ranks: cores.len(), on_same_cores }
    }

    /// Takes a card in turn, and a share of the cores unless `--threads` has set their number.
    fn place(&self, flags: &ClusterFlags, mut load: LoadOptions) -> LoadOptions {
        if !flags.devices.is_empty() {
            load.device = flags.devices[self.place % flags.devices.len()];
        } else if load.backend != Backend::Cpu {
            load.device = (load.device + self.place) % cluster::cards().max(load.device + 1);
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if rayon::current_num_threads() == cores {
            load.threads = Some((cores / self.on_same_cores).max(1));
        }
        load
    }
}
