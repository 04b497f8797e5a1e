//! `spmv-bwc`: `spmv solve` behind the command line of CADO-NFS's `bwc.pl`.

#[allow(dead_code, unused_imports, reason = "`spmv` uses the rest")]
mod common;
mod solve;

use std::{collections::BTreeMap, path::Path, process::ExitCode};

use clap::Parser;
use spmv_runtime::Output;
use spmv_solver::Solution;

use common::{Failure, GlobalFlags, Result, Statement};

const USAGE: &str = "\
CADO-NFS's linear algebra for discrete logarithms, by `spmv solve`

Usage: spmv-bwc :complete matrix=X.sparse.bin prime=L wdir=D [rhs=X.sm] [KEY=VALUE]...

The solution goes to D/K.sols0-1.0.txt, and the same command resumes from D's checkpoints.

  nullspace=right|left   the side of the kernel; left only without rhs
  thr=T or AxB           threads on the host
  seed=S                 the source of every random choice
  mm_impl=cuda|cpu       the back end; any other value means a GPU if one works
  allow_zero_on_rhs=1    accept a solution that is zero on the maps
  -d                     print the `spmv solve` command instead of running it

m, n and the options that only tune CADO-NFS are accepted and ignored.
Exit status: 0 done, 1 no solution, 2 bad input or usage, 3 the machine failed.";

const SOLUTION_FILE: &str = "K.sols0-1.0.txt";

/// Keys that say how CADO-NFS is to work, and not what it is to find.
const TUNING: &str = "m n mn ys simd mpi lingen_mpi lingen_thr mpiexec mpi_extra_args hosts hostfile \
    only_mpi interval interleaving cpubinding bwc_bindir precmd balancing balancing_options \
    rebuild_cache no_save_cache local_cache_copy_dir sequential_cache_build sequential_cache_read \
    l1_cache_size l2_cache_size cache_line_size matmul_bucket_methods check_stops \
    skip_online_checks skip_bw_early_rank_check keep_rolling_checkpoints checkpoint_precious \
    keep_checkpoints_younger_than yes_i_insist full_report verbose_flags rwmatrix cwmatrix \
    tuning_schedule_filename tuning_timings_filename tuning_thresholds";
/// Families of such keys.
const TUNING_PREFIXES: [&str; 2] = ["mm_", "lingen_"];

#[derive(Parser)]
#[command(name = "spmv solve", no_binary_name = true)]
struct Translated {
    #[command(flatten)]
    solve: solve::Args,
    #[command(flatten)]
    global: GlobalFlags,
}

fn refuse<T>(cause: String) -> Result<T> {
    Err(Failure::Input(cause))
}

/// The `key=value` pairs, in either of the spellings that `bwc.pl` takes.
fn parameters<'a>(words: impl Iterator<Item = &'a str>) -> Result<BTreeMap<&'a str, &'a str>> {
    let (mut words, mut parameters, mut complete) = (words, BTreeMap::new(), false);
    while let Some(word) = words.next() {
        let (key, value) = match (word.split_once('='), word.strip_prefix("--")) {
            _ if word == ":complete" => {
                complete = true;
                continue;
            }
            _ if word == "-v" => continue,
            (Some((key, value)), _) => (key.trim_start_matches('-'), value),
            (None, Some(key)) => match words.next() {
                Some(value) => (key, value),
                None => return refuse(format!("`{word}` lacks its value")),
            },
            _ => return refuse(format!("`{word}` is not supported: only `:complete` is")),
        };
        if parameters.insert(key, value).is_some() && key != "hosts" {
            return refuse(format!("`{key}` is given twice"));
        }
    }
    if complete { Ok(parameters) } else { refuse(format!("`:complete` is missing\n\n{USAGE}")) }
}

/// The arguments of `spmv solve` that do the same.
fn translate(parameters: &BTreeMap<&str, &str>) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    for (&key, &value) in parameters {
        let unsupported = |why: &str| refuse(format!("`{key}={value}` is not supported: {why}"));
        match (key, value) {
            ("prime", "2") => return unsupported("factoring has other matrix and output formats"),
            ("prime", _) => arguments.push(format!("--ell={value}")),
            ("matrix" | "seed", _) => arguments.push(format!("--{key}={value}")),
            ("rhs", _) => arguments.push(format!("--sm={value}")),
            ("wdir", _) => arguments.extend([
                format!("--workdir={value}"),
                format!("--output={}", Path::new(value).join(SOLUTION_FILE).display()),
            ]),
            ("thr", _) => {
                let times = |total: usize, side: &str| total.checked_mul(side.parse().ok()?);
                match value.split('x').try_fold(1, times) {
                    Some(threads) => arguments.push(format!("--threads={threads}")),
                    None => return unsupported("give a number of threads, or a grid such as 2x4"),
                }
            }
            ("mm_impl", "cuda" | "cpu") => arguments.push(format!("--backend={value}")),
            ("nullspace", "right" | "RIGHT") | ("solutions", "0-1") | ("allow_zero_on_rhs", _) => {}
            ("nullspace", "left" | "LEFT") if !parameters.contains_key("rhs") => {
                arguments.push("--left".into());
            }
            ("nullspace", _) => return unsupported("it is right, or left without `rhs`"),
            ("solutions", _) => return unsupported("for more vectors, use `spmv solve --count`"),
            _ if TUNING.split_whitespace().any(|tuning| tuning == key) => {}
            _ if TUNING_PREFIXES.iter().any(|prefix| key.starts_with(prefix)) => {}
            _ => return unsupported("it may change the answer, and spmv-bwc lacks it"),
        }
    }
    match ["matrix", "prime", "wdir"].into_iter().find(|key| !parameters.contains_key(key)) {
        Some(key) => refuse(format!("`{key}=` is missing")),
        None => Ok(arguments),
    }
}

/// A solution that ignores the maps gives no logarithms.
fn expect_maps(statement: &Statement, solution: &Solution) -> Result<()> {
    let (x, columns) = (solution.to_vectors(), statement.matrix.columns());
    if x.len() > columns && x.words()[columns * x.ell().limbs()..].iter().all(|&limb| limb == 0) {
        return Err(Failure::No(
            "the solution found is zero on the maps: allow_zero_on_rhs=1 accepts it".into(),
        ));
    }
    Ok(())
}

fn run() -> Result<()> {
    let words: Vec<String> = (std::env::args_os().skip(1).map(|word| word.into_string()))
        .collect::<std::result::Result<_, _>>()
        .map_err(|word| Failure::Input(format!("{word:?} is not UTF-8")))?;
    let print = |text: &str| Ok(Output::new("-")?.write_with(|out| writeln!(out, "{text}"))?);
    let given = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    if given(&["-h", "--help"]) {
        return print(USAGE);
    }
    if given(&["-V", "--version"]) {
        return print(concat!("spmv-bwc ", env!("CARGO_PKG_VERSION")));
    }
    let dry_run = ["-d", "--show", "--dry-run"];
    let parameters = parameters(words.iter().map(String::as_str).filter(|w| !dry_run.contains(w)))?;
    let arguments = translate(&parameters)?;
    let command = format!("spmv solve {}", arguments.join(" "));
    if given(&dry_run) {
        return print(&command);
    }
    let Translated { solve, global } = Translated::try_parse_from(&arguments).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Failure::Input(format!("{cause}, in `{command}`"))
    })?;
    let console = global.start()?;
    console.note(command);
    let allows_zero = parameters.get("allow_zero_on_rhs").is_some_and(|&value| value != "0");
    if parameters.contains_key("rhs") && !allows_zero {
        return solve::run_if(solve, &console, expect_maps);
    }
    solve::run(solve, &console)
}

fn main() -> ExitCode {
    common::exit_status(run())
}
