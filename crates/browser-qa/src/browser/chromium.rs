//! What Chromium is told and what it says, whether through a pipe or through chromedriver.

use ibni_evidence::qa::Region;
use serde_json::{Value, json};

use super::{Event, Screen};

/// A DevTools method and its parameters.
pub(super) type Call = (&'static str, Value);

pub(super) fn flags() -> Vec<&'static str> {
    let mut flags = vec![
        "--headless",
        // The browser talks to nothing but the pages it is given.
        "--disable-background-networking",
        "--disable-breakpad",
        "--disable-component-update",
        "--disable-default-apps",
        "--disable-extensions",
        "--disable-quic",
        "--disable-sync",
        "--no-default-browser-check",
        "--no-first-run",
        "--password-store=basic",
        "--use-mock-keychain",
        // The same page gives the same pixels.
        "--disable-gpu",
        "--disable-lcd-text",
        "--disable-partial-raster",
        "--disable-smooth-scrolling",
        "--force-color-profile=srgb",
        "--hide-scrollbars",
        "--mute-audio",
        // Every tab runs at full speed, and keeps its process and compiled scripts between pages.
        "--disable-back-forward-cache",
        "--disable-background-timer-throttling",
        "--disable-backgrounding-occluded-windows",
        "--disable-dev-shm-usage",
        "--disable-features=PaintHolding,RenderDocument,ProactivelySwapBrowsingInstance,SpareRendererForSitePerProcess,Translate,MediaRouter,OptimizationHints,AutofillServerCommunication",
        "--disable-ipc-flooding-protection",
        "--disable-renderer-backgrounding",
        "--allow-insecure-localhost",
    ];
    // Chromium will not start its sandbox as root.
    if rustix::process::geteuid().is_root() {
        flags.push("--no-sandbox");
    }
    flags
}

pub(super) fn prepare(script: &str) -> [Call; 2] {
    [
        (
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": script }),
        ),
        (
            "Emulation.setFocusEmulationEnabled",
            json!({ "enabled": true }),
        ),
    ]
}

pub(super) fn emulate(screen: Screen) -> [Call; 3] {
    let (width, height) = screen.viewport.size();
    let touch = screen.viewport.has_touch();
    let metrics = json!({
        "width": width, "height": height, "screenWidth": width, "screenHeight": height,
        "deviceScaleFactor": 1, "mobile": touch,
    });
    let features = json!([
        { "name": "prefers-reduced-motion", "value": "reduce" },
        { "name": "prefers-color-scheme", "value": if screen.dark { "dark" } else { "light" } },
    ]);
    [
        ("Emulation.setDeviceMetricsOverride", metrics),
        (
            "Emulation.setTouchEmulationEnabled",
            json!({ "enabled": touch }),
        ),
        (
            "Emulation.setEmulatedMedia",
            json!({ "features": features }),
        ),
    ]
}

pub(super) fn capture(
    Region {
        x,
        y,
        width,
        height,
    }: Region,
    on_screen: bool,
) -> Call {
    let clip = json!({ "x": x, "y": y, "width": width, "height": height, "scale": 1 });
    let params =
        json!({ "clip": clip, "captureBeyondViewport": !on_screen, "optimizeForSpeed": true });
    ("Page.captureScreenshot", params)
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Reads a DevTools event.
pub(super) fn event(method: &str, params: &Value, main_frame: &str) -> Option<Event> {
    let id = || text(&params["requestId"]);
    Some(match method {
        "Page.frameNavigated" if params["frame"]["parentId"].is_null() => Event::Navigated {
            url: text(&params["frame"]["url"]),
        },
        "Page.javascriptDialogOpening" if params["type"] != "beforeunload" => Event::Dialog {
            message: text(&params["message"]),
        },
        "Network.requestWillBeSent" => {
            let kind = params["type"].as_str().unwrap_or_default();
            let loads = matches!(
                kind,
                "XHR" | "Fetch" | "Script" | "Stylesheet" | "Image" | "Font"
            );
            // The end of a frame's document, or of a worker's script, is told to another target.
            let is_page = kind == "Document" && params["frameId"] == main_frame;
            Event::Requested {
                id: id(),
                method: text(&params["request"]["method"]),
                url: text(&params["request"]["url"]),
                awaited: (loads || is_page) && params["loaderId"] != "",
            }
        }
        "Network.responseReceived" => Event::Answered {
            id: id(),
            status: params["response"]["status"].as_u64()? as u16,
        },
        "Network.loadingFinished" => Event::Ended {
            id: id(),
            error: None,
        },
        "Network.loadingFailed" => {
            let error = params["blockedReason"]
                .as_str()
                .or(params["errorText"].as_str());
            Event::Ended {
                id: id(),
                error: error
                    .filter(|_| params["canceled"] != true)
                    .map(String::from),
            }
        }
        "Runtime.consoleAPICalled" if params["type"] == "error" || params["type"] == "assert" => {
            Event::Error {
                text: logged(params["args"].as_array()?),
                source: source(&params["stackTrace"]["callFrames"][0]),
                uncaught: false,
            }
        }
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            let thrown = details
                .get("exception")
                .map_or_else(|| text(&details["text"]), described);
            let source =
                source(&details["stackTrace"]["callFrames"][0]).or_else(|| source(details));
            Event::Error {
                text: thrown,
                source,
                uncaught: true,
            }
        }
        "Log.entryAdded"
            if params["entry"]["level"] == "error" && params["entry"]["source"] != "network" =>
        {
            Event::Error {
                text: text(&params["entry"]["text"]),
                source: None,
                uncaught: false,
            }
        }
        _ => return None,
    })
}

/// A console call's arguments as the console would print them.
fn logged(arguments: &[Value]) -> String {
    let mut values = arguments.iter().map(described);
    let format = values.next().unwrap_or_default();
    let mut pieces = format.split('%');
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let value = piece
            .starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c'])
            .then(|| values.next());
        match value.flatten() {
            Some(_) if piece.starts_with('c') => line += &piece[1..],
            Some(value) => line.extend([&value, &piece[1..]]),
            None => line.extend(["%", piece]),
        }
    }
    values.fold(line, |line, value| format!("{line} {value}"))
}

fn described(object: &Value) -> String {
    let properties = object["preview"]["properties"].as_array();
    if let Some(properties) = properties.filter(|_| object["className"] == "Object") {
        let pairs = properties
            .iter()
            .map(|pair| format!("{}: {}", text(&pair["name"]), text(&pair["value"])));
        return format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "));
    }
    let words = object["value"].as_str().or(object["description"].as_str());
    words.map_or_else(|| object["value"].to_string(), String::from)
}

fn source(frame: &Value) -> Option<String> {
    let url = frame["url"].as_str().filter(|url| !url.is_empty())?;
    Some(format!(
        "{}:{}",
        url.split('?').next()?,
        frame["lineNumber"].as_u64()? + 1
    ))
}
