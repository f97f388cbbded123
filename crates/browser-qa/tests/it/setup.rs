use std::path::Path;
use std::thread;
use std::time::Duration;

use ibni_browser_qa::{AXE_VERSION, Axe, BrowserError, DevTools, QaError, find_browser};
use ibni_evidence::qa::Check;
use ibni_process::{Env, processes_using};

use crate::lab::Lab;
use crate::site::Site;

#[test]
fn a_missing_or_broken_browser_is_explained() {
    assert!(
        find_browser(&Env::from_iter([("IBNI_BROWSER", "/absent/chrome")]))
            .unwrap_err()
            .to_string()
            .contains("apt install")
    );
    let lab = Lab::new();
    let launched = DevTools::launch(
        Path::new("/absent/chrome"),
        lab.dir.path(),
        &lab.env,
        &lab.scope,
        &lab.log,
        &lab.cancel,
    );
    let message = launched.err().unwrap().to_string();
    assert!(
        message.contains("/absent/chrome") && message.contains("IBNI_BROWSER"),
        "{message}"
    );
}

#[test]
fn without_the_real_axe_nothing_passes() {
    let mut lab = Lab::new();
    let folder = lab.dir.path().join(format!("axe-core-{AXE_VERSION}"));
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("axe.min.js"), "window.axe = {}").unwrap();
    lab.axe = Axe::obtain(
        lab.dir.path(),
        &Env::from_iter([("PATH", "/absent")]),
        &lab.scope,
        &lab.cancel,
    );
    let report = lab.check(&lab.chromium(), &Site::serve(&[("/", "")]).plan(&["/"]));

    assert_eq!(report.findings, []);
    assert!(!report.passed());
    assert_eq!(report.not_run[0].check, Check::Accessibility);
    assert!(report.not_run[0].reason.contains("npm pack axe-core@"));
}

#[test]
fn a_cancel_stops_the_survey_and_leaves_nothing() {
    let (lab, site) = (Lab::new(), Site::serve(&[]));
    let browser = lab.chromium();
    let cancel = lab.cancel.clone();
    let outcome = thread::scope(|threads| {
        threads.spawn(|| {
            while site.hits("/hang") == 0 {
                thread::sleep(Duration::from_millis(20));
            }
            cancel.cancel();
        });
        lab.try_survey(&browser, &site.plan(&["/hang"]))
    });
    assert!(matches!(
        outcome,
        Err(QaError::Browser(BrowserError::Cancelled))
    ));
    assert!(!processes_using(lab.dir.path()).is_empty());
    drop(browser);
    assert!(processes_using(lab.dir.path()).is_empty());
    let mut left = std::fs::read_dir(lab.dir.path()).unwrap();
    assert!(!left.any(|entry| {
        entry
            .unwrap()
            .file_name()
            .to_string_lossy()
            .starts_with("profile")
    }));
}
