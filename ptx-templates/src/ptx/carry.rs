//! Carry chains over numbers of two or three words, least significant first.

use super::{Function, Reg, U64, Value};

impl Function {
    /// x + y mod 2^128.
    pub fn add_double(&mut self, x: [Value<U64>; 2], y: [Value<U64>; 2]) -> [Reg<U64>; 2] {
        let low = self.compute("add.cc.u64", [x[0].into(), y[0].into()]);
        [low, self.compute("addc.u64", [x[1].into(), y[1].into()])]
    }

    /// x·y + z mod 2^128.
    pub fn mul_add_double(
        &mut self,
        x: Reg<U64>,
        y: Value<U64>,
        z: [Value<U64>; 2],
    ) -> [Reg<U64>; 2] {
        let low = self.compute("mad.lo.cc.u64", [x.into(), y.into(), z[0].into()]);
        [low, self.compute("madc.hi.u64", [x.into(), y.into(), z[1].into()])]
    }

    /// sum += x·y, in three words.
    pub fn accumulate_triple(&mut self, sum: [Reg<U64>; 3], x: Reg<U64>, y: Value<U64>) {
        self.emit("mad.lo.cc.u64", [sum[0].into(), x.into(), y.into(), sum[0].into()]);
        self.emit("madc.hi.cc.u64", [sum[1].into(), x.into(), y.into(), sum[1].into()]);
        self.emit("addc.u64", [sum[2].into(), sum[2].into(), Value::<U64>::from(0).into()]);
    }
}
