//! The terms aᵢ = X·Bⁱ·Y, checked every k products.

use std::time::{Duration, Instant};

use super::{
    Halt, Krylov, Setting,
    guard::{Failures, Sealed},
    krylov::Pace,
    terms::Terms,
};
use crate::{
    Phase, checkpoint::Stage, dense, error::Result, journal::Journal, random::Purpose,
    system::System,
};

/// A stop loses the stretch since the last check. With a work folder, that is about this long at the
/// most, unless the stretch would have fewer products than are worth a check.
pub(crate) const LONGEST_STRETCH: Duration = Duration::from_secs(30);
const FEWEST_PRODUCTS: usize = 16;
/// A check takes a few nanoseconds for each byte of the block, however many ranks made that block.
/// So a stretch is never cut below this many seconds a byte.
pub(crate) const STRETCH_PER_BYTE: f64 = 30e-9;

/// Extends `terms` to the round's length. `block` is the Bⁱ·Y of the first missing one.
pub(super) fn extend(
    setting: &Setting<'_>,
    krylov: &mut Krylov<'_>,
    journal: &mut Journal<'_>,
    terms: Sealed,
    mut block: Sealed,
) -> std::result::Result<Sealed, Halt> {
    let Setting { system, round, square, .. } = setting;
    let (n, length) = (round.blocks.n, round.length);
    let term = round.blocks.m * n * system.field.limbs();
    let mut done = terms.words.len() / term;
    let mut terms = Terms::new(terms, length * term, krylov.is_split(), journal)?;
    // Stretches of equal length, so that one check vector serves all. The last may overshoot.
    let longest = (length / 16).clamp(64, krylov.check_interval);
    let most = (length - done).div_ceil((length - done).div_ceil(longest).max(1));
    let (mut failures, mut pace) = (Failures::default(), Pace::new());
    'load: while done < length {
        let check = Check::new(setting, krylov, journal, most)?;
        let k = check.k;
        let powers = krylov.forward(square, length - done + length / 2, &mut journal.reporter)?;
        let mut expected = check.expected(system, block.open()?, n);
        let mut v = powers.operator.upload(&system.vectors(n, block.open()?.to_vec())?)?;
        journal.reporter.progress(Phase::Sequence, done, length);
        while done < length {
            let (mut fresh, mut made) = (Vec::with_capacity(k * term), 0);
            while made < k && !journal.reporter.stopping {
                made += pace.run(k - made, |steps| {
                    fresh.extend(powers.sequence(&mut v, steps, setting)?);
                    journal.reporter.products += steps * powers.stride;
                    Ok(())
                })?;
                #[cfg(test)]
                crate::faults::in_sequence(
                    journal,
                    done + made,
                    &mut powers.operator,
                    &mut v,
                    &mut fresh,
                );
                journal.reporter.progress(Phase::Sequence, length.min(done + made), length);
            }
            if made == k {
                let next = Sealed::new(powers.operator.download(&v)?.into_words());
                if check.observed(system, &next.words, &fresh, n) != expected {
                    failures.record(journal, Phase::Sequence, done + k, done)?;
                    journal.expect_intact(system)?;
                    drop(v);
                    krylov.unload();
                    continue 'load;
                }
                expected = check.expected(system, &next.words, n);
                terms.extend(&fresh[..k.min(length - done) * term], journal)?;
                (block, done) = (next, length.min(done + k));
                failures.passed(done);
                #[cfg(test)]
                terms.inject_fault(journal, done);
            }
            if done < length {
                if journal.is_due() {
                    terms.save(&block, journal)?;
                }
                journal.reporter.go_on()?;
            }
        }
    }
    drop(block);
    let terms = terms.into_memory(journal)?;
    journal.save(Stage::Generator { terms: terms.open()?.into(), search: (&[]).into() })?;
    journal.reporter.go_on()?;
    Ok(terms)
}

/// For dense random x and random rⱼ, the vector c = (Bᵀ)ᵏ·x + Σ (Bᵀ)ʲ·Xᵀ·rⱼ over j < k.
///
/// Then c·vᵢ = x·vᵢ₊ₖ + Σ rⱼ·aᵢ₊ⱼ, which covers both the block and the terms. Each of c, x and rⱼ
/// stands for [`System::check_width`] vectors.
struct Check {
    k: usize,
    c: Vec<u64>,
    x: Vec<u64>,
    /// The rⱼ, one below the other.
    r: Vec<u64>,
}

impl Check {
    /// For `k` products, or fewer if they would take too long between two checkpoints.
    fn new(
        setting: &Setting<'_>,
        krylov: &Krylov<'_>,
        journal: &mut Journal<'_>,
        k: usize,
    ) -> Result<Self> {
        let Setting { system, round, square, projection, .. } = setting;
        let (field, m, width) = (&system.field, round.blocks.m, system.check_width());
        let mut random = setting.random(Purpose::SequenceCheck);
        // With rⱼ = R·Fⱼ, c is Horner's rule on the few dense columns Xᵀ·R.
        let x = random.uniform(system, square.dimension, width);
        let (mix, f) = (random.uniform(system, m, width), random.uniform(system, k * width, width));
        let mut columns = projection.whole.transpose().reference_product(&mix)?;
        columns.resize(square.dimension);
        let mut powers = krylov.backward(square, k)?;
        let (mut c, columns) =
            (powers.operator.upload(&x)?, powers.operator.upload_dense(&columns)?);
        let (step, mut done, mut pace) = (width * width * field.limbs(), 0, Pace::new());
        // A product of the sequence takes up to as long as one here for each vector of a group.
        let stretch = journal.folder.as_ref().map(|_| LONGEST_STRETCH.min(journal.every / 2));
        let bytes = 8 * square.dimension * round.blocks.n * field.limbs();
        let least = Duration::from_secs_f64(STRETCH_PER_BYTE * bytes as f64);
        let vectors = round.blocks.n.div_ceil(krylov.groups()) as u32;
        let deadline = stretch.map(|time| Instant::now() + time.max(least) / vectors);
        while done < k && (done < FEWEST_PRODUCTS || deadline.is_none_or(|at| Instant::now() < at))
        {
            journal.reporter.progress(Phase::Preparation, done, k);
            journal.reporter.go_on()?;
            let rest = &f.words()[done * step..];
            done += pace.run(k - done, |steps| {
                powers.horner(&mut c, &columns, &rest[..steps * step], step)
            })?;
        }
        let r = f.words()[..done * step]
            .rchunks(step)
            .flat_map(|f| dense::product(field, mix.words(), m, f, width));
        Ok(Self {
            k: done,
            c: powers.operator.download(&c)?.into_words(),
            x: x.into_words(),
            r: r.collect(),
        })
    }

    /// The left side, for a block of `n` vectors.
    fn expected(&self, system: &System, block: &[u64], n: usize) -> Vec<u64> {
        dense::dot(&system.field, (&self.c, system.check_width()), (block, n))
    }

    /// The right side, for the block and the terms that k products have made of it.
    fn observed(&self, system: &System, block: &[u64], terms: &[u64], n: usize) -> Vec<u64> {
        let (field, width) = (&system.field, system.check_width());
        let mut sum = dense::dot(field, (&self.x, width), (block, n));
        field.add(&mut sum, &dense::dot(field, (&self.r, width), (terms, n)));
        sum
    }
}
