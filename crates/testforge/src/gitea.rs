//! A real Gitea.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use ibni_testkit::{Folder, Ran, World, eventually};
use serde_json::{Value, json};
use tempfile::TempDir;

const NOBODY: u32 = 65534;
/// It ends with its input, so that not even a killed test leaves it running.
const SERVE: &str = "gitea --config app.ini web >web.log 2>&1 & read -r _; kill -9 $!; wait";

/// A Gitea of its own, on a free loopback port. It stops when dropped.
pub struct Gitea {
    server: Child,
    folder: TempDir,
    url: String,
}

/// A user of a [`Gitea`].
#[derive(Clone, Debug)]
pub struct Account {
    /// Their login.
    pub name: String,
    /// A token that can do all that they can.
    pub token: String,
    pub(crate) url: String,
}

impl Gitea {
    /// Starts the `gitea` on `PATH`.
    pub fn start() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("ibni-gitea-")
            .tempdir()
            .unwrap();
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let url = format!("http://127.0.0.1:{port}");
        let path = folder.path().display();
        let settings = format!(
            "WORK_PATH = {path}\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\n\
             DISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_TIMEOUT = 30000\nSQLITE_JOURNAL_MODE = WAL\n\
             [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
             [api]\nMAX_RESPONSE_ITEMS = 2\n\
             [indexer]\nISSUE_INDEXER_TYPE = db\n\
             [cron.update_checker]\nENABLED = false\n"
        );
        let file = folder.path().join("app.ini");
        std::fs::write(&file, settings).unwrap();
        for path in [folder.path(), &file].into_iter().filter(|_| is_root()) {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        Ran::of(&mut shell(&folder, "gitea --config app.ini migrate")).success();
        let server = shell(&folder, SERVE).stdin(Stdio::piped()).spawn().unwrap();
        let gitea = Self {
            server,
            folder,
            url,
        };
        let version = format!("{}/api/v1/version", gitea.url);
        eventually("Gitea to answer", || agent().get(&version).call().ok());
        gitea
    }

    /// Its address, with no slash at the end.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Makes a user, whose password is [`Account::PASSWORD`].
    pub fn account(&self, name: &str) -> Account {
        let create = format!(
            "gitea --config app.ini admin user create --username {name} --password {} \
             --email {name}@example.invalid --must-change-password=false \
             --access-token --access-token-scopes all",
            Account::PASSWORD
        );
        let ran = Ran::of(&mut shell(&self.folder, &create));
        let mut words = ran.success().stdout.split_whitespace();
        let token =
            words.find(|word| word.len() == 40 && word.bytes().all(|b| b.is_ascii_hexdigit()));
        Account {
            name: name.to_owned(),
            token: token.expect("Gitea prints the token").to_owned(),
            url: self.url.clone(),
        }
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.server.wait();
    }
}

impl Account {
    /// Every account's password.
    pub const PASSWORD: &str = "only-for-this-test";

    /// Calls the API at a path such as `/user/repos`. The call must succeed.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.try_call(method, path, body);
        assert!(status < 300, "{method} {path}: {status} {reply}");
        reply
    }

    /// Calls the API, and gives the status with the reply.
    pub fn try_call(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let (status, reply) = self.send(method, &format!("{}/api/v1{path}", self.url), body);
        (status, serde_json::from_slice(&reply).unwrap_or_default())
    }

    /// Fetches any address of the server as this user. With an empty token, as nobody.
    pub fn fetch(&self, url: &str) -> (u16, Vec<u8>) {
        assert!(url.starts_with(&self.url), "{url} is on another server");
        self.send("GET", url, Value::Null)
    }

    fn send(&self, method: &str, url: &str, body: Value) -> (u16, Vec<u8>) {
        let mut request = ureq::http::Request::builder().method(method).uri(url);
        if !self.token.is_empty() {
            request = request.header("authorization", format!("token {}", self.token));
        }
        let response = match body {
            Value::Null => agent().run(request.body(()).unwrap()),
            json => {
                let request = request.header("content-type", "application/json");
                agent().run(request.body(json.to_string()).unwrap())
            }
        };
        let mut response = response.unwrap();
        (
            response.status().as_u16(),
            response.body_mut().read_to_vec().unwrap(),
        )
    }

    /// The URL of a repository such as `shop/desk`, with no login in it.
    pub fn remote(&self, repository: &str) -> String {
        format!("{}/{repository}.git", self.url)
    }

    /// The world, with git and `GITEA_TOKEN` logged in as this user.
    pub fn log_in(&self, world: World) -> World {
        let key = format!("http.{}/.extraHeader", self.url);
        let header = format!("Authorization: token {}", self.token);
        world
            .folder("home")
            .git(&["config", "--global", &key, &header]);
        world.with_var("GITEA_TOKEN", &self.token)
    }

    /// Makes a private repository, and pushes a checkout's `main` to it as `origin`.
    pub fn host(&self, name: &str, checkout: &Folder) {
        self.call(
            "POST",
            "/user/repos",
            json!({"name": name, "private": true}),
        );
        let remote = self.remote(&format!("{}/{name}", self.name));
        checkout.git(&["remote", "add", "origin", &remote]);
        checkout.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
        self.await_branch(&format!("{}/{name}", self.name), "main");
    }

    /// Waits until Gitea has taken in a push, which it does in the background.
    pub fn await_branch(&self, repository: &str, branch: &str) {
        eventually("Gitea to see the push", || {
            let get = |path: String| self.try_call("GET", &path, Value::Null);
            let filled = get(format!("/repos/{repository}")).1["empty"] == false;
            (filled && get(format!("/repos/{repository}/branches/{branch}")).0 == 200).then_some(())
        });
    }

    /// Squash-merges a pull request, as a person would, and deletes its branch.
    pub fn squash(&self, repository: &str, number: u64) {
        let path = format!("/repos/{repository}/pulls/{number}/merge");
        let how = json!({"Do": "squash", "delete_branch_after_merge": true});
        // Gitea refuses until it has worked out that the branch merges.
        eventually("the merge", || {
            (self.try_call("POST", &path, how.clone()).0 == 200).then_some(())
        });
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub(crate) fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None);
    config.http_status_as_error(false).build().into()
}

/// A command in Gitea's folder. Gitea refuses to run as root.
fn shell(folder: &TempDir, script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).current_dir(folder).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.env("HOME", folder.path()).env("USER", "gitea");
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}
