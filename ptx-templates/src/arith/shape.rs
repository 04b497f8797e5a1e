//! How elements lie in memory and across the lanes of a warp.

/// The lanes that share an element, and the teams that a warp splits into.
///
/// A row of a block of vectors is `vectors` elements side by side. A team covers `vectors_per_pass`
/// of them, and the grid's y coordinate counts the passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub words_per_lane: u32,
    /// Lanes to an element. The words that they hold beyond the plan's `n` mean nothing.
    pub lanes: u32,
    /// Those of them that hold any of the plan's words, and those for which memory has room.
    pub needed_lanes: u32,
    pub stored_lanes: u32,
    pub vectors: u32,
    pub vectors_per_pass: u32,
}

impl Shape {
    /// For elements of at most 32 words. A team takes as many vectors as fit `most_lanes`.
    pub(crate) fn new(
        words: usize,
        words_per_lane: usize,
        vectors: usize,
        most_lanes: u32,
    ) -> Self {
        let (lanes, vectors) = (words.div_ceil(words_per_lane) as u32, vectors as u32);
        let fits = |count: &u32| vectors.is_multiple_of(*count) && count * lanes <= most_lanes;
        let vectors_per_pass = (1..=32).rfind(fits).unwrap_or(1);
        let words_per_lane = words_per_lane as u32;
        Self {
            words_per_lane,
            lanes,
            needed_lanes: lanes,
            stored_lanes: lanes,
            vectors,
            vectors_per_pass,
        }
    }

    /// For lanes of 16 bytes: pads a row shorter than a cache line until it divides one. The card
    /// serves eight such lanes at a time, and a team that straddles two eights, or a row that
    /// straddles two lines, costs two requests.
    pub(crate) fn dividing_a_line(self) -> Self {
        let lanes = self.lanes.next_power_of_two();
        if !8u32.is_multiple_of(lanes * self.vectors) {
            return self;
        }
        Self { lanes, stored_lanes: lanes, ..self }
    }

    /// The same elements for a kernel that gathers nothing: no lane works on padding.
    pub fn without_padding_lanes(self) -> Self {
        Self { lanes: self.needed_lanes, ..self }
    }

    pub fn lane_bytes(self) -> u32 {
        8 * self.words_per_lane
    }

    pub fn element_bytes(self) -> u32 {
        self.stored_lanes * self.lane_bytes()
    }

    pub fn row_bytes(self) -> u32 {
        self.vectors * self.element_bytes()
    }

    pub fn team_lanes(self) -> u32 {
        self.lanes * self.vectors_per_pass
    }

    /// Teams in a warp. The lanes left over are idle.
    pub fn teams(self) -> u32 {
        32 / self.team_lanes()
    }

    pub fn passes(self) -> u32 {
        self.vectors / self.vectors_per_pass
    }
}
