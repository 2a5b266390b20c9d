//! GPT-2's forward pass, with a cache of keys and values.

use crate::encoder::Encoder;
use crate::gpu::{Buffer, Gpu};
use crate::kernels::{Affine, Matrix, add, argmax, attention, dot_rows, gelu, layer_norm, linear};
use crate::weights::{Config, Weights};
use anyhow::{Context, Result, ensure};

pub struct Model<'g> {
    gpu: &'g Gpu,
    encoder: Encoder<'g>,
    config: Config,
    weights: Weights,
    /// The keys and the values of each block, a row for each token so far.
    cache: Vec<[Matrix; 2]>,
    length: u32,
    /// The residual stream, and room for what is on the way to it.
    state: Matrix,
    narrow: [Matrix; 2],
    wide: [Matrix; 2],
    logits: Matrix,
    choice: Buffer,
}

impl<'g> Model<'g> {
    pub fn new(gpu: &'g Gpu, config: &Config, safetensors: &[u8]) -> Result<Self> {
        let weights = Weights::load(gpu, config, safetensors)?;
        let narrow = || Matrix::new(gpu, config.n_positions, config.n_embd);
        let wide = || Matrix::new(gpu, config.n_positions, config.inner_width());
        Ok(Self {
            gpu,
            encoder: Encoder::new(gpu)?,
            config: config.clone(),
            weights,
            cache: (0..config.n_layer).map(|_| Ok([narrow()?, narrow()?])).collect::<Result<_>>()?,
            length: 0,
            state: narrow()?,
            narrow: [narrow()?, narrow()?],
            wide: [wide()?, wide()?],
            logits: Matrix::new(gpu, 1, config.vocab_size)?,
            choice: gpu.buffer(4)?,
        })
    }

    /// Appends `tokens` to the text so far, and returns the likeliest token to follow.
    pub fn predict(&mut self, tokens: &[u32]) -> Result<u32> {
        let Config { n_positions, vocab_size, layer_norm_epsilon, .. } = self.config;
        let (last, others) = tokens.split_last().context("there are no tokens to continue")?;
        let total = self.length as usize + tokens.len();
        ensure!(total <= n_positions as usize, "{total} tokens do not fit the model's context of {n_positions}");
        ensure!(tokens.iter().all(|&token| token < vocab_size), "the tokenizer has tokens that the model lacks");

        // The last token goes alone, as each later one will. So every kernel is compiled by the first prediction.
        if !others.is_empty() {
            self.encode(others)?;
        }
        let state = self.encode(&[*last])?;
        let normed = self.narrow[0].rows(0, 1);
        self.encoder.dispatch(layer_norm(state, self.weights.final_norm, layer_norm_epsilon, normed))?;
        self.encoder.dispatch(dot_rows(self.weights.token_embedding, normed, self.logits))?;
        self.encoder.dispatch(argmax(self.logits, self.choice))?;
        self.encoder.commit()?;
        Ok(self.gpu.read(self.choice)?[0])
    }

    /// The scores behind the last prediction.
    pub fn logits(&self) -> Result<Vec<f32>> {
        self.gpu.read(self.logits.buffer)
    }

    /// Forgets the text so far.
    pub fn restart(&mut self) {
        self.length = 0;
    }

    /// Encodes the pass of `tokens` through all blocks, and returns where their rows will be.
    fn encode(&mut self, tokens: &[u32]) -> Result<Matrix> {
        let first = self.length;
        let rows = tokens.len() as u32;
        let Config { n_embd: width, layer_norm_epsilon: epsilon, .. } = self.config;
        let x = self.state.rows(0, rows);
        let [a, b] = self.narrow.map(|matrix| matrix.rows(0, rows));
        let [hidden, temporary] = self.wide.map(|matrix| matrix.rows(0, rows));

        for (row, &token) in (0..).zip(tokens) {
            let embedding = self.weights.token_embedding.rows(token, 1);
            self.encoder.copy(embedding.buffer, x.rows(row, 1).buffer, 4 * u64::from(width));
        }
        let mut launches = vec![add(x, self.weights.position_embedding.rows(first, rows), x)];

        for (block, [keys, values]) in self.weights.blocks.iter().zip(&self.cache) {
            let Affine { weight, bias } = block.attention_in;
            let third = |n| Affine { weight: weight.columns(n * width, width), bias: bias.columns(n * width, width) };
            launches.extend([
                layer_norm(x, block.attention_norm, epsilon, a),
                linear(a, third(0), b),
                linear(a, third(1), keys.rows(first, rows)),
                linear(a, third(2), values.rows(first, rows)),
            ]);
            launches.extend(attention(b, keys.rows(0, first + rows), values.rows(0, first + rows), a, b));
            launches.extend([linear(b, block.attention_out, a), add(x, a, x)]);

            launches.extend([layer_norm(x, block.mlp_norm, epsilon, a), linear(a, block.mlp_in, hidden)]);
            launches.extend(gelu(hidden, temporary));
            launches.extend([linear(hidden, block.mlp_out, a), add(x, a, x)]);
        }
        for launch in launches {
            self.encoder.dispatch(launch)?;
        }
        self.length += rows;
        Ok(x)
    }
}
