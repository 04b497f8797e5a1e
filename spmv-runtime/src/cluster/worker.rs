//! One rank's side: it holds its share of each operator and block, and obeys orders.

use std::{collections::HashMap, ops::Range, sync::Arc};

use ptx_templates::{Ell, Recipe};

use super::{
    Exchange, Share, Work,
    deal::{self, Hand},
    protocol::{Hardware, Id, Job, Message, Order, Reply},
};
use crate::{
    LoadOptions, Matrix, Vectors, cpu,
    cuda::{self, Opener, Queues},
    engine::{Engine, State},
    error::Result,
    load::{self, Place},
    memory,
};

const IN_ORDER: &str = "the first rank names only what it has had made";

pub(super) struct Worker {
    options: LoadOptions,
    open: Opener,
    exchange: Arc<dyn Exchange>,
    hand: Option<Hand>,
    blocks: HashMap<Id, Block>,
    dense: HashMap<Id, Dense>,
    operators: HashMap<Id, Loaded>,
    /// One for each operator that there has been.
    work: Vec<Work>,
}

struct Loaded {
    engine: Box<dyn Engine>,
    ell: Ell,
    rows: usize,
    columns: usize,
    /// Its place in [`Worker::work`].
    work: usize,
}

struct Block {
    operator: Id,
    width: usize,
    state: State,
}

/// Which columns fall to this group depends on the block, so they wait on the host until then.
struct Dense {
    width: usize,
    words: Vec<u64>,
    uploaded: Option<(Range<usize>, State)>,
}

impl Worker {
    pub fn new(options: &LoadOptions, open: Opener, exchange: Arc<dyn Exchange>) -> Self {
        Self {
            options: LoadOptions { cluster: None, ..options.clone() },
            open,
            exchange,
            hand: None,
            blocks: HashMap::new(),
            dense: HashMap::new(),
            operators: HashMap::new(),
            work: Vec::new(),
        }
    }

    /// Obeys until it is told to quit, or fails.
    pub fn run(
        &mut self,
        mut next: impl FnMut() -> Result<Message<Order>>,
        mut answer: impl FnMut(Message<Reply>),
    ) -> Result<()> {
        let done = |words| Message { head: Reply::Done, words };
        loop {
            let Message { head, words } = next()?;
            match head {
                Order::Hello => answer(Reply::Hardware(self.hardware()?).into()),
                Order::Prepare { cut, member } => self.hand = Some(Hand::new(cut, member, &words)),
                Order::Entries { by_columns } => {
                    self.hand.as_mut().expect(IN_ORDER).take(&words, by_columns);
                }
                Order::Start { operator, job, whole } => {
                    let reply = self.start(operator, job, whole)?;
                    memory::release_freed();
                    answer(reply.into());
                }
                Order::Upload { operator, block, width } => {
                    self.upload(operator, block, width, words)?;
                    memory::release_freed();
                    answer(Reply::Done.into());
                }
                Order::Download { block } => {
                    let (loaded, block) = self.enter(block, 0);
                    answer(done(loaded.engine.download(&block.state)?.into_words()));
                }
                Order::Multiply { block, products } => {
                    let (loaded, block) = self.enter(block, products);
                    loaded.engine.multiply(&mut block.state, products)?;
                    answer(Reply::Done.into());
                }
                Order::Sequence { block, products } => {
                    let (loaded, block) = self.enter(block, products);
                    let x = deal::unpack(&words, loaded.columns)?;
                    let terms = loaded.engine.sequence(&mut block.state, products, &x)?;
                    answer(done(terms.into_words()));
                }
                Order::UploadDense { dense, width } => {
                    self.dense.insert(dense, Dense { width, words, uploaded: None });
                    answer(Reply::Done.into());
                }
                Order::Horner { block, dense, columns } => {
                    self.horner(block, dense, columns, words)?;
                    answer(Reply::Done.into());
                }
                Order::Free(id) => {
                    self.blocks.remove(&id);
                    self.dense.remove(&id);
                    self.operators.remove(&id);
                }
                Order::Report => answer(Reply::Work(self.report()).into()),
                Order::Quit => return Ok(()),
            }
        }
    }

    fn place(&self) -> Result<Place<Queues>> {
        load::place(&self.options, self.open)
    }

    fn hardware(&self) -> Result<Hardware> {
        Ok(match self.place()? {
            Place::Card(queues) => Hardware {
                kind: "cuda".into(),
                free_card_bytes: Some(queues.products.free_bytes()?),
            },
            Place::Cpu { .. } => {
                let kernel = self.options.cpu_kernel.clone().or(cpu::kernels().into_iter().next());
                Hardware { kind: kernel.unwrap_or_default(), free_card_bytes: None }
            }
        })
    }

    fn start(&mut self, operator: Id, job: Job, whole: Option<Matrix>) -> Result<Reply> {
        let (recipe, mut options) = (Recipe::decode(&job.recipe), self.options.clone());
        (options.specialise, options.expected_products) = (job.specialise, job.expected_products);
        let (share, pieces) = match whole {
            Some(whole) => (None, vec![whole]),
            None => {
                let (hand, exchange) = (self.hand.take().expect(IN_ORDER), self.exchange.clone());
                let (cut, member, row_norm) = (hand.cut.clone(), hand.member, job.row_norm);
                let share = (cut.members > 1).then_some(Share { cut, member, exchange, row_norm });
                (share, hand.finish())
            }
        };
        let entries = pieces.iter().map(|piece| piece.statistics().entries).sum();
        let (rows, columns) = match &share {
            Some(share) => (share.rows_before(share.cut.chunks()), share.cut.dimension()),
            None => (pieces[0].dimension(), pieces[0].dimension()),
        };
        let engine = match (self.place()?, share) {
            (Place::Card(queues), Some(share)) => {
                cuda::start_split(queues, &recipe, share, pieces, job.heavy_weights)?
            }
            (Place::Cpu { .. }, Some(share)) => cpu::start_split(&recipe, share, pieces, &options)?,
            (Place::Card(queues), None) => {
                cuda::start(queues.products, (&recipe, &recipe.ptx()?), &pieces[0], &options)?
            }
            (Place::Cpu { .. }, None) => cpu::start(&recipe, &pieces[0], &options)?,
        };
        let (description, projection_norm) = (engine.describe(), engine.projection_norm());
        let device = description.device.clone();
        let loaded = Loaded { engine, ell: recipe.ell, rows, columns, work: self.work.len() };
        self.operators.insert(operator, loaded);
        self.work.push(Work { device, rows, entries, ..Work::default() });
        Ok(Reply::Started { projection_norm, description: Some(Box::new(description)) })
    }

    fn upload(&mut self, operator: Id, block: Id, width: usize, words: Vec<u64>) -> Result<()> {
        let loaded = self.operators.get_mut(&operator).expect(IN_ORDER);
        let mut vectors = Vectors::from_words(&loaded.ell, width, words)?;
        vectors.resize(loaded.rows);
        let state = loaded.engine.upload(&vectors)?;
        self.blocks.insert(block, Block { operator, width, state });
        Ok(())
    }

    /// A block with its operator, for so many products.
    fn enter(&mut self, block: Id, products: usize) -> (&mut Loaded, &mut Block) {
        let block = self.blocks.get_mut(&block).expect(IN_ORDER);
        let loaded = self.operators.get_mut(&block.operator).expect(IN_ORDER);
        let work = &mut self.work[loaded.work];
        work.products += products as u64;
        work.vector_products += (products * block.width) as u64;
        (loaded, block)
    }

    fn horner(&mut self, block: Id, id: Id, columns: Range<usize>, f: Vec<u64>) -> Result<()> {
        let mut dense = self.dense.remove(&id).expect(IN_ORDER);
        let (loaded, entered) = self.enter(block, 0);
        let (f, limbs) = (Vectors::from_words(&loaded.ell, entered.width, f)?, loaded.ell.limbs());
        let (loaded, block) = self.enter(block, f.len() / columns.len());
        let state = match dense.uploaded.take().filter(|uploaded| uploaded.0 == columns) {
            Some(uploaded) => uploaded.1,
            None => {
                let rows = dense.words.chunks(dense.width * limbs);
                let words = rows.flat_map(|row| &row[columns.start * limbs..columns.end * limbs]);
                let y = Vectors::from_words(&loaded.ell, columns.len(), words.copied().collect())?;
                loaded.engine.upload_dense(&y)?
            }
        };
        loaded.engine.horner(&mut block.state, &state, &f)?;
        self.dense.insert(id, Dense { uploaded: Some((columns, state)), ..dense });
        Ok(())
    }

    fn report(&self) -> Work {
        let busiest = self.work.iter().max_by_key(|work| work.products);
        Work {
            products: self.work.iter().map(|work| work.products).sum(),
            vector_products: self.work.iter().map(|work| work.vector_products).sum(),
            ..busiest.cloned().unwrap_or_default()
        }
    }
}
