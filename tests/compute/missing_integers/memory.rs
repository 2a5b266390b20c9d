//! Missing types in each kind of memory, and in variables.

use super::{INTEGERS, Poorer, STORAGE, THREADGROUP};
use crate::kernel::{kernel, kernel_sharing, noise};
use airlift::{Feature, Library};
use airlift_test_support::{Function, Gpu};

const THREADS: usize = THREADGROUP as usize;
const TYPES: [usize; 3] = [8, 16, 64];

/// Each thread takes its element through a table, private memory, a loop and threadgroup memory, and its neighbour
/// stores it. So several threads write each word of a narrow type.
const JOURNEY: &str = "
    %own.N = getelementptr iN, ptr addrspace(1) %data, i32 %index.N
    %x.N = load iN, ptr addrspace(1) %own.N
    %entry.N = getelementptr [3 x iN], ptr addrspace(2) @table.N, i32 0, i32 %third
    %constant.N = load iN, ptr addrspace(2) %entry.N
    %array.N = alloca [3 x iN]
    store [3 x iN] [iN 1, iN 1, iN 1], ptr %array.N
    %slot.N = getelementptr [3 x iN], ptr %array.N, i32 0, i32 %third
    store iN %x.N, ptr %slot.N
    %middle.N = getelementptr [3 x iN], ptr %array.N, i32 0, i32 1
    %kept.N = load iN, ptr %middle.N
    %sum.N = call iN @add_often.N(iN %kept.N, iN %constant.N, i32 %third)
    %put.N = getelementptr iN, ptr addrspace(3) @shared.N, i32 %id
    store iN %sum.N, ptr addrspace(3) %put.N
    call void @sync()
    %get.N = getelementptr iN, ptr addrspace(3) @shared.N, i32 %neighbour
    %moved.N = load iN, ptr addrspace(3) %get.N
    %result.N = xor iN %moved.N, %x.N
    store iN %result.N, ptr addrspace(1) %own.N";

const JOURNEY_GLOBALS: &str = "
    @table.N = internal addrspace(2) constant [3 x iN] [iN -1, iN 100, iN -77]
    @shared.N = internal addrspace(3) global [64 x iN] undef
    define internal iN @add_often.N(iN %start, iN %step, i32 %last) {
    entry:
      br label %loop
    loop:
      %total = phi iN [ %start, %entry ], [ %more, %loop ]
      %round = phi i32 [ 0, %entry ], [ %next, %loop ]
      %more = add iN %total, %step
      %next = add i32 %round, 1
      %again = icmp ult i32 %round, %last
      br i1 %again, label %loop, label %done
    done:
      ret iN %more
    }";

/// The bytes that each type has for its elements.
const REGION: usize = THREADS * size_of::<u64>();

fn after_journeys(start: &[u8]) -> Vec<u8> {
    let mut end = start.to_vec();
    for (region, bits) in TYPES.into_iter().enumerate() {
        let size = bits / 8;
        let place = |id: usize| region * REGION + id * size;
        let element = |id: usize| bytemuck::pod_read_unaligned::<u64>(&start[place(id)..][..8]);
        for id in 0..THREADS {
            let third = (id ^ 1) % 3;
            let kept = if third == 1 { element(id ^ 1) } else { 1 };
            let sum = kept.wrapping_add_signed([-1, 100, -77][third] * (third as i64 + 1));
            end[place(id)..][..size].copy_from_slice(&(sum ^ element(id)).to_le_bytes()[..size]);
        }
    }
    end
}

#[test]
fn every_memory_holds_every_type_and_neighbours_lose_nothing() {
    let mut air = kernel_sharing(1).body("%third = urem i32 %id, 3\n %neighbour = xor i32 %id, 1");
    for (region, bits) in TYPES.into_iter().enumerate() {
        let with_type = |text: &str| text.replace('N', &bits.to_string());
        air = air.body(&format!("%index.{bits} = add i32 %id, {}", region * REGION / (bits / 8)));
        air = air.globals(&with_type(JOURNEY_GLOBALS)).body(&with_type(JOURNEY));
    }
    let code = air.body("ret void").assemble();
    let start = noise(TYPES.len() * REGION);
    let gpu = Gpu::new();
    let mut devices = Poorer::all(&gpu, &INTEGERS);
    devices.push(Poorer::new(&gpu, &STORAGE));
    devices.push(Poorer::new(&gpu, &[&INTEGERS[..], &STORAGE].concat()));
    for device in devices {
        let [bound, addressed] = [(); 2].map(|()| gpu.buffer(&start));
        device.dispatch(&Function::new(&code, "main").buffer(0, &bound), 1);
        assert_eq!(bound.read::<u8>(), after_journeys(&start), "{:?}", device.features);
        device.dispatch(&Function::new(&code, "main").by_address(0, addressed.address()), 1);
        assert_eq!(addressed.read::<u8>(), after_journeys(&start), "by address, {:?}", device.features);
    }
}

#[test]
fn of_bytes_that_race_for_one_place_one_wins() {
    let air = kernel().body(
        "%position = urem i32 %id, 8
         %bit = shl i32 1, %position
         %byte = trunc i32 %bit to i8
         store i8 %byte, ptr addrspace(1) %data
         ret void",
    );
    let gpu = Gpu::new();
    let bytes = Poorer::new(&gpu, &STORAGE).run(&air, &[0, 5, 6, 7u8], THREADS);
    assert!(bytes[0].is_power_of_two() && bytes[1..] == [5, 6, 7], "{bytes:?}");
}

#[test]
fn a_loaded_address_is_tested_for_nil_and_followed() {
    let air = kernel().body(
        "%from = getelementptr ptr addrspace(1), ptr addrspace(1) %data, i32 %id
         %counter = load ptr addrspace(1), ptr addrspace(1) %from
         %is_nil = icmp eq ptr addrspace(1) %counter, null
         br i1 %is_nil, label %done, label %count
         count:
         %old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counter, i32 %id, i32 0, i32 2, i1 true)
         br label %done
         done:
         ret void",
    );
    let air = air.globals("declare i32 @air.atomic.global.add.u.i32(ptr addrspace(1), i32, i32, i32, i1)");
    let gpu = Gpu::new();
    let counter = gpu.buffer(&[0u32]);
    let addresses: Vec<u64> = (0..THREADS).map(|id| if id < 10 { counter.address() } else { 0 }).collect();
    Poorer::new(&gpu, &INTEGERS).run(&air, &addresses, THREADS);
    assert_eq!(counter.read::<u32>(), [45]);
}

#[test]
fn a_64_bit_atomic_is_refused_by_its_feature() {
    let air = kernel().globals("declare void @air.atomic.global.max.u.i64(ptr addrspace(1), i64, i32, i32, i1)").body(
        "call void @air.atomic.global.max.u.i64(ptr addrspace(1) %data, i64 1, i32 0, i32 2, i1 true)\n ret void",
    );
    let mut options = airlift::Options::default();
    options.target.features.remove(Feature::Int64);
    options.target.features.remove(Feature::BufferInt64Atomics);
    let error = Library::open(air.assemble()).unwrap().function("main").unwrap().translate(&options).unwrap_err();
    assert!(error.to_string().contains("shaderBufferInt64Atomics"), "{error}");
}

/// It takes its sizes as 64-bit integers, and indexes with them.
#[test]
fn ggml_sums_rows_in_words_alone() {
    const COLUMNS: usize = 5;
    let gpu = Gpu::new();
    let input: Vec<f32> = noise(COLUMNS * THREADS).into_iter().map(f32::from).collect();
    let [source, output] = [&input[..], &[0.0; THREADS]].map(|data| gpu.buffer(data));
    let row_bytes = COLUMNS * size_of::<f32>();
    // The extents and the strides of the input, of an unused second one, and of the output.
    let shapes = [[COLUMNS, THREADS, 1, 1, 4, row_bytes, 0, 0], [0; 8], [1, THREADS, 1, 1, 4, 4, 0, 0]];
    let sizes: Vec<_> = shapes.as_flattened().iter().map(|&size| gpu.buffer(&[size as u64])).collect();
    let mut kernel = Function::from_package("ggml", "kernel_sum_rows").buffer(0, &source).buffer(1, &output);
    for (index, size) in (2..).zip(&sizes) {
        kernel = kernel.buffer(index, size);
    }
    Poorer::new(&gpu, &[&INTEGERS[..], &STORAGE].concat()).dispatch(&kernel, 1);
    let sums: Vec<f32> = input.chunks(COLUMNS).map(|row| row.iter().sum()).collect();
    assert_eq!(output.read::<f32>(), sums);
}

#[test]
fn pytorch_adds_bytes_at_odd_addresses_in_words_alone() {
    let gpu = Gpu::new();
    let left = noise(THREADS + 4);
    let right = noise(THREADS);
    let [a, b, output] = [&left[..], &right, &[9; THREADS + 4]].map(|data| gpu.buffer(data));
    let kernel = Function::from_package("torch", "add_dense_uchar_uchar").buffer(2, &b);
    let kernel = kernel.by_address(0, output.address() + 1).by_address(1, a.address() + 3);
    Poorer::new(&gpu, &[&INTEGERS[..], &STORAGE].concat()).dispatch(&kernel, 1);
    let sums = left[3..].iter().zip(&right).map(|(a, b)| a.wrapping_add(*b));
    assert_eq!(output.read::<u8>(), [9].into_iter().chain(sums).chain([9; 3]).collect::<Vec<_>>());
}
