//! Metal's geometric functions. They work in `float` at least, and round once at the end.

use super::lanes::Lanes;
use crate::ir::{Builder, Unary, Value, Values};
use crate::math::conversion::narrow;
use crate::math::float;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy)]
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

pub fn expand(b: &mut Builder, function: Function, fast: bool, lanes: Lanes) -> Option<Values> {
    let (scalar, length) = lanes.args.first().map(|arg| (arg.scalar, arg.values.len()))?;
    let vectors = if matches!(function, Function::Refract) { lanes.split_last()?.0.args } else { lanes.args };
    if !(scalar.ty().is_float()
        && length > 0
        && vectors.iter().all(|arg| arg.values.len() == length)
        && lanes.args.iter().map(|arg| &arg.scalar).chain(lanes.results).all(|&other| other == scalar))
    {
        return None;
    }
    let args: SmallVec<[Values; 3]> =
        lanes.args.iter().map(|arg| arg.values.iter().map(|&x| b.widen(x)).collect()).collect();
    let results = compute(b, function, fast, &args)?;
    (results.len() == lanes.results.len()).then(|| results.into_iter().map(|x| narrow(b, x, scalar)).collect())
}

fn compute(b: &mut Builder, function: Function, fast: bool, args: &[Values]) -> Option<Values> {
    Some(match (function, args) {
        (Function::Dot, [x, y]) => smallvec![dot(b, x, y)],
        (Function::LengthSquared, [x]) => smallvec![dot(b, x, x)],
        (Function::Length, [x]) => {
            let square = dot(b, x, x);
            smallvec![float::root(b, Unary::Sqrt, square, fast)]
        }
        (Function::Distance | Function::DistanceSquared, [x, y]) => {
            let measure =
                if matches!(function, Function::Distance) { Function::Length } else { Function::LengthSquared };
            let difference = x.iter().zip(y).map(|(&x, &y)| b.eval(x - y)).collect();
            compute(b, measure, fast, &[difference])?
        }
        (Function::Normalize, [x]) => {
            let square = dot(b, x, x);
            let scale = float::root(b, Unary::InverseSqrt, square, fast);
            x.iter().map(|&x| b.eval(x * scale)).collect()
        }
        (Function::Cross, [x, y]) if x.len() == 3 => {
            [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| b.eval(x[i] * y[j] - x[j] * y[i])).collect()
        }
        (Function::FaceForward, [normal, incident, reference]) => {
            let cosine = dot(b, reference, incident);
            let facing = b.below(cosine, 0.0);
            normal.iter().map(|&n| b.except(n * -1.0, facing, n)).collect()
        }
        (Function::Reflect, [incident, normal]) => {
            let cosine = dot(b, normal, incident);
            let scale = b.eval(cosine * -2.0);
            incident.iter().zip(normal).map(|(&i, &n)| b.mul_add(n, scale, i)).collect()
        }
        (Function::Refract, [incident, normal, ratio]) if ratio.len() == 1 => {
            let (ratio, cosine) = (ratio[0], dot(b, normal, incident));
            let square = b.eval(1.0 - ratio * ratio * (1.0 - cosine * cosine));
            let (reflected, root) = (b.below(square, 0.0), float::root(b, Unary::Sqrt, square, fast));
            let scale = b.mul_add(ratio, cosine, root);
            incident.iter().zip(normal).map(|(&i, &n)| b.except(ratio * i - scale * n, reflected, 0.0)).collect()
        }
        _ => return None,
    })
}

fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let first = b.fmul(x[0], y[0]);
    x.iter().zip(y).skip(1).fold(first, |sum, (&x, &y)| b.mul_add(x, y, sum))
}
