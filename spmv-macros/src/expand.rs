//! From a kernel to a constant expression.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use crate::validate::Kernel;

pub fn kernel(runtime: &TokenTree, kernel: &Kernel) -> TokenStream {
    let Kernel { recipe, ptx, variables, files } = kernel;
    let recipe = recipe.encode();
    // Naming the variables and files to the compiler makes Cargo rebuild when they change.
    quote!({
        #(const _: &str = ::core::env!(#variables);)*
        #(const _: &[u8] = ::core::include_bytes!(#files);)*
        #runtime::Kernel::__from_macro(#recipe, #ptx)
    })
}

/// The error, in an expression of the right type, so that no other error follows from it.
pub fn stub(runtime: &TokenTree, error: &syn::Error) -> TokenStream {
    let error = error.to_compile_error();
    quote!({
        #error
        #runtime::Kernel::__from_macro("", "")
    })
}
