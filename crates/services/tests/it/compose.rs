//! The real Compose program, with no engine behind it.

use std::path::PathBuf;

use ibni_process::Cancel;
use ibni_services::{ComposeService, Service, Start, sweep_abandoned};
use serde_json::{Value, json};

use crate::support::{Bench, get, needing};

const FILE: &str = r#"
name: mine
services:
  db:
    image: postgres:17
    container_name: my-db
    restart: always
    ports: ["5432:5432"]
    environment: { PRICE: "$$2" }
    volumes: ["data:/data", "imports:/imports"]
    depends_on: [cache]
  cache: { image: redis, ports: ["6379:6379"] }
  api: { build: ., image: my-api, profiles: [extra] }
  unused: { image: alpine, network_mode: host }
volumes:
  data: { name: precious }
  imports: { external: true }
"#;

/// The real program must accept each call and get as far as the missing engine. A plain server
/// then stands in for the container.
const STAND_IN: &str = r#"
cd "$PROJECT"; input=/dev/null
case "$*" in
  version|*" config "*) exec "$REAL" "$@" ;;
  *" up "*) input=model.json; cat >$input ;;
esac
"$REAL" "$@" <$input 2>&1 | grep -q none.sock || { echo "Compose refused: $*" >&2; exit 1; }
echo "$*" >>calls
for last; do :; done
case "$*" in
  *" wait "*) PORT=$(node -p "require('./model.json').services.$last.ports[0].published") exec node server.cjs ;;
  *" down "*) [ ! -e engine-is-off ] ;;
esac
"#;

pub(crate) fn container(name: &str, port: u16) -> Service {
    Service::new(
        name,
        Start::Compose(ComposeService {
            file: None,
            service: name.into(),
            port,
        }),
    )
}

fn without_engine() -> (Bench, PathBuf) {
    let mut bench = Bench::new();
    let real = bench
        .site
        .env
        .which("docker-compose")
        .expect("docker-compose on PATH");
    bench
        .project
        .write("compose.yaml", FILE)
        .script("bin/docker", "exit 1");
    bench
        .site
        .env
        .prepend_path(bench.project.path().join("bin"));
    bench.site.env.set(
        "DOCKER_HOST",
        format!("unix://{}/none.sock", bench.project.path().display()),
    );
    (bench, real)
}

fn with_stand_in() -> Bench {
    let (mut bench, real) = without_engine();
    bench.project.script("bin/docker-compose", STAND_IN);
    bench
        .site
        .env
        .set("REAL", real)
        .set("PROJECT", bench.project.path());
    bench
}

#[test]
fn a_missing_compose_says_what_to_install() {
    let mut bench = Bench::new();
    bench.site.env.set("PATH", bench.project.path());
    assert!(
        bench
            .failure([container("db", 5432)])
            .to_string()
            .contains("install Docker Compose")
    );
}

#[test]
#[ignore = "full: needs Docker Compose"]
fn what_stands_in_the_way_is_named_and_nothing_is_left() {
    let (bench, _) = without_engine();
    for (name, expected) in [
        ("db", "no container engine answers"),
        ("typo", "no such service: typo"),
        ("unused", "network_mode: host"),
    ] {
        let environment = bench.start([container(name, 5432)]);
        let message = environment.check().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
        assert_eq!(environment.stop().leftovers, [""; 0]);
    }
}

#[test]
#[ignore = "full: needs Docker Compose"]
fn the_project_shares_no_name_port_volume_or_image_with_the_users() {
    let bench = with_stand_in();
    let mut api = needing(container("api", 80), &["db"]);
    api.env.insert("DSN".into(), "pg://db:${DB_PORT}/$x".into());
    let environment = bench.start([container("db", 5432), api]);
    environment
        .supervise(&Cancel::new(), |_| {
            get(environment.url("api").unwrap(), "/")
        })
        .unwrap();
    assert_eq!(environment.stop().leftovers, [""; 0]);

    let model: Value = serde_json::from_str(
        &bench
            .project
            .sh("docker-compose --file model.json config --format json"),
    )
    .unwrap();
    let (project, services) = (model["name"].as_str().unwrap(), &model["services"]);
    assert!(project.starts_with("ibni-"));
    let volumes = json!({ "data": { "name": format!("{project}_data") }, "imports": { "name": format!("{project}_imports") } });
    assert_eq!(model["volumes"], volumes);
    let port = json!([{ "mode": "ingress", "host_ip": "127.0.0.1", "target": 5432, "published": bench.site.ports[0].to_string(), "protocol": "tcp" }]);
    assert_eq!(services["db"]["ports"], port);
    for gone in [
        "/db/container_name",
        "/db/restart",
        "/cache/ports",
        "/api/image",
        "/unused",
    ] {
        assert_eq!(services.pointer(gone), None, "{gone}");
    }
    assert_eq!(services["db"]["environment"], json!({ "PRICE": "$$2" }));
    assert_eq!(
        services["api"]["environment"],
        json!({ "DB_PORT": "5432", "DB_URL": "http://db:5432", "DSN": "pg://db:5432/$$x" })
    );
    assert_eq!(
        bench
            .project
            .read("calls")
            .matches(&format!("--project-name {project} down --volumes"))
            .count(),
        1
    );
}

#[test]
#[ignore = "full: needs Docker Compose"]
fn containers_that_could_not_be_removed_are_reported_and_swept_later() {
    let bench = with_stand_in();
    let environment = bench.start([container("db", 5432)]);
    bench.project.write("engine-is-off", "");
    assert!(environment.stop().leftovers[0].contains("are left"));

    let sweep = || {
        sweep_abandoned(&bench.site.ledger_dir, &bench.site.env)
            .unwrap()
            .len()
    };
    assert_eq!(sweep(), 1);
    bench.project.sh("rm engine-is-off");
    assert_eq!([sweep(), sweep()], [0, 0]);
    assert_eq!(bench.project.read("calls").matches(" down ").count(), 3);
}
