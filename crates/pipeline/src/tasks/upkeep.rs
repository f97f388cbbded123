//! What a worker does at low priority after a command has returned: build spares, sweep, tidy.
//!
//! All of it only saves time or space, so a failure goes to a log and fails no command.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ibni_evidence::CommitId;
use ibni_process::{Log, Scope, is_nested};
use ibni_runs::Host;
use ibni_settings::Project;
use ibni_worktree::Recipe;
use serde::{Deserialize, Serialize};

use crate::installer::ScopedInstaller;
use crate::worker::Errand;
use crate::{Checkout, Ibni, Result};

/// Upkeep that a worker does in the background.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Upkeep {
    repository: String,
    /// After a `prepare`, the spares to build before sweeping.
    stock: Option<Stock>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stock {
    /// The checkout that env files, caches and sparse patterns come from.
    checkout: PathBuf,
    base: CommitId,
    recipe: Recipe,
    ports: BTreeMap<String, u8>,
    count: usize,
}

impl Checkout<'_> {
    /// Has the next task's worktree built, and merged tasks swept.
    pub(super) fn stock_up(&self, base: &CommitId, settings: &Project) {
        let start = || -> Result<()> {
            let count = self.ibni.settings()?.spares as usize;
            let workshop = self.workshop()?;
            if count > 0 || !workshop.spares().is_empty() || workshop.needs_upkeep()? {
                let checkout = self.repo.root().to_owned();
                self.start_upkeep(Some(Stock {
                    checkout,
                    base: base.clone(),
                    recipe: self.recipe(settings),
                    ports: settings.ports.clone(),
                    count,
                }))?;
            }
            Ok(())
        };
        let _ = start();
    }

    /// Has removed tasks' dependencies deleted, which can take seconds.
    pub(super) fn tidy_later(&self) {
        let start = || -> Result<()> {
            let workshop = self.workshop()?;
            if workshop.needs_upkeep()? && !self.start_upkeep(None)? {
                workshop.tidy()?;
            }
            Ok(())
        };
        let _ = start();
    }

    /// Says whether a worker was started.
    fn start_upkeep(&self, stock: Option<Stock>) -> Result<bool> {
        if is_nested(&self.ibni.env) {
            return Ok(false);
        }
        let logs = self.state.join("logs");
        fs_err::create_dir_all(&logs)?;
        let errand = Errand::Upkeep(Box::new(Upkeep {
            repository: self.repository.clone(),
            stock,
        }));
        let output = fs_err::File::create(logs.join("upkeep.log"))?.into_file();
        Ok(self.ibni.in_background(errand, output)?.is_some())
    }
}

impl Upkeep {
    pub(crate) fn carry_out(self, ibni: &Ibni, host: &Host) -> Result<()> {
        let main = ibni.repository(&self.repository)?;
        let stocked = self.stock.as_ref().map(|stock| {
            let built = stock.build(ibni, host);
            main.sweep_fetched(Vec::new(), false).and(built)
        });
        main.workshop()?.tidy()?;
        stocked.unwrap_or(Ok(()))
    }
}

impl Stock {
    fn build(&self, ibni: &Ibni, host: &Host) -> Result<()> {
        let checkout = ibni.checkout(&self.checkout, None)?;
        let log = Log::create(
            checkout.state.join("logs/spare.log"),
            checkout.secrets()?.redactor,
        )?;
        let scope = Scope::open(ibni.runs.scope_ledger(), host.containment)?;
        let installer = ScopedInstaller {
            env: &ibni.env,
            scope: &scope,
            log: &log,
            cancel: &host.cancel,
            names: &self.ports,
        };
        let built = checkout.workshop()?.replenish(
            &self.base,
            &self.recipe,
            self.count,
            &installer,
            &mut |event| log.note(event.to_string()),
        );
        let _ = log.finish();
        Ok(built?)
    }
}
