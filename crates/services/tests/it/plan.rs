use ibni_services::{Mode, Plan, PlanError, Service, Start};

use crate::support::{needing, server};

#[test]
fn takes_what_is_wanted_after_all_that_it_needs() {
    let named = Service::new("bank", Start::Named("https://bank.example".into()));
    let known = [
        needing(server("app"), &["api", "db"]),
        needing(server("api"), &["db", "bank"]),
        server("db"),
        server("unused"),
        named,
    ];
    let plan = Plan::new(known, ["app", "db"]).unwrap();
    assert_eq!(
        Vec::from_iter(plan.services().iter().map(|service| &service.name)),
        ["db", "bank", "api", "app"]
    );
    assert_eq!((plan.ports_needed(), plan.is_shared()), (3, true));
}

#[test]
fn refuses_what_cannot_start() {
    let error = |known: &[Service]| Plan::new(known.to_vec(), [&known[0].name]).unwrap_err();
    let circle = [
        needing(server("a"), &["b"]),
        needing(server("b"), &["c"]),
        needing(server("c"), &["b"]),
    ];
    assert!(error(&circle).to_string().contains(": b → c → b;"));
    assert_eq!(error(&circle[..1]), PlanError::Unknown("b".into()));
    assert_eq!(error(&[server("../a")]), PlanError::BadName("../a".into()));
    assert_eq!(
        error(&[Service {
            mode: Mode::Remote,
            ..server("a")
        }]),
        PlanError::WrongMode("a".into())
    );
}
