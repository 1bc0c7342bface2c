// Narrows a long list of attributes to those that match. What is ticked stays in sight.
document.addEventListener("input", ({ target }) => {
  const ticks = target.closest("[data-narrows]")?.nextElementSibling;
  const sought = target.value.trim().toLowerCase();
  for (const label of ticks?.children ?? []) {
    label.hidden = !label.control.checked && !label.control.value.toLowerCase().includes(sought);
  }
});
