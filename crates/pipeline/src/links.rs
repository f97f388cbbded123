//! Links into the viewer, and starting it when one is handed out.

use std::fs::File;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ibni_evidence::RunId;
use ibni_process::{Command, is_nested, spawn_detached};
use serde::{Deserialize, Serialize};

use crate::machine::read_if_present;
use crate::worker::Worker;
use crate::{Error, Ibni, Result};

const START_LIMIT: Duration = Duration::from_secs(20);

/// Where the viewer listens. It stays the same across restarts, so that old links keep working.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// Its port on 127.0.0.1.
    pub port: u16,
    /// The first part of every path. Whoever has it can read, and nothing more.
    pub token: String,
}

impl Address {
    /// The link to a page, such as `runs/r0123`.
    pub fn url(&self, page: &str) -> String {
        format!("http://127.0.0.1:{}/{}/{page}", self.port, self.token)
    }
}

/// When the viewer's program is started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// Whenever a link is handed out, because someone is there to follow it.
    WithEveryLink,
    /// Only when it is asked for, or a run needs a person.
    OnRequest,
}

/// 128 random bits, as text.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| Error::environment("random", error))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Ibni {
    /// Names the program that serves the viewer when it is given these arguments.
    pub fn with_viewer(self, program: impl Into<PathBuf>, args: &[&str], opening: Opening) -> Self {
        Self {
            viewer: Some((Worker::new(program, args), opening)),
            ..self
        }
    }

    /// The folder for the viewer's own files.
    pub fn viewer_folder(&self) -> Result<PathBuf> {
        let folder = self.home.state.join("viewer");
        fs_err::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// Where the viewer listens, or will.
    pub fn viewer_address(&self) -> Result<Address> {
        let file = self.viewer_folder()?.join("address.json");
        if let Some(address) =
            read_if_present(&file)?.and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            return Ok(address);
        }
        let address = Address {
            port: self.ports()?.reserve("viewer")?.first(),
            token: secret()?,
        };
        let mut new = tempfile::NamedTempFile::new_in(self.viewer_folder()?)?;
        new.write_all(&serde_json::to_vec(&address)?)?;
        match new.persist_noclobber(&file) {
            Ok(_) => Ok(address),
            // Another process chose first.
            Err(_) => Ok(serde_json::from_slice(&fs_err::read(file)?)?),
        }
    }

    /// Starts the viewer if need be, and returns when it answers.
    pub fn open_viewer(&self) -> Result<Address> {
        let address = self.start_viewer()?;
        let started = Instant::now();
        while TcpStream::connect((Ipv4Addr::LOCALHOST, address.port)).is_err() {
            if started.elapsed() > START_LIMIT {
                let said = fs_err::read_to_string(self.viewer_folder()?.join("output"))?;
                return Err(Error::environment(
                    "viewer",
                    format!("the viewer did not start. {said}"),
                ));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(address)
    }

    /// The link to a run, where there is a viewer. A link is a courtesy, so failing to make one
    /// never fails the command.
    pub(crate) fn link_to(&self, id: &RunId, needs_person: bool) -> Option<String> {
        let (_, opening) = self.viewer.as_ref()?;
        let is_wanted =
            (needs_person || *opening == Opening::WithEveryLink) && !is_nested(&self.env);
        let address = if is_wanted {
            self.start_viewer()
        } else {
            self.viewer_address()
        };
        Some(address.ok()?.url(&format!("runs/{id}")))
    }

    fn start_viewer(&self) -> Result<Address> {
        let no_program =
            || Error::environment("viewer", "no program was named to serve the viewer");
        let (viewer, _) = self.viewer.as_ref().ok_or_else(no_program)?;
        let folder = self.viewer_folder()?;
        // As with a run, the lock on its output passes to the viewer and ends with it.
        let output = File::options()
            .create(true)
            .append(true)
            .open(folder.join("output"))?;
        if output.try_lock().is_err() {
            return self.viewer_address();
        }
        output.set_len(0)?;
        // A stranger on the port may have been sent the token, so both are replaced.
        if TcpListener::bind((Ipv4Addr::LOCALHOST, self.viewer_address()?.port)).is_err() {
            self.ports()?.release("viewer")?;
            fs_err::remove_file(folder.join("address.json"))?;
        }
        let address = self.viewer_address()?;
        spawn_detached(
            &Command::new(&viewer.program, &self.home.state, &self.env).args(&viewer.args),
            serde_json::to_vec(&self.home)?,
            output,
        )?;
        Ok(address)
    }
}
