//! Files: one format to a module, over the shared ways of reading and writing.

mod band_file;
mod cado_binary;
mod cado_text;
mod decimal;
mod draft;
mod ell_file;
mod entries;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod lines;
mod maps;
mod matrix_file;
mod matrix_market;
mod output;
mod pipeline;
mod sms;
mod source;
#[cfg(test)]
mod tests;
mod vector_file;
mod vector_list;
mod weights;

pub(crate) use band_file::BandFile;
pub(crate) use cado_binary::save as save_binary;
pub use ell_file::open_ell;
pub use matrix_file::MatrixFormat;
pub use output::Output;
