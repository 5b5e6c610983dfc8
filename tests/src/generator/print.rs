//! Programs as OpenCL C 2.0.

use super::model::Answer;
use super::program::{Capture, FUEL, Flag, Join, Launch, Link, Program, Step, Task};

/// A corpus file whose root item `i` starts program `i`.
pub fn module(programs: &[(Program, Answer)]) -> String {
    let total = |count: fn(&Answer) -> u32| programs.iter().map(|(_, a)| count(a)).sum::<u32>();
    let sum_count = total(|answer| answer.sums.len() as u32);
    let mut lines = vec![
        "// Generated programs, with the model's answers.".into(),
        format!("//! global {}", programs.len()),
        format!("//! arg heap = uint[{}]", 1 + total(|answer| answer.heap_words + 2)),
        format!("//! arg sums = uint[{sum_count}]"),
        format!("//! launches {}", total(|answer| answer.launches)),
    ];
    for (_, answer) in programs {
        lines.push(format!("//! expect sums = {}", list(&answer.sums, " ")));
    }
    lines.push(include_str!("prelude.cl").into());
    let mut root = vec!["kernel void root(global uint* heap, global uint* sums) {".to_owned()];
    let mut first_sum = 0;
    for (index, (program, _)) in programs.iter().enumerate() {
        lines.push(Printer { program }.functions());
        let seed = program.seed;
        root.push(format!(
            "if (get_global_id(0) == {index}) start_{seed}(heap, sums + {first_sum});"
        ));
        first_sum += program.tasks.len();
    }
    root.push("}\n".into());
    indent(&[lines, root].concat().join("\n"))
}

fn list(numbers: &[u32], separator: &str) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(separator)
}

fn indent(text: &str) -> String {
    let mut depth = 0;
    let indented = text.lines().map(str::trim).map(|line| {
        depth -= usize::from(line.starts_with('}'));
        let padding = "    ".repeat(if line.is_empty() { 0 } else { depth });
        depth += usize::from(line.ends_with('{'));
        format!("{padding}{line}\n")
    });
    indented.collect()
}

struct Printer<'a> {
    program: &'a Program,
}

impl Printer<'_> {
    fn functions(&self) -> String {
        let Program { seed, tasks, start } = self.program;
        let declarations = (0..tasks.len()).map(|task| format!("{};\n", self.heading(task)));
        let definitions = (0..tasks.len()).map(|task| self.task(task));
        let functions: String = declarations.chain(definitions).collect();
        let launch = self.launch(start, &format!("{}u", *seed as u32), "");
        format!(
            "// Seed {seed}
            {functions}
            static void start_{seed}(global uint* heap, global uint* sums) {{
            global uint* words = allocate(heap, 2);
            Context child = {{heap, sums, NULL, words, words + 1, NULL, {FUEL}}};
            {launch}
            }}\n"
        )
    }

    fn heading(&self, task: usize) -> String {
        let shared = if self.program.tasks[task].has_local { ", local uint* shared" } else { "" };
        format!("static void task_{}_{task}(Context context, uint seed{shared})", self.program.seed)
    }

    fn task(&self, index: usize) -> String {
        let task = &self.program.tasks[index];
        let mut lines = vec![
            format!("\n{} {{", self.heading(index)),
            "uint index = get_global_linear_id(), value = first_value(context, index, seed);"
                .into(),
            "for (uint axis = 0; axis < get_work_dim(); axis++) {".into(),
            "value = scramble(value, position(axis));".into(),
        ];
        if task.grouped {
            lines.push("value = scramble(value, position_in_group(axis));".into());
        }
        lines.push("}\nuint memory[4] = {value, 1, 2, 3}, own = 4;".into());
        if task.has_local {
            lines.push("local uint* slot = shared + 2 * get_local_linear_id() + 1;".into());
            lines.push("*slot = 5;".into());
        }
        lines.extend(task.steps.iter().map(|step| self.step(index, step)));
        lines.push(format!("finish(context, index, {index}, value);\n}}\n"));
        lines.join("\n")
    }

    fn step(&self, index: usize, step: &Step) -> String {
        let task = &self.program.tasks[index];
        let other = match step {
            Step::Mix(constant) => &format!("{constant}u"),
            Step::Remember => "remember(memory, value)",
            Step::SwapThroughGeneric if task.has_local => {
                "swap(value % 3 == 0 ? (uint*)&own : value % 3 == 1 \
                 ? (uint*)context.cells + index : (uint*)slot, value)"
            }
            Step::SwapThroughGeneric => {
                "swap(value % 2 ? (uint*)context.cells + index : (uint*)&own, value)"
            }
            Step::Reduce => "work_group_reduce_add(value)",
            Step::Scan => "work_group_scan_inclusive_add(value)",
            Step::Exchange { distance } => {
                return format!("value = exchange(shared, value, {distance});");
            }
            Step::Spawn { period, remainder, repeats, launch, join } => {
                let cost = step.fuel_cost(index);
                let body = match join {
                    None => self.repeated(task, launch, *repeats, ""),
                    Some(join) => self.joined(task, launch, *repeats, join),
                };
                return format!(
                    "if (index % {period} == {remainder} && context.fuel >= {cost}) {{
                    Context child = context;
                    child.joined = NULL;
                    child.fuel -= {cost};
                    {body}
                    }}"
                );
            }
        };
        format!("value = scramble(value, {other});")
    }

    fn repeated(&self, parent: &Task, launch: &Launch, repeats: u32, events: &str) -> String {
        let watch = watch(parent, launch.flag);
        let launch = self.launch(launch, "scramble(value, repeat)", events);
        format!("{watch}\nfor (uint repeat = 0; repeat < {repeats}; repeat++) {launch}")
    }

    fn joined(&self, parent: &Task, launch: &Launch, repeats: u32, join: &Join) -> String {
        let forks = self.repeated(parent, launch, repeats, "0, NULL, done + repeat, ");
        let queue = "get_default_queue()";
        let (before, wait_list, after) = match join.link {
            Link::WaitList => (String::new(), format!("{repeats}, done, NULL, "), ""),
            Link::Marker => (
                format!(
                    "clk_event_t marker;\nenqueue_marker({queue}, {repeats}, done, &marker);\n"
                ),
                "1, &marker, NULL, ".into(),
                "release_event(marker);\n",
            ),
            Link::UserEvent => (
                format!(
                    "clk_event_t gate = create_user_event();
                    retain_event(gate);
                    enqueue_kernel({queue}, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), \
                    {repeats}, done, NULL, ^{{
                    set_user_event_status(gate, CL_COMPLETE);
                    release_event(gate);
                    }});\n"
                ),
                "1, &gate, NULL, ".into(),
                "release_event(gate);\n",
            ),
        };
        let watch = watch(parent, join.launch.flag);
        let join = self.launch(&join.launch, "value", &wait_list);
        format!(
            "clk_event_t done[{repeats}];
            child.tally = allocate(context.heap, 1);
            {forks}
            child.joined = child.tally;
            child.tally = context.tally;
            {before}{watch}
            {join}
            {after}for (uint repeat = 0; repeat < {repeats}; repeat++) release_event(done[repeat]);"
        )
    }

    /// A braced statement that launches with the `Context` called `child`.
    fn launch(&self, launch: &Launch, seed: &str, events: &str) -> String {
        let task = &self.program.tasks[launch.task];
        let flag = match launch.flag {
            Flag::NoWait => "NO_WAIT",
            Flag::WaitWorkGroup => "WAIT_WORK_GROUP",
            Flag::WaitKernel => "WAIT_KERNEL",
        };
        let (pack, unpack) = capture(launch.capture);
        let call = format!("task_{}_{}(child, {unpack}", self.program.seed, launch.task);
        let block = if task.has_local {
            let bytes = 8 * launch.group_size.iter().product::<u32>();
            format!("^(local void* memory) {{\n{call}, memory);\n}}, {bytes}u")
        } else {
            format!("^{{\n{call});\n}}")
        };
        let [widest, height, depth] = launch.size;
        let range = range(launch, task.grouped);
        format!(
            "{{
            uint sent = {seed};
            {pack}
            size_t width = 1 + sent % {widest};
            child.cells = allocate(child.heap, width * {height} * {depth});
            {range}
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_{flag}, range, {events}{block});
            }}"
        )
    }
}

fn watch(parent: &Task, flag: Flag) -> String {
    let item = match flag {
        Flag::WaitKernel => "far_item(index)",
        Flag::WaitWorkGroup if parent.grouped => "first_in_group(index)",
        _ => "index",
    };
    format!("child.watched = context.cells + {item};")
}

/// A declaration that holds `sent`, and the expression that gets it back.
fn capture(form: Capture) -> (&'static str, &'static str) {
    match form {
        Capture::Word => ("uint word = ~sent;", "~word"),
        Capture::Scalars => (
            "char low = sent; ulong high = (ulong)(sent >> 16) << 40; float middle = sent & 0xff00;",
            "(uchar)low | (uint)middle | (uint)(high >> 24)",
        ),
        Capture::Vector => {
            ("ushort3 lanes = (ushort3)(sent, 9, sent >> 16);", "as_uint(lanes.xz) + lanes.y - 9")
        }
        Capture::Struct => (
            "Parts parts = {sent, sent & 0xff000000u, {1, 2, sent >> 8}};",
            "parts.low | parts.middle[2] << 8 | (uint)parts.high",
        ),
    }
}

/// Declares `range`, whose first size is `width`.
fn range(launch: &Launch, grouped: bool) -> String {
    let Launch { dimensions, size, group_size, offset, .. } = launch;
    let mut arrays = vec![("size", "width".to_owned(), size)];
    if grouped {
        arrays.push(("group", format!("min(width, (size_t){})", group_size[0]), group_size));
    }
    if offset != &[0; 3] {
        arrays.insert(0, ("offset", offset[0].to_string(), offset));
    }
    let (mut declarations, mut arguments) = (String::new(), Vec::new());
    for (name, first, all) in arrays {
        if *dimensions == 1 {
            arguments.push(first);
        } else {
            let rest = list(&all[1..*dimensions], ", ");
            declarations += &format!("size_t {name}[] = {{{first}, {rest}}};\n");
            arguments.push(name.into());
        }
    }
    format!("{declarations}ndrange_t range = ndrange_{dimensions}D({});", arguments.join(", "))
}
