//! Conversion between values and the signed digits that kernels read, on all cores.

use ptx_templates::{
    Plan,
    kernels::Shape,
    plan::{BIAS, System},
};
use rayon::prelude::*;

use crate::{Vectors, codec::Codec};

/// Rows to a task.
const GRAIN: usize = 256;
/// The planner allows no more words in an element.
const MAX_WORDS: usize = 32;

pub(super) struct Elements {
    plan: Plan,
    codec: Codec,
    /// What a carry out of each word is worth: c_j in RNS; in multi-precision it goes to the next.
    offsets: Option<Vec<u64>>,
}

impl Elements {
    pub fn new(plan: &Plan) -> Self {
        let offsets = match plan.system() {
            System::Rns(rns) => Some(rns.basis.offsets().collect()),
            System::Mp(_) => None,
        };
        Self { plan: plan.clone(), codec: Codec::new(plan), offsets }
    }

    /// Row i of the result is row `order(i)` of `vectors`.
    pub fn encode(
        &self,
        vectors: &Vectors,
        shape: Shape,
        order: impl Fn(usize) -> usize + Sync,
    ) -> Vec<u64> {
        let (stride, width) = (shape.element_bytes() as usize / 8, vectors.width());
        let mut words = vec![0; vectors.len() * width * stride];
        words.par_chunks_mut(stride).with_min_len(GRAIN).enumerate().for_each(|(at, element)| {
            let element = &mut element[..self.plan.n()];
            self.codec.encode(vectors.limbs(order(at / width), at % width), element);
            self.rebias(element, 1);
            element.iter_mut().for_each(|word| *word ^= BIAS);
        });
        words
    }

    /// Row i of the result is row `order(i)` of `words`.
    pub fn decode(
        &self,
        words: &[u64],
        shape: Shape,
        order: impl Fn(usize) -> usize + Sync,
    ) -> Vectors {
        let (stride, width) = (shape.element_bytes() as usize / 8, shape.vectors as usize);
        let mut vectors = Vectors::zeros(self.plan.ell(), words.len() / stride / width, width);
        let values = vectors.words_mut().par_chunks_mut(self.plan.ell().limbs());
        values.with_min_len(GRAIN).enumerate().for_each(|(at, value)| {
            let stored = &words[(order(at / width) * width + at % width) * stride..];
            let element = &mut [0; MAX_WORDS][..self.plan.n()];
            element.iter_mut().zip(stored).for_each(|(word, digits)| *word = digits ^ BIAS);
            self.rebias(element, -1);
            self.codec.decode(element, value);
        });
        vectors
    }

    /// Adds `sign` times the bias to every word. After a wrap a word is far from the other edge, so
    /// the correction by c_j does not wrap again.
    fn rebias(&self, element: &mut [u64], sign: i128) {
        let mut carry = 0;
        for (j, word) in element.iter_mut().enumerate() {
            let mut sum = i128::from(*word) + sign * i128::from(BIAS) + carry;
            match &self.offsets {
                Some(offsets) => sum += (sum >> 64) * i128::from(offsets[j]),
                None => carry = sum >> 64,
            }
            *word = sum as u64;
        }
    }
}
