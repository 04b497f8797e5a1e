use num_bigint::BigUint;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::Field;

impl Field {
    /// The field of the largest prime of `bits` bits, or of ℓ = 2 for 1 bit.
    pub(crate) fn of_bits(bits: usize) -> Self {
        let below: u32 = match bits {
            1 => 0,
            2 | 127 | 521 => 1,
            4 => 3,
            16 => 15,
            52 => 47,
            64 => 59,
            104 => 17,
            128 => 159,
            217 => 61,
            256 => 189,
            1024 => 105,
            _ => panic!("no prime of {bits} bits is listed"),
        };
        Self::new(&((BigUint::from(1u32) << bits) - below))
    }
}

#[test]
fn operations_agree_with_big_integers() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let just_above_a_limb = Field::new(&((BigUint::from(1u32) << 64) + 13u32));
    let fields = [1, 2, 4, 16, 52, 64, 104, 127, 128, 217, 256, 521, 1024].map(Field::of_bits);
    for field in fields.iter().chain([&just_above_a_limb]) {
        let ell = field.ell();
        let mut vector = [0, 1, -1, -2, i64::MIN].map(|value| field.small(value)).concat();
        vector.extend(field.random(5, rng));
        assert!(field.contains(&vector) && !field.contains(&ell.to_u64_digits()));
        assert_eq!(field.decode(&field.small(-1)), ell - 1u32);
        let elements = || vector.chunks(field.limbs()).map(|x| (x, field.decode(x)));
        for (x, a) in elements() {
            let after = |operation: &dyn Fn(&mut [u64])| {
                let mut result = x.to_vec();
                operation(&mut result);
                field.decode(&result)
            };
            for (y, b) in elements() {
                assert_eq!(after(&|x| field.add(x, y)), (&a + &b) % ell);
                assert_eq!(after(&|x| field.sub(x, y)), (&a + ell - &b) % ell);
                assert_eq!(after(&|x| field.mul(x, y)), &a * &b % ell);
                assert_eq!(after(&|x| field.axpy(x, y, y)), (&a + &b * &b) % ell);
            }
            assert_eq!(after(&|x| field.negate(x)), (ell - &a) % ell);
            let unit = field.inverse(x).map(|inverse| field.dot(x, &inverse));
            assert_eq!(unit, (!field.is_zero(x)).then(|| field.one()));
        }
        let squares: BigUint = elements().map(|(_, a)| &a * &a).sum();
        assert_eq!(field.dot(&vector, &vector), field.encode(&squares));
        let largest = field.small(-1).repeat(1000);
        assert_eq!(field.dot(&largest, &largest), field.small(1000));
    }
}
