//! The bytes of a checkpoint: little-endian 64-bit words.
//!
//! The first word is the magic and the second the version; the last two are the XXH3-128 hash of
//! all before them. That frame holds for every version. An array is its length, then its words.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{Checkpoint, Identity, Stage};
use crate::{
    Blocks,
    findings::Findings,
    preconditioner::Preconditioner,
    round::{MAX_SETBACKS, Round},
    sparse::Sparse,
    spool::Spool,
};

const MAGIC: &[u8; 8] = b"spmvckpt";
const VERSION: u64 = 1;

const _: () = assert!(cfg!(target_endian = "little"), "words are written as they lie in memory");

/// Why bytes are not a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("{0}")]
    Damaged(&'static str),
    #[error("its checkpoints have version {0}, and this release reads version {VERSION}")]
    Version(u64),
}

const MALFORMED: Flaw = Flaw::Damaged("its content is malformed");

/// The `spooled` words are the start of the stage's first array.
pub(super) fn encode(
    checkpoint: &Checkpoint<'_>,
    mut spooled: Option<&Spool>,
    out: impl Write,
) -> io::Result<()> {
    let Checkpoint { identity, round, findings, stage } = checkpoint;
    let mut out = Writer { out, hash: Xxh3::new() };
    let fingerprint = [identity.fingerprint as u64, (identity.fingerprint >> 64) as u64];
    out.words(&[
        u64::from_le_bytes(*MAGIC),
        VERSION,
        fingerprint[0],
        fingerprint[1],
        identity.seed,
    ])?;
    out.numbers(&[identity.blocks.m, identity.blocks.n, round.blocks.m, round.blocks.n])?;
    let preconditioner = match round.preconditioner {
        Preconditioner::Padding => 0,
        Preconditioner::Pivots => 1,
        Preconditioner::Mixing(factors) => 1 + factors,
    };
    out.numbers(&[round.number, round.sampling.into(), round.length, round.width, preconditioner])?;
    out.numbers(&[round.misses, round.setbacks, findings.streak, findings.vectors.len()])?;
    for vector in &findings.vectors {
        out.array(&vector.places.iter().map(|&place| place.into()).collect::<Vec<u64>>())?;
        out.array(&vector.values)?;
    }
    let (numbers, arrays) = match stage {
        Stage::Start => (vec![0], vec![]),
        Stage::Sequence { terms, block } => (vec![1], vec![terms, block]),
        Stage::Generator { terms, search } => (vec![2], vec![terms, search]),
        Stage::Evaluation { confirmed, done, coefficients, witness, block } => {
            (vec![3, (*confirmed).into(), *done], vec![coefficients, witness, block])
        }
    };
    out.numbers(&numbers)?;
    arrays.into_iter().try_for_each(|array| out.joined(spooled.take(), array))?;
    out.out.write_all(&out.hash.digest128().to_le_bytes())?;
    out.out.flush()
}

/// Any bytes are safe to pass: nothing is allocated that they do not hold.
pub(super) fn decode(bytes: &[u8]) -> Result<Checkpoint<'static>, Flaw> {
    let (content, hash) = bytes.split_last_chunk().ok_or(Flaw::Damaged("it is cut short"))?;
    if xxh3_128(content) != u128::from_le_bytes(*hash) {
        return Err(Flaw::Damaged("its checksum is wrong"));
    }
    let mut from = Reader(content.strip_prefix(MAGIC).ok_or(MALFORMED)?);
    match from.word()? {
        VERSION => {}
        other => return Err(Flaw::Version(other)),
    }
    let fingerprint = u128::from(from.word()?) | u128::from(from.word()?) << 64;
    let identity = Identity { fingerprint, seed: from.word()?, blocks: from.blocks()? };
    let blocks = from.blocks()?;
    let round = Round {
        blocks,
        number: from.number(0, u32::MAX as usize)?,
        sampling: from.number(0, 1)? == 1,
        length: from.number(1, u32::MAX as usize)?,
        width: from.number(1, blocks.n)?,
        preconditioner: match from.number(0, 1 + Preconditioner::MAX_FACTORS)? {
            0 => Preconditioner::Padding,
            1 => Preconditioner::Pivots,
            code => Preconditioner::Mixing(code - 1),
        },
        misses: from.number(0, MAX_SETBACKS)?,
        setbacks: from.number(0, MAX_SETBACKS)?,
    };
    let mut findings = Findings { streak: from.number(0, u32::MAX as usize)?, vectors: Vec::new() };
    for _ in 0..from.word()? {
        let places = from.array()?.iter().map(|&place| place.try_into()).collect::<Result<_, _>>();
        let places = places.map_err(|_| MALFORMED)?;
        findings.vectors.push(Sparse { places, values: from.array()?.into_owned() });
    }
    let stage = match from.number(0, 3)? {
        0 => Stage::Start,
        1 => Stage::Sequence { terms: from.array()?, block: from.array()? },
        2 => Stage::Generator { terms: from.array()?, search: from.array()? },
        _ => Stage::Evaluation {
            confirmed: from.number(0, 1)? == 1,
            done: from.number(0, round.length)?,
            coefficients: from.array()?,
            witness: from.array()?,
            block: from.array()?,
        },
    };
    let checkpoint = Checkpoint { identity, round, findings: Cow::Owned(findings), stage };
    if from.0.is_empty() { Ok(checkpoint) } else { Err(MALFORMED) }
}

struct Writer<W> {
    out: W,
    hash: Xxh3,
}

impl<W: Write> Writer<W> {
    fn words(&mut self, words: &[u64]) -> io::Result<()> {
        self.hash.update(bytemuck::cast_slice(words));
        self.out.write_all(bytemuck::cast_slice(words))
    }

    fn numbers(&mut self, numbers: &[usize]) -> io::Result<()> {
        numbers.iter().try_for_each(|&number| self.words(&[number as u64]))
    }

    fn array(&mut self, words: &[u64]) -> io::Result<()> {
        self.joined(None, words)
    }

    fn joined(&mut self, start: Option<&Spool>, rest: &[u64]) -> io::Result<()> {
        self.numbers(&[start.map_or(0, Spool::len) + rest.len()])?;
        if let Some(spool) = start {
            spool.replay(|piece| self.words(piece))?;
        }
        self.words(rest)
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn word(&mut self) -> Result<u64, Flaw> {
        let (word, rest) = self.0.split_first_chunk().ok_or(MALFORMED)?;
        self.0 = rest;
        Ok(u64::from_le_bytes(*word))
    }

    fn number(&mut self, least: usize, most: usize) -> Result<usize, Flaw> {
        let number = usize::try_from(self.word()?).ok();
        number.filter(|number| (least..=most).contains(number)).ok_or(MALFORMED)
    }

    fn blocks(&mut self) -> Result<Blocks, Flaw> {
        let m = self.number(1, Blocks::MAX)?;
        Ok(Blocks { m, n: self.number(1, m)? })
    }

    fn array(&mut self) -> Result<Cow<'static, [u64]>, Flaw> {
        let length = self.number(0, self.0.len().saturating_sub(8) / 8)?;
        let (bytes, rest) = self.0.split_at(8 * length);
        self.0 = rest;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spooled_terms_give_the_same_bytes() {
        let (blocks, words) = ("2,1".parse().unwrap(), [3, 1, 4, 1, 5, 9]);
        let bytes = |held: &[u64], spooled| {
            let checkpoint = Checkpoint {
                identity: Identity { fingerprint: 7, seed: 8, blocks },
                round: Round {
                    blocks,
                    number: 0,
                    sampling: false,
                    length: 9,
                    width: 1,
                    preconditioner: Preconditioner::Padding,
                    misses: 0,
                    setbacks: 0,
                },
                findings: Cow::Owned(Findings { streak: 0, vectors: Vec::new() }),
                stage: Stage::Sequence { terms: held.into(), block: (&[2, 6]).into() },
            };
            let mut bytes = Vec::new();
            encode(&checkpoint, spooled, &mut bytes).unwrap();
            bytes
        };
        let mut spool = Spool::new(&std::env::temp_dir()).unwrap();
        spool.append(&words[..4]).unwrap();
        assert_eq!(bytes(&words[4..], Some(&spool)), bytes(&words, None));
    }
}
