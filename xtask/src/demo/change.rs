//! The edits that an agent would make.

use anyhow::{Result, ensure};
use ibni_testkit::Folder;

const TESTS: &str = r#"
test("the total follows the quantity", () => {
  assert.equal(createOrder({ customer: "Front desk", quantity: "3" }).totalCents, 750);
});

test("a quantity below 1 is refused", () => {
  assert.throws(() => createOrder({ customer: "Front desk", quantity: "0" }), /at least 1/);
});
"#;

const PRICING: &str = r#"const quantity = Number(input.quantity ?? 1);
  if (!Number.isInteger(quantity) || quantity < 1) {
    throw new OrderError("Choose a whole quantity of at least 1.");
  }
  return { customer, product: PRODUCT.name, quantity, totalCents: quantity * PRODUCT.priceCents };"#;

const FIELD: &str = r#"<input id="quantity" name="quantity" type="number" min="1" value="${escapeHtml(fields.quantity ?? 1)}">"#;

fn replace(task: &Folder, file: &str, old: &str, new: &str) -> Result<()> {
    let text = task.read(file);
    ensure!(text.contains(old), "{file} no longer has `{old}`");
    task.write(file, text.replacen(old, new, 1));
    Ok(())
}

pub(super) fn write_tests(task: &Folder) {
    task.write(
        "src/orders.test.js",
        task.read("src/orders.test.js") + TESTS,
    );
}

pub(super) fn write_code(task: &Folder) -> Result<()> {
    let fixed =
        "return { customer, product: PRODUCT.name, quantity: 1, totalCents: PRODUCT.priceCents };";
    replace(task, "src/orders.js", fixed, PRICING)?;
    replace(
        task,
        "src/pages.js",
        "\n          <div><dt>Quantity</dt><dd>1</dd></div>",
        "",
    )?;
    replace(
        task,
        "src/pages.js",
        "<dl>",
        &format!("{FIELD}\n        <dl>"),
    )
}

pub(super) fn label_the_field(task: &Folder) -> Result<()> {
    replace(
        task,
        "src/pages.js",
        FIELD,
        &format!("<label for=\"quantity\">Quantity</label>\n        {FIELD}"),
    )
}
