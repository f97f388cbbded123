//! The folder holds `FIRST.reserved`, which names an owner, and `FIRST.leased`, which counts only
//! while it is locked.

use std::collections::{BTreeMap, HashSet};
use std::fs::TryLockError;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};

use fs_err::File;
use serde::{Deserialize, Serialize};

use crate::{BindProbe, Block, Probe, sys};

const FORMAT: u32 = 1;
/// Above the ports that development servers choose, and below Linux's ephemeral ones.
const DEFAULT_RANGE: RangeInclusive<u16> = 12000..=31999;
const RESERVED: &str = "reserved";
const LEASED: &str = "leased";

/// Why no block could be had.
#[derive(Debug, thiserror::Error)]
pub enum PortsError {
    /// The registry's folder cannot be used.
    #[error(
        "cannot use the port registry: {0}; check that the disk has room and the folder is writable"
    )]
    Io(#[from] io::Error),
    /// Every block is taken or in use.
    #[error(
        "no ten ports in a row are free from {first} to {last}; remove tasks that are finished, or stop some servers"
    )]
    Exhausted {
        /// The first port tried.
        first: u16,
        /// The last.
        last: u16,
    },
}

#[derive(Serialize, Deserialize)]
struct Reservation {
    format: u32,
    owner: String,
}

/// Who has which block, shared by every process that opens the same folder.
pub struct Registry {
    dir: PathBuf,
    range: RangeInclusive<u16>,
    probe: Box<dyn Probe>,
}

/// A block, held until this is dropped or the process dies.
#[derive(Debug)]
pub struct Lease {
    block: Block,
    lock: File,
    _claim: Option<UnixDatagram>,
}

impl Registry {
    /// Opens the registry in `dir`, creating the folder if need be.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, PortsError> {
        fs_err::create_dir_all(&dir)?;
        Ok(Self {
            dir: dir.as_ref().into(),
            range: DEFAULT_RANGE,
            probe: Box::new(BindProbe),
        })
    }

    /// Uses another check of whether a port is free.
    #[must_use]
    pub fn with_probe(self, probe: impl Probe + 'static) -> Self {
        Self {
            probe: Box::new(probe),
            ..self
        }
    }

    /// Takes new blocks from another range.
    #[must_use]
    pub fn with_range(self, range: RangeInclusive<u16>) -> Self {
        Self { range, ..self }
    }

    /// The owner's block: the one it has, or else a new one that it keeps until released.
    pub fn reserve(&self, owner: &str) -> Result<Block, PortsError> {
        let _guard = self.lock()?;
        if let Some(&block) = self.reservations()?.get(owner) {
            return Ok(block);
        }
        let (block, _claim) = self.find_free()?;
        let record = Reservation {
            format: FORMAT,
            owner: owner.into(),
        };
        let draft = self.dir.join("draft");
        let mut file = File::create(&draft)?;
        file.write_all(&serde_json::to_vec(&record).map_err(io::Error::from)?)?;
        file.sync_data()?;
        fs_err::rename(draft, self.path(block, RESERVED))?;
        Ok(block)
    }

    /// Frees the owner's block, if it has one.
    pub fn release(&self, owner: &str) -> Result<(), PortsError> {
        let _guard = self.lock()?;
        if let Some(&block) = self.reservations()?.get(owner) {
            fs_err::remove_file(self.path(block, RESERVED))?;
        }
        Ok(())
    }

    /// Every owner, with its block.
    pub fn owners(&self) -> Result<BTreeMap<String, Block>, PortsError> {
        let _guard = self.lock()?;
        Ok(self.reservations()?)
    }

    /// A block for one run.
    pub fn lease(&self) -> Result<Lease, PortsError> {
        let _guard = self.lock()?;
        let (block, claim) = self.find_free()?;
        let mut lock = File::create(self.path(block, LEASED))?;
        lock.lock()?;
        write!(
            lock,
            r#"{{"format":{FORMAT},"pid":{}}}"#,
            std::process::id()
        )?;
        Ok(Lease {
            block,
            lock,
            _claim: claim,
        })
    }

    fn find_free(&self) -> Result<(Block, Option<UnixDatagram>), PortsError> {
        let mut taken: HashSet<Block> = self.blocks(RESERVED)?.into_iter().collect();
        taken.extend(self.live_leases()?);
        for block in self
            .candidates()
            .into_iter()
            .filter(|block| !taken.contains(block))
        {
            let claim = sys::claim(block);
            let is_claimed = claim
                .as_ref()
                .is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse);
            if !is_claimed
                && block
                    .ports()
                    .into_iter()
                    .all(|port| self.probe.is_free(port))
            {
                return Ok((block, claim.ok()));
            }
        }
        Err(PortsError::Exhausted {
            first: *self.range.start(),
            last: *self.range.end(),
        })
    }

    /// From a random start, so that separate registries, and one run and the next, rarely meet.
    fn candidates(&self) -> Vec<Block> {
        let mut blocks: Vec<Block> = Block::all_in(&self.range).collect();
        let start = RandomState::new().hash_one(std::process::id()) as usize % blocks.len().max(1);
        blocks.rotate_left(start);
        // Some machines make nearly every port ephemeral, so those are a last resort, not barred.
        let ephemeral = sys::ephemeral_ports();
        blocks
            .sort_by_cached_key(|block| block.ports().iter().any(|port| ephemeral.contains(port)));
        blocks
    }

    /// A record that cannot be read has no owner here, but its block stays taken.
    fn reservations(&self) -> io::Result<BTreeMap<String, Block>> {
        let mut owners = BTreeMap::new();
        for block in self.blocks(RESERVED)? {
            if let Ok(Reservation { owner, .. }) =
                serde_json::from_slice(&fs_err::read(self.path(block, RESERVED))?)
            {
                owners.insert(owner, block);
            }
        }
        Ok(owners)
    }

    /// Clears away the others. Only this removes a lease's file, under the registry's lock.
    fn live_leases(&self) -> io::Result<Vec<Block>> {
        let mut live = Vec::new();
        for block in self.blocks(LEASED)? {
            let path = self.path(block, LEASED);
            match File::open(&path)?.file().try_lock() {
                Ok(()) => fs_err::remove_file(path)?,
                Err(TryLockError::WouldBlock) => live.push(block),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(live)
    }

    fn blocks(&self, extension: &str) -> io::Result<Vec<Block>> {
        let block_named = |name: &str| {
            Block::starting_at(
                name.strip_suffix(extension)?
                    .strip_suffix('.')?
                    .parse()
                    .ok()?,
            )
        };
        let mut blocks = Vec::new();
        for entry in fs_err::read_dir(&self.dir)? {
            blocks.extend(entry?.file_name().to_str().and_then(block_named));
        }
        Ok(blocks)
    }

    fn path(&self, block: Block, extension: &str) -> PathBuf {
        self.dir.join(format!("{}.{extension}", block.first()))
    }

    fn lock(&self) -> io::Result<File> {
        let guard = File::create(self.dir.join("lock"))?;
        guard.lock()?;
        Ok(guard)
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Registry")
            .field("dir", &self.dir)
            .finish_non_exhaustive()
    }
}

impl Lease {
    /// The block that is held.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Its ports, in order.
    pub fn ports(&self) -> [u16; 10] {
        self.block.ports()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child is between fork and exec.
        let _ = self.lock.unlock();
    }
}
