use num_bigint::BigUint;
use ptx_templates::{Arithmetic, Ell, Error, Options, Plan, Reduction, plan::Schedule};

use crate::{L619, arithmetics, ells, with};

fn summary(ell: &str, row_norm: u64, options: Options) -> (usize, Option<Reduction>, usize) {
    let plan = Plan::new(&ell.parse().unwrap(), row_norm, &options).unwrap();
    (plan.n(), plan.reduction(), plan.products_per_reduction())
}

#[test]
fn the_papers_plan_and_the_tight_ones() {
    let (tight, bernstein) = (Some(Reduction::Tight), Some(Reduction::Bernstein));
    assert_eq!(summary(L619, 492, with(|o| o.n = Some(5))), (5, bernstein, 4));
    assert_eq!(summary(L619, 492, with(|o| o.reduction = bernstein)), (5, bernstein, 4));
    assert_eq!(summary(L619, 492, with(|_| ())), (4, tight, 4));
    assert_eq!(summary(L619, 492, with(|o| o.n = Some(4))), (4, tight, 4));
    assert_eq!(summary(L619, 492, with(|o| o.arithmetic = Some(Arithmetic::Mp))), (4, None, 4));
    assert_eq!(summary("2^999+1239", 492, with(|_| ())), (16, tight, 2));
    assert_eq!(summary("2^999+1239", 492, with(|o| o.reduction = bernstein)).0, 17);

    let plan = Plan::new(&L619.parse().unwrap(), 492, &with(|o| o.n = Some(5))).unwrap();
    let offsets: Vec<u64> = plan.moduli().iter().map(|p| p.wrapping_neg()).collect();
    assert_eq!(offsets, [59, 83, 95, 179, 189]);
}

/// The bound from the moduli alone, with Δ = 2^-18, which is more than the planner's for any n.
#[test]
fn every_plan_meets_the_signed_bound_with_the_fewest_moduli() {
    for (ell, options) in ells().iter().flat_map(|ell| [0, 1].map(|at| (ell, arithmetics()[at]))) {
        for r in [2, 3, 492, 1 << 20, 1 << 40, u64::MAX] {
            let plan = Plan::new(ell, r, &options).unwrap();
            let fits = |n: usize, products: usize, delta_bits: u32| {
                let product: BigUint = plan.moduli()[..n].iter().product();
                let reduced = match options.reduction {
                    Some(Reduction::Tight) => ell.value() * (n + 2),
                    _ => (ell.value() * n) << 64,
                };
                reduced * BigUint::from(r).pow(products as u32)
                    < (&product >> 1) - (&product >> delta_bits)
            };
            let (n, products) = (plan.n(), plan.products_per_reduction());
            assert!(fits(n, products, 24), "{plan}");
            assert!(!fits(n, products + 1, 18) && !fits(n - 1, 1, 18), "{plan}");
            assert!(plan.admitted_row_norm() >= r);
        }
    }
}

#[test]
fn a_schedule_never_leaves_a_step_without_room() {
    for (ell, options) in ells().iter().flat_map(|ell| arithmetics().map(|options| (ell, options)))
    {
        let plan = Plan::new(ell, 2, &options).unwrap();
        for r in [0, 1, 2, plan.admitted_row_norm().isqrt(), plan.admitted_row_norm()] {
            let (mut schedule, mut bound) = (Schedule::new(&plan, r), plan.reduced_bound().clone());
            for step in 0..200 {
                let adds = step % 7 % 2 == 1;
                bound = if adds { bound + ell.value() * 2u8 } else { bound * r };
                assert!(&bound <= plan.capacity(), "{plan}");
                if if adds { schedule.addition(false) } else { schedule.product(false) } {
                    bound = plan.reduced_bound().clone();
                }
            }
            assert!(schedule.product(true));
        }
    }
}

#[test]
fn too_small_an_n_names_the_smallest() {
    let ell: Ell = L619.parse().unwrap();
    for (mut options, expected) in arithmetics().into_iter().zip([4, 5, 4]) {
        for n in [0, expected - 1] {
            options.n = Some(n);
            let error = Plan::new(&ell, 492, &options).unwrap_err();
            assert!(matches!(error, Error::TooFewModuli { smallest, .. } if smallest == expected));
        }
    }
}
