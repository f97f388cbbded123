//! `go test`.

mod events;
mod sources;

use std::borrow::Cow;
use std::io;
use std::path::Path;

use super::{Chosen, Invocation, TestRunner, Unreadable, escape};
use crate::Cases;
use crate::args::{Args, Word};

pub(super) struct GoTest;

impl TestRunner for GoTest {
    fn name(&self) -> &'static str {
        "go"
    }

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        let is_test = words.first()?.program() == "go" && words.get(1)?.text() == "test";
        (is_test && Args::from(words).count("-c -list -C") == 0).then_some(2)
    }

    fn runs(&self, file: &Path) -> bool {
        file.to_string_lossy().ends_with("_test.go")
    }

    fn take_files(&self, args: &mut Args) -> Vec<Word> {
        args.take_operands(
            "-v -race -cover -short -failfast -json -trimpath -benchmem -fullpath -msan -asan",
        )
    }

    /// Each package gets its own `-run`, since test names repeat between packages.
    fn split(&self, chosen: &Chosen) -> Vec<Chosen> {
        chosen.grouped(|file| file.parent().map(Path::to_owned))
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let (args, chosen) = (&mut invocation.call.args, &invocation.chosen);
        let mut tests: Vec<String> = (chosen.names.iter())
            .filter_map(|name| name.split([' ', '/']).next().map(escape))
            .collect();
        if let Some(package) = chosen.files.first().and_then(|file| file.parent()) {
            self.take_files(args);
            args.prepend([package.display()]);
            if tests.is_empty() {
                tests = chosen
                    .files
                    .iter()
                    .flat_map(|file| sources::tests_in(file))
                    .map(|(name, _)| name)
                    .collect();
            }
        }
        if !chosen.files.is_empty() || !chosen.names.is_empty() {
            args.take("-run");
            args.prepend([format!("-run=^({})$", tests.join("|"))]);
        }
        if chosen.isolate {
            args.remove("-failfast");
        }
        // Any `-count` turns off the cache that would replay an earlier result.
        args.prepend(["-json", "-count=1"]);
        Ok(())
    }

    fn captures(&self) -> Option<&'static str> {
        Some("2>&1")
    }

    fn for_people<'a>(&self, line: &'a str) -> Cow<'a, str> {
        events::for_people(line)
    }

    fn read(&self, invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
        events::read(invocation, cases)
    }
}
