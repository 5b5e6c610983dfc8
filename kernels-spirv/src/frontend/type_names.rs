//! What the source's own type names stand for, read from clang's debug metadata.
//!
//! SPIR-V has neither signs nor, since LLVM 17, the types that arguments point to, and the
//! translator records an argument's type only as it was spelled.

use rustc_hash::FxHashMap;

use crate::signature::{Data, Field, FieldType, Scalar, Struct, Structs};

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
        self.data(self.find(spelling)?, 0)
    }

    /// The members of those of `spellings` that are structs, and of the structs inside them.
    pub fn structs(&self, spellings: impl IntoIterator<Item = String>) -> Structs {
        let mut walk = Walk { types: self, found: Structs::default(), nodes: Vec::new() };
        for spelling in spellings {
            let ty = self.find(&spelling).and_then(|node| walk.field_type(node, None, "", 0));
            walk.found.spellings.extend(ty.map(|ty| (spelling, ty)));
        }
        walk.found
    }

    fn find(&self, spelling: &str) -> Option<&'a str> {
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
        });
        node.copied()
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
        field(self.elements(vector).first()?, "count")?.parse().ok()
    }

    /// A struct's members, or an array's dimensions.
    fn elements(&self, node: &str) -> Vec<&'a str> {
        let list = field(node, "elements").and_then(|list| self.by_id.get(list));
        let ids = list.and_then(|list| list.strip_prefix("!{")?.strip_suffix('}'));
        ids.unwrap_or_default().split(", ").filter_map(|id| self.by_id.get(id).copied()).collect()
    }
}

struct Walk<'t, 'a> {
    types: &'t DebugTypes<'a>,
    found: Structs,
    /// The node of each struct that was found.
    nodes: Vec<&'a str>,
}

impl<'a> Walk<'_, 'a> {
    /// `typedef` is the nearest name for `node`, and `place` names it if nothing else does.
    fn field_type(
        &mut self,
        node: &'a str,
        typedef: Option<&str>,
        place: &str,
        depth: usize,
    ) -> Option<FieldType> {
        let data = self.types.data(node, depth)?;
        let Data::Struct { size } = data else { return Some(FieldType::Plain(data)) };
        let types = self.types;
        let base = |node| types.by_id.get(field(node, "baseType")?).copied();
        match field(node, "tag")? {
            "DW_TAG_array_type" => {
                let element = self.field_type(base(node)?, None, place, depth + 1)?;
                types.elements(node).iter().rev().try_fold(element, |element, dimension| {
                    Some(FieldType::Array(element.into(), field(dimension, "count")?.parse().ok()?))
                })
            }
            tag @ ("DW_TAG_structure_type" | "DW_TAG_union_type") => {
                if let Some(index) = self.nodes.iter().position(|&seen| std::ptr::eq(seen, node)) {
                    return Some(FieldType::Struct(index));
                }
                let name = typedef.or(field(node, "name")).unwrap_or(place).to_owned();
                let members = types.elements(node).into_iter().filter(|member| {
                    tag == "DW_TAG_structure_type" && field(member, "tag") == Some("DW_TAG_member")
                });
                // A member without a type that Rust can spell becomes padding.
                let fields = members.filter_map(|member| {
                    let own = field(member, "name").unwrap_or("unnamed");
                    let bits = field(member, "offset").map_or(Ok(0), str::parse::<usize>).ok()?;
                    let place = format!("{name}_{own}");
                    let ty = self.field_type(base(member)?, None, &place, depth + 1)?;
                    Some(Field { name: own.to_owned(), offset: bits / 8, ty })
                });
                let fields = fields.collect();
                self.nodes.push(node);
                self.found.all.push(Struct { name, size, fields });
                Some(FieldType::Struct(self.nodes.len() - 1))
            }
            _ => self.field_type(base(node)?, field(node, "name").or(typedef), place, depth + 1),
        }
    }
}

fn field<'a>(node: &'a str, key: &str) -> Option<&'a str> {
    let fields = node.split_once('(')?.1.strip_suffix(')')?;
    let value = fields.split(", ").find_map(|field| field.strip_prefix(key)?.strip_prefix(": "))?;
    Some(value.trim_matches('"'))
}
