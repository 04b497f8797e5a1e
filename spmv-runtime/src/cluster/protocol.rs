//! What the first rank and the workers say to each other.
//!
//! Vectors travel as values in [0, l), and a worker gets and returns only its own rows of them.

use std::ops::Range;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Transport, Work, cut::Cut};
use crate::{Description, Error, Matrix, error::Result};

/// Names an operator, a block or dense columns.
pub(super) type Id = u64;

pub(super) struct Message<H> {
    pub head: H,
    pub words: Vec<u64>,
}

/// All but `Prepare`, `Entries`, `Free` and `Quit` get a reply.
#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Hello,
    /// Entries will follow for this member. The words are the lengths of its rows.
    Prepare {
        cut: Cut,
        member: usize,
    },
    /// Runs of entries: see [`super::deal`].
    Entries {
        by_columns: bool,
    },
    /// Lays out the entries that have come, or `whole`, which only a thread can be given.
    Start {
        operator: Id,
        job: Job,
        #[serde(skip)]
        whole: Option<Matrix>,
    },
    /// No words stand for zeros.
    Upload {
        operator: Id,
        block: Id,
        width: usize,
    },
    Download {
        block: Id,
    },
    Multiply {
        block: Id,
        products: usize,
    },
    /// The words are the rows of the projection. Only a group's first member returns terms.
    Sequence {
        block: Id,
        products: usize,
    },
    UploadDense {
        dense: Id,
        width: usize,
    },
    /// The words are the steps, for these columns alone.
    Horner {
        block: Id,
        dense: Id,
        columns: Range<usize>,
    },
    Free(Id),
    Report,
    Quit,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Job {
    pub recipe: String,
    /// That of the whole matrix, so that all members plan alike.
    pub row_norm: u64,
    pub specialise: bool,
    pub expected_products: u64,
    /// The weights of the first columns.
    pub heavy_weights: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Done,
    Hardware(Hardware),
    Started {
        projection_norm: u64,
        #[serde(skip)]
        description: Option<Box<Description>>,
    },
    Work(Work),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Hardware {
    /// Equal for ranks that store elements alike.
    pub kind: String,
    pub free_card_bytes: Option<u64>,
}

impl<H> From<H> for Message<H> {
    fn from(head: H) -> Self {
        Self { head, words: Vec::new() }
    }
}

const RELEASE: &str = env!("CARGO_PKG_VERSION");

impl<H: Serialize + DeserializeOwned> Message<H> {
    pub fn send(&self, transport: &dyn Transport, to: usize) {
        let mut text = serde_json::to_vec(&(RELEASE, &self.head)).expect("heads have a JSON form");
        text.resize(text.len().next_multiple_of(8), b' ');
        let words = text.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        transport.send(to, &words.collect::<Vec<_>>());
        transport.send(to, &self.words);
    }

    pub fn receive(transport: &dyn Transport, from: usize) -> Result<Self> {
        let text: Vec<u8> =
            transport.receive(from).into_iter().flat_map(u64::to_le_bytes).collect();
        match serde_json::from_slice::<(String, H)>(&text) {
            Ok((release, head)) if release == RELEASE => {
                Ok(Self { head, words: transport.receive(from) })
            }
            _ => Err(Error::Invalid(format!("rank {from} runs another release than {RELEASE}"))),
        }
    }
}
