//! Tests of the binary as users run it. They form one program, which keeps linking quick.

#![allow(clippy::unwrap_used, clippy::panic)]

mod audit;
mod render;
mod resume;
mod doctor;
mod providers;
mod support;
mod verify;
