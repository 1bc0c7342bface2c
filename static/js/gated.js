const CONTROLS = "input, select, textarea";

// A list that ends in a blank row gets another as soon as that one is filled. Without this, each post adds one.
document.addEventListener("input", ({ target }) => {
  const last = target.closest("[data-grows]")?.lastElementChild;
  if (!last?.contains(target) || !target.value) return;
  const controls = (row) => (row.matches(CONTROLS) ? [row] : row.querySelectorAll(CONTROLS));
  const blank = last.cloneNode(true);
  for (const control of controls(blank)) control.value = control.options?.[0].value ?? "";
  last.after(blank);
  const [first] = controls(last);
  if (first.options) first.options[0].text = "Remove this";
});

// A failed request would put its refusal where the fields were, and all that was typed in them would be lost.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status < 400 || !detail.target.closest(".editor")) return;
  detail.shouldSwap = false;
  document.getElementById("offline").hidden = false;
});
