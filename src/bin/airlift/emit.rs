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
    is_post_tessellation: bool,
}

/// The file of a stage that is supplied ahead of a post-tessellation function.
pub struct Supplied {
    /// What its name ends with, such as `.tesc.spv`.
    pub extension: String,
    pub bytes: Vec<u8>,
}

impl Output {
    fn of(shader: Shader, bytes: Vec<u8>) -> Self {
        let is_post_tessellation = shader.reflection.tessellation.is_some();
        Self { bytes, is_post_tessellation, warnings: shader.reflection.warnings, varyings: shader.reflection.varyings }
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

    /// The stages that go with `output`, unless one stage alone was asked for.
    pub fn supplied_stages(
        self,
        function: Function,
        options: &Options,
        output: &Output,
    ) -> Result<Vec<Supplied>, Error> {
        let mut files = Vec::new();
        if output.is_post_tessellation && options.stage.is_none() {
            let mut options = options.clone();
            for (stage, ending) in Options::SUPPLIED_STAGES.into_iter().zip([".vert", ".tesc"]) {
                options.stage = Some(stage);
                let bytes = self.translate(function, &options)?.bytes;
                files.push(Supplied { extension: format!("{ending}{}", self.extension()), bytes });
            }
        }
        Ok(files)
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
                Ok(Output {
                    bytes: text.into_bytes(),
                    warnings: Vec::new(),
                    varyings: Vec::new(),
                    is_post_tessellation: false,
                })
            }
        }
    }
}
