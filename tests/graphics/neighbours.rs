//! What a fragment learns from the others of its quad and its SIMD-group.

use crate::canvas::{N, Texel, assert_picture, shade, with_and_without_demote};
use crate::shaders::{finish, fragment, returning_colour};
use airlift_test_support::Gpu;

#[test]
fn derivatives_point_right_and_down_and_outlive_a_discard() {
    let body = "%across = fmul float %x, 3.0
                %down = fmul float %y, -5.0
                %ramp = fadd float %across, %down
                %is_cut = icmp eq i32 %i, %j
                br i1 %is_cut, label %cut, label %rest
                cut:
                call void @air.discard_fragment()
                br label %rest
                rest:
                %dx = call float @air.dfdx.f32(float %ramp)
                %dy = call float @air.dfdy.f32(float %ramp)
                %width = call float @air.fwidth.f32(float %ramp)
                %narrow = fptrunc float %ramp to half
                %narrow_dy = call half @air.dfdy.f16(half %narrow)
                %half_dy = fpext half %narrow_dy to float\n";
    let fragment = finish(fragment(), &(body.to_owned() + &returning_colour(["%dx", "%dy", "%width", "%half_dy"])));
    let gpu = Gpu::new();
    for fragment in with_and_without_demote(&gpu, fragment) {
        assert_picture(&shade(&gpu, fragment), 0.0, |x, y| if x == y { [0.0; 4] } else { [3.0, -5.0, 8.0, -5.0] });
    }
}

#[test]
fn a_quad_is_two_rows_of_two_pixels() {
    let inputs = fragment().builtin("thread_index_in_quadgroup", "uint", "lane");
    let body = "%row = fmul float %y, 8.0
                %own = fadd float %row, %x
                %red = uitofp i32 %lane to float
                %second = call float @air.quad_broadcast.f32(float %own, i16 1)
                %below = call float @air.quad_shuffle_xor.f32(float %own, i16 2)
                %sum = call float @air.quad_sum.f32(float %own)\n";
    let fragment = finish(inputs, &(body.to_owned() + &returning_colour(["%red", "%second", "%below", "%sum"])));
    let own = |x: usize, y: usize| (8 * y + x) as f32 + 4.5;
    assert_picture(&shade(&Gpu::new(), fragment), 0.0, |x, y| {
        let sum = own(x, y) + own(x ^ 1, y) + own(x, y ^ 1) + own(x ^ 1, y ^ 1);
        [(y % 2 * 2 + x % 2) as f32, own(x | 1, y & !1), own(x, y ^ 1), sum]
    });
}

/// Which pixels share a SIMD-group is the device's choice, so only what holds for any choice is checked.
#[test]
fn a_simd_group_reduces_over_several_fragments() {
    let body = "%least = call float @air.simd_min.f32(float %x)
                %most = call float @air.simd_max.f32(float %x)
                %sum = call float @air.simd_sum.f32(float %x)
                %count = call float @air.simd_sum.f32(float 1.0)\n";
    let fragment = finish(fragment(), &(body.to_owned() + &returning_colour(["%least", "%most", "%sum", "%count"])));
    let pixels = shade(&Gpu::new(), fragment).read::<Texel>();
    for (at, &[least, most, sum, count]) in pixels.iter().enumerate() {
        let own = (at % N) as f32 + 0.5;
        let is_possible = 0.5 <= least && (least..=most).contains(&own) && (1.0..=32.0).contains(&count);
        let others = count - 1.0;
        let adds_up = (most + others * least..=least + others * most).contains(&sum);
        assert!(is_possible && adds_up, "pixel {at} is {:?}", pixels[at]);
    }
    assert!(pixels.iter().any(|&[least, most, _, count]| least < most && count >= 4.0));
}
