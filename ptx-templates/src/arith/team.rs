//! A thread's place among the lanes that share an element.

use super::Shape;
use crate::{
    Arch,
    ptx::{Compare, Function, Integer, Pred, Reg, Space, U32, U64, Value},
};

/// Where this thread stands. Idle lanes follow the last team, so that they load valid addresses
/// and take part in shuffles, but they never store.
pub(crate) struct Team {
    pub shape: Shape,
    /// The lane, and its team, within the warp.
    pub lane: Reg<U32>,
    pub index: Reg<U32>,
    /// False in idle lanes.
    pub active: Reg<Pred>,
    /// The vector that this lane works on.
    pub vector: Reg<U32>,
    /// The lane's offset within a row of a block of vectors.
    pub byte: Reg<U32>,
    /// Which of its element's lanes this is.
    pub(super) part: Reg<U32>,
    first_lane: Reg<U32>,
    /// The lane's column of the constant table, unless one lane holds the whole element.
    table: Option<Reg<U64>>,
}

impl Team {
    pub fn new(f: &mut Function, shape: Shape) -> Self {
        Self::place(f, shape, Function::divide)
    }

    /// For a kernel that is short of registers. The short division makes it spill on the other
    /// targets, so they take `div`, which a thread runs once.
    pub fn for_product(f: &mut Function, shape: Shape, arch: Arch) -> Self {
        if arch.is_hopper_or_large_blackwell() {
            return Self::new(f, shape);
        }
        Self::place(f, shape, |f, x, divisor| (f.div(x, divisor), f.rem(x, divisor)))
    }

    fn place(
        f: &mut Function,
        shape: Shape,
        divide: impl Fn(&mut Function, Reg<U32>, u32) -> (Reg<U32>, Reg<U32>),
    ) -> Self {
        f.comment(format!(
            "Place in the warp: {} teams of {} lanes, {} lanes to an element.",
            shape.teams(),
            shape.team_lanes(),
            shape.lanes
        ));
        let thread = f.special("tid.x");
        let lane = f.and(thread, 31);
        let (team, in_team) = divide(f, lane, shape.team_lanes());
        let index = f.min(team, shape.teams() - 1);
        let active = f.compare(team, Compare::Less, shape.teams());
        let (in_pass, part) = divide(f, in_team, shape.lanes);
        let first_lane = f.sub(lane, part);
        let pass = f.special("ctaid.y");
        let vector = f.mul_add(pass, shape.vectors_per_pass, in_pass);
        let in_element = f.mul(part, shape.lane_bytes());
        let byte = f.mul_add(vector, shape.element_bytes(), in_element);
        let table = (shape.lanes > 1).then(|| {
            let table = f.table_address();
            let column = f.item(table, in_element, 1);
            f.name("table", column)
        });
        Self {
            shape,
            lane: f.name("lane", lane),
            index: f.name("team", index),
            active: f.name("active", active),
            vector: f.name("vector", vector),
            byte: f.name("byte", byte),
            part: f.name("part", part),
            first_lane: f.name("first_lane", first_lane),
            table,
        }
    }

    /// The lane's share of a constant that has one value for each word of an element.
    pub fn constant(
        &self,
        f: &mut Function,
        description: impl Into<String>,
        mut words: Vec<u64>,
    ) -> Vec<Value<U64>> {
        words.resize((self.shape.lanes * self.shape.words_per_lane) as usize, 0);
        let Some(table) = self.table else { return words.into_iter().map(Value::from).collect() };
        let offset = f.table_row(description.into(), words);
        let count = self.shape.words_per_lane as usize;
        let own = f.load_many(Space::READ_ONLY, (table, offset), count);
        own.into_iter().map(Value::from).collect()
    }

    /// Item `index` of the list of which each of the element's lanes holds its run, `own`.
    pub fn broadcast<T: Integer>(&self, f: &mut Function, own: &[Reg<T>], index: usize) -> Reg<T> {
        if self.shape.lanes == 1 {
            return own[index];
        }
        let (item, part) = (own[index % own.len()], (index / own.len()) as u32);
        if self.shape.lanes.is_power_of_two() {
            return f.read_in_run(item, part, self.shape.lanes);
        }
        let source = f.add(self.first_lane, part);
        f.read_lane(item, source)
    }

    /// The item of `all` that has this lane's number within the element, or else the first.
    pub fn pick<T: Integer>(&self, f: &mut Function, all: &[Reg<T>]) -> Reg<T> {
        (1..).zip(&all[1..]).fold(all[0], |picked, (part, &item)| {
            let is_own = f.compare(self.part, Compare::Equal, part);
            f.select(is_own, item, picked)
        })
    }

    /// Adds up `own` over the element's lanes by `add`, and returns the total in all of them.
    pub fn total<const N: usize>(
        &self,
        f: &mut Function,
        own: [Reg<U64>; N],
        add: impl Fn(&mut Function, [Reg<U64>; N], [Reg<U64>; N]),
    ) -> [Reg<U64>; N] {
        for distance in (0..5).map(|power| 1 << power).take_while(|&it| it < self.shape.lanes) {
            let theirs = own.map(|word| f.read_higher(word, distance));
            let exists = f.compare(self.part, Compare::Less, self.shape.lanes - distance);
            f.guarded(exists, |f| add(f, own, theirs));
        }
        own.map(|word| self.broadcast(f, &[word], 0))
    }

    /// Moves a pointer to a block of vectors to this lane's bytes of its first row.
    pub fn enter(&self, f: &mut Function, vectors: Reg<U64>) {
        f.accumulate(vectors, self.byte, 1);
    }

    /// The same, except that lanes of pure padding reread the last lane before them, and so fetch no
    /// sector of their own. What they compute is never used.
    pub fn enter_to_gather(&self, f: &mut Function, vectors: Reg<U64>) {
        // A sector has two lanes.
        let fetching = self.shape.needed_lanes.next_multiple_of(2);
        if fetching >= self.shape.lanes {
            return self.enter(f, vectors);
        }
        let part = f.min(self.part, fetching - 1);
        let beyond = f.sub(self.part, part);
        let beyond = f.mul(beyond, self.shape.lane_bytes());
        let byte = f.sub(self.byte, beyond);
        f.accumulate(vectors, byte, 1);
    }

    /// The address of the lane's bytes of `row`, from a pointer moved by [`Self::enter`].
    pub fn row(&self, f: &mut Function, vectors: Reg<U64>, row: Reg<U32>) -> Reg<U64> {
        f.item(vectors, row, self.shape.row_bytes())
    }

    /// Digits in a lane.
    pub fn digits(&self) -> usize {
        2 * self.shape.words_per_lane as usize
    }
}
