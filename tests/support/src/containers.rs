//! Puts libraries into the containers that other tools write.

/// A fat metallib of `slices`.
pub fn fat(slices: &[&[u8]]) -> Vec<u8> {
    const AIR64: u32 = 0x0100_0017;
    let mut header = vec![0xCBFE_BABE, slices.len() as u32];
    let mut offset = 8 + 20 * slices.len() as u32;
    for slice in slices {
        header.extend([AIR64, 0, offset, slice.len() as u32, 0]);
        offset += slice.len() as u32;
    }
    header.into_iter().flat_map(u32::to_be_bytes).chain(slices.concat()).collect()
}

/// `code` as an application gives it to MoltenVK.
pub fn behind_moltenvk_word(code: &[u8]) -> Vec<u8> {
    [&0x1998_1215_u32.to_le_bytes(), code].concat()
}
