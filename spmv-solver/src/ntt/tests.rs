use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::field::{Field, Sum};

fn matrix(field: &Field, rows: usize, columns: usize, elements: &[u64]) -> PolyMatrix {
    let (limbs, length) = (field.limbs(), elements.len() / (rows * columns * field.limbs()));
    let mut matrix = PolyMatrix::zero(rows, columns, length, digits_for(field.bits()));
    matrix.fill(&|entry, k| &elements[(entry * length + k) * limbs..][..limbs]);
    matrix
}

fn coefficient(field: &Field, matrix: &PolyMatrix, entry: usize, k: usize) -> Vec<u64> {
    let mut x = field.zeros(1);
    if k < matrix.length() {
        matrix.read(entry, k, &mut x);
    }
    x
}

/// A coefficient of the product, by its definition.
fn expected(field: &Field, a: &PolyMatrix, b: &PolyMatrix, entry: usize, k: usize) -> Vec<u64> {
    let (width, mut sum, mut value) = (b.rows, Sum::new(field), field.zeros(1));
    for inner in 0..width {
        for i in 0..b.length().min(k + 1) {
            let x = coefficient(field, a, entry / width * width + inner, k - i);
            sum.add_product(&x, &coefficient(field, b, inner * width + entry % width, i));
        }
    }
    sum.take(&mut value);
    value
}

/// Both kinds of product: each instruction set against the portable one, and that one against
/// the definition at every `step`-th coefficient.
fn compare(field: &Field, a: &PolyMatrix, b: &PolyMatrix, step: usize) {
    let (length, degree) = (a.length() + b.length() - 1, b.length() - 1);
    let wanted = (degree + 3).min(length - 1)..length;
    let mut results = InstructionSet::available().into_iter().rev().map(|set| {
        let mut multiplier = Multiplier::new(&Modulus::new(field, set));
        let whole = multiplier.product(a, a.rows, b, &|_| true).unwrap();
        (set.name, whole, multiplier.middle_product(a, b, wanted.clone(), &|_| true).unwrap())
    });
    let (_, whole, middle) = results.next().unwrap();
    let case = format!("{} bits, lengths {} and {}", field.bits(), a.length(), b.length());
    for entry in 0..a.rows * a.columns {
        for k in (0..length).step_by(step) {
            assert_eq!(
                coefficient(field, &whole, entry, k),
                expected(field, a, b, entry, k),
                "{case}"
            );
        }
        for (i, k) in wanted.clone().enumerate() {
            assert!(middle.digits(entry, i).eq(whole.digits(entry, k)), "{case}");
        }
    }
    for (name, other_whole, other_middle) in results {
        assert!(other_whole.words == whole.words, "{name}, {case}");
        assert!(other_middle.words == middle.words, "{name}, {case}");
    }
}

#[test]
fn products_are_right_at_every_truncation() {
    let (field, rng) = (Field::of_bits(64), &mut ChaCha8Rng::seed_from_u64(1));
    let lengths = (1..40).map(|i| (1 + 13 * i, 1 + 37 * i % 150));
    for (left, right) in lengths.chain([(1, 1), (1, 40), (16_000, 385), (21_000, 900)]) {
        let a = matrix(&field, 1, 1, &field.random(left, rng));
        let b = matrix(&field, 1, 1, &field.random(right, rng));
        compare(&field, &a, &b, 1 + left / 100);
    }
}

#[test]
fn products_are_right_for_every_modulus_and_shape() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    for field in [1, 2, 16, 52, 104, 128, 217, 256, 521, 1024].map(Field::of_bits) {
        for (rows, width) in [(1, 2), (3, 3), (2, 5)] {
            let a = matrix(&field, rows, width, &field.random(rows * width * 30, rng));
            let b = matrix(&field, width, width, &field.random(width * width * 11, rng));
            compare(&field, &a, &b, 3);
        }
    }
}

#[test]
fn the_largest_sums_fit_their_primes() {
    // 0.93·2^16 products of 217-bit numbers fill nine primes.
    let field = Field::of_bits(217);
    assert_eq!([61_140, 61_160].map(|terms| primes_needed(217, terms)), [9, 10]);
    let full = matrix(&field, 1, 1, &field.small(-1).repeat(61_140));
    let mut multiplier = Multiplier::new(&Modulus::new(&field, InstructionSet::fastest()));
    let square = multiplier.product(&full, 1, &full, &|_| true).unwrap();
    for k in [0, 30_000, 61_138, 61_139] {
        assert_eq!(coefficient(&field, &square, 0, k), field.small(k as i64 + 1));
    }
    let lost_bits: f64 = prime::primes().iter().map(|&p| 50.0 - (p as f64).log2()).sum();
    assert!(lost_bits < 0.05 && primes_needed(1024, 1 << 40) <= prime::primes().len());
}

#[test]
fn eliminations_take_many_sources_at_the_largest_value() {
    for field in [1, 2, 52, 104, 217, 1024].map(Field::of_bits) {
        for set in InstructionSet::available() {
            let modulus = Modulus::new(&field, set);
            let digits =
                |value| modulus::to_digits(&field.decode(&field.small(value)), modulus.digits());
            let run = |target: i64, own: i64, sources: &[usize]| {
                let planes = digits(target).into_iter().zip(digits(-1));
                let mut words: Vec<_> =
                    planes.flat_map(|(x, y)| [[x; 8], [y; 8]].concat()).collect();
                let factors = [digits(own), digits(-1).repeat(sources.len())].concat();
                let step =
                    Elimination { plane: 16, count: 8, sources, targets: &[0], factors: &factors };
                modulus.eliminate(&mut words, &step);
                words
            };
            // (-1)² + 2048·(-1)² = 2049·1, both over R.
            assert_eq!(run(-1, -1, &[8; 2048]), run(2049, 1, &[]), "{}", set.name);
            assert_ne!(run(1, 1, &[]), run(0, 1, &[]), "{}", set.name);
        }
    }
}
