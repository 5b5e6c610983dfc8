//! Buffer sets.
