//! What cannot be known of Apple's driver is not guessed.

use airlift::Options;
use airlift_test_support::libraries;

fn refusal(name: &str) -> String {
    libraries::function("torch", name).translate(&Options::default()).unwrap_err().to_string()
}

#[test]
fn a_kernel_that_assumes_apples_layout() {
    for generation in ["a10", "pre_a10"] {
        let message = refusal(&format!("prefill_attention_mpp_{generation}_half_bd128_hm0_dc0_ck0_maskhalf"));
        assert!(message.contains("without asking for their coordinates"), "{message}");
    }
}

#[test]
fn a_tensor_with_block_scales() {
    let message = refusal("scaled_mm_native_mxfp8_float");
    assert!(message.contains("block scales"), "{message}");
}
