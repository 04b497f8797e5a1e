//! Which kernels are tried with which primes.

use std::fmt;

use ptx_templates::{Arch, Arithmetic, Ell, Format, Options, Reduction, Statistics};

use crate::{Backend, Kernel, LoadOptions, cpu, error::Result};

/// Primes of 2, 64, 100, 127, 217, 256, 512, 1000 and 1024 bits.
pub const ELLS: [&str; 9] = [
    "3",
    "2^64-59",
    "2^100-15",
    "2^127-1",
    "109378681671075297195692480234213908123642560192251038455204252439",
    "2^255+95",
    "2^512-569",
    "2^999+1239",
    "2^1024-105",
];

/// Sizes of a synthetic matrix, for the largest cards.
const ROWS_THAT_FILL_TILES: usize = 100_000;
pub const ROWS_BEYOND_L2: usize = 1 << 20;

/// RNS with each reduction, and multi-precision.
pub fn arithmetics() -> [Options; 3] {
    let mut all = [Options::default(); 3];
    all[0].reduction = Some(Reduction::Tight);
    all[1].reduction = Some(Reduction::Bernstein);
    all[2].arithmetic = Some(Arithmetic::Mp);
    all
}

/// One kernel with one prime, arithmetic and width.
#[derive(Clone, Debug)]
pub struct Trial {
    /// As `--kernel` names it.
    pub name: String,
    pub ell: Ell,
    pub options: Options,
    pub load: LoadOptions,
    /// The rows of a further matrix, for paths that only a real card's sizes reach.
    pub large_rows: Option<usize>,
}

impl Trial {
    pub fn kernel(&self) -> Result<Kernel> {
        Kernel::new(&self.ell, Statistics::DEFAULT_ROW_NORM, &self.options)
    }

    /// Runs it on this machine's hardware.
    pub fn run(&self) -> Result<()> {
        let kernel = self.kernel()?;
        let load = |kernel: &Kernel, matrix: &_| kernel.load_with(matrix, &self.load);
        super::check(&kernel, &load)?;
        self.large_rows.map_or(Ok(()), |rows| super::check_large(&kernel, &load, rows))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arithmetic =
            self.options.reduction.map_or("mp".into(), |reduction| reduction.to_string());
        let (bits, vectors) = (self.ell.bits(), self.options.vectors);
        write!(f, "{}, {arithmetic}, l of {bits} bits, {vectors} at a time", self.name)
    }
}

/// The kernels of one back end, each with every arithmetic, and with one in every `sparsity` of the
/// primes. The default kernel gets all primes. Widths take turns, and so do the card's own target
/// and the default one.
pub fn trials(backend: Backend, sparsity: usize) -> Result<Vec<Trial>> {
    const WIDTHS: [usize; 7] = [1, 4, 1, 2, 1, 8, 3];
    let names = match backend {
        Backend::Cuda => Format::all().map(|format| format.to_string()).collect(),
        _ => cpu::kernels(),
    };
    let ells =
        ELLS.map(str::parse::<Ell>).into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    let mut trials = Vec::new();
    for (kernel, name) in names.into_iter().enumerate() {
        for (arithmetic, mut options) in arithmetics().into_iter().enumerate() {
            let mut load = LoadOptions { backend, ..LoadOptions::default() };
            match backend {
                Backend::Cuda => options.kernel = name.parse()?,
                _ => (load.cpu_kernel, load.expected_products) = (Some(name.clone()), u64::MAX),
            }
            for (prime, ell) in ells.iter().enumerate() {
                if kernel == 0 || (kernel + arithmetic + prime) % sparsity == 0 {
                    options.vectors = WIDTHS[(kernel + 3 * arithmetic + prime) % WIDTHS.len()];
                    if backend == Backend::Cuda {
                        options.arch = [Arch::NEWEST, Arch::default()][(arithmetic + prime) % 2];
                    }
                    let (name, ell, load) = (name.clone(), ell.clone(), load.clone());
                    let large =
                        backend == Backend::Cuda && (kernel, arithmetic, prime) == (0, 0, 4);
                    let large_rows = large.then_some(ROWS_THAT_FILL_TILES);
                    trials.push(Trial { name, ell, options, load, large_rows });
                }
            }
        }
    }
    Ok(trials)
}

/// The CPU kernels that this processor cannot run.
pub fn missing_cpu_kernels() -> Vec<String> {
    cpu::all_kernels().into_iter().filter_map(|(name, runs)| (!runs).then_some(name)).collect()
}
