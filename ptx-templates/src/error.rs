//! What can be wrong with a request for a plan or a kernel.

/// A request that cannot be met. Each message says what would work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The modulus is malformed, composite or too large.
    #[error("{0}")]
    Ell(String),
    /// The requested `n` cannot hold one product.
    #[error(
        "n = {n} is too small for an l of {ell_bits} bits and a row norm of {row_norm}{with}: \
         the smallest that works is n = {smallest}"
    )]
    #[non_exhaustive]
    TooFewModuli {
        /// The `n` that was asked for.
        n: usize,
        /// The least `n` that is sound with the same options.
        smallest: usize,
        /// The size of `l`.
        ell_bits: u64,
        /// The row norm planned for.
        row_norm: u64,
        /// The option that forces the larger `n`, as a phrase, or nothing.
        with: &'static str,
    },
    /// An option has a value that does not exist, or that does not go with the others.
    #[error("{message}")]
    #[non_exhaustive]
    Option {
        /// The option, as the macro names it.
        name: &'static str,
        /// The cause, and what would work.
        message: String,
    },
    /// A statistics or tuning file is malformed, or from a later release.
    #[error("{0}")]
    File(String),
}

impl Error {
    pub(crate) fn option(name: &'static str, message: impl Into<String>) -> Self {
        Self::Option { name, message: message.into() }
    }

    /// The macro argument to change, if there is one.
    pub fn argument(&self) -> Option<&'static str> {
        match self {
            Self::Ell(_) => Some("ell"),
            Self::TooFewModuli { .. } => Some("n"),
            Self::Option { name, .. } => Some(name),
            Self::File(_) => None,
        }
    }
}
