// Streamlit adds a step to the browser's history whenever the address changes, so Back would have
// to wade through every nudge of a slider. Only another page, run or view is a step.

if (!Object.hasOwn(history, "pushState")) {
  const isPlace = (name) => name === "run" || name.endsWith(".view");

  history.pushState = (state, title, address) => {
    const [from, to] = [new URL(location), new URL(address, location)];
    const moved = [...from.searchParams].some(
      ([name, value]) => isPlace(name) && (to.searchParams.get(name) ?? value) !== value,
    );
    const step = moved || from.pathname !== to.pathname;
    History.prototype[step ? "pushState" : "replaceState"].call(history, state, title, address);
  };
}
