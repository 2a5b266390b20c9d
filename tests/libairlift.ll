; Functions for tests/libairlift.c, of kinds that no pinned library has.

target triple = "air64-apple-macosx14.0.0"

%varyings = type <{ <4 x float>, float, float, float }>

; Its three varyings all have the value of [[buffer(0)]].
define %varyings @spread(ptr addrspace(2) %value) {
  %x = load float, ptr addrspace(2) %value
  %a = insertvalue %varyings zeroinitializer, float %x, 1
  %b = insertvalue %varyings %a, float %x, 2
  %c = insertvalue %varyings %b, float %x, 3
  ret %varyings %c
}

; The second of them is flat.
define float @gather(float %a, float %b, float %c) {
  %ab = fadd float %a, %b
  %abc = fadd float %ab, %c
  ret float %abc
}

; A post-tessellation function.
define <4 x float> @terrain(<2 x float> %uv) {
  %position = shufflevector <2 x float> %uv, <2 x float> <float 0.5, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x float> %position
}

!air.vertex = !{!1, !3}
!air.fragment = !{!2}
!air.version = !{!0}

!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr @spread, !{!10, !11, !12, !13}, !{!14}}
!2 = !{ptr @gather, !{!20}, !{!21, !22, !23}}
!3 = !{ptr @terrain, !{!10}, !{!30}, !{!"air.patch", !"quad", !"air.patch_control_point", i32 4}}

!10 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!11 = !{!"air.vertex_output", !"user(a)", !"air.arg_type_name", !"float", !"air.arg_name", !"a"}
!12 = !{!"air.vertex_output", !"user(b)", !"air.arg_type_name", !"float", !"air.arg_name", !"b"}
!13 = !{!"air.vertex_output", !"user(c)", !"air.arg_type_name", !"float", !"air.arg_name", !"c"}
!14 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2,
        !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"value"}

!20 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"color"}
!21 = !{i32 0, !"air.fragment_input", !"user(a)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float", !"air.arg_name", !"a"}
!22 = !{i32 1, !"air.fragment_input", !"user(b)", !"air.flat", !"air.arg_type_name", !"float", !"air.arg_name", !"b"}
!23 = !{i32 2, !"air.fragment_input", !"user(c)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float", !"air.arg_name", !"c"}

!30 = !{i32 0, !"air.position_in_patch", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
