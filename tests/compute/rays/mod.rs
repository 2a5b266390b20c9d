//! Ray tracing, held to a tracer on the CPU. Only a driver with ray queries runs these.

mod functions;
mod kernels;
mod mitsuba;
mod sample;
mod searches;
mod vector;
mod world;
