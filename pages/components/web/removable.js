// Shows HTML from removal.py, and reports which picture's cross was pressed.

export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector(".removable");
  if (holder.shown !== data) holder.innerHTML = holder.shown = data;
  holder.onclick = (event) => {
    const cross = event.target.closest("button[data-id]");
    // By a double click's second half, the next picture may have slid under the pointer.
    if (!cross || event.detail > 1) return;
    setTriggerValue("removed", cross.dataset.id);
  };
}
