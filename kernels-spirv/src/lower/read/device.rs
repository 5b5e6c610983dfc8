//! Device-side enqueue and events.

use rspirv::dr::Instruction;

use super::body::Body;
use super::operands::{Operands, unsupported};
use super::types::Kind;
use crate::ir::{Op, Opcode, Ty, Value};
use crate::lower::Error;
use crate::lower::site::{DEFAULT_QUEUE, saturate};

/// Where clang's `ndrange_t` has its three offsets, sizes and group sizes, after the dimensions.
const OFFSETS: u32 = 8;
const SIZES: u32 = 32;
const GROUPS: u32 = 56;

impl Body<'_> {
    pub(super) fn device(&mut self, inst: &Instruction, ty: Ty) -> Result<Option<Value>, Error> {
        use Opcode::*;
        let (function, args) = match inst.class.opcode {
            GetDefaultQueue => return Ok(Some(DEFAULT_QUEUE)),
            BuildNDRange => return self.build_range(inst).map(Some),
            EnqueueKernel => return self.enqueue(inst).map(Some),
            EnqueueMarker => {
                let [queue, count, waits, event] = self.args(inst, 0)?;
                ("enqueue_marker", vec![queue, count, self.generic(waits), self.generic(event)])
            }
            CreateUserEvent => ("create_user_event", Vec::new()),
            RetainEvent => ("retain_event", vec![self.arg(inst, 0)?]),
            ReleaseEvent => ("release_event", vec![self.arg(inst, 0)?]),
            SetUserEventStatus => ("set_user_event_status", self.args::<2>(inst, 0)?.into()),
            CaptureEventProfilingInfo => {
                ("capture_event_profiling_info", vec![self.arg(inst, 0)?, self.arg(inst, 2)?])
            }
            IsValidEvent => {
                let event = self.arg(inst, 0)?;
                let valid = self.builder.call("is_valid_event", Ty::U32, [event]);
                return Ok(Some(self.builder.compare(INotEqual, valid, Value::u32(0))));
            }
            GetKernelWorkGroupSize => ("max_group", Vec::new()),
            GetKernelPreferredWorkGroupSizeMultiple => ("preferred_multiple", Vec::new()),
            // Every work-item is a sub-group of its own.
            GetKernelNDrangeMaxSubGroupSize => return Ok(Some(Value::Const(ty, 1))),
            GetKernelNDrangeSubGroupCount => {
                let range = self.arg(inst, 0)?;
                ("group_items", self.extents(range))
            }
            ReadPipe | WritePipe | ReservedReadPipe | ReservedWritePipe => {
                return Err(unsupported("a pipe"));
            }
            _ => return Ok(None),
        };
        Ok(Some(self.builder.call(function, ty, args)))
    }

    pub fn generic(&mut self, pointer: Value) -> Value {
        self.builder.emit(Op::Cast, Ty::GENERIC, [pointer])
    }

    /// The translator gives global size, group size and offset, with 0 for "not given".
    fn build_range(&mut self, inst: &Instruction) -> Result<Value, Error> {
        let dimensions = match self.source.types.get(self.arg_type(inst, 0)?)?.kind {
            Kind::Array(_, length) => length,
            _ => 1,
        };
        let shape = self.source.types.shape(inst.type_id()?)?;
        if shape.size != GROUPS + 24 || dimensions > 3 {
            return Err(inst.fault());
        }
        let range = self.builder.var(shape);
        self.builder.store(Value::u32(dimensions), range, 8, 0);
        for (given, (place, unused)) in
            self.args::<3>(inst, 0)?.into_iter().zip([(SIZES, 1), (GROUPS, 1), (OFFSETS, 0)])
        {
            for dimension in 0..3 {
                let value = match self.builder.ty(given) {
                    _ if dimension >= dimensions => Value::u64(unused),
                    Ty::Ptr(_) => self.builder.load(Ty::U64, given, 8, dimension * 8),
                    _ => self.builder.resize(given, Ty::U64),
                };
                self.builder.store(value, range, 8, place + dimension * 8);
            }
        }
        Ok(range)
    }

    /// The sizes and group sizes of an `ndrange_t`, in 32 bits.
    fn extents(&mut self, range: Value) -> Vec<Value> {
        let fields = (0..6).map(|field| {
            let wide = self.builder.load(Ty::U64, range, 8, SIZES + field * 8);
            saturate(&mut self.builder, wide)
        });
        fields.collect()
    }

    /// The operands are described in [`crate::lower::site`].
    fn enqueue(&mut self, inst: &Instruction) -> Result<Value, Error> {
        let [queue, flags, range, wait_count, waits, event] = self.args(inst, 0)?;
        let block = *self.source.functions.get(&inst.id(6)?).ok_or_else(|| inst.fault())?;
        let [literal, literal_size] = self.args(inst, 7)?;
        let mut args = vec![queue, flags, wait_count, self.generic(waits), self.generic(event)];
        args.extend([self.builder.load(Ty::U32, range, 8, 0), Value::u32(0)]);
        args.extend(self.extents(range));
        args.extend(
            (0..3).map(|dimension| self.builder.load(Ty::U64, range, 8, OFFSETS + dimension * 8)),
        );
        args.extend([literal, literal_size]);
        for size in self.args_from(inst, 10)? {
            // The specification has integers here; the translator gives pointers to them.
            args.push(match self.builder.ty(size) {
                Ty::Ptr(_) => self.builder.load(Ty::U64, size, 8, 0),
                _ => self.builder.resize(size, Ty::U64),
            });
        }
        Ok(self.builder.append(Op::Enqueue(block), Ty::U32, args))
    }
}
