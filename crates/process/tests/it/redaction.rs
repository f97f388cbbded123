use ibni_process::{Env, Redactor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Built from parts, so that no scanner takes this file for a leak.
fn token(prefix: &str, length: usize) -> String {
    format!("{prefix}{}", &"A1b2C3d4".repeat(10)[..length])
}

fn key_edge(edge: &str) -> String {
    format!("-----{edge} RSA PRIVATE KEY-----")
}

#[test]
fn masks_secret_looking_variables_and_leaves_the_rest() {
    let secret = [
        ("GH_TOKEN", "plain-looking-value"),
        ("db_pass", "hunter2hunter2"),
        ("AWS_SECRET_ACCESS_KEY", "/K7MDENG/bPxRfiCYzEXAMPLE"),
        ("PIN_SECRET", "12345678"),
    ];
    let harmless = [
        ("USE_TOKEN", "true"),
        ("TZ", "UTC"),
        ("PWD", "/home/dev/Shop"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-XXQQZZ/agent.1"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/dev/key.json"),
        ("GIT_AUTHOR_NAME", "Some Author"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("GOPRIVATE", "example.com/team"),
    ];
    let redactor = Redactor::new(&Env::from_iter(secret.into_iter().chain(harmless)));
    for (name, value) in secret {
        assert_eq!(
            redactor.redact(&format!("<{value}>")),
            "<[redacted]>",
            "{name}"
        );
    }
    for (_, value) in harmless {
        assert_eq!(redactor.redact(value), value);
    }
}

#[test]
fn reads_env_files_as_people_save_them() {
    let file = "\u{feff}FIRST=f1rst-v4lue-here\r\nBROKEN='never closed q8Zr\r\nthis is no assignment\r\n\
        export QUOTED=\"tw0 w0rds h3re\" # note\r\nTRAILING=tr4iling-v4lue # note\r\nDOLLAR=pa$$w0rd$HOME\r\n\
        MULTI=\"l1ne-one-xx\r\nl1ne-two-xx\"\r\nESCAPED=\"3scaped-one\\n3scaped-two\"\r\n\
        HOOK=https://chat.example.com/hook/T0K3N9f8e7d6c\r\nDB=postgres://app:p%40ssw0rd-9@localhost/shop\r\n\
        # OLD_KEY=r3tired-k3y\nTICKS=`t1cks-one-xx\nt1cks-two-xx`\nSHOP=/Users/Al/MyShop\n\
        TZ=Europe/Berlin\nNODE_ENV=development\nPORT=3000\nDATA=./data/uploads\nAPI=http://localhost:4000/api/v1\nREGION=us-east-1\nHOST=127.0.0.1\n";
    let redactor = Redactor::default().dotenv(file);
    for secret in [
        "f1rst-v4lue-here",
        "never closed q8Zr",
        "tw0 w0rds h3re",
        "tr4iling-v4lue",
        "pa$$w0rd$HOME",
        "l1ne-one-xx\nl1ne-two-xx",
        "l1ne-two-xx",
        "3scaped-two",
        "https://chat.example.com/hook/T0K3N9f8e7d6c",
        "p@ssw0rd-9",
        "r3tired-k3y",
        "t1cks-two-xx",
    ] {
        assert_eq!(redactor.redact(secret), "[redacted]");
    }
    let harmless = "/Users/Al/MyShop Europe/Berlin development 3000 ./data/uploads http://localhost:4000/api/v1 us-east-1 127.0.0.1";
    assert_eq!(redactor.redact(harmless), harmless);
}

#[test]
fn masks_a_value_however_it_is_spelled() {
    let redactor = Redactor::default().secret("a\"quoted/secret");
    assert_eq!(
        redactor.redact(r#"a\"quoted/secret a%22quoted%2Fsecret"#),
        "[redacted] [redacted]"
    );
    assert_eq!(redactor.redact("a\"quo\x1b[31mted/secret"), "[redacted]");
}

#[test]
fn masks_known_shapes_without_being_told() {
    let redact = |text: &str| Redactor::default().redact(text);
    for token in [
        token("ghp_", 36),
        token("github_pat_", 60),
        token("glpat-", 20),
        token("sk-ant-", 40),
        token("sk_live_", 24),
        token("npm_", 36),
    ] {
        assert_eq!(redact(&format!("use {token}.")), "use [redacted].");
    }
    assert_eq!(
        redact("https://me:p@ss@host/a@b redis://:pw@h"),
        "https://me:[redacted]@host/a@b redis://:[redacted]@h"
    );
    assert_eq!(
        redact("Authorization: Bearer abcdefgh.123"),
        "Authorization: Bearer [redacted]"
    );
    let harmless = "http://localhost:3000/@vite/client http://[::1]:80 ssh://git@host:22/x task-0123456789abcdef0123456789abcdef";
    assert_eq!(redact(harmless), harmless);
}

#[test]
fn masks_private_keys_whole_or_cut_short() {
    let (begin, end, line) = (key_edge("BEGIN"), key_edge("END"), token("", 64));
    let redact = |text: String| Redactor::default().redact(&text);
    assert_eq!(
        redact(format!("a\n{begin}\n{line}\nxy==\n{end}\nb")),
        "a\n[redacted]\nb"
    );
    assert_eq!(
        redact(format!("{begin}\n{line}\n1 test failed")),
        format!("{begin}\n[redacted]\n1 test failed")
    );
}

#[test]
fn rewrites_never_uncover_a_secret() {
    let redactor = Redactor::default()
        .rewrite("/scratch", "/s")
        .rewrite("/scratch/one", "/work")
        .secret("one/t0ps3cret")
        .secret("s3cret-tail");
    assert_eq!(redactor.redact("at /scratch/one/a.js"), "at /work/a.js");
    assert_eq!(
        redactor.redact("/scratch/one/t0ps3cret-tail!"),
        "/s/[redacted]!"
    );
}

#[test]
fn an_endless_line_or_token_is_not_held() {
    for start in ["", "ghp_"] {
        let mut stream = Redactor::default().stream();
        let mut shown = stream.push(start.as_bytes());
        for _ in 0..40 {
            shown.extend(stream.push(&[b'x'; 10_000]));
        }
        assert!(stream.finish().len() < 100_000);
        assert!(shown.starts_with(if start.is_empty() { b"xxxx" } else { b"[red" }));
    }
}

fn fragment() -> impl Strategy<Value = String> {
    let key = format!(
        "{}\n{}\nxy==\n{}",
        key_edge("BEGIN"),
        token("", 64),
        key_edge("END")
    );
    let fixed = [
        "t0ps3cret",
        "t0ps3",
        "ab\ncd\nef",
        "ab\n",
        "\n",
        "\r\n",
        "/scratch",
        " x://u:hunter@h ",
        "é",
    ]
    .map(String::from);
    prop_oneof![
        8 => prop::sample::select(fixed.to_vec()),
        2 => prop::sample::select(vec![token(" ghp_", 36) + " ", key, key_edge("BEGIN")]),
        2 => (0..40_000usize).prop_map(|length| ".".repeat(length)),
        1 => (0..3_000usize).prop_map(|count| "t0ps3cret ".repeat(count)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..Default::default() })]

    #[test]
    fn pieces_are_redacted_as_the_whole_is(
        fragments in prop::collection::vec(fragment(), 0..24),
        sizes in prop::collection::vec(prop_oneof![1..8usize, 1..20_000usize], 1..6),
        one_line: bool,
    ) {
        let redactor = Redactor::default().secret("t0ps3cret").secret("ab\ncd\nef").rewrite("/scratch", "/work");
        let text = if one_line { fragments.concat().replace(['\r', '\n'], " ") } else { fragments.concat() };
        let (mut stream, mut shown, mut rest) = (redactor.stream(), Vec::new(), text.as_bytes());
        for &size in sizes.iter().cycle() {
            let (piece, after) = rest.split_at(size.min(rest.len()));
            shown.extend(stream.push(piece));
            rest = after;
            if rest.is_empty() {
                break;
            }
        }
        shown.extend(stream.finish());
        let shown = String::from_utf8(shown).unwrap();
        prop_assert!(shown == redactor.redact(&text));
        prop_assert!(["t0ps3cret", "ab\ncd\nef", "hunter", "ghp_", "xy=="].iter().all(|secret| !shown.contains(secret)));
    }
}
