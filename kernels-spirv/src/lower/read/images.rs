//! Images and samplers.

use rspirv::dr::Instruction;

use super::body::Body;
use super::operands::{Operands, unsupported};
use super::types::Kind;
use crate::ir::{ImageOp, Op, Opcode, Ty, Value};
use crate::lower::Error;

impl Body<'_> {
    pub(super) fn image(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        use Opcode::*;
        let (op, holder, args) = match inst.class.opcode {
            // Read by the instruction that samples.
            SampledImage => return Ok(Some(Value::VOID)),
            ImageSampleExplicitLod => {
                let pair = self.definition(inst, 0)?;
                let level = self.arg(inst, 3)?.constant();
                if pair.class.opcode != SampledImage || level != Some(0) {
                    return Err(unsupported("a mipmapped image"));
                }
                (
                    ImageOp::Sample,
                    pair,
                    vec![self.arg(pair, 0)?, self.arg(pair, 1)?, self.arg(inst, 1)?],
                )
            }
            ImageRead => (ImageOp::Read, inst, self.args::<2>(inst, 0)?.into()),
            ImageWrite => (ImageOp::Write, inst, self.args::<3>(inst, 0)?.into()),
            ImageQuerySize | ImageQuerySizeLod => (ImageOp::Size, inst, vec![self.arg(inst, 0)?]),
            ImageQueryFormat => (ImageOp::Format, inst, vec![self.arg(inst, 0)?]),
            ImageQueryOrder => (ImageOp::Order, inst, vec![self.arg(inst, 0)?]),
            _ => return Ok(None),
        };
        let Kind::Image(image) = self.source.types.get(self.arg_type(holder, 0)?)?.kind else {
            return Err(inst.fault());
        };
        Ok(Some(self.builder.emit(Op::Image(op, image), ty, args)))
    }
}
