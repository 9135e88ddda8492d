// What the card beside the pointer says. It only lays out numbers that the engine has sent.

import { cut, stretched } from "./arrays.js";
import { isImage, isMap, unitName } from "./columns.js";
import { element, figure, percent, signed, whole } from "./dom.js";
import { colour, paintKernel, paintPlane } from "./paint.js";

const COLOURS = ["red", "green", "blue"];

const note = (text) => element("p", "note", text);
const tile = (canvas, caption) =>
  element("figure", "", element("span", "tile", canvas), element("figcaption", "", caption));
const picture = (plane, caption) => tile(paintPlane(element("canvas"), plane), caption);

function line(className, label, text, bar) {
  return element(
    "div",
    `line ${className}`,
    element("span", "", label),
    bar ?? element("span"),
    element("output", "", text),
  );
}

// Terms of [label, value], then a rule, then their total.
function sum(terms, label, total) {
  const scale = Math.max(Math.abs(total), ...terms.map(([, value]) => Math.abs(value)));
  const lines = terms.map(([name, value]) => {
    const bar = element("i");
    const width = (50 * Math.abs(value)) / (scale || 1);
    bar.style.cssText = `width:${width}%;margin-left:${value < 0 ? 50 - width : 50}%;background:${colour(value, 1)}`;
    return line("term", name, signed(value, scale), element("span", "meter", bar));
  });
  return [...lines, line("total", label, figure(total, scale))];
}

function through(steps, value) {
  return steps.length ? line("result", `→ ${steps.join(" → ")}`, figure(value)) : null;
}

function sourceName(source, index) {
  if (source.names) return source.names[index];
  if (!isImage(source)) return unitName(source, index).toLowerCase();
  const [, width, channels] = source.shape;
  const pixel = Math.floor(index / channels);
  return `${channels === 3 ? COLOURS[index % 3] : "pixel"} ${Math.floor(pixel / width) + 1}, ${(pixel % width) + 1}`;
}

function namedTerms(now, slot, name, count) {
  const terms = now.sources[slot].map((index, rank) => {
    const product = now.inputs
      ? element("small", "", ` ${figure(now.inputs.at(slot, rank))} × ${figure(now.weights.at(slot, rank))}`)
      : null;
    return [[name(index), product], now.terms.at(slot, rank)];
  });
  const shown = terms.filter(([, value]) => value).sort((a, b) => b[1] - a[1]);
  return count > shown.length ? [...shown, [`${whole(count - shown.length)} others`, now.rest.at(slot)]] : shown;
}

function dense({ column, source, slot, frame }) {
  const { now } = column;
  const count = isImage(source) ? source.shape.reduce((a, b) => a * b) : source.count;
  const terms = [...namedTerms(now, slot, (index) => sourceName(source, index), count), ["bias", now.bias.at(slot)]];
  const softmax = frame.temperature === 1 ? "→ softmax" : `→ ÷ ${frame.temperature.toFixed(2)} (calibration) → softmax`;
  return [
    column.pictured &&
      element("div", "product", tile(paintKernel(element("canvas"), column.kernels, slot), "its weights")),
    note(column.last ? "What spoke for it, and against it" : "Its largest terms: input × weight"),
    ...sum(terms, column.last ? "score" : "sum", (now.summed ?? now.active).at(slot)),
    column.last ? line("result", softmax, percent(frame.shares[slot])) : through(column.steps, now.active.at(slot)),
  ];
}

function convolution({ column, source, slot, pixel, diagram }) {
  const {
    now,
    window: [rows, columns],
  } = column;
  const [top, left] = [rows, columns].map(([first, jump], axis) => first + pixel[axis] * now.active.step * jump);
  const read = source.now.out ?? source.now.active;
  const channels = now.strongest ? [Math.round(now.strongest.at(slot, ...pixel))] : source.units.map((_, from) => from);
  const name = (from) =>
    !isImage(source) ? sourceName(source, source.units[from]) : channels.length === 3 ? COLOURS[from] : "";
  const window = (from) => {
    if (read.step === 1) return picture(cut(read.plane(from), top, left, rows[2], columns[2]), `${name(from)} window`);
    if (!isImage(source)) return element("figure", "", "window");
    const image = diagram.sections[0].querySelector("canvas");
    const [canvas, scale] = [
      Object.assign(element("canvas"), { width: columns[2], height: rows[2] }),
      image.width / source.shape[1],
    ];
    const pen = canvas.getContext("2d");
    pen.fillStyle = channels.length === 3 ? ["#f00", "#0f0", "#00f"][from] : "#fff";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.globalCompositeOperation = "multiply";
    pen.drawImage(image, ...[left, top, columns[2], rows[2]].map((n) => n * scale), 0, 0, columns[2], rows[2]);
    return tile(canvas, `${name(from)} window`);
  };
  const products = channels.map((from) =>
    element("div", "product", window(from), "×", picture(stretched(column.kernels.plane(slot, from)), "kernel")),
  );
  const terms = channels.map((from, rank) => [
    `${name(from)} window × kernel`.trim(),
    now.terms.at(rank, slot, ...pixel),
  ]);
  if (now.rest) terms.push([`${whole(source.count - 1)} other maps`, now.rest.at(slot, ...pixel)]);
  return [
    element("div", `products of-${channels.length}`, products),
    ...sum([...terms, ["bias", now.bias.at(slot)]], "sum", (now.summed ?? now.active).at(slot, ...pixel)),
    through(column.steps, now.active.at(slot, ...pixel)),
  ];
}

function depthwise({ column: { now, window, kernels, steps }, slot, pixel }) {
  const [top, left] = window.map(([first, jump], axis) => first + pixel[axis] * now.active.step * jump);
  const read =
    now.read.step === 1
      ? picture(cut(now.read.plane(slot), top, left, window[0][2], window[1][2]), "its own map's window")
      : element("figure", "", "window");
  const terms = [
    ["window × kernel", now.terms.at(slot, ...pixel)],
    ["bias", now.bias.at(slot)],
  ];
  return [
    element("div", "product", read, "×", picture(stretched(kernels.plane(slot, 0)), "kernel")),
    ...sum(terms, "sum", (now.summed ?? now.active).at(slot, ...pixel)),
    through(steps, now.active.at(slot, ...pixel)),
  ];
}

function excite({ column: { now, steps }, slot, pixel }) {
  return [
    note("A small network reads the mean of every map, and gives each a gate from 0 to 1"),
    line("result", "its own map", figure(now.read.at(slot, ...pixel))),
    line("result", "× its gate", figure(now.gates.at(slot))),
    line("total", "it puts out", figure((now.summed ?? now.active).at(slot, ...pixel))),
    through(steps, now.active.at(slot, ...pixel)),
  ];
}

function pooled({ column: { now, pool, after }, slot, pixel }) {
  const [top, left] = pool?.map(([first, jump], axis) => first + pixel[axis] * jump) ?? [];
  const exact = pool && now.active.step === 1;
  return [
    exact &&
      element("div", "product", picture(cut(now.active.plane(slot), top, left, pool[0][2], pool[1][2]), "window")),
    through(after, now.out.at(slot, ...pixel)),
  ];
}

function gradient({ diagram, column, next, slot, pixel, part, frame }) {
  const { now } = column;
  if (column.last) {
    const wanted = +(column.units[slot] === frame.label);
    return [
      note("The gradient starts here"),
      ...sum(
        [
          ["probability", frame.shares[slot]],
          ["less the right answer", -wanted],
        ],
        "gradient",
        now.active.at(slot),
      ),
    ];
  }
  const arriving = (part === "out" ? now.out : now.active).at(slot, ...pixel);
  const name = (index) =>
    next.last
      ? `class ${diagram.data.names[next.units.indexOf(index)] ?? `no. ${index + 1}`}`
      : `unit ${whole(index + 1)}`;
  return [
    note(now.sources ? "From the next layer: its gradient × weight" : "How JCE changes as this number grows"),
    ...(now.sources
      ? sum(namedTerms(now, slot, name, now.readers), "gradient", (now.out ?? now.active).at(slot))
      : [line("result", "gradient", figure(arriving))]),
    part !== "out" &&
      column.steps.length > 0 &&
      line("result", `back through ${column.steps.toReversed().join(", ")}`, figure(now.summed.at(slot, ...pixel))),
  ];
}

function plain({ column, slot, pixel }) {
  const { now } = column;
  const value = (now.summed ?? now.active).at(slot, ...pixel);
  return [
    column.kind !== "input" && note(column.layers[0]?.full ?? "The last of the folded stages"),
    ...(now.skipped
      ? sum(
          [
            ["its input, by the skip line", now.skipped.at(slot, ...pixel)],
            ["what the block's layers add", now.added.at(slot, ...pixel)],
          ],
          "sum",
          value,
        )
      : [line("result", column.kind === "input" ? (column.plotted ? "value" : "value, scaled") : "it puts out", figure(value))]),
    through(column.steps, now.active.at(slot, ...pixel)),
  ];
}

function image({ column, pixel, frame }) {
  const label = (channel) =>
    `${column.count === 3 ? COLOURS[channel] : "brightness"}, ${frame.backward ? "gradient" : "scaled"}`;
  return [
    frame.backward && element("div", "product", picture(column.now.active.plane(0), "gradient")),
    ...column.units.map((channel) => line("result", label(channel), figure(column.now.active.at(channel, ...pixel)))),
  ];
}

// A new kind of stage gets its own arithmetic by an entry here.
const ARITHMETIC = { dense, depthwise, excite, conv: convolution };

export function explain(diagram, { place, slot, part, pixel = [] }) {
  const { columns, frame, data } = diagram;
  const column = columns[place];
  const about = { diagram, frame, column, source: columns[place - 1], next: columns[place + 1], slot, part, pixel };
  const step = column.now[part === "out" ? "out" : "active"].step;
  const where = pixel.length ? ` · row ${pixel[0] * step + 1}, column ${pixel[1] * step + 1}` : "";
  const title = (column.last ? `Class ${data.names[slot]}` : unitName(column, column.units[slot])) + where;
  const tell = isImage(column)
    ? image
    : frame.backward
      ? gradient
      : part === "out"
        ? pooled
        : (ARITHMETIC[column.kind] ?? plain);
  return [element("strong", "", title), ...tell(about)].filter(Boolean);
}

// Outlines as [place, slot, top, left, height, width], the last four in shares of that tile.
export function outlines({ columns }, { place, slot, part, pixel }) {
  const [column, input] = [columns[place], columns[0]];
  const box = (field, step, [height, width]) => {
    const [top, left] = field.map(([first, jump], axis) => first + pixel[axis] * step * jump);
    return [top / height, left / width, field[0][2] / height, field[1][2] / width];
  };
  if (!isMap(column.shape)) {
    if (place !== 1 || !isImage(input) || !column.now.inputs) return [];
    const [height, width, channels] = input.shape;
    const pixels = column.now.sources[slot]
      .filter((_, rank) => column.now.terms.at(slot, rank))
      .map((index) => Math.floor(index / channels));
    return pixels.map((at) => [0, 0, Math.floor(at / width) / height, (at % width) / width, 1 / height, 1 / width]);
  }
  const {
    step,
    shape: [, height, width],
  } = column.now[part === "out" ? "out" : "active"];
  const found = [[place, slot, pixel[0] / height, pixel[1] / width, 1 / height, 1 / width, part]];
  const field = part === "out" ? column.outField : column.field;
  if (place && field) found.push([0, 0, ...box(field, step, input.shape)]);
  if (part === "out" && column.pool) found.push([place, slot, ...box(column.pool, step, column.shape), "active"]);
  if (part !== "out" && place > 1 && column.kind === "conv") {
    const source = columns[place - 1];
    source.nodes.forEach((_, from) => found.push([place - 1, from, ...box(column.window, step, source.outShape)]));
  }
  return found;
}
