//! Turns the user's Compose model into one that shares nothing with their own containers or with
//! another run's.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

/// How a container reaches this machine.
pub(super) const HOST: &str = "host.docker.internal";

/// A container's port, and the leased one that leads to it.
#[derive(Debug)]
pub(super) struct Published {
    pub(super) service: String,
    pub(super) inside: u16,
    pub(super) outside: u16,
    pub(super) variables: Vec<(String, String)>,
}

/// `model` is what `compose config --format json` printed.
pub(super) fn isolate(
    model: &mut Value,
    project: &str,
    published: &[Published],
) -> Result<(), String> {
    // Without a name of its own, a volume is the project's, and `down` cannot delete the user's.
    entries(model, "volumes").for_each(|(_, volume)| volume.clear());
    for (_, network) in
        entries(model, "networks").filter(|(_, network)| !network.contains_key("external"))
    {
        network.remove("name");
    }
    rename_built_images(model, project);
    for (name, service) in entries(model, "services") {
        if service
            .get("network_mode")
            .is_some_and(|mode| mode == "host")
        {
            return Err(format!(
                "`{name}` has `network_mode: host`, so it cannot get a port of its own; remove that"
            ));
        }
        service.retain(|key, _| {
            !["container_name", "ports", "profiles", "restart"].contains(&key.as_str())
        });
        published
            .iter()
            .filter(|port| port.service == *name)
            .for_each(|port| publish(service, port));
    }
    Ok(())
}

/// A build would otherwise retag the user's image with this run's code.
fn rename_built_images(model: &mut Value, project: &str) {
    let mut renamed = HashMap::new();
    for (name, service) in
        entries(model, "services").filter(|(_, service)| service.contains_key("build"))
    {
        renamed.extend(
            service
                .remove("image")
                .map(|image| (image, format!("{project}-{name}"))),
        );
        service["build"]
            .as_object_mut()
            .and_then(|build| build.remove("tags"));
    }
    for image in entries(model, "services").filter_map(|(_, service)| service.get_mut("image")) {
        if let Some(new_name) = renamed.get(image) {
            *image = json!(new_name);
        }
    }
}

fn publish(service: &mut Map<String, Value>, port: &Published) {
    let mapping = json!({ "target": port.inside, "published": port.outside.to_string(), "host_ip": "127.0.0.1" });
    push(service, "ports", mapping);
    if !service
        .get("extra_hosts")
        .is_some_and(|hosts| hosts.to_string().contains(HOST))
    {
        push(
            service,
            "extra_hosts",
            json!(format!("{HOST}=host-gateway")),
        );
    }
    for (name, value) in &port.variables {
        // Compose reads the model again, and would expand a single `$`.
        service.entry("environment").or_insert(json!({}))[name] = json!(value.replace('$', "$$"));
    }
}

fn push(service: &mut Map<String, Value>, key: &str, item: Value) {
    if let Some(list) = service.entry(key).or_insert(json!([])).as_array_mut() {
        list.push(item);
    }
}

fn entries<'a>(
    model: &'a mut Value,
    section: &str,
) -> impl Iterator<Item = (&'a String, &'a mut Map<String, Value>)> + use<'a> {
    let section = model.get_mut(section).and_then(Value::as_object_mut);
    section
        .into_iter()
        .flatten()
        .filter_map(|(name, entry)| Some((name, entry.as_object_mut()?)))
}
