//! Carrying work out away from whoever asked for it: in a worker process, or failing that a thread.

use std::path::PathBuf;

use ibni_evidence::{Run, RunId, State};
use ibni_process::{
    Cancel, Command, Containment, Env, become_subreaper, is_nested, spawn_detached,
};
use ibni_runs::{Admission, Host, Job, Sharing};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::approval::Request;
use crate::situation::Situation;
use crate::stage::Inputs;
use crate::{Checkout, Home, Ibni, Result};

/// The program that carries runs out, and the arguments that make it call [`main`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Worker {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
}

impl Worker {
    pub(crate) fn new(program: impl Into<PathBuf>, args: &[&str]) -> Self {
        Self {
            program: program.into(),
            args: args.iter().map(|arg| arg.to_string()).collect(),
        }
    }
}

/// Declares the kinds of job. Each has an `inputs` field.
macro_rules! jobs {
    ($($kind:ident($job:ty),)+) => {
        /// What a run does, with every input that was fixed when it was requested.
        #[derive(Debug, Serialize, Deserialize)]
        pub(crate) enum Work {
            $($kind(Box<$job>),)+
        }

        impl Work {
            pub(crate) fn parts(&self) -> (&dyn Job, &Inputs) {
                match self {
                    $(Self::$kind(job) => (&**job, &job.inputs),)+
                }
            }
        }

        $(impl From<$job> for Work {
            fn from(job: $job) -> Self {
                Self::$kind(Box::new(job))
            }
        })+
    };
}

jobs! {
    Verify(crate::verify::VerifyJob),
    Suite(crate::suites::SuiteJob),
    Prove(crate::prove::ProveJob),
    Qa(crate::qa::QaJob),
    Review(crate::review::ReviewJob),
}

/// Anything that a worker can be asked to do.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Errand {
    Run(RunId, Work),
    Serve(Box<crate::suites::Serving>),
    Upkeep(Box<crate::tasks::Upkeep>),
}

/// What a worker reads from its standard input. It can hold env files, so it is never stored.
#[derive(Serialize, Deserialize)]
struct Order {
    home: Home,
    slots: usize,
    errand: Errand,
}

impl Order {
    fn carry_out(self, env: Env, containment: Containment, cancel: Cancel) -> Result<()> {
        let ibni = Ibni::open(self.home, env.clone())?;
        let host = Host {
            env,
            slots: self.slots,
            containment,
            cancel,
        };
        match self.errand {
            Errand::Run(id, work) => {
                let (job, inputs) = work.parts();
                ibni.runs.execute(&id, job, &host)?;
                inputs.clean_up();
                Ok(())
            }
            Errand::Serve(serving) => serving.carry_out(&ibni, &host),
            Errand::Upkeep(upkeep) => upkeep.carry_out(&ibni, &host),
        }
    }
}

/// The whole of a worker process. Unlike the rest of ibni's libraries, this reads the process's
/// input and environment, handles its signals and makes it adopt orphans.
pub fn main() -> Result<()> {
    let cancel = Cancel::new();
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, cancel.flag())?;
    }
    let order: Order = serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?;
    order.carry_out(std::env::vars_os().collect(), become_subreaper(), cancel)
}

impl Checkout<'_> {
    /// Starts `run`, unless one that is already there answers the request.
    pub(crate) fn launch(
        &self,
        situation: &Situation,
        run: Run,
        sharing: Sharing,
        work: impl Into<Work>,
    ) -> Result<Run> {
        let run = self
            .ibni
            .launch_in(self.batch.borrow().as_deref(), run, sharing, work.into())?;
        if run.reused.is_none() {
            self.repo
                .keep(&run.subject.tree, Some(&situation.position.base_tree))?;
        }
        Ok(run)
    }
}

impl Ibni {
    /// The same, for a run that is about no repository.
    pub(crate) fn launch(&self, run: Run, sharing: Sharing, work: Work) -> Result<Run> {
        self.launch_in(None, run, sharing, work)
    }

    fn launch_in(
        &self,
        batch: Option<&str>,
        mut run: Run,
        sharing: Sharing,
        work: Work,
    ) -> Result<Run> {
        let mut request = None;
        if self.needs_approval(run.kind)? {
            run.state = State::AwaitingApproval;
            request = Some(Request::of(&work, batch, self)?);
        }
        let order = self.order(Errand::Run(run.id.clone(), work))?;
        // A nested run that joined another could be waiting for the slot that its parent holds.
        let sharing = if is_nested(&self.env) {
            Sharing::Alone
        } else {
            sharing
        };
        let claim = match self.runs.request(run, sharing)? {
            Admission::Existing(run) => return Ok(run),
            Admission::New(claim) => claim,
        };
        if let Some(request) = &request {
            self.record_request(claim.run(), request)?;
        }
        if let Some(worker) = self.worker_command() {
            return Ok(claim.hand_to(&worker, &serde_json::to_vec(&order)?)?);
        }
        let (run, env) = (claim.run().clone(), self.env.clone());
        std::thread::spawn(move || {
            // If this fails, letting go of the claim is what marks the run as interrupted.
            let _ = order.carry_out(env, Containment::ProcessGroup, Cancel::new());
            drop(claim);
        });
        Ok(run)
    }

    /// Starts an errand that is no run in a worker whose output goes to `output`, and returns its
    /// process id; none if no worker program was named.
    pub(crate) fn in_background(
        &self,
        errand: Errand,
        output: std::fs::File,
    ) -> Result<Option<u32>> {
        let Some(worker) = self.worker_command() else {
            return Ok(None);
        };
        let worker = if matches!(errand, Errand::Upkeep(_)) {
            worker.low_priority()
        } else {
            worker
        };
        Ok(Some(spawn_detached(
            &worker,
            serde_json::to_vec(&self.order(errand)?)?,
            output,
        )?))
    }

    fn order(&self, errand: Errand) -> Result<Order> {
        Ok(Order {
            home: self.home.clone(),
            slots: self.slot_count()?,
            errand,
        })
    }

    fn worker_command(&self) -> Option<Command> {
        let worker = self.worker.as_ref()?;
        Some(Command::new(&worker.program, &self.home.state, &self.env).args(&worker.args))
    }
}
