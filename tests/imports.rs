//! The modules of the translator and of the layer import one another in one direction only.

use airlift_test_support::tools;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// What each top-level module of a crate names as `crate::module`.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// All the code in a file or a folder, without comments.
fn code_in(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_in(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The first name of each path after `crate::`, within braces too.
fn named_modules(code: &str) -> BTreeSet<String> {
    let first_name = |path: &str| path.trim().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let mut names = BTreeSet::new();
    for rest in code.split("crate::").skip(1) {
        match rest.strip_prefix('{') {
            Some(group) => names.extend(group.split(';').next().unwrap().split(',').map(first_name)),
            None => _ = names.insert(first_name(rest)),
        }
    }
    names.remove("");
    names
}

/// The module that `name` is or, if `lib.rs` exports `name` from a module, that one.
fn module_of(name: &str, lib: &str) -> String {
    if name.starts_with(char::is_lowercase) {
        return name.into();
    }
    let exports = || lib.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()?.split_once("::"));
    let by_name = exports().find(|(_, items)| items.split(|c: char| !c.is_alphanumeric()).any(|item| item == name));
    let by_glob = exports().find(|&(_, items)| items == "*");
    by_name.or(by_glob).map_or(name, |(module, _)| module).into()
}

fn imports(source_folder: &str) -> Imports {
    let folder = tools::root().join(source_folder);
    let lib = code_in(&folder.join("lib.rs"));
    let mut imports = Imports::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        if module != "lib" && module != "bin" {
            let names = named_modules(&code_in(&path));
            imports.insert(module, names.iter().map(|name| module_of(name, &lib)).collect());
        }
    }
    imports
}

/// The modules that lead back to themselves through others.
fn in_circles(imports: &Imports) -> Vec<&str> {
    let mut found = Vec::new();
    for (start, direct) in imports {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<&String> = direct.iter().filter(|&module| module != start).collect();
        while let Some(module) = pending.pop() {
            if reached.insert(module) {
                pending.extend(imports.get(module).into_iter().flatten());
            }
        }
        if reached.contains(start) {
            found.push(start.as_str());
        }
    }
    found
}

#[test]
fn in_the_translator_only_the_builder_and_the_folder_need_each_other() {
    assert_eq!(in_circles(&imports("src")), ["fold", "ir", "math"]);
}

#[test]
fn the_layer_has_no_circle() {
    assert_eq!(in_circles(&imports("layer/src")), [""; 0]);
}
