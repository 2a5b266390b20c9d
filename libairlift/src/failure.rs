//! Why a call failed, as a status and a message. A panic is one more failure.

use airlift::{Cause, Error, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `AirliftStatus`
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    InvalidArgument,
    NotAir,
    Malformed,
    NoSuchFunction,
    Unsupported,
    MissingFeature,
    Limit,
    BadConstant,
    Mismatch,
    OutOfMemory,
    Internal,
}

pub struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self { status: Status::InvalidArgument, message: message.into() }
    }

    pub fn null(what: &str) -> Self {
        Self::invalid(format!("{what} is NULL"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidTarget => Status::InvalidArgument,
            ErrorKind::NotAir | ErrorKind::SourceText => Status::NotAir,
            ErrorKind::Malformed => Status::Malformed,
            ErrorKind::NoSuchFunction => Status::NoSuchFunction,
            ErrorKind::Unsupported | ErrorKind::UnknownIntrinsic => Status::Unsupported,
            ErrorKind::MissingFeature => Status::MissingFeature,
            ErrorKind::Limit => Status::Limit,
            ErrorKind::BadConstant | ErrorKind::NoSuchConstant => Status::BadConstant,
            ErrorKind::OutOfMemory => Status::OutOfMemory,
            ErrorKind::Internal => Status::Internal,
            _ => Status::Mismatch,
        };
        Self { status, message: error.to_string() }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Error::from(cause).into()
    }
}

/// Stops a panic before it reaches C, where it would abort the process. Objects are only read, so they stay whole.
pub fn guard<T>(body: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Cause::Internal(text.into()).into())
    })
}
