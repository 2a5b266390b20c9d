; One small function for each part of Metal that `airlift doctor` judges by translating. They are never run.
; After a change: llvm-as-19 probes.ll -o probes.air

target triple = "air64-apple-macosx14.0.0"

@shared = internal addrspace(3) global [8192 x i32] undef, align 16

declare i32 @air.simd_sum.u.i32(i32)
declare float @air.simd_sum.f32(float)
declare i32 @air.simd_shuffle.u.i32(i32, i16)
declare i1 @air.simd_any(i1)
declare <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1), i64, <2 x i64>, i1)
declare <64 x float> @air.simdgroup_matrix_8x8_multiply.v64f32.v64f32.v64f32(<64 x float>, <64 x float>)
declare void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float>, ptr addrspace(1), i64, <2 x i64>, i1)
declare void @air.atomic.global.max.u.i64(ptr addrspace(1), i64, i32, i32, i1)
declare void @air.wg.barrier(i32, i32)

define void @long(ptr addrspace(1) %data, i32 %id) {
  %x = load i64, ptr addrspace(1) %data
  %square = mul i64 %x, %x
  store i64 %square, ptr addrspace(1) %data
  ret void
}

define void @half(ptr addrspace(1) %data, i32 %id) {
  %x = load half, ptr addrspace(1) %data
  %square = fmul half %x, %x
  %wide = fpext half %square to float
  %brain = fptrunc float %wide to bfloat
  store bfloat %brain, ptr addrspace(1) %data
  ret void
}

define void @char(ptr addrspace(1) %data, i32 %id) {
  %x = load i8, ptr addrspace(1) %data
  %square = mul i8 %x, %x
  store i8 %square, ptr addrspace(1) %data
  ret void
}

define void @pointer(ptr addrspace(1) %data, i32 %id) {
  %inner = load ptr addrspace(1), ptr addrspace(1) %data
  store i32 %id, ptr addrspace(1) %inner
  ret void
}

define void @simd(ptr addrspace(1) %data, i32 %id) {
  %sum = call i32 @air.simd_sum.u.i32(i32 %id)
  %lane = trunc i32 %sum to i16
  %moved = call i32 @air.simd_shuffle.u.i32(i32 %id, i16 %lane)
  %is_odd = trunc i32 %moved to i1
  %any = call i1 @air.simd_any(i1 %is_odd)
  %word = zext i1 %any to i32
  store i32 %word, ptr addrspace(1) %data
  ret void
}

define void @matrix(ptr addrspace(1) %data, i32 %id) {
  %word = load i32, ptr addrspace(1) %data
  %stride = zext i32 %word to i64
  %x = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1) %data, i64 %stride, <2 x i64> zeroinitializer, i1 false)
  %square = call <64 x float> @air.simdgroup_matrix_8x8_multiply.v64f32.v64f32.v64f32(<64 x float> %x, <64 x float> %x)
  call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float> %square, ptr addrspace(1) %data, i64 %stride, <2 x i64> zeroinitializer, i1 false)
  ret void
}

define void @long_atomic(ptr addrspace(1) %data, i32 %id) {
  %wide = zext i32 %id to i64
  call void @air.atomic.global.max.u.i64(ptr addrspace(1) %data, i64 %wide, i32 0, i32 2, i1 true)
  ret void
}

define void @all_memory(ptr addrspace(1) %data, i32 %id) {
  %own = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %id, ptr addrspace(3) %own
  call void @air.wg.barrier(i32 2, i32 1)
  %first = load i32, ptr addrspace(3) @shared
  store i32 %first, ptr addrspace(1) %data
  ret void
}

define void @barrier(ptr addrspace(1) %data, i32 %id) {
  store i32 %id, ptr addrspace(1) %data
  call void @air.wg.barrier(i32 1, i32 1)
  ret void
}

define float @fragment_simd(<4 x float> %position) {
  %x = extractelement <4 x float> %position, i32 0
  %sum = call float @air.simd_sum.f32(float %x)
  ret float %sum
}

!air.version = !{!0}
!air.kernel = !{!10, !11, !12, !13, !14, !15, !16, !17, !18}
!air.fragment = !{!30}

!0 = !{i32 2, i32 6, i32 0}
!1 = !{!2, !3}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"ulong", !"air.arg_name", !"data"}
!3 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
!10 = !{ptr @long, !{}, !1}
!11 = !{ptr @half, !{}, !1}
!12 = !{ptr @char, !{}, !1}
!13 = !{ptr @pointer, !{}, !1}
!14 = !{ptr @simd, !{}, !1}
!15 = !{ptr @matrix, !{}, !1}
!16 = !{ptr @long_atomic, !{}, !1}
!17 = !{ptr @all_memory, !{}, !1}
!18 = !{ptr @barrier, !{}, !1}
!30 = !{ptr @fragment_simd, !{!31}, !{!32}}
!31 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"color"}
!32 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
