use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{gives, run_blocks, traps};

/// Checks `body` on every triple of edge values, and on random ones.
///
/// The halves of `%a`, `%b` and `%c` are in `%r1` to `%r6`, low first.
#[track_caller]
fn agrees(body: &str, expected: impl Fn(u64, u64, u64) -> u64) {
    let edges = [0, 1, 31, 32, 64, 1 << 31, u32::MAX.into(), 1 << 63, u64::MAX >> 1, u64::MAX];
    let mut inputs: Vec<_> = (0..1000).map(|i| [1, 10, 100].map(|p| edges[i / p % 10])).collect();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    inputs.resize_with(1280, || random.random());
    let halves = "mov.b64 {%r1, %r2}, %a; mov.b64 {%r3, %r4}, %b; mov.b64 {%r5, %r6}, %c;";
    let results = run_blocks(&format!("{halves} {body}"), 10, &inputs).unwrap();
    for (&[a, b, c], result) in inputs.iter().zip(results) {
        assert_eq!(result, expected(a, b, c), "{body} on {a:#x}, {b:#x}, {c:#x}");
    }
}

/// Checks an instruction in all four types against exact arithmetic, given the size in bits.
#[track_caller]
fn in_all_types(name: &str, operands: usize, exact: impl Fn([i128; 3], u32) -> i128) {
    type Reading = fn(u64) -> i128;
    let types: [(&str, u32, Reading); 4] = [
        ("u32", 32, |x| (x as u32).into()),
        ("s32", 32, |x| (x as i32).into()),
        ("u64", 64, |x| x.into()),
        ("s64", 64, |x| (x as i64).into()),
    ];
    for (ty, bits, read) in types {
        let (to, from, widen) = match bits {
            32 => ("%r7", ["%r1", "%r3", "%r5"], "cvt.u64.u32 %d, %r7;"),
            _ => ("%d", ["%a", "%b", "%c"], ""),
        };
        let (from, divides) = (from[..operands].join(", "), matches!(name, "div" | "rem"));
        let odd = if divides { "or.b32 %r3, %r3, 1; or.b64 %b, %b, 1;" } else { "" };
        let instruction = match name.starts_with("setp") {
            true => format!("{name}.{ty} %p, {from}; selp.{ty} {to}, 1, 0, %p;"),
            false => format!("{name}.{ty} {to}, {from};"),
        };
        agrees(&format!("{odd} {instruction} {widen}"), |a, b, c| {
            exact([a, b | u64::from(divides), c].map(read), bits) as u64 & u64::MAX >> (64 - bits)
        });
    }
}

#[test]
fn numbers() {
    in_all_types("add", 2, |[a, b, _], _| a + b);
    in_all_types("sub", 2, |[a, b, _], _| a - b);
    in_all_types("min", 2, |[a, b, _], _| a.min(b));
    in_all_types("max", 2, |[a, b, _], _| a.max(b));
    in_all_types("div", 2, |[a, b, _], _| a / b);
    in_all_types("rem", 2, |[a, b, _], _| a % b);
    in_all_types("mul.lo", 2, |[a, b, _], _| a.wrapping_mul(b));
    in_all_types("mul.hi", 2, |[a, b, _], bits| a.wrapping_mul(b) >> bits);
    in_all_types("mad.lo", 3, |[a, b, c], _| a.wrapping_mul(b).wrapping_add(c));
    in_all_types("mad.hi", 3, |[a, b, c], bits| (a.wrapping_mul(b) >> bits) + c);
    in_all_types("mad.hi.cc", 3, |[a, b, c], bits| (a.wrapping_mul(b) >> bits) + c);
    in_all_types("setp.eq", 2, |[a, b, _], _| (a == b).into());
    in_all_types("setp.ne", 2, |[a, b, _], _| (a != b).into());
    in_all_types("setp.lt", 2, |[a, b, _], _| (a < b).into());
    in_all_types("setp.le", 2, |[a, b, _], _| (a <= b).into());
    in_all_types("setp.gt", 2, |[a, b, _], _| (a > b).into());
    in_all_types("setp.ge", 2, |[a, b, _], _| (a >= b).into());
    agrees("neg.s64 %d, %a;", |a, _, _| a.wrapping_neg());
}

#[test]
fn widening() {
    let signed = |x: u64| i64::from(x as i32);
    agrees("mul.wide.u32 %d, %r2, %r4;", |a, b, _| (a >> 32) * (b >> 32));
    agrees("mul.wide.s32 %d, %r1, -7;", |a, _, _| (signed(a) * -7) as u64);
    agrees("mad.wide.s32 %d, %r1, %r3, %c;", |a, b, c| {
        c.wrapping_add_signed(signed(a) * signed(b))
    });
    agrees("cvt.u64.s32 %d, %r1;", |a, _, _| signed(a) as u64);
    agrees("cvt.s64.u32 %d, %r2;", |a, _, _| a >> 32);
    agrees("cvt.s32.s64 %r7, %a; mov.b64 %d, {0, %r7};", |a, _, _| a << 32);
}

#[test]
fn carry_chains() {
    let pack = "mov.b64 %d, {%r1, %r2};";
    let add = "add.cc.u32 %r1, %r1, %r3; addc.cc.u32 %r2, %r2, %r4;";
    let sub = "sub.cc.u32 %r1, %r1, %r3; subc.cc.u32 %r2, %r2, %r4;";
    agrees(&format!("{add} {pack}"), |a, b, _| a.wrapping_add(b));
    agrees(&format!("{sub} {pack}"), |a, b, _| a.wrapping_sub(b));
    agrees(&format!("{add} addc.u64 %d, 0, 0;"), |a, b, _| a.overflowing_add(b).1.into());
    agrees(&format!("{sub} subc.u64 %d, 1, 0;"), |a, b, _| (a >= b).into());
    agrees("sub.cc.u64 %d, %a, %b; subc.cc.u64 %d, %c, %a; subc.u64 %d, 1, 0;", |a, b, c| {
        ((c, a) >= (a, b)).into()
    });
    let mad = "mad.lo.cc.u32 %r7, %r2, %r4, %r5; madc.hi.u32 %r2, %r2, %r4, %r6;";
    agrees(&format!("{mad} mov.b64 %d, {{%r7, %r2}};"), |a, b, c| {
        c.wrapping_add((a >> 32) * (b >> 32))
    });
    let mad = "mad.lo.cc.u64 %d, %a, %b, %c; madc.hi.cc.u64 %d, %a, %b, %c;";
    let sum = |a, b, c| {
        (u128::from(a) * u128::from(b)).overflowing_add(u128::from(c) << 64 | u128::from(c))
    };
    agrees(mad, |a, b, c| (sum(a, b, c).0 >> 64) as u64);
    agrees(&format!("{mad} madc.lo.u64 %d, 2, 3, 0;"), |a, b, c| 6 + u64::from(sum(a, b, c).1));
}

#[test]
fn bits() {
    agrees("and.b64 %d, %a, %b; xor.b64 %d, %d, %c; not.b64 %d, %d;", |a, b, c| !(a & b ^ c));
    agrees("shl.b64 %d, %a, %r3;", |a, b, _| a.checked_shl(b as u32).unwrap_or(0));
    agrees("shr.u64 %d, %a, %r3;", |a, b, _| a.checked_shr(b as u32).unwrap_or(0));
    agrees("shr.s64 %d, %a, %r3;", |a, b, _| (a as i64 >> (b as u32).min(63)) as u64);
    agrees("popc.b64 %r1, %a; clz.b32 %r2, %r3; mov.b64 %d, {%r1, %r2};", |a, b, _| {
        u64::from((b as u32).leading_zeros()) << 32 | u64::from(a.count_ones())
    });
    for (ty, signed) in [("u64", false), ("s64", true)] {
        agrees(&format!("bfe.{ty} %d, %a, %r3, %r5;"), |a, b, c| {
            let (start, length) = (b & 0xff, c & 0xff);
            let sign = signed && length > 0 && a >> (start + length - 1).min(63) & 1 == 1;
            let bit = |i| if i < length && start + i < 64 { a >> (start + i) } else { sign.into() };
            (0..64).map(|i| (bit(i) & 1) << i).sum()
        });
    }
    gives(1, "bfe.s32 %r1, 0xf4000000, 26, 6;", |_| -3i32 as u32);
    gives(1, "prmt.b32 %r1, 0x33221100, 0x77665584, 0x9c71;", |_| 0x00ff_7711);
}

#[test]
fn predicates() {
    let body = "setp.lt.u32 %p, %t, 9; setp.lt.u32 %q, %t, 3; not.pred %q, %q; \
        and.pred %p, %p, %q; mov.pred %q, 1; xor.pred %p, %p, %q; \
        @%p mov.u32 %r1, 5; @!%p mov.u32 %r1, %laneid;";
    gives(40, body, |t| if (3..9).contains(&t) { t } else { 5 });
}

#[test]
fn undefined_values_trap() {
    traps(1, "add.u32 %r1, %r2, 1;", "%r2 is read before");
    traps(2, "setp.eq.u32 %p, %t, 0; @%p mov.u32 %r2, 1; mov.u32 %r1, %r2;", "%r2 is read before");
    traps(1, "@%p mov.u32 %r1, 1;", "%p is read before");
    traps(1, "addc.u32 %r1, 0, 0;", "carry flag");
    traps(1, "add.cc.u32 %r1, 0, 0; sub.cc.u32 %r1, 0, 0; addc.u32 %r1, 0, 0;", "carry flag");
    traps(1, "add.cc.u32 %r1, 0, 0; subc.u32 %r1, 0, 0;", "borrow flag");
    traps(2, "rem.u32 %r1, 1, %t;", "division by zero");
    gives(2, "mov.u32 %r1, 6; setp.ne.u32 %p, %t, 0; @%p div.u32 %r1, 6, %t;", |_| 6);
}
