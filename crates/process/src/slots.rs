//! A queue for heavy commands, shared by every process that uses the same folder.
//!
//! Each place in it is a locked file named `NUMBER-RANDOM.waiting`, renamed to `.holding` when
//! its turn comes. A file that nobody has locked is a dead process's, and counts for nothing.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::lockfile::{HeldFile, files_in, is_held};
use crate::{Cancel, Env};

/// The path of the slot that a child may borrow.
pub(crate) const SLOT_VARIABLE: &str = "IBNI_SLOT";
const FORMAT: u32 = 1;
const WAITING: &str = "waiting";
const HOLDING: &str = "holding";
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// The queue's folder cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot queue for a slot: {0}; check that the disk has room and the folder is writable")]
pub struct SlotError(#[from] io::Error);

/// Someone who holds a slot or waits for one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    /// What they said they are doing.
    pub label: String,
    /// Their process id.
    pub pid: u32,
    /// When they joined the queue, in seconds since the Unix epoch.
    pub since: u64,
}

#[derive(Serialize)]
struct Stored {
    format: u32,
    #[serde(flatten)]
    ticket: Ticket,
}

/// Why a caller has to wait.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting {
    /// Who holds the slots.
    pub holders: Vec<Ticket>,
    /// How many are waiting ahead of the caller.
    pub ahead: usize,
}

/// The slots at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotsView {
    /// Who holds one.
    pub holders: Vec<Ticket>,
    /// Who waits, first in line first.
    pub queue: Vec<Ticket>,
}

/// A fixed number of slots, given out first come, first served.
#[derive(Clone, Debug)]
pub struct Slots {
    dir: PathBuf,
    count: usize,
}

/// A slot, held until it is dropped or the process dies.
#[derive(Debug)]
pub struct Slot(Claim);

#[derive(Debug)]
enum Claim {
    Own(HeldFile),
    Borrowed(PathBuf),
}

struct Place {
    number: u64,
    holding: bool,
    ticket: Ticket,
}

impl Slots {
    /// `count` slots, or one if it is zero, kept in `dir`.
    pub fn new(dir: impl AsRef<Path>, count: usize) -> Self {
        Self {
            dir: dir.as_ref().into(),
            count: count.max(1),
        }
    }

    /// Waits for a slot, or returns `None` when cancelled. `on_wait` hears of each change in what
    /// stands in the way. If `env` comes from a living holder's [`Slot::lend`], that slot is
    /// borrowed at once.
    pub fn acquire(
        &self,
        label: &str,
        env: &Env,
        cancel: &Cancel,
        mut on_wait: impl FnMut(&Waiting),
    ) -> Result<Option<Slot>, SlotError> {
        if let Some(path) = lent_slot(env) {
            return Ok((!cancel.is_cancelled()).then(|| Slot(Claim::Borrowed(path.into()))));
        }
        let (mut place, number) = self.join_queue(label)?;
        let mut told = None;
        while !cancel.is_cancelled() {
            let Some(waiting) = self.take_turn(&mut place, number)? else {
                return Ok(Some(Slot(Claim::Own(place))));
            };
            if told.as_ref() != Some(&waiting) {
                on_wait(told.insert(waiting));
            }
            std::thread::sleep(LOOK_EVERY);
        }
        Ok(None)
    }

    /// Who holds the slots, and who waits.
    pub fn view(&self) -> Result<SlotsView, SlotError> {
        let _guard = self.lock()?;
        let mut view = SlotsView::default();
        for place in self.places()? {
            if place.holding {
                &mut view.holders
            } else {
                &mut view.queue
            }
            .push(place.ticket);
        }
        Ok(view)
    }

    fn join_queue(&self, label: &str) -> io::Result<(HeldFile, u64)> {
        let _guard = self.lock()?;
        let number = self.places()?.last().map_or(0, |last| last.number + 1);
        let since = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        let ticket = Ticket {
            label: label.into(),
            pid: std::process::id(),
            since,
        };
        let contents = serde_json::to_vec(&Stored {
            format: FORMAT,
            ticket,
        })?;
        Ok((
            HeldFile::create(&self.dir, &number.to_string(), WAITING, &contents)?,
            number,
        ))
    }

    /// Takes a slot if there is one for everyone ahead as well; otherwise says why not.
    fn take_turn(&self, own: &mut HeldFile, number: u64) -> io::Result<Option<Waiting>> {
        let _guard = self.lock()?;
        let (holding, waiting): (Vec<_>, Vec<_>) =
            self.places()?.into_iter().partition(|place| place.holding);
        let ahead = waiting.iter().filter(|place| place.number < number).count();
        if holding.len() + ahead >= self.count {
            let holders = holding.into_iter().map(|place| place.ticket).collect();
            return Ok(Some(Waiting { holders, ahead }));
        }
        let held = own.path.with_extension(HOLDING);
        fs_err::rename(&own.path, &held)?;
        own.path = held;
        Ok(None)
    }

    /// The living, in order of arrival. Clears away the dead.
    fn places(&self) -> io::Result<Vec<Place>> {
        let mut places = Vec::new();
        for path in files_in(&self.dir, &[WAITING, HOLDING])? {
            if is_held(&path) {
                places.extend(read_place(&path));
            } else {
                let _ = std::fs::remove_file(&path);
            }
        }
        places.sort_by_key(|place| place.number);
        Ok(places)
    }

    fn lock(&self) -> io::Result<fs_err::File> {
        fs_err::create_dir_all(&self.dir)?;
        let guard = fs_err::File::create(self.dir.join("lock"))?;
        guard.lock()?;
        Ok(guard)
    }
}

fn read_place(path: &Path) -> Option<Place> {
    Some(Place {
        number: path
            .file_name()?
            .to_str()?
            .split_once('-')?
            .0
            .parse()
            .ok()?,
        holding: path.extension()? == HOLDING,
        // A ticket in a later format still takes up its place.
        ticket: serde_json::from_slice(&std::fs::read(path).ok()?).unwrap_or_default(),
    })
}

impl Slot {
    /// Lets children started with `env` use this slot, so that none waits for its own parent.
    pub fn lend(&self, env: &mut Env) {
        let (Claim::Own(HeldFile { path, .. }) | Claim::Borrowed(path)) = &self.0;
        env.set(SLOT_VARIABLE, path);
    }

    /// Whether it is a parent's slot.
    pub fn is_borrowed(&self) -> bool {
        matches!(self.0, Claim::Borrowed(_))
    }
}

/// Whether `env` was lent a slot by a process that still holds it.
pub fn is_nested(env: &Env) -> bool {
    lent_slot(env).is_some()
}

fn lent_slot(env: &Env) -> Option<&Path> {
    let path = Path::new(env.get(SLOT_VARIABLE)?);
    (path.extension()? == HOLDING && is_held(path)).then_some(path)
}
