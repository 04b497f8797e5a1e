use ptx_interpreter::Memory;

use crate::{gives, run_blocks, traps};

#[test]
fn the_host_keeps_to_initialised_bytes_of_live_allocations() {
    let mut memory = Memory::default();
    let (first, second) = (memory.allocate(256), memory.allocate(8));
    assert!(first % 256 == 0 && first > 1 << 32);
    memory.write(second + 2, &[1, 2, 3]).unwrap();
    let mut bytes = [0; 2];
    memory.read(second + 3, &mut bytes).unwrap();
    assert_eq!(bytes, [2, 3]);
    assert!(memory.read(second + 4, &mut bytes).unwrap_err().to_string().contains("uninitialised"));
    for address in [first + 255, first + 256, first - 1, first & 0xffff_ffff, u64::MAX] {
        assert!(memory.write(address, &bytes).unwrap_err().to_string().contains("out of bounds"));
    }
    memory.free(second);
    assert!(memory.read(second + 3, &mut bytes).is_err());
}

#[test]
#[should_panic(expected = "not a live allocation")]
fn a_double_free_panics() {
    let mut memory = Memory::default();
    let address = memory.allocate(1);
    memory.free(address);
    memory.free(address);
}

#[test]
fn widths_signs_and_vectors() {
    let stored = "st.global.v2.u32 [%out], {0x80f17f02, %t};";
    gives(2, &format!("{stored} ld.global.s8 %r1, [%out+2];"), |_| 0xffff_fff1);
    gives(2, &format!("{stored} ld.global.cg.u16 %r1, [%out+2];"), |_| 0x80f1);
    gives(2, &format!("{stored} ld.global.s32 %d, [%out]; mov.b64 {{_, %r1}}, %d;"), |_| !0);
    let patched = "mov.u32 %r1, 0x1234; st.global.cs.u8 [%out+1], %r1; ld.global.u32 %r1, [%out];";
    gives(2, &format!("{stored} {patched}"), |_| 0x80f1_3402);
    let wide = "st.shared.v4.b32 [scratch+16], {1, 2, 3, 4}; \
        ld.shared.v2.u64 {%a, %b}, [%mine+16]; sub.u64 %a, %b, %a; cvt.u32.u64 %r1, %a;";
    gives(1, wide, |_| 2);
    let hinted = "createpolicy.fractional.L2::evict_first.b64 %w0, 1.0; \
        ld.global.nc.L1::no_allocate.L2::cache_hint.v4.u32 {%r4, %r3, %r2, %r1}, [%in], %w0;";
    assert_eq!(
        run_blocks(&format!("{hinted} mov.b64 %d, {{%r1, %r2}};"), 1, &[[0, 5, 0]]),
        Ok(vec![5 << 32])
    );
}

#[test]
fn tables() {
    gives(1, "ld.global.u32 %r1, [table+8];", |_| -3i32 as u32);
    let indexed = "mov.u64 %a, table; mad.wide.u32 %a, %t, 4, %a; add.u64 %a, %a, 8; \
        ld.global.nc.L1::evict_last.u32 %r1, [%a+-8];";
    gives(4, indexed, |t| [1, -2, -3, 4][t as usize] as u32);
    traps(5, indexed, "out of bounds");
    traps(1, "ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [table];", "misaligned");
    traps(1, "st.global.u32 [table], 0;", "read-only");
}

#[test]
fn bad_accesses_trap() {
    traps(1, "ld.global.u64 %a, [%in+32];", "out of bounds");
    traps(1, "st.global.u8 [%out+-1], 0;", "out of bounds");
    traps(1, "and.b64 %out, %out, 0xffffffff;", "out of bounds");
    traps(1, "ld.global.v2.u64 {%a, %b}, [%in+8];", "misaligned");
    traps(1, "ld.global.v2.u64 {%a, %b}, [%in+16];", "uninitialised");
    traps(1, "st.shared.u32 [scratch+512], 0;", "out of bounds");
    traps(1, "st.shared.u32 [%t], 0;", "out of bounds");
    traps(1, "st.shared.u32 [scratch+2], 0;", "misaligned");
    traps(1, "st.shared.u16 [scratch], 0; ld.shared.u32 %r1, [scratch];", "uninitialised");
    let stale = "setp.eq.u32 %p, %r0, 0; @%p st.shared.u32 [%mine], 0; ld.shared.u32 %r1, [%mine];";
    let error = run_blocks(stale, 2, &[[0; 3]; 2]).unwrap_err();
    assert!(error.to_string().contains("uninitialised"), "{error}");
}

#[test]
fn shared_memory_needs_its_barriers() {
    // Twice: write a word, then read the partner's.
    let exchange = |partner, before, after| {
        let round = format!("st.shared.u32 [%mine], %r1; {before} ld.shared.u32 %r1, [%r2];");
        let start = format!("xor.b32 %r2, %mine, {}; mov.u32 %r1, %t;", 4 * partner);
        format!(
            "{start} {round} {after} ld.shared.u32 %r3, [%mine]; add.u32 %r1, %r1, %r3; {round}"
        )
    };
    let (block, warp) = ("bar.sync 0;", "bar.warp.sync -1;");
    let pairs = "and.b32 %r4, %t, 30; shl.b32 %r4, 3, %r4; bar.warp.sync %r4;";
    gives(128, &exchange(33, block, block), |t| t + (t ^ 33));
    gives(128, &exchange(1, warp, warp), |t| t + (t ^ 1));
    gives(32, &exchange(1, pairs, pairs), |t| t + (t ^ 1));
    traps(32, &exchange(1, "", warp), "shared race with a write by thread 1");
    traps(32, &exchange(1, warp, ""), "shared race with a read by thread 1");
    traps(32, &exchange(2, pairs, pairs), "shared race with a write by thread 2");
    traps(64, &exchange(32, block, warp), "shared race");
    traps(2, "st.shared.u32 [scratch], 0;", "shared race");
    let neighbours = "mov.u32 %r2, scratch; add.u32 %r2, %r2, %t; st.shared.u8 [%r2], %t; \
        bar.sync 0; ld.shared.u32 %r1, [scratch+4];";
    gives(64, neighbours, |_| 0x0706_0504);
    let last_writes = "setp.eq.u32 %p, %t, 63; bar.warp.sync -1; @%p st.shared.u8 [scratch+5], 0;";
    traps(64, &format!("{neighbours} {last_writes}"), "several warps");
}

#[test]
fn global_races_trap() {
    let second = "setp.eq.u32 %p, %t, 1;";
    traps(2, "ld.param.u64 %out, [output];", "global race with a write by thread 0");
    let peek = format!("{second} st.global.u64 [%out], 0; @%p ld.global.u8 %r1, [%out+-1];");
    traps(2, &peek, "global race with a write by thread 0");
    traps(2, &format!("{second} @%p st.global.u8 [%in+-32], 0;"), "global race with a read");
    traps(1, "st.global.u64 [%out], 0; ld.global.nc.u64 %d, [%out];", "non-coherent");
    let error = run_blocks("ld.param.u64 %out, [output];", 2, &[[0; 3]; 2]).unwrap_err();
    assert!(error.to_string().contains("global race"), "{error}");
}

#[test]
fn a_copy_lands_at_its_wait() {
    let copy = "mov.u32 %r2, scratch; mad.lo.u32 %r2, %t, 16, %r2; \
        cp.async.cg.shared.global [%r2], [%in], 16;";
    let (wait, read) = ("cp.async.wait_all;", "ld.shared.u64 %d, [scratch+8];");
    let run = |steps: &[&str]| run_blocks(&steps.join(" "), 1, &[[0, 7, 0], [0, 8, 0]]);
    assert_eq!(run(&[copy, wait, "bar.sync 0;", read]), Ok(vec![7, 7]));
    assert_eq!(run(&[copy, "bar.sync 0;", read]), Ok(vec![!7, !7]));
    traps(2, &[copy, "bar.sync 0;", wait, read].join(" "), "shared race with a write");
    traps(2, &[copy, wait, "bar.sync 0;", read, copy].join(" "), "shared race with a read");
}
