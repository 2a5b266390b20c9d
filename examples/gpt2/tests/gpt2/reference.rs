//! GPT-2 from its definition, in doubles. It shares nothing with the example, and keeps no cache.

use safetensors::SafeTensors;

type Rows = Vec<Vec<f64>>;

pub struct Reference<'a> {
    file: SafeTensors<'a>,
    config: serde_json::Value,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sum: &mut [f64], factor: f64, row: &[f64]) {
    sum.iter_mut().zip(row).for_each(|(sum, x)| *sum += factor * x);
}

fn gelu(x: f64) -> f64 {
    0.5 * x * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}

impl<'a> Reference<'a> {
    pub fn new(config: &[u8], safetensors: &'a [u8]) -> Self {
        Self { file: SafeTensors::deserialize(safetensors).unwrap(), config: serde_json::from_slice(config).unwrap() }
    }

    /// For each position from `first` on, the scores of the token after it.
    pub fn logits(&self, tokens: &[u32], first: usize) -> Rows {
        let embedding = self.tensor("wte.weight");
        let mut x: Rows = tokens.iter().map(|&token| embedding[token as usize].clone()).collect();
        let mut add = |change: &dyn Fn(&Rows) -> Rows| {
            let change = change(&x);
            x.iter_mut().zip(change).for_each(|(row, change)| add_scaled(row, 1.0, &change));
        };
        add(&|_| self.tensor("wpe.weight"));
        for block in 0..self.config["n_layer"].as_u64().unwrap() {
            let name = |part| format!("h.{block}.{part}");
            add(&|x| {
                let projected = self.linear(&name("attn.c_attn"), &self.norm(&name("ln_1"), x));
                self.linear(&name("attn.c_proj"), &self.attention(&projected))
            });
            add(&|x| {
                let mut hidden = self.linear(&name("mlp.c_fc"), &self.norm(&name("ln_2"), x));
                hidden.iter_mut().flatten().for_each(|x| *x = gelu(*x));
                self.linear(&name("mlp.c_proj"), &hidden)
            });
        }
        self.norm("ln_f", &x[first..]).iter().map(|row| embedding.iter().map(|it| dot(it, row)).collect()).collect()
    }

    fn tensor(&self, name: &str) -> Rows {
        let (_, view) = self.file.iter().find(|it| it.0.trim_start_matches("transformer.") == name).unwrap();
        let number = |bytes: &[u8]| f32::from_le_bytes(bytes.try_into().unwrap()).into();
        view.data().chunks(4 * view.shape().last().unwrap()).map(|row| row.chunks(4).map(number).collect()).collect()
    }

    fn weight_and_bias(&self, name: &str) -> (Rows, Vec<f64>) {
        (self.tensor(&format!("{name}.weight")), self.tensor(&format!("{name}.bias")).concat())
    }

    fn linear(&self, name: &str, x: &[Vec<f64>]) -> Rows {
        let (weight, bias) = self.weight_and_bias(name);
        let project = |row: &Vec<f64>| {
            let mut out = bias.clone();
            row.iter().zip(&weight).for_each(|(&x, weights)| add_scaled(&mut out, x, weights));
            out
        };
        x.iter().map(project).collect()
    }

    fn norm(&self, name: &str, x: &[Vec<f64>]) -> Rows {
        let (weight, bias) = self.weight_and_bias(name);
        let epsilon = self.config["layer_norm_epsilon"].as_f64().unwrap();
        let normalize = |row: &Vec<f64>| {
            let mean = row.iter().sum::<f64>() / row.len() as f64;
            let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
            (0..row.len()).map(|i| (row[i] - mean) / (variance + epsilon).sqrt() * weight[0][i] + bias[i]).collect()
        };
        x.iter().map(normalize).collect()
    }

    /// Each row of `projected` is a query, a key and a value.
    fn attention(&self, projected: &Rows) -> Rows {
        let (width, heads) = (projected[0].len() / 3, self.config["n_head"].as_u64().unwrap() as usize);
        let size = width / heads;
        let attend = |position: usize, head: usize| {
            let part = |row: usize, third: usize| &projected[row][third * width + head * size..][..size];
            let score = |row| dot(part(position, 0), part(row, 1)) / (size as f64).sqrt();
            let scores: Vec<_> = (0..=position).map(score).collect();
            let largest = scores.iter().copied().fold(f64::MIN, f64::max);
            let total: f64 = scores.iter().map(|score| (score - largest).exp()).sum();
            let mut out = vec![0.0; size];
            for (row, score) in scores.iter().enumerate() {
                add_scaled(&mut out, (score - largest).exp() / total, part(row, 2));
            }
            out
        };
        (0..projected.len()).map(|position| (0..heads).flat_map(|head| attend(position, head)).collect()).collect()
    }
}
