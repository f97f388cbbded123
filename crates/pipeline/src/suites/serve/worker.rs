//! What the worker does for `serve`.

use std::time::Duration;

use ibni_process::Cancel;
use ibni_runs::Host;
use serde::{Deserialize, Serialize};

use super::Server;
use super::folder::{News, ServeFolder};
use crate::stage::{Inputs, with_ports};
use crate::suites::needs::{Needs, Place};
use crate::{Checkout, Ibni, Result};

const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Serving {
    pub(super) inputs: Inputs,
    pub(super) app: String,
    pub(super) needs: Needs,
}

impl Serving {
    /// Serves until it is told to stop, a service dies or the checkout is gone.
    pub(crate) fn carry_out(self, ibni: &Ibni, host: &Host) -> Result<()> {
        let checkout = ibni.checkout_of(&self.inputs.subject)?;
        let (folder, dir) = (checkout.serve_folder()?, checkout.dir());
        let ending = std::thread::scope(|threads| {
            threads.spawn(|| {
                wait_until(|| {
                    host.cancel.is_cancelled() || folder.is_asked_to_stop() || !dir.exists()
                });
                host.cancel.cancel();
            });
            let ending = self.serve(&checkout, &folder, &host.cancel);
            host.cancel.cancel();
            ending
        });
        Ok(folder.tell(News::Ended(
            ending.unwrap_or_else(|error| vec![error.message]),
        ))?)
    }

    /// Returns why it ended.
    fn serve(
        &self,
        checkout: &Checkout<'_>,
        folder: &ServeFolder,
        cancel: &Cancel,
    ) -> Result<Vec<String>> {
        let task = checkout.task.as_ref();
        let _in_use = task.map(|task| task.hold()).transpose()?;
        let lease = task
            .is_none()
            .then(|| checkout.ibni.ports()?.lease().map_err(crate::Error::from))
            .transpose()?;
        let ports = task
            .map(|task| task.ports.clone())
            .or(lease.as_ref().map(|lease| lease.ports().into()))
            .unwrap_or_default();
        let redactor = self
            .needs
            .redactor(self.inputs.redactor(&checkout.ibni.env));
        let place = Place {
            dir: checkout.dir(),
            env: with_ports(&checkout.own_env(), &ports, &self.inputs.ports),
            log_dir: folder.logs(),
            redactor: redactor.clone(),
            fixed_port: ports.first().map(|&port| (self.app.clone(), port)),
        };
        let served = self.needs.at(
            checkout.ibni,
            place,
            cancel,
            |_| (),
            |up| {
                let url = |service: &str| redactor.redact(up.url(service).unwrap_or_default());
                let services = self
                    .needs
                    .modes()
                    .map(|(name, _)| (name.to_owned(), url(name)))
                    .collect();
                let server = Server {
                    url: url(&self.app),
                    services,
                    logs: folder.logs(),
                    already_running: false,
                };
                folder
                    .tell(News::Answering(server))
                    .inspect(|()| wait_until(|| up.cancel.is_cancelled()))
            },
        )?;
        let reason = served
            .failure
            .as_ref()
            .map_or_else(|| "the app was stopped".into(), ToString::to_string);
        let lines = [reason].into_iter().chain(served.summary()).collect();
        served.value.transpose()?;
        Ok(lines)
    }
}

fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        std::thread::sleep(LOOK_EVERY);
    }
}
