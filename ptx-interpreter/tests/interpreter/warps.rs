use ptx_interpreter::Error;

use crate::{gives, run_blocks, traps};

#[test]
fn shuffles() {
    let shuffle = |mode, b, c| format!("shfl.sync.{mode}.b32 %r1, %t, {b}, {c}, 0xffffffff;");
    gives(64, &shuffle("idx", 35, 31), |t| t / 32 * 32 + 3);
    gives(64, &shuffle("idx", 11, 0x181f), |t| t / 8 * 8 + 3);
    gives(64, &shuffle("down", 5, 31), |t| if t % 32 < 27 { t + 5 } else { t });
    gives(64, &shuffle("down", 3, 0x181f), |t| if t % 8 < 5 { t + 3 } else { t });
    gives(64, &shuffle("up", 2, 0), |t| if t % 32 >= 2 { t - 2 } else { t });
    gives(64, &shuffle("up", 1, 0x1c00), |t| if t % 4 >= 1 { t - 1 } else { t });
    gives(64, &shuffle("up", 1, 31), |t| t);
    gives(64, &shuffle("bfly", 5, 31), |t| t ^ 5);
    gives(64, &shuffle("bfly", 8, 0x181f), |t| t & !8);
    let flag = "shfl.sync.up.b32 %r1|%p, %t, 2, 0, -1; selp.u32 %r1, 1, 0, %p;";
    gives(32, flag, |t| (t >= 2).into());
}

#[test]
fn votes_keep_to_their_members() {
    let low = "setp.lt.u32 %p, %t, 20; and.b32 %r2, %t, 16; shl.b32 %r2, 0xffff, %r2;";
    let vote = |mode| format!("{low} vote.sync.{mode}.pred %q, %p, %r2; selp.u32 %r1, 1, 0, %q;");
    gives(64, &vote("any"), |t| (t < 32).into());
    gives(64, &vote("all"), |t| (t < 16).into());
    let ballot = format!("{low} vote.sync.ballot.b32 %r1, %p, %r2;");
    gives(32, &ballot, |t| if t < 16 { 0xffff } else { 0xf_0000 });
}

#[test]
fn lanes_rejoin_after_loops_of_their_own_length() {
    let body = "mov.u32 %r1, 0; mov.u32 %r2, %t; again: .pragma \"nounroll\"; \
        setp.eq.u32 %p, %r2, 0; @%p bra done; add.u32 %r1, %r1, %r2; sub.u32 %r2, %r2, 1; \
        bra again; done: shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;";
    gives(96, body, |t| (0..=t ^ 1).sum());
}

#[test]
fn a_shuffle_waits_for_lanes_that_come_from_further_on() {
    let body = "setp.lt.u32 %p, %t, 7; mov.u32 %r1, 0; @%p bra aside; \
        back: shfl.sync.idx.b32 %r1, %r1, 2, 31, -1; bra.uni done; \
        aside: mov.u32 %r1, 9; bra back; done: cp.async.wait_all;";
    gives(32, body, |_| 9);
}

#[test]
fn absent_members_trap() {
    let some = "setp.lt.u32 %p, %t, 7;";
    traps(32, &format!("{some} @%p exit; shfl.sync.idx.b32 %r1, %t, 9, 31, -1;"), "deadlock");
    traps(32, &format!("{some} @%p vote.sync.any.pred %q, %p, -1;"), "deadlock");
    traps(32, &format!("{some} @%p bar.warp.sync -1; bar.sync 0;"), "deadlock");
    traps(31, "bar.warp.sync -1;", "deadlock");
    traps(32, "bar.warp.sync 1;", "own member mask");
    traps(32, &format!("{some} @%p shfl.sync.down.b32 %r1, %t, 1, 31, 0x7f;"), "not a member");
    let from =
        |lane| format!("{some} @%p mov.u32 %r2, 4; shfl.sync.idx.b32 %r1, %r2, {lane}, 31, -1;");
    gives(32, &from(6), |_| 4);
    traps(32, &from(7), "%r2 is read before");
}

#[test]
fn bad_control_flow_traps() {
    traps(2, "setp.eq.u32 %p, %t, 0; @%p bra.uni next; next:", "diverges");
    traps(64, "setp.lt.u32 %p, %t, 32; @%p bar.sync 0; @!%p bar.sync 0;", "deadlock");
    traps(1, "forever: bra forever;", "runaway");
}

#[test]
fn a_barrier_does_not_wait_for_threads_that_have_exited() {
    let body = "setp.ge.u32 %p, %t, 20; @%p st.global.u64 [%out], 0; @%p ret; bar.sync 0; \
        mov.u32 %r1, 1;";
    gives(64, body, |t| (t < 20).into());
}

#[test]
fn a_trap_names_its_line_and_thread_and_no_register_outlives_its_block() {
    let body = "setp.ne.u32 %p, %r0, 97; @%p mov.u32 %r2, 0; mov.u32 %r1, %r2;";
    let error: Error = run_blocks(body, 2, &[[0; 3]; 128]).unwrap_err();
    let place = "line 33: `mov.u32 %r1, %r2;`: block (1, 0), thread 33";
    assert_eq!(error.to_string(), format!("{place}: %r2 is read before it is written"));
}
