// The lines between columns, on one canvas behind them.

import { isImage, strengthOf } from "./columns.js";
import { penFor } from "./dom.js";
import { colour } from "./paint.js";

const GREY = "rgb(138 147 160 / 0.55)";

// Points are [along, across] the flow, which runs downwards on a narrow screen.
export function measure(diagram) {
  const origin = diagram.board.getBoundingClientRect();
  const span = (node) => {
    const box = node.getBoundingClientRect();
    const [x, y] = [
      [box.left - origin.left, box.right - origin.left],
      [box.top - origin.top, box.bottom - origin.top],
    ];
    const [along, across] = diagram.upright ? [y, x] : [x, y];
    const middle = (across[0] + across[1]) / 2;
    return { entry: [along[0] - 2, middle], exit: [along[1] + 2, middle], side: across[0] };
  };
  const anchors = diagram.columns.map((column, place) => ({
    units: column.nodes.map(span),
    body: span(diagram.sections[place].querySelector(column.folded.length ? ".body" : ".units")),
  }));
  return { anchors, width: origin.width, height: origin.height };
}

export function curve(pen, point, [a, from], [b, to]) {
  pen.beginPath();
  pen.moveTo(...point(a, from));
  pen.bezierCurveTo(...point((a + b) / 2, from), ...point((a + b) / 2, to), ...point(b, to));
  pen.stroke();
}

function arrowhead(pen, point, [along, across], direction) {
  pen.beginPath();
  pen.moveTo(...point(along - 5 * direction, across - 4));
  pen.lineTo(...point(along, across));
  pen.lineTo(...point(along - 5 * direction, across + 4));
  pen.stroke();
}

// A skip connection passes beside a block's columns, from what the block reads to what it puts out.
function skipLine(pen, point, from, { exit, side }, middle) {
  const [start, end] = [from.exit[0] + 8, exit[0] + 10];
  pen.beginPath();
  pen.moveTo(...point(start, middle));
  pen.arcTo(...point(start, side - 6), ...point(end, side - 6), 8);
  pen.arcTo(...point(end, side - 6), ...point(end, middle), 8);
  pen.lineTo(...point(end, middle));
  pen.stroke();
}

function linesInto(column, source, values) {
  const lines = [];
  const merged = isImage(source); // a picture's colours share one line
  for (let to = 0; to < column.units.length; to++) {
    const each = source.units.map((_, from) => values.at(from, to));
    const shown = merged ? [each.reduce((sum, value) => sum + value)] : each;
    shown.forEach((value, from) => value && lines.push({ from, to, value }));
  }
  return lines.sort((a, b) => Math.abs(a.value) - Math.abs(b.value));
}

// Lines that lead to a silent unit, or to an answer that lost, step back.
function emphasis(column, slot, frame) {
  if (!frame || frame.backward) return 1;
  if (column.last) return column.units[slot] === frame.best ? 1.7 : 0.3 + frame.shares[slot];
  return column.now.active.shape.length === 1 && column.now.active.at(slot) === 0 ? 0.3 : 1.15;
}

export function drawLines(diagram) {
  const { canvas, columns, frame, geometry, pointed } = diagram;
  const pen = penFor(canvas, geometry.width, geometry.height);
  const point = diagram.upright ? (along, across) => [across, along] : (along, across) => [along, across];

  for (const column of columns.slice(1)) {
    const [before, here] = geometry.anchors.slice(column.place - 1);
    const values = frame ? column.now.lines : column.links;
    Object.assign(pen, { strokeStyle: GREY, lineWidth: 1.5 });
    if (column.skip !== null) skipLine(pen, point, geometry.anchors[column.skip].body, here.body, before.body.exit[1]);
    if (column.oneToOne && column.place > 1) {
      column.units.forEach((unit, to) => {
        const from = columns[column.place - 1].units.indexOf(unit);
        if (from >= 0) curve(pen, point, before.units[from].exit, here.units[to].entry);
      });
      continue;
    }
    if (!values) {
      const ends = [
        [before.body.exit[0] + 2, before.body.exit[1]],
        [here.body.entry[0] - 2, before.body.exit[1]],
      ];
      curve(pen, point, ...ends);
      arrowhead(pen, point, ends[frame?.backward ? 0 : 1], frame?.backward ? -1 : 1);
      continue;
    }
    if (column.watched) {
      diagram.film.weights.draw(pen, column);
      continue;
    }
    const lines = linesInto(column, columns[column.place - 1], values);
    const largest = Math.abs(lines.at(-1)?.value);
    const strength = !frame ? 0.45 : frame.backward ? strengthOf(frame, column.stage) : 1;
    for (const { from, to, value } of lines) {
      const share = Math.abs(value) / largest;
      const lit =
        pointed &&
        ((pointed.place === column.place && pointed.slot === to) ||
          (pointed.place === column.place - 1 && pointed.slot === from));
      const alpha = lit
        ? 0.35 + 0.65 * share
        : (0.12 + 0.7 * share) * strength * (pointed ? 0.2 : emphasis(column, to, frame));
      if (alpha < 0.03) continue;
      pen.strokeStyle = frame ? colour(value, alpha) : `rgb(138 147 160 / ${alpha})`;
      pen.lineWidth = 0.6 + (lit ? 3 : column.place === 1 ? 1.2 : 2.4 * strength) * share ** 1.5;
      curve(pen, point, before.units[from].exit, here.units[to].entry);
    }
  }
}
