//! Integer and logical instructions. They wrap on overflow.

use super::{
    Function,
    value::{Argument, Integer, Narrow, Operand, Pred, Reg, U32, U64, Value},
};

#[derive(Clone, Copy)]
pub(crate) enum Compare {
    Equal,
    Unequal,
    Less,
    AtLeast,
}

macro_rules! binary {
    ($($method:ident = $opcode:literal . $suffix:ident),+) => {$(
        pub fn $method<T: Integer>(&mut self, x: Reg<T>, y: impl Into<Value<T>>) -> Reg<T> {
            self.compute(format!("{}.{}", $opcode, T::$suffix), [x.into(), y.into().into()])
        }
    )+};
}

impl Function {
    binary!(
        add = "add".NAME,
        sub = "sub".NAME,
        mul = "mul.lo".NAME,
        mul_high = "mul.hi".NAME,
        div = "div".NAME,
        rem = "rem".NAME,
        min = "min".NAME,
        and = "and".BITS,
        xor = "xor".BITS
    );

    /// The quotient and the remainder of `x` by a constant. Unless `divisor` is a power of two, it
    /// and `x` must be below 2^8. The assembler would make some twenty instructions of `div`.
    pub fn divide(&mut self, x: Reg<U32>, divisor: u32) -> (Reg<U32>, Reg<U32>) {
        if divisor.is_power_of_two() {
            return (self.shift_right(x, divisor.ilog2()), self.and(x, divisor - 1));
        }
        assert!(divisor < 1 << 8);
        // Rounding up adds less than x/2^16 < 1/divisor, which reaches no further integer.
        let scaled = self.mul(x, (1u32 << 16).div_ceil(divisor));
        let quotient = self.shift_right(scaled, 16);
        (quotient, self.mul_add(quotient, divisor.wrapping_neg(), x))
    }

    /// variable += step.
    pub fn increase<T: Integer>(&mut self, variable: Reg<T>, step: impl Into<Value<T>>) {
        let arguments = [variable.into(), variable.into(), step.into().into()];
        self.emit(format!("add.{}", T::NAME), arguments);
    }

    /// x·y + z.
    pub fn mul_add<T: Integer>(
        &mut self,
        x: Reg<T>,
        y: impl Into<Value<T>>,
        z: impl Into<Value<T>>,
    ) -> Reg<T> {
        self.compute(format!("mad.lo.{}", T::NAME), [x.into(), y.into().into(), z.into().into()])
    }

    /// x·y + z with the full product.
    pub fn mul_add_wide<T: Narrow>(
        &mut self,
        x: Reg<T>,
        y: impl Into<Value<T>>,
        z: impl Into<Value<T::Wide>>,
    ) -> Reg<T::Wide> {
        self.compute(format!("mad.wide.{}", T::NAME), [x.into(), y.into().into(), z.into().into()])
    }

    /// The full product.
    pub fn mul_wide<T: Narrow>(&mut self, x: Reg<T>, y: impl Into<Value<T>>) -> Reg<T::Wide> {
        self.compute(format!("mul.wide.{}", T::NAME), [x.into(), y.into().into()])
    }

    /// sum += x·y with the full product.
    pub fn accumulate<T: Narrow>(&mut self, sum: Reg<T::Wide>, x: Reg<T>, y: impl Into<Value<T>>) {
        let arguments = [sum.into(), x.into(), y.into().into(), sum.into()];
        self.emit(format!("mad.wide.{}", T::NAME), arguments);
    }

    pub fn shift_left<T: Integer>(&mut self, x: Reg<T>, bits: u32) -> Reg<T> {
        self.compute(format!("shl.{}", T::BITS), [x.into(), Value::<U32>::from(bits).into()])
    }

    /// Rounds down, for signed types too.
    pub fn shift_right<T: Integer>(&mut self, x: Reg<T>, bits: u32) -> Reg<T> {
        self.compute(format!("shr.{}", T::NAME), [x.into(), Value::<U32>::from(bits).into()])
    }

    /// `count` bits from bit `first` on, extended as the type's signedness says.
    pub fn bits<T: Integer>(&mut self, x: Reg<T>, first: u32, count: u32) -> Reg<T> {
        let [first, count] = [first, count].map(|number| Value::<U32>::from(number).into());
        self.compute(format!("bfe.{}", T::NAME), [x.into(), first, count])
    }

    /// Truncates, or extends as the source's signedness says.
    pub fn convert<To: Integer, From: Integer>(&mut self, x: Reg<From>) -> Reg<To> {
        self.compute(format!("cvt.{}.{}", To::NAME, From::NAME), [x.into()])
    }

    /// The low and the high half.
    pub fn split<T: Integer>(&mut self, word: Reg<U64>) -> [Reg<T>; 2] {
        const { assert!(T::BYTES == 4) };
        let halves = [self.register(), self.register()];
        self.emit("mov.b64", [Argument::Vector(vec![halves[0].0, halves[1].0]), word.into()]);
        halves
    }

    /// [`Self::split`] for what may be a constant.
    pub(super) fn halves(&mut self, word: Value<U64>) -> [Value<U32>; 2] {
        match word.0 {
            Operand::Constant(word) => [word as u32, (word >> 32) as u32].map(Value::from),
            Operand::Register(at) => {
                self.split::<U32>(Reg(at, Default::default())).map(Value::from)
            }
        }
    }

    pub fn join<T: Narrow>(&mut self, [low, high]: [Reg<T>; 2]) -> Reg<U64> {
        self.compute("mov.b64", [Argument::Vector(vec![low.0, high.0])])
    }

    pub fn compare<T: Integer>(
        &mut self,
        x: Reg<T>,
        how: Compare,
        y: impl Into<Value<T>>,
    ) -> Reg<Pred> {
        let how = match how {
            Compare::Equal => "eq",
            Compare::Unequal => "ne",
            Compare::Less => "lt",
            Compare::AtLeast => "ge",
        };
        self.compute(format!("setp.{how}.{}", T::NAME), [x.into(), y.into().into()])
    }

    pub fn both(&mut self, p: Reg<Pred>, q: Reg<Pred>) -> Reg<Pred> {
        self.compute("and.pred", [p.into(), q.into()])
    }

    pub fn negate(&mut self, p: Reg<Pred>) -> Reg<Pred> {
        self.compute("not.pred", [p.into()])
    }

    pub fn select<T: Integer>(
        &mut self,
        condition: Reg<Pred>,
        yes: impl Into<Value<T>>,
        no: impl Into<Value<T>>,
    ) -> Reg<T> {
        let arguments = [yes.into().into(), no.into().into(), condition.into()];
        self.compute(format!("selp.{}", T::NAME), arguments)
    }
}
