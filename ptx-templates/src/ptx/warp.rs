//! Instructions that span a warp or a block. Every lane of the warp must reach them.

use super::{Function, Integer, Pred, Reg, U32, U64, Value, value::Argument};

const LAST_LANE: u32 = 31;

impl Function {
    /// The value of `x` in lane `source` mod 32.
    pub fn read_lane<T: Integer>(&mut self, x: Reg<T>, source: Reg<U32>) -> Reg<T> {
        self.shuffle("idx", x, [source.into(), LAST_LANE.into()])
    }

    /// The value in lane `source` of the lane's own aligned run of `lanes`, a power of two.
    pub fn read_in_run<T: Integer>(&mut self, x: Reg<T>, source: u32, lanes: u32) -> Reg<T> {
        self.shuffle("idx", x, [source, (32 - lanes) << 8 | LAST_LANE].map(Value::from))
    }

    /// The value `distance` lanes higher, or the lane's own if there is no such lane.
    pub fn read_higher<T: Integer>(
        &mut self,
        x: Reg<T>,
        distance: impl Into<Value<U32>>,
    ) -> Reg<T> {
        self.shuffle("down", x, [distance.into(), LAST_LANE.into()])
    }

    /// The value `distance` lanes lower, or the lane's own if there is no such lane.
    pub fn read_lower<T: Integer>(&mut self, x: Reg<T>, distance: u32) -> Reg<T> {
        self.shuffle("up", x, [distance.into(), 0.into()])
    }

    /// `lane` is the source and the bounds on it.
    fn shuffle<T: Integer>(&mut self, mode: &str, x: Reg<T>, lane: [Value<U32>; 2]) -> Reg<T> {
        if T::BYTES == 8 {
            let [low, high] = self.split::<U32>(Reg::<U64>(x.0, Default::default()));
            let halves = [self.shuffle_half(mode, low, lane), self.shuffle_half(mode, high, lane)];
            return Reg(self.join(halves).0, x.1);
        }
        self.shuffle_half(mode, x, lane)
    }

    fn shuffle_half<T: Integer>(&mut self, mode: &str, x: Reg<T>, lane: [Value<U32>; 2]) -> Reg<T> {
        let arguments = [x.into(), lane[0].into(), lane[1].into(), all_lanes()];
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
