use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::{Command, Stdio};

use ibni_ports::{Block, PortsError, Probe, Registry};

struct Busy(&'static [u16]);

impl Probe for Busy {
    fn is_free(&self, port: u16) -> bool {
        !self.0.contains(&port)
    }
}

/// Each test has a range of its own, outside the default one.
fn narrow(dir: &Path, range: RangeInclusive<u16>) -> Registry {
    Registry::open(dir)
        .unwrap()
        .with_range(range)
        .with_probe(Busy(&[]))
}

fn reserve_all(registry: &Registry) -> Vec<u16> {
    (0..)
        .map_while(|owner: u32| registry.reserve(&owner.to_string()).ok())
        .map(|block| block.first())
        .collect()
}

#[test]
fn a_reservation_lasts_until_released() {
    let dir = tempfile::tempdir().unwrap();
    let open = || narrow(dir.path(), 3100..=3109);
    let block = open().reserve("repo/../a task\n").unwrap();
    assert_eq!(open().reserve("repo/../a task\n").unwrap(), block);
    assert_eq!(
        Vec::from_iter(open().owners().unwrap()),
        [("repo/../a task\n".into(), block)]
    );
    assert!(matches!(
        open().lease(),
        Err(PortsError::Exhausted {
            first: 3100,
            last: 3109
        })
    ));
    open().release("nobody").unwrap();
    open().release("repo/../a task\n").unwrap();
    assert!(open().owners().unwrap().is_empty());

    let stored = serde_json::to_string(&block).unwrap();
    assert!(stored.starts_with("[3100,3101,"));
    assert_eq!(serde_json::from_str::<Block>(&stored).unwrap(), block);
}

#[test]
fn many_at_once_get_disjoint_blocks() {
    let dir = tempfile::tempdir().unwrap();
    let open = || narrow(dir.path(), 7000..=7599);
    let taken: Vec<_> = std::thread::scope(|threads| {
        let take = |task: u32| {
            threads.spawn(move || {
                (
                    open().reserve(&task.to_string()).unwrap(),
                    open().lease().unwrap(),
                )
            })
        };
        Vec::from_iter((0..20).map(take))
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    let ports: HashSet<u16> = taken
        .iter()
        .flat_map(|(block, lease)| [block.ports(), lease.ports()])
        .flatten()
        .collect();
    assert_eq!(ports.len(), 400);
}

#[test]
fn blocks_with_a_busy_or_browser_refused_port_are_passed_over() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(
        reserve_all(&narrow(&dir.path().join("a"), 4030..=4059).with_probe(Busy(&[4039]))),
        [4050]
    );
    for refused in [4045, 4190, 6000, 6566, 6666, 10080] {
        let first = refused / 10 * 10;
        assert!(
            narrow(dir.path(), first..=first + 9).lease().is_err(),
            "{refused}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ephemeral_ports_come_last() {
    let setting = std::fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap();
    let low: u16 = setting.split_whitespace().next().unwrap().parse().unwrap();
    let dir = tempfile::tempdir().unwrap();
    let firsts = reserve_all(&narrow(dir.path(), low - 60..=low + 60));
    assert!(
        firsts.len() > 5 && firsts.is_sorted_by_key(|first| first + 9 >= low),
        "{firsts:?}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn separate_registries_see_each_others_leases() {
    let dir = tempfile::tempdir().unwrap();
    let _lease = narrow(&dir.path().join("a"), 3200..=3209).lease().unwrap();
    assert!(narrow(&dir.path().join("b"), 3200..=3209).lease().is_err());
}

#[test]
fn a_damaged_record_keeps_its_block_and_harms_no_other() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("3300.reserved"), "{\"form").unwrap();
    assert_eq!(reserve_all(&narrow(dir.path(), 3300..=3319)), [3310]);
}

#[test]
fn a_lease_ends_with_a_drop_or_its_holder() {
    const SHARED: &str = "TEST_REGISTRY_DIR";
    if let Some(dir) = std::env::var_os(SHARED) {
        let _lease = narrow(dir.as_ref(), 3400..=3409).lease().unwrap();
        std::io::Write::write_all(&mut std::io::stderr(), b"held\n").unwrap();
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let registry = narrow(dir.path(), 3400..=3409);
    drop(registry.lease().unwrap());
    let mut holder = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(SHARED, dir.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    assert_eq!(
        BufReader::new(holder.stderr.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        "held"
    );
    assert!(registry.lease().is_err());
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert_eq!(registry.lease().unwrap().block().first(), 3400);
}
