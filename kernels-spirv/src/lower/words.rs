//! Packs values into 32-bit words, for launch records and frames.

use crate::ir::{Builder, Opcode, Ty, Value};

/// Four words, which move as one.
pub const QUAD_TYPE: Ty = Ty::Num(crate::ir::Scalar::Int(32), 4);

/// Where each of a list of values lies.
#[derive(Clone, Default)]
pub struct Packing {
    /// Each value's type and byte offset; `None` for one that is left out.
    places: Vec<Option<(Ty, u32)>>,
    pub words: u32,
}

fn lane_bytes(ty: Ty) -> u32 {
    ty.element().size()
}

impl Packing {
    /// Starts after `reserved` words, with the widest values first so that none needs padding.
    pub fn new(reserved: u32, types: impl IntoIterator<Item = Option<Ty>>) -> Self {
        let mut places: Vec<_> = types.into_iter().map(|ty| ty.map(|ty| (ty, 0))).collect();
        let mut order: Vec<_> = places.iter_mut().flatten().collect();
        order.sort_by_key(|(ty, _)| std::cmp::Reverse(lane_bytes(*ty)));
        let mut end = reserved * 4;
        for (ty, offset) in order {
            *offset = end;
            end += lane_bytes(*ty) * u32::from(ty.lanes());
        }
        Self { places, words: end.div_ceil(4) }
    }

    pub fn quads(&self) -> u32 {
        self.words.div_ceil(4)
    }

    /// Where value `index` lies.
    pub fn bytes_of(&self, index: usize) -> Option<std::ops::Range<usize>> {
        let (ty, start) = self.places[index]?;
        Some(start as usize..(start + lane_bytes(ty) * u32::from(ty.lanes())) as usize)
    }

    /// Stores the reserved words and the values as quads, `stride` bytes apart.
    pub fn store(
        &self,
        builder: &mut Builder,
        reserved: &[Value],
        values: &[Value],
        to: Value,
        stride: u32,
    ) {
        let mut words = reserved.to_vec();
        words.resize(self.quads() as usize * 4, Value::u32(0));
        for (&value, (ty, start)) in
            values.iter().zip(&self.places).filter_map(|(value, place)| Some((value, (*place)?)))
        {
            for (lane, value) in (0..).zip(builder.lanes(value)) {
                let offset = start + lane * lane_bytes(ty);
                let (bits, word) = (
                    builder.reinterpret(value, Ty::int(lane_bytes(ty) as u8 * 8)),
                    offset as usize / 4,
                );
                let low = builder.resize(bits, Ty::U32);
                let low = builder.binary(Opcode::ShiftLeftLogical, low, Value::u32(offset % 4 * 8));
                words[word] = builder.binary(Opcode::BitwiseOr, words[word], low);
                if lane_bytes(ty) == 8 {
                    let high = builder.binary(Opcode::ShiftRightLogical, bits, Value::u64(32));
                    words[word + 1] = builder.resize(high, Ty::U32);
                }
            }
        }
        store_quads(builder, &words, to, stride);
    }

    /// Value `index`, taken from `words`.
    pub fn unpack(&self, builder: &mut Builder, index: usize, words: &[Value]) -> Option<Value> {
        let (ty, start) = self.places[index]?;
        let lanes = (0..ty.lanes().into()).map(|lane: u32| {
            let offset = start + lane * lane_bytes(ty);
            let low = builder.binary(
                Opcode::ShiftRightLogical,
                words[offset as usize / 4],
                Value::u32(offset % 4 * 8),
            );
            let mut bits = builder.resize(low, Ty::int(lane_bytes(ty) as u8 * 8));
            if lane_bytes(ty) == 8 {
                let high = builder.resize(words[offset as usize / 4 + 1], Ty::U64);
                let high = builder.binary(Opcode::ShiftLeftLogical, high, Value::u64(32));
                bits = builder.binary(Opcode::BitwiseOr, bits, high);
            }
            builder.reinterpret(bits, ty.element())
        });
        let lanes = lanes.collect();
        Some(builder.join_lanes(lanes))
    }
}

pub fn store_quads(builder: &mut Builder, words: &[Value], to: Value, stride: u32) {
    for (index, quad) in (0..).zip(words.chunks(4)) {
        let quad = builder.join_lanes(quad.to_vec());
        builder.store(quad, to, QUAD_TYPE.size(), index * stride);
    }
}

pub fn load_quads(builder: &mut Builder, from: Value, quads: u32, stride: u32) -> Vec<Value> {
    let words = (0..quads).flat_map(|index| {
        let quad = builder.load(QUAD_TYPE, from, QUAD_TYPE.size(), index * stride);
        builder.lanes(quad)
    });
    words.collect()
}
