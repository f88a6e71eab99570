//! The analysts, which turn a snapshot into claims.

pub mod offline;
