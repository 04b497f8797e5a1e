//! The parsers, on bytes in memory and in pieces of a few bytes.

mod matrices;
mod vectors;

use rand::{Rng, SeedableRng};

/// The same text as different people and programs save it.
fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
    };
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, text.as_bytes()).unwrap();
    let texts = [
        text.into(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.replace(' ', "\t"),
        text.replace(' ', " \u{a0} "),
        format!("\n \n{}", text.replace('\n', " \n\n\t  ")),
        text.replace('\n', "\n% a comment\n# and another\n"),
        text.to_uppercase(),
        text.to_lowercase(),
        text.replace(" 1", " +1").replace("\n2", "\n+2"),
        text.trim_end().into(),
    ];
    let others = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), packed.finish().unwrap()];
    texts.into_iter().map(String::into_bytes).chain(others).collect()
}

/// Copies of `sample` with a few bytes changed, dropped or doubled.
fn damaged(sample: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const LIKELY: &[u8] = b"0123456789 \n\r-+.e:,;[]()%\\\0\xff";
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(sample.len() as u64);
    (0..200).map(move |_| {
        let mut bytes = sample.to_vec();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..bytes.len());
            match rng.random_range(0..3) {
                0 => bytes[at] = LIKELY[rng.random_range(0..LIKELY.len())],
                1 => drop(bytes.remove(at)),
                _ => bytes.insert(at, bytes[at]),
            }
        }
        bytes
    })
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: crate::error::Result<T>, place: &str, cause: &str) {
    let error = result.expect_err(cause);
    let message = error.to_string();
    assert!(
        message.starts_with(&format!("file: {place}: ")) && message.contains(cause),
        "{message}"
    );
    assert!(!error.is_machine_failure(), "{message}");
}
