//! A visible or intersection function that the application links to a stage, as with Metal's `MTLLinkedFunctions`.

use super::Constants;
use crate::error::Cause;
use crate::{Stage, limits};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// An entry of [`Options::linked_functions`](super::Options::linked_functions), which
/// [`Function::to_linked`](crate::Function::to_linked) makes. It owns a copy of the function, so the options stay a
/// complete cache key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkedFunction {
    /// The name by which code calls it. That is its own name, unless it is changed here as by Metal's
    /// `specializedName`.
    pub name: String,
    /// Its function constants. With `None` it has those of the stage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constants: Option<Constants>,
    own_name: String,
    stage: Stage,
    bitcode: Bitcode,
}

impl LinkedFunction {
    pub(crate) fn new(name: &str, stage: Stage, bitcode: Vec<u8>) -> Self {
        Self { name: name.into(), constants: None, own_name: name.into(), stage, bitcode: Bitcode::new(bitcode) }
    }

    /// Makes a list of `functions`, and stops at the first error or as soon as the list is past a limit.
    pub fn collect<E: From<Cause>>(functions: impl IntoIterator<Item = Result<Self, E>>) -> Result<Vec<Self>, E> {
        let mut list = Vec::new();
        let mut size = 0;
        for function in functions {
            let function = function?;
            size += function.bitcode().len();
            list.push(function);
            limits::LINKED_FUNCTIONS.check(list.len())?;
            limits::LINKED_SIZE.check(size)?;
        }
        Ok(list)
    }

    /// Its name in its library.
    pub fn own_name(&self) -> &str {
        &self.own_name
    }

    /// [`Stage::Visible`] or [`Stage::Intersection`].
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// Its module, which is a library by itself.
    pub fn bitcode(&self) -> &[u8] {
        &self.bitcode.bytes
    }
}

/// A module that is cheap to clone, compare and hash. JSON has it in Base64.
#[derive(Clone)]
struct Bitcode {
    bytes: Arc<Vec<u8>>,
    hash: blake3::Hash,
}

impl Bitcode {
    fn new(bytes: Vec<u8>) -> Self {
        Self { hash: blake3::hash(&bytes), bytes: Arc::new(bytes) }
    }
}

impl PartialEq for Bitcode {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Eq for Bitcode {}

impl Hash for Bitcode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl fmt::Debug for Bitcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hash.fmt(f)
    }
}

impl Serialize for Bitcode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(&*self.bytes))
    }
}

impl<'de> Deserialize<'de> for Bitcode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        STANDARD.decode(text).map(Self::new).map_err(serde::de::Error::custom)
    }
}
