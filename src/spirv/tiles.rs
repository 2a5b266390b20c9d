//! Cooperative matrices. Each accumulator is a variable, which the driver keeps in registers.

use super::Emitter;
use super::memory_model::Direction;
use super::writer::{Id, MatrixType, TypeId};
use crate::error::{Cause, Result};
use crate::ir::{Accumulator, Inst, Memory, Tile, TileInput, Type};
use crate::{Feature, MatrixInput, MatrixShape};
use rspirv::spirv::{
    Capability, CooperativeMatrixLayout as Layout, CooperativeMatrixOperands as Operands, CooperativeMatrixUse as Use,
    StorageClass,
};

impl Emitter<'_> {
    pub(super) fn emit_tile(&mut self, op: Tile, inst: &Inst) -> Result<Option<Id>> {
        self.w.require(Capability::CooperativeMatrixKHR, Feature::CooperativeMatrix);
        self.w.extension("SPV_KHR_cooperative_matrix");
        match (op, op.element()) {
            (Tile::Load { shape, input, memory: Some(memory) }, Some(element)) => {
                let ty = self.input_type(shape, input);
                let layout = if input.is_column_major { Layout::ColumnMajorKHR } else { Layout::RowMajorKHR };
                let [pointer, layout, stride] = self.tile_place(memory, element, layout, inst)?;
                let operands = self.memory_operands(memory, element.into(), Direction::Read);
                return Ok(Some(self.w.load_matrix(ty, [pointer, layout, stride], operands)));
            }
            (Tile::Store { accumulator, memory: Some(memory) }, Some(element)) => {
                let sums = self.load_accumulator(accumulator);
                let [pointer, layout, stride] = self.tile_place(memory, element, Layout::RowMajorKHR, inst)?;
                let operands = self.memory_operands(memory, element.into(), Direction::Write);
                self.w.store_matrix([pointer, sums, layout, stride], operands);
            }
            (Tile::Clear(accumulator), _) => {
                let ty = self.sum_type(accumulator.shape);
                let zero = self.zero_sum(accumulator.shape);
                let zeros = self.w.composite_construct(ty, &[zero]);
                let variable = self.accumulator(accumulator);
                self.w.store(variable, zeros);
            }
            (Tile::MultiplyAdd(accumulator), _) => self.emit_multiply_add(accumulator, inst)?,
            (Tile::CanLoad(_) | Tile::Load { .. } | Tile::Store { .. }, _) => {
                return Err(Cause::Internal(format!("{op:?} was not lowered")));
            }
        }
        Ok(None)
    }

    fn emit_multiply_add(&mut self, accumulator: Accumulator, inst: &Inst) -> Result<()> {
        let ty = self.sum_type(accumulator.shape);
        let left = self.value(inst.args[0])?;
        let right = self.value(inst.args[1])?;
        let sums = self.load_accumulator(accumulator);
        let signs = match accumulator.shape.input {
            MatrixInput::Half | MatrixInput::BFloat => Operands::empty(),
            MatrixInput::Char => {
                Operands::MATRIX_A_SIGNED_COMPONENTS_KHR
                    | Operands::MATRIX_B_SIGNED_COMPONENTS_KHR
                    | Operands::MATRIX_C_SIGNED_COMPONENTS_KHR
                    | Operands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR
            }
        };
        let sums = self.w.multiply_add_matrices(ty, [left, right, sums], signs);
        let variable = self.accumulator(accumulator);
        self.w.store(variable, sums);
        Ok(())
    }

    /// The pointer, the layout and the stride of a load or a store.
    fn tile_place(&mut self, memory: Memory, element: Type, layout: Layout, inst: &Inst) -> Result<[Id; 3]> {
        let pointer = self.array_element_pointer(memory, element, inst.args[0])?;
        let layout = self.w.u32(layout as u32);
        Ok([pointer, layout, self.value(inst.args[1])?])
    }

    fn accumulator(&mut self, accumulator: Accumulator) -> Id {
        if let Some(&variable) = self.accumulators.get(&accumulator) {
            return variable;
        }
        let ty = self.sum_type(accumulator.shape);
        let variable = self.w.variable(StorageClass::Function, ty, None);
        self.accumulators.insert(accumulator, variable);
        variable
    }

    fn load_accumulator(&mut self, accumulator: Accumulator) -> Id {
        let ty = self.sum_type(accumulator.shape);
        let variable = self.accumulator(accumulator);
        self.w.load(ty, variable)
    }

    fn input_type(&mut self, shape: MatrixShape, input: TileInput) -> TypeId {
        let component = match shape.input {
            MatrixInput::Half => self.w.scalar_type(Type::F16),
            MatrixInput::BFloat => self.w.matrix_bfloat_type(),
            MatrixInput::Char => self.w.signed_type(Type::I8),
        };
        self.w.cooperative_matrix_type(if input.is_right {
            MatrixType { component, rows: shape.depth, columns: shape.columns, usage: Use::MatrixBKHR }
        } else {
            MatrixType { component, rows: shape.rows, columns: shape.depth, usage: Use::MatrixAKHR }
        })
    }

    fn zero_sum(&mut self, shape: MatrixShape) -> Id {
        if shape.input != MatrixInput::Char {
            return self.w.constant(Type::F32, 0);
        }
        let unsigned = self.w.scalar_type(Type::I32);
        let signed = self.w.signed_type(Type::I32);
        let zero = self.w.u32(0);
        self.w.bitcast(zero, unsigned, signed)
    }

    fn sum_type(&mut self, shape: MatrixShape) -> TypeId {
        let component = match shape.input {
            MatrixInput::Half | MatrixInput::BFloat => self.w.scalar_type(Type::F32),
            MatrixInput::Char => self.w.signed_type(Type::I32),
        };
        let usage = Use::MatrixAccumulatorKHR;
        self.w.cooperative_matrix_type(MatrixType { component, rows: shape.rows, columns: shape.columns, usage })
    }
}
