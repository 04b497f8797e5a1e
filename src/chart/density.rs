//! Where the entries of a matrix lie, as in the paper's first figure: the darker, the denser.

use std::ops::Range;

use plotters::{prelude::*, style::text_anchor::HPos};
use rayon::prelude::*;
use spmv_runtime::Matrix;

use super::{Canvas, Drawn, INK, font, picture};
use crate::report::significant;

/// The most cells along a side, and the side in pixels.
const CELLS: usize = 128;
const SIDE: usize = 512;
/// Shades of grey beside white, which only an empty cell gets.
const SHADES: u8 = 24;
/// The top left corner of the matrix, and the left edge of the key.
const CORNER: (i32, i32) = (88, 24);
const KEY: i32 = CORNER.0 + SIDE as i32 + 24;

/// Part `index` of `0..length` cut into `parts` nearly equal ones.
fn part(index: usize, parts: usize, length: usize) -> Range<usize> {
    let start = |index: usize| (index as u64 * length as u64).div_ceil(parts as u64) as usize;
    start(index)..start(index + 1)
}

/// For each cell of a grid over the matrix, row by row, the share of its places that hold an entry.
fn densities(matrix: &Matrix) -> Vec<Vec<f64>> {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    let (down, across) = (rows.min(CELLS), columns.min(CELLS));
    let cell = |at: usize, cells: usize, length: usize| at * cells / length;
    let count = |strip: usize| {
        let mut counts = vec![0u64; across];
        for (column, _) in part(strip, down, rows).flat_map(|row| matrix.row(row)) {
            counts[cell(column, across, columns)] += 1;
        }
        counts
    };
    let mut counts: Vec<_> = (0..down).into_par_iter().map(count).collect();
    for (row, column, _) in matrix.large_entries() {
        counts[cell(row, down, rows)][cell(column, across, columns)] += 1;
    }
    let places = |y, x| part(y, down, rows).len() as f64 * part(x, across, columns).len() as f64;
    let strip = |y: usize| (0..across).map(|x| counts[y][x] as f64 / places(y, x)).collect();
    (0..down).map(strip).collect()
}

pub fn density(matrix: &Matrix) -> String {
    let (cells, counts) = (densities(matrix), matrix.statistics());
    let subtitle = format!("{} x {}, {} entries", counts.rows, counts.columns, counts.entries);
    let size = (KEY as u32 + 112, CORNER.1 as u32 + SIDE as u32 + 20);
    picture(["Density of the entries", &subtitle], size, &|canvas| draw(canvas, matrix, &cells))
}

fn grey(shade: u8) -> ShapeStyle {
    let level = (235.0 * (1.0 - f64::from(shade - 1) / f64::from(SHADES - 1))) as u8;
    RGBColor(level, level, level).filled()
}

fn draw(canvas: &Canvas, matrix: &Matrix, cells: &[Vec<f64>]) -> Drawn {
    // Densities span several powers of ten, so shades go by their logarithm.
    let occupied = || cells.iter().flatten().copied().filter(|&density| density > 0.0);
    let most = occupied().reduce(f64::max).unwrap_or(1.0);
    let least = occupied().fold(most / 10.0, f64::min);
    let shade = |density: f64| {
        let height = (density / least).ln() / (most / least).ln();
        if density > 0.0 { 1 + (height * f64::from(SHADES - 1)).round() as u8 } else { 0 }
    };
    let at = |x: usize, y: usize| (CORNER.0 + x as i32, CORNER.1 + y as i32);
    for (y, strip) in cells.iter().enumerate() {
        let (shades, mut x): (Vec<u8>, _) = (strip.iter().copied().map(shade).collect(), 0);
        let (pixel, pixels) = (|x| part(x, strip.len(), SIDE).start, part(y, cells.len(), SIDE));
        // One rectangle for a run of one shade keeps the file small.
        for run in shades.chunk_by(u8::eq) {
            let corners = [at(pixel(x), pixels.start), at(pixel(x + run.len()), pixels.end)];
            if run[0] > 0 {
                canvas.draw(&Rectangle::new(corners, grey(run[0])))?;
            }
            x += run.len();
        }
    }
    canvas.draw(&Rectangle::new([at(0, 0), at(SIDE, SIDE)], INK))?;

    let (top, bottom, right) = (CORNER.1, at(0, SIDE).1, at(SIDE, 0).0);
    for (text, anchor, place) in [
        ("column 0".into(), HPos::Left, (CORNER.0, top - 10)),
        (matrix.columns().to_string(), HPos::Right, (right, top - 10)),
        ("row 0".into(), HPos::Right, (CORNER.0 - 6, top + 6)),
        (matrix.rows().to_string(), HPos::Right, (CORNER.0 - 6, bottom - 6)),
    ] {
        canvas.draw_text(&text, &font(15, anchor), place)?;
    }
    if occupied().next().is_none() {
        return Ok(());
    }
    for shade in 1..=SHADES {
        let pixels = part(usize::from(SHADES - shade), SHADES.into(), SIDE);
        let corners = [(KEY, at(0, pixels.start).1), (KEY + 16, at(0, pixels.end).1)];
        canvas.draw(&Rectangle::new(corners, grey(shade)))?;
    }
    for step in 0..=4 {
        let density = most * (least / most).powf(f64::from(step) / 4.0);
        let place = (KEY + 22, top + 6 + step * (SIDE as i32 - 12) / 4);
        let text = format!("{}%", significant(100.0 * density, 2));
        canvas.draw_text(&text, &font(15, HPos::Left), place)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use spmv_runtime::BigInt;

    use super::*;

    #[test]
    fn cells_of_unequal_size_show_no_false_pattern() {
        let full = Matrix::from_rows(300, (0..200).map(|_| (0..300).map(|column| (column, 1))));
        let cells = densities(&full.unwrap());
        assert_eq!(cells, vec![vec![1.0; CELLS]; CELLS]);
    }

    #[test]
    fn an_entry_of_any_size_lands_in_its_own_cell() {
        let entries = [(0, 255, BigInt::from(-1)), (2, 2, BigInt::from(1) << 90)];
        let cells = densities(&Matrix::from_big_triples(3, 256, entries).unwrap());
        let mut expected = vec![vec![0.0; CELLS]; 3];
        (expected[0][127], expected[2][1]) = (0.5, 0.5);
        assert_eq!(cells, expected);
    }
}
