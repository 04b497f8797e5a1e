//! The emitted arithmetic in a kernel of your own: `cargo run --release --example own_kernel`.
//!
//! Each thread computes a·x + b·y mod l. Without a GPU the example prints the module and stops.

#![allow(unsafe_code, reason = "the compiler cannot check a kernel's arguments")]

use std::error::Error;

use cudarc::{
    driver::{CudaContext, LaunchConfig, PushKernelArg},
    nvrtc::Ptx,
};
use spmv_runtime::{Backend, BigInt, Kernel, Vectors, spmv_kernel};

const KERNEL: Kernel = spmv_kernel!(ell = "2^127-1", n = 4);

/// An element is 2n = 8 digits of 4 bytes, and its sums are as many words of 8.
const COMBINE: &str = "
.visible .entry combine(.param .u64 x, .param .s32 a, .param .u64 y, .param .s32 b)
{
    .local .align 16 .b64 room[8];
    .reg .b32 %thread, %a, %b;
    .reg .b64 %x, %y, %sums;
    ld.param.u64 %x, [x];
    ld.param.s32 %a, [a];
    ld.param.u64 %y, [y];
    ld.param.s32 %b, [b];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %x, %thread, 32, %x;
    mad.wide.u32 %y, %thread, 32, %y;

    st.local.v2.u64 [room], {0, 0};
    st.local.v2.u64 [room+16], {0, 0};
    st.local.v2.u64 [room+32], {0, 0};
    st.local.v2.u64 [room+48], {0, 0};
    cvta.local.u64 %sums, room;
    call spmv_addmul, (%sums, %x, %a);
    call spmv_addmul, (%sums, %y, %b);
    call spmv_finish, (%x, %sums, 1);
    ret;
}";

fn main() -> Result<(), Box<dyn Error>> {
    const THREADS: u32 = 256;
    let (plan, ell, a, b) = (KERNEL.plan(), KERNEL.ell(), 300i32, -41i32);
    let module = plan.arithmetic_ptx(KERNEL.options().arch) + COMBINE;
    if let Err(reason) = Backend::Cuda.kernels() {
        println!("{module}");
        eprintln!("not run: {reason}");
        return Ok(());
    }

    let [x, y] = [1, 2].map(|seed| Vectors::random(&ell, THREADS as usize, 1, seed).to_values());
    let [x_digits, y_digits] = [&x, &y].map(|values| {
        values
            .iter()
            .flat_map(|value| plan.to_digits(&BigInt::from(value.clone())))
            .collect::<Vec<_>>()
    });
    let context = CudaContext::new(0)?;
    let combine = context.load_module(Ptx::from_src(module))?.load_function("combine")?;
    let stream = context.default_stream();
    let (mut on_x, on_y) = (stream.clone_htod(&x_digits)?, stream.clone_htod(&y_digits)?);
    let shape =
        LaunchConfig { grid_dim: (1, 1, 1), block_dim: (THREADS, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: the arguments are those of `combine`, and both arrays have an element for each thread.
    unsafe {
        stream.launch_builder(&combine).arg(&mut on_x).arg(&a).arg(&on_y).arg(&b).launch(shape)
    }?;

    for (at, digits) in stream.clone_dtoh(&on_x)?.chunks(2 * plan.n()).enumerate() {
        let expected = &x[at] * a.unsigned_abs() + (ell.value() - &y[at]) * b.unsigned_abs();
        assert_eq!(plan.from_digits(digits), expected % ell.value());
    }
    println!("On {}, {a} x {b} y is right for all {THREADS} pairs", context.name()?);
    Ok(())
}
