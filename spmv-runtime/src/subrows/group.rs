//! The common parts of a few rows that meet in one column.

use std::cmp::Reverse;

/// A set of the group's rows, one bit each.
pub(super) type Members = u64;
pub(super) const MAX_ROWS: usize = Members::BITS as usize;

/// The coefficients that a sub-row can have.
const VALUES: [i32; 4] = [1, -1, 2, -2];
/// How many sets of rows are tried.
const CANDIDATES: usize = 24;

/// Rows, each with the sign that makes its entry in the seed column 1.
pub(super) struct Group {
    rows: usize,
    /// For each of the matrix's columns, one more than its index in `columns`, or 0.
    slots: Vec<u32>,
    columns: Vec<Column>,
}

#[derive(Clone, Copy)]
struct Column {
    index: u32,
    /// The rows with any entry here, and those with each of [`VALUES`].
    present: Members,
    holders: [Members; VALUES.len()],
}

pub(super) struct SubRow {
    pub members: Members,
    /// By rising column.
    pub entries: Vec<(u32, i32)>,
    /// In entries, with the sub-row's own cost taken off.
    pub saving: usize,
}

impl Column {
    /// The best value for a sub-row of `members`, and the entries that it saves: those that it
    /// matches, less its own and those that it makes where there were none.
    fn best(&self, members: Members) -> Option<(i32, usize)> {
        let cost = 1 + (members & !self.present).count_ones();
        if cost * 2 > members.count_ones() {
            return None;
        }
        let matches = self.holders.map(|holders| (holders & members).count_ones());
        let (value, matches) = VALUES.into_iter().zip(matches).max_by_key(|pair| pair.1)?;
        (matches > cost && 2 * matches > members.count_ones())
            .then(|| (value, (matches - cost) as usize))
    }
}

impl Group {
    pub fn new(columns: usize) -> Self {
        Self { rows: 0, slots: vec![0; columns], columns: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.columns.drain(..).for_each(|column| self.slots[column.index as usize] = 0);
        self.rows = 0;
    }

    /// Adds `sign` times a row, of at most [`MAX_ROWS`].
    pub fn push(&mut self, sign: i32, entries: impl Iterator<Item = (u32, i32)>) {
        let bit = 1 << self.rows;
        self.rows += 1;
        for (index, coefficient) in entries {
            let slot = &mut self.slots[index as usize];
            if *slot == 0 {
                self.columns.push(Column { index, present: 0, holders: [0; VALUES.len()] });
                *slot = self.columns.len() as u32;
            }
            let column = &mut self.columns[*slot as usize - 1];
            column.present |= bit;
            for (holders, value) in column.holders.iter_mut().zip(VALUES) {
                *holders |= if value == sign * coefficient { bit } else { 0 };
            }
        }
    }

    /// Greedily picks sub-rows with no member in common.
    pub fn cover(&self, row_cost: usize) -> Vec<SubRow> {
        let is_shared = |column: &&Column| column.holders.into_iter().any(has_several);
        let columns: Vec<Column> = self.columns.iter().filter(is_shared).copied().collect();
        let saving = |members: Members| {
            let saved = columns.iter().filter_map(|column| column.best(members)).map(|best| best.1);
            saved.sum::<usize>().saturating_sub(members.count_ones() as usize + row_cost)
        };
        let mut offers: Vec<_> =
            candidates(&columns).into_iter().map(|members| (saving(members), members)).collect();
        let mut cover = Vec::new();
        while let Some(&(most @ 1.., members)) = offers.iter().max() {
            let entry = |column: &Column| Some((column.index, column.best(members)?.0));
            let mut entries: Vec<_> = columns.iter().filter_map(entry).collect();
            entries.sort_unstable();
            cover.push(SubRow { members, entries, saving: most });
            for offer in offers.iter_mut().filter(|offer| offer.1 & members != 0) {
                let rest = offer.1 & !members;
                *offer = (if has_several(rest) { saving(rest) } else { 0 }, rest);
            }
        }
        cover
    }
}

fn has_several(members: Members) -> bool {
    members & members.wrapping_sub(1) != 0
}

/// The rows that contain one relation are exactly those that hold its light columns, so their set
/// comes up several times. Sets that meet by chance come up once.
fn candidates(columns: &[Column]) -> Vec<Members> {
    let sets = columns.iter().flat_map(|column| column.holders);
    let mut sets: Vec<Members> = sets.filter(|&set| has_several(set)).collect();
    sets.sort_unstable();
    let repeated = sets.chunk_by(|a, b| a == b).filter(|run| run.len() > 1);
    let mut ranked: Vec<_> =
        repeated.map(|run| (run.len() * (run[0].count_ones() as usize - 1), run[0])).collect();
    ranked.sort_unstable_by_key(|&candidate| Reverse(candidate));
    ranked.into_iter().take(CANDIDATES).map(|candidate| candidate.1).collect()
}
