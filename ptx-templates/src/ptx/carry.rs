//! Carry chains over numbers of two or three words, least significant first.

use super::{Function, Reg, U32, U64, Value};

/// A sum of fewer than 2^31 products of words.
///
/// The card multiplies halves into aligned pairs of registers. So the products of like halves, which
/// start at even places, are summed apart from the mixed ones, which start at place 1.
#[derive(Clone, Copy)]
pub(crate) struct ProductSum {
    even: [Reg<U32>; 5],
    odd: [Reg<U32>; 3],
}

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

    /// sum += x, in three words.
    pub fn increase_triple(&mut self, sum: [Reg<U64>; 3], x: [Reg<U64>; 3]) {
        for (opcode, (sum, x)) in
            ["add.cc.u64", "addc.cc.u64", "addc.u64"].into_iter().zip(sum.into_iter().zip(x))
        {
            self.emit(opcode, [sum.into(), sum.into(), x.into()]);
        }
    }

    pub fn product_sum(&mut self, name: &str, first: u64) -> ProductSum {
        let even = [first as u32, (first >> 32) as u32, 0, 0, 0];
        ProductSum {
            even: std::array::from_fn(|at| self.variable(&format!("{name}_even{at}"), even[at])),
            odd: std::array::from_fn(|at| self.variable(&format!("{name}_odd{}", at + 1), 0)),
        }
    }

    /// sum += x·y.
    pub fn add_product(&mut self, sum: ProductSum, x: Reg<U64>, y: Value<U64>) {
        let ([x0, x1], [y0, y1]) = (self.split(x), self.halves(y));
        self.add_halves(&sum.even, &[(x0, y0), (x1, y1)]);
        self.add_halves(&sum.odd, &[(x0, y1)]);
        self.add_halves(&sum.odd, &[(x1, y0)]);
    }

    /// Adds each product to the next two places of `sum`, and the carry to its last.
    fn add_halves(&mut self, sum: &[Reg<U32>], products: &[(Reg<U32>, Value<U32>)]) {
        for (place, &half) in sum[..2 * products.len()].iter().enumerate() {
            let opcode = match place {
                0 => "mad.lo.cc.u32",
                _ => ["madc.lo.cc.u32", "madc.hi.cc.u32"][place % 2],
            };
            let (x, y) = products[place / 2];
            self.emit(opcode, [half.into(), x.into(), y.into(), half.into()]);
        }
        let top = sum[2 * products.len()];
        self.emit("addc.u32", [top.into(), top.into(), Value::<U32>::from(0).into()]);
    }

    /// The three words of `sum`.
    pub fn total(&mut self, ProductSum { even, odd }: ProductSum) -> [Reg<U64>; 3] {
        let first = self.compute("add.cc.u32", [even[1].into(), odd[0].into()]);
        let second = self.compute("addc.cc.u32", [even[2].into(), odd[1].into()]);
        let third = self.compute("addc.cc.u32", [even[3].into(), odd[2].into()]);
        let top: Reg<U32> =
            self.compute("addc.u32", [even[4].into(), Value::<U32>::from(0).into()]);
        [self.join([even[0], first]), self.join::<U32>([second, third]), self.convert(top)]
    }
}
