//! A GPT-2 checkpoint: its `config.json`, and its `model.safetensors` copied to the device.

use crate::gpu::Gpu;
use crate::kernels::{Affine, HEAD_SIZE, Matrix};
use anyhow::{Context, Result, ensure};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub struct Config {
    pub vocab_size: u32,
    pub n_positions: u32,
    pub n_embd: u32,
    pub n_head: u32,
    pub n_layer: u32,
    pub n_inner: Option<u32>,
    pub layer_norm_epsilon: f32,
    pub eos_token_id: Option<u32>,
}

impl Config {
    /// Refuses the variants that would load, and give wrong text.
    pub fn parse(json: &[u8]) -> Result<Self> {
        let given: serde_json::Value = serde_json::from_slice(json)?;
        let supported = [
            ("model_type", "gpt2".into()),
            ("activation_function", "gelu_new".into()),
            ("scale_attn_weights", true.into()),
            ("scale_attn_by_inverse_layer_idx", false.into()),
            ("tie_word_embeddings", serde_json::Value::Bool(true)),
        ];
        for (key, wanted) in supported {
            let found = given.get(key).unwrap_or(&wanted);
            ensure!(*found == wanted, "its {key} is {found}, and only {wanted} is supported");
        }
        let config: Self = serde_json::from_value(given)?;
        let (width, heads) = (config.n_embd, config.n_head);
        ensure!(heads > 0 && heads.checked_mul(HEAD_SIZE) == Some(width), "its heads are not {HEAD_SIZE} wide");
        ensure!(config.inner_width().is_multiple_of(HEAD_SIZE), "its n_inner is no multiple of {HEAD_SIZE}");
        // A thread of gemv computes 4 logits.
        ensure!(config.vocab_size >= 4, "its vocab_size is less than 4");
        Ok(config)
    }

    pub(crate) fn inner_width(&self) -> u32 {
        self.n_inner.unwrap_or(self.n_embd.saturating_mul(4))
    }
}

pub struct Weights {
    pub token_embedding: Matrix,
    pub position_embedding: Matrix,
    pub blocks: Vec<Block>,
    pub final_norm: Affine,
}

pub struct Block {
    pub attention_norm: Affine,
    /// The projections of queries, keys and values, side by side.
    pub attention_in: Affine,
    pub attention_out: Affine,
    pub mlp_norm: Affine,
    pub mlp_in: Affine,
    pub mlp_out: Affine,
}

impl Weights {
    pub fn load(gpu: &Gpu, config: &Config, safetensors: &[u8]) -> Result<Self> {
        let file = SafeTensors::deserialize(safetensors).context("it is not a whole safetensors file")?;
        let tensor = |name: &str, shape: &[u32]| {
            let view = file.tensor(name).or_else(|_| file.tensor(&format!("transformer.{name}")));
            let view = view.ok().with_context(|| format!("it has no tensor {name}"))?;
            ensure!(view.dtype() == Dtype::F32, "{name} is {}, and only F32 is supported", view.dtype());
            let fits = view.shape().iter().copied().eq(shape.iter().map(|&size| size as usize));
            ensure!(fits, "{name} has the shape {:?}, where config.json calls for {shape:?}", view.shape());
            let (&columns, rows) = shape.split_last().expect("no tensor is a scalar");
            let matrix = Matrix::new(gpu, rows.iter().product(), columns)?;
            gpu.write(matrix.buffer, view.data())?;
            Ok(matrix)
        };
        let affine = |name: &str, shape: &[u32]| -> Result<_> {
            let weight = tensor(&format!("{name}.weight"), shape)?;
            Ok(Affine { weight, bias: tensor(&format!("{name}.bias"), &[weight.columns])? })
        };
        let (width, inner) = (config.n_embd, config.inner_width());
        let block = |index| {
            let affine = |name, shape: &[u32]| affine(&format!("h.{index}.{name}"), shape);
            Ok(Block {
                attention_norm: affine("ln_1", &[width])?,
                attention_in: affine("attn.c_attn", &[width, 3 * width])?,
                attention_out: affine("attn.c_proj", &[width, width])?,
                mlp_norm: affine("ln_2", &[width])?,
                mlp_in: affine("mlp.c_fc", &[width, inner])?,
                mlp_out: affine("mlp.c_proj", &[inner, width])?,
            })
        };
        Ok(Self {
            token_embedding: tensor("wte.weight", &[config.vocab_size, width])?,
            position_embedding: tensor("wpe.weight", &[config.n_positions, width])?,
            blocks: (0..config.n_layer).map(block).collect::<Result<_>>()?,
            final_norm: affine("ln_f", &[width])?,
        })
    }
}
