use std::io::Write;
use std::net::{TcpListener, TcpStream};

use ibni_testkit::{Folder, eventually};
use serde_json::{Value, json};

use super::{INTEGRATION, answers, project, project_with};
use crate::support::{Ibni, machine, order_desk, text};

fn get(url: &Value, path: &str) -> String {
    let mut stream = TcpStream::connect(text(url).trim_start_matches("http://")).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    std::io::read_to_string(stream).unwrap_or_default()
}

fn port_of(task: &Folder) -> String {
    text(&task.json(&["env"], 0)["env"]["PORT"])
}

#[test]
fn serves_on_the_tasks_port_beside_other_runs_until_stopped() {
    let project = project();
    machine(project.world(), json!({ "slots": 1 }));
    let task = project.task("look");
    let first = task.json(&["serve"], 0);
    let url = &first["url"];
    assert!(
        text(url).ends_with(&format!(":{}", port_of(&task))) && get(url, "/").ends_with("hello")
    );
    task.ibni(&["verify"]).success();
    task.ibni(&INTEGRATION).success();

    assert_eq!(task.json(&["serve"], 0)["already_running"], true);
    assert!(get(url, "/").ends_with("hellovisited"));
    task.write("word.txt", "edited");
    assert_eq!(task.json(&["serve"], 0)["url"], *url);
    assert!(get(url, "/").ends_with("edited"));

    assert_eq!(task.json(&["serve", "--stop"], 0)["stopped"], true);
    assert!(!answers(url));
    assert_eq!(task.json(&["serve", "--stop"], 0)["stopped"], false);
}

#[test]
fn several_requests_at_once_get_one_app_with_its_needs() {
    let desk = order_desk();
    let asked: Vec<_> = (0..4).map(|_| desk.start(&["serve", "--json"])).collect();
    let answer = |child: std::process::Child| {
        ibni_testkit::Ran::from(child.wait_with_output().unwrap())
            .success()
            .json()
    };
    let servers: Vec<_> = asked.into_iter().map(answer).collect();
    assert!(
        servers
            .iter()
            .all(|server| server["services"] == servers[0]["services"])
    );
    assert!(get(&servers[0]["url"], "/").contains("Place order"));
    desk.ibni(&["serve", "--stop"]).success();
    assert!(!answers(&servers[0]["services"]["payments"]));
}

#[test]
fn an_app_that_died_is_started_again_and_one_whose_checkout_is_gone_stops() {
    let project = project();
    get(&project.json(&["serve"], 0)["url"], "/crash");
    let url = project.json(&["serve"], 0)["url"].clone();
    assert!(get(&url, "/").ends_with("hello"));
    std::fs::remove_dir_all(project.path()).unwrap();
    eventually("the app to stop", || (!answers(&url)).then_some(()));
}

#[test]
fn says_why_it_cannot_serve() {
    project_with("{}")
        .ibni(&["serve"])
        .exits(2)
        .says("no app to serve");
    let task = project().task("broken");
    let stranger = TcpListener::bind(format!("127.0.0.1:{}", port_of(&task))).unwrap();
    task.ibni(&["serve"]).exits(3).says("that it did not start");
    drop(stranger);
    task.write("app.js", "throw new Error('no such table')");
    task.ibni(&["serve"])
        .exits(3)
        .says("exited with code 1 before it was ready")
        .says("no such table");
}
