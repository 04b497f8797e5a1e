//! The instructions that map registers to a register: their operands and their meaning.

use crate::program::{Kind, Lanes, Type};

/// Computes all 32 lanes from three operands, and keeps the bits of the last argument.
///
/// Idle lanes hold anything, so a function must not panic on any input.
pub(crate) type Function = fn(&Lanes, &Lanes, &Lanes, u64) -> Lanes;

pub(crate) struct Definition {
    pub function: Function,
    /// The sizes in bits of the result and of each operand.
    pub sizes: Vec<u32>,
}

/// Builds a [`Function`] from a formula for one lane.
///
/// The first two operands have the instruction's type `T`, and the third is a raw `u64`.
/// `Wide` is twice as wide as `T`.
macro_rules! formula {
    ($ty:expr, |$a:pat_param, $b:pat_param, $c:pat_param| $value:expr) => {
        match ($ty.kind == Kind::Signed, $ty.bits == 64) {
            (false, false) => formula!(u32, u64, $a, $b, $c, $value),
            (false, true) => formula!(u64, u128, $a, $b, $c, $value),
            (true, false) => formula!(i32, i64, $a, $b, $c, $value),
            (true, true) => formula!(i64, i128, $a, $b, $c, $value),
        }
    };
    ($narrow:ty, $wide:ty, $a:pat, $b:pat, $c:pat, $value:expr) => {{
        type T = $narrow;
        #[allow(dead_code)]
        type Wide = $wide;
        fn function(a: &Lanes, b: &Lanes, c: &Lanes, keep: u64) -> Lanes {
            let mut result = [0; 32];
            for lane in 0..32 {
                let ($a, $b, $c) = (a[lane] as T, b[lane] as T, c[lane]);
                result[lane] = ($value) as u64 & keep;
            }
            result
        }
        function as Function
    }};
}

/// The instruction `name.ty`, if there is one.
#[allow(clippy::unnecessary_cast, reason = "a formula serves four types")]
pub(crate) fn define(name: &str, ty: Type) -> Option<Definition> {
    let n = ty.bits;
    let (word, number) = (n >= 32, ty.is_number());
    let bits = word && ty.kind == Kind::Bits;
    let logical = bits || ty.kind == Kind::Predicate;
    macro_rules! op {
        ($sizes:expr, $($formula:tt)*) => {
            Definition { function: formula!(ty, $($formula)*), sizes: $sizes.to_vec() }
        };
    }
    macro_rules! product {
        ($a:expr, $b:expr) => {
            ($a as Wide).wrapping_mul($b as Wide)
        };
    }
    Some(match name {
        "mov" if word || logical => op!([n, n], |a, _, _| a),
        "cvta.to.global" if ty.kind == Kind::Unsigned && n == 64 => op!([n, n], |a, _, _| a),
        // The suffix of `cvt` is the type of its source, whose sign decides the extension.
        "cvt.u32" | "cvt.s32" if number => op!([32, n], |a, _, _| a),
        "cvt.u64" | "cvt.s64" if number => op!([64, n], |a, _, _| a),
        "add" if number => op!([n; 3], |a, b, _| a.wrapping_add(b)),
        "sub" if number => op!([n; 3], |a, b, _| a.wrapping_sub(b)),
        "neg" if word && ty.kind == Kind::Signed => op!([n; 2], |a, _, _| a.wrapping_neg()),
        "min" if number => op!([n; 3], |a, b, _| a.min(b)),
        "max" if number => op!([n; 3], |a, b, _| a.max(b)),
        "div" if number => op!([n; 3], |a, b, _| if b == 0 { 0 } else { a.wrapping_div(b) }),
        "rem" if number => op!([n; 3], |a, b, _| if b == 0 { 0 } else { a.wrapping_rem(b) }),
        "mul.lo" if number => op!([n; 3], |a, b, _| a.wrapping_mul(b)),
        "mul.hi" if number => op!([n; 3], |a, b, _| product!(a, b) >> T::BITS),
        "mul.wide" if number && n == 32 => op!([64, n, n], |a, b, _| product!(a, b)),
        "mad.lo" if number => op!([n; 4], |a, b, c| a.wrapping_mul(b).wrapping_add(c as T)),
        "mad.hi" if number => {
            op!([n; 4], |a, b, c| c.wrapping_add((product!(a, b) >> T::BITS) as u64))
        }
        "mad.wide" if number && n == 32 => {
            op!([64, n, n, 64], |a, b, c| c.wrapping_add(product!(a, b) as u64))
        }
        "and" if logical => op!([n; 3], |a, b, _| a & b),
        "or" if logical => op!([n; 3], |a, b, _| a | b),
        "xor" if logical => op!([n; 3], |a, b, _| a ^ b),
        "not" if logical => op!([n; 2], |a, _, _| !a),
        "shl" if bits => op!([n, n, 32], |a, b, _| a.unbounded_shl(b as u32)),
        "shr" if word => op!([n, n, 32], |a, b, _| a.unbounded_shr(b as u32)),
        "bfe" if number => op!([n, n, 32, 32], |a, start, length| {
            let (start, length) = (start as u32 & 0xff, length as u32 & 0xff);
            // Up to the top and back down: the second shift extends the sign, if T has one.
            let spare = T::BITS.saturating_sub(length);
            a.unbounded_shr(start).unbounded_shl(spare).unbounded_shr(spare)
        }),
        "popc" if bits => op!([32, n], |a, _, _| a.count_ones()),
        "clz" if bits => op!([32, n], |a, _, _| a.leading_zeros()),
        "prmt" if bits && n == 32 => op!([n; 4], |a, b, c| permute(a as u64, b as u64, c)),
        "setp.eq" if word => op!([1, n, n], |a, b, _| a == b),
        "setp.ne" if word => op!([1, n, n], |a, b, _| a != b),
        "setp.lt" if number => op!([1, n, n], |a, b, _| a < b),
        "setp.le" if number => op!([1, n, n], |a, b, _| a <= b),
        "setp.gt" if number => op!([1, n, n], |a, b, _| a > b),
        "setp.ge" if number => op!([1, n, n], |a, b, _| a >= b),
        "selp" if word => op!([n, n, n, 1], |a, b, c| if c != 0 { a } else { b }),
        _ => return None,
    })
}

/// `mov.b64 d, {low, high}`.
pub(crate) fn pack(low: &Lanes, high: &Lanes, _: &Lanes, _: u64) -> Lanes {
    std::array::from_fn(|lane| high[lane] << 32 | low[lane])
}

/// Each nibble of `selector` picks a byte of `high:low` or, with its top bit, that byte's sign.
fn permute(low: u64, high: u64, selector: u64) -> u32 {
    let bytes = (high << 32 | low).to_le_bytes();
    u32::from_le_bytes(std::array::from_fn(|place| {
        let nibble = (selector >> (4 * place)) as usize;
        let byte = bytes[nibble & 7];
        if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    }))
}
