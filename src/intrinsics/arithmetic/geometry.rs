//! The names and signatures of Metal's geometric functions. They work in `float` at least, and round once at the end.

use super::signature::Signature;
use crate::ir::{Builder, Values};
use crate::math::float::Accuracy;
use crate::math::{geometry, round_to, widen};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Cross,
    Distance,
    DistanceSquared,
    Dot,
    FaceForward,
    Length,
    LengthSquared,
    Normalize,
    Reflect,
    Refract,
}

pub fn find(stem: &str) -> Option<Function> {
    Some(match stem {
        "cross" => Function::Cross,
        "distance" => Function::Distance,
        "distance_squared" => Function::DistanceSquared,
        "dot" => Function::Dot,
        "faceforward" => Function::FaceForward,
        "length" => Function::Length,
        "length_squared" => Function::LengthSquared,
        "normalize" => Function::Normalize,
        "reflect" => Function::Reflect,
        "refract" => Function::Refract,
        _ => return None,
    })
}

pub fn expand(b: &mut Builder, function: Function, accuracy: Accuracy, signature: Signature) -> Option<Values> {
    let first = signature.args.first()?;
    let scalar = first.scalar;
    let length = first.values.len();
    // Only `refract` has a scalar operand, its last.
    let vectors = &signature.args[..signature.args.len() - usize::from(function == Function::Refract)];
    let lengths_fit = length > 0 && vectors.iter().all(|arg| arg.values.len() == length);
    let operands_fit = scalar.ty().is_float() && signature.args.iter().all(|arg| arg.scalar == scalar);
    let results_fit = signature.results.iter().all(|&result| result == scalar);
    if !(lengths_fit && operands_fit && results_fit) {
        return None;
    }

    let mut args: SmallVec<[Values; 3]> = SmallVec::new();
    for arg in signature.args {
        args.push(arg.values.iter().map(|&x| widen(b, x)).collect());
    }
    let results = compute(b, function, accuracy, &args)?;
    if results.len() != signature.results.len() {
        return None;
    }
    Some(results.into_iter().map(|x| round_to(b, x, scalar)).collect())
}

/// `None` for a wrong number of operands.
fn compute(b: &mut Builder, function: Function, accuracy: Accuracy, args: &[Values]) -> Option<Values> {
    Some(match (function, args) {
        (Function::Cross, [x, y]) if x.len() == 3 => geometry::cross(b, x, y),
        (Function::Distance, [x, y]) => smallvec![geometry::distance(b, x, y, accuracy)],
        (Function::DistanceSquared, [x, y]) => smallvec![geometry::distance_squared(b, x, y)],
        (Function::Dot, [x, y]) => smallvec![geometry::dot(b, x, y)],
        (Function::FaceForward, [normal, incident, reference]) => {
            geometry::face_forward(b, normal, incident, reference)
        }
        (Function::Length, [x]) => smallvec![geometry::length(b, x, accuracy)],
        (Function::LengthSquared, [x]) => smallvec![geometry::length_squared(b, x)],
        (Function::Normalize, [x]) => geometry::normalize(b, x, accuracy),
        (Function::Reflect, [incident, normal]) => geometry::reflect(b, incident, normal),
        (Function::Refract, [incident, normal, ratio]) if ratio.len() == 1 => {
            geometry::refract(b, incident, normal, ratio[0], accuracy)
        }
        _ => return None,
    })
}
