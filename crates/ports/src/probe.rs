use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use socket2::{Domain, Socket, Type};

/// Tells whether a port is in use outside the registry.
pub trait Probe: Send + Sync {
    /// Whether a server could listen on it, and be the only one that `localhost` reaches.
    fn is_free(&self, port: u16) -> bool;
}

/// Tries to bind the port on both loopbacks and both wildcards.
#[derive(Clone, Copy, Debug, Default)]
pub struct BindProbe;

const ADDRESSES: [IpAddr; 4] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V4(Ipv4Addr::UNSPECIFIED),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::UNSPECIFIED),
];

impl Probe for BindProbe {
    fn is_free(&self, port: u16) -> bool {
        !ADDRESSES
            .into_iter()
            .any(|address| means_busy(bind((address, port).into())))
    }
}

/// Any other failure says that the machine lacks the address, or that a sandbox forbids sockets.
/// Neither is about this port.
fn means_busy(attempt: io::Result<()>) -> bool {
    attempt.is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
}

/// It never listens, so it cannot take a connection or the port from anyone.
fn bind(address: SocketAddr) -> io::Result<()> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // As servers do, so that connections that are closing do not count.
    socket.set_reuse_address(true)?;
    socket.bind(&address.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_address_family_is_not_busy() {
        assert!(!means_busy(Err(ErrorKind::AddrNotAvailable.into())));
        assert!(!means_busy(Err(ErrorKind::Unsupported.into())));
        assert!(means_busy(Err(ErrorKind::AddrInUse.into())));
    }
}
