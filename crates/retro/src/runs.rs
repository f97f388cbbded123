//! Measures with one sample for each run, whether or not it was in a task.

use ibni_evidence::Kind;

use crate::RunRecord;
use crate::Unit::{Seconds, Share};
use crate::measure::{Sheet, seconds};

#[rustfmt::skip]
pub(crate) fn measure(runs: &[RunRecord], sheet: &mut Sheet) {
    sheet.add("Per run", runs, |record| record.run.requested_at, &[
        ("queueing", "Wait before it starts", Seconds, wait),
        ("verify_time", "Length of a verify", Seconds, verify_time),
        ("verify_reused", "Verify reused", Share, |RunRecord { run, .. }| (run.kind == Kind::Verify).then(|| run.reused.is_some().into())),
        ("time_saved", "Time saved by a reuse", Seconds, |record| Some(record.run.reused.as_ref()?.saved_ms as f64 / 1000.0)),
    ]);
}

fn wait(RunRecord { run, .. }: &RunRecord) -> Option<f64> {
    let started = run.started_at.filter(|_| run.reused.is_none())?;
    Some(seconds(run.requested_at, started))
}

fn verify_time(RunRecord { run, .. }: &RunRecord) -> Option<f64> {
    let ran = run.kind == Kind::Verify && run.reused.is_none() && !run.outcome?.was_stopped();
    Some(run.duration().filter(|_| ran)?.as_secs_f64())
}
