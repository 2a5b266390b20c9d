//! More varyings than a device has locations.

use crate::canvas::{assert_picture, target};
use crate::shaders::{covering, finish, fragment, returning, returning_colour};
use airlift::{Library, Options};
use airlift_test_support::{Draw, Function, Gpu};

/// Writes `count` varyings. Each third is an integer, its own number; the others are that plus the position's x.
fn writing(count: usize) -> Function<'static> {
    let mut air = covering();
    let mut outputs = vec!["<4 x float> %p".to_owned()];
    for at in 0..count {
        let is_integer = at % 3 == 0;
        air = air.varying_out(&format!("user(v{at})"), if is_integer { "int" } else { "float" }, "v");
        air = air.body(&format!("%v{at} = fadd float %px, {at}.0"));
        outputs.push(if is_integer { format!("i32 {at}") } else { format!("float %v{at}") });
    }
    finish(air, &returning(&outputs.iter().map(String::as_str).collect::<Vec<_>>()))
}

#[test]
fn sixty_varyings_keep_their_types_and_interpolations() {
    const COUNT: usize = 60;
    let mut inputs = fragment().body("%s0 = add i32 0, 0\n%s1 = fadd float 0.0, 0.0\n%s2 = fadd float 0.0, 0.0");
    for at in (0..COUNT).rev() {
        let key = format!("user(v{at})");
        let name = format!("v{at}");
        inputs = match at % 3 {
            0 => inputs.varying_in(&key, "int", &name),
            1 => inputs.varying_in(&key, "float", &name),
            _ => inputs.input("float", &name, &format!(r#"!"air.fragment_input", !"{key}", !"air.flat""#)),
        };
    }
    for at in 0..COUNT {
        let add = if at % 3 == 0 { "add i32" } else { "fadd float" };
        inputs = inputs.body(&format!("%s{} = {add} %s{at}, %v{at}", at + 3));
    }
    let shader =
        finish(inputs.body("%red = sitofp i32 %s60 to float"), &returning_colour(["%red", "%s61", "%s62", "%v59"]));

    let gpu = Gpu::new();
    let target = target(&gpu);
    gpu.draw(&Draw::new(writing(COUNT), shader, &target));
    let sum_from = |first| (first..COUNT).step_by(3).sum::<usize>() as f32;
    assert_picture(&target, 1e-2, |x, _| {
        let across = (x as f32 + 0.5) / 4.0 - 1.0;
        [sum_from(0), sum_from(1) + 20.0 * across, sum_from(2) - 20.0, 58.0]
    });
}

#[test]
fn varyings_are_packed_only_if_the_device_lacks_the_locations() {
    let last_location = |count, varying_locations| {
        let mut options = Options::default();
        options.target.varying_locations = varying_locations;
        let library = Library::open(writing(count).code).unwrap();
        let shader = library.function("main").unwrap().translate(&options)?;
        Ok::<_, airlift::Error>(shader.reflection.varyings.iter().map(|varying| varying.location).max())
    };
    assert_eq!(last_location(32, 32), Ok(Some(31)));
    assert_eq!(last_location(33, 32), Ok(Some(8)));
    assert_eq!(last_location(18, 16), Ok(Some(4)));
    assert_eq!(last_location(66, 16).unwrap_err().kind(), airlift::ErrorKind::Limit);
}
