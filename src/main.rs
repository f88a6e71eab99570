use std::process::ExitCode;

fn main() -> ExitCode {
    depthscore::run()
}
