//! The three kinds of entries of `sliced`: how the layout packs each, and how the kernel adds it.
//!
//! A team's step holds four *cold* entries, whose elements are gathered from global memory, or eight
//! *hot* ones, whose elements are in the tile, or two *wide* ones: plain (column, coefficient) pairs.

use std::ops::RangeInclusive;

use super::tile::Tile;
use crate::{
    arith::{Digits, Sums},
    ptx::{Function, Reg, S32, U32},
};

/// A cold entry has a column in its low bits, and a signed coefficient above.
const COLD_COLUMN_BITS: u32 = 26;
/// A word has the first hot entry's coefficient, both columns, and the second's coefficient.
const HOT_COEFFICIENT_BITS: u32 = 3;
const HOT_COLUMN_BITS: u32 = 16 - HOT_COEFFICIENT_BITS;

pub const HOT_COEFFICIENTS: RangeInclusive<i32> = -4..=3;
pub const MAX_TILE_COLUMNS: u32 = 1 << HOT_COLUMN_BITS;

/// The word of a cold entry, if it fits one.
#[inline]
pub fn pack_cold(column: u32, coefficient: i32) -> Option<u32> {
    let half = 1 << (31 - COLD_COLUMN_BITS);
    let fits = column >> COLD_COLUMN_BITS == 0 && (-half..half).contains(&coefficient);
    fits.then_some((coefficient as u32) << COLD_COLUMN_BITS | column)
}

/// The word of two hot entries: a column of the tile, and one of [`HOT_COEFFICIENTS`].
#[inline]
pub fn pack_hot([first, second]: [(u32, i32); 2]) -> u32 {
    let low = first.1 as u32 & ((1 << HOT_COEFFICIENT_BITS) - 1) | first.0 << HOT_COEFFICIENT_BITS;
    low | second.0 << 16 | (second.1 as u32) << (16 + HOT_COLUMN_BITS)
}

pub(super) fn add_cold(
    f: &mut Function,
    sums: &Sums,
    words: &[Reg<U32>],
    gather: impl Fn(&mut Function, Reg<U32>) -> Digits,
) {
    let elements = words.iter().map(|&word| {
        let column = f.and(word, (1 << COLD_COLUMN_BITS) - 1);
        gather(f, column)
    });
    let elements: Vec<_> = elements.collect();
    for (word, element) in words.iter().zip(&elements) {
        let coefficient = f.shift_right(word.cast::<S32>(), COLD_COLUMN_BITS);
        sums.addmul(f, element, coefficient);
    }
}

pub(super) fn add_hot(f: &mut Function, sums: &Sums, words: &[Reg<U32>], tile: &Tile) {
    for &word in words {
        let elements = [word, f.shift_right(word, HOT_COLUMN_BITS)].map(|placed| {
            let eightfold = f.and(placed, (MAX_TILE_COLUMNS - 1) << HOT_COEFFICIENT_BITS);
            tile.gather(f, eightfold)
        });
        for (element, first) in elements.iter().zip([0, 16 + HOT_COLUMN_BITS]) {
            let coefficient = f.bits(word.cast::<S32>(), first, HOT_COEFFICIENT_BITS);
            sums.addmul(f, element, coefficient);
        }
    }
}

pub(super) fn add_wide(
    f: &mut Function,
    sums: &Sums,
    words: &[Reg<U32>],
    gather: impl Fn(&mut Function, Reg<U32>) -> Digits,
) {
    let elements = [gather(f, words[0]), gather(f, words[2])];
    sums.addmul(f, &elements[0], words[1].cast());
    sums.addmul(f, &elements[1], words[3].cast());
}
