//! The first rank's line to each worker, and the workers' loops at the other end.

use std::{
    sync::{
        Arc,
        mpsc::{Receiver, SyncSender, channel, sync_channel},
    },
    thread::{self, JoinHandle},
};

use super::{
    Transport,
    protocol::{Id, Message, Order, Reply},
    transport::{PEER_GONE, peer_gone},
    worker::Worker,
};
use crate::{Error, error::Result};

/// Orders that may wait for a thread. Entries come faster than they are stored.
const QUEUED_ORDERS: usize = 2;

pub(super) enum Seat {
    Local {
        orders: SyncSender<Message<Order>>,
        replies: Receiver<Message<Reply>>,
        thread: JoinHandle<Result<()>>,
    },
    Remote(Arc<dyn Transport>, usize),
}

impl Seat {
    /// Starts a thread for `worker`. If it has a `transport`, its failure ends every process: the
    /// others of its group would wait for its pieces for ever.
    pub fn local(mut worker: Worker, transport: Option<Arc<dyn Transport>>) -> Result<Self> {
        let ((orders, inbox), (outbox, replies)) = (sync_channel(QUEUED_ORDERS), channel());
        let run = move || {
            let next = || inbox.recv().map_err(|_| peer_gone());
            let result = worker.run(next, |reply| drop(outbox.send(reply)));
            match (result, transport) {
                (Err(error), Some(transport)) => transport.fail(&error),
                (result, _) => result,
            }
        };
        let thread = thread::Builder::new().name("spmv-worker".into()).spawn(run);
        let thread =
            thread.map_err(|why| Error::Device(format!("cannot start a thread: {why}")))?;
        Ok(Self::Local { orders, replies, thread })
    }
}

/// Obeys the first rank until it says to quit.
pub(super) fn serve(mut worker: Worker, transport: &dyn Transport) {
    let result = worker.run(|| Message::receive(transport, 0), |reply| reply.send(transport, 0));
    result.unwrap_or_else(|error| transport.fail(&error));
}

/// After an error there are no seats left, and every call fails.
pub(super) struct Seats {
    seats: Vec<Seat>,
    last_id: Id,
}

impl Seats {
    pub fn new(seats: Vec<Seat>) -> Self {
        Self { seats, last_id: 0 }
    }

    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn is_local(&self, rank: usize) -> bool {
        matches!(self.seats.get(rank), Some(Seat::Local { .. }))
    }

    /// Sends an order that gets no reply.
    pub fn tell(&mut self, rank: usize, order: Message<Order>) -> Result<()> {
        let sent = self.seats.get(rank).is_some_and(|seat| send(seat, order));
        if sent { Ok(()) } else { Err(self.dismiss()) }
    }

    /// Sends all orders, so that their ranks work side by side, and then takes each reply in turn.
    pub fn ask(
        &mut self,
        orders: impl IntoIterator<Item = (usize, Message<Order>)>,
        mut take: impl FnMut(usize, Message<Reply>),
    ) -> Result<()> {
        let asked = orders.into_iter().map(|(rank, order)| self.tell(rank, order).map(|()| rank));
        for rank in asked.collect::<Result<Vec<_>>>()? {
            let reply = match &self.seats[rank] {
                Seat::Local { replies, .. } => replies.recv().ok(),
                Seat::Remote(transport, rank) => {
                    let reply = Message::receive(&**transport, *rank);
                    Some(reply.unwrap_or_else(|error| transport.fail(&error)))
                }
            };
            take(rank, reply.ok_or_else(|| self.dismiss())?);
        }
        Ok(())
    }

    /// Has every rank drop what it holds of `id`. A rank that has failed is left to the next call.
    pub fn free(&self, id: Id) {
        for seat in &self.seats {
            send(seat, Order::Free(id).into());
        }
    }

    /// Ends every worker, and returns the failure from which the others' followed.
    fn dismiss(&mut self) -> Error {
        let mut threads = Vec::new();
        for seat in self.seats.drain(..) {
            send(&seat, Order::Quit.into());
            if let Seat::Local { thread, .. } = seat {
                threads.push(thread);
            }
        }
        let panicked = |_| Err(Error::Device("a worker's thread panicked".into()));
        let ends: Vec<_> =
            threads.into_iter().map(|it| it.join().unwrap_or_else(panicked)).collect();
        let mut errors = ends.into_iter().filter_map(Result::err);
        errors.find(|error| error.to_string() != PEER_GONE).unwrap_or_else(peer_gone)
    }
}

/// Whether the worker was still there.
fn send(seat: &Seat, order: Message<Order>) -> bool {
    match seat {
        Seat::Local { orders, .. } => orders.send(order).is_ok(),
        Seat::Remote(transport, rank) => {
            order.send(&**transport, *rank);
            true
        }
    }
}

impl Drop for Seats {
    fn drop(&mut self) {
        self.dismiss();
    }
}
