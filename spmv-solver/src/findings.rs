//! The kernel vectors found so far, and the evidence that there are no more.

use std::collections::BTreeMap;

use spmv_runtime::Vectors;

use crate::{
    dense,
    error::Result,
    round::{MAX_SAMPLES, Need, Outcome},
    sparse::{self, Echelon, Span, Sparse},
    structure::{self, Survey},
    system::System,
};

/// A span of codimension d in the kernel swallows t uniform samples with probability l^(-dt). The
/// span has each d at most once, so it stops short with probability below 2·l^(-t) ≤ 2^-41.
const CERTAINTY_BITS: u64 = 42;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Findings {
    /// Independent kernel vectors of M; for right-hand sides, independent on the dense columns.
    pub vectors: Vec<Sparse>,
    /// How many uniform samples in a row have lain in their span.
    pub streak: usize,
}

impl Findings {
    pub fn need(&self, system: &System) -> Need {
        Need {
            vectors: system.wanted.saturating_sub(self.vectors.len()),
            samples: system.trials(CERTAINTY_BITS).saturating_sub(self.streak),
            growing: self.streak == 0,
        }
    }

    pub fn is_complete(&self, system: &System) -> bool {
        let need = self.need(system);
        need.vectors == 0 || need.samples == 0
    }

    /// A head start for a search that would take many rounds: the sparse dependencies of those
    /// components that have more of them than one round can sample.
    pub fn head_start(system: &System) -> Self {
        if !system.thin || system.inhomogeneous || system.wanted <= MAX_SAMPLES {
            return Self::default();
        }
        let (components, mut groups) = (structure::components(system), BTreeMap::new());
        for vector in Survey::new(system).dependencies {
            let group = groups.entry(vector.lead().map(|lead| components[lead]));
            group.or_insert_with(Vec::new).push(vector.normalised(&system.field));
        }
        let large = groups.into_values().filter(|group| group.len() > MAX_SAMPLES);
        Self { vectors: large.flatten().take(system.wanted).collect(), streak: 0 }
    }

    /// Takes in the `candidates` Z·f₀ + U·w of a round, with their `constants` f₀.
    ///
    /// Given Y = M·Z, a uniform Z is a fixed matrix plus uniform kernel vectors. Everything else
    /// that decides below (f₀, w and M times a candidate) is a function of Y. So sound combinations
    /// with independent constants are independent, uniform samples of the kernel.
    pub fn absorb(
        &mut self,
        system: &System,
        candidates: &Vectors,
        constants: &Vectors,
        uniform: bool,
    ) -> Result<Outcome> {
        let field = &system.field;
        let combinations = sparse::dependencies(field, &system.apply(candidates)?);
        let (mut seen, mut others) = (Echelon::new(field, constants.len()), Vec::new());
        let mut outcome = Outcome { sound: combinations.len(), ..Outcome::default() };
        let mut collector = Collector::new(system, self, uniform);
        for combination in &combinations {
            let vector = combine(system, candidates, combination)?;
            if uniform && seen.insert(&combine(system, constants, combination)?) {
                outcome.samples += 1;
                collector.add(&vector, true);
            } else {
                others.push(vector);
            }
        }
        // These depend on the samples, which must not be measured against them.
        others.iter().for_each(|vector| collector.add(vector, false));
        Ok(outcome)
    }

    /// For each right-hand side b, an x with A·x = b; or the first b that has none.
    pub fn solutions(&self, system: &System) -> std::result::Result<Vec<Sparse>, usize> {
        let (field, columns, sides) =
            (&system.field, system.matrix.columns(), system.dense.width());
        let mut echelon = Echelon::new(field, system.unknowns());
        for vector in &self.vectors {
            echelon.insert(&vector.moved(|place| Some((place + sides) % (columns + sides))));
        }
        // With the dense coordinates first, (e, 0) less the kernel vector (e, -x) is (0, x).
        let solution = |side: usize| {
            let rest = echelon.reduce(&Sparse::from_entries([(side as u32, field.one())]));
            match rest.lead() {
                Some(lead) if lead < sides => Err(side),
                _ => Ok(rest.moved(|place| Some(place - sides))),
            }
        };
        (0..sides).map(solution).collect()
    }
}

/// Adds kernel vectors to the findings, as far as they are new.
struct Collector<'a> {
    system: &'a System,
    findings: &'a mut Findings,
    span: Span<'a>,
    /// If present, each component's part of a vector counts on its own.
    components: Option<Vec<usize>>,
}

impl<'a> Collector<'a> {
    fn new(system: &'a System, findings: &'a mut Findings, split: bool) -> Self {
        let mut span = Span::new(&system.field, system.unknowns(), &findings.vectors);
        for vector in &findings.vectors {
            span.insert(&Self::relevant(system, vector));
        }
        let split = split && !system.inhomogeneous && system.wanted > 1;
        Self { system, findings, span, components: split.then(|| structure::components(system)) }
    }

    /// The coordinates on which vectors have to be independent.
    fn relevant(system: &System, vector: &Sparse) -> Sparse {
        let first = if system.inhomogeneous { system.matrix.columns() } else { 0 };
        vector.moved(|place| (place >= first).then_some(place))
    }

    fn add(&mut self, vector: &Sparse, is_sample: bool) {
        let mut parts: BTreeMap<usize, Sparse> = BTreeMap::new();
        for (place, value) in vector.entries() {
            let component = self.components.as_ref().map_or(0, |all| all[place as usize]);
            parts.entry(component).or_default().push(place, value);
        }
        let Findings { vectors, streak } = self.findings;
        *streak += usize::from(is_sample);
        for part in parts.into_values() {
            if vectors.len() < self.system.wanted
                && let Some(rest) = self.span.insert_reduced(&Self::relevant(self.system, &part))
            {
                // Every round builds the span anew, which costs little if its vectors are reduced.
                let shorter = !self.system.inhomogeneous && rest.places.len() < part.places.len();
                vectors.push(if shorter { rest } else { part }.normalised(&self.system.field));
                *streak = 0;
            }
        }
    }
}

/// Σ cⱼ·vectorsⱼ.
fn combine(system: &System, vectors: &Vectors, c: &Sparse) -> Result<Sparse> {
    let field = &system.field;
    if c.values == field.one() {
        return Ok(Sparse::from_column(vectors, c.places[0] as usize));
    }
    let mut column = field.zeros(vectors.width());
    for (place, value) in c.entries() {
        column[place as usize * value.len()..][..value.len()].copy_from_slice(value);
    }
    let sum = dense::product(field, vectors.words(), vectors.len(), &column, 1);
    Ok(Sparse::from_column(&system.vectors(1, sum)?, 0))
}
