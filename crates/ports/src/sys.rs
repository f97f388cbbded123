//! What differs between systems.

use std::io;
use std::ops::RangeInclusive;
use std::os::unix::net::UnixDatagram;

use crate::Block;

/// The ports that the kernel gives to outgoing connections. Only Linux has the file; macOS uses
/// the standard range.
pub(crate) fn ephemeral_ports() -> RangeInclusive<u16> {
    let setting =
        std::fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
    let mut ends = setting
        .split_whitespace()
        .filter_map(|end| end.parse().ok());
    ends.next().unwrap_or(49152)..=ends.next().unwrap_or(u16::MAX)
}

/// Claims a block in the sight of every registry on the machine, until the socket is dropped.
/// Fails with `AddrInUse` if another has.
#[cfg(target_os = "linux")]
pub(crate) fn claim(block: Block) -> io::Result<UnixDatagram> {
    use std::os::linux::net::SocketAddrExt;
    let name = format!("ibni-ports-{}", block.first());
    UnixDatagram::bind_addr(&std::os::unix::net::SocketAddr::from_abstract_name(name)?)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn claim(_block: Block) -> io::Result<UnixDatagram> {
    Err(io::ErrorKind::Unsupported.into())
}
