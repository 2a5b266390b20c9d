//! Constructors of the instructions in a function's body. Each appends one, and returns its result if it has one.

use super::{GLSL, Id, Ids, Label, TypeId, Writer, words};
use rspirv::spirv::{
    CooperativeMatrixOperands, GlslStd450Op, GroupOperation, ImageOperands, LoopControl, MemoryAccess, MemorySemantics,
    Op, Scope, SelectionControl, StorageClass, Word,
};
use smallvec::SmallVec;

/// The optional operands of a load or a store.
#[derive(Clone, Copy)]
pub struct MemoryOperands {
    pub flags: MemoryAccess,
    pub alignment: Option<u32>,
    /// To which it makes its value available, or from which visible.
    pub scope: Option<Id>,
}

impl Default for MemoryOperands {
    fn default() -> Self {
        Self { flags: MemoryAccess::empty(), alignment: None, scope: None }
    }
}

impl MemoryOperands {
    fn words_after(mut self, required: &[Id]) -> SmallVec<[Word; 8]> {
        let mut all: SmallVec<_> = words(required).collect();
        self.flags.set(MemoryAccess::ALIGNED, self.alignment.is_some());
        if !self.flags.is_empty() {
            all.push(self.flags.bits());
            all.extend(self.alignment);
            all.extend(self.scope.map(Id::word));
        }
        all
    }
}

/// The optional operands of an image instruction.
#[derive(Default)]
pub struct ImageOperandList {
    flags: Word,
    operands: Ids,
}

impl ImageOperandList {
    /// Operands must be added in the order of their flags.
    pub fn add(&mut self, flag: ImageOperands, operands: &[Id]) {
        debug_assert!(flag.bits() > self.flags);
        self.flags |= flag.bits();
        self.operands.extend_from_slice(operands);
    }

    fn words_after(&self, required: &[Id]) -> SmallVec<[Word; 16]> {
        let mut all: SmallVec<_> = words(required).collect();
        if self.flags != 0 {
            all.push(self.flags);
            all.extend(words(&self.operands));
        }
        all
    }
}

impl Writer {
    #[inline(always)]
    fn with_result<L>(&mut self, op: Op, ty: TypeId, operands: L) -> Id
    where
        L: IntoIterator<Item = Word, IntoIter: ExactSizeIterator>,
    {
        let id = self.new_id();
        self.code.push_list(op, &[ty.word(), id.word()], operands);
        id
    }

    // Instructions whose operands are all values.

    #[inline(always)]
    pub fn compute(&mut self, op: Op, ty: TypeId, operands: &[Id]) -> Id {
        self.with_result(op, ty, words(operands))
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: Op, operands: &[Id]) {
        self.code.push_list(op, &[], words(operands));
    }

    pub fn ext_inst(&mut self, op: GlslStd450Op, ty: TypeId, operands: &[Id]) -> Id {
        let id = self.new_id();
        self.code.push_list(Op::ExtInst, &[ty.word(), id.word(), GLSL.word(), op as Word], words(operands));
        id
    }

    /// `value`, of type `from`, as type `to`. Nothing is written if they are the same.
    pub fn bitcast(&mut self, value: Id, from: TypeId, to: TypeId) -> Id {
        if from == to { value } else { self.compute(Op::Bitcast, to, &[value]) }
    }

    // Composites.

    pub fn composite_extract(&mut self, ty: TypeId, composite: Id, index: u32) -> Id {
        self.with_result(Op::CompositeExtract, ty, [composite.word(), index])
    }

    pub fn composite_construct(&mut self, ty: TypeId, parts: &[Id]) -> Id {
        self.compute(Op::CompositeConstruct, ty, parts)
    }

    /// A vector of `parts`, or the one part itself.
    pub fn vector(&mut self, element: TypeId, parts: &[Id]) -> Id {
        if let &[only] = parts {
            return only;
        }
        let ty = self.vector_type(element, parts.len());
        self.composite_construct(ty, parts)
    }

    // Memory.

    /// A pointer to the `pointee` that `indices` lead to within `variable`.
    pub fn access_chain(&mut self, class: StorageClass, pointee: TypeId, variable: Id, indices: &[Id]) -> Id {
        let ty = self.pointer_type(class, pointee);
        let id = self.new_id();
        self.code.push_list(Op::AccessChain, &[ty.word(), id.word(), variable.word()], words(indices));
        id
    }

    pub fn load(&mut self, ty: TypeId, pointer: Id) -> Id {
        self.with_result(Op::Load, ty, [pointer.word()])
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.code.push(Op::Store, &[pointer.word(), value.word()]);
    }

    pub fn load_with(&mut self, ty: TypeId, pointer: Id, optional: MemoryOperands) -> Id {
        self.with_result(Op::Load, ty, optional.words_after(&[pointer]))
    }

    pub fn store_with(&mut self, pointer: Id, value: Id, optional: MemoryOperands) {
        self.code.push(Op::Store, &optional.words_after(&[pointer, value]));
    }

    // Cooperative matrices.

    /// `required` is the pointer, the layout and the stride.
    pub fn load_matrix(&mut self, ty: TypeId, required: [Id; 3], optional: MemoryOperands) -> Id {
        self.with_result(Op::CooperativeMatrixLoadKHR, ty, optional.words_after(&required))
    }

    /// `required` is the pointer, the matrix, the layout and the stride.
    pub fn store_matrix(&mut self, required: [Id; 4], optional: MemoryOperands) {
        self.code.push(Op::CooperativeMatrixStoreKHR, &optional.words_after(&required));
    }

    /// `a * b + c`
    pub fn multiply_add_matrices(&mut self, ty: TypeId, [a, b, c]: [Id; 3], signs: CooperativeMatrixOperands) -> Id {
        self.with_result(Op::CooperativeMatrixMulAddKHR, ty, [a.word(), b.word(), c.word(), signs.bits()])
    }

    // Images.

    pub fn image_instruction(&mut self, op: Op, ty: TypeId, required: &[Id], optional: &ImageOperandList) -> Id {
        self.with_result(op, ty, optional.words_after(required))
    }

    /// `required` is the image, the position and the texel.
    pub fn image_write(&mut self, required: [Id; 3], optional: &ImageOperandList) {
        self.code.push(Op::ImageWrite, &optional.words_after(&required));
    }

    pub fn image_texel_pointer(&mut self, texel: TypeId, image_pointer: Id, position: Id, sample: Id) -> Id {
        let ty = self.pointer_type(StorageClass::Image, texel);
        self.compute(Op::ImageTexelPointer, ty, &[image_pointer, position, sample])
    }

    // Synchronization. Scopes and semantics are passed as constants.

    pub fn scope(&mut self, scope: Scope) -> Id {
        self.u32(scope as Word)
    }

    pub fn semantics(&mut self, semantics: MemorySemantics) -> Id {
        self.u32(semantics.bits())
    }

    /// Waits for, and orders memory among, the invocations of `scope`.
    pub fn control_barrier(&mut self, scope: Scope, semantics: MemorySemantics) {
        let scope = self.scope(scope);
        let semantics = self.semantics(semantics);
        self.effect(Op::ControlBarrier, &[scope, scope, semantics]);
    }

    pub fn memory_barrier(&mut self, scope: Scope, semantics: MemorySemantics) {
        let scope = self.scope(scope);
        let semantics = self.semantics(semantics);
        self.effect(Op::MemoryBarrier, &[scope, semantics]);
    }

    /// A shuffle, a vote or a ballot in the subgroup.
    pub fn subgroup_instruction(&mut self, op: Op, ty: TypeId, operands: &[Id]) -> Id {
        let scope = self.scope(Scope::Subgroup);
        let id = self.new_id();
        self.code.push_list(op, &[ty.word(), id.word(), scope.word()], words(operands));
        id
    }

    /// A reduction or a scan over the subgroup.
    pub fn subgroup_arithmetic(&mut self, op: Op, ty: TypeId, operation: GroupOperation, value: Id) -> Id {
        let scope = self.scope(Scope::Subgroup);
        self.with_result(op, ty, [scope.word(), operation as Word, value.word()])
    }

    /// A reduction over each run of `size` invocations.
    pub fn clustered_reduction(&mut self, op: Op, ty: TypeId, value: Id, size: Id) -> Id {
        let scope = self.scope(Scope::Subgroup);
        self.with_result(op, ty, [scope.word(), GroupOperation::ClusteredReduce as Word, value.word(), size.word()])
    }

    // Control flow.

    /// Starts the block `label`.
    pub fn label(&mut self, label: Label) {
        self.code.push(Op::Label, &[label.word()]);
    }

    pub fn branch(&mut self, target: Label) {
        self.code.push(Op::Branch, &[target.word()]);
    }

    pub fn branch_conditional(&mut self, condition: Id, if_true: Label, if_false: Label) {
        self.code.push(Op::BranchConditional, &[condition.word(), if_true.word(), if_false.word()]);
    }

    pub fn selection_merge(&mut self, merge: Label, control: SelectionControl) {
        self.code.push(Op::SelectionMerge, &[merge.word(), control.bits()]);
    }

    pub fn loop_merge(&mut self, merge: Label, continue_target: Label, control: LoopControl) {
        self.code.push(Op::LoopMerge, &[merge.word(), continue_target.word(), control.bits()]);
    }
}
