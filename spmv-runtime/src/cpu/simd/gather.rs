//! The loop over the entries, written once for every kernel.

use super::accumulator::Accumulator;

/// Entries that one turn of the loop takes: of ±1, and of other coefficients.
pub(in crate::cpu) const UNITS_PER_TURN: usize = 4;
pub(in crate::cpu) const MULTIPLES_PER_TURN: usize = 2;
/// Streams hold columns times this. An element of four words is then at eight times that, which an
/// instruction's address can say.
pub(in crate::cpu) const COLUMN_SCALE: u32 = 4;
/// How many entries ahead elements are prefetched. A stream of columns has as many to spare.
pub(in crate::cpu) const LOOKAHEAD: usize = 256;
/// The same for the stream itself, since the processor's own prefetcher stops at every 4 KiB.
const STREAM_LOOKAHEAD: usize = 1280;

/// The turns that a row takes in each of its three groups of entries, in the order of the streams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::cpu) struct Shape {
    pub multiples: u32,
    pub plus: u32,
    pub minus: u32,
    /// The sum of the multiples' coefficients.
    pub total: i32,
}

impl Shape {
    pub fn coefficients(self) -> usize {
        self.multiples as usize * MULTIPLES_PER_TURN
    }

    pub fn columns(self) -> usize {
        self.coefficients() + (self.plus as usize + self.minus as usize) * UNITS_PER_TURN
    }
}

/// Rows to sum, over some of the words of the elements.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub shapes: &'a [Shape],
    pub columns: *const u32,
    pub coefficients: *const i32,
    /// Column j starts at `source + j * stride`, and the sums of row i at `low + i * stride` and
    /// `high + i * stride`.
    pub source: *const u64,
    pub low: *mut u64,
    pub high: *mut u64,
    pub stride: usize,
    pub prefetch: bool,
}

/// Sums `COUNT` registers' worth of words.
///
/// # Safety
/// The processor has `A`'s registers. The streams hold what the shapes say, and [`LOOKAHEAD`] more
/// columns. That many words can be read at each column, and written for each row.
#[inline(always)]
pub(super) unsafe fn gather<A: Accumulator, const COUNT: usize>(job: &Job) {
    // SAFETY: the job is the caller's.
    unsafe {
        // With a constant stride, an address takes no multiplication.
        if job.stride == COUNT * A::WORDS {
            sum_rows::<A, COUNT>(&Job { stride: COUNT * A::WORDS, ..*job });
        } else {
            sum_rows::<A, COUNT>(job);
        }
    }
}

#[inline(always)]
unsafe fn sum_rows<A: Accumulator, const COUNT: usize>(job: &Job) {
    let Job { shapes, mut columns, mut coefficients, mut low, mut high, stride, .. } = *job;
    let job = *job;
    // SAFETY: every access is one that the caller vouches for.
    unsafe {
        for shape in shapes {
            let mut sums = [A::zero(); COUNT];
            for _ in 0..shape.multiples {
                let [x, y] = elements::<MULTIPLES_PER_TURN>(&job, &mut columns, COUNT * A::WORDS);
                let (a, b) = (*coefficients, *coefficients.add(1));
                coefficients = coefficients.add(MULTIPLES_PER_TURN);
                for (index, sum) in sums.iter_mut().enumerate() {
                    let at = index * A::WORDS;
                    *sum = sum.plus(A::multiple(x.add(at), a).plus(A::multiple(y.add(at), b)));
                }
            }
            for sum in &mut sums {
                *sum = sum.settle(shape.total.into());
            }
            for _ in 0..shape.plus {
                let four = elements(&job, &mut columns, COUNT * A::WORDS);
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.plus(units(four, index * A::WORDS));
                }
            }
            for _ in 0..shape.minus {
                let four = elements(&job, &mut columns, COUNT * A::WORDS);
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.minus(units(four, index * A::WORDS));
                }
            }
            for (index, sum) in sums.iter().enumerate() {
                sum.store(low.add(index * A::WORDS), high.add(index * A::WORDS));
            }
            (low, high) = (low.wrapping_add(stride), high.wrapping_add(stride));
        }
    }
}

#[inline(always)]
unsafe fn units<A: Accumulator>([w, x, y, z]: [*const u64; UNITS_PER_TURN], at: usize) -> A {
    // SAFETY: as for `gather`.
    unsafe {
        let first = A::unit(w.add(at)).plus(A::unit(x.add(at)));
        first.plus(A::unit(y.add(at)).plus(A::unit(z.add(at))))
    }
}

/// Takes the next `N` columns off the stream, and prefetches `words` words of later ones.
#[inline(always)]
unsafe fn elements<const N: usize>(
    job: &Job,
    columns: &mut *const u32,
    words: usize,
) -> [*const u64; N] {
    let mut elements = [job.source; N];
    // SAFETY: as for `gather`.
    unsafe {
        let offset =
            |index| *columns.add(index) as usize * (8 / COLUMN_SCALE as usize * job.stride);
        prefetch(columns.wrapping_add(STREAM_LOOKAHEAD));
        if job.prefetch {
            for index in LOOKAHEAD..LOOKAHEAD + N {
                let later = job.source.wrapping_byte_add(offset(index));
                for line in 0..words.div_ceil(8) {
                    prefetch(later.wrapping_add(8 * line));
                }
            }
        }
        for (index, element) in elements.iter_mut().enumerate() {
            *element = element.byte_add(offset(index));
        }
        *columns = columns.add(N);
    }
    elements
}

/// Asks for every line of `words`.
#[inline]
pub(in crate::cpu) fn prefetch_all(words: &[u64]) {
    words.iter().step_by(8).for_each(|word| prefetch(word));
}

/// Into the second-level cache, which can wait for more lines at once than the first.
#[inline(always)]
fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}
