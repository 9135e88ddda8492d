// Numbers as colour: orange above zero and blue below. Zero is clear, which suits either theme.

import { bytes } from "./arrays.js";

const [ORANGE, BLUE] = [
  [232, 125, 8],
  [43, 131, 214],
];

const opacity = (share) => Math.min(1, Math.abs(share)) ** 0.65;

export function colour(share, alpha = opacity(share)) {
  return `rgb(${(share < 0 ? BLUE : ORANGE).join(" ")} / ${alpha.toFixed(3)})`;
}

export function fill(canvas, height, width, write) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  for (let row = 0, at = 0; row < height; row++) {
    for (let column = 0; column < width; column++, at += 4) write(image.data, at, row, column);
  }
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return canvas;
}

export function clear(canvas) {
  canvas.getContext("2d", { willReadFrequently: true }).clearRect(0, 0, canvas.width, canvas.height);
}

function put(pixels, at, share, alpha) {
  const hue = share < 0 ? BLUE : ORANGE;
  pixels[at] = hue[0];
  pixels[at + 1] = hue[1];
  pixels[at + 2] = hue[2];
  pixels[at + 3] = 255 * alpha;
}

export function paintPlane(canvas, { height, width, share }, strength = 1) {
  return fill(canvas, height, width, (pixels, at, row, column) => {
    const value = share(row, column);
    if (value) put(pixels, at, value, strength * opacity(value));
  });
}

// `count` planes in rows of `across`, faintly grey where they are zero.
export function paintTiles(canvas, { count, across, height, width, plane }) {
  const gap = +(height > 2);
  const planes = Array.from({ length: count }, (_, unit) => plane(unit));
  const [tall, wide] = [height + gap, width + gap];
  return fill(canvas, Math.ceil(count / across) * tall, across * wide, (pixels, at, row, column) => {
    const tile = planes[Math.floor(row / tall) * across + Math.floor(column / wide)];
    if (!tile || row % tall === height || column % wide === width) return;
    const value = tile.share(row % tall, column % wide);
    if (opacity(value) > 0.08) put(pixels, at, value, opacity(value));
    else pixels.set([138, 147, 160, 30], at);
  });
}

// Weights that read red, green and blue are shown in those colours, around grey.
export function paintKernel(canvas, kernels, unit) {
  if (kernels.shape[1] !== 3) return paintPlane(canvas, kernels.plane(unit, 0));
  const planes = [0, 1, 2].map((channel) => kernels.plane(unit, channel));
  return fill(canvas, planes[0].height, planes[0].width, (pixels, at, row, column) => {
    planes.forEach((plane, channel) => (pixels[at + channel] = 128 + 190 * plane.share(row, column)));
    pixels[at + 3] = 255;
  });
}

export function paintImage(canvas, { shape: [height, width, channels], data }) {
  const given = bytes(data);
  return fill(canvas, height, width, (pixels, at, row, column) => {
    const first = (row * width + column) * channels;
    for (let channel = 0; channel < 3; channel++) pixels[at + channel] = given[first + (channel % channels)];
    pixels[at + 3] = 255;
  });
}
