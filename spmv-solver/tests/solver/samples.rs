//! Systems with Schirokauer maps.

use spmv_runtime::{Matrix, Vectors};
use spmv_solver::{Count, Problem};

use crate::harness::{LARGE, ell, options, random_matrix, run};

#[test]
fn a_real_system_gives_the_line_that_cado_nfs_found() {
    let path = |end| format!("{}/../samples/p30.{end}", env!("CARGO_MANIFEST_DIR"));
    let a = Matrix::open(path("sparse.bin")).unwrap();
    let maps = Vectors::open_maps(path("sm"), None, a.rows()).unwrap();
    let (ell, problem) = (maps.ell().clone(), Problem::with_maps(&a, maps));
    let theirs = Vectors::open(path("solution.txt"), &ell, problem.unknowns()).unwrap().to_values();
    for (count, blocks) in [(Count::AtMost(1), "1,1"), (Count::AtMost(1), "5,3"), (Count::All, "")]
    {
        let ours = run(&ell.to_string(), &problem, &options(count, blocks)).solution().to_vectors();
        let scaled: Vec<_> =
            ours.to_values().iter().map(|x| x * &theirs[0] % ell.value()).collect();
        assert_eq!(scaled, theirs);
    }
}

/// The maps have a part on the padding, which no product moves to where a sparse projection is.
#[test]
fn a_tall_system_takes_one_round() {
    for rows in [602, 640] {
        let (a, ell) = (random_matrix(rows, 600, 16, 5), ell(LARGE));
        // Two maps that are out of the image, while their difference is in it.
        let first = Vectors::random(&ell, rows, 1, 1).to_values();
        let image = a.reference_product(&Vectors::random(&ell, 600, 1, 2)).unwrap().to_values();
        let maps: Vec<_> = first.iter().zip(image).flat_map(|(s, y)| [s.clone(), s + y]).collect();
        let problem = Problem::with_maps(&a, Vectors::from_values(&ell, 2, &maps).unwrap());
        for blocks in ["4,2", "6,3"] {
            let run = run(LARGE, &problem, &options(Count::AtMost(1), blocks));
            assert!(!run.notes.contains("round 2"), "{rows} rows: {}", run.notes);
            assert_eq!(run.count(), 1);
        }
    }
}
