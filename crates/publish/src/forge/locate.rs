//! From a remote's URL to a connection.

use std::path::Path;
use std::time::Duration;

use ibni_process::{Cancel, Command, Env, Exit, Scope};
use url::Url;

use super::{Address, Connection, ForgeError, ForgeKind, Site, http, token};

const HELPER_LIMIT: Duration = Duration::from_secs(20);

/// Finds forges and their tokens, with the help of the user's `ssh`, `gh` and `glab`.
pub struct Locator<'a> {
    /// The user's environment.
    pub env: &'a Env,
    /// Where those programs run.
    pub scope: &'a Scope,
    /// The kind that the project's settings name.
    pub kind: Option<ForgeKind>,
}

impl Locator<'_> {
    /// The forge behind a remote's URL. A server that is none of the three gives nothing.
    pub fn connect(&self, remote: &str) -> Result<Option<Connection>, ForgeError> {
        let Some((site, repository)) = self.locate(remote)? else {
            return Ok(None);
        };
        let token = token::find(self, &site)?;
        Ok(Some(Connection::new(site, &repository, &token)))
    }

    /// The forge behind a remote's URL, and the repository's name there. It needs no token.
    pub fn locate(&self, remote: &str) -> Result<Option<(Site, String)>, ForgeError> {
        let Some(address) = self.resolve(remote) else {
            return Ok(None);
        };
        let known = ForgeKind::of_host(&address.host).or(self.kind);
        let named = |kind| self.named_root(kind, &address).map(|_| kind);
        let kind = match known.or_else(|| ForgeKind::ALL.into_iter().find_map(named)) {
            Some(kind) => Some(kind),
            None => self.probe(&address)?,
        };
        Ok(kind.map(|kind| self.split(kind, &address)))
    }

    /// A remote's address, with an SSH alias replaced by the host that it stands for.
    pub fn resolve(&self, remote: &str) -> Option<Address> {
        let mut address = Address::of_remote(remote)?;
        if address.origin.is_none() && ForgeKind::of_host(&address.host).is_none() {
            let config = self.ask("ssh", &["-G", &address.host], &[]);
            let mut lines = config.iter().flat_map(|config| config.lines());
            if let Some(host) = lines.find_map(|line| line.strip_prefix("hostname ")) {
                address.host = host.to_ascii_lowercase();
            }
        }
        // Other names of the public forges: for SSH on port 443, and for browsers.
        for (other, host) in [
            ("ssh.github.com", "github.com"),
            ("www.github.com", "github.com"),
            ("altssh.gitlab.com", "gitlab.com"),
        ] {
            if address.host == other {
                address.host = host.to_owned();
            }
        }
        if ForgeKind::of_host(&address.host).is_some() {
            address.origin = None;
        }
        Some(address)
    }

    /// Parts an address into the forge's root, which may have a path, and the repository.
    fn split(&self, kind: ForgeKind, address: &Address) -> (Site, String) {
        let named = self.named_root(kind, address);
        let origin = (address.origin.clone())
            .or_else(|| Some(named.as_ref()?.origin().ascii_serialization()))
            .unwrap_or_else(|| format!("https://{}", address.host));
        let path = address.path.as_str();
        let (root, repository) = match (&named, path.rmatch_indices('/').nth(1)) {
            (Some(named), _) => {
                let root = named.path().trim_matches('/');
                let within = path.strip_prefix(&format!("{root}/"));
                (root, within.unwrap_or(path))
            }
            // Only GitLab nests its groups, so elsewhere a longer path starts with the root.
            (None, Some((slash, _))) if kind != ForgeKind::GitLab => {
                (&path[..slash], &path[slash + 1..])
            }
            (None, _) => ("", path),
        };
        let site = Site::new(kind, &format!("{origin}/{root}"));
        (site, repository.to_owned())
    }

    /// The root that a variable such as `GITLAB_HOST` gives, if it is on this address's host.
    fn named_root(&self, kind: ForgeKind, address: &Address) -> Option<Url> {
        token::named_server(self.env, kind).filter(|url| url.host_str() == Some(&address.host))
    }

    /// Asks the server what it is, with no token.
    fn probe(&self, address: &Address) -> Result<Option<ForgeKind>, ForgeError> {
        for kind in ForgeKind::ALL {
            match http::answers_as(&self.split(kind, address).0, self.env) {
                Ok(true) => return Ok(Some(kind)),
                Ok(false) => {}
                // A host that is reached by SSH need not serve pages at all.
                Err(_) if address.origin.is_none() => break,
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// What a program prints, if it is installed and succeeds without the `hidden` variables.
    pub(super) fn ask(&self, program: &str, args: &[&str], hidden: &[&str]) -> Option<String> {
        let mut env = self.env.clone();
        for name in hidden {
            env.remove(name);
        }
        let command = Command::new(env.which(program)?, Path::new("/"), &env);
        let command = command.args(args).timeout(HELPER_LIMIT);
        let ran = self.scope.capture(&command, &Cancel::new()).ok()?;
        let said = String::from_utf8_lossy(&ran.stdout).trim().to_owned();
        (ran.exit == Exit::Code(0) && !said.is_empty()).then_some(said)
    }
}
