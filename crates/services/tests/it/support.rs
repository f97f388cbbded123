use std::io::{Read, Write};
use std::net::TcpStream;

use ibni_ports::{Lease, Registry};
use ibni_process::{Cancel, Containment, Env, Scope};
use ibni_services::{Environment, Failure, Plan, Ready, Service, Site};
use ibni_testkit::{Folder, World};

/// Answers `/env/NAME`, `/data`, `/status/CODE`, `/crash`, and `/health` once the file `healthy` exists.
const SERVER: &str = r#"
const fs = require("fs"), { env } = process;
require("http").createServer((request, response) => {
  const [, route, argument] = request.url.split("/");
  if (route === "crash") { console.error("out of coffee"); process.exit(7); }
  if (route === "status") response.statusCode = Number(argument);
  if (route === "health" && !fs.existsSync("healthy")) { response.statusCode = 503; fs.writeFileSync("asked", ""); }
  if (route === "data" && argument) fs.writeFileSync(`${env.IBNI_DATA_DIR}/${argument}`, "");
  response.end(route === "env" ? env[argument] : route === "data" ? fs.readdirSync(env.IBNI_DATA_DIR).join() : "");
}).listen(env.PORT, env.BIND || "127.0.0.1", () => console.log("listening", env.API_KEY ?? ""));
"#;

pub(crate) struct Bench {
    pub(crate) project: Folder,
    pub(crate) site: Site,
    pub(crate) scope: Scope,
    _lease: Lease,
}

impl Bench {
    pub(crate) fn new() -> Self {
        let world = World::new();
        let project = world.folder("project");
        project.write("server.cjs", SERVER);
        let lease = Registry::open(world.path("ports"))
            .unwrap()
            .lease()
            .unwrap();
        let site = Site::new(
            project.path(),
            world.path("state"),
            Env::from_iter(world.vars()),
            lease.ports(),
        );
        let scope = Scope::open(&site.ledger_dir, Containment::ProcessGroup).unwrap();
        Self {
            project,
            site,
            scope,
            _lease: lease,
        }
    }

    /// Starts them all.
    pub(crate) fn start(&self, services: impl Into<Vec<Service>>) -> Environment<'_> {
        Environment::start(
            &plan(services),
            &self.site,
            &self.scope,
            &Cancel::new(),
            |_| {},
        )
        .unwrap()
    }

    pub(crate) fn failure(&self, services: impl Into<Vec<Service>>) -> Failure {
        self.start(services)
            .supervise(&Cancel::new(), |_| panic!("the work must not run"))
            .unwrap_err()
    }
}

pub(crate) fn plan(services: impl Into<Vec<Service>>) -> Plan {
    let services = services.into();
    Plan::new(
        services.clone(),
        services.iter().map(|service| &service.name),
    )
    .unwrap()
}

pub(crate) fn server(name: &str) -> Service {
    Service::process(name, "node server.cjs")
}

pub(crate) fn needing(service: Service, needs: &[&str]) -> Service {
    Service {
        needs: needs.iter().map(|&need| need.into()).collect(),
        ..service
    }
}

pub(crate) fn ready_at(service: Service, path: &str) -> Service {
    Service {
        ready: Ready::Http(path.into()),
        ..service
    }
}

/// The body of the answer.
pub(crate) fn get(url: &str, path: &str) -> String {
    let host = url.strip_prefix("http://").unwrap();
    let (mut stream, mut answer) = (TcpStream::connect(host).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
    let _ = stream.read_to_string(&mut answer);
    answer
        .split_once("\r\n\r\n")
        .map(|(_, body)| body.into())
        .unwrap_or_default()
}

pub(crate) fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}
