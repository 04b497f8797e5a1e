//! CADO-NFS's weights files: beside `X.bin`, `X.cw.bin` and `X.rw.bin` hold the number of entries
//! in each column and row, as little-endian `u32`s.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
};

use super::Output;
use crate::{Error, Matrix, error::Result};

/// What a weights file says.
pub(super) struct Weights {
    pub path: PathBuf,
    pub count: usize,
    /// Left open if all are equal, as in a file that is only there for its length.
    pub sum: Option<u64>,
}

/// `X.cw.bin` for `X.bin` or `X.bin.gz`, if `kind` is `cw`.
pub(super) fn path(matrix: &Path, kind: &str) -> Option<PathBuf> {
    let packed = matrix.extension().is_some_and(|extension| extension == "gz");
    let plain = if packed { matrix.with_extension("") } else { matrix.to_owned() };
    (plain.extension()? == "bin").then(|| plain.with_extension(format!("{kind}.bin")))
}

impl Weights {
    pub fn beside(matrix: &Path, kind: &str) -> Result<Option<Self>> {
        let Some(path) = path(matrix, kind).filter(|path| path.exists()) else {
            return Ok(None);
        };
        let failed = |source| Error::Io { path: path.clone(), source };
        let file = File::open(&path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        if size % 4 != 0 || size / 4 > Matrix::MAX_DIMENSION as u64 {
            let cause = format!(
                "a weights file has 4 bytes for each of at most {} rows or columns, not {size} in all",
                Matrix::MAX_DIMENSION
            );
            return Err(Error::Malformed { path, place: format!("offset {}", size & !3), cause });
        }
        let (mut reader, mut bytes) = (BufReader::new(file), [0; 4]);
        let (mut sum, mut heaviest) = (0, 0);
        for _ in 0..size / 4 {
            reader.read_exact(&mut bytes).map_err(failed)?;
            sum += u64::from(u32::from_le_bytes(bytes));
            heaviest = heaviest.max(u64::from(u32::from_le_bytes(bytes)));
        }
        let sum = (sum != heaviest * (size / 4)).then_some(sum);
        Ok(Some(Self { path, count: (size / 4) as usize, sum }))
    }
}

pub(super) fn save(output: &Output, weights: &[u32]) -> Result<()> {
    output.write_with(|out| {
        weights.iter().try_for_each(|weight| out.write_all(&weight.to_le_bytes()))
    })
}
