//! The macro's public face. It passes on the path of this crate, under whatever name the user has it.

/// Generates a [`Kernel`](crate::Kernel) at compile time, with every constant baked into its PTX.
///
/// ```
/// use spmv_runtime::{BigUint, Kernel, Matrix, spmv_kernel};
///
/// const KERNEL: Kernel = spmv_kernel!(
///     ell = 109378681671075297195692480234213908123642560192251038455204252439,
///     n = 5,
/// );
///
/// let fibonacci = Matrix::from_rows(2, [vec![(1, 1)], vec![(0, 1), (1, 1)]])?;
/// let v = KERNEL.load(&fibonacci)?.apply(&[0u8.into(), 1u8.into()], 50)?;
/// assert_eq!(v[0], BigUint::from(12_586_269_025u64));
/// # Ok::<(), spmv_runtime::Error>(())
/// ```
///
/// | Argument | Meaning |
/// |---|---|
/// | `ell` | Required: the prime, as an integer of any length or a string in decimal, in hex or like `"2^127-1"`. |
/// | `n` | The number of moduli. Left out, the fewest that are sound. |
/// | `row_norm` | The largest sum of absolute values along a row. The default is 1024. |
/// | `rows`, `columns`, `entries`, `column_norm` | The other statistics. No plan depends on them, so they restrict nothing. |
/// | `stats` | A file from `spmv info --json`, in place of the statistics. |
/// | `reduction` | `tight` or `bernstein`. With no `n`, `bernstein` picks the paper's basis. |
/// | `arithmetic` | `rns`, the default, or `mp`. |
/// | `kernel` | A GPU [`Format`](crate::Format), such as `csr-vector`. The default is `sliced`. |
/// | `vectors` | How many vectors the PTX multiplies at once. The default is 1. |
/// | `arch` | The oldest card for the PTX. The default is `sm_80`. |
/// | `block_threads`, `hot_bytes` | The launch shape: see [`Options`](crate::Options). |
/// | `tuning` | A file from `spmv tune`, in place of the kernel, the plan and the launch shape. |
///
/// Any value can be `env!("NAME")`. Paths count from the crate's `Cargo.toml`. A change to such a
/// variable or file rebuilds the crate.
#[macro_export]
macro_rules! spmv_kernel {
    ($($arguments:tt)*) => {
        $crate::__generate_kernel!($crate; $($arguments)*)
    };
}
