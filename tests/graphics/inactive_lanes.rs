//! Lanes that have taken another branch, left a loop, or become helpers.

use crate::canvas::{N, Texel, assert_picture, shade, target, with_and_without_demote};
use crate::shaders::{TEXTURE, finish, fragment, placing, returning_colour};
use airlift_test_support::{Air, Draw, Function, Gpu, Grid, Image, ImageShape, vk};

/// Runs `inside`, which defines the floats `%r0` to `%r3`, in odd columns. The others are black.
fn in_odd_columns(inside: &str) -> Function<'static> {
    let joined = |at| format!("%c{at} = phi float [ %r{at}, %inside ], [ 0.0, %entry ]\n");
    let body = format!(
        "%odd = trunc i32 %i to i1
         br i1 %odd, label %inside, label %done
         inside:
         {inside}
         br label %done
         done:
         {}{}",
        [0, 1, 2, 3].map(joined).concat(),
        returning_colour(["%c0", "%c1", "%c2", "%c3"])
    );
    finish(fragment(), &body)
}

#[test]
fn quad_functions_leave_out_the_lanes_of_another_branch() {
    let shader = in_odd_columns(
        "%r0 = call float @air.quad_sum.f32(float %x)
         %r1 = call float @air.quad_min.f32(float %x)
         %mask = call i16 @air.quad_active_threads_mask()
         %r2 = uitofp i16 %mask to float
         %r3 = call float @air.quad_broadcast_first.f32(float %x)",
    );
    assert_picture(&shade(&Gpu::new(), shader), 0.0, |x, _| {
        let own = x as f32 + 0.5;
        if x % 2 == 1 { [2.0 * own, own, 0b1010 as f32, own] } else { [0.0; 4] }
    });
}

#[test]
fn simd_functions_leave_them_out_too() {
    let shader = in_odd_columns(
        "%r0 = call float @air.simd_shuffle_xor.f32(float %y, i16 1)
         %r1 = call float @air.simd_shuffle_xor.f32(float %y, i16 2)
         %parity = and i32 %i, 1
         %least = call i32 @air.simd_min.u.i32(i32 %parity)
         %r2 = uitofp i32 %least to float
         %ballot = call i64 @air.simd_active_threads_mask.i64()
         %even_lanes = and i64 %ballot, 1431655765
         %r3 = uitofp i64 %even_lanes to float",
    );
    assert_picture(&shade(&Gpu::new(), shader), 0.0, |x, y| {
        if x % 2 == 1 { [0.0, (y ^ 1) as f32 + 0.5, 1.0, 0.0] } else { [0.0; 4] }
    });
}

#[test]
fn a_quad_sum_leaves_out_the_lanes_that_have_left_a_loop() {
    let body = "br label %loop
                loop:
                %round = phi i32 [ 0, %entry ], [ %next, %loop ]
                %total = phi float [ 0.0, %entry ], [ %new, %loop ]
                %count = call float @air.quad_sum.f32(float 1.0)
                %new = fadd float %total, %count
                %next = add i32 %round, 1
                %again = icmp ult i32 %round, %lane
                br i1 %again, label %loop, label %done
                done:
                %after = call float @air.quad_sum.f32(float 1.0)\n";
    let inputs = fragment().builtin("thread_index_in_quadgroup", "uint", "lane").body(body);
    let declared = inputs.globals("declare float @air.quad_sum.f32(float)");
    let shader = finish(declared, &returning_colour(["%new", "%after", "0.0", "0.0"]));
    assert_picture(&shade(&Gpu::new(), shader), 0.0, |x, y| [[4.0, 7.0, 9.0, 10.0][y % 2 * 2 + x % 2], 4.0, 0.0, 0.0]);
}

fn is_in_corner(x: usize, y: usize) -> bool {
    x + y < 7
}

/// Runs `shader` on the pixels that are [in the corner](is_in_corner). The triangle needs no clipping, which would add
/// edges, and so helpers, within it.
fn shade_corner<'g>(gpu: &'g Gpu, shader: Function) -> Image<'g> {
    let positions = gpu.buffer(&[[-1f32, 1.0, 0.0, 1.0], [0.875, 1.0, 0.0, 1.0], [-1.0, -0.875, 0.0, 1.0]]);
    let vertex = finish(placing(), "ret <4 x float> %p").buffer(0, &positions);
    let target = target(gpu);
    gpu.draw(&Draw::new(vertex, shader, &target));
    target
}

#[test]
fn a_discarded_lane_is_a_helper_from_then_on() {
    let body = "%was = call i1 @air.simd_is_helper_thread()
                %odd = trunc i32 %i to i1
                br i1 %odd, label %cut, label %rest
                cut:
                call void @air.discard_fragment()
                br label %rest
                rest:
                %is = call i1 @air.quad_is_helper_thread()
                %before = uitofp i1 %was to float
                %after = uitofp i1 %is to float
                %beside_before = call float @air.quad_shuffle_xor.f32(float %before, i16 1)
                %beside_after = call float @air.quad_shuffle_xor.f32(float %after, i16 1)\n";
    let shader = finish(
        fragment(),
        &(body.to_owned() + &returning_colour(["%beside_before", "%beside_after", "%after", "1.0"])),
    );
    let gpu = Gpu::new();
    for shader in with_and_without_demote(&gpu, shader) {
        assert_picture(&shade_corner(&gpu, shader), 0.0, |x, y| {
            let was_helper = !is_in_corner(x + 1, y);
            if is_in_corner(x, y) && x % 2 == 0 { [was_helper.into(), 1.0, 0.0, 1.0] } else { [0.0; 4] }
        });
    }
}

/// Each fragment adds 1 with its own loop, and takes a float maximum, which is a loop of Airlift's. The helpers along
/// the triangle's edge show their neighbours how many rounds they took.
#[test]
fn helpers_leave_compare_exchange_loops_at_once() {
    let body = "%expected = alloca i32
                %index = mul i32 %j, 8
                %pixel = add i32 %index, %i
                %own = getelementptr [2 x i32], ptr addrspace(1) %cells, i32 %pixel
                %greatest = getelementptr i32, ptr addrspace(1) %own, i32 1
                store i32 77, ptr %expected
                br label %loop
                loop:
                %round = phi float [ 1.0, %entry ], [ %next, %loop ]
                %seen = load i32, ptr %expected
                %new = add i32 %seen, 1
                %old = call i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1) %own, ptr %expected, i32 %new, i32 0, i32 0, i32 2, i1 true)
                %failed = icmp ne i32 %old, %seen
                %next = fadd float %round, 1.0
                br i1 %failed, label %loop, label %done
                done:
                %before = call float @air.atomic.global.max.f32(ptr addrspace(1) %greatest, float 2.0, i32 0, i32 2, i1 true)
                %beside = call float @air.quad_shuffle_xor.f32(float %round, i16 1)\n";
    let gpu = Gpu::new();
    let cells = gpu.buffer(&[[5u32, 0]; N * N]);
    let shader = finish(
        fragment().buffer(0, "cells"),
        &(body.to_owned() + &returning_colour(["%round", "%beside", "0.0", "1.0"])),
    );
    let target = shade_corner(&gpu, shader.buffer(0, &cells));

    let rounds = |x: usize, y: usize| if is_in_corner(x, y) { 2.0 } else { 1.0 };
    let colour = |x, y| -> Texel { if is_in_corner(x, y) { [2.0, rounds(x ^ 1, y), 0.0, 1.0] } else { [0.0; 4] } };
    assert_picture(&target, 0.0, colour);
    let cell = |at| if is_in_corner(at % N, at / N) { [6, 2f32.to_bits()] } else { [5, 0] };
    assert_eq!(cells.read::<[u32; 2]>(), (0..N * N).map(cell).collect::<Vec<_>>());
}

/// In lockstep, 32 lanes take a counter past 64 in three rounds each.
#[test]
fn lanes_go_round_a_texture_atomic_together() {
    let air = Air::kernel("main").texture(0, "texture2d<uint, read_write>", "texture").buffer(0, "rounds");
    let body = format!(
        "br label %loop
         loop:
         %round = phi i32 [ 1, %entry ], [ %next, %loop ]
         %texel = call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32({TEXTURE}, <2 x i32> zeroinitializer, <4 x i32> splat (i32 1), i32 0, i32 3)
         %old = extractelement <4 x i32> %texel, i32 0
         %next = add i32 %round, 1
         %again = icmp ult i32 %old, 64
         br i1 %again, label %loop, label %done
         done:
         %most = call i32 @air.simd_max.u.i32(i32 %round)
         store i32 %most, ptr addrspace(1) %rounds
         ret void"
    );
    let gpu = Gpu::new();
    let counter = gpu.image_with(ImageShape::new(vk::Format::R32_UINT, 1, 1), &[0u32]);
    let rounds = gpu.buffer(&[0u32]);
    gpu.dispatch(&finish(air, &body).storage_texture(0, &counter).buffer(0, &rounds), Grid::groups([1; 3], [32, 1, 1]));
    assert_eq!(rounds.read::<u32>(), [3]);
}
