//! The sliced format: a piece's entries within the steps of its slice.

use std::ops::Range;

use ptx_templates::kernels::{SLICED_COEFFICIENT_BITS, SLICED_COLUMN_BITS, Shape};

use crate::layout::{Pieces, pieces::Piece};

/// The number of steps of each kind. The rare kind sorts first, so that it stays in few slices.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Steps {
    pub wide: u32,
    pub cold: u32,
    pub hot: u32,
}

impl Steps {
    pub fn total(self) -> usize {
        (self.cold + self.hot + self.wide) as usize
    }

    pub fn covering(all: impl Iterator<Item = Self>) -> Self {
        all.fold(Self::default(), |a, b| Self {
            wide: a.wide.max(b.wide),
            cold: a.cold.max(b.cold),
            hot: a.hot.max(b.hot),
        })
    }
}

/// A piece's entries by kind, in buffers that are used again.
#[derive(Default)]
pub(super) struct Scratch {
    cold: Vec<u32>,
    hot: [Vec<u32>; 8],
    wide: Vec<(u32, i32)>,
    unfilled: Vec<usize>,
}

pub(super) struct Packer<'a> {
    pieces: &'a Pieces<'a>,
    teams: usize,
    hot_columns: u32,
    /// Shared memory serves 128 bytes at once, if they lie in different banks. So the teams that are
    /// served together should read columns that differ modulo this.
    bank_classes: usize,
}

fn packed(column: u32, coefficient: i32) -> Option<u32> {
    let half = 1 << (SLICED_COEFFICIENT_BITS - 1);
    let fits = column >> SLICED_COLUMN_BITS == 0 && (-half..half).contains(&coefficient);
    fits.then_some((coefficient as u32) << SLICED_COLUMN_BITS | column)
}

impl<'a> Packer<'a> {
    pub fn new(pieces: &'a Pieces<'a>, shape: Shape, hot_columns: u32) -> Self {
        let classes =
            if 128u32.is_multiple_of(shape.row_bytes()) { 128 / shape.row_bytes() } else { 1 };
        let bank_classes = if hot_columns < classes { 1 } else { classes as usize };
        Self { pieces, teams: shape.teams() as usize, hot_columns, bank_classes }
    }

    /// What a piece needs if `spread` teams share it.
    pub fn steps(&self, piece: Piece, spread: u32) -> Steps {
        let (mut hot, mut wide) = (0, 0);
        self.pieces.entries(piece).for_each(|(column, coefficient)| {
            match packed(column, coefficient) {
                Some(_) => hot += u32::from(column < self.hot_columns),
                None => wide += 1,
            }
        });
        Steps {
            cold: (piece.length - hot - wide).div_ceil(4 * spread),
            hot: hot.div_ceil(4 * spread),
            wide: u32::div_ceil(wide, 2 * spread),
        }
    }

    /// Writes a piece to the words of `teams` in a slice's zeroed steps.
    pub fn pack(
        &self,
        piece: Piece,
        teams: Range<usize>,
        steps: Steps,
        words: &mut [u32],
        scratch: &mut Scratch,
    ) {
        let Scratch { cold, hot, wide, unfilled } = scratch;
        self.pieces.entries(piece).for_each(|(column, coefficient)| {
            match packed(column, coefficient) {
                Some(word) if column < self.hot_columns => {
                    hot[column as usize & (self.bank_classes - 1)].push(word);
                }
                Some(word) => cold.push(word),
                None => wide.push((column, coefficient)),
            }
        });
        // Neighbouring entries go to neighbouring teams, which load them in one instruction.
        let places = |first_step: u32, count: u32, stride: usize| {
            let turns =
                (4 * first_step as usize..4 * (first_step + count) as usize).step_by(stride);
            let teams = teams.clone();
            turns.flat_map(move |turn| teams.clone().map(move |team| (turn, team)))
        };
        let word = |(turn, team): (usize, usize)| (turn / 4 * self.teams + team) * 4 + turn % 4;

        for (entry, place) in cold.drain(..).zip(places(0, steps.cold, 1)) {
            words[word(place)] = entry;
        }
        for (turn, team) in places(steps.cold, steps.hot, 1) {
            // With no entry of its class left, a team reads that class's first column times zero.
            let class = (turn + team) & (self.bank_classes - 1);
            words[word((turn, team))] = hot[class].pop().unwrap_or_else(|| {
                unfilled.push(word((turn, team)));
                class as u32
            });
        }
        // What is left over conflicts wherever it goes, so it all goes to the last turns.
        for entry in hot.iter_mut().flat_map(|class| class.drain(..)) {
            words[unfilled.pop().expect("the steps have a place for every entry")] = entry;
        }
        unfilled.clear();
        for (entry, place) in wide.drain(..).zip(places(steps.cold + steps.hot, steps.wide, 2)) {
            words[word(place)..][..2].copy_from_slice(&[entry.0, entry.1 as u32]);
        }
    }
}
