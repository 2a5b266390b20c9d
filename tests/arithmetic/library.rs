//! Metal's standard library and LLVM's intrinsics.

use crate::case::{Case, Type, run};
use crate::conversions::{self, Conversion, Number};
use crate::formats::Format;
use crate::functions::{self, Function};
use crate::integers::{self, Integer};
use airlift_test_support::{self as support, Air, Gpu, Grid};

fn float_call(name: &str, format: Format, tuples: Vec<Vec<u64>>) -> Case {
    Case::call(&format!("{name}.{}", format.suffix()), Type::Float(format), Type::Float(format), tuples)
}

fn all_16_bit_patterns() -> impl Iterator<Item = Vec<u64>> {
    (0..1 << 16).map(|bits| vec![bits])
}

/// The largest error of each function. One of a single 16-bit operand gets every pattern that is not flushed.
fn largest_errors(gpu: &Gpu, functions: &[Function], format: Format, samples: usize) -> Vec<f64> {
    let operands = |function: &Function| match (function.arity, format.width()) {
        (1, 16) => all_16_bit_patterns().filter(|x| !format.may_flush(format.decode(x[0]))).collect(),
        _ => function.operands(format, samples),
    };
    let cases = functions.iter().map(|function| (function, float_call(function.name, format, operands(function))));
    let mut errors = Vec::new();
    run(gpu, cases, |function, case, outcome| {
        outcome.assert_folded_agrees(case, function.bound(format).floor().min(2.0));
        errors.push(function.check(format, &case.tuples, outcome.executed));
    });
    errors
}

#[test]
fn precise_functions_meet_their_bounds_and_fold_alike() {
    let gpu = Gpu::new();
    for format in Format::ALL {
        largest_errors(&gpu, functions::FUNCTIONS, format, 20_000);
    }
}

#[test]
#[ignore = "takes minutes; prints the table of docs/numerics.md"]
fn print_largest_errors() {
    let gpu = Gpu::new();
    for function in functions::FUNCTIONS.chunks(1) {
        let errors = Format::ALL.map(|format| match largest_errors(&gpu, function, format, 1_000_000)[..] {
            [error] => format!("{error:.2}"),
            _ => "skipped".to_owned(),
        });
        println!("| `{}` | {} | {} |", function[0].name, function[0].bound(Format::Float), errors.join(" | "));
    }
}

#[test]
fn fast_functions_fold_as_they_run() {
    let gpu = Gpu::new();
    if !gpu.is_lavapipe() {
        return support::skip("the fast forms have the device's accuracy and special values, and lavapipe's are known");
    }
    let format = Format::Float;
    let points = [0.3, 0.7, 1.0, 2.5, -0.6, -7.0, 0.0, f64::INFINITY, f64::NAN].map(|x| format.encode(x));
    let cases = functions::FUNCTIONS.iter().filter_map(|function| {
        let tuples =
            points.iter().zip(points.iter().cycle().skip(6)).flat_map(|(&x, &y)| [[x, y], [x, x], [x, points[1]]]);
        let name = format!("air.fast_{}", function.name.strip_prefix("air.")?);
        Some(((), float_call(&name, format, tuples.map(|pair| pair[..function.arity].to_vec()).collect())))
    });
    run(&gpu, cases, |(), case, outcome| outcome.assert_folded_agrees(case, 32.0));
}

#[test]
fn functions_without_an_error_bound_fold_as_they_run() {
    let names = "fract:1 saturate:1 nextafter:2 step:2 fmin:2 fmax:2 clamp:3 fmedian3:3 fma:3 mix:3".split(' ');
    let cases =
        names.flat_map(|entry| Format::ALL[..3].iter().map(move |&format| (entry, format))).map(|(entry, format)| {
            let (name, arity) = entry.split_once(':').unwrap();
            // Which of two zeros is the smaller is left open.
            let mut tuples = format.tuples(arity.parse().unwrap(), 500, 1);
            tuples.retain(|tuple| !tuple.contains(&format.encode(-0.0)));
            ((), float_call(&format!("air.{name}"), format, tuples))
        });
    run(&Gpu::new(), cases, |(), case, outcome| outcome.assert_folded_agrees(case, 0.0));
}

#[test]
fn integer_functions_are_right_at_every_width() {
    let cases = Integer::all().flat_map(|ty| {
        // LLVM's own checks allow these only for more than one byte.
        let exists = move |function: &&integers::Function| function.name(ty) != "llvm.bswap.i8";
        integers::FUNCTIONS.iter().filter(exists).map(move |function| {
            let (int, tuples) = (Type::Int(ty.width), ty.tuples(function.arity, 2000));
            ((function, ty), Case::call(&function.name(ty), int, int, tuples))
        })
    });
    run(&Gpu::new(), cases, |&(function, ty), case, outcome| {
        outcome.assert_folded_agrees(case, 0.0);
        for (operands, got) in case.tuples.iter().zip(outcome.executed) {
            assert_eq!(got, function.expected(ty, operands), "{} of {operands:x?}", case.instruction);
        }
    });
}

#[test]
fn conversions_are_right_and_all_16_bit_floats_survive_them() {
    let cases = conversions::all().map(|conversion: Conversion| {
        let [from, to] = [conversion.from, conversion.to].map(|number| match number {
            Number::Float(format) => Type::Float(format),
            Number::Integer(ty) => Type::Int(ty.width),
        });
        let exhaustive = matches!(from, Type::Float(Format::Half | Format::BFloat));
        let operands = if exhaustive { all_16_bit_patterns().collect() } else { conversion.operands(2000) };
        (conversion, Case::call(&conversion.name(), from, to, operands))
    });
    run(&Gpu::new(), cases, |conversion, case, outcome| {
        conversion.check(&case.tuples, outcome.executed);
        let (operands, folded): (Vec<_>, Vec<_>) =
            outcome.folded.into_iter().map(|(index, got)| (case.tuples[index].clone(), got)).unzip();
        conversion.check(&operands, folded);
    });
}

#[test]
fn second_results_are_stored_for_every_element() {
    let code = Air::kernel("split")
        .buffer(0, "data")
        .globals(
            "declare <2 x float> @air.sincos.v2f32(<2 x float>, ptr)
             declare <2 x float> @air.frexp.v2f32(<2 x float>, ptr)
             declare <2 x float> @air.modf.v2f32(<2 x float>, ptr)",
        )
        .body("%second = alloca <2 x float>\n%x = load <2 x float>, ptr addrspace(1) %data");
    let code = ["sincos", "frexp", "modf"].into_iter().enumerate().fold(code, |code, (index, name)| {
        code.body(&format!(
            "%a{index} = call <2 x float> @air.{name}.v2f32(<2 x float> %x, ptr %second)
             %b{index} = load <2 x float>, ptr %second
             %both{index} = shufflevector <2 x float> %a{index}, <2 x float> %b{index}, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
             %at{index} = getelementptr <4 x float>, ptr addrspace(1) %data, i32 {index}
             store <4 x float> %both{index}, ptr addrspace(1) %at{index}"
        ))
    });
    let (gpu, code) = (Gpu::new(), code.body("ret void").assemble());
    let data = gpu.buffer(&[0.0_f32; 12]);
    data.write(&[2.5_f32, -96.0]);
    gpu.dispatch(&support::Function::new(&code, "split").buffer(0, &data), Grid::ONE);
    let got = data.read::<f32>();
    let circular = [2.5_f32.sin(), -96_f32.sin(), 2.5_f32.cos(), 96_f32.cos()];
    assert!(got.iter().zip(circular).all(|(got, want)| (got - want).abs() < 1e-6), "{got:?}");
    assert_eq!(got[4..], [0.625, -0.75, f32::from_bits(2), f32::from_bits(7), 0.5, 0.0, 2.0, -96.0]);
}
