//! `spmv bench --ell-bits`

use spmv_runtime::{
    Ell,
    tune::{self, Candidate, Workbench},
};

use super::{Args, Comparison};
use crate::{
    chart,
    common::{Console, Failure, Result},
    report::{self, Row, Setting, Table},
};

/// Sizes of `l`, rising and distinct.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes(Vec<u64>);

/// A list of sizes and of ranges `FIRST:LAST:STEP`.
pub fn sizes(text: &str) -> std::result::Result<Sizes, String> {
    let mut sizes = Vec::new();
    for item in text.split(',') {
        let numbers: Option<Vec<u64>> = item.split(':').map(|n| n.trim().parse().ok()).collect();
        let (first, last, step) = match numbers.as_deref() {
            Some(&[size]) => (size, size, 1),
            Some(&[first, last, step]) if first <= last && step > 0 => (first, last, step),
            _ => return Err(format!("`{item}` is no size like 217 and no range like 100:1000:50")),
        };
        if first < 2 || last > Ell::MAX_BITS {
            return Err(format!("`{item}` is out of range: l has 2 to {} bits", Ell::MAX_BITS));
        }
        sizes.extend((first..=last).step_by(step.min(last) as usize));
    }
    sizes.sort_unstable();
    sizes.dedup();
    Ok(Sizes(sizes))
}

pub fn compare(args: &Args, Sizes(sizes): &Sizes, console: &Console) -> Result<Comparison> {
    let ((mut options, load), width) = (args.kernel.options()?, args.width());
    options.vectors = width;
    let given = Candidate { options, cpu_kernel: load.cpu_kernel };
    let candidates =
        if options.arithmetic.is_some() { vec![given] } else { tune::arithmetics(&given).into() };
    let target = report::target(&args.kernel, console)?;
    let matrix = args.matrix.open_as(args.transpose, console)?;

    let phase = console.phase("timing", 0, (sizes.len() * candidates.len()) as u64, "kernels");
    let mut setting = Setting::new(&target, &matrix, args.transpose, width);
    let mut rows = Vec::new();
    let mut workbench = Workbench::new(&target, &matrix, &tune::prime_of_size(sizes[0])?, width)?;
    for &bits in sizes {
        if bits != sizes[0] {
            workbench.change_prime(&tune::prime_of_size(bits)?)?;
        }
        for candidate in &candidates {
            let trial = workbench.trial(candidate, args.time_for_each(), []);
            rows.push(Row { ell_bits: Some(bits), ..Row::new(&trial, &setting) });
            phase.set(rows.len() as u64);
        }
    }
    setting.device = workbench.device().into();
    drop(phase);
    if rows.iter().all(|row| !row.verified && !row.broken) {
        return Err(Failure::Input(rows.swap_remove(0).error.unwrap_or_default()));
    }

    let mut table = Table::new(&rows).number("bits", |row| row.ell_bits).measurements();
    if candidates.len() > 1 {
        let in_rns = |row: &Row| rows.iter().find(|first| first.ell_bits == row.ell_bits);
        table = table.speed_up("over rns", in_rns);
    }
    Ok(Comparison { table: table.to_string(), chart: chart::lines, setting, rows })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_ranges_are_merged_in_order() {
        assert_eq!(sizes("217, 100:350:100,200"), Ok(Sizes(vec![100, 200, 217, 300])));
        for text in ["", "1", "1025", "5:4:1", "4:5:0", "100:200", "100..200", "-3"] {
            assert!(sizes(text).is_err(), "{text}");
        }
    }
}
