//! The `ibni` program.

fn main() -> std::process::ExitCode {
    ibni::run(std::env::args_os().collect())
}
