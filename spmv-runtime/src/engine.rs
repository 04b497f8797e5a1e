//! What a back end implements. [`crate::Operator`] checks every argument before it gets here.

use std::any::Any;

use ptx_templates::Plan;

use crate::{Backend, Matrix, Resources, Vectors, error::Result};

/// A back end's own form of a block or of dense columns. It only ever gets back what it made.
pub(crate) type State = Box<dyn Any + Send>;

/// What an operator runs on and with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// The back end that was taken: never [`Backend::Auto`].
    pub backend: Backend,
    /// The card or processor.
    pub device: String,
    /// The kernel, as `--kernel` names it.
    pub kernel: String,
    /// The plan in use, for the matrix's own row norm.
    pub plan: Plan,
    /// Why [`Backend::Auto`] passed over the GPU, if it did.
    pub fallback: Option<String>,
}

/// Products by the `i32` entries of a matrix, padded with zeros to a square.
///
/// Every [`Vectors`] that stands for a block has that square's side as its length, and is in the
/// user's order. Blocks may have any width.
pub(crate) trait Engine: Send {
    fn describe(&self) -> Description;

    /// For the width of the latest upload. Only a GPU has any.
    fn resources(&self) -> Result<Option<Resources>> {
        Ok(None)
    }

    fn upload(&mut self, vectors: &Vectors) -> Result<State>;

    fn download(&mut self, block: &State) -> Result<Vectors>;

    /// Replaces v by A^`products` v, and returns when that is done.
    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()>;

    /// The largest row norm of a projection that [`Self::sequence`] takes. At least 1.
    fn projection_norm(&self) -> u64;

    /// Like [`Self::multiply`], and returns X v, X A v, ..., X A^(`products` - 1) v, one below the other.
    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors>;

    fn upload_dense(&mut self, y: &Vectors) -> Result<State>;

    /// For each run F of as many rows of `f` as Y has columns, replaces v by A v + Y F.
    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()>;
}

pub(crate) fn downcast<T: 'static>(state: &State) -> &T {
    state.downcast_ref().expect("the operator checked that the state is its own")
}

pub(crate) fn downcast_mut<T: 'static>(state: &mut State) -> &mut T {
    state.downcast_mut().expect("the operator checked that the state is its own")
}
