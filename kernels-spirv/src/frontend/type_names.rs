//! What the source's own type names stand for, read from clang's debug metadata.
//!
//! SPIR-V has neither signs nor, since LLVM 17, the types that arguments point to, and the
//! translator records an argument's type only as it was spelled.

use rustc_hash::FxHashMap;

use crate::signature::{Data, Scalar};

/// Typedefs may chain, but not for ever.
const MAX_DEPTH: usize = 64;

/// The `!N = !DI...(field: value, ...)` lines of a textual LLVM module.
pub(super) struct DebugTypes<'a> {
    nodes: Vec<&'a str>,
    by_id: FxHashMap<&'a str, &'a str>,
}

impl<'a> DebugTypes<'a> {
    pub fn new(llvm: &'a str) -> Self {
        let lines = llvm.lines().filter(|line| line.starts_with('!'));
        let nodes: Vec<_> = lines.filter_map(|line| line.split_once(" = ")).collect();
        Self {
            nodes: nodes.iter().map(|node| node.1).collect(),
            by_id: nodes.into_iter().collect(),
        }
    }

    /// The type that is spelled `name`, `struct name`, `union name` or `enum name` at file scope.
    pub fn resolve(&self, spelling: &str) -> Option<Data> {
        let (tag, name) = match spelling.split_once(' ') {
            Some(("struct", name)) => ("DW_TAG_structure_type", name),
            Some(("union", name)) => ("DW_TAG_union_type", name),
            Some(("enum", name)) => ("DW_TAG_enumeration_type", name),
            _ => ("DW_TAG_typedef", spelling),
        };
        let node = self.nodes.iter().find(|node| {
            field(node, "tag") == Some(tag)
                && field(node, "name") == Some(name)
                && field(node, "scope").is_none()
        })?;
        self.data(node, 0)
    }

    fn data(&self, node: &str, depth: usize) -> Option<Data> {
        let size = field(node, "size").and_then(|bits| bits.parse::<usize>().ok()).map(|b| b / 8);
        if let Some(encoding) = field(node, "encoding") {
            let scalar = match encoding {
                "DW_ATE_float" => Scalar::float(size?),
                _ => Scalar::integer(size?, encoding.starts_with("DW_ATE_signed")),
            };
            return Some(Data::Number { scalar: scalar?, lanes: 1 });
        }
        let base = || {
            let base = self.by_id.get(field(node, "baseType")?)?;
            if depth < MAX_DEPTH { self.data(base, depth + 1) } else { None }
        };
        match field(node, "tag")? {
            "DW_TAG_pointer_type" => Some(Data::Pointer),
            "DW_TAG_array_type" if node.contains("DIFlagVector") => match base()? {
                Data::Number { scalar, .. } => {
                    Some(Data::Number { scalar, lanes: self.lanes(node)? })
                }
                _ => None,
            },
            "DW_TAG_structure_type" | "DW_TAG_union_type" | "DW_TAG_array_type" => {
                Some(Data::Struct { size: size? })
            }
            _ => base(),
        }
    }

    fn lanes(&self, vector: &str) -> Option<u8> {
        let list = self.by_id.get(field(vector, "elements")?)?;
        let subrange = self.by_id.get(list.strip_prefix("!{")?.strip_suffix('}')?)?;
        field(subrange, "count")?.parse().ok()
    }
}

fn field<'a>(node: &'a str, key: &str) -> Option<&'a str> {
    let fields = node.split_once('(')?.1.strip_suffix(')')?;
    let value = fields.split(", ").find_map(|field| field.strip_prefix(key)?.strip_prefix(": "))?;
    Some(value.trim_matches('"'))
}
