//! A person's acts. Their forms are sent only to a paired browser, and only it can post them.

use ibni_evidence::{Acceptance, Step, TreeId};
use ibni_pipeline::{Error, Fault, Ibni, Result};
use maud::{Markup, html};

use crate::pairing::Visitor;
use crate::routes::Asked;
use crate::view::View;

/// The forms for a waiting run (`run`), or for a task's tree (`work`, `tree` and `unmet`).
pub(crate) fn forms(view: &View<'_>, asked: &Asked) -> Result<Markup> {
    if !Visitor::with(view.ibni, asked.pairing.as_deref())?.is_paired {
        return Ok(
            html! { p.quiet { "This browser can only read. To act here, run " code { "ibni open" } " at a terminal once." } },
        );
    }
    let hidden = |names: &[&str]| html! { @for name in names { input type="hidden" name=(name) value=(asked.field(name)); } };
    let action = view.link("act", &[]);
    if !asked.field("run").is_empty() {
        return Ok(html! {
            form.act action=[&action] method="post" {
                (hidden(&["run"]))
                label { "Reason, if you reject it" input name="comment" autocomplete="off"; }
                div.buttons { button.primary name="act" value="approve" { "Approve" } button name="act" value="reject" { "Reject" } }
                p.bad-text role="alert" {}
            }
        });
    }
    let waivable: Vec<Step> = asked
        .field("unmet")
        .split(',')
        .filter_map(|step| step.parse().ok())
        .filter(|step| *step != Step::Verify)
        .collect();
    Ok(html! {
        form.act action=[&action] method="post" {
            (hidden(&["work", "tree"]))
            label { "Comment or reason" textarea name="comment" rows="2" {} }
            div.buttons {
                button.primary name="act" value="accept" { "Accept" }
                button name="act" value="request-changes" { "Request changes" }
                @for step in waivable { button name="act" value=(step) { "Waive " (step) } }
            }
            p.bad-text role="alert" {}
        }
    })
}

pub(crate) fn perform(ibni: &Ibni, asked: &Asked) -> Result<()> {
    let visitor = Visitor::with(ibni, asked.pairing.as_deref())?;
    if !visitor.is_paired {
        return Err(Error::new(
            Fault::NeedsPerson,
            "not_paired",
            "this browser is not paired; run `ibni open` at a terminal",
        ));
    }
    let comment = asked.field("comment").trim();
    let reason = || {
        Some(comment)
            .filter(|comment| !comment.is_empty())
            .ok_or_else(|| Error::input("no_comment", "Please give a reason."))
    };
    let checkout = || {
        let gone = || Error::input("unknown_task", "this task has been removed");
        ibni.checkout(&ibni.work(asked.field("work"))?.dir.ok_or_else(gone)?, None)
    };
    let seen = TreeId::from(asked.field("tree"));
    match asked.field("act") {
        "approve" => ibni.approve(&asked.field("run").into(), &visitor).map(drop),
        "reject" => ibni
            .reject(&asked.field("run").into(), reason()?, &visitor)
            .map(drop),
        "accept" => checkout()?
            .judge(Acceptance::Accepted, comment, Some(&seen), &visitor)
            .map(drop),
        "request-changes" => checkout()?
            .judge(
                Acceptance::ChangesRequested,
                reason()?,
                Some(&seen),
                &visitor,
            )
            .map(drop),
        step => {
            let step = step
                .parse()
                .map_err(|error| Error::input("unknown_act", error))?;
            checkout()?
                .waive(step, reason()?, Some(&seen), &visitor)
                .map(drop)
        }
    }
}
