//! What the tuner found fastest, and the file that carries it to the commands and the macro.

use serde::{Deserialize, Serialize};

use crate::{Arithmetic, Ell, Error, Format, Options, Plan, Reduction, versioned};

/// The fastest kernel for one matrix, device, size of `l` and number of vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    device: String,
    ell_bits: u64,
    row_norm: u64,
    vectors: usize,
    kernel: Format,
    // These may be null but not missing, so that a misspelt key is an error.
    #[serde(deserialize_with = "Option::deserialize")]
    cpu_kernel: Option<String>,
    #[serde(deserialize_with = "Option::deserialize")]
    arithmetic: Option<Arithmetic>,
    #[serde(deserialize_with = "Option::deserialize")]
    reduction: Option<Reduction>,
    #[serde(deserialize_with = "Option::deserialize")]
    n: Option<usize>,
    #[serde(deserialize_with = "Option::deserialize")]
    block_threads: Option<u32>,
    #[serde(deserialize_with = "Option::deserialize")]
    hot_bytes: Option<u32>,
    ms_per_product: f64,
}

impl Tuning {
    /// The options that a tuning sets, as the macro names them.
    #[doc(hidden)]
    pub const CHOICES: [&str; 6] =
        ["kernel", "arithmetic", "reduction", "n", "block_threads", "hot_bytes"];
    const VERSION: u64 = 1;

    #[doc(hidden)]
    pub fn new(
        device: &str,
        plan: &Plan,
        (options, cpu_kernel): (&Options, Option<&str>),
        ms_per_product: f64,
    ) -> Self {
        Self {
            device: device.into(),
            ell_bits: plan.ell().bits(),
            row_norm: plan.row_norm(),
            vectors: options.vectors,
            kernel: options.kernel,
            cpu_kernel: cpu_kernel.map(String::from),
            arithmetic: options.arithmetic,
            reduction: options.reduction,
            n: options.n,
            block_threads: options.block_threads,
            hot_bytes: options.hot_bytes,
            ms_per_product,
        }
    }

    /// The tuning file, as `spmv tune` writes it.
    pub fn to_json(&self) -> String {
        versioned::write(Self::VERSION, self)
    }

    /// Reads a tuning file of this or an earlier release.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        versioned::read(text, Self::VERSION, "a tuning file from `spmv tune`")
    }

    /// The card or processor that it was tuned on.
    pub fn device(&self) -> &str {
        &self.device
    }

    /// The number of vectors that it was tuned for.
    pub fn vectors(&self) -> usize {
        self.vectors
    }

    /// The row norm of the matrix that it was tuned on.
    pub fn row_norm(&self) -> u64 {
        self.row_norm
    }

    /// The CPU kernel that won, if it was tuned on a CPU.
    pub fn cpu_kernel(&self) -> Option<&str> {
        self.cpu_kernel.as_deref()
    }

    /// Sets the kernel, the arithmetic and its plan in `options`. The launch shape is set too if
    /// `options` has the number of vectors that it was tuned for.
    ///
    /// `ell` must have the size that was tuned for.
    pub fn apply(&self, ell: &Ell, options: &mut Options) -> Result<(), Error> {
        if ell.bits() != self.ell_bits {
            return Err(Error::File(format!(
                "the tuning is for an l of {} bits, not {}: run `spmv tune` with this l",
                self.ell_bits,
                ell.bits()
            )));
        }
        (options.kernel, options.arithmetic) = (self.kernel, self.arithmetic);
        (options.reduction, options.n) = (self.reduction, self.n);
        if options.vectors == self.vectors {
            (options.block_threads, options.hot_bytes) = (self.block_threads, self.hot_bytes);
        }
        Ok(())
    }
}
