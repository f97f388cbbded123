//! A web server whose pages a test writes.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use ibni_browser_qa::{Pages, Plan, Url};

pub(crate) struct Site {
    pub url: Url,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// Each body goes inside a page that is otherwise free of faults, unless it is a whole response.
    pub(crate) fn serve(pages: &[(&str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap())
            .parse()
            .unwrap();
        let pages: HashMap<_, _> = pages
            .iter()
            .map(|&(path, body)| (path.to_owned(), body.to_owned()))
            .collect();
        let (pages, requests) = (Arc::new(pages), Arc::<Mutex<Vec<String>>>::default());
        let log = requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (pages, log) = (pages.clone(), log.clone());
                thread::spawn(move || answer(stream, &pages, &log));
            }
        });
        Self { url, requests }
    }

    pub(crate) fn plan(&self, pages: &[&str]) -> Plan {
        Plan::new(self.url.clone(), Pages::named(pages.iter().copied()))
    }

    pub(crate) fn hits(&self, path: &str) -> usize {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|seen| *seen == path)
            .count()
    }
}

fn answer(
    mut stream: TcpStream,
    pages: &HashMap<String, String>,
    log: &Mutex<Vec<String>>,
) -> Option<()> {
    let head: Vec<_> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let path = head.first()?.split([' ', '?']).nth(1)?;
    log.lock().unwrap().push(path.into());
    let respond = |status: &str, kind: &str, body: &str| {
        format!(
            "HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
            body.len()
        )
    };
    let response = match (pages.get(path), path) {
        (Some(raw), _) if raw.starts_with("HTTP/") => raw.clone(),
        (Some(body), _) => respond("200", "text/html; charset=utf-8", &page(body)),
        (_, "/hang") => return stream.read(&mut [0]).ok().map(drop),
        (_, "/drop") => return None,
        (_, "/worker.js") => respond("200", "text/javascript", ""),
        (_, "/dot.svg") => respond(
            "200",
            "image/svg+xml",
            "<svg xmlns='http://www.w3.org/2000/svg'/>",
        ),
        _ => match path.strip_prefix("/status/") {
            Some(status) => respond(status, "text/html", &page("<p>Sorry</p>")),
            None => respond("404", "text/plain", ""),
        },
    };
    stream.write_all(response.as_bytes()).ok()
}

fn page(body: &str) -> String {
    format!(
        "<!doctype html><html lang=en><title>Shop</title><meta name=viewport content='width=device-width, initial-scale=1'>
        <style>body {{ font: 16px sans-serif }} button, select, input:not([type]) {{ min-width: 44px; min-height: 44px }}</style>
        <main><h1>Shop</h1>{body}</main>"
    )
}
