//! Where a solve runs: in this process, on several of its cards, or on the ranks of an MPI job.

#[cfg(feature = "mpi")]
mod job;
#[cfg(feature = "mpi")]
mod transport;
#[cfg(feature = "mpi")]
mod watchdog;

use std::time::Duration;

use clap::Args;
use spmv_runtime::{Backend, LoadOptions, Matrix, cluster::Cluster};
use spmv_solver::Blocks;

use super::{Console, Failure, Result, values};

#[derive(Args, Clone)]
#[command(next_help_heading = "Cluster options")]
pub struct ClusterFlags {
    /// Cut the matrix among groups of K ranks or cards; the groups share out the sequences
    #[arg(long, value_name = "K", default_value = "1", value_parser = values::count::<4096>)]
    split: usize,
    /// Use all of these GPUs; under MPI, those that a node's ranks take in turn
    #[arg(long, value_name = "0,1,...", value_delimiter = ',', conflicts_with = "device")]
    devices: Vec<usize>,
    /// End an MPI job when a rank has given no sign of life for so long
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = values::seconds)]
    rank_timeout: Duration,
}

impl ClusterFlags {
    /// Calls `lead` with the options for this run, on the first rank. Any other serves that one,
    /// and must have been given the same `task`.
    pub fn run(
        &self,
        load: Result<LoadOptions>,
        task: &str,
        checkpoints: bool,
        lead: impl FnOnce(LoadOptions) -> Result<()>,
    ) -> Result<()> {
        let load = load.and_then(|load| self.on_cards(load));
        #[cfg(feature = "mpi")]
        if job::is_launched() {
            return job::run(self, load, task, checkpoints, lead);
        }
        let _ = (task, checkpoints, self.rank_timeout);
        let mut load = load?;
        let is_many = |name| std::env::var(name).is_ok_and(|size| size != "1");
        if is_many("OMPI_COMM_WORLD_SIZE") || is_many("PMI_SIZE") {
            return Err(Failure::Input(
                "this spmv was built without MPI, so every rank would solve the same system: \
                 build it with `--features mpi`"
                    .into(),
            ));
        }
        match self.devices[..] {
            [] if self.split > 1 => {
                let split = self.split;
                return Err(Failure::Input(format!(
                    "--split {split} needs {split} ranks under mpirun, or as many --devices"
                )));
            }
            [] => {}
            [device] if self.split == 1 => load.device = device,
            _ => {
                let mut places = vec![load.clone(); self.devices.len()];
                places.iter_mut().zip(&self.devices).for_each(|(place, &card)| place.device = card);
                load.device = self.devices[0];
                load.cluster = Some(Cluster::in_process(&places, self.split)?);
            }
        }
        lead(load)
    }

    /// Whoever lists cards counts on them.
    fn on_cards(&self, mut load: LoadOptions) -> Result<LoadOptions> {
        if !self.devices.is_empty() {
            if load.backend == Backend::Cpu {
                return Err(Failure::Input("--devices lists GPUs: leave it out on the CPU".into()));
            }
            load.backend = Backend::Cuda;
        }
        Ok(load)
    }
}

/// Says how the ranks are arranged.
pub fn announce(load: &LoadOptions, matrix: &Matrix, blocks: Option<Blocks>, console: &Console) {
    let Some(cluster) = &load.cluster else { return };
    let (groups, split) = (cluster.groups(), cluster.split());
    console.note(format_args!("{} ranks, in groups of {split}", groups * split));
    if let Some(n) = blocks.map(Blocks::n).filter(|n| n % groups != 0) {
        console.note(format_args!(
            "{n} sequences do not divide evenly among {groups} groups, so some will wait"
        ));
    }
    if split > 1 && !matrix.is_streamed() {
        console.note(
            "the first rank holds the whole matrix: it can stream only a plain binary file, and \
             not with --left; see `spmv convert`",
        );
    }
}

/// Prints a line for each rank.
pub fn report(load: &LoadOptions, console: &Console) -> Result<()> {
    let Some(cluster) = &load.cluster else { return Ok(()) };
    for (rank, work) in cluster.work()?.iter().enumerate() {
        console.note(format_args!(
            "rank {rank}: group {}, {} rows, {} entries, {} products ({} of one vector) on {}",
            rank / cluster.split(),
            work.rows,
            work.entries,
            work.products,
            work.vector_products,
            work.device,
        ));
    }
    Ok(())
}
