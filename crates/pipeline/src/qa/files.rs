//! Serving a static folder on loopback, for projects that have no server of their own.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::Result;

const LONGEST_HEAD: u64 = 64 << 10;

/// Answers requests for the files in `dir` until the process is stopped.
pub fn serve_files(dir: &Path, port: u16) -> Result<()> {
    let root = fs_err::canonicalize(dir)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    std::thread::scope(|threads| {
        for stream in listener.incoming().flatten() {
            let root = &root;
            threads.spawn(move || answer(stream, root));
        }
    });
    Ok(())
}

fn answer(mut stream: TcpStream, root: &Path) -> io::Result<()> {
    let lines = BufReader::new((&stream).take(LONGEST_HEAD))
        .lines()
        .map_while(io::Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head
        .first()
        .and_then(|line| line.split([' ', '?']).nth(1))
        .unwrap_or_default();
    let mut respond = |status: &str, header: String, body: &[u8]| {
        let head = format!(
            "HTTP/1.1 {status}\r\n{header}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), body].concat())
    };
    match locate(root, path) {
        // Relative links in a folder's index need the slash.
        Some((_, true)) if !path.ends_with('/') => respond(
            "301 Moved Permanently",
            format!("Location: /{}/", path.trim_start_matches('/')),
            b"",
        ),
        Some((file, _)) => {
            let kind = mime_guess::from_path(&file).first_or_octet_stream();
            respond(
                "200 OK",
                format!("Content-Type: {kind}; charset=utf-8"),
                &std::fs::read(file)?,
            )
        }
        None => respond(
            "404 Not Found",
            "Content-Type: text/plain".into(),
            b"Not found",
        ),
    }
}

/// The file for a request's path, and whether it is a folder's index. Never one that is outside
/// the folder, or hidden as `.env` and `.git` are.
fn locate(root: &Path, path: &str) -> Option<(PathBuf, bool)> {
    let wanted = root.join(
        percent_decode_str(path)
            .decode_utf8()
            .ok()?
            .trim_start_matches('/'),
    );
    let candidates = [
        (wanted.clone(), false),
        (wanted.join("index.html"), true),
        (wanted.with_added_extension("html"), false),
    ];
    let (file, is_index) = candidates.into_iter().find(|(file, _)| file.is_file())?;
    let file = file.canonicalize().ok()?;
    let is_hidden = file
        .strip_prefix(root)
        .ok()?
        .iter()
        .any(|part| part.as_encoded_bytes().starts_with(b"."));
    (!is_hidden).then_some((file, is_index))
}
