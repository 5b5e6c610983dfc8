//! Telling, without a compiler, whether a source uses device enqueue.

/// A source that launches kernels, or that asks whether it can, has one of these words.
const WORDS: [&str; 11] = [
    "__opencl_c_device_enqueue",
    "clk_event_t",
    "create_user_event",
    "enqueue_kernel",
    "enqueue_marker",
    "get_default_queue",
    "get_kernel_max_sub_group_size_for_ndrange",
    "get_kernel_preferred_work_group_size_multiple",
    "get_kernel_sub_group_count_for_ndrange",
    "get_kernel_work_group_size",
    "ndrange_t",
];

/// Places where `^` cannot be an exclusive or.
const BLOCKS: [&str; 4] = ["^{", "(^", "=^", ",^"];

/// Whether `source`, outside its comments, names a part of device enqueue or has a block.
pub(super) fn uses_device_enqueue(source: &str) -> bool {
    let code = without_comments(source);
    let mut words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    let dense: String = code.split_whitespace().collect();
    words.any(|word| WORDS.contains(&word)) || BLOCKS.iter().any(|start| dense.contains(start))
}

fn without_comments(mut source: &str) -> String {
    let mut code = String::with_capacity(source.len());
    while let Some(start) = source.find(['/', '"']) {
        let (before, rest) = source.split_at(start);
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            // A comment cannot start inside a string. A lone quote is a character.
            [b'"', ..] => rest[1..]
                .find(['"', '\n'])
                .filter(|&end| rest[end + 1..].starts_with('"'))
                .map_or(1, |end| end + 2),
            _ => 1,
        };
        code.extend([before, " "]);
        source = &rest[length..];
    }
    code + source
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_counts() {
        for (source, expected) in [
            ("enqueue_kernel(q, f, r, b);", true),
            ("void (^ block)(void);", true),
            ("Step step = ^(int n) { return n; };", true),
            ("#ifdef __opencl_c_device_enqueue", true),
            ("printf(\"/*\"); c = '\"';\nndrange_t r; /* */", true),
            ("// enqueue_kernel\n/* ndrange_t */ my_enqueue_kernel(a ^(b / c));", false),
            ("printf(\"enqueue_kernel\"); /* ndrange_t", false),
        ] {
            assert_eq!(uses_device_enqueue(source), expected, "{source}");
        }
    }
}
