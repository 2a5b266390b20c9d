//! What may be around a library: a fat file, MoltenVK's word, or the SPIR-V that `wrap` writes.

use airlift::{Alias, Cause, Error, Format, Library, Origin, Wrapping, contract, wrap};
use airlift_test_support::containers::{behind_moltenvk_word, fat};
use airlift_test_support::tools::pipe;
use airlift_test_support::{Air, libraries};
use std::process::Command;

/// Where a wrapped file has its version.
const VERSION_OFFSET: usize = 112;
const MACHINE_CODE: &[u8] = b"\xCF\xFA\xED\xFE, as Mach-O starts";

fn blit() -> &'static [u8] {
    libraries::library_with("sdl3", "BlitFrom2D")
}

fn wrapping() -> Wrapping {
    let mut wrapping = Wrapping::default();
    wrapping.alias = Some(Alias { name: "main".into(), function: "BlitFrom2D".into() });
    wrapping.constants.set(3, &[1]);
    wrapping.constants.set_u32(contract::THREADGROUP_SIZE, 64);
    wrapping
}

#[track_caller]
fn refusal(code: &[u8]) -> Error {
    Library::open(code).err().expect("it was opened")
}

#[test]
fn every_container_gives_the_same_function() {
    let fat_library = fat(&[MACHINE_CODE, blit(), b"MTLB, but not the first"]);
    let bitcode = libraries::function("sdl3", "BlitFrom2D").bitcode();
    let cases = [
        (fat_library.clone(), Format::FatMetallib, Origin::Bare),
        (behind_moltenvk_word(blit()), Format::MoltenVk, Origin::MoltenVk),
        (behind_moltenvk_word(bitcode), Format::MoltenVk, Origin::MoltenVk),
        (behind_moltenvk_word(&fat_library), Format::MoltenVk, Origin::MoltenVk),
        (wrap(bitcode, &wrapping()).unwrap(), Format::Wrapped, Origin::Wrapped),
        (wrap(&behind_moltenvk_word(&fat_library), &wrapping()).unwrap(), Format::Wrapped, Origin::Wrapped),
    ];
    for (mut code, format, origin) in cases {
        code.extend([0; 7]);
        assert_eq!(Format::of(&code), format);
        assert!(format.is_metal());
        let library = Library::open(code).unwrap();
        assert_eq!(library.envelope().origin, origin);
        assert!(library.function("BlitFrom2D").unwrap().bitcode().starts_with(bitcode));
    }
}

#[test]
fn a_wrapped_file_keeps_its_constants_and_its_other_name() {
    let wrapped = wrap(blit(), &wrapping()).unwrap();
    let library = Library::open(&wrapped).unwrap();
    assert_eq!(library.bytes(), blit());
    assert_eq!(library.envelope().constants, wrapping().constants);
    assert_eq!(library.function("main").unwrap().name(), "BlitFrom2D");
    assert_eq!(wrap(&wrapped, &wrapping()).unwrap(), wrapped);
}

#[test]
fn a_wrapped_file_of_any_length_is_valid_and_has_no_usable_entry_point() {
    let kernel = Air::kernel("main").body("ret void").assemble();
    // Around the end of one string and of two.
    for length in (47_958..47_964).chain([95_960, 500_000]) {
        let mut padded = kernel.clone();
        padded.resize(length, 0);
        let wrapped = wrap(&padded, &Wrapping::default()).unwrap();
        pipe(Command::new("spirv-val").args(["--target-env", "vulkan1.0", "-"]), &wrapped).unwrap();
        assert_eq!(Library::open(&wrapped).unwrap().bytes(), padded);

        let text = String::from_utf8(pipe(Command::new("spirv-dis").arg("-"), &wrapped).unwrap()).unwrap();
        let entry_points: Vec<_> = text.lines().filter(|line| line.contains("OpEntryPoint")).collect();
        assert!(matches!(entry_points[..], [only] if only.ends_with("\"<needs the Airlift layer>\"")));
    }
}

#[test]
fn a_wrapped_file_with_any_bit_changed_or_cut_anywhere_is_refused() {
    let wrapped = wrap(blit(), &wrapping()).unwrap();
    let mut random = fastrand::Rng::with_seed(0);
    let ends = (0..256).chain(wrapped.len() - 128..wrapped.len());
    let positions: Vec<usize> = ends.chain((0..500).map(|_| random.usize(..wrapped.len()))).collect();
    for position in positions {
        for bit in 0..8 {
            let mut changed = wrapped.clone();
            changed[position] ^= 1 << bit;
            assert_eq!(Format::of(&changed), Format::Wrapped, "byte {position}");
            let cause = refusal(&changed).cause;
            assert!(matches!(&cause, Cause::Malformed(why) if why.contains("wrapped")), "byte {position}: {cause}");
        }
        // The first mark ends at byte 12.
        if position >= 12 {
            assert!(matches!(refusal(&wrapped[..position]).cause, Cause::Malformed(_)), "{position} bytes");
        }
    }
    assert!(matches!(refusal(&[&wrapped[..], b"more"].concat()).cause, Cause::Malformed(_)));
}

#[test]
fn a_later_version_is_refused_by_its_number() {
    let mut later = wrap(blit(), &wrapping()).unwrap();
    later[VERSION_OFFSET] = 2;
    later.extend(b"whatever that version adds");
    assert!(refusal(&later).to_string().contains("has version 2"));
}

#[test]
fn a_stripped_file_is_refused_as_changed() {
    let wrapped = wrap(blit(), &wrapping()).unwrap();
    let stripped = pipe(Command::new("spirv-opt").args(["--strip-debug", "-", "-o", "-"]), &wrapped).unwrap();
    assert!(refusal(&stripped).to_string().contains("was changed"));
}

#[test]
fn a_fat_library_is_checked_throughout() {
    let library = fat(&[blit(), MACHINE_CODE]);
    for length in (4..64).chain([library.len() / 2, library.len() - 1]) {
        assert!(matches!(refusal(&library[..length]).cause, Cause::Malformed(_)), "{length} bytes");
    }
    let bitcode = libraries::function("sdl3", "BlitFrom2D").bitcode();
    for bit in 0..48 * 8 {
        let mut changed = library.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        if let Ok(opened) = Library::open(changed) {
            assert_eq!(opened.function("BlitFrom2D").unwrap().bitcode(), bitcode);
        }
    }
    assert!(refusal(&fat(&[MACHINE_CODE])).to_string().contains("no slice is AIR"));
}

#[test]
fn what_is_no_library_is_named() {
    let source = [&0x1996_0412_u32.to_le_bytes()[..], b"void f() {}\0"].concat();
    assert!(Format::of(&source).is_metal());
    assert_eq!(refusal(&source).cause, Cause::SourceText);

    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    assert!(!Format::of(pointer).is_metal());
    assert!(Format::describe(pointer).contains("Git LFS"));
    assert!(refusal(&behind_moltenvk_word(pointer)).to_string().contains("Git LFS"));
    assert!(refusal(&behind_moltenvk_word(&behind_moltenvk_word(blit()))).to_string().contains("inside another"));
}

#[test]
fn an_unknown_name_gets_near_ones() {
    let mlx = libraries::open(&libraries::path_with("mlx", "vv_Addfloat32"));
    let message = |name: &str| mlx.function(name).err().unwrap().to_string();
    for typed in ["vv_addfloat32", "vv_Addflaot32", "vv_Add_float32"] {
        assert!(message(typed).contains("Did you mean \"vv_Addfloat32\""), "{}", message(typed));
    }
    assert!(message("Softmax").contains("_softmax_"), "{}", message("Softmax"));
    for far in ["", "qqqqqqqq", &"v".repeat(1 << 20)] {
        assert_eq!(mlx.function(far).err(), Some(Error::in_function(far, Cause::NoSuchFunction)));
        assert!(message(far).ends_with("prints its functions"));
    }
    let small = Library::open(blit()).unwrap().function("main").err().unwrap();
    assert!(small.to_string().ends_with("It has \"BlitFrom2D\"."), "{small}");
}
