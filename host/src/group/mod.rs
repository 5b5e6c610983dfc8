//! One launch spread over several devices.
//!
//! A [`launch`] becomes a [`run`], whose devices claim chunks from the [`ledger`] and run them on a
//! [`replica`] of the arguments. The caller's thread ([`gather`]) puts the results together, and
//! itself drives the [`leader`], if there is one. Every other device has a thread ([`program`]),
//! which works from a copy of the caller's memory ([`input`]).

mod argument;
mod devices;
mod experience;
mod gather;
mod input;
mod launch;
mod leader;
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
