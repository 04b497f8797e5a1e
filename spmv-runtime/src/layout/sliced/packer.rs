//! The sliced format: a piece's entries within the steps of its slice.

use std::ops::Range;

use ptx_templates::kernels::{
    Shape,
    sliced_entries::{pack_cold, pack_hot},
};

use super::{
    phases::{MAX_PHASES, Phases},
    steps::{COLD, HOT, Kind, Steps, WIDE},
};

/// (column, coefficient).
type Entry = (u32, i32);

/// Writes pieces one after another, with buffers that it uses again.
pub(super) struct Packer {
    phases: Phases,
    teams: usize,
    /// Shared memory serves 128 bytes at once, if they lie in different banks. So the teams that are
    /// served together should read columns that differ modulo this.
    bank_classes: usize,
    hot: [Vec<Entry>; MAX_PHASES],
    /// The last list in use is of entries for any phase.
    cold: [Vec<Entry>; MAX_PHASES + 1],
    wide: Vec<Entry>,
    by_class: [Vec<Entry>; 8],
    ordered: Vec<Entry>,
    unfilled: Vec<usize>,
}

/// The teams that share a piece. Neighbouring entries go to neighbouring teams, which load them in
/// one instruction.
struct Places {
    teams: Range<usize>,
    step_words: usize,
}

impl Places {
    /// The teams' words in `steps`, one in every `stride`, turn by turn.
    fn words(&self, steps: Range<u32>, stride: usize) -> impl Iterator<Item = usize> {
        let turns = (4 * steps.start as usize..4 * steps.end as usize).step_by(stride);
        turns.flat_map(|turn| {
            let first = turn / 4 * self.step_words + turn % 4;
            self.teams.clone().map(move |team| first + 4 * team)
        })
    }

    fn room(&self, steps: u32, each: u32) -> usize {
        self.teams.len() * (steps * each) as usize
    }
}

/// Moves what exceeds `room` from the end of `list` to `others`.
fn spill(list: &mut Vec<Entry>, room: usize, others: &mut Vec<Entry>) {
    others.extend(list.drain(room.min(list.len())..));
}

impl Packer {
    pub fn new(phases: Phases, shape: Shape) -> Self {
        let classes =
            if 128u32.is_multiple_of(shape.row_bytes()) { 128 / shape.row_bytes() } else { 1 };
        Self {
            phases,
            teams: shape.teams() as usize,
            bank_classes: if phases.tile < classes { 1 } else { classes as usize },
            hot: Default::default(),
            cold: Default::default(),
            wide: Vec::new(),
            by_class: Default::default(),
            ordered: Vec::new(),
            unfilled: Vec::new(),
        }
    }

    /// Writes a piece to the words of `teams` in a slice's zeroed steps, which lie apart by phase.
    pub fn pack(
        &mut self,
        entries: impl Iterator<Item = Entry>,
        teams: Range<usize>,
        steps: &[Steps],
        words: &mut [&mut [u32]],
    ) {
        let places = Places { teams, step_words: 4 * self.teams };
        self.share_out(entries, steps, &places);
        for (phase, (words, &Steps { cold, hot, wide })) in words.iter_mut().zip(steps).enumerate()
        {
            for (entry, at) in self.cold[phase].drain(..).zip(places.words(0..cold, 1)) {
                words[at] = pack_cold(entry.0, entry.1).expect("it was sorted as one that fits");
            }
            self.order_by_banks(phase, hot, &places);
            let turns = self.ordered.chunks(2 * places.teams.len());
            let pairs = turns.flat_map(|two| two.iter().zip(&two[places.teams.len()..]));
            for ((&first, &second), at) in pairs.zip(places.words(cold..cold + hot, 1)) {
                words[at] = pack_hot([first, second]);
            }
            let wide_places = places.words(cold + hot..cold + hot + wide, (4 / WIDE) as usize);
            for (entry, at) in self.wide.drain(..).zip(wide_places) {
                words[at..][..2].copy_from_slice(&[entry.0, entry.1 as u32]);
            }
        }
    }

    /// Gives each phase no more entries of each kind than its steps hold.
    fn share_out(
        &mut self,
        entries: impl Iterator<Item = Entry>,
        steps: &[Steps],
        places: &Places,
    ) {
        entries.for_each(|entry| {
            self.phases.sort(entry, |kind, entry| match kind {
                Kind::Hot(phase) => self.hot[phase].push(entry),
                Kind::Cold(phase) => self.cold[phase].push(entry),
                Kind::Wide => self.wide.push(entry),
            });
        });
        let (panels, after) = self.cold.split_at_mut(self.phases.count);
        let others = &mut after[0];
        for ((hot, cold), steps) in self.hot.iter_mut().zip(&mut *panels).zip(steps) {
            spill(hot, places.room(steps.hot, HOT), others);
            spill(cold, places.room(steps.cold, COLD), others);
        }
        for (cold, steps) in panels.iter_mut().zip(steps).rev() {
            let gap = places.room(steps.cold, COLD) - cold.len();
            spill(others, others.len().saturating_sub(gap), cold);
        }
        assert!(others.is_empty(), "the steps have a place for every entry");
    }

    /// Leaves in `ordered` the hot entry of each team in each turn, with its column in the tile.
    fn order_by_banks(&mut self, phase: usize, steps: u32, places: &Places) {
        let (first_column, mask) = (phase as u32 * self.phases.tile, self.bank_classes - 1);
        for (column, coefficient) in self.hot[phase].drain(..) {
            let column = column - first_column;
            self.by_class[column as usize & mask].push((column, coefficient));
        }
        self.ordered.clear();
        for turn in 0..(steps * HOT) as usize {
            for class in places.teams.clone().map(|team| (turn + team) & mask) {
                // With no entry of its class left, a team reads that class's first column times zero.
                let entry = self.by_class[class].pop().unwrap_or_else(|| {
                    self.unfilled.push(self.ordered.len());
                    (class as u32, 0)
                });
                self.ordered.push(entry);
            }
        }
        // What is left over conflicts wherever it goes, so it all goes to the last turns.
        for entry in self.by_class.iter_mut().flat_map(|class| class.drain(..)) {
            self.ordered[self.unfilled.pop().expect("the excess has turned cold")] = entry;
        }
        self.unfilled.clear();
    }
}
