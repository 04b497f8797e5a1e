//! Adding up the sums of several teams of a warp, through shuffles.

use super::{Sums, Team};
use crate::ptx::{Compare, Function, Reg, U32};

/// 1, 2, 4, ... below the number of teams.
fn distances(team: &Team) -> impl Iterator<Item = u32> {
    let teams = team.shape.teams();
    (0..5).map(|power| 1 << power).take_while(move |&distance| distance < teams)
}

impl Sums {
    /// Leaves the total of all teams in the first.
    pub fn add_across_warp(&self, f: &mut Function, team: &Team) {
        f.comment("Add up the teams.");
        for distance in distances(team) {
            let theirs =
                self.map(f, |f, sum| f.read_higher(sum, distance * team.shape.team_lanes()));
            let exists = f.compare(team.index, Compare::Less, team.shape.teams() - distance);
            f.guarded(exists, |f| self.add(f, &theirs));
        }
    }

    /// Leaves the total of each run of `spread` teams, a power of two, in the run's first team.
    pub fn add_across_runs(&self, f: &mut Function, team: &Team, spread: Reg<U32>) {
        f.comment("Add up the teams that share a long row.");
        let distance = f.variable("distance", 1);
        let condition = |f: &mut Function| f.compare(distance, Compare::Less, spread);
        f.repeat_while("spread", condition, |f| {
            let lanes = f.mul(distance, team.shape.team_lanes());
            let theirs = self.map(f, |f, sum| f.read_higher(sum, lanes));
            self.add(f, &theirs);
            f.increase(distance, distance);
        });
    }

    /// Leaves the total of each run of teams with the same `key` in the run's last team.
    pub fn add_across_segments(&self, f: &mut Function, team: &Team, key: Reg<U32>) {
        f.comment("Segmented scan over the teams.");
        for distance in distances(team) {
            let lanes = distance * team.shape.team_lanes();
            let theirs = self.map(f, |f, sum| f.read_lower(sum, lanes));
            let their_key = f.read_lower(key, lanes);
            let same = f.compare(their_key, Compare::Equal, key);
            let exists = f.compare(team.index, Compare::AtLeast, distance);
            let joins = f.both(same, exists);
            f.guarded(joins, |f| self.add(f, &theirs));
        }
    }
}
