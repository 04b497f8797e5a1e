//! Rows as aligned text.

use std::fmt;

use super::{Row, significant};

#[derive(Clone, Copy, PartialEq)]
enum Align {
    Left,
    Right,
}

/// A table that is built column by column, and leaves out the columns that are empty.
pub struct Table<'a> {
    rows: &'a [Row],
    /// The heading, then a cell for each row.
    columns: Vec<(Align, Vec<String>)>,
}

impl<'a> Table<'a> {
    pub fn new(rows: &'a [Row]) -> Self {
        Self { rows, columns: Vec::new() }
    }

    /// The kernel, its plan, what it takes of a GPU, and its speed.
    pub fn measurements(self) -> Self {
        self.text("kernel", |row| Some(&row.kernel))
            .text("plan", |row| Some(row.plan()))
            .number("period", |row| row.products_per_reduction)
            .number("threads", |row| row.block_threads)
            .number("registers", |row| row.registers)
            .number("shared", |row| row.shared_bytes)
            .number("occupancy", |row| row.occupancy.map(|share| format!("{:.0}%", 100.0 * share)))
            .number("ms", |row| row.ms_per_product.map(|ms| significant(ms, 4)))
            .number("GFLOP/s", |row| row.gflops.map(|rate| significant(rate, 3)))
    }

    /// How many times as fast each row is as the one that `baseline` gives for it.
    pub fn speed_up(self, heading: &str, baseline: impl Fn(&Row) -> Option<&'a Row>) -> Self {
        self.number(heading, |row| {
            Some(format!("{:.2}", baseline(row)?.ms_per_product? / row.ms_per_product?))
        })
    }

    pub fn text<T: ToString>(self, heading: &str, cell: impl Fn(&'a Row) -> Option<T>) -> Self {
        self.column(Align::Left, heading, &|row| Some(cell(row)?.to_string()))
    }

    pub fn number<T: ToString>(self, heading: &str, cell: impl Fn(&'a Row) -> Option<T>) -> Self {
        self.column(Align::Right, heading, &|row| Some(cell(row)?.to_string()))
    }

    fn column(
        mut self,
        align: Align,
        heading: &str,
        cell: &dyn Fn(&'a Row) -> Option<String>,
    ) -> Self {
        let cells: Vec<_> = self.rows.iter().map(cell).collect();
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or_else(|| "-".into()));
            self.columns.push((align, [heading.into()].into_iter().chain(cells).collect()));
        }
        self
    }

    fn line(&self, index: usize) -> String {
        let cells = self.columns.iter().map(|(align, cells)| {
            let width = cells.iter().map(String::len).max().unwrap_or(0);
            match align {
                Align::Left => format!("{:<width$}", cells[index]),
                Align::Right => format!("{:>width$}", cells[index]),
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().into()
    }
}

/// The name of a table stands above its rows, and the reason for a missing time below its row.
impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.line(0))?;
        let mut table = None;
        for (index, row) in self.rows.iter().enumerate() {
            if let Some(name) = row.table.filter(|&name| table != Some(name)) {
                writeln!(f, "\n[{name}]")?;
            }
            table = row.table;
            writeln!(f, "{}", self.line(index + 1))?;
            row.error.iter().try_for_each(|cause| writeln!(f, "  no time: {cause}"))?;
        }
        Ok(())
    }
}
