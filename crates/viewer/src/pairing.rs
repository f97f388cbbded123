//! Telling a person's browser from anything else that has a link.
//!
//! A terminal gets a code that works once. The browser trades it for a secret, which it keeps in
//! storage that only this origin can read; a cookie would go to every port on the machine. Only
//! digests are written down, so reading the state folder gives neither away.

use std::path::PathBuf;
use std::time::Duration;

use ibni_pipeline::links::secret;
use ibni_pipeline::person::Person;
use ibni_pipeline::{Error, Fault, Ibni, Result};

const CODE_LASTS: Duration = Duration::from_secs(600);

fn mark(ibni: &Ibni, kind: &str, value: &str) -> Result<PathBuf> {
    Ok(ibni
        .viewer_folder()?
        .join(format!("{kind}-{}", blake3::hash(value.as_bytes()))))
}

/// A code that pairs one browser within ten minutes, when a page is opened with `#pair=CODE`.
/// Show it only to a person at a terminal.
pub fn pairing_code(ibni: &Ibni) -> Result<String> {
    let code = secret()?;
    fs_err::write(mark(ibni, "code", &code)?, "")?;
    Ok(code)
}

/// Trades a code for a browser's secret.
pub(crate) fn redeem(ibni: &Ibni, code: &str) -> Result<String> {
    let file = mark(ibni, "code", code)?;
    let age = file
        .metadata()
        .and_then(|file| file.modified())
        .ok()
        .and_then(|made| made.elapsed().ok());
    // Of two that race for a code, only one can delete it.
    if std::fs::remove_file(&file).is_err() || age.is_none_or(|age| age > CODE_LASTS) {
        return Err(Error::new(
            Fault::NeedsPerson,
            "bad_code",
            "this pairing link has been used or has expired; run `ibni open` at a terminal",
        ));
    }
    let secret = secret()?;
    fs_err::write(mark(ibni, "browser", &secret)?, "")?;
    Ok(secret)
}

/// Whoever sent a request. Pressing a button in a paired browser is a person's answer.
pub(crate) struct Visitor {
    pub(crate) is_paired: bool,
}

impl Visitor {
    pub(crate) fn with(ibni: &Ibni, secret: Option<&str>) -> Result<Self> {
        Ok(Self {
            is_paired: secret
                .map(|secret| mark(ibni, "browser", secret))
                .transpose()?
                .is_some_and(|file| file.exists()),
        })
    }
}

impl Person for Visitor {
    fn confirms(&self, _question: &str) -> Option<bool> {
        self.is_paired.then_some(true)
    }
}
