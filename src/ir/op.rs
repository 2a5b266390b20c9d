//! Operations. Each has the meaning of its SPIR-V counterpart, and no more: Metal's semantics are built from these.

use super::{ImageOp, ObjectId, PortId, RayAction, Tile, Variable, Vector};

// Every pass matches on this. A tag of its own is one load, where a tag hidden in a field has to be decoded.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The value's bits, zero-extended. As a pointer, 0 is null.
    Const(u64),
    /// LLVM's poison. It spreads through folding, and is emitted as zero.
    Poison,
    Unary(Unary),
    /// Two operands of the result's type.
    Binary(Binary),
    Compare(Compare),
    /// To the result's type.
    Cast(Cast),
    /// `(condition, if true, if false)`
    Select,
    /// `(a, b, c)`: `a * b + c` with one rounding, on targets that can.
    Fma,
    /// `(low, high)`: two integers as one of twice their width.
    Join,
    Get(Variable),
    Set(Variable),
    /// `(members..)`: a `Tuple` of them.
    MakeTuple,
    /// One result of a `Tuple`.
    Extract(u8),
    /// An `I32` that stays a specialization constant in SPIR-V, with its default.
    SpecConstant {
        id: u32,
        default: u32,
    },

    // Memory through pointers. `passes::resolve_pointers` replaces these.
    /// A pointer to the start of an object.
    Address(ObjectId),
    /// `(pointer, index)`: moves by `stride` bytes for each unit of the signed index.
    Offset {
        stride: u64,
    },
    /// `(pointer)`: the same pointer, known to be of this address space.
    InSpace(u32),
    /// `(pointer)`: it lies at a multiple of `align` bytes.
    Load {
        align: u32,
    },
    /// `(pointer, value)`
    Store {
        align: u32,
    },
    /// `(pointer, operands..)`: gives the old value.
    Atomic(Atomic),
    /// What this private object held is never read again. `passes::share_arrays` removes it.
    BeginLifetime(ObjectId),

    // Memory as arrays of the accessed type. The first operand is an `I32` index, or an `I64` device address.
    LoadElement(Memory),
    /// `(index, value)`
    StoreElement(Memory),
    /// `(index, operands..)`
    AtomicElement(Memory, Atomic),
    /// `(index)`: one texture or sampler of an object.
    Handle(ObjectId),
    /// Only the last passes make these.
    Vector(Vector),
    /// On the cooperative matrices of the device.
    Tile(Tile),

    /// One component of a stage input.
    Input(PortId, u8),
    /// One component of a varying of floats, at a place of the fragment's choosing.
    Interpolate(PortId, u8, Site),
    /// `(components..)`, and in a mesh function then the number of the vertex or primitive.
    Output(PortId),
    /// One of Metal's thread built-ins along an axis. `passes::lower_threads` replaces it.
    Thread(Thread, u8),
    /// Threads that have returned or lie outside the grid take part again from here on.
    Reactivate,
    Barrier(BarrierScope, MemoryKinds),
    /// Among the lanes of Metal's SIMD-group. `passes::lower_simd` or `emulate_simd` replaces it.
    Simd(Simd),
    /// Among the invocations of the device's subgroup.
    Subgroup(Subgroup),
    Image(ImageOp),
    /// Whether a sparse texel was resident. The emitter refuses it, so it may only be ignored.
    Residency,
    /// Acts on the ray query that is this object.
    RayQuery(ObjectId, RayAction),
    /// Along x (0) or y (1).
    Derivative(u8),
    /// Discards the fragment, and goes on as a helper.
    Demote,
    BeginInterlock,
    EndInterlock,
    /// `(vertices, primitives)`
    SetMeshCounts,
    /// `(x, y, z)`: ends an object function.
    LaunchMeshes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Object(ObjectId),
    DeviceAddress,
    /// At a device address, and nothing writes it while the shader runs.
    ConstantAddress,
}

impl Memory {
    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(object) => Some(object),
            Self::DeviceAddress | Self::ConstantAddress => None,
        }
    }

    /// Whether a position in it is a device address, and not an index.
    pub fn is_by_address(self) -> bool {
        self.object().is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Store,
    Exchange,
    /// `(.., new, expected)`
    CompareExchange,
    Combine(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Thread {
    PositionInGrid,
    PositionInThreadgroup,
    ThreadgroupPosition,
    GridOrigin,
    ThreadsPerGrid,
    ThreadgroupsPerGrid,
    /// Smaller at the edge of an uneven grid.
    ThreadsPerThreadgroup,
    DispatchedThreadsPerThreadgroup,
    IndexInThreadgroup,
}

/// Where in a pixel a varying is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Centroid,
    /// `(sample)`
    Sample,
    /// `(x, y)`: from the pixel's centre.
    Offset,
}

/// Who waits at a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BarrierScope {
    /// Nobody: it only orders memory accesses, for the whole device.
    Fence,
    /// Nobody: it only orders memory accesses, for the subgroup.
    SubgroupFence,
    Simd,
    Threadgroup,
}

/// Metal's `mem_flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryKinds(pub u8);

impl MemoryKinds {
    pub const NONE: Self = Self(0);
    pub const DEVICE: Self = Self(1);
    pub const THREADGROUP: Self = Self(2);
    pub const TEXTURE: Self = Self(4);

    pub fn has(self, kind: Self) -> bool {
        self.0 & kind.0 != 0
    }
}

/// The lanes in a quad.
pub const QUAD: u32 = 4;

/// Values that are moved between lanes are `I32` or `F32`, and read as zero from an inactive lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Simd {
    Lane,
    /// The SIMD-group's index in its threadgroup.
    Group,
    /// `(value, lane)`
    Shuffle,
    /// `(value, distance)`: from the lane that many above, wrapping around.
    Rotate,
    /// `(value, amount)`: the amount is less than the number of lanes. Undefined where it leads to no lane.
    ShuffleRelative(Relation),
    /// `(value)`: from lane `own & keep ^ flip`. With `all_active`, that lane is known to take part.
    Permute {
        keep: u8,
        flip: u8,
        all_active: bool,
    },
    Reduce(Binary),
    ExclusiveScan(Binary),
    /// `(condition)`: an `I32` with a bit for each lane.
    Ballot,
    /// `(left, left, right, addend)`: one `F32` of a product of [matrices](super::matrix), from both of the lane's
    /// elements of the left one, and the element in the result's place of each other. All lanes take part.
    /// `passes::lower_matrices` replaces it.
    MatrixElement,
}

/// Which lane a relative shuffle reads from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `own ^ amount`
    Xor,
    /// `own + amount`
    Down,
    /// `own - amount`
    Up,
}

impl Relation {
    /// What gives the source from the own lane and the amount.
    pub fn operator(self) -> Binary {
        match self {
            Self::Xor => Binary::Xor,
            Self::Down => Binary::Add,
            Self::Up => Binary::Sub,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subgroup {
    /// `(value, invocation)`
    Shuffle,
    /// `(value, amount)`
    ShuffleRelative(Relation),
    /// `(value)`: from the invocation whose number differs in these two low bits. Helpers take part.
    QuadSwap(u8),
    Reduce(Binary),
    /// Within each run of this many invocations, a power of two.
    ClusteredReduce(Binary, u8),
    ExclusiveScan(Binary),
    /// `(condition)`: a `Tuple` of four `I32`.
    Ballot,
    Any,
}

impl Subgroup {
    /// The members of a ballot, which have a bit for each of up to 128 invocations.
    pub const BALLOT_WORDS: usize = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// The operand itself, hidden from folding.
    Opaque,
    FNeg,
    FAbs,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    // The device's approximations: `F32` only, and undefined outside their domains.
    Sqrt,
    InverseSqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
    // `I32` only. The searches give -1 for zero.
    BitCount,
    BitReverse,
    FindLsb,
    FindMsb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    // These three take `Bool` too.
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    UMin,
    UMax,
    SMin,
    SMax,
    /// The upper half of the unsigned product. `I32` only.
    UMulHigh,
    FAdd,
    FSub,
    FMul,
    /// Vulkan allows 2.5 units in the last place of error.
    FDiv,
    // If one operand is NaN, these give the other, unless they have fast-math flags.
    FMin,
    FMax,
}

/// Greater-than is less-than with its operands swapped, and the other unordered tests are negations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    // These two take `Bool` too. The integer tests take pointers.
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    FEq,
    /// True if either operand is NaN.
    FNe,
    FLt,
    FLe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    /// Between integers: truncates, or extends with zeros.
    Unsigned,
    /// To a wider integer, extending the sign.
    Signed,
    /// The upper half of an integer.
    High,
    /// Between floats, to nearest even.
    Float,
    // Toward zero. Undefined for NaN and out of range.
    FloatToUnsigned,
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,
    /// The same bits as another type of the same size, pointers included.
    Bits,
}

/// What an operation depends on and what it changes. That decides whether it may be removed, folded or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Behaviour {
    /// It exists everywhere, without being computed.
    Constant,
    /// It computes a number from numbers.
    Arithmetic,
    /// It may go if nothing reads its result or its variable.
    Removable,
    /// It matters even if nothing reads its result.
    Effect,
}

impl Op {
    /// This match has no default, so that a new operation does not compile until its behaviour is stated.
    #[inline(always)]
    fn behaviour(self) -> Behaviour {
        match self {
            Op::Const(_) | Op::Poison | Op::Address(_) | Op::SpecConstant { .. } => Behaviour::Constant,
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Cast(_) | Op::Select | Op::Fma | Op::Join => {
                Behaviour::Arithmetic
            }
            Op::Image(_) | Op::Tile(_) | Op::Vector(_) | Op::RayQuery(..) => {
                if self.is_action_with_effect() {
                    Behaviour::Effect
                } else {
                    Behaviour::Removable
                }
            }
            Op::Get(_)
            | Op::Set(_)
            | Op::MakeTuple
            | Op::Extract(_)
            | Op::Offset { .. }
            | Op::InSpace(_)
            | Op::Load { .. }
            | Op::LoadElement(_)
            | Op::Handle(_)
            | Op::Input(..)
            | Op::Interpolate(..)
            | Op::Thread(..)
            | Op::Simd(_)
            | Op::Subgroup(_)
            | Op::Residency
            | Op::Derivative(_) => Behaviour::Removable,
            Op::Store { .. }
            | Op::Atomic(_)
            | Op::BeginLifetime(_)
            | Op::StoreElement(_)
            | Op::AtomicElement(..)
            | Op::Output(_)
            | Op::Reactivate
            | Op::Barrier(..)
            | Op::Demote
            | Op::BeginInterlock
            | Op::EndInterlock
            | Op::SetMeshCounts
            | Op::LaunchMeshes => Behaviour::Effect,
        }
    }

    /// Decides for the operations whose behaviour lies in their action. With those apart, the others take one test of a
    /// bit, where a table of jumps would often be mispredicted.
    #[inline(never)]
    fn is_action_with_effect(self) -> bool {
        match self {
            Op::Image(op) => op.action.writes(),
            Op::Tile(op) => op.has_effect(),
            Op::Vector(op) => op.has_effect(),
            Op::RayQuery(_, action) => action.has_effect(),
            _ => false,
        }
    }

    /// Whether the value exists everywhere, without being computed.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.behaviour() == Behaviour::Constant
    }

    /// Whether the result follows from the operands alone.
    #[inline]
    pub fn is_arithmetic(self) -> bool {
        self.behaviour() == Behaviour::Arithmetic
    }

    /// Whether it matters even if nothing reads its result or its variable.
    #[inline]
    pub fn has_effect(self) -> bool {
        self.behaviour() == Behaviour::Effect
    }

    /// The memory whose elements it reads or writes, once pointers are resolved.
    #[inline]
    pub fn memory(self) -> Option<Memory> {
        match self {
            Op::LoadElement(memory) | Op::StoreElement(memory) | Op::AtomicElement(memory, _) => Some(memory),
            Op::Vector(Vector::Load(memory, _) | Vector::Store(memory, _)) => Some(memory),
            Op::Tile(op) => op.memory(),
            _ => None,
        }
    }

    /// The object whose elements it reads or writes, once pointers are resolved.
    pub fn object(self) -> Option<ObjectId> {
        self.memory()?.object()
    }

    /// Whether it is a `simdgroup_barrier` that orders any memory.
    pub fn is_simd_barrier(self) -> bool {
        matches!(self, Op::Barrier(BarrierScope::Simd, kinds) if kinds != MemoryKinds::NONE)
    }
}
