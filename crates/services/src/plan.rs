use std::collections::BTreeMap;

use crate::{Mode, Service};

/// Services that cannot be started as they are described.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    /// A name that is wanted or needed has no service.
    #[error("there is no service `{0}`; define it, or correct the name")]
    Unknown(String),
    /// Needs go in a circle.
    #[error("services need each other in a circle: {}; remove one of these needs", .0.join(" → "))]
    Circle(Vec<String>),
    /// A name that cannot be a file's and a variable's.
    #[error("{0:?} cannot name a service; use letters, digits, - and _")]
    BadName(String),
    /// A mode that contradicts how the service starts.
    #[error(
        "service `{0}` must have a URL if it is shared or remote, and a way to start if it is not"
    )]
    WrongMode(String),
}

/// The services of one environment, each after all that it needs.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    services: Vec<Service>,
}

impl Plan {
    /// Picks from `known` the services that are `wanted`, and all that those need.
    pub fn new(
        known: impl IntoIterator<Item = Service>,
        wanted: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, PlanError> {
        let mut known = known
            .into_iter()
            .map(|service| (service.name.clone(), service))
            .collect();
        let mut plan = Self::default();
        for name in wanted {
            plan.add(name.as_ref(), &mut known, &mut Vec::new())?;
        }
        Ok(plan)
    }

    /// Its services, each after all that it needs.
    pub fn services(&self) -> &[Service] {
        &self.services
    }

    /// How many ports its services take.
    pub fn ports_needed(&self) -> usize {
        self.services
            .iter()
            .filter(|service| !service.is_named_only())
            .count()
    }

    /// Whether it uses a shared or remote service, so that runs should take turns.
    pub fn is_shared(&self) -> bool {
        self.services.iter().any(Service::is_named_only)
    }

    /// The positions of all that a service needs, directly or not.
    pub(crate) fn needs_of(&self, position: usize) -> Vec<usize> {
        let mut names: Vec<&String> = self.services[position].needs.iter().collect();
        let mut positions = Vec::new();
        for (earlier, service) in self.services[..position].iter().enumerate().rev() {
            if names.contains(&&service.name) {
                names.extend(&service.needs);
                positions.push(earlier);
            }
        }
        positions
    }

    fn add(
        &mut self,
        name: &str,
        known: &mut BTreeMap<String, Service>,
        trail: &mut Vec<String>,
    ) -> Result<(), PlanError> {
        if self.services.iter().any(|service| service.name == name) {
            return Ok(());
        }
        if let Some(start) = trail.iter().position(|earlier| earlier == name) {
            return Err(PlanError::Circle(
                [&trail[start..], &[name.to_owned()]].concat(),
            ));
        }
        let service = known
            .remove(name)
            .ok_or_else(|| PlanError::Unknown(name.into()))?;
        check(&service)?;
        trail.push(name.into());
        service
            .needs
            .iter()
            .try_for_each(|need| self.add(need, known, trail))?;
        trail.pop();
        self.services.push(service);
        Ok(())
    }
}

fn check(service: &Service) -> Result<(), PlanError> {
    let name = &service.name;
    if name.is_empty()
        || !name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return Err(PlanError::BadName(name.clone()));
    }
    if matches!(service.mode, Mode::Shared | Mode::Remote) != service.is_named_only() {
        return Err(PlanError::WrongMode(name.clone()));
    }
    Ok(())
}
