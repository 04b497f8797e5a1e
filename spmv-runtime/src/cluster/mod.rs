//! One operator over many cards or processes.
//!
//! The ranks form groups of equal size. Each group has the whole matrix, cut by rows among its
//! members, and its own share of the vectors of every block. The program that uses the operator
//! runs on the first rank alone: each of its calls becomes orders to one worker on every rank.

mod cut;
mod deal;
mod engine;
mod protocol;
mod seats;
#[cfg(test)]
mod tests;
mod transport;
mod worker;

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub(crate) use cut::Share;
pub(crate) use engine::start;
use protocol::{Message, Order, Reply};
use seats::{Seat, Seats};
pub(crate) use transport::Exchange;
pub use transport::Transport;
use worker::Worker;

pub use crate::cuda::{Footprint, cards};
use crate::{
    Error, LoadOptions, cuda,
    error::Result,
    load::{self, Place},
};

/// A chunk of fewer rows is over too soon to hide an exchange.
const CHUNK_ROWS: usize = 1 << 14;

/// The ranks on which an operator runs when [`LoadOptions::cluster`] names them. The last clone to
/// be dropped dismisses them.
#[derive(Clone)]
pub struct Cluster(Arc<Shared>);

struct Shared {
    seats: Mutex<Seats>,
    ranks: usize,
    split: usize,
    chunk_rows: usize,
    neighbours: (usize, usize),
    free_card_bytes: Option<u64>,
}

/// What one rank has done so far.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Work {
    /// Its card or processor, and how its pieces travel.
    pub device: String,
    /// Its rows of the matrix by which it multiplied most.
    pub rows: usize,
    /// The entries in those rows.
    pub entries: u64,
    /// Its products, by any matrix.
    pub products: u64,
    /// The same, counted once for each vector.
    pub vector_products: u64,
}

impl Cluster {
    /// A rank for each of `places`, as threads of this process.
    pub fn in_process(places: &[LoadOptions], split: usize) -> Result<Self> {
        Self::of_threads(places, split, cuda::Queues::open, CHUNK_ROWS)
    }

    fn of_threads(
        places: &[LoadOptions],
        split: usize,
        open: cuda::Opener,
        chunk_rows: usize,
    ) -> Result<Self> {
        expect_groups(places.len(), split)?;
        let exchanges = (0..places.len() / split).flat_map(|_| transport::channels(split));
        let workers = places.iter().zip(exchanges).map(|(place, to)| Worker::new(place, open, to));
        let seats = workers.map(|worker| Seat::local(worker, None)).collect::<Result<_>>()?;
        // Threads share a whole matrix, and divide a split one.
        let others = places.len() - 1;
        Self::greet(seats, split, chunk_rows, (others, if split > 1 { others } else { 0 }))
    }

    /// Joins the other processes of `transport`, which all call this with the same `split`.
    ///
    /// The first rank gets the cluster. The others serve it, and get `None` when it is dropped.
    pub fn join(
        transport: Arc<dyn Transport>,
        place: &LoadOptions,
        split: usize,
    ) -> Result<Option<Self>> {
        expect_groups(transport.ranks(), split)?;
        let worker = Worker::new(place, cuda::Queues::open, transport::group(&transport, split));
        if transport.rank() > 0 {
            seats::serve(worker, &*transport);
            return Ok(None);
        }
        let first = Seat::local(worker, Some(transport.clone()));
        let first = first.unwrap_or_else(|error| transport.fail(&error));
        let others = (1..transport.ranks()).map(|rank| Seat::Remote(transport.clone(), rank));
        let (seats, near) = ([first].into_iter().chain(others).collect(), transport.neighbours());
        Self::greet(seats, split, CHUNK_ROWS, (near, near)).map(Some)
    }

    fn greet(
        seats: Vec<Seat>,
        split: usize,
        chunk_rows: usize,
        neighbours: (usize, usize),
    ) -> Result<Self> {
        let (ranks, mut seats) = (seats.len(), Seats::new(seats));
        let mut hardware = Vec::new();
        seats.ask((0..ranks).map(|rank| (rank, Order::Hello.into())), |_, reply| {
            if let Reply::Hardware(it) = reply.head {
                hardware.push(it);
            }
        })?;
        // Members exchange elements as their back end stores them.
        let first = |rank: usize| rank - rank % split;
        if let Some(rank) = (0..ranks).find(|&at| hardware[at].kind != hardware[first(at)].kind) {
            let (first, kind) = (first(rank), &hardware[rank].kind);
            return Err(Error::Invalid(format!(
                "ranks {first} and {rank} split one matrix, but one runs {} and the other {kind}: \
                 choose one --backend or --kernel for all",
                hardware[first].kind
            )));
        }
        let free_card_bytes = hardware.iter().filter_map(|it| it.free_card_bytes).min();
        let seats = Mutex::new(seats);
        Ok(Self(Arc::new(Shared { seats, ranks, split, chunk_rows, neighbours, free_card_bytes })))
    }

    /// The number of groups, among which the vectors of a block are shared out.
    pub fn groups(&self) -> usize {
        self.0.ranks / self.0.split
    }

    /// The number of ranks in a group, among which the matrix is cut.
    pub fn split(&self) -> usize {
        self.0.split
    }

    /// The other ranks on the first one's machine, and how many of them hold entries of their own.
    pub fn neighbours(&self) -> (usize, usize) {
        self.0.neighbours
    }

    /// What each rank has done.
    pub fn work(&self) -> Result<Vec<Work>> {
        let mut all = Vec::new();
        let orders = (0..self.0.ranks).map(|rank| (rank, Message::from(Order::Report)));
        self.seats().ask(orders, |_, reply| {
            if let Reply::Work(work) = reply.head {
                all.push(work);
            }
        })?;
        Ok(all)
    }

    fn seats(&self) -> MutexGuard<'_, Seats> {
        self.0.seats.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The free memory of the card on which `options` would run an operator, or the least that a
/// card of their cluster had at its start. `None` on the CPU.
pub fn free_card_bytes(options: &LoadOptions) -> Result<Option<u64>> {
    if let Some(cluster) = &options.cluster {
        return Ok(cluster.0.free_card_bytes);
    }
    match load::place(options, cuda::open)? {
        Place::Card(device) => device.free_bytes().map(Some),
        Place::Cpu { .. } => Ok(None),
    }
}

fn expect_groups(ranks: usize, split: usize) -> Result<()> {
    if ranks > 0 && ranks.is_multiple_of(split) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "a split of {split} needs a multiple of {split} ranks or devices, not {ranks}"
    )))
}

impl PartialEq for Cluster {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Cluster {}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cluster({} groups of {})", self.groups(), self.split())
    }
}
