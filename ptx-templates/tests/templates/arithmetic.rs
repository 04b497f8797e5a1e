//! The emitted folds and reductions at the very edge of their bounds, on the interpreter.

use num_bigint::BigInt;
use num_integer::Integer;
use ptx_interpreter::{Memory, Module};
use ptx_templates::{Arch, Plan};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::{arithmetics, ells};

/// The device functions, each turned into a kernel of one thread.
struct Functions {
    module: Module,
    memory: Memory,
    sums: u64,
    element: u64,
    digits: usize,
}

impl Functions {
    fn new(plan: &Plan) -> Self {
        let text = plan.arithmetic_ptx(Arch::default()).replace(".func", ".entry");
        let text = text.replace("ld.v", "ld.global.v").replace("st.v", "st.global.v");
        let (mut memory, digits) = (Memory::default(), 2 * plan.n());
        let (sums, element) = (memory.allocate(8 * digits), memory.allocate(4 * digits));
        Self { module: Module::parse(&text).unwrap(), memory, sums, element, digits }
    }

    fn set_sums(&mut self, sums: impl Iterator<Item = i64>) {
        self.memory.write(self.sums, &sums.flat_map(i64::to_le_bytes).collect::<Vec<_>>()).unwrap();
    }

    fn call(&mut self, name: &str, arguments: [u64; 3]) {
        self.module.launch(&mut self.memory, name, [1, 1], 1, 0, &arguments).unwrap();
    }

    fn addmul(&mut self, element: &[i32], coefficient: i32) {
        let bytes: Vec<u8> = element.iter().flat_map(|digit| digit.to_le_bytes()).collect();
        self.memory.write(self.element, &bytes).unwrap();
        self.call("spmv_addmul", [self.sums, self.element, u64::from(coefficient as u32)]);
    }

    fn finish(&mut self, reduce: bool) -> Vec<i32> {
        self.call("spmv_finish", [self.element, self.sums, reduce.into()]);
        let mut bytes = vec![0; 4 * self.digits];
        self.memory.read(self.element, &mut bytes).unwrap();
        bytes.chunks(4).map(|digit| i32::from_le_bytes(digit.try_into().unwrap())).collect()
    }
}

fn plans() -> impl Iterator<Item = Plan> {
    ells().into_iter().flat_map(|ell| arithmetics().map(|o| Plan::new(&ell, 492, &o).unwrap()))
}

#[test]
fn reductions_are_exact_and_small_up_to_the_capacity() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for plan in plans() {
        let mut functions = Functions::new(&plan);
        let (capacity, ell) =
            (BigInt::from(plan.capacity().clone()), plan.ell().value().clone().into());
        let mut sizes: Vec<BigInt> =
            vec![0.into(), 1.into(), &ell - 1, &capacity - 1, capacity.clone()];
        sizes.extend(
            (0..20).map(|_| (&capacity * rng.random::<u64>()) >> rng.random_range(64..130)),
        );
        for x in sizes.iter().flat_map(|size| [size.clone(), -size]) {
            functions.set_sums(std::iter::repeat_n(0, 2 * plan.n()));
            functions.addmul(&plan.to_digits(&-&x), -1);
            assert_eq!(plan.integer(&functions.finish(false)), x, "{plan}");
            let z = plan.integer(&functions.finish(true));
            assert!((&z - &x).is_multiple_of(&ell), "x = {x}\n{plan}");
            assert!(z.magnitude() <= plan.reduced_bound(), "x = {x}\n{plan}");
        }
    }
}

#[test]
fn folds_are_exact_where_words_wrap() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for plan in plans().filter(|plan| (1..6).contains(&plan.moduli().len())) {
        let mut functions = Functions::new(&plan);
        for _ in 0..400 {
            let pairs = plan.moduli().iter().map(|&p| {
                // A word next to an edge, under a top part that pushes it across either way.
                let edge = *[0, p, (1 << 63) - (1 << 31), 1 << 63].choose(&mut rng).unwrap();
                let top = *[0, 1, -1, (1 << 30) - 2, 1 - (1 << 30)].choose(&mut rng).unwrap();
                let push = top * i128::from(p.wrapping_neg()) * rng.random_range(0..=1);
                let value = (top << 64) + i128::from(edge) - push + rng.random_range(-200..=200);
                let moved: i128 = *[0, 1 << 29].choose(&mut rng).unwrap() * value.signum();
                [((value & 0xffff_ffff) + (moved << 32)) as i64, ((value >> 32) - moved) as i64]
            });
            let pairs: Vec<[i64; 2]> = pairs.collect();
            functions.set_sums(pairs.iter().flatten().copied());
            let digits = functions.finish(false);
            for ((sums, digits), &p) in pairs.iter().zip(digits.chunks(2)).zip(plan.moduli()) {
                let difference = |at: usize| i128::from(sums[at]) - i128::from(digits[at]);
                assert_eq!((difference(0) + (difference(1) << 32)) % i128::from(p), 0, "{sums:?}");
            }
        }
    }
}
