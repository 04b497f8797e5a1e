//! JSON files that begin with their format's version.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::Error;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn write(version: u64, content: &impl Serialize) -> String {
    serde_json::to_string_pretty(&Versioned { version, content })
        .expect("a struct of numbers and strings has a JSON form")
}

/// `what` completes the sentence "this is not ...".
pub(crate) fn read<T: DeserializeOwned>(text: &str, newest: u64, what: &str) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Anything {}

    let text = text.trim_start_matches('\u{feff}');
    let malformed = |cause: serde_json::Error| Error::File(format!("not {what}: {cause}"));
    let version = serde_json::from_str::<Versioned<Anything>>(text).map_err(malformed)?.version;
    if !(1..=newest).contains(&version) {
        return Err(Error::File(format!(
            "format version {version} is unknown to this release, which reads up to version \
             {newest}: upgrade rns-spmv"
        )));
    }
    serde_json::from_str(text).map_err(malformed)
}
