//! Asks a loopback port whether anything is there.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// A server that binds `localhost`, as Vite does, may end up on either.
const LOOPBACKS: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const READ_SLICE: Duration = Duration::from_millis(50);
const UNSAFE_IN_PATH: &AsciiSet = &CONTROLS.add(b' ');

pub(crate) fn connect(port: u16) -> Option<TcpStream> {
    LOOPBACKS.into_iter().find_map(|address| {
        TcpStream::connect_timeout(&(address, port).into(), CONNECT_TIMEOUT).ok()
    })
}

/// `localhost`, which development servers trust, if the port answers wherever that name may lead.
/// Otherwise the address that does answer.
pub(crate) fn url(port: u16) -> String {
    let Some(answering) = connect(port).and_then(|stream| stream.peer_addr().ok()) else {
        return format!("http://127.0.0.1:{port}");
    };
    let is_refused = |address| {
        TcpStream::connect_timeout(address, CONNECT_TIMEOUT)
            .is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
    };
    let localhost: Vec<_> = ("localhost", port)
        .to_socket_addrs()
        .into_iter()
        .flatten()
        .collect();
    let others = localhost
        .iter()
        .filter(|address| address.ip().is_loopback() && **address != answering);
    if localhost.contains(&answering) && !others.into_iter().any(is_refused) {
        format!("http://localhost:{port}")
    } else {
        format!("http://{answering}")
    }
}

/// Whether a connection stays open. A container engine's proxy accepts one even when nothing is
/// behind it, and then closes it.
pub(crate) fn stays_open(port: u16) -> bool {
    connect(port).is_some_and(|mut stream| {
        let read = stream
            .set_read_timeout(Some(4 * READ_SLICE))
            .and_then(|()| stream.read(&mut [0]));
        read.map_or_else(|error| is_silence(&error), |count| count > 0)
    })
}

/// The status of a GET. It waits for as long as `is_worth_waiting`, since a development server
/// compiles a page on the first request for it.
pub(crate) fn http_status(
    mut stream: TcpStream,
    path: &str,
    is_worth_waiting: impl Fn() -> bool,
) -> io::Result<u16> {
    let (path, host) = (
        utf8_percent_encode(path, UNSAFE_IN_PATH),
        stream.peer_addr()?,
    );
    let request = format!(
        "GET {path} HTTP/1.1\r\nHost: {host}\r\nAccept: text/html, */*\r\nConnection: close\r\n\r\n"
    );
    stream.write_all(request.as_bytes())?;
    stream.set_read_timeout(Some(READ_SLICE))?;
    // Reading to the end spares the server a reset, which some print a stack trace for.
    let (mut answer, mut buffer) = (Vec::new(), [0; 8192]);
    while answer.len() < 1 << 20 && is_worth_waiting() {
        match stream.read(&mut buffer) {
            Ok(count @ 1..) => answer.extend_from_slice(&buffer[..count]),
            Err(error) if is_silence(&error) && final_status(&answer).is_none() => {}
            _ => break,
        }
    }
    final_status(&answer).ok_or_else(|| io::Error::other("no HTTP answer"))
}

/// Passes over interim answers, such as 103 Early Hints.
fn final_status(answer: &[u8]) -> Option<u16> {
    let status = |head: &str| {
        head.strip_prefix("HTTP/")?
            .split_ascii_whitespace()
            .nth(1)?
            .parse()
            .ok()
    };
    String::from_utf8_lossy(answer)
        .split("\r\n\r\n")
        .map_while(status)
        .find(|&status| status >= 200)
}

fn is_silence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
    )
}
