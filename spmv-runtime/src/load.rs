//! Choosing where a kernel runs.

use std::{fmt, str::FromStr};

use ptx_templates::{Format, Recipe};

use crate::{
    Error, Matrix,
    cluster::{self, Cluster},
    cpu, cuda,
    engine::Engine,
    error::Result,
};

/// Where products are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// A GPU if there is one that works, else the CPU.
    #[default]
    Auto,
    /// An NVIDIA GPU, or an error: never the CPU.
    Cuda,
    /// The host's cores.
    Cpu,
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [Self::Auto, Self::Cuda, Self::Cpu];
        all.into_iter().find(|backend| backend.to_string() == text).ok_or_else(|| {
            Error::Invalid(format!("there is no back end `{text}`: use auto, cuda or cpu"))
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Cuda => "cuda",
            Self::Cpu => "cpu",
        })
    }
}

impl Backend {
    /// The names of the kernels that can run on this machine, the default first.
    pub fn kernels(self) -> Result<Vec<String>> {
        let on_gpu = || cuda::open(0).map(|_| Format::all().map(|name| name.to_string()).collect());
        match self {
            Self::Cuda => on_gpu(),
            Self::Cpu => Ok(cpu::kernels()),
            Self::Auto => Ok([on_gpu().unwrap_or_default(), cpu::kernels()].concat()),
        }
    }
}

/// How [`Kernel::load_with`](crate::Kernel::load_with) runs a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Where to run.
    pub backend: Backend,
    /// Which GPU, as CUDA counts them.
    pub device: usize,
    /// Threads of the CPU back end. Left open, as many as the current rayon pool has.
    pub threads: Option<usize>,
    /// A CPU kernel by name. With one, [`Backend::Auto`] means the CPU.
    pub cpu_kernel: Option<String>,
    /// Plan and generate anew for this very matrix and card, in place of the kernel's own PTX.
    pub specialise: bool,
    /// About how many products will follow. A long run is worth more preparation.
    pub expected_products: u64,
    /// The ranks that compute in place of this process, each with options of its own.
    #[doc(hidden)]
    pub cluster: Option<Cluster>,
}

/// Starts the back end that `options` ask for, and says why if `auto` passed over the GPU. The plan
/// of `recipe` admits `matrix`.
pub(crate) fn start(
    recipe: &Recipe,
    ptx: &str,
    matrix: &Matrix,
    options: &LoadOptions,
) -> Result<(Box<dyn Engine>, Option<String>)> {
    if let Some(cluster) = &options.cluster {
        return Ok((cluster::start(cluster, recipe, matrix, options)?, None));
    }
    let matrix = &matrix.held()?;
    match place(options, cuda::open)? {
        Place::Card(device) => Ok((cuda::start(device, (recipe, ptx), matrix, options)?, None)),
        Place::Cpu { fallback } => Ok((cpu::start(recipe, matrix, options)?, fallback)),
    }
}

pub(crate) enum Place<D> {
    Card(D),
    /// With the reason, if `auto` passed over the GPU.
    Cpu {
        fallback: Option<String>,
    },
}

/// Where `options` ask to run.
pub(crate) fn place<D>(options: &LoadOptions, open: fn(usize) -> Result<D>) -> Result<Place<D>> {
    match (options.backend, &options.cpu_kernel) {
        (Backend::Cpu, _) | (Backend::Auto, Some(_)) => Ok(Place::Cpu { fallback: None }),
        (Backend::Cuda, Some(name)) => {
            Err(Error::Invalid(format!("the cuda back end cannot run the CPU kernel `{name}`")))
        }
        (backend, None) => match open(options.device) {
            // Whoever names a card other than the first counts on having one.
            Err(error @ Error::NoGpu(_)) if backend == Backend::Auto && options.device == 0 => {
                Ok(Place::Cpu { fallback: Some(error.to_string()) })
            }
            device => device.map(Place::Card),
        },
    }
}
