//! `audit` and `extract`. Python writes the archives, so that they are not those of the crates that read them.

use crate::{Sandbox, storing, untranslatable};
use airlift_test_support::containers::{behind_moltenvk_word, fat};
use airlift_test_support::{Air, libraries, tools};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

const MACH_O: &[u8] = b"\xCF\xFA\xED\xFE\x0C\0\0\x01 newLibraryWithData MTLBuffer MTLBlitCommandEncoder";

/// `zipped` and `tarred` take the members by name, and `window` and `mesh` are libraries.
const PRELUDE: &str = "
import bz2, gzip, io, tarfile, zipfile
from pathlib import Path
def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), 'w', method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()
def tarred(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode='w') as archive:
        for name, data in members.items():
            (info := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return file.getvalue()
def save(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
window, mesh = Path('window').read_bytes(), Path('mesh').read_bytes()
Path('window').unlink(), Path('mesh').unlink()
";

/// It has four functions.
fn window() -> &'static [u8] {
    libraries::library_with("metal-rs", "clear_rect_vertex")
}

/// It has two.
fn mesh() -> &'static [u8] {
    libraries::library_with("metal-rs", "mesh_function")
}

fn made_by(python: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("window", window()), ("mesh", mesh())]);
    let script = PRELUDE.to_owned() + &python.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    tools::run(Command::new("python3").current_dir(sandbox.path()).args(["-c", &script]));
    sandbox
}

impl Sandbox {
    #[track_caller]
    fn audit(&self, arguments: &str, status: i32) -> Value {
        let outcome = self.airlift(&format!("audit --json {arguments}"));
        assert_eq!(outcome.status, status, "{}", outcome.stderr);
        serde_json::from_str(&outcome.stdout).unwrap()
    }
}

/// The innermost name of a location.
fn name_of(location: &Value) -> &str {
    location["members"].as_array().unwrap().last().unwrap_or(&location["path"]).as_str().unwrap()
}

/// For each library, the names of its copies.
fn found(report: &Value) -> Vec<Vec<&str>> {
    let libraries = report["libraries"].as_array().unwrap().iter();
    libraries.map(|library| library["locations"].as_array().unwrap().iter().map(name_of).collect()).collect()
}

#[track_caller]
fn assert_gaps(report: &Value, expected: &[(&str, &str)]) {
    let gaps = report["unsearched"].as_array().unwrap();
    let is_like = |(gap, (name, words)): (&Value, &(&str, &str))| {
        name_of(&gap["location"]) == *name && gap["reason"].as_str().unwrap().contains(words)
    };
    assert!(gaps.len() == expected.len() && gaps.iter().zip(expected).all(is_like), "{gaps:#?}");
}

#[test]
fn libraries_are_found_in_executables_within_nested_archives() {
    let sandbox = made_by(
        r"engine = b'\xca\xfe\xba\xbe MTLBuffer' + bytes(70001) + window + mesh + b'MTLB' + window
          bundle = tarred({'App.app/' + 'long' * 40 + '/Engine': engine, 'App.app/._default.metallib': b'\0\5\26\7'})
          padded = gzip.compress(bundle[:999]) + gzip.compress(bundle[999:]) + bytes(700)
          save('a.whl', zipped({'b.tar.gz': padded, 'c.ipa': zipped({'default.metallib': mesh}, zipfile.ZIP_STORED)}))",
    );
    let report = sandbox.audit("a.whl", 0);
    let engine = format!("App.app/{}/Engine", "long".repeat(40));
    let in_engine = |offset| json!({"path": "a.whl", "members": ["b.tar.gz", engine], "offset": offset});
    let in_ipa = json!({"path": "a.whl", "members": ["c.ipa", "default.metallib"], "offset": 0});
    let mesh_offset = 70015 + window().len();
    let last_offset = mesh_offset + mesh().len() + 4;
    assert_eq!(report["libraries"][0]["locations"], json!([in_engine(70015), in_engine(last_offset)]));
    assert_eq!(report["libraries"][1]["locations"], json!([in_engine(mesh_offset), in_ipa]));
    assert_eq!((&report["version"], &report["total"]["translated"]), (&json!(1), &json!(6)));

    let listing = sandbox.succeed("extract a.whl -o out");
    assert_eq!(sandbox.names_in("out"), ["001-Engine.metallib", "002-Engine.metallib"]);
    assert!(sandbox.read("out/001-Engine.metallib") == window() && sandbox.read("out/002-Engine.metallib") == mesh());
    let first_line = format!("out/001-Engine.metallib\ta.whl > b.tar.gz > {engine} at 0x1117f");
    assert_eq!(listing.lines().next(), Some(&*first_line));
}

#[test]
fn libraries_are_found_in_c_arrays_and_in_every_container() {
    let sandbox = made_by(
        r"rows = [window[at:at + 16] for at in range(0, len(window), 16)]
          text = ''.join(''.join(f'0x{byte:02x}, ' for byte in row) + f'// {len(row)}\r\n' for row in rows)
          text = f'const char a[{len(window)}] = {{{text}}};\nconst int n = 7;\nchar b[] = {{{str(list(mesh))[1:-1]}}};'
          save('shaders.h', text.encode('utf-8-sig'))
          save('wide.H', text.encode('utf-16'))",
    );
    let module = storing("k", "add i32 1, 2").assemble();
    let files = [
        ("fat", fat(&[b"machine code", mesh()])),
        ("for_moltenvk", behind_moltenvk_word(&module)),
        ("module", module.clone()),
        ("processor.o", tools::assemble("define void @main() { ret void }")),
        ("wrapped", tools::wrap(&module, "k", &Default::default())),
    ];
    for (name, bytes) in &files {
        fs::write(sandbox.path().join(name), bytes).unwrap();
    }
    let arrays = vec!["./shaders.h", "./wide.H"];
    let expected = [vec!["./fat"], vec!["./for_moltenvk"], vec!["./module"], arrays.clone(), arrays, vec!["./wrapped"]];
    assert_eq!(found(&sandbox.audit(".", 0)), expected);

    sandbox.succeed("extract shaders.h wrapped module -o out");
    let names = ["001-shaders.metallib", "002-shaders.metallib", "003-wrapped.spv", "004-module.air"];
    let contents = names.map(|name| sandbox.read(&format!("out/{name}")));
    assert!(contents == [window(), mesh(), &files[4].1, &module]);
}

#[test]
fn libraries_are_found_in_c_strings_and_characters() {
    let sandbox = made_by(
        r##"rows = lambda data: [data[at:at + 19] for at in range(0, len(data), 19)]
          string = lambda data, spell: '\n'.join('"' + ''.join(map(spell, row)) + '"' for row in rows(data))
          hexadecimal = lambda byte: f'\\x{byte:02x}'
          octal = lambda byte: chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f'\\{byte:03o}'
          save('a.h', f'#include "b.h"\nchar a[] = {string(window, hexadecimal)};\nchar b[] = {string(mesh, octal)};'.encode())
          save('b.h', ('char c[] = {' + ', '.join(f"'{hexadecimal(byte)}'" for byte in mesh) + '};').encode())"##,
    );
    assert_eq!(found(&sandbox.audit(".", 0)), [vec!["./a.h"], vec!["./a.h", "./b.h"]]);
    sandbox.succeed("extract a.h -o out");
    assert!(sandbox.read("out/001-a.metallib") == window() && sandbox.read("out/002-a.metallib") == mesh());
}

#[test]
fn the_verdict_has_each_cause_and_feature_for_the_device() {
    let kernel = Air::kernel("wide").buffer(0, "data").function_constant(0, "uint", "n").body(
        "%x = load double, ptr addrspace(1) %data\n%y = fmul double %x, %x\nstore double %y, ptr addrspace(1) %data\nret void",
    );
    let mut target = airlift::Target::default();
    target.features.remove(airlift::Feature::Float64);
    let targets = json!({"kernel": target, "vertex": target, "fragment": target, "mesh": target, "object": target});
    let device = json!({"version": 1, "devices": [{"name": "Phone", "targets": targets}]}).to_string();
    let sandbox = Sandbox::with(&[
        ("bad\x1B[2J.air", &untranslatable("a\nb")),
        ("linked.air", &Air::new("visible", "shade").body("ret void").assemble()),
        ("wide.air", &kernel.assemble()),
        ("phone.json", device.as_bytes()),
    ]);

    let report = sandbox.audit(".", 1);
    let total = json!({"functions": 3, "translated": 1, "refused": 1, "for_linking": 1, "with_constants": 1});
    assert_eq!(report["total"], total);
    assert_eq!(report["libraries"][0]["refusals"][0]["functions"], json!(["a\nb"]));
    assert_eq!(report["libraries"][2]["features"]["shaderFloat64"], 1);

    let text = sandbox.airlift("audit .").stdout;
    let start =
        "./bad?[2J.air\n  1 function: 0 translated, 1 refused\n  refused: a\\nb: it calls the unknown intrinsic";
    assert!(text.starts_with(start) && text.contains("shaderFloat64 (1)"), "{text}");
    assert!(text.contains("In all: 3 libraries, 3 functions: 1 translated, 1 refused, 1 only for linking\n"), "{text}");

    sandbox.succeed("audit wide.air linked.air");
    let report = sandbox.audit("wide.air --device phone.json", 1);
    let message = report["libraries"][0]["refusals"][0]["message"].as_str().unwrap();
    assert!(report["device"] == "Phone" && message.contains("shaderFloat64"), "{message}");
}

#[test]
fn what_cannot_be_searched_is_named_and_spoils_nothing_else() {
    let sandbox = made_by(
        r"save('bad_member.zip', zipped({'a': b'altered' * 99, 'b': mesh}, zipfile.ZIP_STORED).replace(b'alt', b'ALT', 1))
          save('cut.metallib', window[:-1])
          save('cut.tgz', gzip.compress(tarred({'c': mesh, 'd': window * 3}), 0)[:len(mesh) + 3000])
          save('cut_inside', b'code' + window[:200] + mesh)
          save('inner.tar', tarred({'e.zip': zipped({'f': window})[:-30], 'g': mesh, 'h.xz': b'\xfd7zXZ\0'}))
          save('lfs.metallib', b'version https://git-lfs.github.com/spec/v1')
          save('quick.bz2', bz2.compress(mesh, 1))
          save('setup.dmg', b'x')",
    );
    let report = sandbox.audit(". absent /dev/null", 1);
    assert_eq!(found(&report), [["b", "c", "./cut_inside", "g"]]);
    let gaps = [
        ("a", "checksum"),
        ("./cut.metallib", "cut or corrupt"),
        ("./cut.tgz", ""),
        ("./cut_inside", "cut or corrupt"),
        ("e.zip", "Zip"),
        ("h.xz", "packed with xz"),
        ("./lfs.metallib", "Git LFS"),
        ("./quick.bz2", "packed with bzip2"),
        ("./setup.dmg", "disk image"),
        ("absent", "No such file"),
        ("/dev/null", "neither a file nor a folder"),
    ];
    assert_gaps(&report, &gaps);
    sandbox.assert_fails("extract inner.tar -o out", 1, "inner.tar > h.xz: it is packed with xz");
    assert_eq!(sandbox.names_in("out"), ["001-g.metallib"]);

    let empty = Sandbox::with(&[("app", MACH_O)]);
    empty.assert_fails("audit app", 1, "no Metal library was found");
    empty.assert_fails("extract app -o out", 1, "no Metal library was found");
    assert_eq!(empty.names_in("."), ["app"]);
}

#[test]
fn bombs_and_deep_nesting_are_refused_by_their_limits() {
    let sandbox = made_by(
        r"save('bomb.gz', gzip.compress(gzip.compress(bytes(1 << 20)) * 10_000))
          nest = lambda depth: zipped({str(depth): nest(depth - 1) if depth > 1 else mesh})
          save('nested8.zip', nest(8))
          save('nested9.zip', nest(9))
          save('long_name.tar', tarred({'x' * (2 << 20): b''}))
          (header := tarfile.TarInfo('hole')).type = tarfile.GNUTYPE_SPARSE
          block, size = bytearray(header.tobuf(tarfile.GNU_FORMAT)), b'%011o\0' % (1 << 32)
          block[386:410], block[483:495], block[148:156] = size + b'0' * 11 + b'\0', size, b' ' * 8
          block[148:155] = b'%06o\0' % sum(block)
          save('sparse.tar', block + bytes(1024))
          save('too_large', b'x' + mesh[:16] + (3 << 30).to_bytes(8, 'little') + mesh[24:])",
    );
    let report = sandbox.audit(".", 1);
    assert_eq!(found(&report), [["1"]]);
    let gaps = [
        ("./bomb.gz", "limit of 100 times its size"),
        ("./long_name.tar", "tar header in bytes is past the limit"),
        ("2", "nesting of archives is past the limit of 8"),
        ("./sparse.tar", "limit of 100 times its size"),
        ("./too_large", "library size in bytes is past the limit"),
    ];
    assert_gaps(&report, &gaps);
}

#[test]
fn headers_cannot_multiply_the_work() {
    let sandbox = made_by(
        r"header = lambda size: b'MTLB' + bytes(12) + size.to_bytes(8, 'little') + b'\x58' + bytes(63)
          save('empty_libraries', header(88) * 100_001)
          save('overlapping', header(1 << 20) * 10_000)",
    );
    sandbox.assert_fails("audit empty_libraries", 1, "number of libraries is past the limit of 100000");
    sandbox.assert_fails("audit overlapping", 1, "limit of 100 times its size");
}

#[test]
fn links_are_followed_only_when_they_are_named() {
    let sandbox = made_by("save('App.app/A/Engine', b'code' + mesh)\nsave('elsewhere/other.metallib', window)");
    let links = [("A", "Current"), ("A/Engine", "Engine"), (".", "here"), ("loop", "loop"), ("../elsewhere", "out")];
    for (target, name) in links {
        symlink(target, sandbox.path().join("App.app").join(name)).unwrap();
    }
    tools::run(Command::new("mkfifo").arg(sandbox.path().join("App.app/pipe.metallib")));
    let report = sandbox.audit("App.app", 1);
    assert_eq!(found(&report), [["App.app/A/Engine"]]);
    assert_gaps(&report, &[("App.app/out", "leads out of the folder")]);
    let named = sandbox.audit("App.app/out App.app/Engine", 0);
    assert_eq!(found(&named), [["App.app/out/other.metallib"], ["App.app/Engine"]]);
}

#[test]
fn extract_stays_in_its_folder_and_replaces_nothing() {
    let sandbox = made_by(
        r"names = ['../../x.metallib', str(Path('X.metallib').absolute()), '..\\x.metallib', 'a/..', '$(b);\t:' + 'é' * 300]
          save('a.tar', tarred({name: mesh + bytes(count) if 'x' in name.lower() else mesh[:-1] + bytes([count + 1]) for count, name in enumerate(names)}))
          save('in/out/001-x.metallib', b'mine')",
    );
    symlink("../../made", sandbox.path().join("in/out/002-x.metallib")).unwrap();
    let long = format!("007-__b____{}.metallib", "é".repeat(43));
    let names = ["001-x", "002-x", "003-x", "004-X", "005-x", "006-."].map(|stem| format!("{stem}.metallib"));
    // The second run finds its own files there.
    for _ in 0..2 {
        assert_eq!(sandbox.succeed("extract a.tar -o in/out").lines().count(), 5);
        assert_eq!(sandbox.names_in("in/out"), [&names[..], std::slice::from_ref(&long)].concat());
    }
    assert_eq!(sandbox.read("in/out/001-x.metallib"), b"mine");
    assert_eq!(sandbox.read("in/out/003-x.metallib"), mesh());
    assert_eq!([sandbox.names_in("."), sandbox.names_in("in")].concat(), ["a.tar", "in", "out"]);
    sandbox.assert_fails("extract a.tar -o a.tar", 1, "cannot create the folder");
    sandbox.assert_fails("extract a.tar -o -", 2, "writes a folder");
}

#[test]
fn extract_does_not_search_what_it_has_written() {
    let sandbox = Sandbox::with(&[("b.metallib", mesh())]);
    for _ in 0..2 {
        assert_eq!(sandbox.succeed("extract . -o a"), "a/001-b.metallib\t./b.metallib\n");
    }
    assert_eq!(sandbox.succeed("extract . -o ."), "./001-001-b.metallib\t./a/001-b.metallib\n");
}

#[test]
fn the_other_commands_point_here() {
    let sandbox =
        made_by("save('a.zip', zipped({'a': mesh}))\nsave('a.tar', tarred({'a': mesh}))\nsave('a.h', b'{0x4d}')");
    fs::write(sandbox.path().join("thin"), MACH_O).unwrap();
    fs::write(sandbox.path().join("universal"), b"\xCA\xFE\xBA\xBE").unwrap();
    for path in [".", "a.zip", "a.tar", "a.h", "thin", "universal"] {
        sandbox.assert_fails(&format!("list {path}"), 1, "`airlift audit` finds");
        sandbox.assert_fails(&format!("translate {path} --all -o out"), 1, "`airlift extract` writes");
    }
}
