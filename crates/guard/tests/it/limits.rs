use crate::shop::Shop;

#[test]
fn a_push_is_found_behind_any_size_or_depth() {
    let shop = Shop::new();
    let nested =
        |open: &str, close: &str| format!("{}true{}", open.repeat(20_000), close.repeat(20_000));
    let padding = [
        nested("echo $(", ")"),
        nested("( ", " )"),
        nested("{ ", "; }"),
        nested("echo \"${a:-", "}\""),
        nested("if a; then ", "; fi"),
        nested("eval ", ""),
        nested("env ", ""),
        nested("a && ", ""),
        nested("cd a; ", ""),
        nested("'\"`(", ""),
        format!("a=aa; {}", "a=$a$a; ".repeat(100)),
        "f() { f; f; }; f".to_owned(),
        format!(
            "{}:{}",
            "for a in 1 2 3 4 5 6 7 8; do ".repeat(12),
            "; done".repeat(12)
        ),
    ];
    for text in padding {
        assert_eq!(shop.judge(&shop.side, &text), None, "{}", &text[..16]);
        let pushing = format!("{text}\ngit push -f");
        assert!(
            shop.judge(&shop.side, &pushing).is_some(),
            "{}",
            &text[..16]
        );
    }
}

#[test]
fn a_megabyte_of_prose_is_still_prose() {
    let shop = Shop::new();
    let prose = "Don't (ever) `git push --force`.\n".repeat(32_000);
    assert_eq!(
        shop.judge(&shop.side, &format!("cat > notes <<'EOF'\n{prose}EOF")),
        None
    );
}

#[test]
fn no_jumble_of_shell_makes_it_panic() {
    let shop = Shop::new();
    let pieces: Vec<&str> = include_str!("commands.txt")
        .split_inclusive([' ', '\'', '"', '$', '\\', '(', '{'])
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let mut command = String::new();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..pieces.len() - 6);
            command.extend(pieces[start..start + random.usize(1..6)].iter().copied());
            command.push_str(["", "é", "\0", "\n"][random.usize(..4)]);
        }
        if let Some(refusal) = shop.judge(&shop.task.worktree, &command.replace('⏎', "\n")) {
            assert!(!refusal.fix.is_empty());
        }
    }
}
