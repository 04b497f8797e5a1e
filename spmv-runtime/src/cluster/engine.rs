//! The operator's calls, turned into orders.
//!
//! A block with at least as many vectors as there are groups is shared out by vectors. A narrower
//! one gives each vector a team of groups, whose parts add up to it. Horner's rule is linear in the
//! dense columns, so the team shares those out. A part is not stored while it is zero.

use std::ops::Range;

use ptx_templates::{Ell, Recipe};

use super::{
    Cluster,
    cut::Partition,
    deal,
    protocol::{Id, Job, Message, Order, Reply},
};
use crate::{
    Description, LoadOptions, Matrix, Vectors,
    engine::{Engine, State, downcast, downcast_mut},
    error::Result,
    limbs::{self, Divisor, MAX_WIDE_LIMBS},
};

struct Distributed {
    handle: Handle,
    ell: Ell,
    partition: Partition,
    description: Description,
    projection_norm: u64,
}

/// Something that the ranks hold until this is dropped.
struct Handle {
    cluster: Cluster,
    id: Id,
}

struct Block {
    handle: Handle,
    width: usize,
    /// One for each group.
    parts: Vec<Part>,
}

struct Part {
    vectors: Range<usize>,
    /// This is the `mate`-th of `team` groups that have these vectors.
    mate: usize,
    team: usize,
    stored: bool,
}

struct Dense {
    handle: Handle,
    width: usize,
}

impl Handle {
    fn new(cluster: &Cluster) -> Self {
        Self { id: cluster.seats().new_id(), cluster: cluster.clone() }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.cluster.seats().free(self.id);
    }
}

/// The `index`-th of `parts` runs of like length in `0..count`. The first ones are the longer.
fn portion(count: usize, index: usize, parts: usize) -> Range<usize> {
    (count * index).div_ceil(parts)..(count * (index + 1)).div_ceil(parts)
}

impl Part {
    fn new(width: usize, group: usize, groups: usize) -> Self {
        if width >= groups {
            return Self { vectors: portion(width, group, groups), mate: 0, team: 1, stored: true };
        }
        let (vector, mate) = (group % width, group / width);
        let team = (groups - vector).div_ceil(width);
        Self { vectors: vector..vector + 1, mate, team, stored: mate == 0 }
    }
}

/// Loads `matrix` on every group of `cluster`.
pub(crate) fn start(
    cluster: &Cluster,
    recipe: &Recipe,
    matrix: &Matrix,
    options: &LoadOptions,
) -> Result<Box<dyn Engine>> {
    let (handle, split, lengths) = (Handle::new(cluster), cluster.split(), matrix.row_weights());
    let partition = Partition::new(matrix, &lengths, split, cluster.0.chunk_rows);
    let mut seats = cluster.seats();
    let is_whole = |rank| split == 1 && !matrix.is_streamed() && seats.is_local(rank);
    let (whole, dealt): (Vec<_>, Vec<_>) = (0..cluster.0.ranks).partition(|&rank| is_whole(rank));
    for &rank in &dealt {
        let (cut, member) = (partition.cut.clone(), rank % split);
        let length = |row| lengths.get(row).map_or(0, |&length: &u32| length.into());
        let words = partition.rows(member).map(length).collect();
        seats.tell(rank, Message { head: Order::Prepare { cut, member }, words })?;
    }
    if !dealt.is_empty() {
        deal::deal(matrix, &partition, |member, words| {
            dealt.iter().filter(|&rank| rank % split == member).try_for_each(|&rank| {
                let head = Order::Entries { by_columns: matrix.is_by_columns() };
                seats.tell(rank, Message { head, words: words.to_vec() })
            })
        })?;
    }
    let job = Job {
        recipe: recipe.encode(),
        row_norm: matrix.statistics().row_norm,
        specialise: options.specialise,
        expected_products: options.expected_products,
        heavy_weights: partition.heavy_weights.clone(),
    };
    let orders = (0..cluster.0.ranks).map(|rank| {
        let whole = whole.contains(&rank).then(|| matrix.clone());
        (rank, Order::Start { operator: handle.id, job: job.clone(), whole }.into())
    });
    let (mut first, mut least) = (None, u64::MAX);
    seats.ask(orders, |_, reply| {
        if let Reply::Started { projection_norm, description } = reply.head {
            (first, least) = (first.take().or(description), least.min(projection_norm));
        }
    })?;
    let (description, ell) = (*first.expect("the first rank is local"), recipe.ell.clone());
    Ok(Box::new(Distributed { handle, ell, partition, description, projection_norm: least }))
}

impl Distributed {
    /// Gives each member of `groups` its `order`, and `take` each (group, member, reply's words).
    fn ask(
        &self,
        groups: impl Iterator<Item = usize>,
        order: impl Fn(usize, usize) -> Message<Order>,
        mut take: impl FnMut(usize, usize, Vec<u64>),
    ) -> Result<()> {
        let (cluster, split) = (&self.handle.cluster, self.partition.cut.members);
        let ranks = groups.flat_map(|group| group * split..(group + 1) * split);
        let orders = ranks.map(|rank| (rank, order(rank / split, rank % split)));
        cluster.seats().ask(orders, |rank, reply| take(rank / split, rank % split, reply.words))
    }

    fn tell(
        &self,
        groups: impl Iterator<Item = usize>,
        order: impl Fn(usize, usize) -> Message<Order>,
    ) -> Result<()> {
        self.ask(groups, order, |_, _, _| ())
    }

    fn upload_order(&self, block: &Block, group: usize) -> Order {
        let (operator, width) = (self.handle.id, block.parts[group].vectors.len());
        Order::Upload { operator, block: block.handle.id, width }
    }
}

impl Block {
    fn stored(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.parts.len()).filter(|&group| self.parts[group].stored)
    }
}

/// The words of some `vectors` at some `rows` of `from`.
fn select(from: &Vectors, rows: impl Iterator<Item = usize>, vectors: &Range<usize>) -> Vec<u64> {
    let (limbs, mut words) = (from.ell().limbs(), Vec::new());
    for row in rows {
        let start = row * from.row_words() + vectors.start * limbs;
        words.extend_from_slice(&from.words()[start..][..vectors.len() * limbs]);
    }
    words
}

/// Adds a group's `words` to some `rows` of `sum`. The first of a team comes first.
fn merge(sum: &mut Vectors, rows: impl Iterator<Item = usize>, part: &Part, words: &[u64]) {
    let (divisor, length, row_words) =
        (Divisor::new(sum.ell()), sum.ell().limbs(), sum.row_words());
    for (row, values) in rows.zip(words.chunks(part.vectors.len() * length)) {
        let start = row * row_words + part.vectors.start * length;
        let out = &mut sum.words_mut()[start..][..values.len()];
        if part.mate == 0 {
            out.copy_from_slice(values);
        } else {
            let wide = &mut [0; MAX_WIDE_LIMBS][..=length];
            wide[..length].copy_from_slice(out);
            limbs::add_product(wide, values, 1);
            divisor.remainder(wide, out);
        }
    }
}

impl Engine for Distributed {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn upload(&mut self, vectors: &Vectors) -> Result<State> {
        let (cluster, width) = (&self.handle.cluster, vectors.width());
        let parts = (0..cluster.groups()).map(|group| Part::new(width, group, cluster.groups()));
        let block = Block { handle: Handle::new(cluster), width, parts: parts.collect() };
        self.tell(block.stored(), |group, member| Message {
            head: self.upload_order(&block, group),
            words: select(vectors, self.partition.rows(member), &block.parts[group].vectors),
        })?;
        Ok(Box::new(block))
    }

    fn download(&mut self, block: &State) -> Result<Vectors> {
        let block: &Block = downcast(block);
        let mut vectors = Vectors::zeros(&self.ell, self.partition.cut.dimension(), block.width);
        let order = |_, _| Order::Download { block: block.handle.id }.into();
        self.ask(block.stored(), order, |group, member, words| {
            merge(&mut vectors, self.partition.rows(member), &block.parts[group], &words);
        })?;
        Ok(vectors)
    }

    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()> {
        let block: &Block = downcast(block);
        self.tell(block.stored(), |_, _| {
            Order::Multiply { block: block.handle.id, products }.into()
        })
    }

    fn projection_norm(&self) -> u64 {
        self.projection_norm
    }

    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors> {
        let (block, rows) = (downcast::<Block>(block), products * x.rows());
        let mut terms = Vectors::zeros(&self.ell, rows, block.width);
        let (id, x) = (block.handle.id, deal::pack(x, &self.partition.places));
        let order =
            |_, _| Message { head: Order::Sequence { block: id, products }, words: x.clone() };
        self.ask(block.stored(), order, |group, member, words| {
            if member == 0 {
                merge(&mut terms, 0..rows, &block.parts[group], &words);
            }
        })?;
        Ok(terms)
    }

    fn upload_dense(&mut self, y: &Vectors) -> Result<State> {
        let dense = Dense { handle: Handle::new(&self.handle.cluster), width: y.width() };
        self.tell(0..self.handle.cluster.groups(), |_, member| Message {
            head: Order::UploadDense { dense: dense.handle.id, width: dense.width },
            words: select(y, self.partition.rows(member), &(0..dense.width)),
        })?;
        Ok(Box::new(dense))
    }

    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()> {
        let (block, y) = (downcast_mut::<Block>(block), downcast::<Dense>(y));
        let columns = |part: &Part| portion(y.width, part.mate, part.team);
        let joins = |part: &Part| !part.stored && !columns(part).is_empty();
        let joining = (0..block.parts.len()).filter(|&group| joins(&block.parts[group]));
        self.tell(joining, |group, _| self.upload_order(block, group).into())?;
        block.parts.iter_mut().for_each(|part| part.stored |= joins(part));

        let (id, steps) = (block.handle.id, f.len() / y.width);
        self.tell(block.stored(), |group, _| {
            let part = &block.parts[group];
            let columns = columns(part);
            if columns.is_empty() {
                return Order::Multiply { block: id, products: steps }.into();
            }
            let rows = (0..f.len()).filter(|row| columns.contains(&(row % y.width)));
            let words = select(f, rows, &part.vectors);
            Message { head: Order::Horner { block: id, dense: y.handle.id, columns }, words }
        })
    }
}
