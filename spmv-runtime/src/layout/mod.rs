//! From a matrix to the arrays that a GPU kernel reads. Each format's file here answers to the one
//! of the same name among the kernels, which describes the arrays.

mod coo;
mod csr;
mod ell_r;
mod numbering;
mod pieces;
mod slcoo;
mod sliced;

use std::ops::Range;

use ptx_templates::{Format, Improvements, kernels::Geometry};

pub(crate) use numbering::{HEAVY_COLUMNS, Numbering};
use pieces::Pieces;

use crate::{Matrix, error::Result};

/// The format's share of a launch.
pub(crate) struct Layout {
    pub count: u32,
    pub arrays: Vec<Vec<u32>>,
    pub blocks: u32,
    pub shared_bytes: u32,
}

/// What is to be laid out: some rows of a matrix padded to a square.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub matrix: &'a Matrix,
    pub rows: Range<usize>,
    pub numbering: &'a Numbering,
}

/// What a layout needs to know of the card.
pub(crate) struct Machine<'a> {
    pub multiprocessors: u32,
    /// The most shared memory that a block can have.
    pub shared_bytes: u32,
    pub l2_bytes: u32,
    /// How many blocks of the kernel a multiprocessor holds, given each one's shared memory.
    pub resident_blocks: &'a dyn Fn(u32) -> Result<u32>,
}

/// A product in one pass or two.
pub(crate) struct Passes {
    pub first: Layout,
    /// Rows after the last of the output, in which the first pass leaves the pieces of cut rows.
    pub scratch_rows: usize,
    /// For [`Geometry::helper`]: adds those up, with the scratch rows as its input.
    pub second: Option<Layout>,
}

pub(crate) fn lay_out(source: Source, geometry: &Geometry, machine: &Machine) -> Result<Passes> {
    let (first, pieces) = match geometry.format {
        Format::Coo => coo::lay_out(source, geometry),
        Format::CsrScalar => csr::lay_out_scalar(source, geometry),
        Format::CsrVector(improvements) => csr::lay_out_vector(source, geometry, improvements),
        Format::CsrVectorSequential => csr::lay_out_vector(source, geometry, Improvements::NONE),
        Format::EllR => ell_r::lay_out(source, geometry),
        Format::Slcoo(sigma) => slcoo::lay_out(source, geometry, sigma as usize),
        _ => sliced::lay_out(source, geometry, machine),
    }?;
    let (joins, slots) = pieces.joins()?;
    let unchanged = Numbering::identity(joins.columns());
    let second = (joins.rows() > 0).then(|| whole_rows(&joins, &unchanged, &slots, geometry));
    Ok(Passes { first, scratch_rows: joins.columns(), second })
}

/// For [`Geometry::helper`]: a projection, whose row i goes to row i of the output.
pub(crate) fn lay_out_projection(x: &Matrix, numbering: &Numbering, geometry: &Geometry) -> Layout {
    whole_rows(x, numbering, &(0..x.rows() as u32).collect::<Vec<_>>(), geometry)
}

fn whole_rows(
    matrix: &Matrix,
    numbering: &Numbering,
    slots: &[u32],
    geometry: &Geometry,
) -> Layout {
    let pieces = Pieces::whole(Source { matrix, rows: 0..matrix.rows(), numbering }, slots);
    csr::with_a_warp_each(&pieces, &geometry.helper(), Improvements::NONE)
}

/// A 64-bit offset as the two words of a record.
fn offset_words(offset: usize) -> [u32; 2] {
    [offset as u32, (offset as u64 >> 32) as u32]
}

/// Consecutive runs of `array` with the given lengths, to be filled side by side.
fn runs<T>(mut array: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    let next =
        |length| array.split_off_mut(..length).expect("the array was sized by these lengths");
    lengths.into_iter().map(next).collect()
}

/// Where each of those runs starts.
fn starts(lengths: impl IntoIterator<Item = usize>) -> impl Iterator<Item = usize> {
    lengths.into_iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length)))
}

fn blocks_for(warps: usize, geometry: &Geometry) -> u32 {
    warps.div_ceil(geometry.block_warps() as usize) as u32
}
