//! Times the compiler's own work, from SPIR-V to OpenCL C 1.2, on a generated program.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result};
use clspawn_spirv::Compiler;
use clspawn_spirv::lower::{Program, Target};

use crate::Limits;
use crate::results::Timing;

const STAGE_LINES: usize = 50;
const STEP_LINES: usize = 4;
const ENOUGH_SECONDS: f64 = 2.0;

/// Why no program can be compiled here, if that is so.
pub fn obstacle() -> Option<String> {
    Compiler::new()
        .compile_text("empty.cl", "kernel void k() {}")
        .err()
        .map(|error| error.to_string())
}

/// `subject` is `lines:COUNT`.
pub fn time(subject: &str, limits: Limits) -> Result<Timing> {
    let lines = subject.strip_prefix("lines:").context("expected lines:COUNT")?.parse()?;
    let spirv = Compiler::new().compile_text("generated.cl", &source(lines))?.spirv;
    let mut times: Vec<f64> = Vec::new();
    while times.len() < limits.repeat as usize && times.iter().sum::<f64>() < ENOUGH_SECONDS {
        let start = Instant::now();
        black_box(Program::read(&spirv)?.lower("root", &Target::portable())?.opencl_c());
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(Timing { seconds: times[times.len() / 2], ..Timing::default() })
}

/// Stages that each launch the next, so that the root reaches all. Every fourth has a barrier.
fn source(lines: usize) -> String {
    let stages = lines / STAGE_LINES;
    let mut source =
        format!("static void stage{stages}(global uint* words, uint x) {{ *words = x; }}\n");
    for stage in (0..stages).rev() {
        source += &format!("static void stage{stage}(global uint* words, uint x) {{\n");
        source += "    size_t item = get_global_id(0);\n";
        for step in 0..(STAGE_LINES - 10) / STEP_LINES {
            let (factor, shift) = (2 * (stage + step) + 3, step + 1);
            source += &format!(
                "    for (uint i = 0; i < (x & 3); i++) {{
        x = x * {factor}u + words[(item + i) % 64];
        if (x >> {shift} & 1) words[item] ^= x; else x = min(x, words[{step}]);
    }}\n"
            );
        }
        let wait = if stage % 4 == 3 { "barrier(CLK_GLOBAL_MEM_FENCE)" } else { "x ^= x >> 7" };
        source += &format!(
            "    {wait};
    atomic_add(&words[x % 64], x);
    if (item != 0) return;
    ndrange_t range = ndrange_1D(64, 16);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, range, ^{{
        stage{}(words, x + 1);
    }});
}}\n",
            stage + 1
        );
    }
    source + "kernel void root(global uint* words, uint x) { stage0(words, x); }\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_is_as_long_as_asked_and_can_be_lowered() {
        assert_eq!(source(2000).lines().count(), 2002);
        assert!(time("lines:200", Limits { repeat: 1, timeout: 1 }).unwrap().seconds > 0.0);
    }
}
