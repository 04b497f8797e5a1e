//! The candidates around a given one, along each axis. Some may not exist for the matrix at hand.

use ptx_templates::{Arithmetic, Format, Improvements, Plan, Reduction};

use super::{Candidate, candidate::Problem};
use crate::{Backend, cpu};

/// Shared memory for hot columns, in KiB. A card that has less gives what it can.
const HOT_KIB: [u32; 6] = [0, 48, 96, 128, 160, 192];
const SLICED_THREADS: [u32; 5] = [896, 1024, 768, 512, 256];
const OTHER_THREADS: [u32; 5] = [256, 128, 512, 64, 1024];
/// One of each kind, the likeliest winner first.
const FORMATS: [Format; 7] = [
    Format::Sliced,
    Format::CsrVector(Improvements::ALL),
    Format::EllR,
    Format::Slcoo(2),
    Format::CsrScalar,
    Format::Coo,
    Format::CsrVectorSequential,
];

pub(super) struct Space {
    pub problem: Problem,
    /// What the user chose stays as it is. The rest of it is the untuned default.
    pub given: Candidate,
    pub kernel_is_given: bool,
}

/// Whether two resolved candidates have the same arithmetic and kind of kernel.
pub(super) fn same_family(a: &Candidate, b: &Candidate) -> bool {
    same_kind(a.options.kernel, b.options.kernel)
        && (&a.cpu_kernel, a.options.arithmetic) == (&b.cpu_kernel, b.options.arithmetic)
}

fn same_kind(a: Format, b: Format) -> bool {
    std::mem::discriminant(&a) == std::mem::discriminant(&b)
}

impl Space {
    /// One kernel of each kind, with its own defaults.
    pub fn kernels(&self, arithmetic: Arithmetic) -> Vec<Candidate> {
        let base = self.given.with(|options| options.arithmetic = Some(arithmetic));
        if self.kernel_is_given {
            vec![base]
        } else if self.problem.backend == Backend::Cpu {
            let named = |name| Candidate { cpu_kernel: Some(name), ..base.clone() };
            cpu::kernels().into_iter().map(named).collect()
        } else {
            FORMATS.map(|format| base.with(|options| options.kernel = format)).into()
        }
    }

    /// The arithmetics that what was given leaves open.
    pub fn arithmetics(&self) -> Vec<Arithmetic> {
        match (self.given.options.arithmetic, self.given.options.reduction) {
            (Some(arithmetic), _) => vec![arithmetic],
            (None, Some(_)) => vec![Arithmetic::Rns],
            (None, None) => vec![Arithmetic::Rns, Arithmetic::Mp],
        }
    }

    /// Each reduction with the least `n`, and with one more, which reduces less often.
    pub fn plans(&self, around: &Candidate, arithmetic: Arithmetic) -> Vec<Candidate> {
        let reductions = match (arithmetic, self.given.options.reduction) {
            (Arithmetic::Rns, None) => vec![Some(Reduction::Tight), Some(Reduction::Bernstein)],
            (_, given) => vec![given],
        };
        let mut plans = Vec::new();
        for reduction in reductions {
            let least = around.with(|options| {
                (options.arithmetic, options.reduction) = (Some(arithmetic), reduction);
                options.n = self.given.options.n;
            });
            let plan = Plan::new(&self.problem.ell, self.problem.row_norm, &least.options);
            let roomier = plan.ok().filter(|_| least.options.n.is_none()).map(|plan| plan.n() + 1);
            let roomier = roomier.map(|n| least.with(|options| options.n = Some(n)));
            plans.extend([least].into_iter().chain(roomier));
        }
        plans
    }

    /// Rising amounts of shared memory for hot columns.
    pub fn hot_columns(&self, around: &Candidate) -> Vec<Candidate> {
        if !self.is_sliced(around) || self.given.options.hot_bytes.is_some() {
            return Vec::new();
        }
        HOT_KIB.map(|kib| around.with(|options| options.hot_bytes = Some(kib << 10))).into()
    }

    /// Other sizes of a block.
    pub fn blocks(&self, around: &Candidate) -> Vec<Candidate> {
        let (Some(now), None) = (around.options.block_threads, self.given.options.block_threads)
        else {
            return Vec::new();
        };
        let sizes: &[u32] = if self.is_sliced(around) { &SLICED_THREADS } else { &OTHER_THREADS };
        let sized = |&threads: &u32| {
            let mut sized = around.with(|options| options.block_threads = Some(threads));
            // Smaller blocks must share the multiprocessor's memory, or fewer threads are resident.
            if self.given.options.hot_bytes.is_none() {
                let sharing = (now / threads).max(1);
                sized.options.hot_bytes = around.options.hot_bytes.map(|bytes| bytes / sharing);
            }
            sized
        };
        sizes.iter().map(sized).collect()
    }

    /// The other kernels of the same kind: sizes of a slice, or improvements of `csr-vector`.
    pub fn relatives(&self, around: &Candidate) -> Vec<Candidate> {
        let related = |&format: &Format| same_kind(format, around.options.kernel);
        let formats = Format::all().filter(related).filter(|_| !self.kernel_is_given);
        formats.map(|format| around.with(|options| options.kernel = format)).collect()
    }

    fn is_sliced(&self, candidate: &Candidate) -> bool {
        self.problem.backend == Backend::Cuda && candidate.options.kernel == Format::Sliced
    }
}
