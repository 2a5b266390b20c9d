//! Code for a device with no halves, no doubles and no fused `Fma`, and the device's own, against exact answers.

use crate::case::{Case, Type, run_as};
use crate::conversions::{self, Number};
use crate::formats::Format;
use airlift::{Feature, Library, Options, Target};
use airlift_test_support::{Air, Gpu};
use fastrand::Rng;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Half, Single};

const HALF: Type = Type::Float(Format::Half);

/// What an operation gives, exactly or closely enough to round alike.
type Reference = fn(&[f64]) -> f64;

/// The device itself, and then, if it can run that, a target that does not fuse and lacks `missing`.
fn targets(gpu: &Gpu, missing: &[Feature]) -> Vec<Option<Target>> {
    if !gpu.has_doubles() {
        return vec![None];
    }
    let mut target = Target::default();
    target.fused_multiply_add = false;
    for &feature in missing {
        target.features.remove(feature);
    }
    vec![None, Some(target)]
}

/// Every half as the first operand, beside random others, and then the special values.
fn with_every_half(arity: usize) -> Vec<Vec<u64>> {
    let mut rng = Rng::with_seed(4);
    let mut tuples = Format::Half.tuples(arity, 20_000, 1);
    for first in 0..1 << 16 {
        let mut tuple = vec![first];
        tuple.extend((1..arity).map(|_| rng.u64(..1 << 16)));
        tuples.push(tuple);
    }
    tuples
}

fn assert_nearest(format: Format, case: &Case, operands: &[u64], got: u64, exact: f64) {
    let nearest = format.decode(format.encode(exact));
    let instruction = &case.instruction;
    assert!(format.error(got, nearest) == 0.0, "{instruction} of {operands:x?} gave {got:#x}, not {nearest:e}");
}

#[test]
fn operations_on_every_half_round_to_nearest_even() {
    let instructions: [(&str, Reference); 4] =
        [("fadd", |x| x[0] + x[1]), ("fsub", |x| x[0] - x[1]), ("fmul", |x| x[0] * x[1]), ("fdiv", |x| x[0] / x[1])];
    let functions: [(&str, Reference); 5] = [
        ("fabs", |x| x[0].abs()),
        ("floor", |x| x[0].floor()),
        ("ceil", |x| x[0].ceil()),
        ("trunc", |x| x[0].trunc()),
        ("rint", |x| x[0].round_ties_even()),
    ];
    let gpu = Gpu::new();
    for target in targets(&gpu, &[Feature::Float16, Feature::Float64]) {
        let mut cases = Vec::new();
        for (op, reference) in instructions {
            cases.push((reference, Case::instruction(format!("{op} half $0, $1"), HALF, HALF, with_every_half(2))));
        }
        for (name, reference) in functions {
            cases.push((reference, Case::call(&format!("air.{name}.f16"), HALF, HALF, with_every_half(1))));
        }
        run_as(&gpu, target.as_ref(), cases, |reference, case, outcome| {
            for (operands, got) in case.tuples.iter().zip(outcome.executed) {
                let numbers: Vec<f64> = operands.iter().map(|&bits| Format::Half.decode(bits)).collect();
                assert_nearest(Format::Half, case, operands, got, reference(&numbers));
            }
        });
    }
}

/// Each midpoint between two halves, and the `format`'s numbers on either side of it.
fn around_every_tie(format: Format) -> Vec<Vec<u64>> {
    let largest = Format::Half.encode(f64::INFINITY) - 1;
    let mut tuples = Vec::new();
    for below in 0..=largest {
        let above = Format::Half.decode(below + 1).min(65536.0);
        let sign = if below % 3 == 0 { -1.0 } else { 1.0 };
        let tie = format.encode(sign * f64::midpoint(Format::Half.decode(below), above));
        tuples.extend([vec![tie - 1], vec![tie], vec![tie + 1]]);
    }
    tuples
}

#[test]
fn conversions_to_and_from_every_half_round_once() {
    let gpu = Gpu::new();
    let target = targets(&gpu, &[Feature::Float16]).pop().unwrap();
    let type_of = |number| match number {
        Number::Float(format) => Type::Float(format),
        Number::Integer(ty) => Type::Int(ty.width),
    };
    let mut cases = Vec::new();
    for conversion in conversions::all() {
        let operands = match (conversion.from, conversion.to) {
            (Number::Float(Format::Half), _) => (0..1 << 16).map(|bits| vec![bits]).collect(),
            (Number::Float(from @ (Format::Float | Format::Double)), Number::Float(Format::Half)) => {
                [around_every_tie(from), conversion.operands(2000)].concat()
            }
            (_, Number::Float(Format::Half)) => conversion.operands(2000),
            _ => continue,
        };
        let case = Case::call(&conversion.name(), type_of(conversion.from), type_of(conversion.to), operands);
        cases.push((conversion, case));
    }
    run_as(&gpu, target.as_ref(), cases, |conversion, case, outcome| conversion.check(&case.tuples, outcome.executed));
}

/// Operands whose sum cancels, and ones whose product is a tie or near one, with an addend that alone decides it.
fn hard_fma_operands(format: Format) -> Vec<Vec<u64>> {
    let mut rng = Rng::with_seed(5);
    let mut tuples = if format == Format::Half { with_every_half(3) } else { format.tuples(3, 20_000, 1) };
    for _ in 0..20_000 {
        let x = format.sample(&mut rng);
        let y = if rng.bool() { format.sample(&mut rng) } else { format.encode(1.5) };
        let product = format.decode(x) * format.decode(y);
        let tiny = libm::ldexp(product * (rng.f64() - 0.5), -rng.i32(8..90));
        for addend in [-product, tiny] {
            let addend = format.encode(addend);
            if !format.may_flush(format.decode(addend)) {
                tuples.push(vec![x, y, addend]);
            }
        }
    }
    tuples
}

fn software_fma<F: Float>(operands: &[u64]) -> u64 {
    let operand = |index: usize| F::from_bits(operands[index].into());
    operand(0).mul_add(operand(1), operand(2)).value.to_bits() as u64
}

#[test]
fn precise_fma_rounds_once() {
    let gpu = Gpu::new();
    let mut all_targets = targets(&gpu, &[Feature::Float16, Feature::Float64]);
    if let Some(Some(mut fusing)) = all_targets.last().cloned() {
        // Only its halves, which it lacks, do not rest on the driver's `Fma`.
        fusing.fused_multiply_add = true;
        all_targets.push(Some(fusing));
    }
    for target in all_targets {
        let fuses = target.as_ref().is_some_and(|target| target.fused_multiply_add);
        let formats: &[Format] = if fuses { &[Format::Half] } else { &[Format::Half, Format::BFloat, Format::Float] };
        let cases = formats.iter().map(|&format| {
            let name = format!("air.fma.{}", format.suffix());
            (format, Case::call(&name, Type::Float(format), Type::Float(format), hard_fma_operands(format)))
        });
        run_as(&gpu, target.as_ref(), cases, |&format, case, outcome| {
            for (operands, got) in case.tuples.iter().zip(outcome.executed) {
                let want = match format {
                    Format::Half => software_fma::<Half>(operands),
                    Format::BFloat => software_fma::<BFloat>(operands),
                    _ => software_fma::<Single>(operands),
                };
                // A result that reaches the smallest normal number only by rounding may be flushed before it does.
                let may_flush = format.may_flush(format.decode(want) * (1.0 - f64::EPSILON));
                if !(may_flush && format.decode(want) != 0.0 && format.decode(got) == 0.0) {
                    assert_nearest(format, case, operands, got, format.decode(want));
                }
            }
        });
    }
}

#[test]
fn only_a_precise_fma_asks_for_the_extension() {
    let mut options = Options::default();
    options.target.fused_multiply_add = false;
    options.target.features.insert(Feature::Fma32);
    let disassemble = |flags: &str| {
        let kernel = Air::kernel("square").buffer(0, "data").globals("declare float @air.fma.f32(float, float, float)");
        let body = format!(
            "%x = load float, ptr addrspace(1) %data
             %y = call {flags} float @air.fma.f32(float %x, float %x, float %x)
             store float %y, ptr addrspace(1) %data
             ret void"
        );
        let library = Library::open(kernel.body(&body).assemble()).unwrap();
        library.function("square").unwrap().translate(&options).unwrap().disassemble().unwrap()
    };
    let precise = disassemble("");
    assert!(precise.contains("OpFmaKHR") && !precise.contains("OpFMul"), "{precise}");
    let fast = disassemble("fast");
    assert!(!fast.contains("OpFmaKHR") && fast.matches("OpFMul").count() == 1, "{fast}");
}

#[test]
fn division_keeps_its_bound() {
    let gpu = Gpu::new();
    let format = Format::Float;
    for target in targets(&gpu, &[Feature::Float64]) {
        let float = Type::Float(format);
        let case = Case::instruction("fdiv float $0, $1".into(), float, float, format.tuples(2, 50_000, 1));
        run_as(&gpu, target.as_ref(), [((), case)], |(), case, outcome| {
            for (x, got) in case.tuples.iter().zip(outcome.executed) {
                let exact = format.decode(x[0]) / format.decode(x[1]);
                let bound = if exact.abs() < 1e-30 { 2.5 } else { 0.500_001 };
                assert!(format.error(got, exact) <= bound, "{x:x?} gave {got:#x}");
            }
        });
    }
}

#[test]
fn extremes_ignore_a_nan_with_and_without_float_controls_2() {
    let functions: [(&str, usize, Reference); 3] = [
        ("fmin", 2, |x| x[0].min(x[1])),
        ("fmax", 2, |x| x[0].max(x[1])),
        ("saturate", 1, |x| 1_f64.min(x[0].max(0.0))),
    ];
    let gpu = Gpu::new();
    for target in targets(&gpu, &[Feature::Float16, Feature::FloatControls2]) {
        let mut cases = Vec::new();
        for format in [Format::Half, Format::Float] {
            for (name, arity, reference) in functions {
                let name = format!("air.{name}.{}", format.suffix());
                let float = Type::Float(format);
                cases.push(((format, reference), Case::call(&name, float, float, format.tuples(arity, 2000, 1))));
            }
        }
        run_as(&gpu, target.as_ref(), cases, |&(format, reference), case, outcome| {
            for (operands, got) in case.tuples.iter().zip(outcome.executed) {
                let numbers: Vec<f64> = operands.iter().map(|&bits| format.decode(bits)).collect();
                let want = reference(&numbers);
                // Which of two zeros is the smaller is left open.
                if want != 0.0 || format.decode(got) != 0.0 {
                    assert_nearest(format, case, operands, got, want);
                }
            }
        });
    }
}
