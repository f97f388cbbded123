use std::collections::BTreeMap;

use ibni_process::Env;

/// Names a service's own empty folder.
pub const DATA_DIR_VARIABLE: &str = "IBNI_DATA_DIR";

const USUAL_PORTS: [(&str, u16); 8] = [
    ("amqp", 5672),
    ("http", 80),
    ("https", 443),
    ("mongodb", 27017),
    ("mysql", 3306),
    ("postgres", 5432),
    ("postgresql", 5432),
    ("redis", 6379),
];

/// `NAME_URL` and `NAME_PORT`. The port is empty if the URL neither gives nor implies one, so that
/// no inherited value can stand in for it.
pub(crate) fn address_variables(name: &str, url: &str) -> [(String, String); 2] {
    let prefix = name.to_ascii_uppercase().replace('-', "_");
    let port = port_of(url)
        .map(|port| port.to_string())
        .unwrap_or_default();
    [
        (format!("{prefix}_URL"), url.into()),
        (format!("{prefix}_PORT"), port),
    ]
}

fn port_of(url: &str) -> Option<u16> {
    let (scheme, rest) = url.split_once("://")?;
    let host = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let written = host
        .rsplit_once(':')
        .and_then(|(_, port)| port.parse().ok());
    written.or_else(|| Some(USUAL_PORTS.iter().find(|(known, _)| *known == scheme)?.1))
}

/// Adds a service's or a suite's own variables to `env`. In their values, `${NAME}` stands for
/// what `env` had before; any other text, an unknown name included, stays as it is.
pub fn apply_variables(env: &mut Env, variables: &BTreeMap<String, String>) {
    let expanded: Vec<_> = variables
        .iter()
        .map(|(name, value)| (name, expand(value, env)))
        .collect();
    env.extend(expanded);
}

fn expand(text: &str, env: &Env) -> String {
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece
            .split_once('}')
            .and_then(|(name, rest)| Some([env.get_str(name)?, rest]));
        expanded.extend(known.unwrap_or(["${", piece]));
    }
    expanded
}
