//! Each family against its definition, on seeded random operands.

use super::conversions::{self, Number};
use super::device::SloppyDevice;
use super::formats::Format;
use super::integers::Integer;
use super::{Fma, constants, execute, fold, fold_vectors, functions, input, integers, scalar_of};
use crate::ir::{Builder, Scalar};
use crate::math::divide;

#[test]
fn precise_functions_meet_their_bounds_on_the_worst_device() {
    for function in functions::FUNCTIONS {
        for format in Format::ALL {
            let scalar = scalar_of(format);
            let operands = function.operands(format, 1000);
            for fma in Fma::BOTH {
                let results = execute(function.name, &vec![scalar; function.arity], scalar, &operands, fma);
                function.check(format, &operands, results);
            }
        }
    }
}

#[test]
fn precise_functions_fold_except_at_negative_logarithms_and_roots_and_at_poles() {
    for function in functions::FUNCTIONS {
        for format in Format::ALL {
            let scalar = scalar_of(format);
            let stays = |operands: &[u64]| match function.name {
                "air.log" | "air.log2" | "air.log10" | "air.sqrt" | "air.rsqrt" => format.decode(operands[0]) < 0.0,
                "air.log1p" => format.decode(operands[0]) < -1.0,
                "air.pow" => format.decode(operands[0]) == 0.0 && format.decode(operands[1]) < 0.0,
                _ => false,
            };
            let (unfolded, operands): (Vec<_>, Vec<_>) =
                function.operands(format, 100).into_iter().partition(|x| stays(x));
            let fold = |operands: &Vec<u64>| fold(function.name, scalar, operands, scalar);
            assert!(unfolded.iter().all(|operands| fold(operands).is_none()), "{}", function.name);
            let folded = |x| fold(x).unwrap_or_else(|| panic!("{} of {x:x?} did not fold", function.name));
            function.check(format, &operands, operands.iter().map(folded));
        }
    }
}

#[test]
fn integer_functions_fold_and_run_at_every_width() {
    for function in integers::FUNCTIONS {
        for ty in Integer::all() {
            let name = function.name(ty);
            let scalar = Scalar::Int(ty.width as u8);
            let tuples = ty.tuples(function.arity, 300);
            let executed = execute(&name, &vec![scalar; function.arity], scalar, &tuples, Fma::Fused);
            for (operands, executed) in tuples.iter().zip(executed) {
                let want = function.expected(ty, operands);
                assert_eq!(
                    (executed, fold(&name, scalar, operands, scalar)),
                    (want, Some(want)),
                    "{name}{operands:x?}"
                );
            }
        }
    }
}

#[test]
fn overflow_is_reported_beside_the_wrapped_result() {
    type Exact = fn(i128, i128) -> i128;
    let operations: [(&str, Exact); 3] = [("add", |x, y| x + y), ("sub", |x, y| x - y), ("mul", i128::wrapping_mul)];
    for ty in Integer::all() {
        let scalar = Scalar::Int(ty.width as u8);
        for ((operation, exact), x) in operations.iter().cycle().zip(ty.tuples(2, 900)) {
            let name = format!("llvm.{}{operation}.with.overflow.i{}", ty.letter(), ty.width);
            let got = fold_vectors(&name, &[(scalar, &x[..1]), (scalar, &x[1..])], &[scalar, Scalar::Int(1)]);
            let exact = exact(ty.decode(x[0]), ty.decode(x[1]));
            assert_eq!(got, Some(vec![ty.encode(exact), (ty.saturate(exact) != exact).into()]), "{name}{x:x?}");
        }
    }
}

#[test]
fn bit_fields_of_every_size_are_extracted_and_inserted() {
    for ty in Integer::all() {
        let scalar = Scalar::Int(ty.width as u8);
        let position = Scalar::Int(32);
        let fields = (0..=ty.width).flat_map(|offset| (0..=ty.width - offset).map(move |count| (offset, count)));
        for ((offset, count), x) in fields.zip(ty.tuples(2, 3000)) {
            let mask = ((1_u128 << count) - 1) << offset;
            let place = [offset.into(), count.into()];
            let field = ((u128::from(x[0]) & mask) >> offset) as u64;
            let extended = if count == 0 { 0 } else { ty.encode(Integer { width: count, ..ty }.decode(field)) };
            let inserted = (u128::from(x[0]) & !mask | u128::from(x[1]) << offset & mask) as u64;
            let base = (scalar, &x[..1]);
            let bits = (scalar, &x[1..]);
            let offset = (position, &place[..1]);
            let count = (position, &place[1..]);
            let name = format!("air.extract_bits.{}", ty.letter());
            let got = fold_vectors(&name, &[base, offset, count], &[scalar]);
            assert_eq!(got, Some(vec![extended]), "{ty:?} {place:?}");
            let got = fold_vectors("air.insert_bits", &[base, bits, offset, count], &[scalar]);
            assert_eq!(got, Some(vec![inserted]), "{ty:?} {place:?}");
        }
    }
}

fn scalar_of_number(number: Number) -> Scalar {
    match number {
        Number::Float(format) => scalar_of(format),
        Number::Integer(ty) => Scalar::Int(ty.width as u8),
    }
}

#[test]
fn conversions_round_once_and_saturate() {
    for conversion in conversions::all() {
        let from = scalar_of_number(conversion.from);
        let to = scalar_of_number(conversion.to);
        let name = conversion.name();
        let operands = conversion.operands(300);
        conversion.check(&operands, execute(&name, &[from], to, &operands, Fma::Fused));
        conversion.check(&operands, operands.iter().map(|x| fold(&name, from, x, to).expect(&name)));
    }
}

#[test]
fn exponents_are_split_off_and_put_back_exactly() {
    let int = Scalar::Int(32);
    for format in Format::ALL {
        let scalar = scalar_of(format);
        let mut rng = fastrand::Rng::with_seed(1);
        for x in format.tuples(1, 2000, 1) {
            let number = format.decode(x[0]);
            let n = rng.i32(..) >> rng.u32(18..30);
            let (fraction, exponent) = libm::frexp(number);
            let split = fold_vectors("llvm.frexp", &[(scalar, &x)], &[scalar, int]).unwrap();
            assert_eq!((format.error(split[0], fraction), split[1] as i32), (0.0, exponent), "frexp({number:e})");
            assert_eq!(fold("air.ilogb", scalar, &x, int).unwrap() as i32, libm::ilogb(number), "ilogb({number:e})");
            let scaled = fold_vectors("air.ldexp", &[(scalar, &x), (int, &[n as u64])], &[scalar]).unwrap();
            assert!(format.error(scaled[0], libm::ldexp(number, n)) <= 0.5, "ldexp({number:e}, {n})");
        }
    }
}

#[test]
fn nextafter_steps_as_in_c() {
    for x in Format::Float.tuples(2, 500, 1) {
        let want = libm::nextafterf(f32::from_bits(x[0] as u32), f32::from_bits(x[1] as u32));
        let got = f32::from_bits(fold("air.nextafter.f32", Scalar::Float, &x, Scalar::Float).unwrap() as u32);
        assert!(got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan(), "{x:x?} gave {got:e}");
    }
}

#[test]
fn every_set_of_classes_holds_just_its_members() {
    // One `half` of each class, in the order of their bits in the mask.
    let members = [0x7c01, 0xfe00, 0xfc00, 0x8400, 0x83ff, 0x8000, 0, 1, 0x7bff, 0x7c00];
    for classes in 0..1024 {
        let args = [(Scalar::Half, &members[..]), (Scalar::Int(32), &[classes])];
        let want = (0..10).map(|class| classes >> class & 1).collect();
        assert_eq!(fold_vectors("llvm.is.fpclass.v10f16", &args, &[Scalar::Int(1); 10]), Some(want));
    }
}

#[test]
fn fma_rounds_once_whether_or_not_the_driver_fuses() {
    for format in [Format::Half, Format::BFloat, Format::Float] {
        let scalar = scalar_of(format);
        let tuples = format.tuples(3, 2000, 1);
        for fma in Fma::BOTH {
            for (x, got) in tuples.iter().zip(execute("air.fma", &[scalar; 3], scalar, &tuples, fma)) {
                let exact = format.decode(x[0]).mul_add(format.decode(x[1]), format.decode(x[2]));
                assert!(format.error(got, exact) <= 0.5, "{format:?} {x:x?} gave {got:x}");
            }
        }
    }
}

#[test]
fn powi_gives_the_same_unrolled_and_in_a_loop() {
    let types = [Scalar::Float, Scalar::Int(32)];
    for n in -20..20 {
        let operands = vec![Format::Float.encode(-1.5), u64::from(n as u32)];
        let folded = fold_vectors("llvm.powi", &[(types[0], &operands[..1]), (types[1], &operands[1..])], &types[..1]);
        let looped = execute("llvm.powi.f32.i32", &types, types[0], &[operands], Fma::Fused)[0];
        // Up to this power every product is exact.
        let bound = if (0..15).contains(&n) { 0.0 } else { 4.0 };
        for got in [folded.unwrap()[0], looped] {
            assert!(Format::Float.error(got, (-1.5_f64).powi(n)) <= bound, "{n}");
        }
    }
}

#[test]
fn normalized_integers_unpack_to_the_nearest_float_and_pack_back() {
    for ty in Integer::all().filter(|ty| ty.width <= 16) {
        let word = Scalar::Int(ty.width as u8);
        let layout = format!("{}norm1x{}.f32", ty.letter(), ty.width);
        let one = ty.saturate(1 << 20);
        let codes = (0..1 << ty.width).map(|code| vec![code]).collect::<Vec<_>>();
        let floats = execute(&format!("air.unpack.{layout}"), &[word], Scalar::Float, &codes, Fma::Unfused);
        let tuples: Vec<Vec<u64>> = floats.iter().map(|&bits| vec![bits]).collect();
        let packed = execute(&format!("air.pack.{layout}"), &[Scalar::Float], word, &tuples, Fma::Unfused);
        for ((code, float), packed) in (0..).zip(floats).zip(packed) {
            let number = ty.decode(code).max(-one);
            assert_eq!((float, ty.decode(packed)), (Format::Float.encode(number as f64 / one as f64), number));
        }
    }
}

#[test]
fn srgb_bytes_survive_a_round_trip() {
    for byte in 0..256 {
        let linear =
            fold_vectors("air.unpack.unorm4x8.srgb", &[(Scalar::Int(32), &[byte * 0x0101_0101])], &[Scalar::Float; 4]);
        let linear = linear.unwrap();
        let unit = byte as f64 / 255.0;
        let want = if unit <= 0.04045 { unit / 12.92 } else { ((unit + 0.055) / 1.055).powf(2.4) };
        assert!(Format::Float.error(linear[0], want) < 16.0 && Format::Float.error(linear[3], unit) <= 0.5, "{byte}");
        let packed = fold_vectors("air.pack.unorm4x8.srgb", &[(Scalar::Float, &linear)], &[Scalar::Int(32)]);
        assert_eq!(packed, Some(vec![byte * 0x0101_0101]));
    }
}

#[test]
fn division_is_rounded_correctly_whether_or_not_the_driver_fuses() {
    for (format, fuses) in [(Format::Half, true), (Format::Half, false), (Format::Float, true), (Format::Float, false)]
    {
        let mut b = Builder::default();
        b.fuses = fuses;
        let x = input(&mut b, scalar_of(format));
        let y = input(&mut b, scalar_of(format));
        let quotient = divide(&mut b, x, y);
        let mut device = SloppyDevice::new(&b);
        let folded = |x: &[u64]| {
            let mut b = Builder::default();
            b.fuses = fuses;
            let operands = constants(&mut b, scalar_of(format), x).values;
            let quotient = divide(&mut b, operands[0], operands[1]);
            b.as_constant(quotient).unwrap()
        };
        for x in format.tuples(2, 20_000, 1) {
            let divisor = format.decode(x[1]);
            // The worst device leaves division by zero and by infinity undefined.
            let got = if divisor.is_normal() { device.compute(&x, quotient) } else { folded(&x) };
            let exact = format.decode(x[0]) / divisor;
            let bound = if exact.abs() < 1e-30 { 2.5 } else { 0.500_001 };
            assert!(format.error(got, exact) <= bound, "{format:?} {x:x?} gave {got:x}");
        }
    }
}
