//! Types, constants, decorations and capabilities, each declared once.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, ModuleHeader, Operand};
use rspirv::spirv::{
    AccessQualifier, BuiltIn, Capability, Decoration, Dim, ImageFormat, SamplerAddressingMode,
    SamplerFilterMode, StorageClass, Word,
};
use rustc_hash::FxHashMap;

use crate::ir::{ImageType, Opcode, Scalar, Space, Ty};

#[derive(Default)]
pub struct Declarations {
    pub module: dr::Module,
    last_id: Word,
    known: FxHashMap<Vec<u32>, Word>,
    types: FxHashMap<Ty, Word>,
}

pub fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Local => StorageClass::Workgroup,
        Space::Private => StorageClass::Function,
        Space::Constant => StorageClass::UniformConstant,
        Space::Generic => StorageClass::Generic,
    }
}

fn literals<const N: usize>(values: [u32; N]) -> Vec<Operand> {
    values.map(Operand::LiteralBit32).into()
}

impl Declarations {
    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn finish(mut self) -> dr::Module {
        let mut header = ModuleHeader::new(self.last_id + 1);
        header.set_version(1, 0);
        self.module.header = Some(header);
        self.module
    }

    pub fn require(&mut self, capability: Capability) {
        let operands = vec![capability.into()];
        if !self.module.capabilities.iter().any(|inst| inst.operands == operands) {
            self.module.capabilities.push(Instruction::new(
                Opcode::Capability,
                None,
                None,
                operands,
            ));
        }
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, value: Operand) {
        self.decorate_with(id, vec![decoration.into(), value]);
    }

    pub fn decorate_with(&mut self, id: Word, mut operands: Vec<Operand>) {
        operands.insert(0, Operand::IdRef(id));
        self.module.annotations.push(Instruction::new(Opcode::Decorate, None, None, operands));
    }

    pub fn intern(&mut self, opcode: Opcode, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut inst = Instruction::new(opcode, ty, None, operands);
        let key = inst.assemble();
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let id = self.id();
        inst.result_id = Some(id);
        self.module.types_global_values.push(inst);
        self.known.insert(key, id);
        id
    }

    /// Every pointer is a pointer to bytes.
    pub fn ty(&mut self, ty: Ty) -> Word {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let id = match ty {
            Ty::Void => self.intern(Opcode::TypeVoid, None, Vec::new()),
            Ty::Ptr(space) => self.pointer_to(space, Ty::int(8)),
            Ty::Num(Scalar::Bool, 1) => self.intern(Opcode::TypeBool, None, Vec::new()),
            Ty::Num(Scalar::Int(bits), 1) => {
                self.intern(Opcode::TypeInt, None, literals([bits.into(), 0]))
            }
            Ty::Num(Scalar::Float(bits), 1) => {
                self.intern(Opcode::TypeFloat, None, literals([bits.into()]))
            }
            Ty::Num(_, lanes) => {
                let element = Operand::IdRef(self.ty(ty.element()));
                self.intern(
                    Opcode::TypeVector,
                    None,
                    vec![element, Operand::LiteralBit32(lanes.into())],
                )
            }
        };
        let needs = match ty {
            Ty::Num(_, 8 | 16) => Some(Capability::Vector16),
            Ty::Num(Scalar::Int(8), _) => Some(Capability::Int8),
            Ty::Num(Scalar::Int(16), _) => Some(Capability::Int16),
            Ty::Num(Scalar::Int(64), _) => Some(Capability::Int64),
            Ty::Num(Scalar::Float(16), _) => Some(Capability::Float16Buffer),
            Ty::Num(Scalar::Float(64), _) => Some(Capability::Float64),
            _ => None,
        };
        needs.into_iter().for_each(|capability| self.require(capability));
        self.types.insert(ty, id);
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.intern(Opcode::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub fn pointer_to(&mut self, space: Space, pointee: Ty) -> Word {
        let pointee = self.ty(pointee);
        self.pointer(storage_class(space), pointee)
    }

    fn array(&mut self, element: Ty, length: u32) -> Word {
        let operands = [self.ty(element), self.constant(Ty::U64, length.max(1).into())];
        self.intern(Opcode::TypeArray, None, operands.map(Operand::IdRef).into())
    }

    /// A struct that a driver will give this size and alignment as a kernel argument.
    pub fn aligned_struct(&mut self, size: u32, align: u32) -> Word {
        let unit = 1 << (size | align | 128).trailing_zeros();
        let element =
            if unit > 8 { Ty::U64.with_lanes(unit as u8 / 8) } else { Ty::int(unit as u8 * 8) };
        let contents = self.array(element, size / unit);
        self.intern(Opcode::TypeStruct, None, vec![Operand::IdRef(contents)])
    }

    pub fn image(&mut self, image: ImageType) -> Word {
        self.require(Capability::ImageBasic);
        match image.dim {
            Dim::Dim1D => self.require(Capability::Sampled1D),
            Dim::DimBuffer => self.require(Capability::SampledBuffer),
            _ => {}
        }
        if image.access == AccessQualifier::ReadWrite {
            self.require(Capability::ImageReadWrite);
        }
        let mut operands = vec![Operand::IdRef(self.ty(Ty::Void)), image.dim.into()];
        operands.extend(literals([image.depth.into(), image.arrayed.into(), 0, 0]));
        operands.extend([ImageFormat::Unknown.into(), Operand::AccessQualifier(image.access)]);
        self.intern(Opcode::TypeImage, None, operands)
    }

    pub fn sampler(&mut self) -> Word {
        self.intern(Opcode::TypeSampler, None, Vec::new())
    }

    /// `bits` is the sampler's value in OpenCL C.
    pub fn constant_sampler(&mut self, bits: u32) -> Word {
        self.require(Capability::LiteralSampler);
        let addressing =
            SamplerAddressingMode::from_u32(bits >> 1 & 7).unwrap_or(SamplerAddressingMode::None);
        let filter =
            if bits & 0x20 != 0 { SamplerFilterMode::Linear } else { SamplerFilterMode::Nearest };
        let ty = self.sampler();
        self.intern(
            Opcode::ConstantSampler,
            Some(ty),
            vec![addressing.into(), Operand::LiteralBit32(bits & 1), filter.into()],
        )
    }

    /// A number in every lane, or a null pointer.
    pub fn constant(&mut self, ty: Ty, bits: u64) -> Word {
        let (opcode, operands) = match ty {
            Ty::Num(Scalar::Bool, 1) => {
                (if bits == 0 { Opcode::ConstantFalse } else { Opcode::ConstantTrue }, Vec::new())
            }
            Ty::Num(_, 1) if ty.bits() == 64 => {
                (Opcode::Constant, vec![Operand::LiteralBit64(bits)])
            }
            Ty::Num(_, 1) => (Opcode::Constant, literals([bits as u32])),
            Ty::Num(_, lanes) => (
                Opcode::ConstantComposite,
                vec![Operand::IdRef(self.constant(ty.element(), bits)); lanes.into()],
            ),
            Ty::Ptr(_) if bits != 0 => {
                let address = Operand::IdRef(self.constant(Ty::U64, bits));
                (
                    Opcode::SpecConstantOp,
                    vec![Operand::LiteralSpecConstantOpInteger(Opcode::ConvertUToPtr), address],
                )
            }
            _ => (Opcode::ConstantNull, Vec::new()),
        };
        let ty = self.ty(ty);
        self.intern(opcode, Some(ty), operands)
    }

    /// An `OpVariable` for the caller to place. What follows `bytes` is zeros.
    pub fn bytes_variable(
        &mut self,
        space: Space,
        size: u32,
        align: u32,
        bytes: Option<&[u8]>,
    ) -> Instruction {
        // One instruction holds fewer than 2^16 words, so large tables need wide elements.
        let unit = if size < 1 << 15 { 1 } else { 128 };
        let element = if unit == 1 { Ty::int(8) } else { Ty::U64.with_lanes(16) };
        let (ty, id) = (self.array(element, size.div_ceil(unit)), self.id());
        let mut operands = vec![storage_class(space).into()];
        if let Some(bytes) = bytes {
            let mut whole = bytes.to_vec();
            whole.resize(if bytes.is_empty() { 0 } else { size as usize }, 0);
            let elements = whole
                .chunks(unit as usize)
                .map(|chunk| Operand::IdRef(self.element_from(element, chunk)))
                .collect();
            let opcode =
                if bytes.is_empty() { Opcode::ConstantNull } else { Opcode::ConstantComposite };
            operands.push(Operand::IdRef(self.intern(opcode, Some(ty), elements)));
            self.decorate_with(id, vec![Decoration::Constant.into()]);
        }
        self.decorate(id, Decoration::Alignment, Operand::LiteralBit32(align.max(unit)));
        Instruction::new(
            Opcode::Variable,
            Some(self.pointer(storage_class(space), ty)),
            Some(id),
            operands,
        )
    }

    fn element_from(&mut self, ty: Ty, bytes: &[u8]) -> Word {
        if ty.lanes() == 1 {
            return self.constant(
                ty,
                bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            );
        }
        let mut lanes = bytes.chunks(8);
        let lanes = (0..ty.lanes())
            .map(|_| Operand::IdRef(self.element_from(Ty::U64, lanes.next().unwrap_or_default())))
            .collect();
        let ty = self.ty(ty);
        self.intern(Opcode::ConstantComposite, Some(ty), lanes)
    }

    pub fn id_variable(&mut self, built_in: BuiltIn) -> Word {
        let ids = self.ty(Ty::U64.with_lanes(3));
        let pointer = self.pointer(StorageClass::Input, ids);
        let (id, input) = (self.id(), vec![StorageClass::Input.into()]);
        let variable = Instruction::new(Opcode::Variable, Some(pointer), Some(id), input);
        self.module.types_global_values.push(variable);
        self.decorate(id, Decoration::BuiltIn, built_in.into());
        self.decorate_with(id, vec![Decoration::Constant.into()]);
        id
    }
}
