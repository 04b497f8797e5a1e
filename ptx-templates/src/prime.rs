//! The Baillie-PSW primality test. No composite is known to pass it.

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive, Zero};

/// The least prime factor of `n` below 1000, unless that is `n` itself.
pub(crate) fn small_factor(n: &BigUint) -> Option<u32> {
    (2..1000u32).find(|&d| (n % d).is_zero() && *n != BigUint::from(d))
}

pub(crate) fn is_prime(n: &BigUint) -> bool {
    match n.to_u64() {
        Some(word) => primal::is_prime(word),
        None => small_factor(n).is_none() && passes_miller_rabin(n) && passes_lucas(n),
    }
}

/// The strong test to base 2, for odd `n`.
fn passes_miller_rabin(n: &BigUint) -> bool {
    let minus_one = n - 1u8;
    let twos = minus_one.trailing_zeros().unwrap_or(0);
    let mut x = BigUint::from(2u8).modpow(&(&minus_one >> twos), n);
    if x.is_one() {
        return true;
    }
    for _ in 0..twos {
        if x == minus_one {
            return true;
        }
        x = &x * &x % n;
    }
    false
}

/// The extra strong Lucas test, with Q = 1 and the least P for which P^2 - 4 is no square mod `n`.
fn passes_lucas(n: &BigUint) -> bool {
    if n.sqrt().pow(2) == *n {
        return false; // No such P exists.
    }
    let mut p = 3u64;
    loop {
        match jacobi(p * p - 4, n) {
            -1 => break,
            0 => return false, // A factor, since P is far below n.
            _ => p += 1,
        }
    }
    let plus_one = n + 1u8;
    let twos = plus_one.trailing_zeros().unwrap_or(0);
    let odd = &plus_one >> twos;

    // (v, next) = (V_k, V_(k+1)), by V_2k = V_k^2 - 2 and V_(2k+1) = V_k V_(k+1) - P.
    let double = |v: &BigUint| (v * v + n - 2u8) % n;
    let (mut v, mut next) = (BigUint::from(2u8), BigUint::from(p));
    for bit in (0..odd.bits()).rev() {
        let between = (&v * &next + n - p) % n;
        (v, next) = if odd.bit(bit) { (between, double(&next)) } else { (double(&v), between) };
    }
    // (P^2 - 4) U_k = 2 V_(k+1) - P V_k.
    let u_vanishes = (next << 1u8) % n == &v * p % n;
    if u_vanishes && (v == BigUint::from(2u8) || v == n - 2u8) {
        return true;
    }
    for _ in 1..twos {
        if v.is_zero() {
            return true;
        }
        v = double(&v);
    }
    false
}

/// The Jacobi symbol (a / n), for odd `n`.
fn jacobi(a: u64, n: &BigUint) -> i8 {
    let low = |x: &BigUint| x.iter_u64_digits().next().unwrap_or(0);
    let (mut a, mut n, mut sign) = (BigUint::from(a) % n, n.clone(), 1);
    while let Some(twos) = a.trailing_zeros() {
        a >>= twos;
        if (twos % 2 == 1 && matches!(low(&n) % 8, 3 | 5)) != (low(&a) % 4 == 3 && low(&n) % 4 == 3)
        {
            sign = -sign;
        }
        (a, n) = (n % &a, a);
    }
    if n.is_one() { sign } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_halves_agree_with_a_sieve_only_together() {
        let (mut fooled_first, mut fooled_second) = (vec![], vec![]);
        for n in (101..12_000u64).step_by(2) {
            let big = BigUint::from(n);
            match (primal::is_prime(n), passes_miller_rabin(&big), passes_lucas(&big)) {
                (true, first, second) => assert!(first && second, "{n}"),
                (false, true, true) => panic!("{n} passes both"),
                (false, true, _) => fooled_first.push(n),
                (false, _, true) => fooled_second.push(n),
                _ => {}
            }
        }
        assert_eq!(fooled_first, [2047, 3277, 4033, 4681, 8321]);
        assert_eq!(fooled_second, [989, 3239, 5777, 10877]);
    }

    #[test]
    fn mersenne_numbers_of_prime_exponent_need_the_lucas_test() {
        let primes: Vec<usize> = primal::Primes::all()
            .take_while(|&e| e < 140)
            .filter(|&e| is_prime(&((BigUint::one() << e) - 1u8)))
            .collect();
        assert_eq!(primes, [2, 3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127]);
    }
}
