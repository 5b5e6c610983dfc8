//! The analysis and the rewrites for the native path, without a device.

use clspawn_spirv::native::{TAKE_COUNTS_KERNEL, analyse, rewrite_source, rewrite_spirv};
use clspawn_spirv::{Bundle, Compiled, Compiler};

const KERNELS: &str = r#"
#define LAUNCH(...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, __VA_ARGS__)
void leaf(void) { LAUNCH(ndrange_1D(100), ^{}); }
void again(int n) { if (n) LAUNCH(ndrange_1D(1), ^{ again(n - 1); }); }
kernel void none(global int* x) { for (int i = 0; i < *x; i++) x[i] = 0; }
kernel void two(int n) { for (int i = 0; i < n; i++) {} leaf(); n > 0 && LAUNCH(ndrange_1D(n), ^{}); }
kernel void nested() { LAUNCH(ndrange_1D(8), ^{ leaf(); }); }
kernel void nested_open(int n) { LAUNCH(ndrange_1D(n), ^{ leaf(); }); }
kernel void looped(int n) { while (n--) leaf(); }
kernel void recursive(int n) { again(n); }

typedef void (^Job)(void);
void (^const shared)(void) = ^{};
kernel void variables(global int* x) {
    Job job = ^{ *x ^= 1; };
    void (^with_local)(local void*) = ^(local void* memory) { printf("}, enqueue_kernel(\" ^{"); };
    size_t sizes[] = {1, 2};
    struct { ndrange_t range; } held = { ndrange_2D(sizes, sizes) };
    clk_event_t done;
    job();
    LAUNCH(held.range, 0, NULL, &done, job);
    LAUNCH(held.range, 1, &done, NULL, with_local, 4u);
    LAUNCH(held.range, shared);
    LAUNCH(held.range, ^(local void* a, local void* b, local void* c, local void* d) {}, 1u, 2u, 3u, 4u);
    *x = get_kernel_sub_group_count_for_ndrange(held.range, job);
}
"#;

fn compile(source: &str) -> Compiled {
    Compiler::new().compile_text("test.cl", source).unwrap()
}

#[test]
fn launches_are_bounded_where_the_code_bounds_them() {
    let spirv = compile(KERNELS).spirv;
    for (kernel, bound) in [
        ("none", Some(0)),
        ("two", Some(2)),
        ("nested", Some(9)),
        ("nested_open", None),
        ("looped", None),
        ("recursive", None),
        ("variables", Some(4)),
    ] {
        let found = analyse(&spirv, kernel).unwrap();
        let found = (found.launches_per_item, found.can_recurse, found.uses_events);
        assert_eq!(found, (bound, kernel == "recursive", kernel == "variables"), "{kernel}");
    }
}

#[test]
fn both_rewrites_give_valid_programs_that_count() {
    let compiled = compile(KERNELS);
    let source = rewrite_source(&compiled.preprocessed);
    assert!(source.contains(r#""}, enqueue_kernel(\" ^{""#), "strings stay as they are");
    assert!(!source.contains("false)"), "every block counts its own start");
    for spirv in [rewrite_spirv(&compiled.spirv).unwrap(), compile(&source).spirv] {
        assert!(Bundle::from_spirv(&spirv).unwrap().kernel(TAKE_COUNTS_KERNEL).is_some());
    }
}

#[test]
fn a_program_without_launches_is_left_alone() {
    let compiled = compile("kernel void k(global int* x) { *x = 1; }");
    assert_eq!(rewrite_spirv(&compiled.spirv).unwrap(), compiled.spirv);
    assert_eq!(rewrite_source(&compiled.preprocessed), compiled.preprocessed);
}
