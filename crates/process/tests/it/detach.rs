use std::fs::File;
use std::os::fd::AsRawFd;

use ibni_process::{Command, spawn_detached};
use rustix::process::{Pid, getsid};

use crate::support::{Bench, eventually, in_own_process, is_alive};

#[test]
fn a_worker_has_its_own_session_its_input_and_the_lock_but_no_other_descriptor() {
    in_own_process(|bench| {
        let path = bench.dir.join("worker.out");
        let output = File::create(&path).unwrap();
        output.lock().unwrap();
        let inheritable = rustix::io::dup(File::open("/dev/null").unwrap()).unwrap();
        let script = format!(
            "cat; [ -e /dev/fd/{} ] && echo leaked; echo end >&2; echo $PPID >parent; until [ -e go ]; do sleep 0.02; done",
            inheritable.as_raw_fd()
        );
        let pid = spawn_detached(&bench.shell(&script), b"job\n", output).unwrap();

        bench.pid("parent");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "job\nend\n");
        let worker = Pid::from_raw(pid as i32);
        assert_eq!(getsid(worker).ok(), worker);
        assert_eq!(
            rustix::process::wait(rustix::process::WaitOptions::NOHANG).err(),
            Some(rustix::io::Errno::CHILD)
        );
        assert!(File::open(&path).unwrap().try_lock().is_err());
        bench.touch("go");
        eventually("the worker's end", || {
            !is_alive(pid) && File::open(&path).unwrap().try_lock().is_ok()
        });
    });
}

#[test]
fn a_worker_that_cannot_be_executed_is_an_error() {
    let bench = Bench::new();
    bench.run(
        &bench.scope(),
        "echo '#!/no/such/interpreter' >worker; chmod +x worker",
    );
    let command = Command::new("./worker", &bench.dir, &bench.env);
    let error = spawn_detached(&command, b"", tempfile::tempfile().unwrap()).unwrap_err();
    assert!(error.to_string().contains("cannot start `./worker`"));
}
