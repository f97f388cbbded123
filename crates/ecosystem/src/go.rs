//! Go modules. Their downloads and build cache are outside the checkout and keyed by content.

use crate::paths::{ancestors, join};
use crate::{Ecosystem, Files, Found, Unit};

pub(crate) struct Go;

impl Ecosystem for Go {
    fn manifests(&self) -> &[&str] {
        &["go.mod"]
    }

    fn describe(&self, files: &dyn Files, folder: &str) -> Option<Found> {
        // go.mod pins every version by itself.
        let mut unit = Unit {
            locked: true,
            ..Unit::new("go", folder, &["go"])
        };
        if unit.has(files, "go.sum") && !unit.has(files, "vendor/modules.txt") {
            unit.install = Some("go mod download".to_owned());
        }
        unit.add_inputs("go.mod go.sum");
        unit.inputs
            .extend(ancestors(folder).map(|dir| join(dir, "go.work")));
        let checks = vec!["go vet ./...".to_owned(), "go test ./...".to_owned()];
        Some(Found {
            unit,
            verify_script: None,
            checks,
        })
    }
}
