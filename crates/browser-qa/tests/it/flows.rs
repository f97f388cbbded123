use ibni_browser_qa::flow::{Flow, Step};
use ibni_browser_qa::{Browser, QaError};
use ibni_evidence::qa::Viewport;
use serde_json::{Value, json};

use crate::lab::{Lab, blocking};
use crate::site::Site;

const FORM: &str = r#"<form id=form><label>Customer <input id=customer value=old></label>
    <label>Size <select id=size><option>Small<option value=l>Large</select></label><button>Save</button></form>
    <p id=note role=status></p><button onclick="menu.hidden = false; item.focus()">More</button>
    <div id=menu hidden><button id=item onblur="menu.hidden = true" onclick="if (confirm('Sure?')) note.textContent = 'Archived'">Archive</button></div>
    <script>
    note.textContent = localStorage.saved ?? "";
    form.onsubmit = (event) => {
      event.preventDefault();
      note.style.color = customer.value ? "" : '#fbb';
      note.textContent = localStorage.saved = customer.value ? `Saved ${customer.value} ${size.value}` : "A name is needed";
    };
    </script>"#;
const LOGIN: &str = r#"<form onsubmit="event.preventDefault(); const request = new XMLHttpRequest(); request.open('GET', '/logged-in', false); request.send(); document.cookie = 'user=1'; localStorage.key = this.key.value; location = '/account'">
    <label>Password <input name=key type=password></label><button>Log in</button></form>"#;
const ACCOUNT: &str = r#"<p id=shown></p><script>
    if (!document.cookie || !localStorage.key) location.replace("/login");
    else console.error("key is " + (shown.textContent = localStorage.key));
    </script>"#;

fn steps(steps: Value) -> Vec<Step> {
    serde_json::from_value(steps).unwrap()
}

pub(crate) fn assert_flows_run(lab: &Lab, browser: &dyn Browser) {
    let site = Site::serve(&[("/", FORM)]);
    let mut plan = site.plan(&[]);
    let awkward = r#"O'Neil "</script>" ${x}"#;
    let steps = steps(json!([
        {"capture": "initial"},
        {"fill": {"label": "Customer", "value": ""}},
        {"click": {"role": "button", "name": "Save"}},
        {"capture": "error"},
        {"fill": {"label": "Size", "value": "Large"}},
        {"fill": {"role": "textbox", "value": awkward}},
        {"press": "Enter"},
        {"reload": true},
        {"expect": {"text": format!("Saved {awkward} l")}},
        {"click": {"text": "More"}},
        {"capture": "menu"},
        {"click": {"role": "button", "name": "Archive"}},
        {"expect": {"role": "status", "name": "Archived"}},
    ]));
    plan.flows = vec![Flow {
        name: "save".into(),
        steps,
    }];
    let report = lab.check(browser, &plan);

    assert_eq!(
        blocking(&report),
        ["/ color-contrast"],
        "{:#?}",
        report.findings
    );
    assert_eq!(report.findings[0].state.as_deref(), Some("save: error"));
    assert_eq!(
        report.findings[0].viewports,
        [Viewport::Phone, Viewport::Desktop]
    );
    let states: Vec<_> = report
        .screenshots
        .iter()
        .map(|shot| shot.state.as_deref().unwrap())
        .collect();
    assert_eq!(
        states,
        [
            "save: initial",
            "save: error",
            "save: menu",
            "save: at its end"
        ]
        .repeat(2)
    );
    assert_eq!(
        lab.png(&report.animations[0].path)
            .animation_control
            .unwrap()
            .num_frames,
        4
    );
}

pub(crate) fn assert_logs_in(lab: &mut Lab, browser: &dyn Browser) {
    let site = Site::serve(&[("/login", LOGIN), ("/account", ACCOUNT)]);
    let mut plan = site.plan(&["/account"]);
    let report = lab.check(browser, &plan);
    assert_eq!(blocking(&report), ["/account log-in"]);
    assert_eq!(report.screenshots[0].ended_at, "/login");

    plan.login = steps(
        json!([{"go": "/login"}, {"fill": {"label": "Password", "env": "QA_KEY"}}, {"press": "Enter"}]),
    );
    let mut pictures = Vec::new();
    for key in ["hunter-two", "zebra-nine"] {
        lab.env.set("QA_KEY", key);
        let report = lab.check(browser, &plan);
        assert!(
            report
                .screenshots
                .iter()
                .all(|shot| shot.ended_at == "/account"),
            "{report:#?}"
        );
        assert!(!format!("{report:?}").contains(key));
        pictures.push(std::fs::read(lab.picture(&report.screenshots[0].path)).unwrap());
    }
    assert!(pictures[0] == pictures[1], "the picture shows the key");
    assert_eq!(site.hits("/logged-in"), 2);
}

#[test]
fn a_flow_checks_each_state() {
    let lab = Lab::new();
    assert_flows_run(&lab, &lab.chromium());
}

#[test]
fn a_log_in_runs_once_and_keeps_its_secret() {
    let mut lab = Lab::new();
    let browser = lab.chromium();
    assert_logs_in(&mut lab, &browser);
}

#[test]
fn a_log_in_that_stops_is_never_old() {
    let site = Site::serve(&[("/", FORM)]);
    let mut plan = site.plan(&["/"]);
    plan.login = steps(json!([{"click": {"role": "button"}}]));
    let lab = Lab::new();
    let survey = lab.survey(&lab.chromium(), &plan);
    let report = lab.compare(&survey, Some(&survey));
    assert_eq!(blocking(&report), ["/ flow"]);
    assert_eq!(
        report.findings[0].message,
        r#"The flow `login` stopped at step 1, {"click":{"role":"button"}}: 2 elements match."#
    );
}

#[test]
fn a_bad_step_is_refused_before_any_page_opens() {
    let site = Site::serve(&[("/", FORM)]);
    let lab = Lab::new();
    let browser = lab.chromium();
    for (step, problem) in [
        (json!({"press": "Return"}), "there is no key `Return`"),
        (
            json!({"click": {"role": "button", "text": "Save"}}),
            "exactly one of `role`",
        ),
        (
            json!({"fill": {"label": "Customer", "env": "QA_UNSET"}}),
            "QA_UNSET is not set",
        ),
        (json!({"go": "mailto:orders"}), "is not a page"),
        (
            json!({"capture": "first"}),
            "an earlier capture has that name",
        ),
    ] {
        let mut plan = site.plan(&["/"]);
        plan.flows = vec![Flow {
            name: "save".into(),
            steps: steps(json!([{"capture": "first"}, step])),
        }];
        let Err(QaError::Plan(message)) = lab.try_survey(&browser, &plan) else {
            panic!("{problem}")
        };
        assert!(
            message.starts_with("step 2 of the flow `save`") && message.contains(problem),
            "{message}"
        );
    }
    assert_eq!(site.hits("/"), 0);
}
