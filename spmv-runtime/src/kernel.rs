//! A generated kernel, before it meets a matrix.

use std::{collections::BTreeSet, fmt, sync::Mutex};

use ptx_templates::{Ell, Options, Plan, Recipe};

use crate::{Error, LoadOptions, Matrix, Operator, error::Result};

/// A plan, its options and the PTX of the plain product.
///
/// `spmv_kernel!` makes one at compile time and [`Kernel::new`] at run time, with the same bytes.
/// Whatever else an operator needs, such as other block widths and the transpose, it generates from
/// the same `l` and options.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kernel {
    recipe: &'static str,
    ptx: &'static str,
}

/// Keeps one copy of each distinct text for the life of the process, as the macro's texts are kept.
fn intern(text: String) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    texts.get(text.as_str()).copied().unwrap_or_else(|| {
        let text = text.leak();
        texts.insert(text);
        text
    })
}

impl Kernel {
    /// Plans and generates a kernel for matrices of row norm up to `row_norm`.
    pub fn new(ell: &Ell, row_norm: u64, options: &Options) -> Result<Self> {
        let recipe = Recipe { ell: ell.clone(), row_norm, options: *options };
        let ptx = recipe.ptx()?;
        Ok(Self { recipe: intern(recipe.encode()), ptx: intern(ptx) })
    }

    /// What the macro expands to. Not for other use.
    #[doc(hidden)]
    pub const fn __from_macro(recipe: &'static str, ptx: &'static str) -> Self {
        Self { recipe, ptx }
    }

    /// The PTX, with every constant baked in.
    pub const fn ptx(&self) -> &'static str {
        self.ptx
    }

    /// The prime.
    pub fn ell(&self) -> Ell {
        self.recipe().ell
    }

    /// The options that it was asked for with.
    pub fn options(&self) -> Options {
        self.recipe().options
    }

    /// The plan of the PTX.
    pub fn plan(&self) -> Plan {
        self.recipe().plan().expect("the recipe was planned when the kernel was made")
    }

    /// A kernel with the same `l` and options that admits `matrix`: this one if it does, else one
    /// planned for the matrix, with more moduli if need be.
    pub fn adapted_to(&self, matrix: &Matrix) -> Result<Self> {
        let (row_norm, mut options) = (matrix.statistics().row_norm, self.options());
        if row_norm <= self.plan().admitted_row_norm() {
            return Ok(*self);
        }
        match Self::new(&self.ell(), row_norm, &options) {
            Err(Error::Plan(ptx_templates::Error::TooFewModuli { .. })) => {
                options.n = None;
                Self::new(&self.ell(), row_norm, &options)
            }
            result => result,
        }
    }

    /// Checks `matrix` against the plan, lays it out and loads the kernel: on the GPU when there is
    /// one, else on the CPU.
    pub fn load(&self, matrix: &Matrix) -> Result<Operator> {
        self.load_with(matrix, &LoadOptions::default())
    }

    /// [`Self::load`] with a choice of back end.
    pub fn load_with(&self, matrix: &Matrix, options: &LoadOptions) -> Result<Operator> {
        let (row_norm, admitted) = (matrix.statistics().row_norm, self.plan().admitted_row_norm());
        if options.specialise {
            let kernel = Self::new(&self.ell(), row_norm, &self.options())?;
            return Operator::new(kernel, matrix, options);
        }
        if row_norm > admitted {
            let needed = self.adapted_to(matrix)?.plan().n();
            let with = match self.options().n {
                Some(n) if n < needed => format!(" and `n = {needed}`"),
                _ => String::new(),
            };
            return Err(Error::NotAdmitted(format!(
                "the matrix has a row norm of {row_norm}, but the kernel's plan admits at most \
                 {admitted}: build it with `row_norm = {row_norm}`{with}"
            )));
        }
        Operator::new(*self, matrix, options)
    }

    pub(crate) fn recipe(&self) -> Recipe {
        Recipe::decode(self.recipe)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Recipe { ell, row_norm, options } = self.recipe();
        let mut out = f.debug_struct("Kernel");
        out.field("ell", &ell).field("row_norm", &row_norm).field("options", &options).finish()
    }
}
