//! The runtime's messages, over MPI.
//!
//! No call blocks inside the library. Each wait polls under one lock, so that the watchdog gets its
//! turn, and so that a rank with nothing to do leaves its cores to the generator.

use std::{
    sync::{Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use mpi::{
    Rank, Tag,
    request::{LocalScope, Request, scope},
    topology::SimpleCommunicator,
    traits::*,
};
use spmv_runtime::{Error, cluster::Transport};

use crate::common::Failure;

const LENGTH: Tag = 0;
const MESSAGE: Tag = 1;
const PIECE: Tag = 2;
pub(super) const WATCH: Tag = 3;

/// The most words in one transfer: MPI counts in 32 bits.
const SEGMENT: usize = 1 << 22;
/// How long a wait keeps its core, for a transfer under way and for news that may take hours.
const BUSY_TRANSFER: Duration = Duration::from_millis(100);
const BUSY_IDLE: Duration = Duration::from_micros(200);
const LONGEST_NAP: Duration = Duration::from_millis(1);

pub struct Mpi {
    rank: usize,
    ranks: usize,
    neighbours: usize,
    lock: Mutex<()>,
}

impl Mpi {
    pub fn new(neighbours: usize) -> Self {
        let world = SimpleCommunicator::world();
        Self {
            rank: world.rank() as usize,
            ranks: world.size() as usize,
            neighbours,
            lock: Mutex::new(()),
        }
    }

    /// The only way into the library once there are threads.
    pub(super) fn with<T>(&self, call: impl FnOnce(&SimpleCommunicator) -> T) -> T {
        let _turn = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        call(&SimpleCommunicator::world())
    }

    fn wait<'a>(&self, mut requests: Vec<Request<'a, [u64], &LocalScope<'a>>>, busy: Duration) {
        let start = Instant::now();
        loop {
            requests =
                self.with(|_| requests.into_iter().filter_map(|it| it.test().err()).collect());
            match start.elapsed() {
                _ if requests.is_empty() => return,
                waited if waited < busy => thread::yield_now(),
                waited => thread::sleep(((waited - busy) / 64).min(LONGEST_NAP)),
            }
        }
    }

    fn send_segment(&self, to: usize, words: &[u64], tag: Tag) {
        scope(|scope| {
            let request = self.with(|world| {
                world.process_at_rank(to as Rank).immediate_send_with_tag(scope, words, tag)
            });
            self.wait(vec![request], BUSY_TRANSFER);
        });
    }

    fn receive_segment(&self, from: usize, words: &mut [u64], tag: Tag, busy: Duration) {
        scope(|scope| {
            let request = self.with(|world| {
                let from = world.process_at_rank(from as Rank);
                from.immediate_receive_into_with_tag(scope, words, tag)
            });
            self.wait(vec![request], busy);
        });
    }
}

impl Transport for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn neighbours(&self) -> usize {
        self.neighbours
    }

    fn send(&self, to: usize, words: &[u64]) {
        self.send_segment(to, &[words.len() as u64], LENGTH);
        words.chunks(SEGMENT).for_each(|words| self.send_segment(to, words, MESSAGE));
    }

    fn receive(&self, from: usize) -> Vec<u64> {
        let mut length = [0];
        self.receive_segment(from, &mut length, LENGTH, BUSY_IDLE);
        let mut words = vec![0; length[0] as usize];
        for segment in words.chunks_mut(SEGMENT) {
            self.receive_segment(from, segment, MESSAGE, BUSY_TRANSFER);
        }
        words
    }

    fn share(&self, first: usize, pieces: &mut [&mut [u64]]) {
        let rounds = pieces.iter().map(|piece| piece.len().div_ceil(SEGMENT)).max().unwrap_or(0);
        let members = first..first + pieces.len();
        for round in 0..rounds {
            scope(|scope| {
                let mut requests = Vec::new();
                self.with(|world| {
                    let process = |rank: usize| world.process_at_rank(rank as Rank);
                    for (rank, piece) in members.clone().zip(pieces.iter_mut()) {
                        let Some(words) = piece.chunks_mut(SEGMENT).nth(round) else { continue };
                        if rank == self.rank {
                            let (words, others) =
                                (&*words, members.clone().filter(|&to| to != rank));
                            let send =
                                |to| process(to).immediate_send_with_tag(scope, words, PIECE);
                            requests.extend(others.map(send));
                        } else {
                            let from = process(rank);
                            requests
                                .push(from.immediate_receive_into_with_tag(scope, words, PIECE));
                        }
                    }
                });
                self.wait(requests, BUSY_TRANSFER);
            });
        }
    }

    fn fail(&self, error: &Error) -> ! {
        self.give_up(&match error.is_machine_failure() {
            true => Failure::Machine(error.to_string()),
            false => Failure::Input(error.to_string()),
        })
    }
}
