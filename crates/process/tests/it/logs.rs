use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use ibni_process::{Cancel, Log, LogLimits, Redactor, plain, read_log, tail};

use crate::support::{Bench, eventually};

#[test]
fn can_be_followed_live_and_is_private() {
    let bench = Bench::new();
    let scope = bench.scope();
    let _child = scope
        .spawn(&bench.shell("echo first; sleep 300"), &bench.log)
        .unwrap();
    eventually("the first line", || bench.output() == "first\n");
    assert_eq!(
        bench.log.path().metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn writers_keep_their_lines_apart_and_colour_hides_no_secret() {
    let bench = Bench::new();
    let log = Log::create(
        bench.dir.join("deep/log"),
        Redactor::default().secret("t0ps3cret"),
    )
    .unwrap();
    let (mut one, mut other) = (log.writer(), log.writer());
    one.write_all(b"key t0p\x1b[").unwrap();
    other.write_all("meanwhile \x1b[32m✓\n".as_bytes()).unwrap();
    one.write_all(b"1ms3cret\nunfinished").unwrap();
    drop(one);
    log.note("note t0ps3cret");
    assert_eq!(
        read_log(log.path()).unwrap(),
        "meanwhile ✓\nkey [redacted]\nunfinished\nnote [redacted]\n"
    );
}

#[test]
fn keeps_head_and_tail_and_counts_what_lies_between() {
    for lines in [10, 250, 350, 1_000, 200_000] {
        let bench = Bench::new();
        let log = Log::with_limits(
            bench.dir.join("log"),
            Redactor::default(),
            LogLimits {
                head: 1_000,
                tail: 1_000,
            },
        )
        .unwrap();
        let text: String = (0..lines).map(|number| format!("{number:09}\n")).collect();
        let mut writer = log.writer();
        text.as_bytes()
            .chunks(777)
            .for_each(|piece| writer.write_all(piece).unwrap());
        drop(writer);
        log.finish().unwrap();
        let expected = match text.len().saturating_sub(2_000) {
            0 => text.clone(),
            cut => format!(
                "{}[ibni: {cut} bytes of output cut here]\n{}",
                &text[..1_000],
                &text[text.len() - 1_000..]
            ),
        };
        assert_eq!(read_log(log.path()).unwrap(), expected, "{lines} lines");
    }
}

#[test]
fn a_cut_leaves_no_piece_of_a_secret() {
    let bench = Bench::new();
    let limits = LogLimits {
        head: 1_003,
        tail: 1_003,
    };
    let log = Log::with_limits(
        bench.dir.join("log"),
        Redactor::default().secret("QQQQQQQQZ"),
        limits,
    )
    .unwrap();
    let mut writer = log.writer();
    "QQQQQQQQZ "
        .repeat(100_000)
        .as_bytes()
        .chunks(4_099)
        .for_each(|piece| writer.write_all(piece).unwrap());
    drop(writer);
    let kept = read_log(log.path()).unwrap();
    assert!(kept.contains("cut here") && !kept.contains(['Q', 'Z']));
}

#[cfg(target_os = "linux")]
#[test]
fn two_gigabytes_cost_little_memory_and_a_bounded_file() {
    crate::support::in_own_process(|bench| {
        let script = "echo first; yes 'a line of ordinary output' | head -c 1000000000; head -c 1000000000 /dev/zero; echo; echo last";
        assert!(bench.run(&bench.scope(), script).exit.success());
        bench.log.finish().unwrap();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak_kb: u64 = status
            .split_once("VmHWM:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert!(peak_kb < 50_000, "{peak_kb} kB");
        let kept = bench.output();
        assert!(
            kept.len() < 4_200_000 && kept.starts_with("first\n") && kept.ends_with("\nlast\n")
        );
        assert!(kept.contains("[ibni: 199"));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_stops_the_command_with_an_error() {
    let bench = Bench::new();
    let log = Log::create("/dev/full", Redactor::default()).unwrap();
    let error = bench
        .scope()
        .run(&bench.shell("yes"), &log, &Cancel::new())
        .unwrap_err();
    assert!(error.to_string().contains("No space left"), "{error}");
    assert!(log.finish().is_err());
}

#[test]
fn a_tail_starts_at_a_line_or_at_least_a_letter() {
    let bench = Bench::new();
    let path = bench.dir.join("text");
    std::fs::write(&path, "one\ntwo\nééé\n").unwrap();
    let tails = [100, 13, 11, 4, 0].map(|limit| tail(&path, limit).unwrap());
    assert_eq!(
        tails,
        ["one\ntwo\nééé\n", "two\nééé\n", "two\nééé\n", "é\n", ""]
    );
}

#[test]
fn plain_text_cannot_drive_a_terminal() {
    let hostile =
        "\x1b[31mred\x1b[0m\t\x1b]0;title\x07é\r\n\x07\u{9b}\u{202e}a\rb\x1b]never ended\nnext";
    assert_eq!(plain(hostile), "red\té\na\nb\nnext");
}

#[test]
fn a_rewriting_view_writes_to_the_same_file() {
    let bench = Bench::new();
    bench.log.rewriting("/scratch", "/work").note("in /scratch");
    bench.log.note("in /scratch");
    assert_eq!(bench.output(), "in /work\nin /scratch\n");
}
