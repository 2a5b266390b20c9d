//! Real libraries, cut or altered: each is refused with a cause, or gives valid SPIR-V.
//!
//! `AIRLIFT_TEST_DAMAGES=10000 cargo test --test damage` is the long run, in which the process may take 2 GiB, and
//! each library 10 seconds.

use airlift::{Cause, Library, Options};
use airlift_test_support::tools::{pipe, spirv_val};
use airlift_test_support::{Air, libraries};
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

fn damaged(original: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..=2) {
        let at = random.usize(..bytes.len());
        match random.u8(..16) {
            0 => bytes.truncate(at.max(1)),
            1 | 2 => bytes[at] = random.u8(..),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
    bytes
}

/// The SPIR-V of the first function, unless it is refused.
fn translated(bytes: &[u8], options: &Options) -> Result<Option<Vec<u32>>, Cause> {
    let library = Library::open(bytes).map_err(|error| error.cause)?;
    let shader = library.functions().next().map(|function| function.translate(options));
    Ok(shader.transpose().map_err(|error| error.cause)?.map(|shader| shader.spirv))
}

/// Runs `work` on as small a stack as an application's thread may have. An error says that it panicked or is late.
fn watched<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, mpsc::RecvTimeoutError> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().stack_size(256 << 10).spawn(move || sender.send(work()).is_ok()).unwrap();
    receiver.recv_timeout(patience)
}

#[test]
fn damage_is_refused_or_harmless() {
    let (mut count, mut patience) = (1000, Duration::MAX);
    if let Ok(asked) = std::env::var("AIRLIFT_TEST_DAMAGES") {
        (count, patience) = (asked.parse().unwrap(), Duration::from_secs(10));
        rlimit::Resource::AS.set(2 << 30, 2 << 30).unwrap();
    }
    let all = libraries::all_paths().into_iter().map(|path| libraries::open(&path));
    let mut originals: Vec<&[u8]> = Vec::new();
    for library in all {
        let sample = library.functions().step_by(library.functions().len() / 30 + 1);
        originals.extend(sample.map(|function| function.bitcode()));
        originals.extend(Some(library.bytes()).filter(|whole| whole.len() < 1 << 16));
    }
    let (mut refused, mut changed, mut slowest) = (0, 0, Duration::ZERO);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let (intact, mut options) = (originals[random.usize(..originals.len())], Options::default());
        options.target.subgroup_size = [8, 32, 64][random.usize(..3)];
        let context = format!("seed {seed}");
        let bytes = damaged(intact, &mut random);
        let (start, same_options) = (Instant::now(), options.clone());
        let outcome = watched(patience, move || translated(&bytes, &same_options)).expect(&context);
        slowest = slowest.max(start.elapsed());
        match outcome {
            Err(Cause::Internal(fault)) => panic!("{context}: {fault}"),
            Err(_) => refused += 1,
            Ok(Some(words)) if translated(intact, &options).ok().flatten().as_ref() != Some(&words) => {
                changed += 1;
                spirv_val(&words).expect(&context);
            }
            Ok(_) => {}
        }
    }
    println!("{count} damaged libraries: {refused} refused, {changed} translated to other, valid SPIR-V");
    println!("the slowest took {slowest:.1?}");
    assert!(refused > count / 4 && changed > 0, "the damage misses the code: {refused} refused, {changed} changed");
}

#[test]
fn a_small_stack_is_enough() {
    let translate = || libraries::function("mlx", "rader_fft_mem_512_float2_float2").translate(&Options::default());
    assert_eq!(watched(Duration::MAX, translate).unwrap().unwrap().spirv, translate().unwrap().spirv);
}

#[test]
fn a_name_that_is_not_text_is_refused() {
    let code = Air::kernel("main").globals(r#"@"\FF" = addrspace(2) constant i32 0"#).body("ret void").assemble();
    assert_eq!(translated(&code, &Options::default()), Err(Cause::Malformed("a name is not UTF-8".into())));
}

#[test]
fn a_function_with_one_output_pointer_takes_no_more() {
    let list = |item| [item; 40].join(", ");
    let code = Air::kernel("main")
        .globals(&format!("declare float @air.sincos.f32(float, {})", list("ptr")))
        .body(&format!("%to = alloca float\n call float @air.sincos.f32(float 1.0, {})\n ret void", list("ptr %to")));
    let refusal = translated(&code.assemble(), &Options::default()).unwrap_err();
    assert!(refusal.to_string().contains("air.sincos.f32"), "{refusal}");
}

#[test]
fn a_value_that_is_used_ahead_of_its_definition_is_refused() {
    let kernel = Air::kernel("main").buffer(0, "data").body(
        "%variable = alloca i32
         %flag = load i1, ptr addrspace(1) %data
         br i1 %flag, label %late, label %early
         late:
         %old = load i32, ptr %variable
         %new = add i32 %old, 1
         store i32 %new, ptr addrspace(1) %data
         ret void
         early:
         store i32 %new, ptr %variable
         br label %late",
    );
    let code = pipe(Command::new("llvm-as-19").args(["-disable-verify", "-o", "-"]), kernel.text(false).as_bytes());
    let refusal = Cause::Malformed("a value is used ahead of its definition".into());
    assert_eq!(translated(&code.unwrap(), &Options::default()), Err(refusal));
}

#[test]
fn two_inputs_or_outputs_in_one_place_are_refused() {
    let colours = Air::fragment("main").color_out(3, "float").color_out(3, "uint");
    let attributes = Air::vertex("main").attribute(1, "float4", "a").attribute(1, "float", "b").position_out();
    let functions = [
        colours.body("ret %out zeroinitializer"),
        attributes.body("%p = insertelement <4 x float> %a, float %b, i32 0\n ret <4 x float> %p"),
    ];
    for function in functions {
        let refusal = Cause::Malformed("two inputs or two outputs have the same place".into());
        assert_eq!(translated(&function.assemble(), &Options::default()), Err(refusal));
    }
}
