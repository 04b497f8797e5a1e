//! The groups of flags that several subcommands take.

use std::{fmt::Display, path::PathBuf};

use clap::{Args, ValueHint};
use spmv_runtime::{
    Arithmetic, Backend, Matrix, Output, Reduction, Statistics, Tuning, require_memory,
};

use super::{Console, Result, threads, values};

#[derive(Args)]
#[command(next_help_heading = "General options")]
pub struct GlobalFlags {
    /// Threads on the host [default: one for each core]
    #[arg(long, global = true, value_name = "T", value_parser = values::count::<4096>)]
    threads: Option<usize>,
    /// Print no progress and no notes
    #[arg(long, short, global = true)]
    quiet: bool,
}

impl GlobalFlags {
    /// Starts the threads.
    pub fn start(&self) -> Result<Console> {
        threads::start(self.threads)?;
        Ok(Console::new(self.quiet))
    }
}

const MATRIX_HELP: &str =
    "The matrix: CADO-NFS, Matrix Market or SMS, plain or gzip; - is standard input";

#[derive(Args, Debug)]
pub struct MatrixFlag {
    #[arg(long, value_name = "M", value_hint = ValueHint::FilePath, help = MATRIX_HELP)]
    pub matrix: PathBuf,
}

impl MatrixFlag {
    pub fn open(&self, console: &Console) -> Result<Matrix> {
        let _phase = console.wait("reading the matrix");
        Ok(Matrix::open(&self.matrix)?)
    }

    pub fn stream(&self, console: &Console) -> Result<Matrix> {
        let _phase = console.wait("reading the matrix");
        Ok(Matrix::stream(&self.matrix)?)
    }

    /// The matrix or, if `transpose`, its transpose.
    pub fn open_as(&self, transpose: bool, console: &Console) -> Result<Matrix> {
        let matrix = self.open(console)?;
        if !transpose {
            return Ok(matrix);
        }
        let _phase = console.wait("transposing");
        let Statistics { rows, columns, entries, .. } = matrix.statistics();
        require_memory(5 * entries + 13 * (rows + columns), "the transpose")?;
        Ok(matrix.transpose())
    }
}

/// The row norm to plan for, where no product follows.
#[derive(Args)]
pub struct NormFlags {
    /// Plan for the row norm of this matrix
    #[arg(long, value_name = "M", value_hint = ValueHint::FilePath)]
    matrix: Option<PathBuf>,
    /// Plan for rows whose absolute values add up to at most R [default: 1024, or that of --tuning]
    #[arg(long, value_name = "R", conflicts_with = "matrix")]
    row_norm: Option<u64>,
}

impl NormFlags {
    /// Those of the matrix, which need not fit the memory.
    pub fn statistics(&self, console: &Console) -> Result<Option<Statistics>> {
        let stream = |matrix| Ok(MatrixFlag { matrix }.stream(console)?.statistics());
        self.matrix.clone().map(stream).transpose()
    }

    pub fn row_norm(self, kernel: &KernelFlags, console: &Console) -> Result<u64> {
        let Some(matrix) = self.matrix else {
            let tuned = kernel.tuning.as_ref().map(Tuning::row_norm);
            return Ok(self.row_norm.or(tuned).unwrap_or(Statistics::DEFAULT_ROW_NORM));
        };
        Ok(MatrixFlag { matrix }.open(console)?.statistics().row_norm)
    }
}

#[derive(Args)]
pub struct OutputFlag {
    /// Where the result goes; - is standard output. A file is replaced only by a whole result
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath, default_value = "-")]
    pub output: PathBuf,
}

impl OutputFlag {
    /// Call it before the work, so that a wrong path costs no time.
    pub fn check(&self) -> Result<Output> {
        Ok(Output::new(&self.output)?)
    }

    /// Writes `text` with one final newline.
    pub fn print(&self, text: impl Display) -> Result<()> {
        Ok(self.check()?.write_with(|out| writeln!(out, "{}", text.to_string().trim_end()))?)
    }
}

/// What runs the products. `setup.rs` turns it into the library's options.
#[derive(Args, Clone)]
#[command(next_help_heading = "Kernel options")]
pub struct KernelFlags {
    /// Where to multiply; auto takes a GPU if one works
    #[arg(long, value_name = "B", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = values::backend())]
    pub backend: Backend,
    /// A kernel from `spmv kernels`; with auto it also picks the back end
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Residues or multi-precision
    #[arg(long, value_name = "A", ignore_case = true)]
    #[arg(value_parser = values::one_of::<Arithmetic>(&["rns", "mp"]))]
    pub arithmetic: Option<Arithmetic>,
    /// The number of moduli [default: the fastest sound plan]
    #[arg(long, value_name = "N")]
    pub n: Option<usize>,
    /// The reduction modulo l; tight needs no extra modulus
    #[arg(long, value_name = "R", ignore_case = true)]
    #[arg(value_parser = values::one_of::<Reduction>(&["bernstein", "tight"]))]
    pub reduction: Option<Reduction>,
    /// Which GPU, as CUDA counts them
    #[arg(long, value_name = "D", default_value_t = 0)]
    pub device: usize,
    /// Threads in a GPU block: a multiple of 32, up to 1024
    #[arg(long, value_name = "T")]
    pub block_threads: Option<u32>,
    /// Bytes of a GPU's shared memory for the heaviest columns
    #[arg(long, value_name = "BYTES")]
    pub hot_bytes: Option<u32>,
    /// Take the kernel, its plan and its back end from a file that `spmv tune` wrote
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(value_parser = values::tuning, conflicts_with_all = Tuning::CHOICES)]
    pub tuning: Option<Tuning>,
}
