//! Reading and writing a stream in pieces, with the work on them spread over all cores.

use std::{
    io::{self, Write},
    ops::Range,
    sync::Mutex,
};

use rayon::prelude::*;

use crate::error::Result;

/// Each thread in turn has `fill` load its buffer, until that returns false, and then runs `parse`
/// on it. The results are in the stream's order, and an error is the first one in the stream.
pub(super) fn read<B: Default, T: Send>(
    fill: impl FnMut(&mut B) -> Result<bool> + Send,
    parse: impl Fn(&B) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    // The stream is dropped at its end or at an error.
    let shared = Mutex::new((Some(fill), 0usize));
    let lock = || shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let workers = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
    let results = workers.flat_map_iter(|_| {
        let (mut buffer, mut results) = (B::default(), Vec::new());
        loop {
            let mut stream = lock();
            let Some(fill) = &mut stream.0 else { return results };
            let (filled, index) = (fill(&mut buffer), stream.1);
            stream.1 += 1;
            if !matches!(filled, Ok(true)) {
                stream.0 = None;
                results.extend(filled.err().map(|error| (index, Err(error))));
                return results;
            }
            drop(stream);
            let result = parse(&buffer);
            if result.is_err() {
                lock().0 = None;
            }
            results.push((index, result));
        }
    });
    let mut results: Vec<_> = results.collect();
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

/// Writes what `print` makes of the items `0..count`, in runs of `run` items.
pub(super) fn write(
    out: &mut dyn Write,
    count: usize,
    run: usize,
    print: impl Fn(Range<usize>, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let run = run.max(1);
    let mut buffers = vec![Vec::new(); 2 * rayon::current_num_threads()];
    for first in (0..count).step_by(run * buffers.len()) {
        buffers.par_iter_mut().enumerate().for_each(|(index, buffer)| {
            let start = count.min(first + index * run);
            buffer.clear();
            print(start..count.min(start + run), buffer);
        });
        buffers.iter().try_for_each(|buffer| out.write_all(buffer))?;
    }
    Ok(())
}
