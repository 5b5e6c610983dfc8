//! A built-in workload's job, with its buffers on a device.

use anyhow::Result;
use clspawn::{Buffer, Launch, Program, Report};
use clspawn_cl_sources::workloads::{Argument, Job};

use super::measured::Measured;

pub(crate) struct Staged<'a> {
    program: &'a Program,
    job: &'a Job,
    /// One for each argument that is a buffer.
    buffers: Vec<(&'a Argument, Buffer<u32>)>,
}

impl<'a> Staged<'a> {
    pub fn new(program: &'a Program, job: &'a Job) -> Result<Self> {
        let mut buffers = Vec::new();
        for (_, argument) in &job.arguments {
            if let Argument::Buffer { initial, .. } | Argument::Unchecked(initial) = argument {
                buffers.push((argument, program.device().buffer(initial)?));
            }
        }
        Ok(Self { program, job, buffers })
    }

    /// Runs the job once, with the options that `route` adds.
    pub fn run(&self, route: impl FnOnce(Launch) -> Launch) -> Result<Report> {
        let mut buffers = self.buffers.iter().map(|(_, buffer)| buffer);
        let arguments = self.job.arguments.iter().filter_map(|(_, argument)| match *argument {
            Argument::Uint(number) => Some(number.into()),
            Argument::Double(number) => Some(number.into()),
            _ => buffers.next().map(clspawn::Argument::from),
        });
        let launch = arguments.fold(self.program.kernel(self.job.kernel)?, Launch::arg);
        Ok(route(launch).run(self.job.items)?)
    }

    /// The buffers that the run changed, if they are right.
    pub fn results(&self) -> Result<Vec<Vec<u32>>> {
        let changed =
            self.buffers.iter().filter(|(given, _)| matches!(given, Argument::Buffer { .. }));
        let results = changed.map(|(_, buffer)| buffer.read()).collect::<Result<Vec<_>, _>>()?;
        self.job.check(&results)?;
        Ok(results)
    }

    /// The median of up to `most` runs on fresh buffers. The first and the last are checked.
    pub(super) fn repeated(
        &mut self,
        most: u32,
        run: impl Fn(&Self) -> Result<Measured>,
    ) -> Result<(Measured, Vec<Vec<u32>>)> {
        let measured = Measured::repeated(most, |is_first| {
            if !is_first {
                self.refill()?;
            }
            let measured = run(self)?;
            measured.launches.map_or(Ok(()), |launches| self.job.check_launches(launches))?;
            if is_first {
                self.results()?;
            }
            Ok(measured)
        })?;
        Ok((measured, self.results()?))
    }

    /// Puts back what the buffers held before the run.
    pub fn refill(&mut self) -> Result<()> {
        for (argument, buffer) in &mut self.buffers {
            if let Argument::Buffer { initial, .. } = argument {
                buffer.write(initial)?;
            }
        }
        Ok(())
    }
}
