//! Random orders of binds, pushes, descriptor buffers, shader objects and pipeline creation, against the model.

use super::begin_recording;
use super::model::{Code, LAYOUTS, Layout, Model, Program, REGION_COUNT, SetKind};
use super::rig::{Form, Push, Rig, open_gpu};
use airlift_test_support::vk;
use fastrand::Rng;
use std::mem;

const SEEDS: u64 = 60;
const STEPS: usize = 80;
const FIRST_SAMPLING: Program = Program { code: Code::Sampling, layout: LAYOUTS[0], is_shader_object: false };

/// What the device can do, and the test may choose from.
struct Choices {
    layouts: Vec<Layout>,
    programs: Vec<Program>,
    forms: Vec<Form>,
}

impl Choices {
    fn new(rig: &Rig, metal_codes: &[Code]) -> Self {
        let instance = &rig.gpu.instance;
        let layouts: Vec<_> = LAYOUTS.into_iter().filter(|layout| rig.layouts.contains_key(layout)).collect();
        let mut programs = Vec::new();
        for &layout in &layouts {
            let mut codes: Vec<_> = (0..layout.len()).map(|set| Code::Spirv { set }).collect();
            codes.extend(metal_codes);
            // The layer supplies no samplers beside descriptor buffers.
            codes.retain(|&code| code != Code::Sampling || layout[0] != SetKind::Buffered);
            programs.extend(codes.into_iter().map(|code| Program { code, layout, is_shader_object: false }));
        }
        if instance.offers(vk::EXT_SHADER_OBJECT_NAME) {
            programs.extend(programs.clone().into_iter().map(|program| Program { is_shader_object: true, ..program }));
        }
        let mut forms = vec![Form::First];
        if instance.offers(vk::KHR_MAINTENANCE6_NAME) {
            forms.push(Form::Second);
        }
        Self { layouts, programs, forms }
    }
}

/// Makes each command both on the device and in the model.
struct Walk<'a, 'g> {
    rig: &'a mut Rig<'g>,
    choices: &'a Choices,
    commands: vk::CommandBuffer,
    model: &'a mut Model,
    rng: Rng,
    program: Option<Program>,
    /// Validation forgets the descriptor buffer at any bind of a set.
    has_descriptor_buffer: bool,
    has_offsets: bool,
}

impl Walk<'_, '_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn step(&mut self) {
        let choices = self.choices;
        match self.rng.u32(..20) {
            0..2 => self.bind_descriptor_buffer(),
            2..6 => {
                let layout = self.pick(&choices.layouts);
                let first = self.rng.usize(..layout.len());
                self.bind_descriptors(layout, first);
            }
            6..10 => {
                let program = self.pick(&choices.programs);
                self.bind_program(program);
            }
            10..15 => self.dispatch(),
            _ => {
                // A program that relies on what is bound shows whether that has lasted.
                let mut ready = choices.programs.clone();
                ready.retain(|program| self.model.region(program.layout, program.set()).is_some());
                if let Some(program) = self.rng.choice(ready) {
                    self.bind_program(program);
                    self.dispatch();
                }
            }
        }
    }

    /// Binds sets over any offsets, before a command that ends those. Validation would go on finding them, and Mesa
    /// 26's lavapipe would use a freed binding of the descriptor buffer, with or without the layer.
    fn cover_offsets(&mut self) {
        const LAYOUT: Layout = &[SetKind::Plain; 2];
        if mem::take(&mut self.has_offsets) {
            println!("cover the offsets");
            self.rig.bind_sets(self.commands, Form::First, LAYOUT, 0, &[0, 0]);
            self.model.bind(LAYOUT, 0..2, &[0, 0]);
        }
    }

    fn bind_descriptor_buffer(&mut self) {
        self.cover_offsets();
        println!("bind the descriptor buffer");
        self.rig.bind_descriptor_buffer(self.commands);
        self.model.unbind_all();
        self.has_descriptor_buffer = true;
    }

    fn bind_program(&mut self, program: Program) {
        println!("bind {program:?}");
        self.rig.bind_program(self.commands, program);
        self.program = Some(program);
    }

    /// Gives descriptors to the set `first`, and perhaps to some after it.
    fn bind_descriptors(&mut self, layout: Layout, first: usize) {
        let form = self.pick(&self.choices.forms);
        let is_buffered = layout[first] == SetKind::Buffered;
        if !is_buffered {
            self.cover_offsets();
        } else if !self.has_descriptor_buffer {
            self.bind_descriptor_buffer();
        }
        self.has_descriptor_buffer = is_buffered;
        if layout[first] == SetKind::Pushed {
            return self.push(form, layout, first);
        }
        let max_count = layout[first..].iter().take_while(|&&kind| kind != SetKind::Pushed).count();
        let regions: Vec<_> = (0..self.rng.usize(1..=max_count)).map(|_| self.rng.usize(..REGION_COUNT)).collect();
        println!("bind regions {regions:?} from set {first} of {layout:?}, {form:?}");
        if is_buffered {
            self.has_offsets = true;
            self.rig.set_offsets(self.commands, form, layout, first, &regions);
        } else {
            self.rig.bind_sets(self.commands, form, layout, first, &regions);
        }
        self.model.bind(layout, first..first + regions.len(), &regions);
    }

    fn push(&mut self, form: Form, layout: Layout, set: usize) {
        let new_region = self.rng.usize(..REGION_COUNT);
        let (push, region) = match self.model.region(layout, set) {
            None => (Push::Both, new_region),
            Some(old_region) => self.pick(&[(Push::BufferOnly, new_region), (Push::ImageOnly, old_region)]),
        };
        println!("push {push:?} with region {region} to set {set} of {layout:?}, {form:?}");
        self.rig.push(self.commands, form, layout, set, push, region);
        self.model.bind(layout, set..set + 1, &[region]);
    }

    fn dispatch(&mut self) {
        let Some(program) = self.program else { return };
        if self.model.region(program.layout, program.set()).is_none() {
            self.bind_descriptors(program.layout, program.set());
        }
        println!("dispatch");
        unsafe { self.rig.gpu.cmd_dispatch(self.commands, 1, 1, 1) };
        self.rig.gpu.barrier(self.commands);
        self.model.dispatch(program);
    }
}

/// Programs are created as they are first bound. A failure shows each seed's commands.
fn check_random_orders(rig: &mut Rig, metal_codes: &[Code]) {
    let choices = Choices::new(rig, metal_codes);
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut model = Model::default();
        rig.gpu.submit(|commands| {
            let rng = Rng::with_seed(seed);
            let mut walk = Walk {
                rig,
                choices: &choices,
                commands,
                model: &mut model,
                rng,
                program: None,
                has_descriptor_buffer: false,
                has_offsets: false,
            };
            for _ in 0..STEPS {
                walk.step();
            }
        });
        assert_eq!(rig.take_marks(), model.marks, "seed {seed}");
    }
    assert!(!rig.gpu.instance.take_warnings().concat().contains("being recorded"));
}

#[test]
fn without_supplied_samplers_and_then_with_them() {
    let gpu = open_gpu();
    let mut rig = Rig::new(&gpu);
    check_random_orders(&mut rig, &[Code::Metal]);
    rig.create(FIRST_SAMPLING);
    check_random_orders(&mut rig, &[Code::Metal, Code::Sampling]);
}

#[test]
fn with_the_sampler_set_past_every_layout() {
    let gpu = open_gpu();
    let mut rig = Rig::new(&gpu);
    let open_recording = begin_recording(&gpu);
    rig.create(FIRST_SAMPLING);
    drop(open_recording);
    check_random_orders(&mut rig, &[Code::Sampling]);
}
