//! Sparse vectors, and the echelon form that tells whether they are independent.

use spmv_runtime::Vectors;

use crate::field::Field;

/// The nonzero coordinates of a vector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sparse {
    /// Rising.
    pub places: Vec<u32>,
    /// One element for each place.
    pub values: Vec<u64>,
}

impl Sparse {
    /// Takes (place, nonzero element) in any order, with no place twice.
    pub fn from_entries<V: AsRef<[u64]>>(entries: impl IntoIterator<Item = (u32, V)>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|entry| entry.0);
        let mut vector = Self::default();
        entries.iter().for_each(|(place, value)| vector.push(*place, value.as_ref()));
        vector
    }

    /// One of `vectors`.
    pub fn from_column(vectors: &Vectors, column: usize) -> Self {
        let mut vector = Self::default();
        (0..vectors.len()).for_each(|row| vector.push(row as u32, vectors.limbs(row, column)));
        vector
    }

    /// Sets a coordinate past the last.
    pub fn push(&mut self, place: u32, value: &[u64]) {
        if value.iter().any(|&limb| limb != 0) {
            self.places.push(place);
            self.values.extend_from_slice(value);
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (u32, &[u64])> {
        let limbs = self.values.len().checked_div(self.places.len()).unwrap_or(1);
        self.places.iter().copied().zip(self.values.chunks(limbs))
    }

    /// The place of the first nonzero coordinate.
    pub fn lead(&self) -> Option<usize> {
        self.places.first().map(|&place| place as usize)
    }

    /// The vector with each coordinate moved, or dropped. No two may go to one place.
    pub fn moved(&self, to: impl Fn(usize) -> Option<usize>) -> Self {
        let moved = |(place, value)| Some((to(place as usize)? as u32, value));
        Self::from_entries(self.entries().filter_map(moved))
    }

    /// The multiple whose first nonzero coordinate is 1.
    pub fn normalised(mut self, field: &Field) -> Self {
        let first = self.entries().next().filter(|first| first.1 != field.one());
        if let Some(inverse) = first.and_then(|first| field.inverse(first.1)) {
            field.mul(&mut self.values, &inverse);
        }
        self
    }
}

/// Vectors that begin with a 1, each at a place of its own.
pub(crate) struct Echelon<'a> {
    field: &'a Field,
    /// By the place of the first nonzero; empty where there is none.
    pivots: Vec<Sparse>,
    /// A dense vector, and a bit for each place where it may be nonzero. Zero between calls.
    scratch: Vec<u64>,
    touched: Vec<u64>,
}

impl<'a> Echelon<'a> {
    /// No vector yet, in a space of `length` coordinates.
    pub fn new(field: &'a Field, length: usize) -> Self {
        let (scratch, touched) = (field.zeros(length), vec![0; length.div_ceil(64)]);
        Self { field, pivots: vec![Sparse::default(); length], scratch, touched }
    }

    /// Subtracts multiples of the vectors until none begins where the remainder does.
    pub fn reduce(&mut self, vector: &Sparse) -> Sparse {
        self.reduce_within(vector, usize::MAX).expect("no reduction is that long")
    }

    /// The same, unless it takes more than `budget` multiplications.
    pub fn reduce_within(&mut self, vector: &Sparse, budget: usize) -> Option<Sparse> {
        let Self { field, pivots, scratch, touched } = self;
        let limbs = field.limbs();
        let span = |place: u32| place as usize * limbs..(place as usize + 1) * limbs;
        for (place, value) in vector.entries() {
            scratch[span(place)].copy_from_slice(value);
            touched[place as usize / 64] |= 1 << (place % 64);
        }
        let (mut rest, mut work, mut factor) = (Sparse::default(), 0, field.zeros(1));
        let mut sum = crate::field::Sum::new(field);
        for word in vector.lead().map_or(touched.len(), |lead| lead / 64)..touched.len() {
            while touched[word] != 0 {
                let place = 64 * word as u32 + touched[word].trailing_zeros();
                touched[word] &= touched[word] - 1;
                factor.copy_from_slice(&scratch[span(place)]);
                scratch[span(place)].fill(0);
                let pivot = &pivots[place as usize];
                if pivot.places.is_empty() || !rest.places.is_empty() || work > budget {
                    rest.push(place, &factor);
                } else if !field.is_zero(&factor) {
                    field.negate(&mut factor);
                    work += pivot.places.len();
                    for (place, value) in pivot.entries().skip(1) {
                        sum.add(&scratch[span(place)]);
                        sum.add_product(value, &factor);
                        sum.take(&mut scratch[span(place)]);
                        touched[place as usize / 64] |= 1 << (place % 64);
                    }
                }
            }
        }
        (work <= budget).then_some(rest)
    }

    /// Adds what [`Self::reduce`] has just returned, and says whether that was nonzero.
    pub fn push(&mut self, reduced: Sparse) -> bool {
        let Some(lead) = reduced.lead() else { return false };
        self.pivots[lead] = reduced.normalised(self.field);
        true
    }

    /// Adds `vector` if it is independent of the others, and says whether it was.
    pub fn insert(&mut self, vector: &Sparse) -> bool {
        let reduced = self.reduce(vector);
        self.push(reduced)
    }
}

/// The span of some vectors. It takes rarely used coordinates as pivots, which keeps it sparse.
pub(crate) struct Span<'a> {
    echelon: Echelon<'a>,
    /// The places in the order in which they become pivots, and its inverse.
    order: Vec<usize>,
    ranks: Vec<usize>,
}

impl<'a> Span<'a> {
    /// The zero space, laid out for `expected` to be inserted.
    pub fn new(field: &'a Field, length: usize, expected: &[Sparse]) -> Self {
        let mut uses = vec![0u32; length];
        expected.iter().flat_map(|vector| &vector.places).for_each(|&at| uses[at as usize] += 1);
        let mut order: Vec<usize> = (0..length).collect();
        order.sort_by_key(|&place| uses[place]);
        let mut ranks = vec![0; length];
        order.iter().enumerate().for_each(|(rank, &place)| ranks[place] = rank);
        Self { echelon: Echelon::new(field, length), order, ranks }
    }

    /// Adds `vector`, and says whether the span grew.
    pub fn insert(&mut self, vector: &Sparse) -> bool {
        self.echelon.insert(&vector.moved(|place| Some(self.ranks[place])))
    }

    /// Adds `vector`. If the span grew, gives what was left of it after the reduction.
    pub fn insert_reduced(&mut self, vector: &Sparse) -> Option<Sparse> {
        let rest = self.echelon.reduce(&vector.moved(|place| Some(self.ranks[place])));
        let reduced = rest.moved(|rank| Some(self.order[rank]));
        self.echelon.push(rest).then_some(reduced)
    }
}

/// A basis of the combinations of `vectors` that vanish, each as a vector of coefficients.
pub(crate) fn dependencies(field: &Field, vectors: &Vectors) -> Vec<Sparse> {
    let (length, width) = (vectors.len(), vectors.width());
    let mut echelon = Echelon::new(field, length + width);
    let dependency = |column| {
        let mut tagged = Sparse::from_column(vectors, column);
        tagged.push((length + column) as u32, &field.one());
        let rest = echelon.reduce(&tagged);
        if rest.lead() >= Some(length) {
            return Some(rest.moved(|place| Some(place - length)));
        }
        echelon.push(rest);
        None
    };
    (0..width).filter_map(dependency).collect()
}
