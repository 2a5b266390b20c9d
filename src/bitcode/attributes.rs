//! The attributes of parameters.
//!
//! LLVM writes a *group* of attributes for each parameter, and a *list* of groups for each function and call. Both
//! blocks go in, and what comes out is the two attributes that change a translation: `byval` and `align`.

use super::bitstream::{Block, Stream};
use super::codes::{AttributeForm, AttributeKey};
use crate::error::Result;
use crate::limits;
use rustc_hash::FxHashMap;

/// In place of a parameter's position, marks a group that describes the function itself.
const FUNCTION_POSITION: u64 = u32::MAX as u64;

/// The attributes of one parameter.
#[derive(Clone, Copy)]
pub struct Group {
    /// The parameter's position, from 0.
    pub parameter: u64,
    pub align: u64,
    /// The caller copies the pointee.
    pub by_value: bool,
    /// The type id of what is copied, which old modules leave out.
    pub pointee: Option<u64>,
}

#[derive(Default)]
pub struct Attributes {
    /// By id. Groups that say nothing of interest are left out.
    groups: FxHashMap<u64, Group>,
    /// Each is a list of group ids.
    lists: Vec<Vec<u64>>,
}

impl Attributes {
    pub fn read_groups(&mut self, mut block: Block, stream: &Stream) -> Result<()> {
        while block.next_record(stream)?.is_some() {
            let [id, position, ref attributes @ ..] = block.operands[..] else { continue };
            if position == FUNCTION_POSITION {
                continue;
            }
            // Position 0 is the function's result.
            let group = read_group(position.wrapping_sub(1), attributes);
            if group.by_value || group.align > 1 {
                self.groups.insert(id, group);
            }
        }
        Ok(())
    }

    pub fn read_lists(&mut self, mut block: Block, stream: &Stream) -> Result<()> {
        while block.next_record(stream)?.is_some() {
            limits::PARAMETERS.check(block.operands.len())?;
            self.lists.push(block.operands.clone());
        }
        Ok(())
    }

    /// The groups of list `id`. Lists count from 1, and 0 is the empty one.
    pub fn list(&self, id: u64) -> impl Iterator<Item = Group> {
        let group_ids = self.lists.get((id as usize).wrapping_sub(1));
        group_ids.into_iter().flatten().filter_map(|id| self.groups.get(id).copied())
    }
}

fn read_group(parameter: u64, mut operands: &[u64]) -> Group {
    let mut group = Group { parameter, align: 1, by_value: false, pointee: None };
    while let Some(attribute) = take_attribute(&mut operands) {
        match attribute.key {
            Some(AttributeKey::Align) => group.align = attribute.value.unwrap_or(1),
            Some(AttributeKey::ByValue) => {
                group.by_value = true;
                group.pointee = attribute.value;
            }
            None => {}
        }
    }
    group
}

#[derive(Default)]
struct Attribute {
    key: Option<AttributeKey>,
    value: Option<u64>,
}

/// Takes the first attribute off `operands`. An unknown form ends the group, which loses nothing: ranges and newer
/// forms come after `align` and `byval`.
fn take_attribute(operands: &mut &[u64]) -> Option<Attribute> {
    let mut attribute = Attribute::default();
    match AttributeForm::from_code(*operands.split_off_first()?)? {
        AttributeForm::Key => attribute.key = AttributeKey::from_code(*operands.split_off_first()?),
        AttributeForm::KeyAndValue => {
            attribute.key = AttributeKey::from_code(*operands.split_off_first()?);
            attribute.value = operands.split_off_first().copied();
        }
        AttributeForm::Text => skip_text(operands)?,
        AttributeForm::TwoTexts => {
            skip_text(operands)?;
            skip_text(operands)?;
        }
    }
    Some(attribute)
}

fn skip_text(operands: &mut &[u64]) -> Option<()> {
    let terminator = operands.iter().position(|&character| character == 0)?;
    *operands = &operands[terminator + 1..];
    Some(())
}
