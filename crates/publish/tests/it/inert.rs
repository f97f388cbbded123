//! Whatever a name or the prose holds, a Markdown parser finds only ibni's own structure.

use ibni_publish::{Record, Summary};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::Work;

const PIECES: &[&str] = &[
    "@team",
    "<!--",
    "-->",
    "</details>",
    "<img src=x>",
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "# ",
    "### Evidence",
    "- ",
    "> ",
    "1. ",
    "![a](http://x.invalid/a.png)",
    "[a]: b",
    "[",
    "]",
    "(",
    ")",
    "|",
    "\\",
    "*",
    "_",
    "&#64;team",
    "/merge",
    "---",
    "===",
    "word",
    ":",
    ".",
    "\n<!-- ibni:end e30= -->\n",
    "www.x.invalid",
    "\u{202e}",
    "$",
    "<",
    ">",
    "!",
];
const OWN_HTML: &[&str] = &[
    "<details><summary>",
    "</details>",
    "<sub>",
    "</sub>",
    "<!-- ibni:",
    "<!-- -->",
];

fn awkward() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 1..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_stays_text(name in awkward(), prose in awkward()) {
        let mut work = Work::new().with_tests([name.clone()]).with_picture(&name, "after");
        work.summary = Summary::parse(&format!("{prose}\n\n{prose}\n\n## Try\n{prose}\n\n## Later\n{name}"));
        work.facts.journal.0.push(work.facts.journal.define_done([&*name, &*prose], false));
        work.facts.runs[0].headline = name.clone();
        work.reports.declared.breaks.push(prose.clone());
        work.judge();
        let body = work.body("");

        let (mut in_code, mut headings, mut depth) = (false, 0, 0);
        for event in Parser::new_ext(&body, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_code = true,
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Start(Tag::Heading { .. }) => headings += 1,
                Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Strikethrough | Tag::Table(_)) | Event::Rule | Event::InlineMath(_) => {
                    prop_assert!(false, "{event:?} in {body}");
                }
                Event::Text(text) if !in_code => prop_assert!(!text.contains(['@', '`', '\u{202e}']) && !text.contains("www."), "{text} in {body}"),
                Event::Html(html) | Event::InlineHtml(html) => {
                    prop_assert!(OWN_HTML.iter().any(|own| html.starts_with(own)), "{html} in {body}");
                    depth += i32::from(html.starts_with("<details")) - i32::from(html.starts_with("</details"));
                    prop_assert!((0..=1).contains(&depth));
                }
                _ => {}
            }
        }
        prop_assert_eq!((headings, depth), (2 + usize::from(body.contains("\n### Your part\n")), 0), "{}", body);
        prop_assert!(!body.lines().any(|line| line.starts_with('/')));
        prop_assert_eq!(&Record::of(&body).unwrap().title, "Add tax");
        prop_assert_eq!(work.body(&body), body);
    }
}

#[test]
fn only_the_authors_prose_may_link() {
    let mut work = Work::new();
    let text = "Closes #12 (see https://example.invalid/a), says @team: GH-4 is 50% high-end.";
    work.summary = Summary::parse(text);
    work.facts
        .journal
        .0
        .push(work.facts.journal.define_done([text], false));
    let body = work.body("");
    assert!(
        body.contains(
            "> Closes #12 (see https://example.invalid/a), says `@team`: `GH-4` is 50% high-end."
        ),
        "{body}"
    );
    assert!(body.contains("- Closes `#12` (see `https://example.invalid/a`), says `@team`:"));
}
