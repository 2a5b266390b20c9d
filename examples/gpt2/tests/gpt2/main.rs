//! The GPT-2 example, against an implementation on the CPU.

mod checkpoint;
mod command;
mod logits;
mod reference;
