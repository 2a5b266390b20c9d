//! The numbers that applications rely on: bindings and reserved specialization constants.

/// The name of the Vulkan layer.
pub const LAYER_NAME: &str = "VK_LAYER_AIRLIFT_metal_air";

/// How many `[[buffer(n)]]` a stage has. Buffer n is at binding n.
pub const BUFFER_COUNT: u32 = 31;
/// How many `[[texture(n)]]` a stage has.
pub const TEXTURE_COUNT: u32 = 128;
/// How many `[[sampler(n)]]` a stage has.
pub const SAMPLER_COUNT: u32 = 16;
/// How many `constexpr` samplers a function may use.
pub const CONSTEXPR_SAMPLER_COUNT: u32 = 16;
/// How many `[[color(n)]]` a fragment function has.
pub const COLOR_COUNT: u32 = 8;

/// The binding of the address table: 31 `u64`, one for each buffer.
pub const ADDRESS_TABLE_BINDING: u32 = 31;
/// The binding of `[[texture(0)]]`.
pub const FIRST_TEXTURE_BINDING: u32 = 32;
/// The binding of `[[sampler(0)]]`.
pub const FIRST_SAMPLER_BINDING: u32 = 160;
/// The binding of a function's first `constexpr sampler`.
pub const FIRST_CONSTEXPR_SAMPLER_BINDING: u32 = 176;
/// The binding of `[[color(0)]]` as a fragment input.
pub const FIRST_INPUT_ATTACHMENT_BINDING: u32 = 192;
/// The binding of the first [`ResourceArray`](crate::layout::ResourceArray). The others follow.
pub const FIRST_ARRAY_BINDING: u32 = 200;
/// The binding of the first [`ImplicitBuffer`](crate::layout::ImplicitBuffer). The others follow, but for the geometry
/// table.
pub const FIRST_IMPLICIT_BUFFER_BINDING: u32 = 206;
/// The binding of the geometry table, which ray tracing finds per-primitive data and intersection functions through.
pub const GEOMETRY_TABLE_BINDING: u32 = 216;
/// What stands for the grid of `dispatchThreads` in a [`PLACE`] constant. The grid has no binding of its own.
pub const GRID_BINDING: u32 = 255;

/// Threads per threadgroup in x. The next two ids give y and z.
pub const THREADGROUP_SIZE: u32 = 0x10000;
/// Non-zero for `dispatchThreads`: the grid in threads is in the push constants.
pub const EXACT_GRID: u32 = 0x10003;
/// Bit n set: `[[buffer(n)]]` is passed through the address table.
pub const BY_ADDRESS: u32 = 0x10004;
/// The number of the stage's [`Convention`](crate::layout::Convention).
pub const CONVENTION: u32 = 0x10005;
/// Bit n set: the sampler that is bound to `[[sampler(n)]]` takes pixel coordinates.
pub const PIXEL_SAMPLERS: u32 = 0x10006;
/// Metal's `payloadMemoryLength` in bytes, for an object function and its mesh function alike.
pub const PAYLOAD_LENGTH: u32 = 0x10007;
/// The samples in a pixel of a fragment function's targets.
pub const SAMPLE_COUNT: u32 = 0x10008;
/// Bit n set: `[[attribute(n)]]` has a `SINT` format, which is converted if the attribute is a float.
pub const SIGNED_ATTRIBUTES: u32 = 0x10009;
/// The same for `UINT` formats.
pub const UNSIGNED_ATTRIBUTES: u32 = 0x1000A;
/// `indexType` of a kernel's stage input descriptor, as an `MTLIndexType`.
pub const STAGE_IN_INDEX_TYPE: u32 = 0x1000B;
/// `indexBufferIndex` of that descriptor.
pub const STAGE_IN_INDEX_BUFFER: u32 = 0x1000C;
/// Non-zero: a stage-in region is bound. Otherwise the region is the grid.
pub const STAGE_IN_REGION: u32 = 0x1000D;
/// The `viewMask` of the pass, each of whose views is one vertex amplification.
pub const VIEW_MASK: u32 = 0x1000E;
/// Plus n: the number of descriptors in the array whose default binding is [`FIRST_ARRAY_BINDING`] + n.
pub const ARRAY_LENGTH: u32 = 0x10020;
/// `tessellationPartitionMode`, as an `MTLTessellationPartitionMode`.
pub const PARTITION_MODE: u32 = 0x10028;
/// `tessellationOutputWindingOrder`, as an `MTLWinding`.
pub const TESSELLATION_WINDING: u32 = 0x10029;
/// `maxTessellationFactor`, which is 16 by default.
pub const MAX_TESSELLATION_FACTOR: u32 = 0x1002A;
/// `tessellationFactorStepFunction`, as an `MTLTessellationFactorStepFunction`.
pub const FACTOR_STEP_FUNCTION: u32 = 0x1002B;
/// Non-zero for `tessellationFactorScaleEnabled`.
pub const FACTOR_SCALE_ENABLED: u32 = 0x1002C;
/// `tessellationControlPointIndexType`, as an `MTLTessellationControlPointIndexType`.
pub const CONTROL_POINT_INDEX_TYPE: u32 = 0x1002D;
/// Non-zero if the draws have a `patchIndexBuffer`.
pub const PATCH_INDICES: u32 = 0x1002E;
/// `numberOfPatchControlPoints`, for a function that does not declare it.
pub const CONTROL_POINT_COUNT: u32 = 0x1002F;
/// Metal's `maxCallStackDepth`, for linked functions that may call themselves.
pub const MAX_CALL_STACK_DEPTH: u32 = 0x10010;
/// Plus n: the length in bytes of `[[threadgroup(n)]]`.
pub const THREADGROUP_MEMORY_LENGTH: u32 = 0x10100;
/// Plus n: the buffer that `[[buffer(n)]]` is the same as, or [`NIL`].
pub const SAME_AS: u32 = 0x10200;
/// Plus n: [`NIL`] if `[[texture(n)]]` is nil.
pub const NIL_TEXTURE: u32 = 0x10300;
/// Plus n: the bits in a component of the integer texture `[[texture(n)]]`, to which writes saturate. They are 8, 16 or
/// 32, or 10 for RGB10A2.
pub const COMPONENT_BITS: u32 = 0x10400;
/// Plus n: the same for the integer output `[[color(n)]]`.
pub const COLOR_COMPONENT_BITS: u32 = 0x10480;
/// Plus n: the `MTLVertexFormat` of `[[attribute(n)]]` in a post-tessellation function or a kernel.
pub const ATTRIBUTE_FORMAT: u32 = 0x10800;
/// Plus n: its `offset` in bytes.
pub const ATTRIBUTE_OFFSET: u32 = 0x10820;
/// Plus n: its `bufferIndex`.
pub const ATTRIBUTE_BUFFER: u32 = 0x10840;
/// Plus n: the `stride` in bytes of the attributes in `[[buffer(n)]]`.
pub const LAYOUT_STRIDE: u32 = 0x10860;
/// Plus n: their `stepFunction`, as an `MTLStepFunction`.
pub const LAYOUT_STEP_FUNCTION: u32 = 0x10880;
/// Plus n: their `stepRate`.
pub const LAYOUT_STEP_RATE: u32 = 0x108A0;
/// The value of a [`SAME_AS`] constant for a nil buffer, and of a [`NIL_TEXTURE`] constant.
pub const NIL: u32 = u32::MAX;
/// Plus an argument's default binding: its [`Place`](crate::layout::Place), as `set << 24 | element << 16 | binding`.
pub const PLACE: u32 = 0x11000;
/// The set that stands for the push constants in a [`PLACE`] constant, whose binding is then an offset in bytes.
pub const PUSH_CONSTANT_SET: u32 = 255;

/// The bytes of push constants, from offset 0, that hold the grid of `dispatchThreads`.
pub const GRID_PUSH_CONSTANT_SIZE: u32 = 12;
/// The bytes of push constants, from offset 0, that are Airlift's while the grid has its default place.
pub const RESERVED_PUSH_CONSTANT_SIZE: u32 = 16;

/// Where a function table has its 31 buffer addresses, in bytes. Its size is a `u32` at its start.
pub const TABLE_BUFFERS_OFFSET: u32 = 8;
/// Where it has its entries. Each is a `u32`: the position of a function in
/// [`Options::linked_functions`](crate::Options::linked_functions), from 1, or 0 for none.
pub const TABLE_FUNCTIONS_OFFSET: u32 = 256;
/// Where the geometry table has its records, in bytes. Their number is a `u32` at its start.
pub const GEOMETRY_RECORDS_OFFSET: u32 = 8;
/// The bytes in each: the `u64` address of the per-primitive data, and as a `u32` each its stride, the geometry's
/// `intersectionFunctionTableOffset`, the instance's, and zero.
pub const GEOMETRY_RECORD_SIZE: u32 = 24;
