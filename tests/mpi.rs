//! `mpirun spmv solve`, on this machine's shared memory and loopback. It needs Open MPI.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "cli/harness.rs"]
mod harness;

use std::{
    fs,
    process::{Child, Command, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
    thread::sleep,
    time::Duration,
};

use harness::{Folder, Run, SPMV};

const P30: &str = "--matrix samples/p30.sparse.bin --sm samples/p30.sm";
const P45: &str = "--matrix samples/p45.sparse.bin --sm samples/p45.sm";
/// Its kernel is larger than a line, so the answer depends on every random choice.
const P30_LEFT: &str = "--ell 2^127-1 --matrix samples/p30.sparse.bin --left";
/// With a checkpoint after every check, this is under way for long enough to be disturbed.
const LONG: &str = "--ell 2^127-1 --matrix a.bin --workdir run";

/// Ranks wait for each other by polling, so jobs side by side would only slow each other down.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A job in which each rank leaves its process number in a file. A shell expands `arguments`.
fn mpirun(folder: &Folder, ranks: usize, arguments: &str) -> Command {
    let rank = format!(
        "RANK=$OMPI_COMM_WORLD_RANK; echo $$ >pid$RANK; exec \"$0\" solve --backend cpu --threads 1 {arguments}"
    );
    let mut command = Command::new("mpirun");
    command.args(["--oversubscribe", "--bind-to", "none", "--timeout", "200"]);
    command.args(["-n", &ranks.to_string(), "sh", "-c", &rank, SPMV]).current_dir(folder.path(""));
    command.envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
        ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ]);
    command
}

fn solve(folder: &Folder, ranks: usize, arguments: &str) -> Run {
    Run::of(mpirun(folder, ranks, arguments), b"")
}

/// The group, rows, entries, products and products of one vector that each rank reports.
fn reports(run: &Run) -> Vec<[u64; 5]> {
    let lines = run.stderr.lines().filter_map(|line| line.strip_prefix("rank ")?.split_once(':'));
    let numbers = |(_, text): (_, &str)| {
        let mut numbers = text.split([' ', ',', '(']).filter_map(|word| word.parse().ok());
        [(); 5].map(|()| numbers.next().unwrap())
    };
    lines.map(numbers).collect()
}

#[test]
fn every_arrangement_gives_the_answer_of_one_process() {
    let (_turn, folder) = (turn(), Folder::new());
    let all = [(1, 1), (2, 1), (3, 1), (4, 1), (2, 2), (3, 3), (4, 4), (4, 2)];
    for (system, arrangements) in [(P45, &all[..]), (P30, &all[6..]), (P30_LEFT, &all[2..])] {
        let system = format!("{system} --block 8,4 --seed 5");
        let answer = folder.spmv(&format!("solve {system}")).ok();
        let matrix = system.split(' ').find(|word| word.ends_with(".bin")).unwrap();
        let info = folder.spmv(&format!("info --json --matrix {matrix}")).json();
        let [rows, entries] = ["rows", "entries"].map(|key| info[key].as_u64().unwrap());
        for &(ranks, split) in arrangements {
            let run = solve(&folder, ranks, &format!("{system} --split {split}"));
            let (work, notes) = (reports(&run), run.stderr.clone());
            assert!(run.ok() == answer && work.len() == ranks, "{notes}");
            for (index, group) in work.chunks(split).enumerate() {
                let sum = |field: usize| group.iter().map(|rank| rank[field]).sum::<u64>();
                assert_eq!((sum(1), sum(2)), (rows, entries), "{notes}");
                // The sequence has 3N/8 products and the evaluation N/4. The first group checks.
                let vectors = [index + 1, index].map(|it| (4 * it).div_ceil(ranks / split) as u64);
                let least = (vectors[0] - vectors[1]) * (3 * rows / 8) + rows / 4 - 4;
                for &[number, _, share, products, vector_products] in group {
                    assert_eq!((number, products), (index as u64, group[0][3]), "{notes}");
                    assert!(vector_products >= least, "{notes}");
                    assert!(index == 0 || vector_products < least + 80, "{notes}");
                    assert!(share * split as u64 <= entries * 5 / 4, "{notes}");
                }
            }
        }
    }
}

fn long_folder() -> Folder {
    let folder = Folder::new();
    folder.spmv("generate --rows 4000 --row-weight 12 --output a.bin").ok();
    folder
}

/// Starts a job, sends `signal` to one rank once the sequence is under way, and waits for the end.
fn disturb(folder: &Folder, ranks: usize, arguments: &str, (rank, signal): (usize, &str)) -> Run {
    let newest = || {
        let names = fs::read_dir(folder.path("run")).ok()?.flatten().map(|entry| entry.file_name());
        names.filter_map(|it| it.to_str()?.strip_prefix("spmv-checkpoint-")?.parse().ok()).max()
    };
    let wanted: u64 = newest().unwrap_or(1) + 1;
    let mut command = mpirun(folder, ranks, &format!("{LONG} --checkpoint-every 0 {arguments}"));
    let mut job: Child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while newest() < Some(wanted) {
        assert!(job.try_wait().unwrap().is_none(), "{:?}", job.wait_with_output());
        sleep(Duration::from_millis(2));
    }
    let kill = format!("kill -{signal} {}", folder.read(&format!("pid{rank}")));
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let output = job.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Run { status: output.status.code(), stdout, stderr }
}

#[track_caller]
fn fails_once(run: Run, status: i32, parts: &[&str]) {
    assert_eq!(run.stderr.matches("error: ").count(), 1, "{}", run.stderr);
    run.fails(status, parts);
}

#[test]
fn a_job_that_loses_a_rank_ends_and_resumes_on_other_ranks() {
    let (_turn, folder) = (turn(), long_folder());
    let answer = folder.spmv("solve --ell 2^127-1 --matrix a.bin --block 4,2 --seed 3").ok();
    let killed = disturb(&folder, 4, "--split 2 --block 4,2 --seed 3", (3, "KILL"));
    killed.fails(137, &["rank 3", "signal 9"]);
    let stopped = disturb(&folder, 2, "", (1, "TERM"));
    stopped.fails(143, &["resuming in the", "the same command resumes"]);
    let resumed = solve(&folder, 3, &format!("{LONG} --split 3"));
    assert!(resumed.stderr.contains("resuming in the"), "{}", resumed.stderr);
    assert!(resumed.ok() == answer);
}

#[test]
fn a_frozen_rank_ends_the_job() {
    let (_turn, folder) = (turn(), long_folder());
    for rank in [2, 0] {
        let run = disturb(&folder, 3, "--split 3 --block 4,2 --rank-timeout 3", (rank, "STOP"));
        fails_once(run, 3, &[&format!("rank {rank} has given no sign of life for 3 s")]);
    }
}

#[test]
fn a_failure_anywhere_is_one_message() {
    let (_turn, folder) = (turn(), Folder::new());
    let on_others = "$([ $RANK = 0 ] || echo --kernel none)";
    fails_once(solve(&folder, 3, &format!("{P30} {on_others}")), 2, &["error: rank ", "`none`"]);
    fails_once(solve(&folder, 3, &format!("{P30} --split 2")), 2, &["multiple of 2"]);
    fails_once(solve(&folder, 2, "--ell 13 --matrix none.bin --split 2"), 2, &["none.bin"]);
    let unlike = "--split 2 $([ $RANK = 0 ] || echo --kernel scalar-f64)";
    fails_once(solve(&folder, 2, &format!("{P30} {unlike}")), 2, &["ranks 0 and 1"]);
    fails_once(solve(&folder, 2, &format!("{P30} --output x$RANK")), 2, &["one system together"]);
    folder.write("one.sms", "1 1 M\n1 1 3\n0 0 0\n");
    solve(&folder, 4, "--ell 13 --matrix one.sms --split 2").fails(1, &["the kernel is zero"]);
}

#[test]
fn terms_that_the_disk_refuses_return_to_memory() {
    let (_turn, folder) = (turn(), long_folder());
    let system = "--ell 2^607-1 --matrix a.bin --block 16,4 --seed 3";
    let answer = folder.spmv(&format!("solve {system}")).ok();
    // Room for the shared memory of Open MPI, and for three quarters of the terms.
    let limit = "$(prlimit --pid $$ --fsize=5000000)";
    let run = solve(&folder, 2, &format!("{system} --split 2 {limit}"));
    assert_eq!(run.stderr.matches("cannot keep the terms").count(), 1, "{}", run.stderr);
    assert!(!run.stderr.contains("failed its check"), "{}", run.stderr);
    assert!(run.ok() == answer);
}
