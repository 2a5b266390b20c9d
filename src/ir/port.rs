//! Ports: the inputs and outputs of a stage.

use super::{Body, Builder, Op, Signedness, Type, Value};
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PortId(pub u32);

impl PortId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How the world outside a shader reads 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumericType {
    Float,
    Signed,
    Unsigned,
    Bool,
}

impl NumericType {
    pub fn signedness(self) -> Signedness {
        match self {
            NumericType::Float | NumericType::Signed => Signedness::Signed,
            NumericType::Unsigned | NumericType::Bool => Signedness::Unsigned,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            NumericType::Float => Type::F32,
            NumericType::Signed | NumericType::Unsigned => Type::I32,
            NumericType::Bool => Type::Bool,
        }
    }
}

/// Vulkan's built-in variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    WorkgroupId,
    WorkgroupCount,
    LocalId,
    LocalIndex,
    SubgroupId,
    SubgroupInvocation,
    VertexIndex,
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    Position,
    PointSize,
    ClipDistance,
    Layer,
    ViewportIndex,
    FragCoord,
    PointCoord,
    FrontFacing,
    /// It turns true at a [`Op::Demote`].
    HelperInvocation,
    SampleId,
    SamplePosition,
    SampleMask,
    PrimitiveId,
    Barycentric,
    BarycentricNoPerspective,
    FragDepth,
    StencilReference,
    CullPrimitive,
    PointIndices,
    LineIndices,
    TriangleIndices,
    PatchVertices,
    TessLevelOuter,
    TessLevelInner,
    TessCoord,
    ViewIndex,
}

/// What a port is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IoBinding {
    Builtin(Builtin),
    /// `source` is 1 for the second colour of dual-source blending.
    Location {
        location: u32,
        source: u32,
    },
}

/// How a varying is interpolated, and what else SPIR-V says of a port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub flat: bool,
    pub no_perspective: bool,
    pub centroid: bool,
    pub per_sample: bool,
    pub per_primitive: bool,
    pub per_patch: bool,
    pub invariant: bool,
}

/// One input or output: a scalar or a vector of 32-bit components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub binding: IoBinding,
    pub is_output: bool,
    pub numeric_type: NumericType,
    pub components: u32,
    /// Where it starts in a location that it shares.
    pub first_component: u32,
    /// For the outputs of a mesh function: how many vertices or primitives have one. The input of a control stage has
    /// one for each vertex too, of which the first is read.
    pub copies: Option<u32>,
    pub qualifiers: Qualifiers,
}

impl Port {
    /// The input port of `builtin`, with the type that Vulkan gives it.
    pub fn builtin(builtin: Builtin) -> Self {
        use Builtin::*;
        let (numeric_type, components) = match builtin {
            WorkgroupId | WorkgroupCount | LocalId | TriangleIndices => (NumericType::Unsigned, 3),
            LineIndices => (NumericType::Unsigned, 2),
            Position | FragCoord | TessLevelOuter => (NumericType::Float, 4),
            Barycentric | BarycentricNoPerspective | TessCoord => (NumericType::Float, 3),
            PointCoord | SamplePosition | TessLevelInner => (NumericType::Float, 2),
            PointSize | ClipDistance | FragDepth => (NumericType::Float, 1),
            FrontFacing | HelperInvocation | CullPrimitive => (NumericType::Bool, 1),
            LocalIndex | SubgroupId | SubgroupInvocation | VertexIndex | InstanceIndex | BaseVertex | BaseInstance
            | Layer | ViewportIndex | SampleId | SampleMask | PrimitiveId | StencilReference | PointIndices
            | PatchVertices | ViewIndex => (NumericType::Unsigned, 1),
        };
        Self::input(IoBinding::Builtin(builtin), numeric_type, components)
    }

    pub fn input(binding: IoBinding, numeric_type: NumericType, components: u32) -> Self {
        Self {
            binding,
            is_output: false,
            numeric_type,
            components,
            first_component: 0,
            copies: None,
            qualifiers: Qualifiers::default(),
        }
    }
}

impl Index<PortId> for Body {
    type Output = Port;

    fn index(&self, id: PortId) -> &Port {
        &self.ports[id.index()]
    }
}

impl Builder {
    /// The id of `port`, which is added unless an equal one exists.
    pub fn port(&mut self, port: Port) -> PortId {
        if let Some(index) = self.ports.iter().position(|&known| known == port) {
            return PortId(index as u32);
        }
        let id = PortId(self.ports.len() as u32);
        self.ports.push(port);
        id
    }

    pub fn input(&mut self, port: Port, component: u8) -> Value {
        let id = self.port(port);
        self.append(Op::Input(id, component), port.numeric_type.ty(), &[])
    }

    pub fn builtin(&mut self, builtin: Builtin, component: u8) -> Value {
        self.input(Port::builtin(builtin), component)
    }
}
