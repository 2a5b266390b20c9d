//! The model's numbers, with the validation layer below Airlift. The instance fails a test on any validation error.

use crate::checkpoint::{CONTEXT, Checkpoint};
use crate::reference::Reference;
use airlift::Library;
use airlift_gpt2::{Config, Gpu, Model, files};
use airlift_test_support::Instance;
use tokenizers::Tokenizer;

fn with_model(config: &[u8], safetensors: &[u8], test: impl FnOnce(&mut Model, &Reference)) {
    let instance = Instance::new(&Default::default());
    let library = Library::open(files::read(&files::pinned_metallib().unwrap()).unwrap()).unwrap();
    let gpu = Gpu::new(&instance, library).unwrap();
    let mut model = Model::new(&gpu, &Config::parse(config).unwrap(), safetensors).unwrap();
    test(&mut model, &Reference::new(config, safetensors));
    let cache = gpu.layer.cache_statistics();
    assert_eq!(cache.hits, cache.misses, "reflection translates each kernel, and its pipeline finds it in the cache");
}

fn with_tiny_model(checkpoint: Checkpoint, test: impl FnOnce(&mut Model, &Reference)) {
    with_model(checkpoint.config.to_string().as_bytes(), &checkpoint.safetensors(), test);
}

/// Continues `prompt` by `count` tokens, and checks each step. The reference reads the model's own text: if it would
/// choose the same token at each position, that text is its greedy continuation too.
#[track_caller]
fn continue_as_the_reference_does(model: &mut Model, reference: &Reference, prompt: &[u32], count: usize) -> Vec<u32> {
    model.restart();
    let (mut text, mut read, mut logits) = (prompt.to_vec(), 0, Vec::new());
    for _ in 0..count {
        let token = model.predict(&text[read..]).unwrap();
        read = text.len();
        text.push(token);
        logits.push(model.logits().unwrap());
    }
    let expected = reference.logits(&text[..read], prompt.len() - 1);
    assert_eq!(expected.len(), count);
    for (position, (found, expected)) in (prompt.len()..).zip(logits.iter().zip(expected)) {
        let place = format!("token {position}, after a prompt of {}", prompt.len());
        assert_eq!(found.len(), expected.len());
        let largest = expected.iter().fold(0f64, |largest, x| largest.max(x.abs()));
        let errors = found.iter().zip(&expected).map(|(&found, expected)| (f64::from(found) - expected).abs());
        let error = errors.max_by(f64::total_cmp).unwrap() / largest;
        assert!(error < 1e-3, "the logits are off by {error} of the largest at {place}");
        let likeliest = (0..expected.len()).max_by(|&a, &b| expected[a].total_cmp(&expected[b]));
        assert_eq!(Some(text[position] as usize), likeliest, "at {place}");
    }
    text.split_off(prompt.len())
}

/// Its tensors' names have the prefix `transformer.`, and its embedding is too large for a descriptor.
#[test]
fn distilgpt2_gives_the_reference_s_logits_and_tokens() {
    let [config, tokenizer, safetensors] = ["config.json", "tokenizer.json", "model.safetensors"]
        .map(|file| files::read(&files::of_model("distilbert/distilgpt2", file).unwrap()).unwrap());
    let tokenizer = Tokenizer::from_bytes(tokenizer).unwrap();
    let prompt = tokenizer.encode("The capital of France is", false).unwrap();
    with_model(&config, &safetensors, |model, reference| {
        let tokens = continue_as_the_reference_does(model, reference, prompt.get_ids(), 20);
        // From Hugging Face's transformers, so that the reference is checked too.
        let expected =
            " the capital of the French Republic. The capital of France is the capital of the French Republic. The";
        assert_eq!(tokenizer.decode(&tokens, false).unwrap(), expected);
    });
}

#[test]
fn prompts_on_each_side_of_a_tile_are_right() {
    let mut random = fastrand::Rng::with_seed(1);
    with_tiny_model(Checkpoint::random(), |model, reference| {
        for length in [1, 2, 3, 32, 33, 34, 77, CONTEXT - 2] {
            let prompt: Vec<_> = (0..length).map(|_| random.u32(..256)).collect();
            continue_as_the_reference_does(model, reference, &prompt, 3);
        }
    });
}

/// Debian 12's lavapipe ends a shader's loops early, with no error, when they are too long.
#[test]
fn the_longest_sums_of_gpt2_xl_are_whole() {
    with_tiny_model(Checkpoint::with_inner_width(6400), |model, reference| {
        continue_as_the_reference_does(model, reference, &[7; 35], 1);
    });
}

#[test]
fn tokens_that_would_reach_outside_a_buffer_are_refused() {
    with_tiny_model(Checkpoint::random(), |model, _| {
        let mut refusal = |tokens: &[u32]| model.predict(tokens).unwrap_err().to_string();
        assert_eq!(refusal(&[]), "there are no tokens to continue");
        assert_eq!(refusal(&[0; CONTEXT + 1]), "321 tokens do not fit the model's context of 320");
        assert_eq!(refusal(&[0, 257]), "the tokenizer has tokens that the model lacks");
    });
}
