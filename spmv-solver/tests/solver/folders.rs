//! Work folders: stopping, resuming, damage and refusals.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use spmv_runtime::{Matrix, Vectors};
use spmv_solver::{Count, Error, Event, Options, Phase, Problem};

use crate::harness::{LARGE, Run, ell, options, random_matrix, run, run_until};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/solver/fixtures");
const PHASES: [Phase; 3] = [Phase::Sequence, Phase::Generator, Phase::Evaluation];

/// Its kernel is large, so the answer shows whether the random choices were kept.
fn problem() -> Problem {
    Problem::kernel(&random_matrix(300, 305, 12, 6))
}

fn in_folder(folder: &Path, blocks: &str, seed: Option<u64>) -> Options {
    let mut options = options(Count::AtMost(1), blocks);
    (options.workdir, options.seed) = (Some(folder.into()), seed);
    options
}

/// Stops once `phase` is more than `percent` done.
fn stop_in(prime: &str, problem: &Problem, options: &Options, phase: Phase, percent: u64) -> Run {
    let run = run_until(prime, problem, options, |event| {
        matches!(*event, Event::Progress { phase: now, done, total, .. }
            if now == phase && 100 * done > percent * total)
    });
    assert!(matches!(run.result, Err(Error::Stopped)), "{phase}: {:?}", run.result);
    run
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// The newest first.
fn checkpoints(folder: &Path) -> Vec<PathBuf> {
    contents(folder).into_keys().rev().filter(|path| !path.ends_with("spmv.lock")).collect()
}

#[test]
fn a_run_stopped_in_each_phase_resumes_with_the_seed_and_blocks_of_its_folder() {
    let (folder, problem) = (tempfile::tempdir().unwrap(), problem());
    let whole = run(LARGE, &problem, &in_folder(&folder.path().join("whole"), "5,3", Some(9)));
    let (products, answer) = (whole.products, whole.solution());
    for phase in PHASES {
        let folder = folder.path().join(phase.to_string());
        stop_in(LARGE, &problem, &in_folder(&folder, "5,3", Some(9)), phase, 50);
        let mut elsewhere = in_folder(&folder, "", None);
        elsewhere.load.cpu_kernel = spmv_runtime::Backend::Cpu.kernels().unwrap().pop();
        let mut first = None;
        let resumed = run_until(LARGE, &problem, &elsewhere, |event| {
            match *event {
                Event::Progress { phase: now, done, .. } if now == phase => {
                    _ = first.get_or_insert(done)
                }
                _ => {}
            }
            false
        });
        assert!(resumed.notes.contains(&format!("resuming in the {phase}")), "{}", resumed.notes);
        assert!(resumed.products < products && first != Some(0), "{phase} began again");
        assert_eq!(resumed.solution(), answer);
        let again = run(LARGE, &problem, &elsewhere);
        assert_eq!((again.products, again.solution()), (0, answer.clone()));
    }
}

#[test]
fn a_search_of_many_rounds_survives_a_stop_after_every_checkpoint() {
    let (folder, problem) = (tempfile::tempdir().unwrap(), random_matrix(60, 80, 3, 7));
    let (problem, mut options) = (Problem::kernel(&problem), options(Count::All, "2,1"));
    let answer = run("3", &problem, &options).solution();
    options.workdir = Some(folder.path().into());
    let stopped = || {
        run_until("3", &problem, &options, |event| {
            matches!(event, Event::Finished { phase: Phase::Sequence | Phase::Verification, .. })
        })
    };
    let finished = (0..200).find_map(|stops| Some((stops, stopped().result.ok()?)));
    let (stops, resumed) = finished.unwrap();
    assert!(stops >= 4, "{stops}");
    assert_eq!(resumed, answer);
}

#[test]
fn a_damaged_checkpoint_falls_back_to_the_one_before() {
    let (root, problem) = (tempfile::tempdir().unwrap(), problem());
    let answer = run(LARGE, &problem, &in_folder(&root.path().join("whole"), "5,3", Some(9)));
    let answer = answer.solution();
    let flip: fn(&mut Vec<u8>) = |bytes| bytes[500] ^= 4;
    let harms = [(flip, 1), (|bytes| bytes.truncate(1000), 1), (Vec::clear, 1), (flip, 2)];
    for (case, (harm, count)) in harms.into_iter().enumerate() {
        let folder = root.path().join(case.to_string());
        let mut options = in_folder(&folder, "5,3", Some(9));
        options.checkpoint_every = Duration::ZERO;
        stop_in(LARGE, &problem, &options, Phase::Evaluation, 50);
        for path in &checkpoints(&folder)[..count] {
            let mut bytes = fs::read(path).unwrap();
            harm(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        let resumed = run(LARGE, &problem, &in_folder(&folder, "", None));
        assert_eq!(resumed.notes.matches("is damaged").count(), count, "{}", resumed.notes);
        assert_eq!(resumed.products == 0, count == 1, "{}", resumed.notes);
        assert_eq!(resumed.solution(), answer);
    }
}

#[test]
fn the_folder_of_another_run_is_refused_and_left_untouched() {
    let (folder, problem) = (tempfile::tempdir().unwrap(), problem());
    let options = in_folder(folder.path(), "5,3", Some(9));
    stop_in(LARGE, &problem, &options, Phase::Sequence, 50);
    let (before, mut more) = (contents(folder.path()), options.clone());
    more.count = Count::AtMost(2);
    let maps = Vectors::random(&ell(LARGE), 300, 1, 1);
    for other in [
        run("2^107-1", &problem, &options),
        run(LARGE, &problem.clone().left(), &options),
        run(LARGE, &Problem::kernel(&random_matrix(300, 305, 12, 7)), &options),
        run(LARGE, &Problem::with_maps(&random_matrix(300, 305, 12, 6), maps), &options),
        run(LARGE, &problem, &more),
    ] {
        assert!(other.error().contains("belongs to another problem"));
    }
    for (blocks, seed) in [("4,2", None), ("", Some(1))] {
        let error = run(LARGE, &problem, &in_folder(folder.path(), blocks, seed)).error();
        assert!(error.contains("has seed 9 and blocks 5,3"), "{error}");
    }
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn a_memory_cap_shrinks_the_blocks_or_refuses_before_any_product() {
    let problem = Problem::kernel(&random_matrix(20_000, 20_000, 40, 8));
    let start = |blocks, memory| {
        let mut options = options(Count::AtMost(1), blocks);
        options.memory = Some(memory);
        options.load.backend = spmv_runtime::Backend::Cpu;
        let run = run_until(LARGE, &problem, &options, |event| matches!(event, Event::Note(_)));
        assert_eq!(run.products, 0);
        run
    };
    let mut seen: Vec<String> = Vec::new();
    let refusal = (0..).find_map(|step| {
        let run = start("", (4e8 * 0.8f64.powi(step)) as u64);
        seen.push(run.notes.lines().next().unwrap().into());
        matches!(run.result, Err(Error::TooLarge(_))).then(|| run.error())
    });
    assert!(refusal.unwrap().contains("of memory (sequence "));
    seen.dedup();
    assert!(seen.len() > 2, "{seen:?}");
    assert!(start("64,32", 100_000_000).error().contains("but the limit is 100.0 MB"));
}

#[test]
fn a_round_that_may_follow_and_would_not_fit_is_announced_at_the_start() {
    let mut options = options(Count::AtMost(1), "2,1");
    (options.memory, options.load.backend) = (Some(30_000_000), spmv_runtime::Backend::Cpu);
    let problem = Problem::kernel(&random_matrix(3000, 3000, 12, 8));
    let run = stop_in(LARGE, &problem, &options, Phase::Sequence, 0);
    assert!(run.notes.contains("the next will be refused: blocks 6,2 need"), "{}", run.notes);
}

#[test]
fn a_resume_needs_memory_only_for_the_phases_that_remain() {
    let (folder, problem) = (tempfile::tempdir().unwrap(), problem());
    let roomy = in_folder(folder.path(), "32,16", None);
    let mut tight = roomy.clone();
    (tight.memory, tight.load.backend) = (Some(20_000_000), spmv_runtime::Backend::Cpu);
    assert!(matches!(run(LARGE, &problem, &tight).result, Err(Error::TooLarge(_))));
    stop_in(LARGE, &problem, &roomy, Phase::Evaluation, 0);
    assert_eq!(run(LARGE, &problem, &tight).count(), 1);
}

#[test]
fn frequent_checkpoints_shorten_the_stretches_between_checks() {
    let problem = Problem::kernel(&random_matrix(2100, 2100, 12, 8));
    let (folder, mut saves) = (tempfile::tempdir().unwrap(), 0);
    let mut options = in_folder(folder.path(), "1,1", None);
    options.checkpoint_every = Duration::ZERO;
    let run = run_until(LARGE, &problem, &options, |event| {
        saves += usize::from(matches!(event, Event::Saved));
        saves == 2
    });
    // The usual stretch has over 200 products.
    assert!((16..100).contains(&run.products), "{}", run.products);
}

#[cfg(unix)]
#[test]
fn an_unreadable_checkpoint_is_passed_over_but_never_a_reason_to_start_anew() {
    let (folder, problem) = (tempfile::tempdir().unwrap(), problem());
    let options = in_folder(folder.path(), "5,3", None);
    stop_in(LARGE, &problem, &options, Phase::Evaluation, 0);
    let paths = &checkpoints(folder.path())[..2];
    let older = fs::read(&paths[1]).unwrap();
    for path in paths {
        fs::remove_file(path).unwrap();
        std::os::unix::fs::symlink("absent", path).unwrap();
    }
    assert!(matches!(run(LARGE, &problem, &options).result, Err(Error::Checkpoint { .. })));
    fs::remove_file(&paths[1]).unwrap();
    fs::write(&paths[1], older).unwrap();
    let resumed = run(LARGE, &problem, &options);
    assert!(resumed.notes.contains("cannot be read"), "{}", resumed.notes);
    assert_eq!((resumed.products, resumed.count()), (0, 1));
}

fn fixture_problem() -> Problem {
    Problem::kernel(&Matrix::open(format!("{FIXTURES}/matrix.sms")).unwrap())
}

/// A folder that holds one checkpoint.
fn holding(bytes: &[u8]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("spmv-checkpoint-00000001"), bytes).unwrap();
    folder
}

#[test]
fn checkpoints_of_version_1_still_resume() {
    let answer = run(LARGE, &fixture_problem(), &options(Count::AtMost(1), "")).solution();
    for stage in ["sequence", "generator", "evaluation", "finished"] {
        let folder = holding(&fs::read(format!("{FIXTURES}/v1/{stage}")).unwrap());
        let resumed = run(LARGE, &fixture_problem(), &in_folder(folder.path(), "", None));
        // Any further line would tell of a failed check, or of work done anew.
        let kinds = ["blocks 2,1, seed 5", "estimated", "products on"];
        let mut notes =
            resumed.notes.lines().filter(|line| !kinds.iter().any(|it| line.starts_with(it)));
        assert!(
            notes.next().is_some_and(|note| note.starts_with("resuming") && note.ends_with(stage))
        );
        assert_eq!(notes.next(), None, "{stage}");
        assert_eq!(resumed.solution(), answer);
    }
}

#[test]
fn a_checkpoint_of_a_later_version_is_refused() {
    let mut bytes = fs::read(format!("{FIXTURES}/v1/sequence")).unwrap();
    bytes[8] = 99;
    let (content, hash) = bytes.split_last_chunk_mut().unwrap();
    *hash = xxhash_rust::xxh3::xxh3_128(content).to_le_bytes();
    let folder = holding(&bytes);
    let error = run(LARGE, &fixture_problem(), &in_folder(folder.path(), "", None)).error();
    assert!(error.contains("have version 99"), "{error}");
}
