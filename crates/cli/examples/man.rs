//! Writes a man page for each command into a folder: `cargo run --example man DIR`.

fn main() -> std::io::Result<()> {
    let dir = std::env::args_os()
        .nth(1)
        .ok_or_else(|| std::io::Error::other("name a folder for the pages"))?;
    std::fs::create_dir_all(&dir)?;
    clap_mangen::generate_to(ibni::command(), dir)
}
