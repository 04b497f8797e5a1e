//! The sliced format: how many phases there are, and the tile and the panel of each.

use ptx_templates::kernels::{Geometry, sliced_entries::MAX_TILE_COLUMNS};

use crate::layout::{Machine, Source};

pub(super) const MAX_PHASES: usize = 8;
/// Cards divide their memory between L1 and shared memory in steps, and the last step starves the
/// gathers. Taking this much less than a block can have stays below it.
const LEFT_FOR_L1: u32 = 36 << 10;
/// For longer rows of a block, parking sums costs more than another tile or panel saves.
const LONGEST_PHASED_ROW: u32 = 32;
/// The kernel numbers the lanes of all slices in 32 bits.
const MOST_PHASED_ROWS: usize = 1 << 26;
/// What parking a row's sum and fetching it again costs, in gathers from L2.
const PARKING_COST: f64 = 2.5;
/// With fewer entries of a row to a panel, its steps are mostly padding.
const LEAST_PANEL_ENTRIES: f64 = 12.0;
/// So many rows are looked at to judge the tiles.
const SAMPLE_ROWS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Phases {
    pub count: usize,
    /// The columns in each tile, and in each panel.
    pub tile: u32,
    pub panel: u32,
    /// The kernel's record of all this.
    pub record: [u32; 4],
}

impl Phases {
    pub fn choose(source: &Source, geometry: &Geometry, machine: &Machine) -> Self {
        let (row_bytes, dimension) = (geometry.shape.row_bytes(), source.numbering.dimension());
        let most = machine.shared_bytes.saturating_sub(LEFT_FOR_L1).max(machine.shared_bytes / 4);
        let room = geometry.hot_bytes.min(most) / row_bytes;
        // Every block copies every column of a tile, so a lighter one is cheaper to gather.
        let worth_copying = source.numbering.columns_of_weight(machine.multiprocessors);
        let tile = room.min(MAX_TILE_COLUMNS).min(worth_copying);

        // L2 keeps what all multiprocessors read twice, once in each half, and the matrix passes
        // through it too. A vector that is little longer than a panel is best kept whole.
        let (bytes, panel_bytes) =
            (dimension as u64 * u64::from(row_bytes), machine.l2_bytes / 10 * 3);
        let whole = bytes <= u64::from(panel_bytes) * 5 / 4;
        let panels = if whole { 1 } else { bytes.div_ceil(panel_bytes.max(1).into()) as usize };

        let mut count = 1;
        if tile > 0 && row_bytes <= LONGEST_PHASED_ROW && source.rows.len() <= MOST_PHASED_ROWS {
            let (in_tiles, in_row) = sample(source, tile);
            // Copying a line takes about as long as two gathers.
            let lines = f64::from(machine.multiprocessors) * f64::from(tile * row_bytes) / 128.0;
            let cost = PARKING_COST + 2.0 * lines / source.rows.len() as f64;
            // The first tile has room to spare only if no other column is worth copying.
            let further = if tile < worth_copying { &in_tiles[1..] } else { &[] };
            let tiles = 1 + further.iter().take_while(|&&saved| saved >= cost).count();
            let panels = panels.min((in_row / LEAST_PANEL_ENTRIES) as usize);
            count = tiles.max(panels).min(MAX_PHASES).min(dimension / tile as usize);
        }

        let even = dimension.div_ceil(count) as u32;
        let panel = if whole { even } else { even.min(panel_bytes / row_bytes) }.max(1);
        let total = bytes.min(u32::MAX.into()) as u32;
        let (stride, kept) = if whole { (0, total) } else { (panel, panel * row_bytes) };
        Self { count, tile, panel, record: [count as u32, stride, kept, total] }
    }
}

/// A row's mean number of entries in each tile, and in all.
fn sample(source: &Source, tile: u32) -> ([f64; MAX_PHASES], f64) {
    let rows = source.rows.clone().step_by(source.rows.len() / SAMPLE_ROWS + 1);
    let (mut in_tiles, mut in_all, count) = ([0u64; MAX_PHASES], 0u64, rows.len().max(1) as f64);
    for row in rows.filter(|&row| row < source.matrix.rows()) {
        for (column, _) in source.matrix.stored_row(row).entries() {
            let number = source.numbering.internal[column as usize] / tile;
            in_tiles.get_mut(number as usize).into_iter().for_each(|entries| *entries += 1);
            in_all += 1;
        }
    }
    (in_tiles.map(|entries| entries as f64 / count), in_all as f64 / count)
}

#[cfg(test)]
mod tests {
    use ptx_templates::{Format, Options, Plan};
    use rand::SeedableRng;

    use super::*;
    use crate::{Matrix, layout::Numbering, selftest::cases};

    fn choose(vectors: usize, l2_bytes: u32) -> Phases {
        let matrix = cases::crowded_rows(&mut SeedableRng::seed_from_u64(1)).unwrap();
        let mut options = Options::default();
        (options.vectors, options.hot_bytes) = (vectors, Some(cases::SMALL_TILE_BYTES));
        choose_for(&matrix, options, l2_bytes)
    }

    fn choose_for(matrix: &Matrix, options: Options, l2_bytes: u32) -> Phases {
        let numbering = Numbering::new(matrix, Format::Sliced);
        let source = Source { matrix, rows: 0..matrix.rows(), numbering: &numbering };
        let plan = Plan::new(&"2^217-61".parse().unwrap(), 1024, &options).unwrap();
        let (multiprocessors, shared_bytes) = (132, 227 << 10);
        let machine =
            Machine { multiprocessors, shared_bytes, l2_bytes, resident_blocks: &|_| Ok(1) };
        Phases::choose(&source, &Geometry::new(&plan, &options).unwrap(), &machine)
    }

    #[test]
    fn the_self_test_has_several_phases_on_a_large_card() {
        let record = [4, 0, 600 * 32, 600 * 32];
        assert_eq!(choose(1, 50 << 20), Phases { count: 4, tile: 32, panel: 150, record });
    }

    #[test]
    fn columns_too_light_for_the_first_tile_get_no_second() {
        // A thousand columns of weight 200, and a thousand of 120.
        let run = |first: usize, length: usize, row| {
            (0..length).map(move |at| (first + (row * length + at) % 1000, 1))
        };
        let rows = (0..10_000).map(|row| run(0, 20, row).chain(run(1000, 12, row)));
        let matrix = Matrix::from_rows(10_000, rows).unwrap();
        let Phases { count, tile, .. } = choose_for(&matrix, Options::default(), 50 << 20);
        assert_eq!((count, tile), (1, 1000));
    }

    #[test]
    fn a_vector_beyond_the_cache_is_kept_panel_by_panel() {
        assert_eq!(choose(1, 12_800).record, [4, 120, 3840, 600 * 32]);
        assert_eq!(choose(4, 12_800).record, [1, 30, 3840, 600 * 128]);
    }
}
