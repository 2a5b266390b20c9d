//! The `simd_*` and `quad_*` functions, for every type, on the few 32-bit operations of [`Simd`].

use super::atomic::combination;
use super::{Argument, Call, Context, Scalar};
use crate::Stage;
use crate::error::Result;
use crate::ir::Signedness;
use crate::ir::{Binary, Builder, Op, QUAD, Simd, Type, Unary, Value, Values};
use crate::math::{Number, convert};
use smallvec::smallvec;

pub fn expand(b: &mut Builder, call: &Call, name: &str, context: &Context) -> Result<Option<Values>> {
    let simd_width = context.target.simd_width;
    let whole = Group { size: simd_width, simd_width, is_quad: false, is_full: false };
    let (group, name) = match (name.strip_prefix("simd_"), name.strip_prefix("quad_")) {
        (Some(name), _) => (whole, name),
        // Helpers fill the quads of a fragment function.
        (_, Some(name)) => {
            (Group { size: QUAD, is_quad: true, is_full: context.stage == Stage::Fragment, ..whole }, name)
        }
        _ if matches!(name, "is_uniform" | "get_simdgroup_size" | "get_thread_index_in_simdgroup") => (whole, name),
        _ => return Ok(None),
    };
    if let Some(answer) = group.query(b, call, name)? {
        let ty = call.results.first().map(|scalar| scalar.ty()).filter(|ty| ty.is_int() || *ty == Type::Bool);
        return Ok(Some(smallvec![b.resize_unsigned(answer, ty.ok_or_else(|| call.unknown())?)]));
    }
    if name.starts_with("shuffle") || name.starts_with("broadcast") {
        return group.shuffle(b, call, name).map(Some);
    }
    group.accumulate(b, call, name).map(Some)
}

/// A SIMD-group or a quad.
#[derive(Clone, Copy)]
struct Group {
    size: u32,
    simd_width: u32,
    is_quad: bool,
    is_full: bool,
}

/// Moves `x` as one or two 32-bit words.
fn as_words(b: &mut Builder, x: Value, scalar: Scalar, mut shuffle: impl FnMut(&mut Builder, Value) -> Value) -> Value {
    if scalar.ty() == Type::F32 {
        return shuffle(b, x);
    }
    let bits = b.bits_of(x, scalar);
    let moved = if b.ty(bits) == Type::I64 {
        let [low, high] = b.split_halves(bits).map(|word| shuffle(b, word));
        b.join(low, high)
    } else {
        let word = b.resize_unsigned(bits, Type::I32);
        let word = shuffle(b, word);
        b.resize_unsigned(word, b.ty(bits))
    };
    b.reinterpret(moved, scalar)
}

fn simd(b: &mut Builder, op: Simd, args: &[Value]) -> Value {
    b.append(Op::Simd(op), b.ty(args[0]), args)
}

impl Group {
    fn lane(self, b: &mut Builder) -> Value {
        let lane = b.lane();
        if self.is_quad { b.urem(lane, QUAD) } else { lane }
    }

    fn neighbour(self, b: &mut Builder, x: Value, flip: u32) -> Value {
        let keep = (self.simd_width - 1) as u8;
        if flip == 0 { x } else { simd(b, Simd::Permute { keep, flip: flip as u8, all_active: self.is_full }, &[x]) }
    }

    /// `x` from `lane` of the group.
    fn read(self, b: &mut Builder, x: Value, lane: Value) -> Value {
        let lane = b.urem(lane, self.size);
        if self.is_quad {
            let (own, all) = (self.lane(b), [0, 1, 2, 3].map(|flip| self.neighbour(b, x, flip)));
            let flip = b.xor(own, lane);
            return b.select_by_index(flip, &all);
        }
        match b.as_constant(lane) {
            Some(lane) => simd(b, Simd::Permute { keep: 0, flip: lane as u8, all_active: false }, &[x]),
            None => simd(b, Simd::Shuffle, &[x, lane]),
        }
    }

    /// `x` from `distance` lanes above, wrapping around within each run of `modulo` lanes.
    fn rotated(self, b: &mut Builder, x: Value, distance: Value, modulo: Value) -> Value {
        let last = b.sub(modulo, 1);
        let distance = b.and(distance, last);
        if !self.is_quad && b.as_constant(modulo) == Some(self.size.into()) {
            return simd(b, Simd::Rotate, &[x, distance]);
        }
        let (lane, high) = (self.lane(b), b.not(last));
        let (above, first) = (b.add(lane, distance), b.and(lane, high));
        let within = b.and(above, last);
        let source = b.or(first, within);
        self.read(b, x, source)
    }

    fn shuffle(self, b: &mut Builder, call: &Call, name: &str) -> Result<Values> {
        let Argument { scalar, values } =
            call.argument(0).ok().filter(|x| x.scalar != Scalar::Pointer).ok_or_else(|| call.unknown())?;
        let fills = name.starts_with("shuffle_and_fill_");
        let amount =
            if name == "broadcast_first" { self.first_active(b) } else { call.word(b, 1 + usize::from(fills))? };
        let modulo = if fills && call.args.len() > 3 { call.word(b, 3)? } else { b.u32(self.size) };
        let filling = call.argument(usize::from(fills))?;
        if filling.scalar != *scalar || filling.values.len() != values.len() {
            return Err(call.unknown());
        }
        let (lane, last) = (self.lane(b), b.sub(modulo, 1));
        let lane = b.and(lane, last);
        let (above, back) = (b.add(lane, amount), b.sub(modulo, amount));
        let (has_lane_above, has_lane_below) = (b.ult(above, modulo), b.ule(amount, lane));
        let each = |(&x, &fill): (&Value, &Value)| {
            let read = |b: &mut Builder, source| as_words(b, x, *scalar, |b, word| self.read(b, word, source));
            let rotate = |b: &mut Builder, x, distance| {
                as_words(b, x, *scalar, |b, word| self.rotated(b, word, distance, modulo))
            };
            Ok(match (name, b.as_constant(amount)) {
                ("shuffle" | "broadcast" | "broadcast_first", _) => read(b, amount),
                ("shuffle_xor", Some(flip)) => {
                    as_words(b, x, *scalar, |b, word| self.neighbour(b, word, flip as u32 % self.size))
                }
                ("shuffle_xor", None) => {
                    let source = b.xor(lane, amount);
                    read(b, source)
                }
                ("shuffle_rotate_down", _) => rotate(b, x, amount),
                ("shuffle_rotate_up", _) => rotate(b, x, back),
                ("shuffle_down" | "shuffle_up", _) => {
                    let (distance, exists) =
                        if name == "shuffle_up" { (back, has_lane_below) } else { (amount, has_lane_above) };
                    let moved = rotate(b, x, distance);
                    b.select(exists, moved, x)
                }
                // The distance is the same in all lanes, so each knows whether its reader wants data or filling.
                ("shuffle_and_fill_down" | "shuffle_and_fill_up", _) => {
                    let (distance, has_reader) =
                        if name.ends_with("up") { (back, has_lane_above) } else { (amount, has_lane_below) };
                    let offered = b.select(has_reader, x, fill);
                    rotate(b, offered, distance)
                }
                _ => return Err(call.unknown()),
            })
        };
        values.iter().zip(&filling.values).map(each).collect()
    }

    /// A quad's four values of `x`, by how their lanes differ from this one, with `absent` for the inactive.
    fn quad_values(self, b: &mut Builder, x: Value, absent: Value) -> [Value; 4] {
        let (one, scalar) =
            (b.u32(1), if b.ty(x).is_float() { Scalar::Float } else { Scalar::Int(b.ty(x).bits() as u8) });
        [0, 1, 2, 3].map(|flip| {
            let mark = if self.is_full { one } else { self.neighbour(b, one, flip) };
            let (is_active, value) = (b.ne(mark, 0), as_words(b, x, scalar, |b, word| self.neighbour(b, word, flip)));
            b.select(is_active, value, absent)
        })
    }

    /// The combination of the active lanes, or with `below_only` of those below this one.
    fn combined(self, b: &mut Builder, combine: Binary, x: Value, below_only: bool) -> Value {
        if !self.is_quad {
            return simd(b, if below_only { Simd::ExclusiveScan(combine) } else { Simd::Reduce(combine) }, &[x]);
        }
        let (identity, own) = (b.identity(combine, b.ty(x)), self.lane(b));
        let mut values = self.quad_values(b, x, identity);
        for (value, flip) in values.iter_mut().zip(0..).filter(|_| below_only) {
            let other = b.xor(own, flip);
            let is_below = b.ult(other, own);
            *value = b.select(is_below, *value, identity);
        }
        // In pairs, so that all four lanes round alike.
        let (near, far) = (b.binary(combine, values[0], values[1]), b.binary(combine, values[2], values[3]));
        b.binary(combine, near, far)
    }

    fn accumulate(self, b: &mut Builder, call: &Call, name: &str) -> Result<Values> {
        let (inclusive, exclusive) = (name.strip_prefix("prefix_inclusive_"), name.strip_prefix("prefix_exclusive_"));
        let (Argument { scalar, values }, signed) = (call.argument(0)?, call.is_signed());
        let wide = match *scalar {
            Scalar::Int(bits) => Scalar::Int(if bits > 32 { 64 } else { 32 }),
            Scalar::Half | Scalar::BFloat | Scalar::Float => Scalar::Float,
            _ => return Err(call.unknown()),
        };
        let combine = match inclusive.or(exclusive).unwrap_or(name) {
            "product" => {
                if wide == Scalar::Float {
                    Binary::FMul
                } else {
                    Binary::Mul
                }
            }
            name => combination(name, wide.ty(), signed).ok_or_else(|| call.unknown())?,
        };
        let each = |&x: &Value| {
            let x = convert(
                b,
                x,
                Number::new(*scalar, Signedness::from_signed(signed)),
                Number::new(wide, Signedness::from_signed(signed)),
            );
            let others = self.combined(b, combine, x, inclusive.or(exclusive).is_some());
            let result = if inclusive.is_some() { b.binary(combine, others, x) } else { others };
            convert(
                b,
                result,
                Number::new(wide, Signedness::from_signed(signed)),
                Number::new(*scalar, Signedness::from_signed(signed)),
            )
        };
        Ok(values.iter().map(each).collect())
    }

    fn ballot(self, b: &mut Builder, condition: Value) -> Value {
        if !self.is_quad {
            return b.append(Op::Simd(Simd::Ballot), Type::I32, &[condition]);
        }
        let (bit, lane) = (b.resize_unsigned(condition, Type::I32), self.lane(b));
        let placed = b.shl(bit, lane);
        self.combined(b, Binary::Or, placed, false)
    }

    fn active_lanes(self, b: &mut Builder) -> Value {
        let yes = b.bool(true);
        self.ballot(b, yes)
    }

    fn first_active(self, b: &mut Builder) -> Value {
        let active = self.active_lanes(b);
        b.unary(Unary::FindLsb, active)
    }

    fn all(self, b: &mut Builder, condition: Value) -> Value {
        let fails = b.not(condition);
        let failures = self.ballot(b, fails);
        b.eq(failures, 0)
    }

    /// The functions that give one truth or one integer about the group.
    fn query(self, b: &mut Builder, call: &Call, name: &str) -> Result<Option<Value>> {
        let every_lane = u32::MAX >> (32 - self.size);
        Ok(Some(match name {
            "get_simdgroup_size" => b.u32(self.size),
            "get_thread_index_in_simdgroup" => self.lane(b),
            "active_threads_mask" => self.active_lanes(b),
            "ballot" => self.ballot(b, call.typed(0, Type::Bool)?),
            "all" => self.all(b, call.typed(0, Type::Bool)?),
            "any" => {
                let votes = self.ballot(b, call.typed(0, Type::Bool)?);
                b.ne(votes, 0)
            }
            "vote_all" | "vote_any" => {
                let votes = call.word(b, 0)?;
                let votes = b.and(votes, every_lane);
                if name == "vote_all" { b.eq(votes, every_lane) } else { b.ne(votes, 0) }
            }
            "is_first" => {
                let (first, own) = (self.first_active(b), self.lane(b));
                b.eq(first, own)
            }
            "is_uniform" => {
                let (Argument { scalar, values }, first) = (call.argument(0)?, self.first_active(b));
                let agrees = values.iter().fold(b.bool(true), |so_far, &x| {
                    let (bits, as_int) = (b.bits_of(x, *scalar), Scalar::Int(scalar.bits() as u8));
                    let leading = as_words(b, bits, as_int, |b, word| self.read(b, word, first));
                    let is_same = b.eq(bits, leading);
                    b.and(so_far, is_same)
                });
                self.all(b, agrees)
            }
            _ => return Ok(None),
        }))
    }
}
