//! An HTTP server that keeps every exchange and fails on request.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

/// What a client sent.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the fields name themselves")]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The server's address, as the client wrote it.
    pub fn origin(&self) -> String {
        format!("http://{}", self.headers["host"])
    }
}

/// What the server answers.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the fields name themselves")]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    /// A reply with no headers. Pass JSON or text.
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.to_string(),
        }
    }

    /// The same, with one more header.
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

/// One way for one request to go wrong.
#[derive(Clone, Debug)]
pub enum Fault {
    /// This is the answer, and the request is not carried out.
    Answer(Reply),
    /// The connection closes, and the request is not carried out.
    Drop,
    /// The request is carried out, and the connection closes.
    LoseReply,
    /// The request is carried out, and half of the reply is sent.
    CutReply,
}

/// A request, with its reply unless a [`Fault`] took that.
pub type Exchange = (Request, Option<Reply>);

#[derive(Default)]
struct Shared {
    faults: Vec<(String, String, Fault)>,
    exchanges: Vec<Exchange>,
    closed: bool,
}

/// A server on a free loopback port. It stops when dropped.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Mutex<Shared>>,
}

impl Server {
    /// Starts answering.
    pub fn start(mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            shared: Arc::default(),
        };
        let shared = server.shared.clone();
        std::thread::spawn(move || {
            let open = |_: &_| !shared.lock().unwrap().closed;
            for stream in listener.incoming().flatten().take_while(open) {
                // A client that hangs up is no concern of the server's.
                let _ = serve(stream, &shared, &mut answer);
            }
        });
        server
    }

    /// Its address, with no slash at the end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Spoils the next request with this method whose path ends so.
    pub fn fail(&self, method: &str, path_end: &str, fault: Fault) {
        let faults = &mut self.shared.lock().unwrap().faults;
        faults.push((method.to_owned(), path_end.to_owned(), fault));
    }

    /// Everything so far, oldest first.
    pub fn exchanges(&self) -> Vec<Exchange> {
        self.shared.lock().unwrap().exchanges.clone()
    }

    /// The requests so far with this method whose path ends so.
    pub fn requests(&self, method: &str, path_end: &str) -> Vec<Request> {
        let requests = self.exchanges().into_iter().map(|(request, _)| request);
        requests
            .filter(|one| matches(one, method, path_end))
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Ok(mut shared) = self.shared.lock() {
            shared.closed = true;
        }
        drop(TcpStream::connect(self.address));
    }
}

fn matches(request: &Request, method: &str, path_end: &str) -> bool {
    request.method == method && request.path.ends_with(path_end)
}

fn serve(
    mut stream: TcpStream,
    shared: &Mutex<Shared>,
    answer: &mut impl FnMut(&Request) -> Reply,
) -> io::Result<()> {
    let request = read(&stream)?;
    let mut shared = shared.lock().unwrap();
    let planned =
        (shared.faults.iter()).position(|(method, end, _)| matches(&request, method, end));
    let fault = planned.map(|index| shared.faults.remove(index).2);
    let reply = match &fault {
        Some(Fault::Answer(reply)) => reply.clone(),
        Some(Fault::Drop) => Reply::new(500, ""),
        _ => answer(&request),
    };
    (shared.exchanges).push((request, fault.is_none().then(|| reply.clone())));
    let Reply {
        status,
        headers,
        body,
    } = reply;
    let headers: String = headers
        .iter()
        .map(|(k, v)| format!("{k}: {v}\r\n"))
        .collect();
    let length = body.len();
    let whole = format!(
        "HTTP/1.1 {status} -\r\n{headers}content-length: {length}\r\nconnection: close\r\n\r\n{body}"
    );
    let sent = match fault {
        Some(Fault::Drop | Fault::LoseReply) => 0,
        Some(Fault::CutReply) => whole.len() - length / 2,
        _ => whole.len(),
    };
    stream.write_all(&whole.as_bytes()[..sent])
}

fn read(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut fields = [httparse::EMPTY_HEADER; 32];
    let mut parsed = httparse::Request::new(&mut fields);
    parsed.parse(&head).map_err(io::Error::other)?;
    let target = parsed.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers: BTreeMap<String, String> = (parsed.headers.iter())
        .map(|h| {
            (
                h.name.to_lowercase(),
                String::from_utf8_lossy(h.value).into(),
            )
        })
        .collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |n| n.parse().unwrap())
    ];
    reader.read_exact(&mut body)?;
    Ok(Request {
        method: parsed.method.unwrap_or_default().to_owned(),
        path: path.to_owned(),
        query: url::form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect(),
        headers,
        body,
    })
}
