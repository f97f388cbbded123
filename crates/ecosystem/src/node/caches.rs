//! The caches of JavaScript tools.

use super::Package;
use crate::paths::join;
use crate::{CacheKind, Unit};

/// A dependency, where it keeps a cache, and how that cache is keyed.
///
/// ESLint's is left out, since it misses a fault that an edit to another file causes; Vite's too,
/// since it misses edits to linked packages.
const CACHES: [(&str, &str, CacheKind); 13] = [
    ("next", ".next/cache/webpack", CacheKind::Local),
    ("next", ".next/cache/turbopack", CacheKind::Local),
    ("next", ".next/cache/swc", CacheKind::Local),
    ("vitest", "node_modules/.vite/vitest", CacheKind::Content),
    ("typescript", "", CacheKind::TypeScript),
    ("typescript", "node_modules/.tmp", CacheKind::TypeScript),
    ("typescript", "dist", CacheKind::TypeScript),
    ("turbo", ".turbo/cache", CacheKind::Local),
    ("turbo", "node_modules/.cache/turbo", CacheKind::Local),
    ("nx", ".nx/cache", CacheKind::Local),
    ("nx", ".nx/workspace-data", CacheKind::Local),
    ("lerna", ".nx/cache", CacheKind::Local),
    ("lerna", ".nx/workspace-data", CacheKind::Local),
];

/// Left alone, Nx shares one cache of results among all of a user's clones, and Turborepo among
/// worktrees. Each takes these paths from the top of its workspace.
const OWN_CACHES: [(&str, &str); 3] = [
    ("NX_CACHE_DIRECTORY", ".nx/cache"),
    ("NX_WORKSPACE_DATA_DIRECTORY", ".nx/workspace-data"),
    ("TURBO_CACHE_DIR", ".turbo/cache"),
];

/// The variables that keep a unit's caches of results inside its checkout.
pub(crate) fn cache_variables(unit: &Unit) -> impl Iterator<Item = (&'static str, &'static str)> {
    let is_used = |path: &str| unit.caches.iter().any(|cache| cache.path.ends_with(path));
    OWN_CACHES
        .into_iter()
        .filter(move |(_, path)| is_used(path))
}

/// Adds the caches of the tools that each package, or its workspace's root, depends on.
pub(super) fn add(unit: &mut Unit, packages: &[Package]) {
    for package in packages {
        for (tool, path, kind) in CACHES {
            if package.depends_on(tool) || packages[0].depends_on(tool) {
                unit.add_cache(join(&package.folder, path), kind);
            }
        }
    }
}
