//! Tests that only look like tests.

use serde_json::json;

use super::{shop, verdicts, with_tests};
use crate::support::Ibni;

#[test]
fn useless_tests_of_a_new_module_are_credited_with_nothing() {
    let shop = shop(json!({}));
    shop.write("add.js", "export const add = (a, b) => a + b;\n");
    with_tests(
        &shop,
        "import { add } from './add.js';
        test('no assertion', () => { add(1, 2) });
        test('a constant', () => { assert.equal(1 + 2, 3) });
        test('its own mock', () => { const add = mock.fn(() => 3); assert.equal(add(1, 2), 3) });
        test('only imports', () => { assert.ok(add) });
        test('adds', () => { assert.equal(add(1, 2), 3) });",
    );
    let run = shop.json(&["prove"], 1);
    assert_eq!(
        verdicts(&run),
        [
            "no assertion: never_failed",
            "a constant: never_failed",
            "its own mock: never_failed",
            "only imports: never_failed",
            "adds: proven by break",
        ]
    );
}

#[test]
fn a_missing_name_inside_an_assertion_is_no_red() {
    let shop = shop(json!({}));
    shop.write(
        "orders.js",
        format!(
            "{}export const refund = () => {{ throw new RangeError() }};\n",
            super::LAX
        ),
    );
    with_tests(
        &shop,
        "test('exists', () => { assert.equal(typeof shop.refund, 'function') });
        test('throws', () => { assert.throws(() => shop.refund(), { name: 'RangeError' }) });",
    );
    assert_eq!(
        verdicts(&shop.json(&["prove"], 1)),
        ["exists: never_failed", "throws: proven by break"]
    );
}

#[test]
fn checking_only_the_status_does_not_catch_that_nothing_is_saved() {
    let shop = shop(json!({
        "services": { "app": { "run": "node server.js" } },
        "tests": { "integration": { "run": "node --test", "directory": "tests", "needs": ["app"] } },
    }));
    let server = |save| {
        format!(
            "import http from 'node:http'; const saved = [];
        http.createServer((request, response) => {{
          {save}
          response.end(JSON.stringify(saved));
        }}).listen(process.env.PORT);\n"
        )
    };
    shop.write("server.js", server("")).commit("Serve");
    shop.sh("git push --quiet");
    shop.write("server.js", server("saved.push(request.url);")).write("tests/http.test.js", format!("{}
        test('answers', async () => {{ assert.equal((await fetch(process.env.APP_URL)).status, 200) }});
        test('saves', async () => {{ assert.match(await (await fetch(process.env.APP_URL + '/pen')).text(), /pen/) }});", super::IMPORTS));
    assert_eq!(
        verdicts(&shop.json(&["prove"], 1)),
        ["answers: never_failed", "saves: proven by base"]
    );
}
