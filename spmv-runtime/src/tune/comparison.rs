//! The fixed comparisons: the paper's tables, and RNS against multi-precision.

use num_bigint::BigUint;
use ptx_templates::{Arithmetic, Format, Improvements, Options, Reduction};

use super::Candidate;
use crate::{Backend, Ell, Error, cpu, error::Result};

/// A row of a table.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The table's name.
    pub table: &'static str,
    /// What to time.
    pub candidate: Candidate,
    /// The time in the paper, on its matrix and its GTX 680 or Core i5-4570.
    pub paper_ms: Option<f64>,
}

/// A kernel, its arithmetic, and its time in the paper.
type Published = (&'static str, Arithmetic, f64);

/// The tables of the paper's sections 6 and 7, with its times.
const GPU_TABLES: [(&str, &[Published]); 5] = {
    use Arithmetic::{Mp, Rns};
    const PLAIN: Published = ("csr-vector", Rns, 41.4);
    [
        ("schemes", &[("csr-vector-sequential", Rns, 141.1), PLAIN]),
        ("formats", &[("coo", Rns, 88.9), ("csr-scalar", Rns, 72.3), PLAIN, ("ell-r", Rns, 45.5)]),
        (
            "slices",
            &[PLAIN, ("slcoo-2", Rns, 46.9), ("slcoo-4", Rns, 58.6), ("slcoo-8", Rns, 89.9)],
        ),
        ("arithmetics", &[("csr-vector", Mp, 46.6), PLAIN]),
        (
            "improvements",
            &[
                PLAIN,
                ("csr-vector+cache", Rns, 32.0),
                ("csr-vector+cache+grouped", Rns, 30.5),
                ("csr-vector+cache+grouped+compressed", Rns, 27.6),
                ("csr-vector+cache+grouped+compressed+rows", Rns, 27.4),
                ("csr-vector-optimised", Rns, 27.1),
            ],
        ),
    ]
};

/// The paper's CPU table, whose MMX takes one residue at a time. It has no multi-precision.
const CPU_TIMES: [(&str, f64); 6] = [
    ("scalar", 306.0),
    ("scalar-f64", 351.0),
    ("sse2", 154.0),
    ("sse2-f64", 176.0),
    ("avx2", 117.0),
    ("avx2-f64", 135.0),
];

/// Every row to compare on `backend`, for the number of vectors in `given`.
///
/// On a GPU, the paper's rows take the paper's basis, with its extra modulus, unless `given` has an
/// `n` or a reduction. On a CPU, those hold for all rows in RNS.
pub fn tables(backend: Backend, given: &Options) -> Vec<Entry> {
    let mut given = Candidate { options: *given, cpu_kernel: None };
    if backend == Backend::Cpu {
        return cpu_tables(&given);
    }
    let default = given.with(|options| (options.n, options.reduction) = (None, None));
    if given == default {
        given.options.reduction = Some(Reduction::Bernstein);
    }
    let [rns, mp] = arithmetics(&given);
    let mut entries = Vec::new();
    for (table, rows) in GPU_TABLES {
        entries.extend(rows.iter().map(|&(name, arithmetic, ms)| {
            let kernel = name.parse().expect("the tables name kernels that exist");
            let base = if arithmetic == Arithmetic::Mp { &mp } else { &rns };
            let candidate = base.with(|options| options.kernel = kernel);
            Entry { table, candidate, paper_ms: Some(ms) }
        }));
    }
    // From the paper's best kernel to the default, one change at a time.
    let optimised = Format::CsrVector(Improvements::ALL);
    let beyond = [
        default.with(|options| options.kernel = optimised),
        default.with(|options| options.hot_bytes = Some(0)),
        default,
        rns,
        mp,
    ];
    let beyond =
        beyond.map(|candidate| Entry { table: "beyond the paper", candidate, paper_ms: None });
    entries.extend(beyond);
    entries
}

fn cpu_tables(given: &Candidate) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (table, base) in ["rns", "multi-precision"].into_iter().zip(arithmetics(given)) {
        entries.extend(cpu::kernels().into_iter().map(|name| {
            let in_paper = CPU_TIMES.iter().find(|row| row.0 == name && table == "rns");
            let candidate = Candidate { cpu_kernel: Some(name), ..base.clone() };
            Entry { table, candidate, paper_ms: in_paper.map(|row| row.1) }
        }));
    }
    entries
}

/// `given` in RNS, and in multi-precision with that arithmetic's own plan.
pub fn arithmetics(given: &Candidate) -> [Candidate; 2] {
    let mp = |options: &mut Options| {
        (options.arithmetic, options.reduction, options.n) = (Some(Arithmetic::Mp), None, None);
    };
    [given.with(|options| options.arithmetic = Some(Arithmetic::Rns)), given.with(mp)]
}

/// The largest prime of `bits` bits, which needs the most room of all primes of that size.
pub fn prime_of_size(bits: u64) -> Result<Ell> {
    if !(2..=Ell::MAX_BITS).contains(&bits) {
        return Err(Error::Invalid(format!("l has 2 to {} bits, not {bits}", Ell::MAX_BITS)));
    }
    let power = BigUint::from(1u8) << bits;
    let prime = (1u32..).step_by(2).find_map(|gap| Ell::new(&power - gap).ok());
    Ok(prime.expect("there is a prime between a number and its double"))
}
