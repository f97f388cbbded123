//! Short names for long inputs.

use serde::Serialize;

/// A digest of anything that can be written as JSON.
pub(crate) fn digest(value: &impl Serialize) -> String {
    let mut hasher = blake3::Hasher::new();
    serde_json::to_writer(&mut hasher, value).expect("digested values have only text keys");
    hasher.finalize().to_hex()[..32].to_owned()
}
