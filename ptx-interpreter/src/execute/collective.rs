//! Shuffles, votes and warp barriers.

use super::warp::Warp;
use super::{Machine, Outcome, fault, lanes};
use crate::program::{Collective, Lanes, SINK, Shuffle, Source, Vote};

/// Runs the instruction for the lanes of `here` whose members are all here, and returns them.
pub(super) fn run(
    warp: &mut Warp,
    machine: &mut Machine,
    kind: &Collective,
    members: Source,
    here: u32,
) -> Outcome<u32> {
    let masks = *warp.registers.read(members, here)?;
    let (mut left, mut done) = (here, 0);
    while let Some(first) = lanes(left).next() {
        let team = masks[first] as u32;
        let agreeing = match members {
            Source::Constant(_) => left,
            Source::Register(_) => lanes(left)
                .filter(|&lane| masks[lane] == masks[first])
                .fold(0, |all, lane| all | 1 << lane),
        };
        if agreeing & !team != 0 {
            return fault(agreeing & !team, format!("not in its own member mask {team:#x}"));
        }
        if agreeing == team {
            run_team(warp, machine, kind, team)?;
            done |= team;
        }
        left &= !agreeing;
    }
    Ok(done)
}

fn run_team(warp: &mut Warp, machine: &mut Machine, kind: &Collective, team: u32) -> Outcome<()> {
    let registers = &mut warp.registers;
    match *kind {
        Collective::Shuffle { mode, to, in_range, from: [a, b, c] } => {
            let (b, c) = (registers.read(b, team)?, registers.read(c, team)?);
            let (mut origins, mut found, mut read) = ([0; 32], [0; 32], 0);
            for lane in lanes(team) {
                let origin = origin(mode, lane as i32, b[lane] as i32, c[lane] as i32);
                (origins[lane], found[lane]) = (origin.unwrap_or(lane), origin.is_some().into());
                if team >> origins[lane] & 1 == 0 {
                    let cause = format!("reads lane {}, which is not a member", origins[lane]);
                    return fault(1 << lane, cause);
                }
                read |= 1 << origins[lane];
            }
            let values = registers.read(a, read)?;
            let result: Lanes = origins.map(|origin| values[origin % 32]);
            registers.write(to, team, &result);
            if in_range != SINK {
                registers.write(in_range, team, &found);
            }
        }
        Collective::Vote { mode, to, from } => {
            let ballot = registers.holds(from, team)?;
            let result = match mode {
                Vote::Any => (ballot != 0).into(),
                Vote::All => (ballot == team).into(),
                Vote::Ballot => ballot.into(),
            };
            registers.write(to, team, &[result; 32]);
        }
        Collective::Barrier => machine.shared.synchronise_lanes(warp.index, team),
    }
    Ok(())
}

/// The lane that `lane` reads, if it is in range; `c` packs a segment mask and a clamp.
fn origin(mode: Shuffle, lane: i32, b: i32, c: i32) -> Option<usize> {
    let (b, clamp, segment) = (b & 31, c & 31, c >> 8 & 31);
    let limit = (lane & segment) | (clamp & !segment);
    let origin = match mode {
        Shuffle::Up => return (lane - b >= limit).then_some((lane - b) as usize),
        Shuffle::Down => lane + b,
        Shuffle::Butterfly => lane ^ b,
        Shuffle::Index => (lane & segment) | (b & !segment),
    };
    (origin <= limit).then_some(origin as usize)
}
