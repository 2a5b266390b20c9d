//! `seed CORPUS [MODULE]...` fills each target's folder in `CORPUS` from the pinned libraries and from the modules.

use airlift::{Alias, Library, Stage, Wrapping, contract};
use airlift_fuzz::{File, RICH_DEVICE};
use airlift_test_support::containers::{behind_moltenvk_word, fat};
use airlift_test_support::libraries;
use std::collections::HashSet;
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;

/// Larger inputs slow the fuzzer down more than they add.
const MAX_SEED_SIZE: usize = 16 << 10;
/// How many functions are linked to a seed that may call some.
const LINKED_FUNCTIONS: usize = 3;
/// The seeds of a module whose code is seldom reached: few linked functions and few devices suit it.
const MANY_VARIANTS: usize = 8;
const FEW_VARIANTS: usize = 2;
const SAMPLES_PER_LIBRARY: usize = 20;
const MIN_SAMPLE_STEP: usize = 4;

/// The names in a module that start with `air.`, without their types.
fn vocabulary(module: &[u8]) -> Vec<String> {
    let ends_name = |character: char| !character.is_ascii_lowercase() && character != '_';
    let text = String::from_utf8_lossy(module);
    text.split("air.").skip(1).filter_map(|rest| rest.split(ends_name).next()).map(String::from).collect()
}

fn is_linkable(module: &[u8]) -> bool {
    Library::open(module).is_ok_and(|library| library.functions().all(|function| function.stage().is_linkable()))
}

fn mentions(module: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| memchr::memmem::find(module, word.as_bytes()).is_some())
}

fn rewritten(module: &[u8], choices: u128) -> Vec<u8> {
    let mut file = File::read(module).expect("a seed is bitcode");
    file.choices = choices;
    file.write()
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

/// The library in an executable, in C sources, and in archives, of which some leave its bytes open to mutation.
fn in_each_hiding_place(library: &[u8]) -> std::io::Result<Vec<Vec<u8>>> {
    let executable = [b"MTLBuffer", library, b"code"].concat();
    let array = format!("/* \"1\" */ char library[] = {{ // 2\n{library:#04x?} }};").replace("\n    ", " ");
    let escapes: String = library.iter().map(|byte| format!("\\{byte:o}")).collect();
    let string = format!("char library[] = \"{escapes}\";");

    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(library.len() as u64);
    tar.append_data(&mut header, "long/".repeat(30) + "default.metallib", library)?;
    let tar = tar.into_inner()?;
    let mut gzip = Vec::new();
    flate2::read::GzEncoder::new(&tar[..], flate2::Compression::default()).read_to_end(&mut gzip)?;

    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let deflated = zip::write::SimpleFileOptions::default();
    let stored = deflated.compression_method(zip::CompressionMethod::Stored).large_file(true);
    for (name, options, bytes) in [("a.tar.gz", stored, &gzip), ("b", deflated, &executable)] {
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(vec![executable, array.into(), string.into(), tar, gzip, zip.finish()?.into_inner()])
}

/// A folder for each target.
struct Corpus {
    folder: PathBuf,
    count: usize,
}

impl Corpus {
    fn save(&mut self, target: &str, bytes: &[u8]) -> std::io::Result<()> {
        self.count += 1;
        std::fs::create_dir_all(self.folder.join(target))?;
        std::fs::write(self.folder.join(target).join(format!("seed-{}", self.count)), bytes)
    }
}

fn seed_containers(corpus: &mut Corpus, library: &Library<Vec<u8>>) -> std::io::Result<()> {
    let size = library.bytes().len();
    if size <= 2 * MAX_SEED_SIZE {
        for container in in_each_container(library) {
            corpus.save("container", &container)?;
        }
    }
    // Text takes several characters for a byte.
    if size <= MAX_SEED_SIZE / 4 {
        for file in in_each_hiding_place(library.bytes())?.into_iter().chain(in_each_container(library)) {
            corpus.save("search", &file)?;
        }
    }
    Ok(())
}

/// Some modules of all sizes, and the smallest with each name that its stage does not yet have among `known_names`.
fn sample(library: &Library<Vec<u8>>, known_names: &mut HashSet<(Stage, String)>) -> Vec<Vec<u8>> {
    let mut small: Vec<_> = library.functions().filter(|function| function.bitcode().len() <= MAX_SEED_SIZE).collect();
    small.sort_by_key(|function| function.bitcode().len());
    let step = small.len() / SAMPLES_PER_LIBRARY + MIN_SAMPLE_STEP;
    let mut modules = Vec::new();
    for (position, function) in small.iter().enumerate() {
        let known = known_names.len();
        known_names.extend(vocabulary(function.bitcode()).into_iter().map(|name| (function.stage(), name)));
        if known_names.len() > known || position % step == 0 {
            modules.push(function.bitcode().into());
        }
    }
    modules
}

fn seed_modules(corpus: &mut Corpus, modules: &[Vec<u8>]) -> std::io::Result<()> {
    let (linkable, stages): (Vec<_>, Vec<_>) = modules.iter().partition(|module| is_linkable(module));
    let mut random = fastrand::Rng::with_seed(0);
    for module in stages {
        corpus.save("bitcode", module)?;
        let is_caller = mentions(module, &["function_table", "MTL_VISIBLE_FN_REF", "air.intersect."]);
        let multiplies = mentions(module, &["tensor_ops", "simdgroup_matrix_8x8_multiply"]);
        let variants = if is_caller || multiplies { MANY_VARIANTS } else { FEW_VARIANTS };
        for variant in 0..variants {
            // Each bit that is set is one more reason to refuse, so few are.
            let few = random.u128(..) & random.u128(..);
            let choices = match variant % 4 {
                0 => 0,
                1 => few,
                _ => RICH_DEVICE | few & random.u128(..) & random.u128(..),
            };
            let mut input = rewritten(module, choices);
            if is_caller {
                for linked in random.choose_multiple(linkable.iter(), LINKED_FUNCTIONS) {
                    input.extend(rewritten(linked, 0));
                }
            }
            corpus.save("translate", &input)?;
        }
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = arguments.next().expect("usage: seed CORPUS [MODULE]...");
    let mut corpus = Corpus { folder, count: 0 };
    let mut modules: Vec<Vec<u8>> = arguments.map(std::fs::read).collect::<Result<_, _>>()?;
    modules.retain(|module| module.len() <= MAX_SEED_SIZE);
    let mut known_names = HashSet::new();
    for path in libraries::all_paths() {
        let library = Library::open(std::fs::read(path)?).unwrap();
        seed_containers(&mut corpus, &library)?;
        modules.extend(sample(&library, &mut known_names));
    }
    seed_modules(&mut corpus, &modules)
}
