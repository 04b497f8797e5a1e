//! Clusters of threads, on the CPU and on interpreted cards, against a lone operator.

use std::fs;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::{Backend, Ell, Kernel, Matrix, MatrixFormat, Operator, Vectors};

fn ell() -> Ell {
    "2^127-1".parse().unwrap()
}

/// Heavy first columns, rows of very unlike lengths, and some coefficients beyond a byte.
fn matrix(rows: usize, columns: usize) -> Matrix {
    let mut rng = ChaCha8Rng::seed_from_u64(rows as u64);
    let mut triples = Vec::new();
    for row in (0..rows).filter(|_| columns > 0) {
        for _ in 0..if row == 7 { 2 * columns } else { row % 9 } {
            let column = (rng.random::<f64>().powi(3) * columns as f64) as usize;
            triples.push((row, column, [1, -1, 1, 3, -300][rng.random_range(0..5)]));
        }
    }
    Matrix::from_triples(rows, columns, triples).unwrap()
}

fn on(backend: Backend) -> LoadOptions {
    LoadOptions { backend, threads: Some(1), ..LoadOptions::default() }
}

fn cluster(backend: Backend, groups: usize, split: usize) -> LoadOptions {
    let places = vec![on(backend); groups * split];
    let cluster = Cluster::of_threads(&places, split, cuda::interpreted_queues, 6).unwrap();
    LoadOptions { cluster: Some(cluster), ..LoadOptions::default() }
}

fn load(matrix: &Matrix, options: &LoadOptions) -> Result<Operator> {
    // As the command does, so that a split meets the early start of Horner's second kernel.
    let mut generator = ptx_templates::Options::default();
    generator.arch = ptx_templates::Arch::NEWEST;
    Kernel::new(&ell(), matrix.statistics().row_norm, &generator)?.load_with(matrix, options)
}

/// What every call of the operator returns, one after the other on one block.
fn transcript(operator: &mut Operator, width: usize) -> Result<Vec<Vectors>> {
    let (side, mut seen) = (operator.dimension(), Vec::new());
    let mut block = operator.upload(&Vectors::random(&ell(), side, width, 1))?;
    seen.push(operator.sequence(&mut block, 3, &matrix(5, side))?);
    for columns in [3, 1] {
        let y = operator.upload_dense(&Vectors::random(&ell(), side, columns, 2))?;
        operator.horner(&mut block, &y, &Vectors::random(&ell(), 2 * columns, width, 3))?;
        seen.push(operator.sequence(&mut block, 1, &matrix(4, side))?);
    }
    operator.multiply(&mut block, 2)?;
    seen.push(operator.download(&block)?);
    Ok(seen)
}

fn agrees(matrix: &Matrix, like: &Matrix, options: &LoadOptions, widths: &[usize]) {
    let mut spread = load(matrix, options).unwrap();
    let mut alone = load(like, &on(Backend::Cpu)).unwrap();
    for &width in widths {
        let (found, expected) = (transcript(&mut spread, width), transcript(&mut alone, width));
        assert!(found.unwrap() == expected.unwrap(), "{matrix:?}, {width} on {options:?}");
    }
}

#[test]
fn every_arrangement_on_the_cpu() {
    let shapes = [(90, 87), (40, 70), (2, 2), (3, 0), (0, 0)];
    for (groups, split) in [(1, 1), (2, 1), (3, 1), (1, 2), (1, 3), (2, 2), (5, 4)] {
        let options = cluster(Backend::Cpu, groups, split);
        for a in shapes.map(|(rows, columns)| matrix(rows, columns)) {
            agrees(&a, &a, &options, &[1, 2, 5]);
            agrees(&a.transpose(), &a.transpose(), &options, &[1]);
        }
    }
}

#[test]
fn every_cpu_kernel_can_be_split() {
    let a = matrix(150, 150);
    for kernel in Backend::Cpu.kernels().unwrap() {
        let places = vec![LoadOptions { cpu_kernel: Some(kernel), ..on(Backend::Cpu) }; 2];
        let cluster = Some(Cluster::in_process(&places, 2).unwrap());
        agrees(&a, &a, &LoadOptions { cluster, ..on(Backend::Cpu) }, &[1, 3]);
    }
}

#[test]
fn cards_split_and_share() {
    for (groups, split, side) in [(2, 1, 30), (1, 2, 50), (2, 3, 40), (1, 3, 2)] {
        let (a, options) = (matrix(side, side - 1), cluster(Backend::Cuda, groups, split));
        agrees(&a, &a, &options, &[1, 3]);
        agrees(&a.transpose(), &a.transpose(), &options, &[1]);
    }
}

#[test]
fn members_get_equal_work_and_groups_their_vectors() {
    let (a, options) = (matrix(3000, 300), cluster(Backend::Cpu, 2, 3));
    load(&a, &options).unwrap().apply_block(&Vectors::random(&ell(), 300, 3, 1), 10).unwrap();
    let (work, entries) = (options.cluster.unwrap().work().unwrap(), a.statistics().entries);
    for (group, vectors) in work.chunks(3).zip([2, 1]) {
        assert_eq!(group.iter().map(|it| it.rows).sum::<usize>(), 3000);
        assert_eq!(group.iter().map(|it| it.entries).sum::<u64>(), entries);
        for it in group {
            assert_eq!((it.products, it.vector_products), (10, 10 * vectors));
            let share = (it.entries + 8 * it.rows as u64) as f64 / (entries + 8 * 3000) as f64;
            assert!((share - 1.0 / 3.0).abs() < 0.01, "{it:?}");
        }
    }
}

#[test]
fn a_streamed_matrix_acts_as_the_one_in_memory_until_its_file_changes() {
    let (a, folder) = (matrix(2500, 2400), tempfile::tempdir().unwrap());
    let path = folder.path().join("a.bin");
    a.save(&path, MatrixFormat::CadoBinary).unwrap();
    let (streamed, options) = (Matrix::stream(&path).unwrap(), cluster(Backend::Cpu, 1, 3));
    for (ours, theirs) in [(streamed.clone(), a.clone()), (streamed.transpose(), a.transpose())] {
        assert!(ours.is_streamed() && ours.statistics() == theirs.statistics());
        assert!([0, 7, 1500, 2399].iter().all(|&row| ours.row(row).eq(theirs.row(row))));
        let u = Vectors::random(&ell(), ours.columns(), 2, 1);
        assert!(ours.reference_product(&u).unwrap() == theirs.reference_product(&u).unwrap());
        agrees(&ours, &theirs, &options, &[2]);
        agrees(&ours, &theirs, &on(Backend::Cpu), &[1]);
    }
    assert!(streamed == streamed.transpose().transpose() && streamed != streamed.transpose());

    let mut bytes = fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&path, bytes).unwrap();
    let product = streamed.reference_product(&Vectors::random(&ell(), 2400, 1, 1)).unwrap_err();
    for error in [product, load(&streamed, &options).unwrap_err()] {
        assert!(error.to_string().contains("a.bin") && error.to_string().contains("has changed"));
    }
    for (name, format) in [("a.sms", MatrixFormat::Sms), ("b.bin.gz", MatrixFormat::CadoBinary)] {
        a.save(folder.path().join(name), format).unwrap();
        assert!(Matrix::stream(folder.path().join(name)).unwrap() == a);
    }
}

#[test]
fn the_error_of_one_member_ends_the_others() {
    let mut places = vec![on(Backend::Cuda); 4];
    places[3].device = cuda::SMALL_INTERPRETED_CARD;
    let cluster = Some(Cluster::of_threads(&places, 2, cuda::interpreted_queues, 6).unwrap());
    let mut operator =
        load(&matrix(90, 90), &LoadOptions { cluster, ..on(Backend::Cuda) }).unwrap();
    let u = Vectors::random(&ell(), 90, 2, 1);
    assert!(operator.upload(&u).unwrap_err().to_string().contains("no room"));
    assert!(operator.upload(&u).unwrap_err().is_machine_failure());
}

#[test]
fn unlike_members_and_uneven_groups_are_refused() {
    let places = [on(Backend::Cuda), on(Backend::Cpu)];
    let start = |split| Cluster::of_threads(&places, split, cuda::interpreted_queues, 6);
    assert!(start(2).unwrap_err().to_string().contains("ranks 0 and 1"));
    assert!(start(3).unwrap_err().to_string().contains("multiple of 3"));
    let (a, cluster) = (matrix(20, 20), Some(start(1).unwrap()));
    agrees(&a, &a, &LoadOptions { cluster, ..LoadOptions::default() }, &[1, 2]);
}

#[test]
fn a_matrix_too_large_names_the_least_split_that_fits() {
    let mut record = crate::Statistics::default();
    (record.rows, record.columns, record.entries) = (36_000_000, 36_000_000, 9_000_000_000);
    let plan = Kernel::new(&ell(), 1024, &Default::default()).unwrap().plan();
    let footprint = Footprint::new(&plan, &record, 0);
    let refusal = |split, free| footprint.expect_room(split, 1, free).unwrap_err().to_string();
    assert!(refusal(1, 13_000_000_000).contains("`--split 4` would fit"));
    assert!(refusal(3, 13_000_000_000).contains("`--split 4` would fit"));
    footprint.expect_room(4, 1, 13_000_000_000).unwrap();
    assert!(footprint.expect_room(4, 16, 13_000_000_000).is_err());
    assert!(refusal(1, 1_000_000_000).contains("no split"));
}
