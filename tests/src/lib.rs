//! One suite for every runtime and path.
