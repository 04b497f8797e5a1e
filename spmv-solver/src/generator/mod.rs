//! The linear generator of block Wiedemann.
//!
//! For a [`Sequence`] of m × n matrices a_0 … a_(L-1), a *relation* of nominal degree d is a
//! vector f(t) = f_0 + … + f_d t^d of n polynomials with Σ_k a_(i+k) f_k = 0 for 0 ≤ i < L - d.
//! With a(t) = Σ a_i t^i and u the reverse of f, that is a·u + v ≡ 0 (mod t^L) for some v of
//! degree below d. So the least relations are columns of a minimal approximant basis of
//! `[a | I]` at order L, for the shift (0, …, 0, 1, …, 1).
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

mod base;
mod check;
mod checkpoint;
mod estimate;
mod extension;
mod fault;
mod fingerprint;
mod progress;
mod relations;
mod search;
#[cfg(test)]
mod tests;

use crate::field::Field;

#[cfg(test)]
pub(crate) use fault::Fault;
pub(crate) use {check::check, estimate::estimate, progress::Progress, search::Search};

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
