use std::path::PathBuf;

use ibni_process::Env;

use crate::BrowserError;

/// Headless shells first: they start and draw faster than a whole browser.
const PROGRAMS: [&str; 9] = [
    "chrome-headless-shell",
    "chromium-headless-shell",
    "headless_shell",
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "microsoft-edge-stable",
];
const MAC_APPS: [&str; 3] = ["Google Chrome", "Chromium", "Microsoft Edge"];

/// The program that `IBNI_BROWSER` names, or else the best Chrome, Chromium or Edge installed.
pub fn find_browser(env: &Env) -> Result<PathBuf, BrowserError> {
    if let Some(named) = env.get("IBNI_BROWSER").filter(|named| !named.is_empty()) {
        return env.which(named).ok_or(BrowserError::NotFound);
    }
    let apps =
        MAC_APPS.map(|app| PathBuf::from(format!("/Applications/{app}.app/Contents/MacOS/{app}")));
    let on_path = PROGRAMS.iter().find_map(|program| env.which(program));
    on_path
        .or_else(|| apps.into_iter().find(|app| app.is_file()))
        .ok_or(BrowserError::NotFound)
}
