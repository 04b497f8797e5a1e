//! From flags and a matrix to a kernel, and on to an operator.

use spmv_runtime::{
    Backend, Ell, Format, Kernel, LoadOptions, Matrix, Operator, Options, require_memory,
};

use super::{Console, Failure, KernelFlags, Result};

/// The products to expect where the command stands for a solver's run.
pub const LONG_RUN: u64 = 1_000_000;

impl KernelFlags {
    /// The library's options. A kernel asked for by name runs as that kernel or not at all.
    pub fn options(&self) -> Result<(Options, LoadOptions)> {
        let (mut options, mut load) = (Options::default(), LoadOptions::default());
        (options.n, options.reduction) = (self.n, self.reduction);
        options.arithmetic = self.arithmetic;
        (options.block_threads, options.hot_bytes) = (self.block_threads, self.hot_bytes);
        (load.backend, load.device) = (self.backend, self.device);
        let Some(name) = &self.kernel else { return Ok((options, load)) };

        let on_cpu = Backend::Cpu.kernels()?;
        let cpu_names = format!("this CPU runs {}", on_cpu.join(", "));
        match (name.parse::<Format>(), self.backend) {
            (Ok(_), Backend::Cpu) => {
                return Err(Failure::Input(format!("`{name}` is a GPU kernel; {cpu_names}")));
            }
            (Ok(format), _) => (options.kernel, load.backend) = (format, Backend::Cuda),
            (Err(error), Backend::Cuda) => return Err(error.into()),
            (Err(error), Backend::Auto) if !on_cpu.contains(name) => {
                return Err(Failure::Input(format!("{error}; {cpu_names}")));
            }
            (Err(_), _) => (load.cpu_kernel, load.backend) = (Some(name.clone()), Backend::Cpu),
        }
        Ok((options, load))
    }

    /// A kernel planned for this very matrix, and how to load it for about `products` products of
    /// `width` vectors.
    pub fn prepare(
        &self,
        ell: &Ell,
        matrix: &Matrix,
        width: usize,
        products: u64,
    ) -> Result<(Kernel, LoadOptions)> {
        let (mut options, mut load) = self.options()?;
        (options.vectors, load.expected_products) = (width, products);
        let kernel = Kernel::new(ell, matrix.statistics().row_norm, &options)?;
        // A layout of the matrix, and two copies of the vectors in each of their two forms.
        let (dimension, entries) =
            (matrix.rows().max(matrix.columns()), matrix.statistics().entries);
        let words = 2 * (kernel.plan().n() + ell.limbs()) as u64 * width as u64 + 3;
        let bytes = (8 * words).saturating_mul(dimension as u64).saturating_add(4 * entries);
        require_memory(bytes, &format!("multiplying vectors of {dimension} coordinates"))?;
        Ok((kernel, load))
    }

    /// [`Self::prepare`], then loads the kernel and says where it runs.
    pub fn load(
        &self,
        ell: &Ell,
        matrix: &Matrix,
        width: usize,
        products: u64,
        console: &Console,
    ) -> Result<Operator> {
        let phase = console.wait("laying out the matrix");
        let (kernel, options) = self.prepare(ell, matrix, width, products)?;
        let operator = kernel.load_with(matrix, &options)?;
        drop(phase);
        self.announce(&operator, console);
        Ok(operator)
    }

    /// Says which back end `auto` took, and why.
    pub fn announce(&self, operator: &Operator, console: &Console) {
        if self.backend == Backend::Auto {
            let taken = operator.describe();
            let why = taken.fallback.map(|cause| format!(" ({cause})")).unwrap_or_default();
            let (backend, kernel, device) = (taken.backend, taken.kernel, taken.device);
            console.note(format_args!("back end: {backend}, kernel {kernel} on {device}{why}"));
        }
    }
}
