//! The native rewrite of preprocessed OpenCL C, for drivers that take no SPIR-V.
//!
//! A driver's `ndrange_t` is opaque, so the program gets one that also says whether it is empty.
//! A block variable may be both called and enqueued, so it gets a twin that counts its start.

use rustc_hash::FxHashSet;

use super::tokens::{Call, find_outside_brackets, text, tokenise, unbracketed};
use super::{ACCEPTED, COUNTERS, LAST_REFUSAL, REFUSED, STARTED, TAKE_COUNTS_KERNEL};
use crate::limits::SOURCE_BYTES;

/// The arguments of `enqueue_kernel` before the block: queue, flags and range, then the events.
const BEFORE_BLOCK: usize = 3;
const BEFORE_BLOCK_WITH_EVENTS: usize = 6;

/// Starts the name of a twin, and no other name here.
const TWIN: &str = "__clspawn_twin_";

/// Each block variable inside another doubles the text.
const MAX_TOKENS: usize = SOURCE_BYTES as usize;
/// Beyond what clang takes, at 256 brackets.
const MAX_DEPTH: usize = 300;
const TOO_NESTED: &str = "#error blocks are nested too deeply for the native path\n";

/// Rewrites the source of a bundle. One without launches comes back as it is, and one whose blocks
/// nest too deeply as an `#error`.
pub fn rewrite_source(source: &str) -> String {
    let tokens = tokenise(source);
    if !tokens.iter().any(|token| token.trim_end() == "enqueue_kernel") {
        return source.to_owned();
    }
    let mut rewriter = Rewriter::default();
    let rewritten = rewriter.rewrite(&tokens);
    if rewriter.gave_up { TOO_NESTED.to_owned() } else { prelude() + &rewritten }
}

fn prelude() -> String {
    let mut prelude = format!(
        "global uint __clspawn_counts[{COUNTERS}] = {{0}};
kernel void {TAKE_COUNTS_KERNEL}(global uint* counts) {{
    for (int i = 0; i < {COUNTERS}; i++) counts[i] = atomic_xchg(&__clspawn_counts[i], 0);
}}
int __clspawn_count_status(int status, bool counts_its_start) {{
    atomic_inc(&__clspawn_counts[status == CLK_SUCCESS ? {ACCEPTED} : {REFUSED}]);
    if (status != CLK_SUCCESS) atomic_xchg(&__clspawn_counts[{LAST_REFUSAL}], status);
    else if (!counts_its_start) atomic_inc(&__clspawn_counts[{STARTED}]);
    return status;
}}
void __clspawn_count_start(void) {{
    if (get_global_linear_id() == 0) atomic_inc(&__clspawn_counts[{STARTED}]);
}}
typedef struct {{ ndrange_t range; int empty; }} __clspawn_ndrange_t;
"
    );
    for (dimensions, array, empty) in [
        (1, "", "!size"),
        (2, "[2]", "!size[0] || !size[1]"),
        (3, "[3]", "!size[0] || !size[1] || !size[2]"),
    ] {
        for names in [&["size"][..], &["size", "group"], &["offset", "size", "group"]] {
            let parameters: Vec<_> =
                names.iter().map(|n| format!("const size_t {n}{array}")).collect();
            prelude += &format!(
                "__clspawn_ndrange_t __clspawn_ndrange_{dimensions}D_{}({}) {{
    __clspawn_ndrange_t r; r.range = ndrange_{dimensions}D({}); r.empty = {empty}; return r;
}}\n",
                names.len(),
                parameters.join(", "),
                names.join(", "),
            );
        }
    }
    prelude
}

#[derive(Default)]
struct Rewriter<'a> {
    /// The block variables seen so far.
    twins: FxHashSet<&'a str>,
    depth: usize,
    /// The tokens that were passed over, each as often as it was.
    work: usize,
    gave_up: bool,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, tokens: &[&'a str]) -> String {
        self.work += tokens.len();
        self.gave_up |= self.work > MAX_TOKENS || self.depth == MAX_DEPTH;
        self.depth += 1;
        let mut output = String::new();
        let mut after_statement = String::new();
        let mut statement_end = None;
        let mut position = 0;
        while position < tokens.len() && !self.gave_up {
            let rest = &tokens[position..];
            let (rewritten, length) = match text(tokens, position) {
                "ndrange_t" => (format!("__clspawn_{}", rest[0]), 1),
                "=" if let Some((name, value)) = self.block_variable(tokens, position) => {
                    let twin = self.counting_block(value).unwrap_or_default();
                    after_statement += &format!("__typeof__({name}) {TWIN}{name} = {twin};\n");
                    statement_end = find_outside_brackets(rest, &[";"]).map(|end| position + end);
                    self.twins.insert(name);
                    (format!("= {}", self.rewrite(value)), 1 + initialiser(&rest[1..]).len())
                }
                _ => self.call(rest).unwrap_or_else(|| (rest[0].to_owned(), 1)),
            };
            output += &rewritten;
            if statement_end == Some(position) {
                output += &std::mem::take(&mut after_statement);
            }
            position += length;
        }
        self.depth -= 1;
        output
    }

    /// Rewrites the built-in call that `tokens` start with, and gives its length.
    fn call(&mut self, tokens: &[&'a str]) -> Option<(String, usize)> {
        let name = text(tokens, 0);
        let call = || Call::read(tokens);
        let (rewritten, length) = match name {
            "enqueue_kernel" => {
                call().and_then(|c| Some((self.launch(&c.arguments)?, c.length)))?
            }
            "ndrange_1D" | "ndrange_2D" | "ndrange_3D" => {
                return Some((format!("__clspawn_{name}_{}", call()?.arguments.len()), 1));
            }
            "get_kernel_sub_group_count_for_ndrange"
            | "get_kernel_max_sub_group_size_for_ndrange" => {
                let Call { arguments, length } = call()?;
                let [range, block] = self.each(&arguments).try_into().ok()?;
                (format!("{name}(({range}).range, {block})"), length)
            }
            _ => return None,
        };
        let closing_bracket = tokens[length - 1];
        Some((rewritten + &closing_bracket[1..], length))
    }

    fn launch(&mut self, arguments: &[&[&'a str]]) -> Option<String> {
        let has_events =
            arguments.len() > BEFORE_BLOCK_WITH_EVENTS && !self.is_block(arguments[BEFORE_BLOCK]);
        let block_position = if has_events { BEFORE_BLOCK_WITH_EVENTS } else { BEFORE_BLOCK };
        let (before, after) = arguments.split_at_checked(block_position)?;
        let (block, local_sizes) = after.split_first()?;
        let counting = self.counting_block(block);
        let counts_its_start = counting.is_some();
        let block = counting.unwrap_or_else(|| self.rewrite(block));
        let local_sizes: String = self.each(local_sizes).iter().map(|s| format!(", {s}")).collect();
        let before = self.each(before);
        let [queue, flags, range, events @ ..] = before.as_slice() else { return None };
        let events: String = events.iter().map(|argument| format!("{argument}, ")).collect();
        let start = "enqueue_kernel(__clspawn_queue, __clspawn_flags";
        // An empty launch still owes its event, so a block that does nothing takes its place.
        let skip = match has_events {
            true => format!("{start}, ndrange_1D(1), {events}^{{}})"),
            false => "CLK_SUCCESS".to_owned(),
        };
        Some(format!(
            "({{ queue_t __clspawn_queue = {queue};
kernel_enqueue_flags_t __clspawn_flags = {flags};
__clspawn_ndrange_t __clspawn_range = {range};
if (__clspawn_flags == CLK_ENQUEUE_FLAGS_NO_WAIT) __clspawn_flags = CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP;
__clspawn_range.empty ? {skip} : __clspawn_count_status(
{start}, __clspawn_range.range, {events}{block}{local_sizes}), {counts_its_start}); }})"
        ))
    }

    fn each(&mut self, expressions: &[&[&'a str]]) -> Vec<String> {
        expressions.iter().map(|expression| self.rewrite(expression)).collect()
    }

    fn is_block(&self, expression: &[&'a str]) -> bool {
        match unbracketed(expression) {
            [name] => self.twins.contains(name.trim_end()),
            tokens => text(tokens, 0) == "^",
        }
    }

    /// The form of a block that counts its start; none if the expression is too indirect.
    fn counting_block(&mut self, expression: &[&'a str]) -> Option<String> {
        match unbracketed(expression) {
            _ if !self.is_block(expression) => None,
            [name] => Some(format!("{TWIN}{name}")),
            tokens => {
                let (head, body) = tokens.split_at(find_outside_brackets(tokens, &["{"])? + 1);
                Some(format!("{}__clspawn_count_start(); {}", head.concat(), self.rewrite(body)))
            }
        }
    }

    /// The name and value of the block variable whose `=` is at `equals`.
    fn block_variable<'t>(
        &self,
        tokens: &'t [&'a str],
        equals: usize,
    ) -> Option<(&'a str, &'t [&'a str])> {
        let value = initialiser(&tokens[equals + 1..]);
        if !self.is_block(value) {
            return None;
        }
        let last = equals.checked_sub(1)?;
        if text(tokens, last) != ")" {
            // A block's name may be a number's in another scope: then nothing here is a block.
            let is_literal = unbracketed(value).len() > 1;
            return is_literal.then_some((text(tokens, last), value));
        }
        // `void (^const name)(parameters)`
        let caret = (0..last).rfind(|&at| matches!(text(tokens, at), "^" | ";" | "{" | "}"))?;
        if text(tokens, caret) != "^" || text(tokens, caret.checked_sub(1)?) != "(" {
            return None;
        }
        let name = caret + find_outside_brackets(&tokens[caret..], &[")"])? - 1;
        Some((text(tokens, name), value))
    }
}

fn initialiser<'t, 'a>(tokens: &'t [&'a str]) -> &'t [&'a str] {
    &tokens[..find_outside_brackets(tokens, &[",", ";", ")", "]", "}"]).unwrap_or(0)]
}
