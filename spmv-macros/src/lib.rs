//! The `spmv_kernel!` macro, which `spmv-runtime` re-exports and documents.

mod expand;
mod parse;
mod validate;

use proc_macro::TokenStream;

/// Takes the path of the runtime crate, a semicolon, and the user's arguments.
#[doc(hidden)]
#[proc_macro]
pub fn generate_kernel(input: TokenStream) -> TokenStream {
    let parse::Call { runtime, arguments } = syn::parse_macro_input!(input);
    match arguments.and_then(|arguments| validate::validate(&arguments)) {
        Ok(kernel) => expand::kernel(&runtime, &kernel),
        Err(error) => expand::stub(&runtime, &error),
    }
    .into()
}
