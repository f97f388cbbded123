//! Merges and branch changes made through a forge's command line or API.

use super::push::{Protected, refuse_force};
use super::{Call, Rules};
use crate::args::{Args, among};
use crate::{Refusal, Rule};

pub(super) const PROGRAMS: &str = "gh glab tea hub curl wget http https xh";
const MUTATIONS: &str =
    "mergePullRequest enablePullRequestAutoMerge enqueuePullRequest mergeBranch mergeRequestAccept";
const MERGE_TOOLS: [&str; 4] = [
    "merge_pull_request",
    "merge_merge_request",
    "accept_merge_request",
    "auto_merge",
];
/// Options that give a request a body, which makes it a POST unless it says otherwise.
const API_BODY: &str = "f F field raw-field input";
const CURL_BODY: &str = "d F T data data-raw data-binary data-urlencode json form upload-file post-data post-file body-data body-file";

pub(super) fn refuse_merge() -> Result<(), Refusal> {
    Rule::Merge.refuse(
        "it merges, or arranges a merge, and that is a person's decision",
        "Give the user the pull request's link; they review and merge it",
    )
}

/// Judges a tool other than the shell and the editors, such as a forge's MCP tool.
pub(crate) fn judge_tool(name: &str) -> Result<(), Refusal> {
    match MERGE_TOOLS.iter().any(|tool| name.ends_with(tool)) {
        true => refuse_merge(),
        false => Ok(()),
    }
}

impl Rules<'_> {
    pub(super) fn forge(&mut self, call: &Call<'_>) -> Result<(), Refusal> {
        let (valued, body) = match call.program {
            "curl" => ("X request H header u user o output w A", CURL_BODY),
            "wget" => ("method header O", CURL_BODY),
            "http" | "https" | "xh" => ("a auth", "raw"),
            _ => (
                "X method H header R repo hostname q jq t template b body subject m message",
                API_BODY,
            ),
        };
        let args = Args::read_with(call.args, |name| among(name, valued) || among(name, body));
        let mut method = args.value("X request method");
        let mut has_body = args.has(body) && !args.has("G get");
        match (call.program, &args.operands[..]) {
            (
                "gh" | "glab" | "tea",
                ["pr" | "mr" | "pull" | "pulls", "merge" | "accept" | "m", ..],
            ) if !args.has("h help disable-auto") => {
                return refuse_merge();
            }
            ("glab", ["mr", "create", ..]) if args.has("auto-merge") => return refuse_merge(),
            ("http" | "https" | "xh", [first, rest @ ..]) => {
                method = among(&first.to_uppercase(), "GET PUT POST PATCH DELETE").then_some(first);
                has_body |= call.stdin.is_some() || rest.iter().any(|item| item.contains('='));
            }
            ("curl" | "wget", _) | (_, ["api", ..]) => {}
            _ => return Ok(()),
        }
        let method = method.unwrap_or(if has_body { "POST" } else { "GET" });
        if among(&method.to_uppercase(), "GET HEAD") {
            return Ok(());
        }
        let mut sent: Vec<String> = args
            .values(body)
            .chain(call.stdin)
            .map(str::to_owned)
            .collect();
        sent.extend(args.operands.iter().map(|item| item.to_string()));
        let file = |value: &str| (call.file)(value.rsplit('@').next()?);
        sent.extend(
            args.values(body)
                .filter_map(file)
                .map(|text| text.to_string()),
        );
        args.operands
            .iter()
            .try_for_each(|url| self.request(call, url, &sent))
    }

    /// Judges a request that changes something.
    fn request(&mut self, call: &Call<'_>, url: &str, sent: &[String]) -> Result<(), Refusal> {
        let path = url
            .split(['?', '#'])
            .next()
            .unwrap_or(url)
            .trim_end_matches('/');
        let segments: Vec<&str> = path.split('/').collect();
        match segments[..] {
            [
                ..,
                "pulls" | "merge_requests" | "pullrequests",
                _,
                "merge" | "merge-async",
            ]
            | [.., "repos", _, _, "merges"]
            | [.., "repos", _, "merges"] => return refuse_merge(),
            [.., "graphql"] if sent.iter().any(|text| calls_a_merge(text)) => {
                return refuse_merge();
            }
            _ => {}
        }
        let markers = ["/git/refs/heads/", "/repository/branches/"];
        let Some((_, branch)) = markers.iter().find_map(|marker| path.split_once(marker)) else {
            return Ok(());
        };
        let forced = |text: &String| text.replace([' ', '"', ':', '='], "").contains("forcetrue");
        if sent.iter().any(forced) {
            return refuse_force();
        }
        let task = self.task(call.cwd);
        Protected::of(self.repositories.at(call.cwd), task.as_ref())
            .check(&branch.replace("%2F", "/"))
    }
}

/// Whether GraphQL calls a merging mutation. One that is only mentioned has no `(` after it.
fn calls_a_merge(text: &str) -> bool {
    let before_calls = text.rsplit('(').skip(1);
    let mut names = before_calls.filter_map(|text| {
        text.trim_end()
            .rsplit(|c: char| !c.is_alphanumeric())
            .next()
    });
    // In JSON, a line break before the name leaves its `n` attached.
    names.any(|name| among(name.strip_prefix(['n', 't']).unwrap_or(name), MUTATIONS))
}
