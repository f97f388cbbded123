use super::{Installer, Package, switches, test_groups};
use crate::Unit;
use crate::files::entries;

pub(super) fn unit(package: &Package) -> Option<Installer> {
    let poetry = &package.pyproject["tool"]["poetry"];
    let mut unit = Unit::new("poetry", package.folder, &["poetry", "python3"]);
    unit.locked = package.has("poetry.lock");
    if !unit.locked && !poetry["dependencies"].is_object() && !poetry["group"].is_object() {
        return None;
    }
    let mut install = "poetry install --no-interaction".to_owned();
    install += &switches("--extras", &package.test_extras());
    install += &switches("--with", &test_groups(&poetry["group"]));
    if !unit.locked {
        install += " && rm poetry.lock";
    }
    if package.is_built() || !poetry["build"].is_null() {
        unit.own_scripts = Some(install.clone());
    }
    unit.install = Some(install);
    let tables = entries(&poetry["group"])
        .map(|(_, group)| group)
        .chain([poetry]);
    unit.inputs = tables
        .flat_map(|table| package.copied_paths(&table["dependencies"]))
        .collect();
    unit.add_inputs("poetry.lock poetry.toml");
    Some((unit, ".venv/bin/python -m pip install"))
}
