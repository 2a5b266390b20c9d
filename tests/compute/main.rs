//! Kernels run through the loader, and compared with answers that the tests work out by themselves.

mod addresses;
mod arguments;
mod arrays;
mod async_copies;
mod atomics;
mod barriers;
mod control_flow;
mod divergence;
mod forms;
mod kernel;
mod linking;
mod lockstep;
mod matrices;
mod missing_integers;
mod optimizations;
mod pointers;
mod rays;
mod real_kernels;
mod simd_types;
mod small_devices;
mod stage_in;
mod tables;
mod tensors;
mod unrolling;
mod widths;
