//! The caches of JavaScript tools.

use super::Package;
use crate::paths::join;
use crate::{CacheKind, Unit};

/// A dependency, where it keeps a cache, and how that cache is keyed.
const CACHES: [(&str, &str, CacheKind); 12] = [
    ("next", ".next/cache", CacheKind::Content),
    ("vite", "node_modules/.vite", CacheKind::Local),
    ("vitest", "node_modules/.vite", CacheKind::Local),
    ("typescript", "tsconfig.tsbuildinfo", CacheKind::Content),
    ("typescript", "node_modules/.tmp", CacheKind::Content),
    ("eslint", ".eslintcache", CacheKind::Local),
    ("turbo", ".turbo/cache", CacheKind::Content),
    ("turbo", "node_modules/.cache/turbo", CacheKind::Content),
    ("nx", ".nx/cache", CacheKind::Local),
    ("nx", ".nx/workspace-data", CacheKind::Local),
    (
        "babel-loader",
        "node_modules/.cache/babel-loader",
        CacheKind::Content,
    ),
    ("prettier", "node_modules/.cache/prettier", CacheKind::Local),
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
