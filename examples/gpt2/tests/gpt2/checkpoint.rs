//! A tiny GPT-2 with seeded random weights, whose tokens are single bytes.

use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use tempfile::TempDir;
use tokenizers::Tokenizer;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

pub const END_OF_TEXT: u32 = 256;
pub const CONTEXT: usize = 320;
const VOCABULARY: usize = 257;
const WIDTH: usize = 128;
const BLOCKS: usize = 2;

pub struct Tensor {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

pub struct Checkpoint {
    pub config: Value,
    pub tensors: BTreeMap<String, Tensor>,
}

impl Checkpoint {
    pub fn random() -> Self {
        Self::with_inner_width(4 * WIDTH)
    }

    pub fn with_inner_width(inner: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(2);
        let mut tensors = BTreeMap::new();
        let mut add = |name: String, shape: &[usize], centre: f32, spread: f32| {
            let values = (0..shape.iter().product()).map(|_| centre + spread * (2.0 * random.f32() - 1.0)).collect();
            tensors.insert(name, Tensor { dtype: Dtype::F32, shape: shape.into(), values });
        };
        add("wte.weight".into(), &[VOCABULARY, WIDTH], 0.0, 1.0);
        add("wpe.weight".into(), &[CONTEXT, WIDTH], 0.0, 1.0);
        let in_blocks = |part| (0..BLOCKS).map(move |block| format!("h.{block}.{part}"));
        for norm in in_blocks("ln_1").chain(in_blocks("ln_2")).chain(["ln_f".into()]) {
            add(format!("{norm}.weight"), &[WIDTH], 1.0, 0.2);
            add(format!("{norm}.bias"), &[WIDTH], 0.0, 0.2);
        }
        let attention = [("attn.c_attn", WIDTH, 3 * WIDTH), ("attn.c_proj", WIDTH, WIDTH)];
        for (part, from, to) in [attention, [("mlp.c_fc", WIDTH, inner), ("mlp.c_proj", inner, WIDTH)]].concat() {
            for linear in in_blocks(part) {
                add(format!("{linear}.weight"), &[from, to], 0.0, 0.2);
                add(format!("{linear}.bias"), &[to], 0.0, 0.2);
            }
        }
        let config = json!({
            "model_type": "gpt2", "vocab_size": VOCABULARY, "n_positions": CONTEXT, "n_embd": WIDTH, "n_head": 2,
            "n_inner": inner, "n_layer": BLOCKS, "layer_norm_epsilon": 1e-5, "eos_token_id": END_OF_TEXT,
        });
        Self { config, tensors }
    }

    /// A model that answers any prompt of one token with `tokens`: each position points at one, and drowns the rest.
    pub fn reciting(tokens: &[u32]) -> Self {
        let mut checkpoint = Self::random();
        let embedding = &checkpoint.tensors["wte.weight"].values;
        let rows = tokens.iter().flat_map(|&token| &embedding[token as usize * WIDTH..][..WIDTH]);
        let loud: Vec<_> = rows.map(|x| 1000.0 * x).collect();
        checkpoint.tensor("wpe.weight").values[..loud.len()].copy_from_slice(&loud);
        checkpoint
    }

    pub fn tensor(&mut self, name: &str) -> &mut Tensor {
        self.tensors.get_mut(name).unwrap()
    }

    pub fn safetensors(&self) -> Vec<u8> {
        let views = self.tensors.iter().map(|(name, Tensor { dtype, shape, values })| {
            let bytes = &bytemuck::cast_slice(values)[..values.len() * dtype.bitsize() / 8];
            (name, TensorView::new(*dtype, shape.clone(), bytes).unwrap())
        });
        safetensors::serialize(views, None).unwrap()
    }

    pub fn folder(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("config.json"), self.config.to_string()).unwrap();
        fs::write(folder.path().join("model.safetensors"), self.safetensors()).unwrap();
        tokenizer().save(folder.path().join("tokenizer.json"), false).unwrap();
        folder
    }
}

pub fn tokenizer() -> Tokenizer {
    let mut bytes: Vec<_> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    bytes.sort();
    let vocabulary: Vocab = bytes.into_iter().chain(["<|endoftext|>".into()]).zip(0..).collect();
    let mut tokenizer = Tokenizer::new(BPE::new(vocabulary, Vec::new()));
    tokenizer.with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(false)));
    tokenizer.with_decoder(Some(ByteLevel::default()));
    tokenizer
}
