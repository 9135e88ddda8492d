// Draws a Plotly figure, and on later calls changes only what differs.

// Parsing plotly.js blocks the page for a moment, so a chart with nothing to show yet lets the
// controls appear first.
async function loadPlotly(source, urgent) {
  if (!urgent && !window.Plotly) await new Promise((resolve) => setTimeout(resolve, 600));
  window.glassnetPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: source, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return window.glassnetPlotly;
}

function template(element, colours) {
  const style = getComputedStyle(element);
  const token = (name) => style.getPropertyValue(`--st-${name}`);
  const grid = "rgba(128, 138, 150, 0.2)";
  const axis = { gridcolor: grid, zerolinecolor: grid, automargin: true, title: { standoff: 6 } };
  const clear = "rgba(0, 0, 0, 0)";
  const [ink, paper] = [token("text-color"), token("background-color")];
  return {
    data: { heatmap: [{ textfont: { color: ink } }] },
    layout: {
      shapedefaults: { line: { color: ink } },
      annotationdefaults: { bgcolor: paper },
      font: { color: ink, family: token("font"), size: 13 },
      paper_bgcolor: clear,
      plot_bgcolor: clear,
      colorway: colours,
      margin: { l: 10, r: 10, t: 30, b: 10 },
      xaxis: axis,
      yaxis: axis,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      modebar: { bgcolor: clear, color: "#8a93a0", activecolor: token("primary-color") },
      hoverlabel: { bgcolor: token("secondary-background-color"), font: { color: ink } },
    },
  };
}

// With no mouse, the tools would always cover the legend, and a drag must scroll the page.
const TOUCH = matchMedia("(hover: none) and (pointer: coarse)").matches;
const CONFIG = {
  displayModeBar: TOUCH ? false : "hover",
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};

export default function ({ data, parentElement, setStateValue }) {
  let plot = parentElement.querySelector(".glassnet-chart");
  if (!plot) {
    plot = Object.assign(document.createElement("div"), { className: "glassnet-chart", role: "figure" });
    parentElement.append(plot);
    plot.watcher = new ResizeObserver(() => {
      const width = plot.clientWidth;
      if (plot.data && width && width !== plot.drawnWidth) window.Plotly.Plots.resize(plot);
      plot.drawnWidth = width;
    });
    plot.watcher.observe(plot);
  }
  plot.style.height = `${data.height}px`;
  plot.ariaLabel = data.label;

  const figure = (plot.wanted = JSON.parse(data.figure));
  const empty = figure.data.every((trace) => trace.x?.length === 0);
  loadPlotly(data.script, !empty).then(async (Plotly) => {
    if (!plot.isConnected || plot.wanted !== figure) return;
    const layout = { uirevision: true, ...figure.layout, template: template(plot, data.colours) };
    if (TOUCH) layout.dragmode = false;
    await Plotly.react(plot, { ...figure, layout, config: CONFIG });
    plot.removeAllListeners?.("plotly_click");
    if (!data.clickable) return;
    plot.on?.("plotly_click", ({ points: [point] }) => {
      const { curveNumber: trace, pointNumber: index, x, y, customdata = null } = point;
      setStateValue("clicked", { trace, index, x, y, customdata, at: Date.now() });
    });
  });

  return () => {
    plot.watcher.disconnect();
    window.Plotly?.purge(plot);
  };
}
