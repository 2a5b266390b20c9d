//! Arithmetic on a real driver: against references computed in wider types, and folded against executed.

mod case;
mod conversions;
mod formats;
mod functions;
mod instructions;
mod integers;
mod library;
mod poor_devices;
