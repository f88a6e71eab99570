//! Tests of the binary as users run it. They form one program, which keeps linking quick.

#![allow(clippy::unwrap_used, clippy::panic)]

mod architecture;
mod audit;
mod batch;
mod batch_crashes;
mod batch_jobs;
mod batch_limits;
mod diff;
mod doctor;
mod eval;
#[cfg(target_os = "linux")]
mod hostile;
mod local_model;
mod manual;
mod mcp;
mod planted;
mod providers;
mod publishing;
mod recorded;
mod render;
mod resume;
mod review;
mod samples;
mod secrets;
mod sign;
mod since;
mod site;
mod site_in_browser;
mod support;
mod survey;
mod targets;
mod verify;
