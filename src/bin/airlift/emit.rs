//! `--emit` and `--after`: which form of a function `translate` writes, and the bytes of that form.

use airlift::{Error, Function, Options, Pass, Shader, Varying};
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
pub struct EmitFlags {
    /// What to write
    #[arg(long, value_name = "FORM", default_value = "spirv")]
    emit: Form,
    /// With --emit ir: show the IR after the last run of this pass [default: the last pass]
    #[arg(long, value_name = "PASS", value_parser = pass_parser())]
    after: Option<Pass>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// A SPIR-V module
    Spirv,
    /// The same module, disassembled
    Text,
    /// Airlift's own intermediate representation, as text
    Ir,
}

/// Takes the passes' names, and lists them in the help.
fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    let names = Pass::ALL.iter().map(|pass| pass.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Pass>())
}

/// What to write for each function.
#[derive(Clone, Copy)]
pub enum Emit {
    Spirv,
    Text,
    Ir { after: Pass },
}

impl TryFrom<EmitFlags> for Emit {
    type Error = &'static str;

    fn try_from(flags: EmitFlags) -> Result<Self, Self::Error> {
        match (flags.emit, flags.after) {
            (Form::Spirv, None) => Ok(Self::Spirv),
            (Form::Text, None) => Ok(Self::Text),
            (Form::Ir, after) => Ok(Self::Ir { after: after.unwrap_or(Pass::LAST) }),
            (Form::Spirv | Form::Text, Some(_)) => Err("the argument '--after <PASS>' needs '--emit ir'"),
        }
    }
}

/// One function's file, and what the user should know about it.
pub struct Output {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
    pub varyings: Vec<Varying>,
}

impl Output {
    fn of(shader: Shader, bytes: Vec<u8>) -> Self {
        Self { bytes, warnings: shader.reflection.warnings, varyings: shader.reflection.varyings }
    }
}

impl Emit {
    /// The ending of the files that `--all` writes.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Spirv => ".spv",
            Self::Text => ".spvasm",
            Self::Ir { .. } => ".ir",
        }
    }

    pub fn translate(self, function: Function, options: &Options) -> Result<Output, Error> {
        match self {
            Self::Spirv => {
                let shader = function.translate(options)?;
                let bytes = shader.spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
                Ok(Output::of(shader, bytes))
            }
            Self::Text => {
                let shader = function.translate(options)?;
                let text = shader.disassemble()? + "\n";
                Ok(Output::of(shader, text.into_bytes()))
            }
            Self::Ir { after } => {
                let text = function.print_ir(options, after)?;
                Ok(Output { bytes: text.into_bytes(), warnings: Vec::new(), varyings: Vec::new() })
            }
        }
    }
}
