//! The unit suite of a project whose settings name none.

use ibni_ecosystem::{Files, detect};

use crate::args::Args;
use crate::package_script::read_manifest;
use crate::shell::{self, Part};

/// The command that runs the unit tests of the project in the folder `project`: its `test:unit`
/// or `test` script, and the tests among the usual checks of its other ecosystems.
pub fn detect_unit_command(files: &dyn Files, project: &str) -> Option<String> {
    let checks = detect(&UnitScriptOnly(files), project).verify()?.command;
    let tests: Vec<String> = (links(&checks)?.into_iter())
        .filter(|link| regex!(r"\b(test|pytest|unittest|nextest)\b").is_match(link))
        .collect();
    let has_unit_script = files
        .read(format!("{project}/package.json").trim_start_matches('/'))
        .and_then(|bytes| read_manifest(&bytes))
        .is_some_and(|manifest| manifest["scripts"]["test:unit"].is_string());
    let named = tests
        .into_iter()
        .map(|link| match link.ends_with(" test") && has_unit_script {
            true => regex!(r"^(npm|pnpm|yarn|bun)( run)? test$")
                .replace(&link, "$1 run test:unit")
                .into_owned(),
            false => link,
        });
    Some(named.collect::<Vec<_>>().join(" && ")).filter(|command| !command.is_empty())
}

/// The commands that `&&` joins, outside any brackets.
fn links(command: &str) -> Option<Vec<String>> {
    let (mut links, mut depth) = (vec![String::new()], 0);
    for part in shell::parse(command)? {
        let text = match part {
            Part::Operator("&&") if depth == 0 => {
                links.push(String::new());
                continue;
            }
            Part::Operator(bracket @ ("(" | ")")) => {
                depth += if bracket == "(" { 1 } else { -1 };
                bracket.to_owned()
            }
            Part::Operator(operator) => format!(" {operator} "),
            Part::Command(command) => format!("{}{}", Args(command.words), command.redirects),
        };
        links.last_mut()?.push_str(&text);
    }
    Some(links)
}

/// The same files, with only the `test` script in each package.json and no wider target in a
/// Makefile, so that detection passes over `verify`, `lint` and the like.
struct UnitScriptOnly<'a>(&'a dyn Files);

impl Files for UnitScriptOnly<'_> {
    fn list(&self, dir: &str) -> Vec<ibni_ecosystem::Entry> {
        self.0.list(dir)
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let bytes = self.0.read(path)?;
        if path.ends_with("Makefile") {
            let rules = String::from_utf8_lossy(&bytes);
            let narrowed = regex!(r"\b(verify|check)\b").replace_all(&rules, "other");
            return Some(narrowed.into_owned().into_bytes());
        }
        let manifest = path
            .ends_with("package.json")
            .then(|| read_manifest(&bytes));
        let Some(mut manifest) = manifest.flatten() else {
            return Some(bytes);
        };
        if let Some(scripts) = manifest
            .get_mut("scripts")
            .and_then(|scripts| scripts.as_object_mut())
        {
            let unit = scripts
                .remove("test:unit")
                .or_else(|| scripts.remove("test"));
            *scripts = unit
                .map(|script| ("test".to_owned(), script))
                .into_iter()
                .collect();
        }
        Some(manifest.to_string().into_bytes())
    }
}
