//! Which steps a checkout has been through, on which source, and what each left behind.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Needs, Seal};
use crate::site::Site;
use crate::{Result, disk, record};

pub(super) const RECEIPT: &str = "receipt.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(super) steps: Vec<Done>,
    /// The checkout's caches, which are no part of any step.
    pub(crate) caches: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Done {
    pub(super) key: String,
    /// The source that the project's own scripts last ran on; none if they must run again.
    pub(super) source: Option<String>,
    /// The dependencies that it installed.
    pub(super) installed: Vec<PathBuf>,
    /// Whatever else it left behind.
    pub(super) generated: Vec<PathBuf>,
    /// Whether `installed` is known to hold no path of the checkout that it was made in.
    pub(super) portable: bool,
}

impl Done {
    pub(super) fn products(&self) -> impl Iterator<Item = &PathBuf> {
        self.installed.iter().chain(&self.generated)
    }

    /// Takes on new products. `installed` is where dependencies are known to go.
    pub(super) fn add(&mut self, paths: Vec<PathBuf>, installed: &[String]) {
        for path in paths {
            if installed
                .iter()
                .any(|own| path.starts_with(own) || Path::new(own).starts_with(&path))
            {
                self.installed.push(path);
            } else {
                self.generated.push(path);
            }
        }
    }
}

impl Receipt {
    pub(crate) fn of(site: &Site) -> Self {
        record::recall(&site.file(RECEIPT)).unwrap_or_default()
    }

    pub(crate) fn save(&self, site: &Site) -> std::io::Result<()> {
        record::write(&site.file(RECEIPT), self)
    }

    /// Whether every step that is needed has been done, and what it made is still there.
    pub(crate) fn meets(&self, needs: &Needs, site: &Site) -> bool {
        self.steps.iter().map(|done| &done.key).eq(&needs.keys)
            && self
                .products()
                .all(|path| disk::exists(&site.path.join(path)))
    }

    pub(crate) fn installed(&self) -> impl Iterator<Item = &PathBuf> {
        self.steps.iter().flat_map(|done| &done.installed)
    }

    pub(crate) fn products(&self) -> impl Iterator<Item = &PathBuf> {
        self.steps.iter().flat_map(Done::products)
    }

    /// Makes the project's own scripts run again, whatever the source.
    pub(crate) fn forget_source(&mut self) {
        self.steps.iter_mut().for_each(|done| done.source = None);
    }

    /// Deletes what was added to the products since they were sealed, apart from `caches`. Returns
    /// those that were altered, and notes that they must be made again.
    pub(crate) fn inspect(&mut self, site: &Site, caches: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let products: Vec<_> = self.products().cloned().collect();
        let altered = match Seal::read(site) {
            Some(seal) => seal.restore(&site.path, &products, caches)?,
            None => products,
        };
        for done in &mut self.steps {
            if done.installed.iter().any(|path| altered.contains(path)) {
                done.key.clear();
            } else if done.generated.iter().any(|path| altered.contains(path)) {
                done.source = None;
            }
        }
        Ok(altered)
    }
}
