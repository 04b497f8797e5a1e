//! Small PTX programs, checked against Rust's integers and against every trap.

mod arithmetic;
mod memory;
mod syntax;
mod warps;

use ptx_interpreter::{Error, Memory, Module};

/// A kernel around `body`, which finds its thread's number in `%t` and the address of its shared
/// word in `%mine`, takes inputs from `%a`, `%b` and `%c`, and leaves its result in `%d`.
fn program(body: &str) -> String {
    let body = body.replace("; ", ";\n");
    format!(
        ".version 7.8
.target sm_90
.address_size 64
.global .align 8 .u32 table[4] = {{1, 0xfffffffe,
    -3, 4}};
.extern .shared .align 16 .b8 scratch[];
.visible .entry test(
    .param .u64 input,
    .param .u64 output
)
.maxntid 128, 1, 1
.minnctapersm 1
{{
    .reg .pred %p, %q;
    .reg .b32 %t, %mine, %r<8>;
    .reg .b64 %in, %out, %a, %b, %c, %d, %w<4>;
    mov.u32 %t, %tid.x; // The thread, in its block and then in the grid.
    mov.u32 %r0, %ctaid.x;
    mov.u32 %mine, %ntid.x;
    mad.lo.u32 %r0, %r0, %mine, %t;
    mov.u32 %mine, scratch;
    mad.lo.u32 %mine, %t, 4, %mine;
    ld.param.u64 %in, [input];
    ld.param.u64 %out, [output];
    cvta.to.global.u64 %in, %in;
    mad.wide.u32 %in, %r0, 32, %in;
    mad.wide.u32 %out, %r0, 8, %out;
    ld.global.nc.v2.u64 {{%a, %b}}, [%in];
    ld.global.u64 %c, [%in+16];
    mov.u64 %d, 0;
{body}
    st.global.u64 [%out], %d;
    ret;
}}
"
    )
}

/// Runs a thread for each input, with 512 bytes of shared memory for each block.
fn run_blocks(body: &str, blocks: u32, inputs: &[[u64; 3]]) -> Result<Vec<u64>, Error> {
    let module = Module::parse(&program(body))?;
    let mut memory = Memory::default();
    let (input, output) = (memory.allocate(32 * inputs.len()), memory.allocate(8 * inputs.len()));
    for (address, values) in (input..).step_by(32).zip(inputs) {
        memory.write(address, values.map(u64::to_le_bytes).as_flattened())?;
    }
    let threads = inputs.len() as u32 / blocks;
    module.launch(&mut memory, "test", [blocks, 1], threads, 512, &[input, output])?;
    let mut results = vec![[0; 8]; inputs.len()];
    memory.read(output, results.as_flattened_mut())?;
    Ok(results.into_iter().map(u64::from_le_bytes).collect())
}

/// Checks that each thread t of one block leaves `expected(t)` in `%r1`.
#[track_caller]
fn gives(threads: u32, body: &str, expected: impl Fn(u32) -> u32) {
    let body = format!("{body} cvt.u64.u32 %d, %r1;");
    let results = run_blocks(&body, 1, &vec![[0; 3]; threads as usize]);
    assert_eq!(results, Ok((0..threads).map(|t| expected(t).into()).collect()), "{body}");
}

#[track_caller]
fn traps(threads: usize, body: &str, expected: &str) {
    match run_blocks(body, 1, &vec![[0; 3]; threads]) {
        Err(Error::Trap { cause, .. }) if cause.contains(expected) => {}
        other => panic!("{body}: expected `{expected}`, got {other:?}"),
    }
}
