//! Help, completions, silence and closed pipes.

use std::process::Stdio;

use crate::harness::{Folder, Run};

#[test]
fn every_subcommand_has_an_example_a_completion_and_a_place_in_the_manual() {
    let folder = Folder::new();
    let (help, manual) = (folder.spmv("--help").ok(), include_str!("../../docs/command.md"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"apply"), "{help}");
    let scripts =
        ["bash", "zsh", "fish"].map(|shell| folder.spmv(&format!("completions {shell}")).ok());
    for name in names.into_iter().filter(|&name| name != "help") {
        let help = folder.spmv(&format!("{name} --help")).ok();
        let example = help.split_once("\nExample").map_or("", |parts| parts.1);
        assert!(example.contains(&format!("spmv {name}")), "{help}");
        assert!(manual.contains(&format!("spmv {name}")), "{name}");
        assert!(scripts.iter().all(|script| script.contains(name)), "{name}");
    }
}

#[test]
fn the_commands_in_the_manual_run() {
    let (folder, manual) = (Folder::new(), include_str!("../../docs/command.md"));
    let blocks = manual.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let script: String = blocks.collect();
    folder.shell(&format!("set -e; PATH=${{SPMV%/*}}:$PATH\n{script}")).ok();
    assert_eq!(folder.read("v.txt").lines().count(), 329);
}

#[test]
fn auto_says_what_it_took_unless_asked_to_be_quiet() {
    let folder = Folder::new();
    let bench = "bench --ell 101 --matrix samples/p30.sparse.bin --seconds 0";
    assert!(folder.spmv(bench).stderr.contains("back end: "));
    let quiet = folder.spmv(&format!("{bench} --quiet"));
    assert_eq!(quiet.stderr, "");
    assert!(quiet.ok().contains("verified  yes"));
}

#[test]
fn no_color_has_the_last_word() {
    let folder = Folder::new();
    let help = |no_color| {
        let mut command = folder.command("--help");
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        Run::of(command, b"").ok()
    };
    assert!(help("").contains('\x1b') && !help("1").contains('\x1b'));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    for arguments in ["convert --matrix samples/p45.sparse.bin", "kernels", "completions zsh"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            folder.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{arguments}");
    }
}
