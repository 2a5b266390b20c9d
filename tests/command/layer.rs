//! Where the command meets the layer. `tests/install.sh` and `layer/doctor/tests` cover `doctor`.

use crate::{AIRLIFT, Outcome, Sandbox, untranslatable};
use airlift_test_support::{Config, Function, Gpu, Grid, tools};
use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn run_puts_its_own_installation_first_and_passes_everything_else_on() {
    let prefix = Sandbox::with(&[]);
    let (command, manifests) = (prefix.path().join("bin/airlift"), prefix.path().join("share/vulkan/explicit_layer.d"));
    tools::run(Command::new("install").arg("-D").arg(AIRLIFT).arg(&command));
    let run = |variable| {
        let script = format!("echo $VK_INSTANCE_LAYERS ${variable} \"$1\"; exit 7");
        let mut run = Command::new(&command);
        run.env_remove("VK_LAYER_PATH")
            .env(variable, "/other")
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_A:VK_LAYER_AIRLIFT_metal_air");
        Outcome::of(run.args(["run", "--", "sh", "-c", &script, "sh", "--two words"]))
    };
    assert!(run("VK_ADD_LAYER_PATH").stderr.contains("scripts/install.sh"));

    fs::create_dir_all(&manifests).unwrap();
    fs::write(manifests.join("VkLayer_airlift.json"), "").unwrap();
    for variable in ["VK_ADD_LAYER_PATH", "VK_LAYER_PATH"] {
        let outcome = run(variable);
        let expected = format!("VK_LAYER_AIRLIFT_metal_air:VK_LAYER_A {}:/other --two words\n", manifests.display());
        assert_eq!((outcome.status, outcome.stdout), (7, expected));
    }
}

/// Installs the command in `prefix`, with a library to preload that announces itself.
fn install_with_moltenvk_library(prefix: &Path) -> Command {
    let command = prefix.join("bin/airlift");
    tools::run(Command::new("install").arg("-D").arg(AIRLIFT).arg(&command));
    let manifest = prefix.join("share/vulkan/explicit_layer.d/VkLayer_airlift.json");
    tools::run(Command::new("install").args(["-D", "/dev/null"]).arg(manifest));
    fs::create_dir(prefix.join("lib")).unwrap();
    let source = br#"__attribute__((constructor)) static void announce(void) { __builtin_puts("preloaded"); }"#;
    let library = prefix.join("lib/libairlift_mvk.so");
    tools::pipe(Command::new("cc").args(["-shared", "-fPIC", "-xc", "-", "-o"]).arg(library), source).unwrap();
    Command::new(command)
}

#[test]
fn run_sets_the_convention_and_preloads_after_the_users_own_libraries() {
    let sandbox = Sandbox::with(&[]);
    for folder in ["plain", "with a space"] {
        let mut airlift = install_with_moltenvk_library(&sandbox.path().join(folder));
        // Cargo's search path has the real library.
        airlift.env_remove("LD_LIBRARY_PATH").env("LD_PRELOAD", "libm.so.6 libdl.so.2");
        let arguments = ["run", "--convention", "MoltenVK", "--", "printenv", "AIRLIFT_CONVENTION", "LD_PRELOAD"];
        let outcome = Outcome::of(airlift.args(arguments));
        assert_eq!(outcome.stderr, "");
        assert!(outcome.stdout.starts_with("preloaded\nmoltenvk\nlibm.so.6 libdl.so.2:"), "{}", outcome.stdout);
    }
    let mut airlift = install_with_moltenvk_library(&sandbox.path().join("with:colon"));
    let outcome = Outcome::of(airlift.args(["run", "true"]));
    assert!(outcome.status == 1 && outcome.stderr.contains("with:colon"), "{}", outcome.stderr);
}

#[test]
fn the_dump_folder_gets_a_script_that_repeats_the_failure_whatever_the_name() {
    let name = "-../it's $(touch made); `touch made`";
    let sandbox = Sandbox::with(&[]);
    let gpu = Gpu::with(&Config::default().setting("dump_folder", sandbox.path().join("dumps").display()));
    let refusal = gpu.try_dispatch(&Function::new(&untranslatable(name), name), Grid::ONE).unwrap_err();

    let dump = format!("dumps/{}", sandbox.names_in("dumps").concat());
    let search = format!("{}:{}", Path::new(AIRLIFT).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let repeated = Outcome::of(
        Command::new(sandbox.path().join(&dump).join("repeat.sh")).current_dir(sandbox.path()).env("PATH", search),
    );
    assert_eq!(repeated.stderr, format!("{}\n", refusal.message.replacen("Airlift", "airlift", 1)));
    assert_eq!(sandbox.names_in(&dump), ["error.txt", "function.air", "options.json", "repeat.sh"]);
    assert_eq!(sandbox.names_in("."), ["dumps"]);
}
