//! Tells what a file is from its path alone.

use serde::{Deserialize, Serialize};

use crate::paths::{among, split};

/// What a file is, for deciding which checks a change needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PathKind {
    /// Anything that is none of the others.
    Source,
    /// A test, or its helpers, fixtures and snapshots.
    Test,
    /// Prose, and its pictures.
    Docs,
    /// A package manager's lockfile.
    Lockfile,
    /// Written by a tool.
    Generated,
}

const LOCKFILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb deno.lock \
    Cargo.lock uv.lock poetry.lock pdm.lock Pipfile.lock pylock.toml go.sum go.work.sum Gemfile.lock composer.lock flake.lock";
const TEST_FOLDERS: &str =
    "test tests __tests__ __mocks__ __snapshots__ __fixtures__ testdata e2e cypress";
const GENERATED_FOLDERS: &str = "node_modules __generated__";
const GENERATED_ENDINGS: &str = ".min.js .min.css .js.map .css.map .pb.go .pb.gw.go _pb2.py _pb2.pyi _pb2_grpc.py \
    _pb.js _pb.ts .gen.go .gen.ts _generated.go .generated.ts .generated.js .pnp.cjs .pnp.loader.mjs";
const PROSE: &str = "md markdown rst adoc asciidoc";
const PICTURES_AND_TEXT: &str = "txt mdx png jpg jpeg gif svg webp pdf";
const NOTICES: &str =
    "README LICENSE LICENCE COPYING NOTICE AUTHORS CONTRIBUTORS CHANGELOG CHANGES HISTORY NEWS";

/// What the file at `path` is. In doubt it is source, which needs the most checks.
pub fn classify(path: &str) -> PathKind {
    let (folder, name) = split(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let extension = extension.to_ascii_lowercase();
    let is_in = |folders: &str| folder.split('/').any(|part| among(folders, part));
    let is_notice = among(NOTICES, stem.split('-').next().unwrap_or(stem))
        && (extension.is_empty() || extension == "txt");
    if among(LOCKFILES, name) {
        PathKind::Lockfile
    } else if is_in(GENERATED_FOLDERS)
        || GENERATED_ENDINGS
            .split_ascii_whitespace()
            .any(|ending| name.ends_with(ending))
    {
        PathKind::Generated
    } else if is_notice || (stem == "README" && among(PROSE, &extension)) {
        PathKind::Docs
    } else if is_in(TEST_FOLDERS) || is_test_name(stem, &extension) {
        PathKind::Test
    } else if among(PROSE, &extension)
        || (is_in("doc docs")
            && among(PICTURES_AND_TEXT, &extension)
            && !stem.contains("requirements"))
    {
        PathKind::Docs
    } else {
        PathKind::Source
    }
}

fn is_test_name(stem: &str, extension: &str) -> bool {
    let ends = |endings: &str| endings.split(' ').any(|ending| stem.ends_with(ending));
    match extension {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => {
            among("test tests", stem)
                || stem.starts_with("test-")
                || ends(".test .spec .cy .e2e .test-d .e2e-spec -test _test")
        }
        "py" => among("conftest test tests", stem) || stem.starts_with("test_") || ends("_test"),
        "rs" => among("test tests", stem) || ends("_test _tests"),
        "go" => ends("_test"),
        "rb" => ends("_test _spec"),
        "snap" => true,
        _ => false,
    }
}
