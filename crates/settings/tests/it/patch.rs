use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use ibni_settings::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

struct Fixture {
    folder: tempfile::TempDir,
    path: PathBuf,
    file: SettingsFile,
}

impl Fixture {
    fn absent() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(PROJECT_FILE);
        let file = SettingsFile::project(&path, "");
        Self { folder, path, file }
    }

    fn with(text: &str) -> Self {
        let fixture = Self::absent();
        fs::write(&fixture.path, text).unwrap();
        fixture
    }

    fn patch(&self, patch: Value) -> Result<Patched, FileError> {
        self.file
            .patch(patch.to_string().as_bytes(), None, Actor::Agent)
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }
}

fn add(path: &str, value: impl Into<Value>) -> Value {
    json!([{ "op": "add", "path": path, "value": value.into() }])
}

#[test]
fn keeps_comments_line_endings_and_the_byte_order_mark() {
    let text = "\u{feff}// top\n{\n  \"verify\": \"a\", // why\n  \"caches\": [\n    \"x\",\n    \"y\" // slow\n  ]\n}\n"
        .replace('\n', "\r\n");
    let fixture = Fixture::with(&text);
    let patched = fixture.patch(json!([
        { "op": "test", "path": "/timeout", "value": 1800 },
        { "op": "replace", "path": "/verify", "value": "b" },
        { "op": "remove", "path": "/caches/0" },
    ]));
    assert_eq!(patched.unwrap().changed, ["/verify", "/caches"]);
    assert_eq!(
        fixture.text(),
        text.replace("\"a\"", "\"b\"").replace("    \"x\",\r\n", "")
    );
}

#[test]
fn writes_only_what_was_asked_into_a_new_file() {
    let fixture = Fixture::absent();
    fixture.patch(add("/review/lines", 40)).unwrap();
    assert_eq!(
        fixture.text(),
        "{\n  \"review\": {\n    \"lines\": 40\n  }\n}\n"
    );
}

#[test]
fn a_refused_patch_changes_nothing() {
    let fixture = Fixture::with("{ \"timeout\": 5 }");
    let half = json!([add("/timeout", 6)[0], { "op": "remove", "path": "/nothing" }]);
    assert!(matches!(
        fixture.patch(half),
        Err(FileError::DoesNotApply(_))
    ));
    assert!(matches!(
        fixture.patch(add("/verfy", "x")),
        Err(FileError::WouldBeInvalid(_))
    ));
    assert!(matches!(
        fixture.patch(add("", 3)),
        Err(FileError::WouldBeInvalid(_))
    ));
    assert!(matches!(
        fixture.patch(json!({ "timeout": 6 })),
        Err(FileError::NotAPatch(_))
    ));
    assert_eq!(fixture.text(), "{ \"timeout\": 5 }");
    assert_eq!(fs::read_dir(&fixture.folder).unwrap().count(), 1);
}

#[test]
fn refuses_a_stale_revision() {
    let fixture = Fixture::absent();
    let first = fixture.file.describe().unwrap().revision;
    let patch = |n: u32| {
        fixture.file.patch(
            add("/timeout", n).to_string().as_bytes(),
            Some(&first),
            Actor::Agent,
        )
    };
    let second = patch(5).unwrap().revision;
    assert_eq!(fixture.file.describe().unwrap().revision, second);
    assert!(matches!(patch(6), Err(FileError::Stale { current }) if current == second));
}

#[test]
fn repairs_a_file_with_a_typo() {
    let fixture = Fixture::with(r#"{ "verfy": "make" }"#);
    fixture
        .patch(json!([{ "op": "move", "from": "/verfy", "path": "/verify" }]))
        .unwrap();
    assert_eq!(fixture.file.describe().unwrap().values["verify"], "make");
}

#[test]
fn keeps_a_link_and_its_targets_mode() {
    let fixture = Fixture::absent();
    let target = fixture.folder.path().join("real.json");
    symlink("real.json", &fixture.path).unwrap();
    fixture.patch(add("/timeout", 5)).unwrap();
    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    fixture.patch(add("/timeout", 6)).unwrap();
    assert!(fixture.path.is_symlink() && fixture.text().contains('6'));
    assert_eq!(
        target.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn concurrent_patches_are_all_kept() {
    let fixture = &Fixture::absent();
    std::thread::scope(|scope| {
        for n in 0..16 {
            scope.spawn(move || fixture.patch(add("/caches/-", format!("c{n}"))).unwrap());
        }
    });
    assert_eq!(
        Project::parse(fixture.text().as_bytes(), "f")
            .unwrap()
            .caches
            .len(),
        16
    );
}

#[test]
fn only_a_person_changes_approval_or_the_reviewer() {
    let fixture = Fixture::with(r#"{ "approval": "ask", "reviewer": { "run": "a" } }"#);
    let file = SettingsFile::machine(&fixture.path);
    let patch = |patch: &Value, actor| file.patch(patch.to_string().as_bytes(), None, actor);
    let remove = json!([{ "op": "remove", "path": "/approval" }]);
    for attempt in [
        &add("/approval", "auto"),
        &add("/reviewer/run", "b"),
        &add("", json!({})),
        &remove,
    ] {
        assert!(
            matches!(patch(attempt, Actor::Agent), Err(FileError::NeedsPerson(_))),
            "{attempt}"
        );
    }
    assert_eq!(
        patch(&add("/slots", 2), Actor::Agent).unwrap().changed,
        ["/slots"]
    );
    assert_eq!(
        patch(&remove, Actor::Person).unwrap().personal,
        ["approval"]
    );
}

#[test]
fn says_where_each_value_came_from() {
    let fixture = Fixture::with("{\n\"setup\": \"make\",\n\"review\": {\n\"lines\": 9 } }");
    let mut described = fixture.file.describe().unwrap();
    described.detected("/verify", json!("npm test"));
    described.detected("/setup", json!("npm ci"));
    let entry = |key| {
        described
            .entries
            .iter()
            .find(|e| e.key == key)
            .map(|e| (e.value.clone(), e.source))
    };
    assert_eq!(
        entry("/review/lines"),
        Some((json!(9), Source::File { line: 4 }))
    );
    assert_eq!(
        entry("/setup"),
        Some((json!("make"), Source::File { line: 2 }))
    );
    assert_eq!(entry("/timeout"), Some((json!(1800), Source::Default)));
    assert_eq!(
        entry("/verify"),
        Some((json!("npm test"), Source::Detected))
    );
}

fn settings() -> impl Strategy<Value = Value> {
    let step = prop_oneof![
        "/[ab]".prop_map(|path| json!({ "go": path })),
        "x[a\"\\\\\n\u{1}é]{1,2}".prop_map(|text| json!({ "click": { "text": text } })),
    ];
    (
        prop::collection::vec("[a-d]", 0..6),
        prop::collection::vec(step, 0..5),
    )
        .prop_map(|(caches, login)| json!({ "caches": caches, "qa": { "login": login } }))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_text_says_what_the_patch_asked_for(old in settings(), new in settings(), commented: bool) {
        let text = if commented { format!("{old:#}").replace('\n', " // note\n") } else { old.to_string() };
        let patched = Fixture::with(&text).file.preview(add("", new.clone()).to_string().as_bytes(), None).unwrap();
        let read = |text: &str| Project::parse(text.as_bytes(), "f").unwrap();
        prop_assert_eq!(read(&patched.text), read(&new.to_string()));
    }
}
