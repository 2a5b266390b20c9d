//! Metal's geometric functions. Vectors go in as slices of `float` or `double`, all of one length and not empty.

use super::float::Accuracy;
use super::float::root::{inverse_root, square_root};
use crate::ir::{Builder, Value, Values};
use std::iter::zip;

pub fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let mut sum = b.fmul(x[0], y[0]);
    for (&x, &y) in zip(x, y).skip(1) {
        sum = b.mul_add(x, y, sum);
    }
    sum
}

/// Of two vectors of three elements.
pub fn cross(b: &mut Builder, x: &[Value], y: &[Value]) -> Values {
    let first = b.eval(x[1] * y[2] - x[2] * y[1]);
    let second = b.eval(x[2] * y[0] - x[0] * y[2]);
    let third = b.eval(x[0] * y[1] - x[1] * y[0]);
    Values::from_slice(&[first, second, third])
}

pub fn length_squared(b: &mut Builder, x: &[Value]) -> Value {
    dot(b, x, x)
}

pub fn length(b: &mut Builder, x: &[Value], accuracy: Accuracy) -> Value {
    let square = length_squared(b, x);
    square_root(b, square, accuracy)
}

pub fn distance_squared(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let difference: Values = zip(x, y).map(|(&x, &y)| b.fsub(x, y)).collect();
    length_squared(b, &difference)
}

pub fn distance(b: &mut Builder, x: &[Value], y: &[Value], accuracy: Accuracy) -> Value {
    let square = distance_squared(b, x, y);
    square_root(b, square, accuracy)
}

pub fn normalize(b: &mut Builder, x: &[Value], accuracy: Accuracy) -> Values {
    let square = length_squared(b, x);
    let scale = inverse_root(b, square, accuracy);
    x.iter().map(|&x| b.fmul(x, scale)).collect()
}

/// `normal` if `reference` points against `incident`, and else its negation.
pub fn face_forward(b: &mut Builder, normal: &[Value], incident: &[Value], reference: &[Value]) -> Values {
    let cosine = dot(b, reference, incident);
    let is_facing = b.flt(cosine, 0.0);
    normal.iter().map(|&n| b.replace_if(n * -1.0, is_facing, n)).collect()
}

/// `incident - 2 dot(normal, incident) normal`.
pub fn reflect(b: &mut Builder, incident: &[Value], normal: &[Value]) -> Values {
    let cosine = dot(b, normal, incident);
    let scale = b.fmul(cosine, -2.0);
    zip(incident, normal).map(|(&i, &n)| b.mul_add(n, scale, i)).collect()
}

/// Snell's law for the `ratio` of two refractive indices. Total internal reflection gives zero.
pub fn refract(b: &mut Builder, incident: &[Value], normal: &[Value], ratio: Value, accuracy: Accuracy) -> Values {
    let cosine_in = dot(b, normal, incident);
    let cosine_out_squared = b.eval(1.0 - ratio * ratio * (1.0 - cosine_in * cosine_in));
    let is_reflected = b.flt(cosine_out_squared, 0.0);
    let cosine_out = square_root(b, cosine_out_squared, accuracy);
    let scale = b.mul_add(ratio, cosine_in, cosine_out);
    zip(incident, normal).map(|(&i, &n)| b.replace_if(ratio * i - scale * n, is_reflected, 0.0)).collect()
}
