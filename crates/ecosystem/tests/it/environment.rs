use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use ibni_ecosystem::{Memory, detect, toolchain_fingerprint};

fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[test]
fn another_checkouts_venv_and_build_folder_are_out_of_reach() {
    let home = tempfile::tempdir().unwrap();
    let inherited = HashMap::from([
        ("HOME", home.path().to_str().unwrap()),
        ("PATH", "/main/.venv/bin:/usr/bin"),
        ("VIRTUAL_ENV", "/main/.venv"),
        ("PYTHONPATH", "/main/src:lib"),
        ("CARGO_TARGET_DIR", "/shared"),
    ]);
    let detected = detect(
        &Memory::from([("requirements.txt", ""), ("Cargo.toml", "")]),
        "",
    );
    let changes = || -> HashMap<_, _> {
        detected
            .environment(Path::new("/task"), &|name| {
                inherited.get(name).map(OsString::from)
            })
            .into_iter()
            .collect()
    };
    assert_eq!(changes()["PATH"], Some("/task/.venv/bin:/usr/bin".into()));
    assert_eq!(changes()["PYTHONPATH"], Some("lib".into()));
    assert_eq!(changes()["VIRTUAL_ENV"], None);
    assert_eq!(changes()["CARGO_TARGET_DIR"], None);

    write(
        &home.path().join(".cargo/config.toml"),
        "build.target-dir = '/shared'",
    );
    assert_eq!(changes()["CARGO_TARGET_DIR"], Some("/task/target".into()));
}

#[test]
fn the_fingerprint_sees_through_shims() {
    let home = tempfile::tempdir().unwrap();
    let fingerprint = || {
        toolchain_fingerprint(&["rustc", "python3", "node"], &|name| match name {
            "HOME" => Some(home.path().into()),
            "PATH" => Some(home.path().join("bin").into()),
            _ => None,
        })
    };
    for path in [
        "bin/node",
        ".rustup/toolchains/stable/bin/rustc",
        ".rustup/settings.toml",
        ".pyenv/versions/3.12/bin/python3",
        ".pyenv/version",
        ".asdf/installs/nodejs/22/bin/node",
        ".tool-versions",
        ".local/share/mise/installs/node/22/bin/node",
        ".volta/tools/image/node/22/bin/node",
        ".volta/tools/user/platform.json",
    ] {
        write(&home.path().join(path), "old");
        let before = fingerprint();
        assert_eq!(before, fingerprint());
        write(&home.path().join(path), "newer");
        assert_ne!(before, fingerprint(), "{path}");
    }
}
