//! The numbers of LLVM's blocks and records, as `llvm/Bitcode/LLVMBitCodes.h` assigns them.
//!
//! A number from the bitstream goes into `from_code`, and a name comes out, or `None` for one that the reader has no
//! use for. The comment on a record lists its operands. `Old` marks a form from LLVM 3.5.

/// Declares an enum with a `from_code` that maps the numbers on the right to the variants on the left.
macro_rules! codes {
    ($(
        $(#[$enum_meta:meta])*
        enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $code:pat,)*
        }
    )*) => {$(
        $(#[$enum_meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            #[inline]
            pub(super) fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}
pub(super) use codes;

codes! {
    /// What a block holds.
    enum BlockKind {
        /// Abbreviations for other blocks.
        BlockInfo = 0,
        Module = 8,
        AttributeLists = 9,
        AttributeGroups = 10,
        Constants = 11,
        FunctionBody = 12,
        ValueNames = 14,
        Metadata = 15,
        Types = 17,
        StringTable = 23,
    }

    /// The records of [`BlockKind::BlockInfo`].
    enum BlockInfoCode {
        /// `[block id]`: the block that the following abbreviations are for.
        SetBlockId = 1,
    }

    /// The records of [`BlockKind::Module`]. If there is a string table, those of symbols start with `[offset, size]`
    /// of a name.
    enum ModuleCode {
        /// `[version]`
        Version = 1,
        /// `[type, flags, initializer + 1, ..]`
        Global = 7,
        /// `[type, calling convention, is declaration, linkage, attribute list, ..]`
        Function = 8,
        /// An alias, old or new, or an indirect function.
        Alias = 9 | 14 | 15,
    }

    /// The operand of [`ModuleCode::Version`].
    enum Version {
        /// Names are in a [`BlockKind::ValueNames`].
        NamesInBlock = 1,
        /// Names are in the [`BlockKind::StringTable`].
        NamesInStringTable = 2,
    }

    /// The records of [`BlockKind::ValueNames`].
    enum NameCode {
        /// `[value, characters..]`
        Value = 1,
        /// `[value, offset of the body, characters..]`
        Function = 3,
    }

    /// How one attribute of a group is written.
    enum AttributeForm {
        /// `[key]`: a flag, or a type attribute that lacks its type.
        Key = 0 | 5,
        /// `[key, value]`, where the value is an integer or a type.
        KeyAndValue = 1 | 6,
        /// `[characters.., 0]`
        Text = 3,
        /// `[characters.., 0, characters.., 0]`
        TwoTexts = 4,
    }

    /// The key of an attribute.
    enum AttributeKey {
        Align = 1,
        ByValue = 3,
    }

    /// The records of [`BlockKind::Types`].
    enum TypeCode {
        /// Defines no type.
        EntryCount = 1,
        Void = 2,
        Float = 3,
        Double = 4,
        Label = 5,
        OpaqueStruct = 6,
        /// `[width]`
        Integer = 7,
        /// `[pointee, address space]`
        TypedPointer = 8,
        Half = 10,
        /// `[length, element]`
        Array = 11,
        /// `[length, element]`
        Vector = 12,
        Metadata = 16,
        /// `[is packed, members..]`, with or without a name.
        Struct = 18 | 20,
        /// Defines no type.
        StructName = 19,
        /// `[is variadic, result, parameters..]`
        Function = 21,
        Token = 22,
        BFloat = 23,
        /// `[address space]`
        OpaquePointer = 25,
    }

    /// The records of [`BlockKind::Constants`].
    enum ConstantCode {
        /// `[type]` of the constants that follow.
        SetType = 1,
        Null = 2,
        Undefined = 3,
        /// `[value]`, with the sign in its lowest bit.
        Integer = 4,
        /// `[bits]`
        Float = 6,
        /// `[members..]`
        Aggregate = 7,
        /// `[elements..]`: a string, or an array or a vector of numbers.
        Data = 8 | 22,
        /// `[characters..]`, without the zero that ends them.
        CString = 9,
        /// `[operator, left, right]`
        Binary = 10,
        /// `[operator, type of the value, value]`
        Cast = 11,
        /// `[source type, (type, value)..]`, in bounds or not. Old modules leave the source type out.
        ElementPointer = 12 | 20,
        /// `[condition, if true, if false]`
        Select = 13,
        /// `[type of the vector, vector, type of the index, index]`
        ExtractElement = 14,
        /// `[vector, element, type of the index, index]`
        InsertElement = 15,
        /// `[first, second, mask]`
        Shuffle = 16,
        /// `[type of the operands, left, right, predicate]`
        Compare = 17,
        /// `[type of the operands, first, second, mask]`, for a result of another length.
        ResizingShuffle = 19,
        /// `[source type, flags, (type, value)..]`
        ElementPointerWithFlags = 24 | 32,
        Poison = 26,
        /// `[source type, flags, bits in an offset, least offset, greatest offset, (type, value)..]`
        ElementPointerWithRange = 31,
    }

    /// The records of [`BlockKind::Metadata`]. All others are debug information.
    enum MetadataCode {
        /// `[characters..]`
        OldString = 1,
        /// `[type, value]`
        Value = 2,
        /// `[entry + 1..]`, with 0 for null. It may be distinct.
        Node = 3 | 5,
        /// `[characters..]`: the name of the [`Self::NamedNode`] that follows.
        Name = 4,
        /// Kinds, attachments and the index, which are not entries.
        Unnumbered = 6 | 11 | 36 | 38 | 39,
        /// `[(type, value or entry)..]`
        OldNode = 8,
        /// `[entries..]`
        NamedNode = 10,
        /// `[count, offset of the characters]` and a blob.
        Strings = 35,
    }

    /// The records of [`BlockKind::FunctionBody`]. A value is written as its distance back from the instruction. A
    /// *typed* value is followed by its type if it is defined further on.
    enum FunctionCode {
        /// `[count]`
        DeclareBlocks = 1,
        /// `[typed left, right, operator, flags?]`
        Binary = 2,
        /// `[typed value, result type, operator]`
        Cast = 3,
        /// `[typed base, typed indices..]`, in bounds or not.
        OldElementPointer = 4 | 30,
        /// `[typed vector, typed index]`
        ExtractElement = 6,
        /// `[typed vector, element, typed index]`
        InsertElement = 7,
        /// `[typed first, second, typed mask]`
        Shuffle = 8,
        /// `[typed left, right, predicate, flags?]`
        Compare = 9 | 28,
        /// `[typed value?]`
        Return = 10,
        /// `[target]` or `[if true, if false, condition]`
        Branch = 11,
        /// `[type, selector, default block, (absolute value, block)..]`
        Switch = 12,
        Unreachable = 15,
        /// `[type, (signed distance, block).., flags?]`
        Phi = 16,
        /// `[type, type of the count, absolute count, alignment and flags]`
        Alloca = 19,
        /// `[typed pointer, type, alignment, is volatile]`. Old modules leave the type out.
        Load = 20,
        /// `[typed pointer, value, alignment, is volatile]`
        OldStore = 24,
        /// `[typed aggregate, literal indices..]`
        ExtractValue = 26,
        /// `[typed aggregate, typed member, literal indices..]`
        InsertValue = 27,
        /// `[typed if true, if false, typed condition]`
        Select = 29,
        /// Debug locations and records, operand bundles and the users of block addresses.
        Annotation = 33 | 35 | 55 | 60..=65,
        /// `[attribute list, convention and flags, fast-math flags?, function type?, typed callee, arguments..]`
        Call = 34,
        /// `fence`, `cmpxchg`, `atomicrmw`, and atomic loads and stores, old and new.
        Atomic = 36..=38 | 41 | 42 | 45 | 46 | 59,
        /// `[flags, source type, typed base, typed indices..]`
        ElementPointer = 43,
        /// `[typed pointer, typed value, alignment, is volatile]`
        Store = 44,
        /// `[typed value, operator, flags?]`. The only operator is `fneg`.
        Unary = 56,
        /// `[typed value]`
        Freeze = 58,
    }
}

/// The flags of a [`ModuleCode::Global`].
pub struct GlobalFlags(pub u64);

impl GlobalFlags {
    pub fn is_constant(&self) -> bool {
        has_bit(self.0, 0)
    }

    /// Whether the record's type is that of the content, and not that of a pointer to it.
    pub fn states_content_type(&self) -> bool {
        has_bit(self.0, 1)
    }

    /// Only meaningful if the content type is stated.
    pub fn address_space(&self) -> u32 {
        (self.0 >> 2) as u32
    }
}

/// The last operand of a [`FunctionCode::Alloca`].
pub struct AllocaFlags(pub u64);

impl AllocaFlags {
    /// Whether the record's type is that of the content, and not that of a pointer to it.
    pub fn states_content_type(&self) -> bool {
        has_bit(self.0, 6)
    }
}

/// The calling convention of a [`FunctionCode::Call`], whose high bits say which operands follow.
pub struct CallFlags(pub u64);

impl CallFlags {
    pub fn states_function_type(&self) -> bool {
        has_bit(self.0, 15)
    }

    pub fn has_fast_math_flags(&self) -> bool {
        has_bit(self.0, 17)
    }
}

/// What a float operation may assume and do.
pub struct FastMathFlags(pub u64);

impl FastMathFlags {
    pub fn allows_reordering(&self) -> bool {
        // Old modules have one flag for everything.
        let unsafe_algebra = has_bit(self.0, 0);
        let reassociate = has_bit(self.0, 7);
        unsafe_algebra || reassociate
    }
}

fn has_bit(flags: u64, position: u32) -> bool {
    (flags >> position) & 1 != 0
}

/// Decodes a signed integer, which is written as its magnitude with the sign in the lowest bit.
pub fn decode_signed(encoded: u64) -> u64 {
    let magnitude = encoded >> 1;
    if !has_bit(encoded, 0) {
        magnitude
    } else if magnitude == 0 {
        // "Minus zero" stands for the one number whose magnitude does not fit.
        i64::MIN as u64
    } else {
        magnitude.wrapping_neg()
    }
}
