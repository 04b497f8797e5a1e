use ptx_interpreter::{Error, Memory, Module};

use crate::program;

#[test]
fn bad_statements_are_rejected_with_their_line() {
    for (statement, expected) in [
        ("add.f32 %r1, %r1, %r1;", "unknown instruction"),
        ("add.b32 %r1, %r1, %r1;", "unknown instruction"),
        ("add.sat.s32 %r1, %r1, %r1;", "unknown instruction"),
        ("and.u32 %r1, %r1, %r1;", "unknown instruction"),
        ("mul.wide.u64 %a, %a, %a;", "unknown instruction"),
        ("ld.global.volatile.u32 %r1, [%a];", "modifier `.volatile`"),
        ("st.global.nc.u32 [%a], %r1;", "modifier `.nc`"),
        ("ld.global.L2::cache_hint.u32 %r1, [%a];", "expected `,`"),
        (".local .b32 x;", "unknown directive"),
        ("mov.u32 %r8, 0;", "undeclared register"),
        ("bra nowhere;", "undeclared label"),
        (".reg .b32 %r7;", "declared twice"),
        ("add.u64 %a, %a, %r1;", "wrong size"),
        ("shl.b64 %a, %a, %b;", "wrong size"),
        ("ld.global.u64 %r1, [%a];", "wrong size"),
        ("st.global.u64 [%a], %r1;", "wrong size"),
        ("ld.global.u32 %r1, [%r1];", "wrong size"),
        ("mov.u32 %r1, table;", "wrong size"),
        ("@%r1 ret;", "wrong size"),
        ("ld.shared.u32 %r1, [table];", "another state space"),
        ("ld.param.u32 %r1, [input];", "no parameter"),
        ("add.u32 %r1, %tid.x, 1;", "only a 32-bit mov"),
        ("mov.u32 %r1, 0x100000000;", "of 32 bits"),
        ("mov.u32 %r1, 010;", "decimal or hex"),
        ("mov.u32 %r1, 1", "expected `;`"),
        ("// ℓ", "ASCII"),
    ] {
        match Module::parse(&program(statement)) {
            Err(Error::Syntax { line: 31, text, cause })
                if text == statement && cause.contains(expected) => {}
            other => panic!("{statement}: expected `{expected}`, got {:?}", other.err()),
        }
    }
}

#[test]
fn a_truncated_module_has_no_kernel() {
    let text = program("").trim_end().to_owned();
    for end in 0..text.len() {
        if let Ok(module) = Module::parse(&text[..end]) {
            let error = module.launch(&mut Memory::default(), "test", [1, 1], 1, 0, &[0, 0]);
            assert!(matches!(error, Err(Error::Launch { .. })), "{end}");
        }
    }
}

#[test]
fn launches_are_checked_and_ordered() {
    fn shareable<T: Send + Sync>(value: T) -> T {
        value
    }
    let text = ".version 7.0\n.target sm_80\n.address_size 64
        .visible .entry bump(.param .u64 counter, .param .u32 row) .maxntid 64, 1, 1 {
            .reg .pred %p; .reg .u32 %r<3>; .reg .u64 %a;
            ld.param.u64 %a, [counter]; ld.param.u32 %r0, [row];
            mov.u32 %r1, %ctaid.y; setp.ne.u32 %p, %r0, %r1; @%p ret;
            ld.global.u8 %r0, [%a]; mov.u32 %r1, %nctaid.x; mov.u32 %r2, %nctaid.y;
            mad.lo.u32 %r0, %r1, %r2, %r0; st.global.u8 [%a], %r0;
        }";
    let module = shareable(Module::parse(text).unwrap());
    let mut memory = shareable(Memory::default());
    let counter = memory.allocate(1);
    memory.write(counter, &[0]).unwrap();
    let mut refuses = |entry, grid, threads, shared, arguments: &[u64]| {
        let result = module.launch(&mut memory, entry, grid, threads, shared, arguments);
        assert!(matches!(result, Err(Error::Launch { .. })), "{result:?}");
    };
    refuses("other", [1, 1], 1, 0, &[counter, 0]);
    refuses("bump", [0, 1], 1, 0, &[counter, 0]);
    refuses("bump", [1, 1], 65, 0, &[counter, 0]);
    refuses("bump", [1, 1], 1, 1 << 20, &[counter, 0]);
    refuses("bump", [1, 1], 1, 0, &[counter]);
    refuses("bump", [1, 1], 1, 0, &[counter, 1 << 32]);
    for row in 0..2 {
        module.launch(&mut memory, "bump", [1, 3], 1, 0, &[counter, row]).unwrap();
    }
    let mut total = [0];
    memory.read(counter, &mut total).unwrap();
    assert_eq!(total, [6]);
}
