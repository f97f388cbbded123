//! Generated projects of a chosen size.

use ibni_testkit::Folder;

/// Writes `count` small TypeScript modules below `src`, fifty to a folder.
pub(super) fn typescript_modules(project: &Folder, count: usize) {
    for n in 0..count {
        let text = format!(
            "export function price{n}(quantity: number): number {{\n  return quantity * {n};\n}}\n"
        );
        project.write(&format!("src/part{}/module{n}.ts", n / 50), text);
    }
}

/// Commits everything and pushes it to `origin`.
pub(super) fn push_all(project: &Folder) {
    project.commit("Grow");
    project.sh("git repack -adq && git push --quiet origin main");
}
