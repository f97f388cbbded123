//! Listening, and deciding who may ask.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use ibni_pipeline::links::Address;
use ibni_pipeline::{Ibni, Result};

use crate::routes::{self, Asked};

/// It is started again with the next link, so there is no reason to stay.
const IDLE_LIMIT: Duration = Duration::from_secs(2 * 3600);
const IDLE_CHECK: Duration = Duration::from_secs(5);

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

struct Server {
    ibni: Mutex<Ibni>,
    address: Address,
    last_asked: Mutex<Instant>,
}

/// Serves at the machine's [`Address`] until nobody has asked for two hours, or the state folder
/// is deleted.
pub fn serve(ibni: Ibni) -> Result<()> {
    let (address, folder) = (ibni.viewer_address()?, ibni.viewer_folder()?);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, address.port))?;
    listener.set_nonblocking(true)?;
    let server = Arc::new(Server {
        ibni: Mutex::new(ibni),
        address,
        last_asked: Mutex::new(Instant::now()),
    });
    let router = axum::Router::new()
        .fallback(answer)
        .with_state(Arc::clone(&server));
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(4)
        .build()?
        .block_on(async {
            tokio::spawn(
                axum::serve(tokio::net::TcpListener::from_std(listener)?, router).into_future(),
            );
            while folder.exists()
                && server
                    .last_asked
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .elapsed()
                    < IDLE_LIMIT
            {
                tokio::time::sleep(IDLE_CHECK).await;
            }
            Ok(())
        })
}

async fn answer(
    State(server): State<Arc<Server>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let respond = move || match server.admit(&method, &uri, &headers, &body) {
        Ok(asked) => server.respond(&asked),
        Err(refusal) => refusal.into_response(),
    };
    let mut response = tokio::task::spawn_blocking(respond)
        .await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response());
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

impl Server {
    fn admit(
        &self,
        method: &Method,
        uri: &Uri,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Asked, (StatusCode, &'static str)> {
        let header = |name: &str| {
            headers
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        // A site whose name has been pointed at 127.0.0.1 still sends its own name.
        let host = header(header::HOST.as_str()).unwrap_or_default();
        if !["127.0.0.1", "localhost"]
            .iter()
            .any(|name| host == format!("{name}:{}", self.address.port))
        {
            return Err((
                StatusCode::FORBIDDEN,
                "This viewer answers only at 127.0.0.1.",
            ));
        }
        let is_post = method == Method::POST;
        if header(header::ORIGIN.as_str())
            .map_or(is_post, |origin| origin != format!("http://{host}"))
        {
            return Err((
                StatusCode::FORBIDDEN,
                "This viewer answers only its own pages.",
            ));
        }
        let (token, page) = uri
            .path()
            .trim_start_matches('/')
            .split_once('/')
            .unwrap_or_default();
        // Digests compare in constant time.
        if blake3::hash(token.as_bytes()) != blake3::hash(self.address.token.as_bytes()) {
            return Err((
                StatusCode::FORBIDDEN,
                "This link has no valid token. Run `ibni open` for one that has.",
            ));
        }
        if !is_post && method != Method::GET && method != Method::HEAD {
            return Err((StatusCode::METHOD_NOT_ALLOWED, ""));
        }
        let fields = if is_post {
            body
        } else {
            uri.query().unwrap_or_default().as_bytes()
        };
        Ok(Asked {
            is_post,
            page: page.to_owned(),
            fields: form_urlencoded::parse(fields).into_owned().collect(),
            pairing: header("x-ibni-pairing").map(str::to_owned),
        })
    }

    fn respond(&self, asked: &Asked) -> Response {
        *self
            .last_asked
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Instant::now();
        let ibni = self
            .ibni
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .reopen();
        match ibni {
            Ok(ibni) => routes::respond(&ibni, &format!("/{}/", self.address.token), asked),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.message).into_response(),
        }
    }
}
