//! Why a library or a function was refused.

use crate::{Feature, Stage};
use std::fmt;

/// A refusal: the function it concerns, if any, and the cause.
#[derive(Clone, Debug, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The Metal function's name. `None` when the library as a whole was refused.
    pub function: Option<String>,
    /// What was wrong, and what to do about it.
    pub cause: Cause,
    kind: ErrorKind,
    /// A sentence that ends the message, such as the names that may have been meant.
    hint: Option<Box<str>>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.function {
            write!(f, "function {name:?}: ")?;
        }
        write!(f, "{}", self.cause)?;
        if let Some(hint) = &self.hint {
            write!(f, ". {hint}")?;
        }
        Ok(())
    }
}

/// A hint does not make it another refusal.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.function == other.function && self.cause == other.cause && self.kind == other.kind
    }
}

impl Error {
    /// A refusal of the function `name`.
    pub fn in_function(name: &str, cause: Cause) -> Self {
        Self::from(cause).with_function(name)
    }

    /// A refusal whose cause is a [`Cause::Mismatch`] with `message`, and whose `kind` says what does not fit.
    #[cold]
    pub fn mismatch(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { function: None, cause: Cause::Mismatch(message.into()), kind, hint: None }
    }

    /// The same refusal, of the function `name`.
    pub fn with_function(self, name: &str) -> Self {
        Self { function: Some(name.to_owned()), ..self }
    }

    /// The same refusal, with a sentence at the end of its message or with none.
    pub fn with_hint(self, hint: Option<String>) -> Self {
        Self { hint: hint.map(Into::into), ..self }
    }

    /// What sort of refusal this is. Unlike the cause, it tells the mismatches apart.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        let kind = match cause {
            Cause::NotAir(_) => ErrorKind::NotAir,
            Cause::SourceText => ErrorKind::SourceText,
            Cause::Malformed(_) => ErrorKind::Malformed,
            Cause::NoSuchFunction => ErrorKind::NoSuchFunction,
            Cause::WrongStage { .. } => ErrorKind::WrongStage,
            Cause::NotAStage(_) => ErrorKind::NotAStage,
            Cause::MissingLinkedFunction(_) => ErrorKind::MissingLinkedFunction,
            Cause::UnknownIntrinsic(_) => ErrorKind::UnknownIntrinsic,
            Cause::Unsupported(_) => ErrorKind::Unsupported,
            Cause::MissingFeature(_) => ErrorKind::MissingFeature,
            Cause::Limit { .. } => ErrorKind::Limit,
            Cause::BadConstant { .. } => ErrorKind::BadConstant,
            Cause::Mismatch(_) => ErrorKind::OtherMismatch,
            Cause::Internal(_) => ErrorKind::Internal,
            Cause::OutOfMemory => ErrorKind::OutOfMemory,
        };
        Self { function: None, cause, kind, hint: None }
    }
}

/// The sort of a refusal, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// See [`Cause::NotAir`].
    NotAir,
    /// See [`Cause::SourceText`].
    SourceText,
    /// See [`Cause::Malformed`].
    Malformed,
    /// See [`Cause::NoSuchFunction`].
    NoSuchFunction,
    /// See [`Cause::WrongStage`].
    WrongStage,
    /// See [`Cause::UnknownIntrinsic`].
    UnknownIntrinsic,
    /// See [`Cause::Unsupported`].
    Unsupported,
    /// See [`Cause::MissingFeature`].
    MissingFeature,
    /// See [`Cause::Limit`].
    Limit,
    /// See [`Cause::BadConstant`].
    BadConstant,
    /// See [`Cause::Internal`].
    Internal,

    // The cause of each of the rest is a `Cause::Mismatch`.
    /// A value in the [`Target`](crate::Target) is out of range, or the device's Vulkan is too old.
    InvalidTarget,
    /// The function declares no function constant of the given name.
    NoSuchConstant,
    /// A fragment function reads a varying that the stage ahead does not write as it is declared.
    UnlinkedVarying,
    /// Two arguments that are both in use have the same index.
    DuplicateIndex,
    /// The function stores the address of a buffer that is bound by descriptor, or of a variable.
    AddressEscapes,
    /// The pipeline layout lacks a binding or push constants, or has them in another form.
    LayoutMismatch,
    /// The function was compiled for MoltenVK's argument buffers.
    ArgumentBufferLayout,
    /// The stages of a pipeline do not go together, or one of them is missing.
    StageMismatch,
    /// The Vulkan command or shader stage takes no Metal function.
    UnsupportedRoute,
    /// The pipeline has no binary.
    NoPipelineBinary,
    /// A chained Vulkan structure has to be copied, and its size is unknown.
    UnknownStructure,
    /// The [`Pass`](crate::Pass) whose result was asked for does not run for this function and these options.
    PassNotRun,
    /// A [`Cause::Mismatch`] that was made without a kind.
    OtherMismatch,

    /// See [`Cause::OutOfMemory`].
    OutOfMemory,
    /// See [`Cause::NotAStage`].
    NotAStage,
    /// See [`Cause::MissingLinkedFunction`].
    MissingLinkedFunction,
}

/// The kinds of refusal. Each message says what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The bytes are neither a metallib nor bitcode.
    #[error("this is {0}; pass a .metallib or .air file")]
    NotAir(&'static str),
    /// The bytes are Metal Shading Language.
    #[error("this is Metal source text, not a compiled library; compile it with `xcrun metal` and pass the .metallib")]
    SourceText,
    /// The container or the bitcode is cut or corrupt.
    #[error("the library is cut or corrupt: {0}; pass the whole, unmodified file")]
    Malformed(String),
    /// The library lacks the function.
    #[error("the library has no function of this name; `airlift list` prints its functions")]
    NoSuchFunction,
    /// The function was compiled for another stage.
    #[error("it is a {found} function, but was given as the {wanted} stage; name a {wanted} function")]
    WrongStage {
        /// The stage that the function was compiled for.
        found: Stage,
        /// The stage that it was asked to be.
        wanted: Stage,
    },
    /// A call of something that neither the module nor the translator defines.
    #[error("it calls the unknown intrinsic {0:?}; avoid it in the shader, or report it to Airlift")]
    UnknownIntrinsic(String),
    /// A part of Metal or LLVM that has no right translation.
    #[error("it uses {0}, which Airlift does not translate; use a function that does without")]
    Unsupported(String),
    /// The target lacks a feature that the function needs.
    #[error("it needs the Vulkan feature {0}; use a device that has it")]
    MissingFeature(Feature),
    /// The input is past one of [`crate::limits`] or a limit of the target.
    #[error("{what} is past the limit of {limit}; make it smaller")]
    Limit {
        /// What was counted.
        what: &'static str,
        /// The most that is accepted.
        limit: u64,
    },
    /// A specialization constant is missing or has a wrong size or value.
    #[error("specialization constant {id:#x} {problem}")]
    BadConstant {
        /// The constant's id.
        id: u32,
        /// What is wrong with it, and what it should be.
        problem: String,
    },
    /// The function does not fit its partner stage, its bindings or its pipeline layout.
    #[error("{0}")]
    Mismatch(String),
    /// A fault of the translator.
    #[error("internal error: {0}; please report it to Airlift")]
    Internal(String),
    /// There was no memory for a copy of the code, or for a stack. Unlike the others, this may pass.
    #[error("the process is out of memory; free some and try again")]
    OutOfMemory,
    /// A visible or an intersection function was to be translated by itself.
    #[error("{0} functions are no stages of a pipeline; link it to one, as `airlift translate --link` does")]
    NotAStage(Stage),
    /// The function calls a visible function of this name, and none is linked.
    #[error("it calls the visible function {0:?}, which is not linked; add it to the stage's linked functions")]
    MissingLinkedFunction(String),
}

impl Cause {
    #[cold]
    pub(crate) fn malformed(what: impl Into<String>) -> Self {
        Self::Malformed(what.into())
    }

    #[cold]
    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }
}

pub(crate) type Result<T, E = Cause> = std::result::Result<T, E>;
