// Narrows a long list of attributes to those that match. What is ticked stays in sight.
document.addEventListener("input", ({ target }) => {
  const ticks = target.closest("[data-narrows]")?.nextElementSibling;
  const sought = target.value.trim().toLowerCase();
  for (const label of ticks?.children ?? []) {
    label.hidden = !label.control.checked && !label.control.value.toLowerCase().includes(sought);
  }
});

// An error goes as soon as its field is being corrected.
document.addEventListener("input", ({ target }) => {
  target.ariaInvalid = null;
  target.closest(".field")?.querySelector(".error")?.remove();
});

// Once asked for, the rights follow the form, so that nobody copies the grants of an earlier draft.
for (const type of ["change", "htmx:afterSwap"]) {
  document.addEventListener(type, ({ target }) => {
    const rights = document.querySelector(".editor #rights:is(.htmx-request, :has(*))");
    if (rights && (type === "change" || target.id === "picks")) document.getElementById("check").click();
  });
}
