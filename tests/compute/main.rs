//! Kernels run through the loader, and compared with answers that the tests work out by themselves.

mod arguments;
mod async_copies;
mod atomics;
mod barriers;
mod control_flow;
mod divergence;
mod kernel;
mod lockstep;
mod matrices;
mod pointers;
mod real_kernels;
mod simd_types;
mod tables;
mod unrolling;
mod widths;
