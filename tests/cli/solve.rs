//! `spmv solve` and `spmv verify`.

use crate::harness::Folder;

pub const P30: &str = "--matrix samples/p30.sparse.bin --sm samples/p30.sm";

#[test]
fn the_sample_is_solved_with_the_time_of_each_phase() {
    let folder = Folder::new();
    let run = folder.spmv(&format!("solve {P30} --block 4,2 --output x.txt"));
    for part in ["estimated memory", "\nsequence ", " 265 products", "\ngenerator ", " steps"] {
        assert!(run.stderr.contains(part), "no {part:?} in: {}", run.stderr);
    }
    assert_eq!(run.ok(), "");
    assert!(folder.read("x.txt").starts_with("1\n"));
    for solution in ["x.txt", "samples/p30.solution.txt"] {
        let verdict = folder.spmv(&format!("verify {P30} --solution {solution}")).ok();
        assert_eq!(verdict, "verified: 1 vector of 329 coordinates\n");
    }
    folder.write("y.txt", folder.read("x.txt").replacen('1', "2", 1));
    folder.spmv(&format!("verify {P30} --solution y.txt")).fails(1, &["fails equation"]);
}

#[test]
fn each_kind_of_problem_has_its_answer_and_status() {
    let folder = Folder::new();
    folder.write("a.sms", "1 2 M\n1 1 3\n1 2 5\n0 0 0\n");
    folder.write("in.txt", "6\n10\n");
    folder.write("out.txt", "6\n11\n");
    let solve = |more: &str| folder.spmv(&format!("solve --ell 13 --matrix a.sms {more}"));
    assert_eq!(solve("--block 1,1").ok(), "1\n2\n");
    let fewer = solve("--count 5");
    assert!(fewer.stderr.contains("fewer vectors than the 5 asked for"), "{}", fewer.stderr);
    assert_eq!(fewer.ok(), "1\n2\n");
    assert_eq!(solve("--left --rhs in.txt").ok(), "2\n");
    solve("--left --rhs out.txt").fails(1, &["no solution", "not in the image"]);
    solve("--left --output x.txt").fails(1, &["no solution", "the kernel is zero"]);
    assert!(!folder.path("x.txt").exists());
    solve("--rhs in.txt").fails(2, &["in.txt"]);
    solve("--block 2,3").fails(2, &["n <= m"]);
    solve("--count 0").fails(2, &["positive"]);
    solve("--memory 1k").fails(3, &["the limit is 1.0 kB"]);
    solve("--workdir a.sms").fails(2, &["a.sms", "cannot be a work folder"]);
}

#[cfg(unix)]
mod long_runs {
    use std::{
        fs,
        process::{Child, Command, Stdio},
        thread::sleep,
        time::{Duration, Instant},
    };

    use super::P30;
    use crate::harness::{Folder, Run, SPMV};

    fn start(folder: &Folder, arguments: &str) -> Child {
        folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The number of the newest checkpoint in `run`.
    fn newest(folder: &Folder) -> Option<u64> {
        let names = fs::read_dir(folder.path("run")).ok()?.flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.to_str()?.strip_prefix("spmv-checkpoint-")?.parse().ok()).max()
    }

    #[test]
    fn killed_at_twenty_random_moments_a_run_ends_with_the_same_answer() {
        let folder = Folder::new();
        // The kernel is larger than a line, so the answer depends on every random choice.
        let command = "solve --ell 2^127-1 --matrix samples/p45.sparse.bin --left --block 4,2 \
                       --seed 3 --threads 1 --workdir run --checkpoint-every 0.01";
        let begun = Instant::now();
        let answer = folder.spmv(command).ok();
        let (mut window, mut random, mut kills) = (begun.elapsed() / 4, 1u32, 0);
        while kills < 20 {
            fs::remove_dir_all(folder.path("run")).unwrap();
            let last = loop {
                let mut child = start(&folder, &format!("{command} --output x.txt"));
                if kills < 20 {
                    random = random.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
                    sleep(window.mul_f64(f64::from(random) / f64::from(u32::MAX)));
                    child.kill().unwrap();
                }
                match child.wait_with_output().unwrap() {
                    output if output.status.code().is_some() => break output,
                    output => assert!(!String::from_utf8_lossy(&output.stderr).contains("damaged")),
                }
                kills += 1;
            };
            assert!(last.status.success(), "{}", String::from_utf8_lossy(&last.stderr));
            assert_eq!(folder.read("x.txt"), answer);
            window /= 2;
        }
    }

    #[test]
    fn a_signal_leaves_a_checkpoint_and_a_live_folder_is_refused() {
        let folder = Folder::new();
        folder.spmv("generate --rows 30000 --row-weight 12 --output a.bin").ok();
        let command = "solve --ell 2^127-1 --matrix a.bin --block 1,1 --threads 1 --workdir run";
        for (signal, status) in [("INT", 130), ("TERM", 143)] {
            let before = newest(&folder).unwrap_or(0);
            let mut child = start(&folder, &format!("{command} --checkpoint-every 0"));
            while newest(&folder).is_none_or(|newest| newest == before) {
                assert!(child.try_wait().unwrap().is_none());
                sleep(Duration::from_millis(5));
            }
            let second = folder.spmv(command);
            let kill = format!("kill -{signal} {}", child.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            let output = child.wait_with_output().unwrap();
            let notes = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(status), "{notes}");
            assert!(notes.contains("the same command resumes"), "{notes}");
            assert_eq!(notes.contains("resuming in the sequence"), signal == "TERM", "{notes}");
            second.fails(2, &["run: the folder is in use by a live run"]);
        }
    }

    #[test]
    fn a_write_that_fails_is_an_error_that_loses_nothing() {
        let folder = Folder::new();
        let command = format!("solve {P30} --block 4,2 --workdir run --checkpoint-every 0");
        // Room for 25 kB: enough for the first checkpoints of the sequence, and not for its last.
        let mut limited = Command::new("sh");
        limited.args(["-c", &format!("ulimit -f 50; exec \"$0\" {command}"), SPMV]);
        limited.current_dir(folder.path(""));
        Run::of(limited, b"").fails(3, &["spmv-checkpoint-", "earlier checkpoints are intact"]);
        assert!(newest(&folder) > Some(0) && !folder.path("run/spmv-checkpoint.partial").exists());
        let resumed = folder.spmv(&command);
        assert!(resumed.stderr.contains("resuming") && !resumed.stderr.contains("damaged"));
        assert_eq!(resumed.ok(), folder.spmv(&format!("solve {P30}")).ok());
    }
}
