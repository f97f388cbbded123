use ibni_settings::*;
use serde_json::json;

const FULL: &str = r#"{
  "$schema": "./schema.json",
  "verify": "npm run verify", // a comment
  "setup": null,
  "ciCheck": "CI passed",
  "forge": "github",
  "ports": { "API_PORT": 1 },
  "services": {
    "app": { "run": "node server.js", "ready": "/health", "needs": ["payments", "db"] },
    "payments": { "mode": "mock", "run": "node mock-payments.js" },
    "db": { "compose": { "port": 5432 }, "ready": { "run": "pg_isready" } },
    "search": { "mode": "remote", "url": "https://search.example.com" },
  },
  "tests": {
    "unit": { "run": "node --test" },
    "integration": { "run": "npx vitest run", "directory": "tests", "needs": ["app"], "required": true }
  },
  "qa": {
    "service": "app", "pages": ["/", "/orders"], "paths": ["public/**"],
    "flows": { "z": [{ "go": "/" }, { "fill": { "label": "Name", "env": "WHO" } }], "a": [{ "reload": true }] }
  },
  "review": { "lines": 40, "paths": ["auth/**"] }
}"#;

fn project(text: impl AsRef<[u8]>) -> Result<Project, Invalid> {
    Project::parse(text.as_ref(), "f")
}

#[test]
fn reads_every_kind_of_key() {
    let read = project(FULL).unwrap();
    assert_eq!(
        (read.setup.as_deref(), read.forge),
        (None, Some(Forge::Github))
    );
    assert_eq!(read.ports["API_PORT"], 1);
    assert_eq!(
        read.services["app"].ready,
        Some(Ready::Path("/health".into()))
    );
    assert_eq!(
        read.services["db"].ready,
        Some(Ready::Run("pg_isready".into()))
    );
    assert_eq!(read.services["payments"].mode, Mode::Mock);
    assert!(read.tests.integration.as_ref().unwrap().required);
    assert_eq!(
        json!(read.qa.flows).to_string(),
        r#"{"z":[{"go":"/"},{"fill":{"label":"Name","env":"WHO"}}],"a":[{"reload":true}]}"#
    );
    assert_eq!(project(json!(read).to_string()).unwrap(), read);
    assert_eq!(
        serde_json::from_value::<Project>(json!(read)).unwrap(),
        read
    );
}

#[test]
fn reads_files_as_editors_save_them() {
    let clean = project(FULL).unwrap();
    let windows = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(project(&windows).unwrap(), clean);
    assert_eq!(project(utf16).unwrap(), clean);
}

#[test]
fn silence_means_defaults() {
    let nulls = r#"{"verify":null,"setup":null,"ciCheck":null,"forge":null}"#;
    for text in ["", " \n", "\u{feff}", "// later\n", "{}", nulls] {
        assert_eq!(project(text).unwrap(), Project::default(), "{text:?}");
    }
    assert_eq!(Machine::parse(b"", "f").unwrap(), Machine::default());
}

#[test]
fn each_mistake_gets_its_line_cause_and_fix() {
    let mistakes = [
        (
            r#""ci_check": "x""#,
            r#"unknown key "ci_check". Did you mean "ciCheck"?"#,
        ),
        (r#""zzz": 1"#, "The nearest is"),
        (r#""qa": {"page": []}"#, r#"Did you mean "pages"?"#),
        (
            r#""timeout": 5"#,
            r#""timeout" is set twice, first on line 2"#,
        ),
        (r#""verify": 3"#, r#""verify" must be text, not 3"#),
        (r#""verify": " ""#, r#""verify" is empty"#),
        (r#""verify": "a\u0000""#, "NUL"),
        (r#""verify" "x""#, "Expected colon"),
        (r#""verifyInPlace": "yes""#, "true or false"),
        (r#""review": [40]"#, "must be an object, not a list"),
        (r#""review": {"lines": -1}"#, "a whole number"),
        (r#""review": {"paths": ["a/[b"]}"#, "is not a glob"),
        (r#""prove": {"budget": 0}"#, "from 1 to 604800"),
        (r#""prove": {"budget": 1e30}"#, "from 1 to 604800"),
        (r#""forge": "GitHub""#, r#"Did you mean "github"?"#),
        (r#""ports": {"API": 10}"#, "offset from 0 to 9"),
        (r#""ports": {"API": 3000}"#, "offset from 0 to 9"),
        (r#""ports": {"A=B": 1}"#, "environment variable"),
        (r#""caches": "dist""#, "must be a list"),
        (r#""caches": ["a/../../b"]"#, "leaves the repository"),
        (r#""caches": ["/tmp"]"#, "leaves the repository"),
        (r#""caches": ["./"]"#, "source code"),
        (r#""caches": [".git/hooks"]"#, "git's own folder"),
        (
            r#""tests": {"unit": {"directory": "a", "junit": "../../r.xml"}}"#,
            "leaves",
        ),
        (
            r#""tests": {"unit": {"needs": ["db"]}}"#,
            r#"unknown service "db""#,
        ),
        (r#""services": {"a": {}}"#, "no way to start"),
        (
            r#""services": {"a": {"run": "x", "ready": "health"}}"#,
            "not a path",
        ),
        (
            r#""services": {"a": {"run": "x", "ready": {"rn": "y"}}}"#,
            r#""run""#,
        ),
        (r#""services": {"a": {"mode": "shared"}}"#, "no address"),
        (
            r#""services": {"a": {"mode": "remote", "run": "x"}}"#,
            "never starts",
        ),
        (
            r#""services": {"a": {"compose": {"port": 70000}}}"#,
            "65535",
        ),
        (
            r#""services": {"a": {"compose": {}}}"#,
            r#""port" is missing"#,
        ),
        (
            r#""services": {"../a": {"run": "x"}}"#,
            "not a name for a service",
        ),
        (
            r#""services": {"a-b": {"run": "x"}, "a_b": {"run": "x"}}"#,
            "A_B_URL",
        ),
        (
            r#""services": {"a": {"run": "x", "needs": ["b"]}, "b": {"run": "x", "needs": ["a"]}}"#,
            "a → b → a",
        ),
        (r#""qa": {"pages": ["//example.com"]}"#, "not a path"),
        (
            r#""qa": {"login": [{"clik": {}}]}"#,
            r#"Did you mean "click"?"#,
        ),
        (
            r#""qa": {"login": [{"click": {"name": "Go"}}]}"#,
            "one element",
        ),
        (
            r#""qa": {"login": [{"fill": {"label": "A"}}]}"#,
            "what to type",
        ),
        (
            r#""qa": {"login": [{"click": {"role": "button", "name": ""}}]}"#,
            "empty text",
        ),
        (r#""\u001b[2J": 1"#, r#""\u{1b}[2J""#),
    ];
    for (line, expected) in mistakes {
        let error = project(format!("{{\r\n\"timeout\": 9,\r\n{line}\r\n}}")).expect_err(line);
        let message = error.to_string();
        assert!(
            message.starts_with("f:3: ") && message.contains(expected),
            "{line}: {message}"
        );
    }
}

#[test]
fn a_project_in_a_sub_folder_may_climb_to_the_root() {
    let climb = |path| {
        Project::parse_in(
            json!({ "caches": [path] }).to_string().as_bytes(),
            "f",
            "apps/shop",
        )
    };
    assert!(climb("../../.turbo").is_ok());
    assert!(climb("../../../.turbo").is_err());
}

#[test]
fn refuses_what_is_past_its_limits() {
    let problem = |text: Vec<u8>| project(text).unwrap_err().to_string();
    assert!(problem(vec![b' '; 2 << 20]).contains("1 MB"));
    assert!(problem(vec![b'['; 100_000]).contains("nesting"));
    assert!(problem([[b'['; 40], [b']'; 40]].concat()).contains("32 levels"));
    assert!(problem(b"{\n\"verify\": \"caf\xe9\"}".to_vec()).starts_with("f:2: this is not UTF-8"));
}

#[test]
fn reads_machine_settings() {
    let machine = |text: &str| Machine::parse(text.as_bytes(), "f");
    let read = machine(r#"{"slots": 3, "approval": "ask", "reviewer": {"run": "./r"}}"#).unwrap();
    assert_eq!(
        (read.slots, read.spares, read.approval),
        (Some(3), 1, Approval::Ask)
    );
    assert_eq!(json!(read.reviewer), json!({ "run": "./r" }));
    assert_eq!(
        machine(r#"{"reviewer": "codex"}"#).unwrap().reviewer,
        Some(Reviewer::Codex)
    );
    assert_eq!(
        machine("{\n\"reviewer\": \"claud\"}")
            .unwrap_err()
            .to_string(),
        r#"f:2: unknown value "claud". Did you mean "claude"?"#
    );
    assert!(machine(r#"{"slots": 0}"#).is_err());
}

#[test]
fn the_schema_has_defaults_and_no_room_for_typos() {
    let schema = Scope::Project.schema();
    assert_eq!(schema["properties"]["timeout"]["default"], 1800);
    assert_eq!(
        schema["$defs"]["Service"]["properties"]["mode"]["default"],
        "isolated"
    );
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(
        Scope::Machine.schema()["properties"]["spares"]["default"],
        1
    );
}
