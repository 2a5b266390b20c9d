//! Edits of records that mostly leave a module readable.

use crate::records::{File, Item, Record, modules};
use fastrand::Rng;

// LLVM's numbers of blocks.
const MODULE: u64 = 8;
const CONSTANTS: u64 = 11;
const FUNCTION_BODY: u64 = 12;
const METADATA: u64 = 15;
const TYPES: u64 = 17;
const STRING_TABLE: u64 = 23;

const FUNCTION_RECORD: u64 = 8;
/// The operand of that record which is 1 for a function without a body.
const IS_DECLARATION: usize = 4;

/// Edits a module of `buffer[..size]` and gives the new size, or `None` if it is unreadable or would not fit.
pub fn mutate(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> Option<usize> {
    let mut random = Rng::with_seed(seed.into());
    let mut files: Vec<File> = modules(&buffer[..size]).map(File::read).collect::<Option<_>>()?;
    for _ in 0..[1, 1, 1, 2, 3][random.usize(..5)] {
        match random.u8(..4) {
            0 => files.first_mut()?.choices ^= 1 << random.u32(..u128::BITS),
            _ => _ = edit_block(random.choice(&mut files)?, &mut random),
        }
    }
    store(&files.iter().flat_map(File::write).collect::<Vec<_>>(), buffer.get_mut(..max_size)?)
}

/// Gives `first` the linked functions of `second`, if both have some. Otherwise it gives one function of `first` the
/// name of one of `second`, so that intrinsics meet signatures of others.
pub fn cross_over(first: &[u8], second: &[u8], into: &mut [u8], seed: u32) -> Option<usize> {
    let (stage, linked) = first.split_at(modules(first).next()?.len());
    let (donor, donated) = second.split_at(modules(second).next()?.len());
    if !linked.is_empty() && !donated.is_empty() {
        return store(&[stage, donated].concat(), into);
    }
    let mut file = File::read(stage)?;
    rename_function(&mut file, &mut File::read(donor)?, &mut Rng::with_seed(seed.into()))?;
    store(&[&file.write(), linked].concat(), into)
}

fn rename_function(file: &mut File, donor: &mut File, random: &mut Rng) -> Option<()> {
    let &[start, size] = declaration(donor, random)?.operands.first_chunk()?;
    let name = records(donor, STRING_TABLE).next()?.blob.get(start as usize..)?.get(..size as usize)?;
    let names = &mut records(file, STRING_TABLE).next()?.blob;
    let place = [names.len() as u64, size];
    names.extend(name);
    *declaration(file, random)?.operands.first_chunk_mut()? = place;
    Some(())
}

fn store(bytes: &[u8], into: &mut [u8]) -> Option<usize> {
    into.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(bytes.len())
}

fn records(file: &mut File, block_id: u64) -> impl Iterator<Item = &mut Record> {
    let items = file.blocks.iter_mut().filter(move |block| block.id == block_id).flat_map(|block| &mut block.items);
    items.filter_map(|item| if let Item::Record(record) = item { Some(record) } else { None })
}

fn declaration<'a>(file: &'a mut File, random: &mut Rng) -> Option<&'a mut Record> {
    let is_declaration =
        |record: &&mut Record| record.code == FUNCTION_RECORD && record.operands.get(IS_DECLARATION) == Some(&1);
    random.choice(records(file, MODULE).filter(is_declaration).collect::<Vec<_>>())
}

fn edit_block(file: &mut File, random: &mut Rng) -> Option<()> {
    let id = match random.u8(..20) {
        0..8 => FUNCTION_BODY,
        8..11 => CONSTANTS,
        11..14 => METADATA,
        14..16 => TYPES,
        16 | 17 => MODULE,
        18 => STRING_TABLE,
        _ => random.choice(&file.blocks)?.id,
    };
    let blocks: Vec<_> = file.blocks.iter_mut().filter(|block| block.id == id && !block.items.is_empty()).collect();
    let items = &mut random.choice(blocks)?.items;
    let at = random.usize(..items.len());
    let other = random.usize(..items.len());
    match (random.u8(..16), &mut items[at]) {
        (0, _) => _ = items.remove(at),
        (1, _) => items.insert(at, items[other].clone()),
        (2, _) => items[at] = items[other].clone(),
        (3, _) => items.swap(at, other),
        (_, Item::Record(record)) => edit_record(record, random),
        (_, Item::Block(_)) => {}
    }
    Some(())
}

fn edit_record(record: &mut Record, random: &mut Rng) {
    let count = record.operands.len();
    match random.u8(..24) {
        0 => record.code = random.u64(..64),
        1 => record.operands.insert(random.usize(..=count), random.u64(..16)),
        2 if count > 0 => _ = record.operands.remove(random.usize(..count)),
        3 if count > 0 => record.operands.swap(random.usize(..count), random.usize(..count)),
        _ if !record.blob.is_empty() => {
            let at = random.usize(..record.blob.len());
            let from = random.usize(..record.blob.len());
            record.blob[at] = if random.bool() { record.blob[from] } else { random.u8(b'0'..=b'9') };
        }
        _ if count > 0 => {
            let operand = &mut record.operands[random.usize(..count)];
            *operand = edited_operand(*operand, random);
        }
        _ => record.code ^= 1,
    }
}

/// Most operands number a value, a type or a block, so a near number is likely to be one too.
fn edited_operand(old: u64, random: &mut Rng) -> u64 {
    match random.u8(..10) {
        0..3 => old.wrapping_add_signed(random.i64(-3..=3)),
        3 | 4 => random.u64(..=old.saturating_mul(2).saturating_add(8)),
        5 => random.u64(..16),
        6 => random.u64(..128),
        7 => old ^ 1 << random.u8(..8),
        8 => (1u64 << random.u8(..64)).wrapping_add_signed(random.i64(-2..=1)),
        _ => [0, 1, u32::MAX.into(), u64::MAX - 1, u64::MAX][random.usize(..5)],
    }
}
