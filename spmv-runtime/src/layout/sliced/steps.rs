//! The sliced format: how many steps of each kind a slice takes in each phase.

use ptx_templates::kernels::sliced_entries::{HOT_COEFFICIENTS, pack_cold};

use super::phases::{MAX_PHASES, Phases};

/// A team's entries in a step of each kind.
pub(super) const COLD: u32 = 4;
pub(super) const HOT: u32 = 8;
pub(super) const WIDE: u32 = 2;

/// Up to this size, a coefficient in a tile is a sum of hot entries. Larger ones are gathered.
const LARGEST_SPLIT: u32 = 12;

/// Where an entry would best go.
pub(super) enum Kind {
    /// In this phase's tile.
    Hot(usize),
    /// In this phase's panel or, if there is no such phase, beyond all panels.
    Cold(usize),
    Wide,
}

impl Phases {
    /// Passes on an entry, or several that add up to it.
    #[inline]
    pub fn sort(&self, (column, mut rest): (u32, i32), mut take: impl FnMut(Kind, (u32, i32))) {
        if pack_cold(column, rest).is_none() {
            return take(Kind::Wide, (column, rest));
        }
        if column >= self.count as u32 * self.tile || rest.unsigned_abs() > LARGEST_SPLIT {
            let phase = ((column / self.panel) as usize).min(self.count);
            return take(Kind::Cold(phase), (column, rest));
        }
        while rest != 0 {
            let part = rest.clamp(*HOT_COEFFICIENTS.start(), *HOT_COEFFICIENTS.end());
            take(Kind::Hot((column / self.tile) as usize), (column, part));
            rest -= part;
        }
    }
}

/// How many entries of each [`Kind`] a piece has, for each team that shares it, rounded up.
#[derive(Clone, Copy, Default)]
pub(super) struct Census {
    hot: [u32; MAX_PHASES],
    cold: [u32; MAX_PHASES + 1],
    /// The sum of `cold` but for its rounding.
    all_cold: u32,
    wide: u32,
}

impl Census {
    pub fn take(entries: impl Iterator<Item = (u32, i32)>, phases: &Phases, spread: u32) -> Self {
        let mut all = Self::default();
        entries.for_each(|entry| {
            phases.sort(entry, |kind, _| match kind {
                Kind::Hot(phase) => all.hot[phase] += 1,
                Kind::Cold(phase) => all.cold[phase] += 1,
                Kind::Wide => all.wide += 1,
            });
        });
        let share = |entries: u32| entries.div_ceil(spread);
        Self {
            hot: all.hot.map(share),
            cold: all.cold.map(|entries| entries / spread),
            all_cold: share(all.cold.iter().sum()),
            wide: share(all.wide),
        }
    }

    /// Pieces with the same key pad each other least. The rare kind leads, to stay in few slices.
    pub fn key(&self) -> [u32; 4] {
        let later = self.hot[1..].iter().sum();
        [self.wide.div_ceil(WIDE), self.all_cold.div_ceil(COLD), self.hot[0].div_ceil(HOT), later]
    }
}

/// A slice's steps in one phase.
#[derive(Clone, Copy, Default)]
pub(super) struct Steps {
    pub cold: u32,
    pub hot: u32,
    pub wide: u32,
}

impl Steps {
    pub fn total(self) -> usize {
        (self.cold + self.hot + self.wide) as usize
    }

    /// The time that they take with the end of the slice, in no particular unit.
    pub fn cost(self) -> usize {
        (3 * (self.cold + self.wide) + 2 * self.hot + 2) as usize
    }

    /// Steps that hold all these pieces.
    ///
    /// A hot step is made only if it gives the teams an entry each on average; hot entries that are
    /// left over turn cold. Each phase gets the cold steps that its panel needs on average, and any
    /// cold entry can fill a gap in any phase.
    pub fn for_slice<'a>(
        pieces: impl ExactSizeIterator<Item = &'a Census> + Clone,
        phases: usize,
    ) -> [Self; MAX_PHASES] {
        let (mut steps, count) = ([Self::default(); MAX_PHASES], pieces.len() as u32);
        for (phase, Self { cold, hot, .. }) in steps[..phases].iter_mut().enumerate() {
            let filling = |step: u32| -> u32 {
                pieces.clone().map(|it| it.hot[phase].saturating_sub(step * HOT).min(HOT)).sum()
            };
            *hot = (0..).take_while(|&step| filling(step) >= count).count() as u32;
            let in_panel: u32 = pieces.clone().map(|it| it.cold[phase]).sum();
            *cold = (in_panel / count).div_ceil(COLD);
        }
        let cold_steps = |piece: &Census| {
            let left =
                steps.iter().zip(piece.hot).map(|(it, all)| all.saturating_sub(it.hot * HOT));
            (piece.all_cold + left.sum::<u32>()).div_ceil(COLD)
        };
        let needed = pieces.clone().map(cold_steps).max().unwrap_or(0);
        let given: u32 = steps.iter().map(|it| it.cold).sum();
        for (_, phase) in (given..needed).zip((0..phases).rev().cycle()) {
            steps[phase].cold += 1;
        }
        steps[0].wide = pieces.map(|it| it.wide.div_ceil(WIDE)).max().unwrap_or(0);
        steps
    }
}
