//! Folding long values to one word, using 2^64 = c (mod p). The word may exceed p. c is below 2^12.

use crate::ptx::{Function, Reg, S64, U64, Value};

fn sign_extended(f: &mut Function, x: Reg<S64>) -> [Value<U64>; 2] {
    [x.cast().into(), f.shift_right(x, 63).cast().into()]
}

/// The biased word of low + 2^32·high, for sums below 2^63 - 2^32 in absolute value.
pub(super) fn fold_sums(f: &mut Function, sums: [Reg<S64>; 2], c: Value<U64>) -> Reg<U64> {
    let [low, high] = sums.map(|sum| f.add(sum, 1 << 31));
    let low = sign_extended(f, low);
    let high = [f.shift_left(high, 32), f.shift_right(high, 32)].map(|half| half.cast().into());
    let [word, overflow] = f.add_double(low, high);

    // |overflow·c| < 2^44. If adding it wraps, the word ends that close to the edge that it
    // crossed, and the correction by ±c leads away from that edge.
    let excess = f.mul(overflow, c);
    let excess = sign_extended(f, excess.cast());
    let [word, wraps] = f.add_double([word.into(), 0.into()], excess);
    f.mul_add(wraps, c, word)
}

/// Folds two words.
pub(super) fn fold_double(f: &mut Function, [low, high]: [Reg<U64>; 2], c: Value<U64>) -> Reg<U64> {
    let once = f.mul_add_double(high, c, [low.into(), 0.into()]);
    fold_short(f, once, c)
}

/// Folds three words, the last below 2^8.
pub(super) fn fold_triple(f: &mut Function, x: [Reg<U64>; 3], c: Value<U64>) -> Reg<U64> {
    let top = f.mul(x[2], c);
    let once = f.mul_add_double(x[1], c, [x[0].into(), top.into()]);
    fold_short(f, once, c)
}

/// Folds two words, the second below 2^21. After a carry the word is below 2^33, so c fits.
fn fold_short(f: &mut Function, [low, high]: [Reg<U64>; 2], c: Value<U64>) -> Reg<U64> {
    let excess = f.mul(high, c);
    let [word, carry] = f.add_double([low.into(), 0.into()], [excess.into(), 0.into()]);
    f.mul_add(carry, c, word)
}
