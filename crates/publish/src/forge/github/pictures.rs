//! Pictures on GitHub: attachments where the token may make them, else a branch of their own.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::GitHub;
use super::wire::Repository;
use crate::forge::error::if_available;
use crate::forge::http::Request;
use crate::forge::{ForgeError, Picture};

/// It shares no history with the code, and is only ever added to.
const BRANCH: &str = "ibni-pictures";

#[derive(Deserialize)]
struct Attachment {
    url: String,
}

#[derive(Deserialize)]
struct Object {
    sha: String,
}

#[derive(Deserialize)]
struct Reference {
    object: Object,
}

pub(super) fn host(github: &GitHub, pictures: &[Picture]) -> Result<Vec<String>, ForgeError> {
    let mut urls: Vec<_> = pictures.iter().map(|one| one.hosted.clone()).collect();
    if let Some(uploads) = (github.to.site.uploads.as_ref()).filter(|_| urls.contains(&None)) {
        let repository: Repository = github.http.get(github.url(""))?;
        for (picture, url) in pictures.iter().zip(&mut urls) {
            if url.is_none() {
                match attach(github, uploads, repository.id, picture) {
                    Err(ForgeError::Refused { .. }) => break,
                    attached => *url = Some(attached?),
                }
            }
        }
    }
    let left = pictures.iter().zip(&urls).filter(|(_, url)| url.is_none());
    let left: Vec<_> = left.map(|(picture, _)| picture).collect();
    let commit = match left.is_empty() {
        true => String::new(),
        false => commit(github, &left)?,
    };
    let folder = format!("{}/{}/blob/{commit}", github.to.site.web, github.to.source);
    let in_commit = |picture: &Picture| format!("{folder}/{}?raw=true", picture.name);
    let each = pictures.iter().zip(urls);
    Ok(each
        .map(|(picture, url)| url.unwrap_or_else(|| in_commit(picture)))
        .collect())
}

/// The route that `gh pr create --attach` takes.
fn attach(
    github: &GitHub,
    uploads: &str,
    repository: u64,
    picture: &Picture,
) -> Result<String, ForgeError> {
    let url = format!(
        "{uploads}/user-attachments/assets?name={}&content_type=image%2Fpng&repository_id={repository}",
        picture.name
    );
    let request = Request::post(url).bytes("application/octet-stream", picture.bytes.clone());
    Ok(github.http.ask::<Attachment>(&request)?.url)
}

fn commit(github: &GitHub, pictures: &[&Picture]) -> Result<String, ForgeError> {
    let source: Repository = github.http.get(github.source_url(""))?;
    if source.default_branch == BRANCH {
        let request = Request::post(github.source_url("/git/refs"));
        return Err(request.unexpected(format!("`{BRANCH}` is the default branch")));
    }
    let mut entries = Vec::new();
    for picture in pictures {
        let content = BASE64_STANDARD.encode(&picture.bytes);
        let sha = store(
            github,
            "blobs",
            json!({"content": content, "encoding": "base64"}),
        )?;
        entries.push(json!({"path": picture.name, "mode": "100644", "type": "blob", "sha": sha}));
    }
    let tree = store(github, "trees", json!({"tree": entries}))?;
    match extend_branch(github, &tree) {
        // Another publish moved the branch first.
        Err(error) if error.has_status(&[409, 422]) => extend_branch(github, &tree),
        other => other,
    }
}

fn extend_branch(github: &GitHub, tree: &str) -> Result<String, ForgeError> {
    let url = github.source_url(&format!("/git/ref/heads/{BRANCH}"));
    let tip = if_available(github.http.get::<Reference>(url))?;
    let parents = Vec::from_iter(tip.map(|tip| tip.object.sha));
    let message = "Add pictures for a pull request [skip ci]";
    let commit = json!({"message": message, "tree": tree, "parents": parents});
    let sha = store(github, "commits", commit)?;
    let request = match parents.is_empty() {
        true => Request::post(github.source_url("/git/refs"))
            .json(&json!({"ref": format!("refs/heads/{BRANCH}"), "sha": sha})),
        false => {
            let url = github.source_url(&format!("/git/refs/heads/{BRANCH}"));
            Request::new(Method::PATCH, url).json(&json!({"sha": sha, "force": false}))
        }
    };
    github.http.tell(&request).map(|()| sha)
}

fn store(github: &GitHub, kind: &str, object: Value) -> Result<String, ForgeError> {
    let request = Request::post(github.source_url(&format!("/git/{kind}"))).json(&object);
    Ok(github.http.ask::<Object>(&request)?.sha)
}
