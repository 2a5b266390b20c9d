//! Real wgpu dispatches MLX's softmax from a wrapped file, and gets the numbers of the formula.

use airlift::{Alias, Wrapping, contract};
use airlift_test_support::{application, libraries};
use std::process::Command;

const KERNEL: &str = "block_softmax_float32";
const MAX_RELATIVE_ERROR: f64 = 1e-5;

fn softmax_by_wgpu(numbers: &[f32]) -> Vec<f64> {
    let mut wrapping = Wrapping::default();
    wrapping.alias = Some(Alias { name: "main".into(), function: KERNEL.into() });
    wrapping.constants.set_u32(contract::THREADGROUP_SIZE, 64);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, airlift::wrap(libraries::function("mlx", KERNEL).bitcode(), &wrapping).unwrap()).unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_airlift-wgpu"));
    command.arg(file.path()).args(numbers.iter().map(f32::to_string));
    let printed = application::run_with_layer(&mut command);
    printed.strip_prefix("softmax = ").unwrap().split_whitespace().map(|text| text.parse().unwrap()).collect()
}

#[test]
fn the_softmax_is_right_in_one_simd_group_and_across_two() {
    for length in [3, 201] {
        let numbers: Vec<f32> = (0..length).map(|index| (index * 37 % 101) as f32 / 16.0 - 3.0).collect();
        let powers: Vec<f64> = numbers.iter().map(|&number| f64::from(number).exp()).collect();
        let sum: f64 = powers.iter().sum();

        let found = softmax_by_wgpu(&numbers);
        assert_eq!(found.len(), length);
        for (index, (found, power)) in found.iter().zip(&powers).enumerate() {
            let expected = power / sum;
            assert!(
                (found / expected - 1.0).abs() < MAX_RELATIVE_ERROR,
                "{index} of {length}: {found}, not {expected}"
            );
        }
    }
}
