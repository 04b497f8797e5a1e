use std::ops::ControlFlow;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;

#[test]
fn relations_of_random_terms_hold() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for field in [1, 2, 64, 217].map(Field::of_bits) {
        for (m, n, length) in [(1, 1, 20), (5, 3, 17), (4, 2, 0), (3, 3, 1)] {
            let terms = field.random(m * n * length, rng);
            let sequence = Sequence::new(&field, m, n, &terms).unwrap();
            let found = Search::new(sequence).run(&mut |_| ControlFlow::Continue(())).unwrap();
            assert!(check(sequence, &found, rng));
            assert_eq!(found.relations.len(), n);
            assert_eq!(found.degrees.iter().sum::<usize>(), m * (length + 1));
        }
    }
}
