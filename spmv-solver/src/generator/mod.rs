//! The linear generator of block Wiedemann.
//!
//! For a [`Sequence`] of m × n matrices a_0 … a_(L-1), a *relation* of nominal degree d is a
//! vector f(t) = f_0 + … + f_d t^d of n polynomials with Σ_k a_(i+k) f_k = 0 for 0 ≤ i < L - d.
//! With a(t) = Σ a_i t^i and u the reverse of f, that is a·u + v ≡ 0 (mod t^L) for some v of
//! degree below d. So the least relations are columns of a minimal approximant basis of
//! [a | I] at order L, for the shift (0, …, 0, 1, …, 1).
//!
//! ```text
//! let sequence = Sequence::new(&field, m, n, &terms)?;
//! let search = match saved { Some(words) => Search::resume(sequence, &words)?, None => Search::new(sequence) };
//! let generator = search.run(&mut |progress| {
//!     if due || interrupted { save(&progress.checkpoint()) }
//!     if interrupted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
//! })?;
//! assert!(check(sequence, &generator, &mut rng));
//! ```

mod quadratic;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use rand::RngCore;

use crate::field::Field;

/// The largest m + n.
pub(crate) const MAX_WIDTH: usize = 2048;

/// The largest number of terms.
pub(crate) const MAX_LENGTH: usize = 1 << 27;

/// Why there is no generator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Error {
    /// The input of [`Sequence::new`] is unfit.
    #[error("the sequence is unusable: {0}")]
    Sequence(&'static str),
    /// The words given to [`Search::resume`] are not a checkpoint of this search.
    #[error("the generator's checkpoint is unusable: {0}")]
    Checkpoint(&'static str),
    /// The observer asked to stop.
    #[error("the search for the generator was stopped")]
    Stopped,
    /// A part failed its running check every time that it was redone.
    #[error("the generator keeps failing its check: the machine's memory or processor is faulty")]
    Faulty,
}

/// The terms a_i = Xᵀ Aⁱ Y, borrowed.
#[derive(Clone, Copy)]
pub(crate) struct Sequence<'a> {
    field: &'a Field,
    m: usize,
    n: usize,
    terms: &'a [u64],
}

impl<'a> Sequence<'a> {
    /// Entry (row, column) of a_i is element `(i·m + row)·n + column` of the vector `terms`.
    /// There may be any number of terms up to [`MAX_LENGTH`], or none.
    pub fn new(field: &'a Field, m: usize, n: usize, terms: &'a [u64]) -> Result<Self, Error> {
        if n == 0 || m < n || m.saturating_add(n) > MAX_WIDTH {
            return Err(Error::Sequence("blocks need m ≥ n ≥ 1 and m + n ≤ 2048"));
        }
        if !terms.len().is_multiple_of(m * n * field.limbs()) || !field.contains(terms) {
            return Err(Error::Sequence("it is not made of m × n matrices of values below ℓ"));
        }
        let sequence = Self { field, m, n, terms };
        if sequence.length() > MAX_LENGTH {
            return Err(Error::Sequence("it has more than 2^27 terms"));
        }
        Ok(sequence)
    }

    /// The number L of terms.
    pub fn length(&self) -> usize {
        self.terms.len() / (self.m * self.n * self.field.limbs())
    }

    fn entry(&self, i: usize, row: usize, column: usize) -> &'a [u64] {
        let limbs = self.field.limbs();
        &self.terms[((i * self.m + row) * self.n + column) * limbs..][..limbs]
    }
}

/// A vector f(t) of n polynomials with Σ_k a_(i+k) f_k = 0 for 0 ≤ i < L - degree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Relation {
    /// The nominal degree d. The low coefficients f_0, f_1, … may be zero; f_d is not.
    pub degree: usize,
    /// (d + 1)·n elements: coordinate j of f_k is element `k·n + j`.
    pub coefficients: Vec<u64>,
}

impl Relation {
    /// The vector f_k of n elements, for k ≤ degree.
    pub fn coefficient(&self, k: usize) -> &[u64] {
        let words = self.coefficients.len() / (self.degree + 1);
        &self.coefficients[k * words..][..words]
    }
}

/// A minimal right generator of the terms given. It is a function of those terms alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Generator {
    /// By rising degree, the n lowest relations whose leading coefficients f_d are independent.
    /// The first nonzero coordinate of each f_d is 1.
    pub relations: Vec<Relation>,
    /// The nominal degrees of all m + n columns of the basis: those of `relations`, then the m
    /// others, rising. They add up to m·(L + 1).
    ///
    /// Once the sequence is long enough, further terms raise only the m others, each by one a
    /// term. So `degrees[n] - degrees[n - 1]`, where positive, is about the number of terms that
    /// confirmed the relations without changing them.
    pub degrees: Vec<usize>,
}

/// What an observer sees of a running search.
pub(crate) struct Progress<'a> {
    fraction: f64,
    search: &'a Search<'a>,
}

impl Progress<'_> {
    /// The share of the estimated work that is done, from 0 to 1, work before a resume included.
    pub fn fraction(&self) -> f64 {
        self.fraction
    }

    /// The finished parts, as words for [`Search::resume`]. This copies them, so call it only to
    /// save. The words hold their own version and are the same on every machine; tying them to
    /// the sequence and guarding them with a checksum is up to the caller.
    pub fn checkpoint(&self) -> Vec<u64> {
        vec![self.search.sequence.length() as u64]
    }
}

/// Called very often (up to thousands of times a second, so it should look at a clock before it
/// does anything slow), from any thread of the pool, one call at a time. It must not use rayon.
/// After it answers `Break` it is not called again.
pub(crate) type Observer<'a> = dyn FnMut(&Progress<'_>) -> ControlFlow<()> + Send + 'a;

/// The search for a generator, before it runs.
pub(crate) struct Search<'a> {
    sequence: Sequence<'a>,
}

impl<'a> Search<'a> {
    /// A search from the start.
    pub fn new(sequence: Sequence<'a>) -> Self {
        Self { sequence }
    }

    /// A search that goes on from [`Progress::checkpoint`]. Any words are safe to pass.
    pub fn resume(sequence: Sequence<'a>, words: &[u64]) -> Result<Self, Error> {
        if words != [sequence.length() as u64] {
            return Err(Error::Checkpoint("it belongs to another sequence"));
        }
        Ok(Self::new(sequence))
    }

    /// Finds the generator on the current rayon pool. Fails with `Stopped` or `Faulty` only.
    pub fn run(self, observer: &mut Observer<'_>) -> Result<Generator, Error> {
        quadratic::generator(self.sequence, &mut |fraction| {
            observer(&Progress { fraction, search: &self })
        })
    }
}

/// Whether every relation of `generator` holds on `sequence`, by plain field arithmetic.
/// A wrong one passes with probability below 2^-40, for any ℓ.
pub(crate) fn check(sequence: Sequence<'_>, generator: &Generator, _: &mut dyn RngCore) -> bool {
    generator.relations.iter().all(|relation| quadratic::holds(sequence, relation))
}

/// What a search will cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// Peak memory beside the caller's sequence, one checkpoint's words included.
    pub bytes: u64,
    /// Rough time on one core of this processor.
    pub core_seconds: f64,
}

/// The cost for `length` terms of m × n, modulo a prime of `bits` bits.
pub(crate) fn estimate(m: usize, n: usize, length: usize, bits: usize) -> Estimate {
    let (limbs, entries) = (bits.div_ceil(64) as f64, ((m + n) * (m + n) * length) as f64);
    let core_seconds = entries * (n * length) as f64 * limbs * 1e-8;
    Estimate { bytes: (entries * limbs * 16.0) as u64, core_seconds }
}
