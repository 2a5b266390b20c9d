//! The operands and the result that each operation must have.

use super::Phase;
use crate::ir::Type::{Bool, F32, I32, I64, Pointer, Tuple, Void};
use crate::ir::{
    Atomic, Binary, Body, Cast, Compare, Dimension, ImageAction, ImageOp, Inst, Level, Memory, ObjectKind, Op, Port,
    RayAction, Simd, Site, Subgroup, Tile, Type, Unary, Value, Vector,
};
use smallvec::SmallVec;
use std::iter::repeat_n;

type Types = SmallVec<[Type; 8]>;

const AXES: u8 = 3;
const TEXEL_COMPONENTS: usize = 4;

pub fn is_well_typed(body: &Body, inst: &Inst, phase: Phase) -> bool {
    let ty = inst.ty;
    let types: Types = inst.args.iter().map(|&arg| body[arg].ty).collect();
    let args = types.as_slice();
    match inst.op {
        Op::Const(_) | Op::Poison => args.is_empty() && ty.is_scalar(),
        Op::SpecConstant { .. } => args.is_empty() && ty == I32,
        Op::Address(_) => args.is_empty() && ty == Pointer,

        Op::Unary(op) => args == [ty] && unary_takes(op, ty),
        Op::Binary(op) => args == [ty, ty] && binary_takes(op, ty),
        Op::Compare(op) => ty == Bool && matches!(*args, [x, y] if x == y && compare_takes(op, x)),
        Op::Cast(op) => matches!(*args, [from] if cast_takes(op, from, ty)),
        Op::Select => args == [Bool, ty, ty] && ty.is_scalar(),
        Op::Fma => args == [ty, ty, ty] && ty.is_float(),
        Op::Join => ty.is_int() && ty != Type::I8 && args == [Type::int(ty.bits() / 2); 2],

        Op::Get(variable) => args.is_empty() && ty == body.variables[variable.index()].ty && ty.is_scalar(),
        Op::Set(variable) => args == [body.variables[variable.index()].ty] && ty == Void,
        Op::MakeTuple => ty == Tuple && args.iter().all(|member| member.is_scalar()),
        Op::Extract(index) => args == [Tuple] && members(body, inst.args[0]).get(usize::from(index)) == Some(&ty),

        Op::Offset { .. } => ty == Pointer && matches!(*args, [Pointer, index] if index.is_int()),
        Op::InSpace(_) => ty == Pointer && args == [Pointer],
        Op::Load { align } => align.is_power_of_two() && args == [Pointer] && is_storable(ty),
        Op::Store { align } => align.is_power_of_two() && ty == Void && matches!(*args, [Pointer, x] if is_storable(x)),
        Op::Atomic(op) => matches!(args, [Pointer, operands @ ..] if atomic_takes(op, operands, ty)),

        Op::LoadElement(memory) => args == [index_type(memory)] && is_storable(ty),
        Op::StoreElement(memory) => {
            ty == Void && matches!(*args, [index, x] if index == index_type(memory) && is_storable(x))
        }
        Op::AtomicElement(memory, op) => {
            matches!(args, [index, operands @ ..] if *index == index_type(memory) && atomic_takes(op, operands, ty))
        }
        Op::Handle(_) => args == [I32] && ty == I32,
        Op::Vector(op) => vector_takes(op, args, ty),
        Op::Tile(op) => tile_takes(op, args, ty),
        Op::Image(op) => image_takes(op, args, ty, phase),

        Op::Input(port, component) => {
            let port = &body[port];
            args.is_empty() && ty == port.numeric_type.ty() && u32::from(component) < port.components
        }
        Op::Interpolate(port, component, site) => {
            let operands: &[Type] = match site {
                Site::Centroid => &[],
                Site::Sample => &[I32],
                Site::Offset => &[F32, F32],
            };
            args == operands && ty == F32 && u32::from(component) < body[port].components
        }
        Op::Output(port) => ty == Void && *args == *output_operands(&body[port]),
        Op::Thread(_, axis) => args.is_empty() && ty == I32 && axis < AXES,
        Op::Simd(op) => simd_takes(op, args, ty),
        Op::Subgroup(op) => subgroup_takes(op, args, ty),
        Op::Residency => args.is_empty() && ty.is_int(),
        Op::RayQuery(_, action) => ray_query_takes(action, args, ty),
        Op::Derivative(axis) => args == [F32] && ty == F32 && axis < 2,
        Op::SetMeshCounts => args == [I32, I32] && ty == Void,
        Op::LaunchMeshes => args == [I32, I32, I32] && ty == Void,
        Op::BeginLifetime(_)
        | Op::Reactivate
        | Op::Barrier(..)
        | Op::Demote
        | Op::BeginInterlock
        | Op::EndInterlock => args.is_empty() && ty == Void,
    }
}

/// Whether the object or the port that `inst` names, if any, is of a kind that it can work on.
pub fn names_right_resource(body: &Body, inst: &Inst) -> bool {
    match inst.op {
        Op::Input(port, _) | Op::Interpolate(port, ..) => !body[port].is_output,
        Op::Output(port) => body[port].is_output,
        Op::Handle(object) => body[object].kind.is_handle(),
        op if op.memory() == Some(Memory::ConstantAddress) => !op.has_effect(),
        Op::Image(op) => has_right_handles(body, op, &inst.args),
        Op::RayQuery(query, _) => matches!(body[query].kind, ObjectKind::RayQuery),
        op => body.accessed(op).is_none_or(|kind| !kind.is_handle()),
    }
}

fn has_right_handles(body: &Body, op: ImageOp, args: &[Value]) -> bool {
    let is_unresolved = args.first().is_none_or(|&texture| body[texture].ty == Pointer);
    if is_unresolved {
        return true;
    }
    let kind_of = |position: usize| match body[*args.get(position)?].op {
        Op::Handle(object) => Some(&body[object].kind),
        _ => None,
    };
    let has_texture = matches!(kind_of(0), Some(ObjectKind::Texture { ty, .. }) if op.suits(*ty));
    let has_sampler = matches!(kind_of(1), Some(ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_)));
    has_texture && has_sampler == op.action.takes_sampler()
}

fn tile_takes(op: Tile, args: &[Type], ty: Type) -> bool {
    let position = op.memory().map_or(Pointer, index_type);
    match op {
        Tile::CanLoad(_) => args == [Pointer] && ty == Bool,
        Tile::Load { .. } => args == [position, I32] && ty == Tuple,
        Tile::Clear(_) => args.is_empty() && ty == Void,
        Tile::MultiplyAdd(_) => args == [Tuple, Tuple] && ty == Void,
        Tile::Store { .. } => args == [position, I32] && ty == Void,
    }
}

fn is_storable(ty: Type) -> bool {
    ty.is_scalar() && ty != Bool
}

fn index_type(memory: Memory) -> Type {
    match memory {
        Memory::Object(_) => I32,
        Memory::DeviceAddress | Memory::ConstantAddress => I64,
    }
}

/// The types of the members of `tuple`. There are none if its operation gives no tuple.
fn members(body: &Body, tuple: Value) -> Types {
    let inst = &body[tuple];
    match inst.op {
        Op::MakeTuple => inst.args.iter().map(|&member| body[member].ty).collect(),
        Op::Image(op) => op.result_types(Tuple).into_iter().collect(),
        Op::Vector(op) => Types::from_elem(op.ty().component, op.ty().length.into()),
        Op::Subgroup(Subgroup::Ballot) => Types::from_elem(I32, Subgroup::BALLOT_WORDS),
        _ => Types::new(),
    }
}

fn vector_takes(op: Vector, args: &[Type], ty: Type) -> bool {
    let are_vectors = |args: &[Type], count: usize| {
        args.len() == count * usize::from(op.ty().length) && args.iter().all(|&arg| arg == op.ty().component)
    };
    match op {
        Vector::Load(memory, _) => ty == Tuple && args == [index_type(memory)],
        Vector::Store(memory, _) => {
            ty == Void && args.first() == Some(&index_type(memory)) && are_vectors(&args[1..], 1)
        }
        Vector::Binary(op) => ty == Tuple && binary_takes(op, Type::F16) && are_vectors(args, 2),
        Vector::Fma => ty == Tuple && are_vectors(args, 3),
    }
}

fn output_operands(port: &Port) -> Types {
    let mut types = Types::from_elem(port.numeric_type.ty(), port.components as usize);
    if port.copies.is_some() {
        types.push(I32);
    }
    types
}

fn unary_takes(op: Unary, ty: Type) -> bool {
    use Unary::*;
    match op {
        Opaque => ty.is_scalar(),
        FNeg | FAbs | Floor | Ceil | Trunc | RoundEven => ty.is_float(),
        Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos => ty == F32,
        BitCount | BitReverse | FindLsb | FindMsb => ty == I32,
    }
}

fn binary_takes(op: Binary, ty: Type) -> bool {
    use Binary::*;
    match op {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | UMin | UMax | SMin | SMax => ty.is_int(),
        And | Or | Xor => ty.is_int() || ty == Bool,
        UMulHigh => ty == I32,
        FAdd | FSub | FMul | FDiv | FMin | FMax => ty.is_float(),
    }
}

fn compare_takes(op: Compare, ty: Type) -> bool {
    use Compare::*;
    match op {
        Eq | Ne => ty.is_int() || ty == Bool || ty == Pointer,
        ULt | ULe | SLt | SLe => ty.is_int() || ty == Pointer,
        FEq | FNe | FLt | FLe => ty.is_float(),
    }
}

fn cast_takes(op: Cast, from: Type, to: Type) -> bool {
    if from == to {
        return false;
    }
    let are_integers = from.is_int() && to.is_int();
    match op {
        Cast::Unsigned => are_integers,
        Cast::Signed => are_integers && from.bits() < to.bits(),
        Cast::High => are_integers && from.bits() == 2 * to.bits(),
        Cast::Float => from.is_float() && to.is_float(),
        Cast::FloatToUnsigned | Cast::FloatToSigned => from.is_float() && to.is_int(),
        Cast::UnsignedToFloat | Cast::SignedToFloat => from.is_int() && to.is_float(),
        Cast::Bits => from.is_scalar() && from.bits() == to.bits(),
    }
}

/// `operands` are those after the position in memory.
fn atomic_takes(op: Atomic, operands: &[Type], ty: Type) -> bool {
    match op {
        Atomic::Load => operands.is_empty() && is_storable(ty),
        Atomic::Store => ty == Void && matches!(*operands, [x] if is_storable(x)),
        Atomic::Exchange => operands == [ty] && is_storable(ty),
        Atomic::CompareExchange => operands == [ty, ty] && ty.is_int(),
        Atomic::Combine(combine) => operands == [ty] && binary_takes(combine, ty),
    }
}

fn simd_takes(op: Simd, args: &[Type], ty: Type) -> bool {
    let is_word = ty == I32 || ty == F32;
    match op {
        Simd::Lane | Simd::Group => args.is_empty() && ty == I32,
        Simd::Shuffle | Simd::Rotate | Simd::ShuffleRelative(_) => args == [ty, I32] && is_word,
        Simd::Permute { .. } => args == [ty] && is_word,
        Simd::Reduce(combine) | Simd::ExclusiveScan(combine) => args == [ty] && binary_takes(combine, ty),
        Simd::Ballot => args == [Bool] && ty == I32,
        Simd::MatrixElement => args == [F32; 4] && ty == F32,
    }
}

fn subgroup_takes(op: Subgroup, args: &[Type], ty: Type) -> bool {
    match op {
        Subgroup::Shuffle => args == [ty, I32] && ty.is_scalar(),
        Subgroup::ShuffleRelative(_) => args == [ty, I32] && (ty == I32 || ty == F32),
        Subgroup::ClusteredReduce(combine, size) => {
            args == [ty] && (ty == I32 || ty == F32) && binary_takes(combine, ty) && size.is_power_of_two()
        }
        Subgroup::QuadSwap(flip) => args == [ty] && ty.is_scalar() && (1..=3).contains(&flip),
        Subgroup::Reduce(combine) | Subgroup::ExclusiveScan(combine) => args == [ty] && binary_takes(combine, ty),
        Subgroup::Ballot => args == [Bool] && ty == Tuple,
        Subgroup::Any => args == [Bool] && ty == Bool,
    }
}

fn ray_query_takes(action: RayAction, args: &[Type], ty: Type) -> bool {
    const RAY: [Type; 10] = [I32, I32, F32, F32, F32, F32, F32, F32, F32, F32];
    match action {
        RayAction::Initialize(Memory::Object(_)) => args == RAY && ty == Void,
        RayAction::Initialize(_) => args.strip_suffix(&[I32, I32]) == Some(&RAY) && ty == Void,
        RayAction::Proceed => args.is_empty() && ty == Bool,
        RayAction::Confirm => args.is_empty() && ty == Void,
        RayAction::Generate => args == [F32] && ty == Void,
        RayAction::Get(_, property, component) => {
            args.is_empty() && ty == property.ty() && component < property.components()
        }
    }
}

fn image_takes(op: ImageOp, args: &[Type], ty: Type, phase: Phase) -> bool {
    let handle = if phase < Phase::PointersResolved { Pointer } else { I32 };
    let handle_count = if op.action.takes_sampler() { 2 } else { 1 };
    let Some((handles, operands)) = args.split_at_checked(handle_count) else {
        return false;
    };
    handles.iter().all(|&given| given == handle) && image_operands_fit(op, operands, ty)
}

/// `operands` are those after the texture and the sampler.
fn image_operands_fit(op: ImageOp, operands: &[Type], ty: Type) -> bool {
    let shape = op.shape;
    let axes = shape.axes();
    let sampled_position = repeat_n(F32, axes + usize::from(shape.arrayed));
    let texel_position = repeat_n(I32, axes + usize::from(shape.arrayed && shape.dimension != Dimension::Cube));
    let mut wanted = Types::new();
    let result = match op.action {
        ImageAction::Sample { compare, level, offset, clamp } => {
            wanted.extend(sampled_position);
            if compare {
                wanted.push(F32);
            }
            match level {
                Level::Implicit => {}
                Level::Bias | Level::Explicit => wanted.push(F32),
                Level::Gradients => wanted.extend(repeat_n(F32, 2 * axes)),
            }
            if offset {
                wanted.extend(repeat_n(I32, axes));
            }
            if clamp {
                wanted.push(F32);
            }
            if compare { F32 } else { Tuple }
        }
        ImageAction::Gather { compare, offset } => {
            wanted.extend(sampled_position);
            wanted.push(if compare { F32 } else { I32 });
            if offset {
                wanted.extend(repeat_n(I32, axes));
            }
            Tuple
        }
        ImageAction::ChosenLevel => {
            wanted.extend(repeat_n(F32, axes));
            Tuple
        }
        ImageAction::Read => {
            wanted.extend(texel_position);
            wanted.push(I32);
            Tuple
        }
        ImageAction::Write => {
            wanted.extend(texel_position);
            wanted.extend(repeat_n(op.texel.unwrap_or(Void), TEXEL_COMPONENTS));
            Void
        }
        ImageAction::Update(atomic) => {
            wanted.extend(texel_position);
            return operands.strip_prefix(&*wanted).is_some_and(|values| ty == I32 && atomic_takes(atomic, values, ty));
        }
        ImageAction::Size => {
            wanted.push(I32);
            Tuple
        }
        ImageAction::LevelCount | ImageAction::SampleCount => I32,
        ImageAction::IsStorage | ImageAction::IsBound => Bool,
    };
    *operands == *wanted && ty == result
}
