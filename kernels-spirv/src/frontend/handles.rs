//! Mends clang's LLVM IR for queues and events, which it compares like pointers and makes from
//! integers although they are opaque. The translator crashes on both.

/// Each handle's type and null value since LLVM 17, then with typed pointers.
const HANDLES: [(&str, &str); 4] = [
    (r#"target("spirv.Queue")"#, "zeroinitializer"),
    (r#"target("spirv.DeviceEvent")"#, "zeroinitializer"),
    // The translator refuses a null queue. `repair` turns this one into it.
    ("%opencl.queue_t*", "inttoptr (i64 -1 to %opencl.queue_t*)"),
    ("%opencl.clk_event_t*", "null"),
];

/// The mended form of a textual module; none if it needs no mending.
pub(super) fn mend(llvm: &str) -> Option<String> {
    let mut definitions = Vec::new();
    let mut mended = String::with_capacity(llvm.len());
    for line in llvm.lines() {
        let mut line = line.to_owned();
        let is_instruction = line.starts_with("  ");
        for (number, (ty, null)) in HANDLES.into_iter().enumerate() {
            if is_instruction && line.contains(ty) {
                for cast in ["bitcast", "inttoptr"] {
                    line = line.replace(&format!("{cast} (i64 -1 to {ty})"), null);
                }
                if let Some((call, definition)) = comparison(&line, number, ty) {
                    line = call;
                    definitions.push(definition);
                }
                line = line.replace(&format!("{ty} null"), &format!("{ty} {null}"));
            }
        }
        mended += &line;
        mended.push('\n');
    }
    definitions.sort();
    definitions.dedup();
    mended.extend(definitions);
    (mended.trim_end() != llvm.trim_end()).then_some(mended)
}

/// For `%r = icmp eq TYPE a, b`: a call in its place, and the function, which compares the bits.
fn comparison(line: &str, number: usize, ty: &str) -> Option<(String, String)> {
    let (result, rest) = line.split_once(" = icmp ")?;
    let (predicate, rest) = rest.split_once(' ')?;
    let (left, rest) = rest.strip_prefix(ty)?.strip_prefix(' ')?.split_once(", ")?;
    let (right, metadata) = rest.split_at(rest.find(", !").unwrap_or(rest.len()));
    let name = format!("@__clspawn_handles_{predicate}_{number}");
    let call = format!("{result} = call spir_func i1 {name}({ty} {left}, {ty} {right}){metadata}");
    let bits = |value| {
        format!(
            "  store i64 0, i64* %{value}.slot, align 8
  %{value}.handle = bitcast i64* %{value}.slot to {ty}*
  store {ty} %{value}, {ty}* %{value}.handle, align 8
  %{value}.bits = load i64, i64* %{value}.slot, align 8\n"
        )
    };
    let definition = format!(
        "define internal spir_func i1 {name}({ty} %a, {ty} %b) {{
  %a.slot = alloca i64, align 8
  %b.slot = alloca i64, align 8
{}{}  %result = icmp {predicate} i64 %a.bits, %b.bits
  ret i1 %result
}}\n",
        bits("a"),
        bits("b"),
    );
    Some((call, definition))
}
