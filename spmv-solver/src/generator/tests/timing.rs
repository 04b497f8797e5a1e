//! A benchmark, not a test: see docs/generator.md.

use std::time::{Duration, Instant};

use super::*;

/// A field of /proc/self/status, in megabytes.
fn megabytes(key: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let value = status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
    value.and_then(|value| value.parse().ok()).map_or(f64::NAN, |kib: f64| kib * 1024e-6)
}

/// The user and system time of this process, in seconds.
fn processor_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let ticks = stat.split_whitespace().skip(13).take(2).flat_map(str::parse::<f64>);
    ticks.sum::<f64>() / 100.0
}

#[test]
#[ignore = "a benchmark: GENERATOR=N,m,n,bits[,instruction set] chooses its size"]
fn time_one_search() {
    let choice = std::env::var("GENERATOR").unwrap_or("14450,8,4,217".into());
    let words: Vec<_> = choice.split(',').collect();
    let [size, m, n, bits] = [0, 1, 2, 3].map(|i| words[i].parse::<usize>().unwrap());
    let mut sets = InstructionSet::available().into_iter();
    let set = sets.find(|set| words.get(4).is_none_or(|name| *name == set.name)).unwrap();
    let (field, length) = (Field::of_bits(bits), size.div_ceil(m) + size.div_ceil(n));
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let terms = field.random(length * m * n, rng);
    let sequence = Sequence::new(&field, m, n, &terms).unwrap();

    let (memory, processor, start) = (megabytes("VmRSS:"), processor_seconds(), Instant::now());
    let (mut last, mut silence, mut quarters) = (start, Duration::ZERO, Vec::new());
    let saves = std::env::var("CHECKPOINTS").map_or(0.0, |count| count.parse::<f64>().unwrap());
    let mut saved = 0.0;
    let mut observer = |progress: &Progress<'_>| {
        let now = Instant::now();
        (silence, last) = (silence.max(now - last), now);
        if progress.fraction() * 4.0 >= quarters.len() as f64 + 1.0 {
            quarters.push(now - start);
        }
        if progress.fraction() * saves >= saved + 1.0 {
            std::hint::black_box(progress.checkpoint());
            saved += 1.0;
        }
        ControlFlow::Continue(())
    };
    let found = Search::new(sequence).on(set).run(&mut observer).unwrap();
    let (wall, processor) = (start.elapsed(), processor_seconds() - processor);
    let (memory, start) = (megabytes("VmHWM:") - memory, Instant::now());
    assert!(check(sequence, &found, rng));
    let expected = estimate(m, n, length, bits);
    let (bytes, seconds) = (expected.bytes, expected.seconds(rayon::current_num_threads()));
    println!(
        "{choice} on {}, {} threads: {wall:.2?} (estimate {seconds:.2}), {processor:.2} core-s, \
         {memory:.0} MB (estimate {:.0}), check {:.2?}, longest silence {silence:.2?}, \
         quarters at {quarters:.1?}",
        set.name,
        rayon::current_num_threads(),
        bytes as f64 / 1e6,
        start.elapsed(),
    );
}
