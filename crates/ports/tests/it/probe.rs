use std::io::ErrorKind;
use std::net::TcpListener;

use ibni_ports::{BindProbe, Probe, Registry};

#[test]
fn a_listener_on_any_loopback_or_wildcard_makes_a_port_busy() {
    let dir = tempfile::tempdir().unwrap();
    let lease = Registry::open(dir.path()).unwrap().lease().unwrap();
    for (host, port) in ["127.0.0.1", "0.0.0.0", "::1", "::"]
        .into_iter()
        .zip(lease.ports())
    {
        assert!(BindProbe.is_free(port));
        match TcpListener::bind((host, port)) {
            Ok(_listener) => assert!(!BindProbe.is_free(port), "{host}"),
            // A machine without IPv6.
            Err(error) => assert!(host.contains(':') && error.kind() != ErrorKind::AddrInUse),
        }
    }
}
