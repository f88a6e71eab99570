//! depthscore scores how well an AI agent's own code contains harm.
//!
//! The product is the `depthscore` command, and its flags, exit codes and JSON are the interface to
//! build on. The library exports only the command's entry point, so that everything behind it is
//! free to change. `docs/architecture.md` maps the modules.

mod analyst;
mod assets;
mod audit;
mod batch;
mod budget;
mod card;
mod change;
mod claim;
mod cli;
mod decode;
mod diff;
mod endpoint;
mod eval;
#[cfg(test)]
mod fuzz;
mod mcp;
mod redact;
mod report;
mod review;
mod rubric;
mod score;
mod search;
mod settings;
mod sign;
mod since;
mod site;
mod snapshot;
mod source;
mod store;
mod survey;
mod text;
mod tools;
mod transcript;
mod verify;

pub use cli::run;
