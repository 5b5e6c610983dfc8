//! One launch spread over several devices.
//!
//! The caller's thread ([`launch`]) copies the arguments ([`input`]) and hands a [`run`] to a thread
//! for each device ([`program`]). Those claim chunks from the [`ledger`], run them on a [`replica`]
//! of the arguments, and send the results back. Only the caller's thread touches the caller's memory.

mod argument;
mod devices;
mod experience;
mod input;
mod launch;
mod ledger;
mod merge;
mod pace;
mod program;
mod replica;
mod report;
mod run;
#[cfg(test)]
mod simulation;

pub use argument::GroupArgument;
pub use devices::DeviceGroup;
pub use launch::GroupLaunch;
pub use merge::Merge;
pub use program::GroupProgram;
pub use report::{Contribution, GroupReport};
