//! How words travel between ranks.

use std::sync::{
    Arc, Mutex, PoisonError,
    mpsc::{Receiver, Sender, channel},
};

use crate::{Error, error::Result};

/// Messages between processes. Calls come from several threads, and block until they are done.
///
/// No call fails: a transport that has lost a rank ends every process.
pub trait Transport: Send + Sync {
    /// This process, counted from 0.
    fn rank(&self) -> usize;
    /// The number of processes.
    fn ranks(&self) -> usize;
    /// How many of the others run on this machine.
    fn neighbours(&self) -> usize;
    /// Messages from one rank to another arrive in order.
    fn send(&self, to: usize, words: &[u64]);
    /// Waits for the next message of that rank.
    fn receive(&self, from: usize) -> Vec<u64>;
    /// Sends this rank's piece and fills in the others. Piece i is that of rank `first` + i.
    fn share(&self, first: usize, pieces: &mut [&mut [u64]]);
    /// Reports that this rank cannot go on, and ends every process.
    fn fail(&self, error: &Error) -> !;
}

/// [`Transport::share`] among the members of one group.
pub(crate) trait Exchange: Send + Sync {
    fn share(&self, pieces: &mut [&mut [u64]]) -> Result<()>;
}

/// The message of an error that only follows from another rank's.
pub(super) const PEER_GONE: &str = "another rank has stopped";

pub(super) fn peer_gone() -> Error {
    Error::Device(PEER_GONE.into())
}

struct Group {
    transport: Arc<dyn Transport>,
    first: usize,
}

pub(super) fn group(transport: &Arc<dyn Transport>, split: usize) -> Arc<dyn Exchange> {
    Arc::new(Group { first: transport.rank() / split * split, transport: transport.clone() })
}

impl Exchange for Group {
    fn share(&self, pieces: &mut [&mut [u64]]) -> Result<()> {
        self.transport.share(self.first, pieces);
        Ok(())
    }
}

type Piece = Arc<[u64]>;

/// One thread's ends of a channel to and from every member of its group.
struct Channels {
    member: usize,
    outgoing: Vec<Sender<Piece>>,
    incoming: Mutex<Vec<Receiver<Piece>>>,
}

pub(super) fn channels(members: usize) -> Vec<Arc<dyn Exchange>> {
    let mut outgoing: Vec<Vec<_>> = (0..members).map(|_| Vec::new()).collect();
    let mut inbox = || {
        let connect = |senders: &mut Vec<_>| {
            let (sender, receiver) = channel();
            senders.push(sender);
            receiver
        };
        Mutex::new(outgoing.iter_mut().map(connect).collect())
    };
    let incoming: Vec<_> = (0..members).map(|_| inbox()).collect();
    let ends = outgoing.into_iter().zip(incoming).enumerate();
    ends.map(|(member, (outgoing, incoming))| {
        Arc::new(Channels { member, outgoing, incoming }) as _
    })
    .collect()
}

impl Exchange for Channels {
    fn share(&self, pieces: &mut [&mut [u64]]) -> Result<()> {
        let own = Piece::from(&*pieces[self.member]);
        let mut others = (0..pieces.len()).filter(|&member| member != self.member);
        for member in others.clone() {
            self.outgoing[member].send(own.clone()).map_err(|_| peer_gone())?;
        }
        let incoming = self.incoming.lock().unwrap_or_else(PoisonError::into_inner);
        others.try_for_each(|member| {
            pieces[member].copy_from_slice(&incoming[member].recv().map_err(|_| peer_gone())?);
            Ok(())
        })
    }
}
