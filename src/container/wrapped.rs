//! Wrapped files: a library inside a SPIR-V module, for engines that accept only SPIR-V or pass no constants.
//!
//! [`carrier`] gets a payload into the module and out of it. In version 1 the payload is:
//!
//! ```text
//! checksum     32 bytes: BLAKE3 of all that follows
//! alias        a count of 0 or 1, and then two fields: the other name, and the function's own
//! constants    a count, and for each an id and a field
//! library      the rest: a .metallib or an AIR module
//! ```
//!
//! A count or an id is a little-endian `u32`. A field is such a length, and that many bytes.

use super::Library;
use crate::error::{Cause, Error, Result};
use crate::spirv::carrier;
use crate::{Constants, limits};

const VERSION: u32 = 1;

/// What a wrapped file carries besides its library.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wrapping {
    /// Function constants and reserved ones, such as the threadgroup size and the convention.
    pub constants: Constants,
    /// Another name for one function.
    pub alias: Option<Alias>,
}

/// Another name for a function, such as the `main` that an engine insists on. It hides a function of that name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// The other name.
    pub name: String,
    /// The function's own name.
    pub function: String,
}

/// Puts the library in `code` and `wrapping` into a valid SPIR-V 1.0 module, which [`Library::open`] and the layer take
/// for that library. `code` is anything that [`Library::open`] takes; if it is wrapped, `wrapping` replaces the old
/// one.
///
/// ```
/// use airlift::{Alias, Library, Wrapping, contract};
///
/// # let code = airlift_test_support::libraries::function("mlx", "vv_Addfloat32").bitcode();
/// let mut wrapping = Wrapping::default();
/// wrapping.alias = Some(Alias { name: "main".into(), function: "vv_Addfloat32".into() });
/// wrapping.constants.set_u32(contract::THREADGROUP_SIZE, 64);
///
/// let library = Library::open(airlift::wrap(code, &wrapping)?)?;
/// assert_eq!(library.function("main")?.name(), "vv_Addfloat32");
/// assert_eq!(library.envelope().constants, wrapping.constants);
/// # Ok::<(), airlift::Error>(())
/// ```
pub fn wrap(code: &[u8], wrapping: &Wrapping) -> Result<Vec<u8>, Error> {
    Ok(seal(&write(code, wrapping)?)?)
}

/// The payload, without its checksum.
pub fn write(code: &[u8], wrapping: &Wrapping) -> Result<Vec<u8>, Error> {
    let library = Library::open(code)?;
    let mut payload = Vec::new();
    put_count(&mut payload, wrapping.alias.iter().count());
    if let Some(alias) = &wrapping.alias {
        put_field(&mut payload, alias.name.as_bytes());
        put_field(&mut payload, library.function(&alias.function)?.name().as_bytes());
    }
    let constant_count = wrapping.constants.iter().count();
    limits::WRAPPED_CONSTANTS.check(constant_count)?;
    put_count(&mut payload, constant_count);
    for (id, bytes) in wrapping.constants.iter() {
        payload.extend(id.to_le_bytes());
        put_field(&mut payload, bytes);
    }
    payload.extend(library.plain_bytes());
    Ok(payload)
}

/// The wrapped file that has `checked` after its checksum.
pub fn seal(checked: &[u8]) -> Result<Vec<u8>> {
    carrier::write(VERSION, &[blake3::hash(checked).as_bytes(), checked].concat())
}

/// A count that is too large is caught with the size of the whole payload.
fn put_count(payload: &mut Vec<u8>, count: usize) {
    payload.extend((count as u32).to_le_bytes());
}

fn put_field(payload: &mut Vec<u8>, bytes: &[u8]) {
    put_count(payload, bytes.len());
    payload.extend(bytes);
}

/// The library in a wrapped file, and what came with it.
pub(super) fn unwrap(file: &[u8]) -> Result<(Vec<u8>, Wrapping)> {
    let mut payload = match (carrier::version(file)?, checked_payload(file)) {
        (VERSION, payload) => payload?,
        // All is as this version writes it, but for the number.
        (_, Ok(_)) => return Err(carrier::altered()),
        (version, Err(_)) => {
            let problem = format!(
                "the wrapped file has version {version} of its format, and this Airlift reads version {VERSION}; \
                 update Airlift, or wrap the library again"
            );
            return Err(Cause::Mismatch(problem));
        }
    };
    let mut reader = Reader { rest: &payload[blake3::OUT_LEN..] };
    let wrapping = reader.wrapping()?;
    let library_start = payload.len() - reader.rest.len();
    payload.drain(..library_start);
    Ok((payload, wrapping))
}

fn checked_payload(file: &[u8]) -> Result<Vec<u8>> {
    let payload = carrier::read(file)?;
    match payload.split_first_chunk() {
        Some((checksum, checked)) if blake3::hash(checked).as_bytes() == checksum => Ok(payload),
        _ => Err(carrier::altered()),
    }
}

/// Reads the payload. Anyone can compute a checksum, so it trusts nothing.
struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn wrapping(&mut self) -> Result<Wrapping> {
        let alias = match self.integer()? {
            0 => None,
            1 => Some(Alias { name: self.text()?, function: self.text()? }),
            _ => return Err(carrier::altered()),
        };
        let count = self.integer()?;
        limits::WRAPPED_CONSTANTS.check(count)?;
        let mut constants = Constants::default();
        let mut previous_id = None;
        for _ in 0..count {
            let id = self.integer()?;
            // In any other order, each would have to move those before it.
            if previous_id.replace(id) >= Some(id) {
                return Err(carrier::altered());
            }
            constants.set(id, self.field()?);
        }
        Ok(Wrapping { constants, alias })
    }

    fn integer(&mut self) -> Result<u32> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(carrier::altered)?;
        self.rest = rest;
        Ok(u32::from_le_bytes(*bytes))
    }

    fn field(&mut self) -> Result<&'a [u8]> {
        let length = self.integer()? as usize;
        self.rest.split_off(..length).ok_or_else(carrier::altered)
    }

    fn text(&mut self) -> Result<String> {
        String::from_utf8(self.field()?.to_vec()).map_err(|_| carrier::altered())
    }
}
