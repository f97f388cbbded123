//! Checking exchanges against an OpenAPI 3 description.

use std::collections::BTreeMap;

use ibni_testkit::Folder;
use serde_json::{Value, json};

use crate::{Exchange, Request};

const GITHUB_PACKAGE: &str = "@octokit/openapi@24.0.0";

/// An API as its maker describes it.
pub struct ApiDescription {
    document: Value,
    prefix: &'static str,
}

impl ApiDescription {
    /// A description whose paths follow `prefix`.
    pub fn new(json: &str, prefix: &'static str) -> Self {
        let document = serde_json::from_str(json).unwrap();
        Self { document, prefix }
    }

    /// GitHub's own, fetched into a folder with npm.
    pub fn github(folder: &Folder) -> Self {
        let file = "package/generated/api.github.com.json";
        folder.sh(&format!(
            "tar xzf \"$(npm pack --silent {GITHUB_PACKAGE})\" {file}"
        ));
        Self::new(&folder.read(file), "/api/v3")
    }

    /// GitLab's own, from a YAML file in OpenAPI 3 form, with its known gaps filled in.
    pub fn gitlab(folder: &Folder, file: &str) -> Self {
        let folder = folder.with_var("FILE", file);
        let mut api = Self::new(&folder.sh("npx --yes --silent js-yaml@4 \"$FILE\""), "");
        // Its generator calls a field a string unless the source gives a type and an example.
        let schemas = api.document["components"]["schemas"]
            .as_object_mut()
            .unwrap();
        let entities = (schemas.iter_mut()).filter(|(name, _)| name.contains("Entities"));
        let fields = entities.filter_map(|(_, schema)| schema["properties"].as_object_mut());
        for field in fields.flat_map(|fields| fields.values_mut()) {
            if *field == json!({"type": "string"}) {
                *field = json!({});
            }
        }
        // By the manual, both routes give paged lists, and a trace is text.
        let paths = &mut api.document["paths"];
        let route = |rest: &str| format!("/api/v4/projects/{{id}}/{rest}");
        for (list, entity) in [("notes", "Note"), ("pipelines", "Ci_PipelineBasic")] {
            let items = json!({"$ref": format!("#/components/schemas/API_Entities_{entity}")});
            let content =
                json!({"application/json": {"schema": {"type": "array", "items": items}}});
            let parameters =
                ["page", "per_page", "sort"].map(|name| json!({"name": name, "schema": {}}));
            paths[route(&format!("merge_requests/{{merge_request_iid}}/{list}"))]["get"] =
                json!({"parameters": parameters, "responses": {"200": {"content": content}}});
        }
        paths[route("jobs/{job_id}/trace")]["get"]["responses"]["200"] = json!({});
        api
    }

    /// How an exchange departs from the description. A request must have every required field. A
    /// reply may leave fields out, but may have none that is not described.
    pub fn faults(&self, (request, reply): &Exchange) -> Vec<String> {
        let name = format!("{} {}", request.method, request.path);
        let Some(operation) = self.operation(request) else {
            return vec![format!("{name} is not described")];
        };
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let parameters: BTreeMap<_, _> = (parameters.map(|one| self.resolve(one)))
            .map(|one| (one["name"].as_str().unwrap(), &one["schema"]))
            .collect();
        let mut faults = Vec::new();
        for (key, value) in &request.query {
            let text = Value::from(value.as_str());
            let number = value.parse::<u64>().map_or(text.clone(), Value::from);
            let fits = |schema| {
                [&text, &number]
                    .iter()
                    .any(|v| self.check(schema, v, true).is_empty())
            };
            if !parameters
                .get(key.as_str())
                .is_some_and(|schema| fits(schema))
            {
                faults.push(format!(": the query has {key}={value}"));
            }
        }
        let schema =
            |of: &'_ Value| self.resolve(of)["content"]["application/json"]["schema"].clone();
        if !request.json().is_null() {
            faults.extend(self.check(&schema(&operation["requestBody"]), &request.json(), true));
        }
        if let Some(reply) = reply {
            match operation["responses"].get(reply.status.to_string()) {
                Some(response) if reply.status < 300 => {
                    let body = serde_json::from_str(&reply.body).unwrap_or_default();
                    faults.extend(self.check(&schema(response), &body, false));
                }
                Some(_) => {}
                None => faults.push(format!(": it is never answered with {}", reply.status)),
            }
        }
        faults
            .iter()
            .map(|fault| format!("{name} {fault}"))
            .collect()
    }

    /// The description's own example of a successful reply.
    pub fn example(&self, request: &Request) -> Option<Value> {
        let responses = self.operation(request)?["responses"].as_object()?;
        let (_, success) = responses
            .iter()
            .find(|(status, _)| status.starts_with('2'))?;
        let examples =
            self.resolve(success)["content"]["application/json"]["examples"].as_object()?;
        Some(self.resolve(examples.values().next()?)["value"].clone())
    }

    fn operation(&self, request: &Request) -> Option<&Value> {
        // A ref's name is one parameter, slashes and all.
        let path = request
            .path
            .strip_prefix(self.prefix)?
            .replace("/heads/", "/");
        let fits = |template: &str| {
            let mut pairs = template.split('/').zip(path.split('/'));
            template.split('/').count() == path.split('/').count()
                && pairs.all(|(wanted, given)| wanted.starts_with('{') || wanted == given)
        };
        let paths = self.document["paths"].as_object()?.iter();
        let fitting = paths.filter(|(template, _)| fits(template));
        let (_, item) = fitting.min_by_key(|(template, _)| template.matches('{').count())?;
        item.get(request.method.to_lowercase())
    }

    fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        match value["$ref"].as_str() {
            Some(pointer) => self.resolve(self.document.pointer(&pointer[1..]).unwrap()),
            None => value,
        }
    }

    fn check(&self, schema: &Value, value: &Value, whole: bool) -> Vec<String> {
        let schema = self.resolve(schema);
        if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            let each = choices.iter().map(|one| self.check(one, value, whole));
            return each.min_by_key(Vec::len).unwrap_or_default();
        }
        let fits = match (value, schema["type"].as_str()) {
            (Value::Null, kind) => kind.is_none() || schema["nullable"] == true,
            (Value::Object(fields), Some("object")) => return self.fields(schema, fields, whole),
            (Value::Array(items), Some("array")) => {
                let check = |item| self.check(&schema["items"], item, whole);
                return items.iter().flat_map(check).collect();
            }
            (Value::String(_), Some("string")) => {
                (schema["enum"].as_array()).is_none_or(|words| words.contains(value))
            }
            (Value::Number(_), Some("integer" | "number")) | (Value::Bool(_), Some("boolean")) => {
                true
            }
            _ => *schema == json!({}),
        };
        Vec::from_iter((!fits).then(|| format!(" may not be {value}")))
    }

    fn fields(
        &self,
        schema: &Value,
        fields: &serde_json::Map<String, Value>,
        whole: bool,
    ) -> Vec<String> {
        let required = schema["required"].as_array().filter(|_| whole);
        let missing = (required.into_iter().flatten().filter_map(Value::as_str))
            .filter(|name| !fields.contains_key(*name));
        let mut faults: Vec<_> = missing.map(|name| format!(".{name} is missing")).collect();
        for (name, value) in fields {
            let found = match schema["properties"].get(name) {
                Some(field) => self.check(field, value, whole),
                None => vec![" is not described".to_owned()],
            };
            faults.extend(found.iter().map(|fault| format!(".{name}{fault}")));
        }
        faults
    }
}
