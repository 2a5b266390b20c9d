//! The command: continues a prompt, and says how fast that was.

mod layer;

use airlift::Library;
use airlift_gpt2::{Config, Gpu, Model, files};
use anyhow::{Context, Error, Result, ensure};
use clap::Parser;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use tokenizers::Tokenizer;

/// Continues a prompt with GPT-2, on Vulkan, with the Metal kernels of Apple's MLX.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A name on the Hugging Face hub, or a folder with config.json, tokenizer.json and model.safetensors
    #[arg(long, default_value = "openai-community/gpt2")]
    model: String,
    /// The text to continue
    #[arg(long, allow_hyphen_values = true)]
    prompt: String,
    /// The most tokens to add
    #[arg(long, default_value = "12")]
    tokens: NonZeroU32,
    /// MLX's mlx.metallib [default: download the pinned one]
    #[arg(long, value_name = "FILE")]
    metallib: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("airlift-gpt2: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    layer::prefer_the_built_layer()?;
    ensure!(!arguments.prompt.is_empty(), "the prompt is empty");

    // The small files first, so that a mistake shows before the large downloads.
    let path = files::of_model(&arguments.model, "config.json")?;
    let config = Config::parse(&files::read(&path)?).with_context(|| format!("{path:?} is not for GPT-2"))?;
    let path = files::of_model(&arguments.model, "tokenizer.json")?;
    let tokenizer = Tokenizer::from_bytes(files::read(&path)?).map_err(Error::from_boxed);
    let tokenizer = tokenizer.with_context(|| format!("{path:?} is not a tokenizer"))?;
    let prompt = tokenizer.encode(arguments.prompt.as_str(), false).map_err(Error::from_boxed)?;
    let prompt = prompt.get_ids();
    let wanted = arguments.tokens.get() as usize;
    let context = config.n_positions as usize;
    let length = prompt.len();
    ensure!(length + wanted <= context, "a prompt of {length} plus {wanted} tokens exceeds the context of {context}");
    let weights = files::of_model(&arguments.model, "model.safetensors")?;
    let metallib = arguments.metallib.clone().map_or_else(files::pinned_metallib, Ok)?;

    let start = Instant::now();
    let instance = layer::Instance::new()?;
    let library = Library::open(files::read(&metallib)?).with_context(|| format!("cannot load {metallib:?}"))?;
    let gpu = Gpu::new(&instance.raw, library)?;
    let model = Model::new(&gpu, &config, &files::read(&weights)?);
    let mut model = model.with_context(|| format!("cannot load {weights:?}"))?;
    let mut token = model.predict(prompt)?;
    let start_up = start.elapsed();

    let mut out = io::stdout();
    let mut tokens = Vec::new();
    let mut text = String::new();
    let mut shown = 0;
    let mut steps = 0;
    while Some(token) != config.eos_token_id {
        tokens.push(token);
        text = tokenizer.decode(&tokens, false).map_err(Error::from_boxed)?;
        // A character may take several tokens. Until its last, it decodes as a replacement.
        let whole = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        out.write_all(whole.as_bytes().get(shown..).unwrap_or_default())?;
        out.flush()?;
        shown = whole.len();
        if tokens.len() == wanted {
            break;
        }
        token = model.predict(&[token])?;
        steps += 1;
    }
    writeln!(out, "{}\n", text.get(shown..).unwrap_or_default())?;

    if steps > 0 {
        let rate = f64::from(steps) / (start.elapsed() - start_up).as_secs_f64();
        writeln!(out, "{rate:.2} tokens a second on {}", gpu.name)?;
    }
    writeln!(out, "{:.1} s of start-up: loading, translating, compiling and the prompt", start_up.as_secs_f64())?;
    Ok(())
}
