//! Checkpoints: each is given a right checksum, and a small solve resumes from it.
#![no_main]

use std::{fs, ops::ControlFlow, sync::LazyLock};

use spmv_runtime::{Backend, Kernel, Matrix};
use spmv_solver::{Options, Problem, solve, verify};

/// The problem that the seeds belong to.
static PROBLEM: LazyLock<(Kernel, Problem)> = LazyLock::new(|| {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../spmv-solver/tests/solver/fixtures");
    let matrix = Matrix::open(format!("{fixtures}/matrix.sms")).unwrap();
    let kernel = Kernel::new(&"2^127-1".parse().unwrap(), 64, &Default::default()).unwrap();
    (kernel, Problem::kernel(&matrix))
});

/// A checkpoint may ask for any amount of sound work. These cut it short.
const MEMORY: u64 = 17_000_000;
const EVENTS: usize = 40;

libfuzzer_sys::fuzz_target!(init: spmv_fuzz::single_thread(), |bytes: &[u8]| {
    let ((kernel, problem), folder) = (&*PROBLEM, tempfile::tempdir().unwrap());
    let content = &bytes[..bytes.len().saturating_sub(16)];
    let file = [content, &xxhash_rust::xxh3::xxh3_128(content).to_le_bytes()].concat();
    fs::write(folder.path().join("spmv-checkpoint-00000001"), file).unwrap();
    let (mut options, mut events) = (Options::default(), 0);
    (options.workdir, options.memory) = (Some(folder.path().into()), Some(MEMORY));
    options.load.backend = Backend::Cpu;
    let result = solve(kernel, problem, &options, &mut |event| {
        // A run that starts afresh shows nothing about its checkpoint.
        let afresh = matches!(event, spmv_solver::Event::Note(note) if note.contains("is damaged"));
        events += 1;
        if afresh || events > EVENTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if let Ok(solution) = result {
        verify(problem, &solution.to_vectors()).unwrap();
    }
});
