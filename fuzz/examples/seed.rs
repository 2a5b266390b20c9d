//! `seed CORPUS [MODULE]...` fills each target's folder in `CORPUS` from the pinned libraries and from the modules.

use airlift::{Alias, Library, Wrapping, contract};
use airlift_fuzz::File;
use airlift_test_support::containers::{behind_moltenvk_word, fat};
use airlift_test_support::libraries;
use std::collections::HashSet;
use std::path::PathBuf;

/// Larger inputs slow the fuzzer down more than they add.
const MOST_BYTES: usize = 12 << 10;

/// The names in a module that start with `air.`, without their types.
fn vocabulary(module: &[u8]) -> impl Iterator<Item = String> {
    let text = String::from_utf8_lossy(module);
    let words =
        text.split("air.").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_lowercase() && c != '_').next());
    words.map(String::from).collect::<Vec<_>>().into_iter()
}

/// The library as it is, fat, behind MoltenVK's word and wrapped, and the payload of the wrapped file.
fn in_each_container(library: &Library<Vec<u8>>) -> [Vec<u8>; 5] {
    let mut wrapping = Wrapping::default();
    wrapping.alias = library.functions().next().map(|it| Alias { name: "main".into(), function: it.name().into() });
    wrapping.constants.set(0, &[1]);
    wrapping.constants.set_u32(contract::THREADGROUP_SIZE, 64);
    let plain = library.bytes();
    let fat = fat(&[b"machine code", plain]);
    let wrapped = airlift::wrap(plain, &wrapping).expect("a seed is a library");
    let payload = airlift::write_payload(plain, &wrapping).expect("a seed is a library");
    [plain.to_vec(), behind_moltenvk_word(&fat), fat, wrapped, payload]
}

fn main() -> std::io::Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let corpus = arguments.next().expect("usage: seed CORPUS [MODULE]...");
    let mut count = 0;
    let mut save = |target: &str, bytes: &[u8]| {
        count += 1;
        std::fs::create_dir_all(corpus.join(target))?;
        std::fs::write(corpus.join(target).join(format!("seed-{count}")), bytes)
    };
    let mut modules: Vec<Vec<u8>> = arguments.map(std::fs::read).collect::<Result<_, _>>()?;
    let mut words = HashSet::new();
    for path in libraries::all_paths() {
        let library = Library::open(std::fs::read(path)?).unwrap();
        if library.bytes().len() <= 2 * MOST_BYTES {
            for container in in_each_container(&library) {
                save("container", &container)?;
            }
        }
        let mut small: Vec<_> = library.functions().filter(|function| function.bitcode().len() <= MOST_BYTES).collect();
        small.sort_by_key(|function| function.bitcode().len());
        // A sample of each library, and the smallest function with each name in each stage.
        for (position, function) in small.iter().enumerate() {
            let known = words.len();
            words.extend(vocabulary(function.bitcode()).map(|word| (function.stage(), word)));
            if words.len() > known || position % (small.len() / 20 + 4) == 0 {
                modules.push(function.bitcode().into());
            }
        }
    }
    let mut random = fastrand::Rng::with_seed(0);
    for module in modules.iter().filter(|module| module.len() <= MOST_BYTES) {
        save("bitcode", module)?;
        let mut file = File::read(module).expect("a seed is bitcode");
        for choices in [0, random.u32(..)] {
            file.choices = choices;
            save("translate", &file.write())?;
        }
    }
    Ok(())
}
