//! Several pipelines in one call, and the flags that govern them.

use crate::shaders::{STORE, STORE_SPIRV, Store, UNKNOWN};
use airlift_test_support::{Gpu, ash, skip, vk};
use vk::{PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};

/// The result code, and what each pipeline stores. `None` for a null handle.
fn run(gpu: &Gpu, store: &Store, infos: &[vk::ComputePipelineCreateInfo]) -> (vk::Result, Vec<Option<u32>>) {
    let mut pipelines = vec![<vk::Pipeline as vk::Handle>::from_raw(0xBAD); infos.len()];
    let (create, count) = (gpu.fp_v1_0().create_compute_pipelines, infos.len() as u32);
    let code = unsafe {
        create(gpu.handle(), Default::default(), count, infos.as_ptr(), std::ptr::null(), pipelines.as_mut_ptr())
    };
    let pipelines: Vec<_> = pipelines.into_iter().map(|it| gpu.own(Ok(it), ash::Device::destroy_pipeline)).collect();
    (code, pipelines.iter().map(|it| (**it != vk::Pipeline::null()).then(|| store.run(**it))).collect())
}

#[test]
fn only_the_failures_of_a_mixed_batch_are_null_unless_it_returns_early() {
    let gpu = Gpu::new();
    let store = Store::new(&gpu);
    let codes: [(&[u8], _); 4] =
        [(&STORE_SPIRV, "main"), (&UNKNOWN, "unknown"), (&STORE, "store"), (&STORE_SPIRV, "main")];
    let stages: Vec<_> = (1..).zip(codes).map(|(value, (code, name))| store.stage(code, name, value)).collect();
    let mut infos: Vec<_> = stages.iter().map(|stage| store.info(stage)).collect();
    assert_eq!(run(&gpu, &store, &infos), (vk::Result::ERROR_INVALID_SHADER_NV, vec![Some(1), None, Some(3), Some(4)]));
    infos[1].flags = Flags::EARLY_RETURN_ON_FAILURE;
    assert_eq!(run(&gpu, &store, &infos), (vk::Result::ERROR_INVALID_SHADER_NV, vec![Some(1), None, None, None]));
    assert_eq!(gpu.instance.take_refusals().len(), 2);
}

#[test]
fn a_derivative_finds_its_base_or_does_without_one_that_failed() {
    let gpu = Gpu::new();
    let store = Store::new(&gpu);
    let (bad, good) = (store.stage(&UNKNOWN, "unknown", 0), store.stage(&STORE, "store", 5));
    let base = |stage| store.info(stage).flags(Flags::ALLOW_DERIVATIVES);
    let derived = |index| store.info(&good).flags(Flags::DERIVATIVE).base_pipeline_index(index);
    let (_, values) = run(&gpu, &store, &[base(&bad), base(&good), derived(0), derived(1)]);
    assert_eq!((values, gpu.instance.take_refusals().len()), (vec![None, Some(5), Some(5), Some(5)], 1));
}

#[test]
fn fail_on_compile_required_translates_nothing() {
    let gpu = Gpu::new();
    let store = Store::new(&gpu);
    let (stage, bad) = (store.stage(&STORE, "store", 5), store.stage(&STORE, "absent", 0));
    let quick = store.info(&stage).flags(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
    assert_eq!(run(&gpu, &store, &[quick]), (vk::Result::PIPELINE_COMPILE_REQUIRED, vec![None]));
    if gpu.instance.offers(vk::KHR_MAINTENANCE5_NAME) {
        let wide = vk::PipelineCreateFlags2KHR::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
        let mut wide = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(wide);
        assert_eq!(
            run(&gpu, &store, &[store.info(&stage).push_next(&mut wide)]).0,
            vk::Result::PIPELINE_COMPILE_REQUIRED
        );
    } else {
        skip("the flag in its 64-bit form: the driver lacks VK_KHR_maintenance5");
    }
    assert_eq!(run(&gpu, &store, &[quick, store.info(&bad), quick]).0, vk::Result::ERROR_INVALID_SHADER_NV);
    assert_eq!((gpu.cache_statistics().misses, gpu.instance.take_refusals().len()), (0, 1));

    // From here on it is for the driver to say.
    assert_eq!(run(&gpu, &store, &[store.info(&stage), quick]).1[0], Some(5));
    assert_eq!(gpu.cache_statistics().hits, 1);
}

#[test]
fn feedback_is_valid_for_a_success_and_cleared_for_a_refusal() {
    let gpu = Gpu::new();
    let store = Store::new(&gpu);
    let feedback_for = |name| {
        let stage = store.stage(&STORE, name, 1);
        let stale = vk::PipelineCreationFeedback {
            flags: Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT,
            duration: 0,
        };
        let (mut whole, mut stages) = (stale, [stale]);
        let feedback = vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut whole);
        let _ = run(
            &gpu,
            &store,
            &[store.info(&stage).push_next(&mut feedback.pipeline_stage_creation_feedbacks(&mut stages))],
        );
        (whole, stages[0])
    };
    let (whole, _) = feedback_for("store");
    assert!(whole.flags == Feedback::VALID && whole.duration > 0, "{whole:?}");
    let (whole, stage) = feedback_for("absent");
    assert!(whole.flags.is_empty() && stage.flags.is_empty());
    assert_eq!(gpu.instance.take_refusals().len(), 1);
}
