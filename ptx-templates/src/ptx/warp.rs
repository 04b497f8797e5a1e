//! Instructions that span a warp or a block. Every lane of the warp must reach them.

use super::{Function, Integer, Pred, Reg, U32, U64, Value, value::Argument};

impl Function {
    /// The value of `x` in lane `source` mod 32.
    pub fn read_lane<T: Integer>(&mut self, x: Reg<T>, source: Reg<U32>) -> Reg<T> {
        self.shuffle("idx", x, source.into())
    }

    /// The value `distance` lanes higher, or the lane's own if there is no such lane.
    pub fn read_higher<T: Integer>(
        &mut self,
        x: Reg<T>,
        distance: impl Into<Value<U32>>,
    ) -> Reg<T> {
        self.shuffle("down", x, distance.into())
    }

    /// The value `distance` lanes lower, or the lane's own if there is no such lane.
    pub fn read_lower<T: Integer>(&mut self, x: Reg<T>, distance: u32) -> Reg<T> {
        self.shuffle("up", x, distance.into())
    }

    fn shuffle<T: Integer>(&mut self, mode: &str, x: Reg<T>, lane: Value<U32>) -> Reg<T> {
        if T::BYTES == 8 {
            let [low, high] = self.split::<U32>(Reg::<U64>(x.0, Default::default()));
            let halves = [self.shuffle_half(mode, low, lane), self.shuffle_half(mode, high, lane)];
            return Reg(self.join(halves).0, x.1);
        }
        self.shuffle_half(mode, x, lane)
    }

    fn shuffle_half<T: Integer>(&mut self, mode: &str, x: Reg<T>, lane: Value<U32>) -> Reg<T> {
        let last = Value::<U32>::from(if mode == "up" { 0 } else { 31 });
        let arguments = [x.into(), lane.into(), last.into(), all_lanes()];
        self.compute(format!("shfl.sync.{mode}.b32"), arguments)
    }

    /// Whether `condition` holds in any lane.
    pub fn in_any_lane(&mut self, condition: Reg<Pred>) -> Reg<Pred> {
        self.compute("vote.sync.any.pred", [condition.into(), all_lanes()])
    }

    /// Waits for the whole block.
    pub fn barrier(&mut self) {
        self.emit("bar.sync", [Value::<U32>::from(0).into()]);
    }
}

fn all_lanes() -> Argument {
    Value::<U32>::from(u32::MAX).into()
}
