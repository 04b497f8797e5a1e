//! The flags that state a linear system.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use spmv_runtime::{Ell, Matrix, Vectors};
use spmv_solver::Problem;

use super::{Console, Failure, MatrixFlag, Result, values};

#[derive(Args, Debug)]
pub struct ProblemFlags {
    #[arg(long, value_name = "L", value_parser = values::ell, help = values::ELL_HELP)]
    #[arg(required_unless_present = "sm")]
    ell: Option<Ell>,
    #[command(flatten)]
    matrix: MatrixFlag,
    /// Schirokauer maps S, as CADO-NFS writes them: [A | S] x = 0. The file names l
    #[arg(long, value_name = "S", value_hint = ValueHint::FilePath)]
    sm: Option<PathBuf>,
    /// Right-hand sides b, as a vector file: A x = b
    #[arg(long, value_name = "B", value_hint = ValueHint::FilePath, conflicts_with = "sm")]
    rhs: Option<PathBuf>,
    /// Put x on the left: x A = 0, or x A = b
    #[arg(long)]
    left: bool,
}

/// A system that has been read.
pub struct Statement {
    pub ell: Ell,
    pub matrix: Matrix,
    pub problem: Problem,
}

impl ProblemFlags {
    /// Reads the files. `other` is one that the caller will read next.
    pub fn open(&self, other: Option<&Path>, console: &Console) -> Result<Statement> {
        self.read(other, false, console)
    }

    /// The same, but leaves the matrix in its file where the solver can work that way.
    pub fn stream(&self, console: &Console) -> Result<Statement> {
        self.read(None, !self.left, console)
    }

    fn read(&self, other: Option<&Path>, stream: bool, console: &Console) -> Result<Statement> {
        let paths = [Some(&*self.matrix.matrix), self.sm.as_deref(), self.rhs.as_deref(), other];
        if paths.into_iter().filter(|&path| path == Some(Path::new("-"))).count() > 1 {
            return Err(Failure::Input("only one file can be standard input".into()));
        }
        let matrix = if stream { self.matrix.stream(console) } else { self.matrix.open(console) }?;
        let (ell, problem) = match (&self.ell, &self.sm, &self.rhs) {
            (ell, Some(path), _) => {
                let maps = Vectors::open_maps(path, ell.as_ref(), matrix.rows())?;
                (maps.ell().clone(), Problem::with_maps(&matrix, maps))
            }
            (Some(ell), _, Some(path)) => {
                let equations = if self.left { matrix.columns() } else { matrix.rows() };
                let sides = Vectors::open(path, ell, equations)?;
                (ell.clone(), Problem::with_right_hand_sides(&matrix, sides))
            }
            (Some(ell), ..) => (ell.clone(), Problem::kernel(&matrix)),
            (None, ..) => return Err(Failure::Input("give --ell or --sm".into())),
        };
        Ok(Statement { ell, matrix, problem: if self.left { problem.left() } else { problem } })
    }
}
