//! The caches of JavaScript tools.

use super::Package;
use crate::paths::join;
use crate::{CacheKind, Unit};

/// A dependency, where it keeps a cache, and how that cache is keyed.
///
/// ESLint's is left out, since it misses a fault that an edit to another file causes; Vite's too,
/// since it misses edits to linked packages.
const CACHES: [(&str, &str, CacheKind); 11] = [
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
];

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
