//! The fuzz targets: any bytes give either an error, or a value that survives being written and
//! read again.

use ptx_templates::Ell;

use super::{
    cado_text, ell_file, maps, matrix_file, matrix_market, sms, source::Source, vector_file,
};

/// Reads a matrix in any format.
pub fn matrix(bytes: &[u8]) {
    let Ok(matrix) = matrix_file::read(Source::of_bytes(bytes)) else { return };
    let statistics = matrix.statistics();
    // A sum of repeated entries may have a digit more than a file may.
    if statistics.rows > 5000 || matrix.large_entries().any(|entry| entry.2.bits() > 33_000) {
        return;
    }
    for write in [cado_text::write, matrix_market::write, sms::write] {
        let mut text = Vec::new();
        write(&matrix, &mut text).unwrap();
        assert_eq!(matrix_file::read(Source::of_bytes(&text)).unwrap(), matrix);
    }
}

/// Reads vectors of `len` coordinates.
pub fn vectors(bytes: &[u8], ell: &Ell, len: usize) {
    let Ok(vectors) = vector_file::read(Source::of_bytes(bytes), ell, len) else { return };
    assert_eq!(vectors.len(), len);
    let mut text = Vec::new();
    vector_file::write_rows(&vectors, &mut text).unwrap();
    assert_eq!(
        vector_file::read(Source::of_bytes(&text), ell, len).unwrap().words(),
        vectors.words()
    );
}

/// Reads a file that holds `l`.
pub fn ell(bytes: &[u8]) {
    let Ok(ell) = ell_file::read(Source::of_bytes(bytes)) else { return };
    assert_eq!(ell.to_string().parse(), Ok(ell));
}

/// Reads the maps of a matrix of `rows` rows.
pub fn maps(bytes: &[u8], rows: usize) {
    let Ok(read) = maps::read(Source::of_bytes(bytes), None, rows) else { return };
    assert_eq!(read.len(), rows);
    let mut text = Vec::new();
    maps::write(&read, &mut text).unwrap();
    assert_eq!(maps::read(Source::of_bytes(&text), Some(read.ell()), rows).unwrap(), read);
}
