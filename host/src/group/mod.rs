//! One launch spread over several devices.
