//! `--place`, `--binding` and `--push-constants`: from the user's text to places and a [`Layout`].
//!
//! The layer reads the layout from the application's pipeline. Offline, these flags stand in for it.

use airlift::layout::{Argument, DescriptorType, Layout, LayoutBinding, Place};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::ops::Range;

/// Vulkan counts push constants in words.
const PUSH_CONSTANT_ALIGNMENT: u32 = 4;

#[derive(clap::Args)]
pub struct LayoutFlags {
    /// One binding of the whole layout, as the stage sees it: 0.1=storage_buffer, 2.0=combined_image_sampler:4
    #[arg(long = "binding", value_name = "SET.BINDING=TYPE[:COUNT]", value_parser = parse_binding)]
    bindings: Vec<LayoutBinding>,
    /// The bytes of push constants that the layout gives the stage: 0:64
    #[arg(long, value_name = "OFFSET:SIZE", value_parser = parse_push_constants)]
    push_constants: Option<Range<u32>>,
}

/// One `--place`.
#[derive(Clone)]
pub struct Placement {
    pub argument: Argument,
    pub place: Place,
    /// What the layout has there, if a type was given.
    pub binding: Option<LayoutBinding>,
}

impl LayoutFlags {
    /// The layout that these flags and the types in `placements` describe. With only the latter it is partial.
    pub fn to_layout(&self, placements: &[Placement]) -> Result<Layout> {
        let mut bindings = BTreeMap::new();
        for &given in &self.bindings {
            let known = *bindings.entry((given.set, given.binding)).or_insert(given);
            ensure!(known == given, "two '--binding' flags differ about {}.{}", given.set, given.binding);
        }
        let listed = bindings.clone();
        for given in placements.iter().filter_map(|placement| placement.binding) {
            let key = (given.set, given.binding);
            let known = bindings.entry(key).or_insert(given);
            if known.descriptor != given.descriptor {
                bail!("{}.{} is given as {} and as {}", given.set, given.binding, known.descriptor, given.descriptor);
            }
            if !listed.contains_key(&key) {
                known.count = known.count.max(given.count);
            }
        }

        Ok(if !self.bindings.is_empty() || self.push_constants.is_some() {
            Layout::new(bindings.into_values(), self.push_constants.clone())
        } else if !bindings.is_empty() {
            Layout::partial(bindings.into_values(), None)
        } else {
            Layout::default()
        })
    }
}

/// `ARGUMENT=PLACE[:TYPE[:COUNT]]`
pub fn parse_placement(text: &str) -> Result<Placement> {
    let (argument, rest) = text.split_once('=').context("write it as ARGUMENT=PLACE[:TYPE], such as buffer0=2.1")?;
    let argument = argument.parse()?;
    let Some((place, descriptors)) = rest.split_once(':') else {
        return Ok(Placement { argument, place: rest.parse()?, binding: None });
    };
    let place = place.parse()?;
    let Place::Descriptor { set, binding, element } = place else {
        bail!("push constants have no descriptor type; write push.OFFSET");
    };
    let (descriptor, count) = parse_descriptors(descriptors)?;
    let binding = LayoutBinding::new(set, binding, descriptor, count.unwrap_or(element + 1));
    Ok(Placement { argument, place, binding: Some(binding) })
}

/// `SET.BINDING=TYPE[:COUNT]`
fn parse_binding(text: &str) -> Result<LayoutBinding> {
    const FORM: &str = "write it as SET.BINDING=TYPE[:COUNT], such as 0.1=storage_buffer";
    let (place, descriptors) = text.split_once('=').context(FORM)?;
    let (set, binding) = parse_pair(place, '.').context(FORM)?;
    let (descriptor, count) = parse_descriptors(descriptors)?;
    Ok(LayoutBinding::new(set, binding, descriptor, count.unwrap_or(1)))
}

/// `TYPE[:COUNT]`
fn parse_descriptors(text: &str) -> Result<(DescriptorType, Option<u32>)> {
    let Some((descriptor, count)) = text.split_once(':') else {
        let descriptor = text.parse()?;
        ensure!(descriptor != DescriptorType::InlineUniformBlock, "give the block's size in bytes, as in {text}:64");
        return Ok((descriptor, None));
    };
    let descriptor = descriptor.parse()?;
    let count = count.trim().parse().with_context(|| format!("{count:?} is no count; give a whole number"))?;
    Ok((descriptor, Some(count)))
}

/// `OFFSET:SIZE`
fn parse_push_constants(text: &str) -> Result<Range<u32>> {
    let (offset, size) = parse_pair(text, ':').context("write it as OFFSET:SIZE in bytes, such as 0:64")?;
    let is_aligned = offset % PUSH_CONSTANT_ALIGNMENT == 0 && size % PUSH_CONSTANT_ALIGNMENT == 0;
    ensure!(is_aligned && size > 0, "give multiples of {PUSH_CONSTANT_ALIGNMENT}, with a size above 0");
    Ok(offset..offset.checked_add(size).context("the range ends past 4 GiB")?)
}

fn parse_pair(text: &str, separator: char) -> Option<(u32, u32)> {
    let (first, second) = text.split_once(separator)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}
