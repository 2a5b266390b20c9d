//! Reflection tells what to put in each buffer, for those who lack a function's source.

use airlift::{Options, contract};
use airlift_test_support::libraries;
use serde_json::{Value, json};

fn buffers(name: &str, constants: &[(u32, u32)]) -> Value {
    let mut options = Options::default();
    constants.iter().for_each(|&(id, value)| options.constants.set_u32(id, value));
    json!(libraries::function("mlx", name).translate(&options).unwrap().reflection.buffers)
}

#[test]
fn used_buffers_have_their_types_whether_bound_or_by_address() {
    // Its fourth argument, a size, goes unused.
    let float = |index, name| json!({"index": index, "name": name, "type": "float", "element_size": 4});
    for by_address in [0, 0b1110] {
        let found = buffers("vv_Addfloat32", &[(contract::BY_ADDRESS, by_address)]);
        assert_eq!(found, json!([float(0, "a"), float(1, "b"), float(2, "c")]));
    }
    assert_eq!(
        buffers("argmax_float32", &[])[7],
        json!({"index": 7, "name": "axis_size", "type": "ulong", "element_size": 8})
    );
}

#[test]
fn a_struct_lists_its_members_and_their_arrays() {
    let found = buffers("steel_attention_float32_bq32_bk32_bd64_bv64_wm4_wn1_maskbool_", &[]);
    assert_eq!(found.as_array().unwrap().len(), 5, "the masks are turned off");
    let (parameters, members) = (&found[4], found[4]["members"].as_array().unwrap());
    assert_eq!((&parameters["element_size"], members.len()), (&json!(152), 18));
    assert_eq!(members[6], json!({"name": "scale", "type": "float", "offset": 24, "size": 4}));
    assert_eq!(members[17], json!({"name": "O_strides", "type": "long", "offset": 128, "size": 8, "array_length": 3}));
}
