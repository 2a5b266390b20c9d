//! Each operation on each integer type, against Rust's.

use super::{INTEGERS, Poorer, edgy_integer};
use crate::kernel::{kernel, seeds};
use airlift::Feature;
use airlift_test_support::Gpu;
use fastrand::Rng;
use half::{bf16, f16};

const THREADS: usize = 4096;
/// The 64-bit numbers that a thread starts with.
const OPERANDS: usize = 4;

/// `%x`, `%y` and `%divisor` are integers of `bits` bits. `%real` is rounded to the float type under test.
#[derive(Clone, Copy, Debug)]
struct Operands {
    bits: u32,
    x: u64,
    y: u64,
    divisor: u64,
    real: f64,
}

impl Operands {
    fn random(rng: &mut Rng, bits: u32) -> Self {
        let [x, y, divisor] = [(); 3].map(|()| truncated(edgy_integer(rng), bits));
        let overflows = x == 1 << (bits - 1) && signed(divisor, bits) == -1;
        let divisor = if divisor == 0 || overflows { 3 } else { divisor };
        let real = edgy_integer(rng) as i64 as f64 * [1.0, 2.0, 0.375][rng.usize(..3)];
        Self { bits, x, y, divisor, real }
    }

    fn signed(self, integer: u64) -> i64 {
        signed(integer, self.bits)
    }

    fn count(self) -> u64 {
        self.y % u64::from(self.bits)
    }

    /// `real` cut to an integer that has `bits` bits.
    fn saturated(self, real: f64, sign: char) -> u64 {
        let (least, end) =
            if sign == 's' { (-1 << (self.bits - 1), 1 << (self.bits - 1)) } else { (0, 1 << self.bits) };
        (real as i128).clamp(least, end - 1) as u64
    }
}

fn truncated(integer: u64, bits: u32) -> u64 {
    integer & u64::MAX >> (64 - bits)
}

fn signed(integer: u64, bits: u32) -> i64 {
    (integer << (64 - bits)) as i64 >> (64 - bits)
}

/// `integer` rounded to so many significant bits, with ties to even.
fn rounded(integer: i128, digits: u32) -> f64 {
    let magnitude = integer.unsigned_abs();
    let unit = 1 << (u128::BITS - magnitude.leading_zeros()).saturating_sub(digits);
    let rounds_up = 2 * (magnitude % unit) + magnitude / unit % 2 > unit;
    ((magnitude / unit + u128::from(rounds_up)) * unit) as f64 * integer.signum() as f64
}

/// LLVM text that computes `%r`, an integer of `bits` bits. `iN` is the operands' type.
struct Case {
    text: String,
    bits: u32,
    expected: Box<dyn Fn(Operands) -> u64>,
}

#[derive(Default)]
struct Cases {
    cases: Vec<Case>,
    declarations: String,
}

impl Cases {
    fn add(&mut self, bits: u32, text: &str, expected: impl Fn(Operands) -> u64 + 'static) {
        self.cases.push(Case { text: text.into(), bits, expected: Box::new(expected) });
    }

    fn add_arithmetic(&mut self, bits: u32) {
        self.add(bits, "%r = add iN %x, %y", |it| it.x.wrapping_add(it.y));
        self.add(bits, "%r = sub iN %x, %y", |it| it.x.wrapping_sub(it.y));
        self.add(bits, "%r = mul iN %x, %y", |it| it.x.wrapping_mul(it.y));
        self.add(bits, "%r = mul iN %x, 16", |it| it.x.wrapping_mul(16));
        self.add(bits, "%r = and iN %x, %y", |it| it.x & it.y);
        self.add(bits, "%r = or iN %x, %y", |it| it.x | it.y);
        self.add(bits, "%r = xor iN %x, %y", |it| it.x ^ it.y);
        self.add(bits, "%r = udiv iN %x, %divisor", |it| it.x / it.divisor);
        self.add(bits, "%r = urem iN %x, %divisor", |it| it.x % it.divisor);
        self.add(bits, "%r = sdiv iN %x, %divisor", |it| (it.signed(it.x) / it.signed(it.divisor)) as u64);
        self.add(bits, "%r = srem iN %x, %divisor", |it| (it.signed(it.x) % it.signed(it.divisor)) as u64);
        self.add(bits, "%r = udiv iN %x, 10", |it| it.x / 10);
        self.add(bits, "%r = sdiv iN %x, -8", |it| (it.signed(it.x) / -8) as u64);
        self.add(bits, "%r = srem iN %x, 8", |it| (it.signed(it.x) % 8) as u64);
        self.add(bits, "%r = shl iN %x, %count", |it| it.x << it.count());
        self.add(bits, "%r = lshr iN %x, %count", |it| it.x >> it.count());
        self.add(bits, "%r = ashr iN %x, %count", |it| (it.signed(it.x) >> it.count()) as u64);
        for count in [1, bits / 2, bits - 1] {
            self.add(bits, &format!("%r = shl iN %x, {count}"), move |it| it.x << count);
            self.add(bits, &format!("%r = lshr iN %x, {count}"), move |it| it.x >> count);
            self.add(bits, &format!("%r = ashr iN %x, {count}"), move |it| (it.signed(it.x) >> count) as u64);
        }
    }

    fn add_comparisons(&mut self, bits: u32) {
        self.add(1, "%r = icmp eq iN %x, %y", |it| (it.x == it.y).into());
        self.add(1, "%r = icmp ne iN %x, %y", |it| (it.x != it.y).into());
        self.add(1, "%r = icmp ult iN %x, %y", |it| (it.x < it.y).into());
        self.add(1, "%r = icmp uge iN %x, %y", |it| (it.x >= it.y).into());
        self.add(1, "%r = icmp slt iN %x, %y", |it| (it.signed(it.x) < it.signed(it.y)).into());
        self.add(1, "%r = icmp sge iN %x, %y", |it| (it.signed(it.x) >= it.signed(it.y)).into());
        self.add(bits, "%r = call iN @llvm.umin.iN(iN %x, iN %y)", |it| it.x.min(it.y));
        self.add(bits, "%r = call iN @llvm.umax.iN(iN %x, iN %y)", |it| it.x.max(it.y));
        self.add(bits, "%r = call iN @llvm.smin.iN(iN %x, iN %y)", |it| it.signed(it.x).min(it.signed(it.y)) as u64);
        self.add(bits, "%r = call iN @llvm.smax.iN(iN %x, iN %y)", |it| it.signed(it.x).max(it.signed(it.y)) as u64);
    }

    fn add_integer_casts(&mut self, bits: u32) {
        for other in [8, 16, 32, 64] {
            if other < bits {
                self.add(other, &format!("%r = trunc iN %x to i{other}"), |it| it.x);
                let parts = format!("<{} x i{other}>", bits / other);
                let text = format!(
                    "%r.parts = bitcast iN %x to {parts}
                     %r.moved = shufflevector {parts} %r.parts, {parts} poison, <{} x i32> zeroinitializer
                     %r.second = extractelement {parts} %r.parts, i32 1
                     %r.swapped = insertelement {parts} %r.moved, i{other} %r.second, i32 0
                     %r = bitcast {parts} %r.swapped to iN",
                    bits / other
                );
                self.add(bits, &text, move |it| {
                    let copies: u64 = (1..bits / other).map(|part| truncated(it.x, other) << (part * other)).sum();
                    copies | truncated(it.x >> other, other)
                });
            } else if other > bits {
                self.add(other, &format!("%r = zext iN %x to i{other}"), |it| it.x);
                self.add(other, &format!("%r = sext iN %x to i{other}"), |it| it.signed(it.x) as u64);
            }
        }
    }

    fn add_conversions(&mut self, bits: u32, float: Float) {
        let Float { name, suffix, .. } = float;
        for sign in ['u', 's'] {
            let to_float = format!("{name} @air.convert.f.{suffix}.{sign}.iN");
            let to_integer = format!("iN @air.convert.{sign}.iN.f.{suffix}");
            self.declarations += &format!("declare {to_float}(iN)\n declare {to_integer}({name})\n");
            let text = format!("%r.real = call {to_float}(iN %x)\n %r = bitcast {name} %r.real to i{}", float.bits);
            self.add(float.bits, &text, move |it| {
                let integer = if sign == 's' { it.signed(it.x).into() } else { it.x.into() };
                (float.encode)(rounded(integer, float.digits))
            });
            let text = format!("%r = call {to_integer}({name} %real.{suffix})");
            self.add(bits, &text, move |it| it.saturated((float.round)(it.real), sign));
        }
    }
}

#[derive(Clone, Copy)]
struct Float {
    name: &'static str,
    suffix: &'static str,
    bits: u32,
    digits: u32,
    encode: fn(f64) -> u64,
    round: fn(f64) -> f64,
}

const FLOATS: [Float; 3] = [
    Float {
        name: "float",
        suffix: "f32",
        bits: 32,
        digits: 24,
        encode: |x| (x as f32).to_bits().into(),
        round: |x| (x as f32).into(),
    },
    Float {
        name: "half",
        suffix: "f16",
        bits: 16,
        digits: 11,
        encode: |x| f16::from_f64(x).to_bits().into(),
        round: |x| f16::from_f64(x).into(),
    },
    Float {
        name: "bfloat",
        suffix: "bf16",
        bits: 16,
        digits: 8,
        encode: |x| bf16::from_f64(x).to_bits().into(),
        round: |x| bf16::from_f64(x).into(),
    },
];
const DOUBLE: Float = Float { name: "double", suffix: "f64", bits: 64, digits: 53, encode: f64::to_bits, round: |x| x };

/// Runs `cases` on random operands. A thread's record holds its operands and then its results.
fn check(device: &Poorer, bits: u32, cases: &Cases, float: Float, seed: u64) {
    let record = OPERANDS + cases.cases.len();
    let slot = |name: &str, index: usize| {
        format!("%{name} = getelementptr [{record} x i64], ptr addrspace(1) %data, i32 %id, i32 {index}\n")
    };
    let mut body = String::new();
    let real = format!("real.{}", float.suffix);
    for (index, (name, ty)) in [("x", "iN"), ("y", "iN"), ("divisor", "iN"), (&real, float.name)].iter().enumerate() {
        body += &slot(&format!("from{index}"), index);
        body += &format!("%{name} = load {ty}, ptr addrspace(1) %from{index}\n");
    }
    body += &format!("%count = urem iN %y, {bits}\n");
    for (index, case) in cases.cases.iter().enumerate() {
        body += &case.text.replace("%r.", &format!("%r{index}.")).replace("%r =", &format!("%r{index} ="));
        // Going through 64 bits shows any stray bit above the result's own.
        let widen = if case.bits == 64 { "bitcast" } else { "zext" };
        body += &format!("\n%wide{index} = {widen} i{} %r{index} to i64\n", case.bits);
        body += &slot(&format!("to{index}"), OPERANDS + index);
        body += &format!("store i64 %wide{index}, ptr addrspace(1) %to{index}\n");
    }
    let with_type = |text: &str| text.replace("iN", &format!("i{bits}"));
    let air = kernel().globals(&with_type(&cases.declarations)).body(&with_type(&body)).body("ret void");

    let mut rng = Rng::with_seed(seed);
    let operands: Vec<Operands> = (0..THREADS).map(|_| Operands::random(&mut rng, bits)).collect();
    let mut data = vec![u64::MAX; THREADS * record];
    for (it, record) in operands.iter().zip(data.chunks_mut(record)) {
        record[..OPERANDS].copy_from_slice(&[it.x, it.y, it.divisor, (float.encode)(it.real)]);
    }
    for (&it, record) in operands.iter().zip(device.run(&air, &data, THREADS).chunks(record)) {
        for (case, &found) in cases.cases.iter().zip(&record[OPERANDS..]) {
            let expected = truncated((case.expected)(it), case.bits);
            assert_eq!(found, expected, "{} on {it:x?} with {:?}", case.text, device.features);
        }
    }
}

#[test]
fn integer_operations_agree_with_rust() {
    let gpu = Gpu::new();
    for bits in [8, 16, 64] {
        let mut cases = Cases::default();
        cases.add_arithmetic(bits);
        cases.add_comparisons(bits);
        cases.add_integer_casts(bits);
        for device in Poorer::all(&gpu, &INTEGERS) {
            for seed in seeds(1) {
                check(&device, bits, &cases, FLOATS[0], seed);
            }
        }
    }
}

#[test]
fn conversions_round_once_and_saturate() {
    let gpu = Gpu::new();
    for (bits, own) in [8, 16, 64].into_iter().zip(INTEGERS) {
        for device in [Poorer::new(&gpu, &[own]), Poorer::new(&gpu, &INTEGERS)] {
            let double = device.features.contains(Feature::Float64).then_some(DOUBLE);
            for float in FLOATS.into_iter().chain(double) {
                let mut cases = Cases::default();
                cases.add_conversions(bits, float);
                for seed in seeds(1) {
                    check(&device, bits, &cases, float, seed);
                }
            }
        }
    }
}
