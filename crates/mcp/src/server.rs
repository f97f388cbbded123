//! The protocol's side: listing tools, and running a call with progress and cancellation.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use ibni_pipeline::{Error, Ibni, Result};
use ibni_process::Cancel;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelledNotificationParam,
    Implementation, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, RequestId,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::call::Call;
use crate::{reply, tools};

const INSTRUCTIONS: &str = "\
ibni takes a change from a request to a pull request, and runs every check itself. Call `prepare`, \
edit and commit in the path that it returns, then call `check` and `publish`, naming the task each \
time. Every result's `next` says what to do, as an ibni command; the tool of that name does the same. \
Follow an unfinished run with `run`. If `prepare`, `resume`, `sync` or `publish` times out, make the \
same call again: it joins the first. \
Approving, waiving, accepting and merging are a person's: ask the user.";

/// Serves one client until it closes standard input. `dir` is the checkout that tools work in
/// unless they name another. Runs go on afterwards if `ibni` has a worker program.
pub fn serve(ibni: Ibni, dir: PathBuf) -> Result<()> {
    let server = Server {
        ibni: Arc::new(Mutex::new(ibni)),
        dir,
        cancels: Mutex::default(),
        under_way: Mutex::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running
                .waiting()
                .await
                .map(drop)
                .map_err(|error| Error::environment("mcp", error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => {
                Err(Error::input("mcp", error).hint("start `ibni mcp` from an MCP client"))
            }
        }
    });
    // Threads that are still watching a run have nobody to report to.
    runtime.shutdown_background();
    served
}

struct Server {
    ibni: Arc<Mutex<Ibni>>,
    dir: PathBuf,
    /// Not the request's own token: that is also raised when the client leaves, which must not
    /// cancel a run.
    cancels: Mutex<HashMap<RequestId, Cancel>>,
    /// The calls that can be joined, by tool and arguments.
    under_way: Mutex<HashMap<String, Outcome>>,
}

/// Filled by the first of the calls that share it, while the others wait.
type Outcome = Arc<OnceLock<CallToolResult>>;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Server {
    /// A cancellation may be handled before its request is, so either side makes the entry.
    fn cancel_of(&self, request: RequestId) -> Cancel {
        locked(&self.cancels).entry(request).or_default().clone()
    }

    fn outcome_of(&self, call: &str) -> Outcome {
        locked(&self.under_way)
            .entry(call.into())
            .or_default()
            .clone()
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ibni", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            tools::ALL.iter().map(|tool| (tool.describe)()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None);
        let tool = tools::ALL
            .iter()
            .find(|tool| tool.name == request.name)
            .ok_or_else(unknown)?;
        let mut arguments = request.arguments.unwrap_or_default();
        arguments.sort_keys();
        let key = json!([tool.name, arguments]).to_string();
        let (outcome, cancel) = match tool.goes_on {
            true => (self.outcome_of(&key), Cancel::new()),
            false => (Outcome::default(), self.cancel_of(context.id.clone())),
        };
        let (ibni, dir, shared) = (self.ibni.clone(), self.dir.clone(), outcome.clone());
        let (progress, updates) = unbounded_channel();
        let work = move || {
            let ibni = locked(&ibni).reopen()?;
            (tool.call)(
                arguments,
                &Call {
                    ibni,
                    dir,
                    cancel,
                    progress,
                },
            )
        };
        let working = tokio::task::spawn_blocking(move || {
            let answer = || work().unwrap_or_else(|error| reply::failure(&error));
            shared.get_or_init(answer).clone()
        });
        relay(updates, &context).await;
        let result = working.await;
        locked(&self.cancels).remove(&context.id);
        locked(&self.under_way).retain(|_, other| !Arc::ptr_eq(other, &outcome));
        let crashed =
            |error: tokio::task::JoinError| ErrorData::internal_error(error.to_string(), None);
        Ok(result.map_err(crashed)?.into())
    }

    async fn on_cancelled(
        &self,
        cancelled: CancelledNotificationParam,
        _: NotificationContext<RoleServer>,
    ) {
        if let Some(request) = cancelled.request_id {
            self.cancel_of(request).cancel();
        }
    }
}

/// Passes progress on, to a client that asked for it, until the call ends.
async fn relay(mut updates: UnboundedReceiver<String>, context: &RequestContext<RoleServer>) {
    let mut count = 0.0;
    while let Some(message) = updates.recv().await {
        if let Some(token) = context
            .meta
            .get_progress_token()
            .filter(|_| !context.ct.is_cancelled())
        {
            count += 1.0;
            let _ = context
                .peer
                .notify_progress(ProgressNotificationParam::new(token, count).with_message(message))
                .await;
        }
    }
}
