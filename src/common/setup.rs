//! From flags and a matrix to a kernel, and on to an operator.

use spmv_runtime::{
    Arch, Backend, Ell, Error, Format, Kernel, LoadOptions, Matrix, Operator, Options, PlanError,
    Tuning, require_memory, selftest::missing_cpu_kernels,
};

use super::{Console, Failure, KernelFlags, Result};

/// The products to expect where the command stands for a solver's run.
pub const LONG_RUN: u64 = 1_000_000;

impl KernelFlags {
    /// The library's options. A kernel asked for by name runs as that kernel or not at all.
    ///
    /// Of a tuning they have only the back end: [`Self::options_for`] has the rest.
    pub fn options(&self) -> Result<(Options, LoadOptions)> {
        let (mut options, mut load) = (Options::default(), LoadOptions::default());
        (options.n, options.reduction) = (self.n, self.reduction);
        (options.arithmetic, options.arch) = (self.arithmetic, Arch::NEWEST);
        (options.block_threads, options.hot_bytes) = (self.block_threads, self.hot_bytes);
        (load.backend, load.device) = (self.backend, self.device);
        if let Some(tuning) = &self.tuning {
            load.cpu_kernel = tuning.cpu_kernel().map(String::from);
            load.backend = if load.cpu_kernel.is_some() { Backend::Cpu } else { Backend::Cuda };
            if ![Backend::Auto, load.backend].contains(&self.backend) {
                let (tuned, asked, device) = (load.backend, self.backend, tuning.device());
                return Err(Failure::Input(format!(
                    "the tuning is for the {tuned} back end ({device}): run `spmv tune --backend \
                     {asked}`"
                )));
            }
        }
        let Some(name) = &self.kernel else { return Ok((options, load)) };

        let on_cpu = Backend::Cpu.kernels()?;
        let cpu_names = format!("this CPU runs {}", on_cpu.join(", "));
        match (name.parse::<Format>(), self.backend) {
            (Ok(_), Backend::Cpu) => {
                return Err(Failure::Input(format!("`{name}` is a GPU kernel; {cpu_names}")));
            }
            (Ok(format), _) => (options.kernel, load.backend) = (format, Backend::Cuda),
            (Err(error), Backend::Cuda) => return Err(error.into()),
            (Err(_), _) if missing_cpu_kernels().contains(name) => {
                let cause = format!("this processor lacks the instructions of the kernel `{name}`");
                return Err(Failure::Input(format!("{cause}: use {}", on_cpu.join(", "))));
            }
            (Err(error), Backend::Auto) if !on_cpu.contains(name) => {
                return Err(Failure::Input(format!("{error}; {cpu_names}")));
            }
            (Err(_), _) => (load.cpu_kernel, load.backend) = (Some(name.clone()), Backend::Cpu),
        }
        Ok((options, load))
    }

    /// [`Self::options`] for `width` vectors modulo `ell`, with all that a tuning chooses.
    pub fn options_for(&self, ell: &Ell, width: usize) -> Result<(Options, LoadOptions)> {
        let (mut options, load) = self.options()?;
        options.vectors = width;
        self.tuning.iter().try_for_each(|tuning| tuning.apply(ell, &mut options))?;
        Ok((options, load))
    }

    /// The number of vectors that was asked for, or else tuned for.
    pub fn width(&self, asked: Option<usize>) -> usize {
        asked.or(self.tuning.as_ref().map(Tuning::vectors)).unwrap_or(1)
    }

    /// The kernel for `options`. A tuned `n` gives way to a row norm that needs a larger one.
    pub fn generate(&self, ell: &Ell, row_norm: u64, mut options: Options) -> Result<Kernel> {
        let kernel = Kernel::new(ell, row_norm, &options);
        if let (Err(Error::Plan(PlanError::TooFewModuli { .. })), Some(_)) = (&kernel, &self.tuning)
        {
            options.n = None;
            return Ok(Kernel::new(ell, row_norm, &options)?);
        }
        Ok(kernel?)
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
        let (options, mut load) = self.options_for(ell, width)?;
        load.expected_products = products;
        let kernel = self.generate(ell, matrix.statistics().row_norm, options)?;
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

    /// Says which back end `auto` took and why, and if a tuning comes from another device.
    pub fn announce(&self, operator: &Operator, console: &Console) {
        let tuned_on = self.tuning.as_ref().map(Tuning::device);
        if let Some(device) = tuned_on.filter(|&device| device != operator.describe().device) {
            console.note(format_args!("the tuning was made on another device: {device}"));
        }
        if self.backend == Backend::Auto {
            let taken = operator.describe();
            let why = taken.fallback.map(|cause| format!(" ({cause})")).unwrap_or_default();
            let (backend, kernel, device) = (taken.backend, taken.kernel, taken.device);
            console.note(format_args!("back end: {backend}, kernel {kernel} on {device}{why}"));
        }
    }
}
