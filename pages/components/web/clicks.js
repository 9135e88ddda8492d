// Drops the rest of a double click that began on an action button. See clicks.py.
if (!window.glassnetClicks) {
  window.glassnetClicks = true;
  let onAction = false;
  document.addEventListener(
    "click",
    (event) => {
      if (event.detail > 1 && onAction) {
        event.stopPropagation();
        event.preventDefault();
      } else {
        onAction = Boolean(event.target.closest('[class*="st-key-action-"]'));
      }
    },
    true,
  );
}
