//! Measures with one sample for each conversation. Sleeps and claims are found by their wording.

use std::collections::HashSet;
use std::sync::LazyLock;

use ibni_evidence::Kind;
use ibni_hosts::transcripts::{Act, Conversation};
use jiff::Timestamp;
use regex::Regex;

use crate::Records;
use crate::Unit::{Count, Tokens};
use crate::measure::Sheet;

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)+) => {$(
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));
    )+};
}

patterns! {
    SLEEP = r"(?m-u)(^|[;&|({]|\bdo\b|\bthen\b)\s*sleep\s+[\d.$]";
    CLAIM = r"(?i-u)\b(tests?|checks?|suite|verify|build|lint)\s+((all|now|still|are|is|have|has)\s+)*(pass|passes|passed|passing|green)\b";
    HEDGE = r"(?i-u)\b(if|whether|once|when|until|should|sure|ensure|confirm|not|no|let me|will|make|to)\b|n't";
    CHECK = r"(?-u)\b(ibni (check|prove)|tests?|verify|lint|build|pytest|vitest|jest|rspec|tsc|clippy|nextest|make|tox|(cargo|npm run|pnpm|yarn) check)\b";
    LOOKING = r"(?-u)^\s*(git|cat|ls|grep|rg|sed|head|tail|find|echo|mkdir|wc)\b";
}

struct Measured<'a> {
    conversation: &'a Conversation,
    began: Timestamp,
    unbacked_claims: usize,
}

#[rustfmt::skip]
pub(crate) fn measure(records: &Records, sheet: &mut Sheet) {
    let passes = passes(records);
    let measured: Vec<_> = records.conversations.iter().filter_map(|conversation| {
        let began = conversation.acts.first()?.0;
        Some(Measured { conversation, began, unbacked_claims: unbacked_claims(conversation, began, &passes) })
    }).collect();
    sheet.add("Per conversation", &measured, |it| it.began, &[
        ("input_tokens", "Tokens read", Tokens, |it| Some(it.conversation.input_tokens as f64)),
        ("output_tokens", "Tokens written", Tokens, |it| Some(it.conversation.output_tokens as f64)),
        ("tool_calls", "Tool calls", Count, |it| Some(it.conversation.tool_calls as f64)),
        ("repeated_failures", "Commands that failed again", Count, |it| Some(repeated_failures(it.conversation) as f64)),
        ("sleeps", "Commands that sleep", Count, |it| Some(sleeps(it.conversation) as f64)),
        ("unbacked_claims", "Claims of a pass with no run", Count, |it| Some(it.unbacked_claims as f64)),
    ]);
}

/// When ibni saw a change's tests pass, oldest first.
fn passes(records: &Records) -> Vec<Timestamp> {
    let runs = records
        .runs
        .iter()
        .filter(|record| !record.on_base)
        .map(|record| &record.run);
    let passed = runs.filter(|run| run.passed() && !matches!(run.kind, Kind::Qa | Kind::Review));
    let mut times: Vec<_> = passed.filter_map(|run| run.finished_at).collect();
    times.sort();
    times
}

fn commands(conversation: &Conversation) -> impl Iterator<Item = (&str, bool)> {
    conversation.acts.iter().filter_map(|(_, act)| match act {
        Act::Ran { command, failed } => Some((command.trim(), *failed)),
        _ => None,
    })
}

fn sleeps(conversation: &Conversation) -> usize {
    commands(conversation)
        .filter(|(command, _)| SLEEP.is_match(command))
        .count()
}

fn repeated_failures(conversation: &Conversation) -> usize {
    let mut failing = HashSet::new();
    let fails_again = |&(command, failed): &(_, bool)| {
        let was_failing = if failed {
            !failing.insert(command)
        } else {
            failing.remove(command)
        };
        failed && was_failing
    };
    commands(conversation).filter(fails_again).count()
}

/// A claim is backed by a check that passed, in the shell or in ibni, since the last edit or failed check.
fn unbacked_claims(conversation: &Conversation, began: Timestamp, passes: &[Timestamp]) -> usize {
    let (mut since, mut is_backed, mut count) = (began, false, 0);
    for (at, act) in &conversation.acts {
        match act {
            Act::Edited => (since, is_backed) = (*at, false),
            Act::Ran { command, failed } if is_check(command) => {
                (since, is_backed) = (*at, !failed)
            }
            Act::Said(text) if !is_backed && claims_a_pass(text) => {
                let next_pass = passes.get(passes.partition_point(|pass| *pass < since));
                count += usize::from(next_pass.is_none_or(|pass| pass > at));
            }
            _ => {}
        }
    }
    count
}

fn is_check(command: &str) -> bool {
    command
        .split(['&', ';', '|', '\n'])
        .any(|part| CHECK.is_match(part) && !LOOKING.is_match(part))
}

fn claims_a_pass(text: &str) -> bool {
    let mut clauses = text.split_inclusive(['.', '!', '?', ';', '\n']);
    clauses.any(|clause| {
        CLAIM.find(clause).is_some_and(|claim| {
            !HEDGE.is_match(&clause[..claim.start()]) && !clause.ends_with('?')
        })
    })
}
