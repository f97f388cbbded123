//! pytest.

use std::io;
use std::path::Path;

use super::{Invocation, TestRunner, Unreadable, has_extension, lent};
use crate::Cases;
use crate::args::{Args, Word};

/// Adds its first argument to whatever path the command has set by then, and runs the rest.
const WITH_PATH: &str = r#"export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$0"; exec "$@""#;

pub(super) struct Pytest;

impl TestRunner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        match words.first()?.program() {
            "pytest" => Some(1),
            "python" | "python3" | "pypy3" | "coverage" => {
                let is_module =
                    |pair: &[Word]| pair[0].text() == "-m" && pair[1].text() == "pytest";
                words.windows(2).position(is_module).map(|at| at + 2)
            }
            _ => (words[0].text() == "py.test").then_some(1),
        }
    }

    fn runs(&self, file: &Path) -> bool {
        has_extension(file, "py")
    }

    fn holds_tests(&self, _file: &Path, path: &str) -> bool {
        regex!(r"(^|/)test_[^/]*\.py$|_test\.py$").is_match(path)
    }

    fn take_files(&self, args: &mut Args) -> Vec<Word> {
        args.take_operands(
            "-q -qq -v -vv -vvv -x -s -l -ra -rA -xvs --quiet --verbose --exitfirst --showlocals \
             --strict-markers --strict-config --doctest-modules --disable-warnings --cov-branch",
        )
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let Invocation {
            call,
            chosen,
            folder,
        } = invocation;
        fs_err::write(
            folder.join("ibni_report.py"),
            include_str!("../../reporters/ibni_report.py"),
        )?;
        fs_err::write(
            folder.join("names.json"),
            serde_json::to_vec(&chosen.names)?,
        )?;
        call.program
            .prepend(["sh", "-c", WITH_PATH, &folder.to_string_lossy()]);
        if !chosen.files.is_empty() {
            self.take_files(&mut call.args);
            call.args.prepend(chosen.paths());
        }
        call.args
            .append(["-p", "ibni_report", "--continue-on-collection-errors"]);
        if chosen.isolate {
            call.args.append(["--maxfail=0"]);
        }
        Ok(())
    }

    fn read(&self, invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
        lent::read(invocation, cases)
    }
}
