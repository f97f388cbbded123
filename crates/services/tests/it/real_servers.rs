use std::time::Duration;

use ibni_process::{Cancel, Command, processes_using};
use ibni_services::{Ready, Service};

use crate::support::{Bench, get, is_listening, ready_at};

/// The manual's recipe.
const POSTGRES: &str = r#"initdb --no-sync -A trust -U app -D "$IBNI_DATA_DIR" && exec postgres -D "$IBNI_DATA_DIR" -p "$PORT" -k '' -F"#;

#[test]
#[ignore = "full: needs PostgreSQL"]
fn postgres_is_empty_on_every_run() {
    let bench = Bench::new();
    bench.project.script("postgres.sh", POSTGRES);
    // PostgreSQL refuses to run as root.
    let run = r#"[ "$(id -u)" != 0 ] && exec ./postgres.sh
        chown nobody "$IBNI_DATA_DIR" && exec setpriv --reuid=nobody --regid=nogroup --clear-groups ./postgres.sh"#;
    let db = Service {
        ready: Ready::Command("pg_isready -h 127.0.0.1 -p $PORT".into()),
        ..Service::process("db", run)
    };
    for _ in 0..2 {
        let environment = bench.start([db.clone()]);
        let mut env = bench.site.env.clone();
        env.extend(environment.variables());
        let query = "psql -qAt -h 127.0.0.1 -p $DB_PORT -U app postgres -c 'create table orders as select 250 as cents' -c 'table orders'";
        let ran = environment.supervise(&Cancel::new(), |cancel| {
            bench
                .scope
                .capture(&Command::shell(query, "/", &env), cancel)
        });
        assert_eq!(ran.unwrap().unwrap().stdout, b"250\n");
        assert_eq!(environment.stop().leftovers, [""; 0]);
        assert!(
            !is_listening(bench.site.ports[0]) && processes_using(&bench.site.data_dir).is_empty()
        );
    }
    assert_eq!(bench.scope.close().survivors, []);
}

#[test]
#[ignore = "full: needs Vite"]
fn vite_serves_on_its_port_through_npm() {
    let bench = Bench::new();
    bench
        .project
        .write("index.html", "<h1>Shop</h1>")
        .write("package.json", r#"{"scripts": {"dev": "vite"}}"#);
    let web = Service {
        timeout: Duration::from_secs(120),
        ..Service::process("web", "npm run dev -- --port $PORT --strictPort")
    };
    let environment = bench.start([ready_at(web, "/")]);
    environment.check().unwrap();
    assert!(get(environment.url("web").unwrap(), "/").contains("<h1>Shop</h1>"));
    assert!(environment.stop().services[0].listener_checked);
    assert!(processes_using(bench.project.path()).is_empty());
}
