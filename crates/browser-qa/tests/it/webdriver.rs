//! The same tests through the other backend.

use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use ibni_browser_qa::WebDriver;
use ibni_evidence::qa::Check;
use ibni_process::{Child, Command};

use crate::corpus::{CLEAN, FAULTS, assert_judged};
use crate::flows::{assert_flows_run, assert_logs_in};
use crate::lab::Lab;

fn start(lab: &Lab, driver: &str) -> (Child, WebDriver) {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let command =
        Command::new(driver, lab.dir.path(), &lab.env).arg(format!("--port={}", address.port()));
    let child = lab.scope.spawn(&command, &lab.log).unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while TcpStream::connect(address).is_err() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(50));
    }
    let endpoint = format!("http://{address}").parse().unwrap();
    (
        child,
        WebDriver::connect(&endpoint, &Default::default(), &lab.cancel).unwrap(),
    )
}

fn assert_all(driver: &str, lacking: &[Check]) {
    let mut lab = Lab::new();
    let (_driver, browser) = start(&lab, driver);
    assert_flows_run(&lab, &browser);
    assert_logs_in(&mut lab, &browser);
    assert_judged(&lab, &browser, CLEAN, lacking);
    assert_judged(&lab, &browser, FAULTS, lacking);
}

#[test]
#[ignore = "full: needs chromedriver"]
fn chromedriver_agrees() {
    assert_all("chromedriver", &[]);
}

#[test]
#[ignore = "full: needs geckodriver and Firefox"]
fn firefox_agrees_on_what_it_can_check() {
    assert_all(
        "geckodriver",
        &[
            Check::Console,
            Check::Network,
            Check::Overflow,
            Check::LayoutShift,
        ],
    );
}
