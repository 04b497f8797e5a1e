//! The recursion, PM-Basis: a basis for the first half of the orders, the residual that it
//! leaves, a basis for that, and the product of the two.

use std::borrow::Cow;
use std::ops::Range;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::base::Base;
use super::check::check_while;
use super::checkpoint::{Part, Parts};
use super::estimate::Model;
use super::extension::Extension;
use super::fault::{Fault, Faults};
use super::fingerprint::Fingerprint;
use super::progress::{Observer, Reporter};
use super::{Error, Generator, Sequence, relations};
use crate::ntt::{InstructionSet, Modulus, Multiplier, PolyMatrix};

/// A running check misses a random fault with probability about 2^-16. The checks above it and
/// the last one, of full strength, then catch it.
const RUNNING_CHECK_BITS: usize = 16;

/// A part is built at most this often: once, again from its checked halves, then from nothing.
const ATTEMPTS: usize = 3;

/// The search for a generator, before it runs.
pub(crate) struct Search<'a> {
    parts: Parts<'a>,
    faults: Faults,
    set: InstructionSet,
}

impl<'a> Search<'a> {
    /// A search from the start.
    pub fn new(sequence: Sequence<'a>) -> Self {
        Self {
            parts: Parts::new(sequence),
            faults: Faults::default(),
            set: InstructionSet::fastest(),
        }
    }

    /// A search that goes on from [`Progress::checkpoint`](super::Progress::checkpoint). Any
    /// words are safe to pass. Parts that are well formed but wrong fail their check and are redone.
    pub fn resume(sequence: Sequence<'a>, words: &[u64]) -> Result<Self, Error> {
        Ok(Self { parts: Parts::from_words(sequence, words)?, ..Self::new(sequence) })
    }

    /// Flips a bit on the way, in addition to any asked for before.
    #[cfg(test)]
    pub fn with_fault(mut self, fault: Fault) -> Self {
        self.faults.planned.push(fault);
        self
    }

    /// Runs on another instruction set than the fastest.
    #[cfg(test)]
    pub fn on(self, set: InstructionSet) -> Self {
        Self { set, ..self }
    }

    /// Finds the generator on the current rayon pool. Fails with `Stopped` or `Faulty` only.
    pub fn run(self, observer: &mut Observer<'_>) -> Result<Generator, Error> {
        let Self { parts, faults, set } = self;
        let Sequence { field, m, n, .. } = parts.sequence;
        let (modulus, model) = (Modulus::new(field, set), Model::new(m, n, field.bits()));
        let ends = || parts.ahead.iter().map(|part| part.end);
        let saved = [0].into_iter().chain(ends()).zip(ends()).map(|(a, b)| model.work(b - a));
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let degree = Extension::degree_for(field, RUNNING_CHECK_BITS);
        let mut run = Run {
            reporter: Reporter::new(observer, saved.sum(), model.work(parts.sequence.length())),
            fingerprint: Fingerprint::new(field, m, degree, &mut rng),
            base: Base::new(&modulus),
            multiplier: Multiplier::new(&modulus),
            digits: modulus.digits(),
            parts,
            faults,
            model,
            rng,
        };
        // From inside the pool, a fork does not have to wake a thread and then sleep.
        rayon::scope(|_| run.generator())
    }
}

/// A node of the recursion.
struct Node {
    orders: Range<usize>,
    depth: usize,
    /// The estimated work that comes before it.
    before: f64,
}

struct Run<'a, 'b, 'c> {
    parts: Parts<'a>,
    reporter: Reporter<'b, 'c>,
    model: Model,
    base: Base,
    multiplier: Multiplier,
    digits: usize,
    fingerprint: Fingerprint<'a>,
    rng: ChaCha8Rng,
    faults: Faults,
}

impl Run<'_, '_, '_> {
    fn generator(&mut self) -> Result<Generator, Error> {
        let sequence = self.parts.sequence;
        let root = Node { orders: 0..sequence.length(), depth: 0, before: 0.0 };
        let total = self.model.work(sequence.length());
        for attempt in 0..ATTEMPTS {
            let whole = self.build(&root, Cow::Owned(self.first_residual()))?;
            let generator = relations::choose(sequence, &whole);
            let poll = self.reporter.stage(&self.parts, total..total);
            let holds = check_while(sequence, &generator, &mut self.rng, &|| poll(1.0));
            if holds.filter(|_| poll(1.0)).ok_or(Error::Stopped)? {
                return Ok(generator);
            }
            drop(poll);
            self.go_back(0, attempt == 0);
        }
        Err(Error::Faulty)
    }

    /// [a | I].
    fn first_residual(&self) -> PolyMatrix {
        let sequence @ Sequence { m, n, .. } = self.parts.sequence;
        let mut residual = PolyMatrix::zero(m, m + n, sequence.length(), self.digits);
        residual.fill(&|entry, k| match (entry / (m + n), entry % (m + n)) {
            (row, column) if column < n => sequence.entry(k, row, column),
            (row, column) if column == n + row && k == 0 => &[1],
            _ => &[],
        });
        residual
    }

    /// Pushes the part for `node`, whose residual begins with that of `residual`.
    fn solve(&mut self, node: &Node, residual: &PolyMatrix) -> Result<(), Error> {
        let height = self.parts.stack.len();
        if let Some(saved) = self.parts.ahead.front().filter(|part| part.end == node.orders.end) {
            if self.verify(node, residual, saved)? {
                self.parts.stack.extend(self.parts.ahead.pop_front());
                return Ok(());
            }
            self.go_back(height, false);
        }
        for attempt in 0..ATTEMPTS {
            let part = self.build(node, Cow::Borrowed(residual))?;
            if !self.model.is_checked(node.depth, node.orders.len())
                || self.verify(node, residual, &part)?
            {
                self.parts.stack.truncate(height);
                self.parts.stack.push(part);
                return Ok(());
            }
            self.go_back(height, attempt == 0);
        }
        Err(Error::Faulty)
    }

    /// After a failed check: takes the parts above `height` off the stack, perhaps to be reused.
    fn go_back(&mut self, height: usize, reuse: bool) {
        self.parts.failed_checks += 1;
        self.parts.ahead = self.parts.stack.drain(height..).filter(|_| reuse).collect();
    }

    /// The part for `node`; its two halves stay on the stack. Of the root's, only the rows of u.
    fn build(&mut self, node: &Node, residual: Cow<'_, PolyMatrix>) -> Result<Part, Error> {
        let (Range { start, end }, depth) = (node.orders.clone(), node.depth + 1);
        let Sequence { m, n, .. } = self.parts.sequence;
        let after = node.before + self.model.work(end - start);
        if end - start <= self.model.base_order && self.parts.ahead.is_empty() {
            let shift = || (0..m + n).map(|column| usize::from(column >= n)).collect();
            let mut degrees =
                self.parts.stack.last().map_or_else(shift, |part| part.degrees.clone());
            let poll = self.reporter.stage(&self.parts, node.before..after);
            let basis = self.base.basis(&residual, end - start, &mut degrees, &poll);
            let part = Part { end, degrees, basis: basis.ok_or(Error::Stopped)? };
            return Ok(self.faults.pass_part(Fault::Base, part));
        }

        let middle = self.split(start..end);
        let left = Node { orders: start..middle, depth, before: node.before };
        self.solve(&left, &residual)?;
        // The residual and the product each take about half of the node's own work.
        let (left_done, right_work) =
            (node.before + self.model.work(middle - start), self.model.work(end - middle));
        let right =
            Node { orders: middle..end, depth, before: (left_done + after - right_work) / 2.0 };
        let rest = self.next_residual(&residual, &left, &right, left_done)?;
        drop(residual);
        self.solve(&right, &rest)?;
        drop(rest);

        let [first, second] = self.parts.stack.last_chunk().expect("both halves were pushed");
        let (rows, degrees) = (if node.depth == 0 { n } else { m + n }, second.degrees.clone());
        let poll = self.reporter.stage(&self.parts, right.before + right_work..after);
        let basis = self.multiplier.product(&first.basis, rows, &second.basis, &poll);
        let part = Part { end, degrees, basis: basis.ok_or(Error::Stopped)? };
        Ok(self.faults.pass_part(Fault::Product, part))
    }

    /// The middle, unless a saved part lies across it: saved parts need not be nodes of this tree.
    fn split(&self, orders: Range<usize>) -> usize {
        let (middle, mut start) = (orders.start + orders.len() / 2, orders.start);
        for part in &self.parts.ahead {
            if part.end >= middle {
                return if part.end < orders.end { part.end } else { start };
            }
            start = part.end;
        }
        middle
    }

    /// The residual of `right`, from that of `left` and the basis on top of the stack.
    fn next_residual(
        &mut self,
        residual: &PolyMatrix,
        left: &Node,
        right: &Node,
        left_done: f64,
    ) -> Result<PolyMatrix, Error> {
        let (top, order) = (self.parts.stack.len() - 1, left.orders.len() + right.orders.len());
        let mut checked = self.model.is_checked(right.depth, right.orders.len());
        loop {
            let poll = self.reporter.stage(&self.parts, left_done..right.before);
            let (basis, wanted) = (&self.parts.stack[top].basis, left.orders.len()..order);
            let rest = self.multiplier.middle_product(residual, basis, wanted, &poll);
            drop(poll);
            let rest = self.faults.pass_residual(rest.ok_or(Error::Stopped)?);
            // Only once: should the basis be at fault, it is for the node's own check to say so.
            if !std::mem::take(&mut checked) {
                return Ok(rest);
            }
            // The low coefficients of the product are zero, and add nothing to its fingerprint.
            let product = self.print(right, residual, Some(&self.parts.stack[top].basis), order)?;
            if product == self.print(right, &rest, None, right.orders.len())? {
                return Ok(rest);
            }
            self.parts.failed_checks += 1;
        }
    }

    /// Whether residual · basis ≡ 0 at the node's order, and the degrees have their known sum.
    fn verify(&self, node: &Node, residual: &PolyMatrix, part: &Part) -> Result<bool, Error> {
        let Sequence { field, m, .. } = self.parts.sequence;
        let print = self.print(node, residual, Some(&part.basis), node.orders.len())?;
        Ok(field.is_zero(&print) && part.degrees.iter().sum::<usize>() == m * (part.end + 1))
    }

    fn print(
        &self,
        node: &Node,
        left: &PolyMatrix,
        right: Option<&PolyMatrix>,
        order: usize,
    ) -> Result<Vec<u64>, Error> {
        let poll = self.reporter.stage(&self.parts, node.before..node.before);
        self.fingerprint.of(left, right, order, &|| poll(0.0)).ok_or(Error::Stopped)
    }
}
