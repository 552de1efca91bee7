// What the user drew on a photo: brush and eraser strokes, and boxes round faces.

import { clamp } from "./camera.js";

const MASK_SIDE = 2048; // px; the server stretches the mask to the photo's size
const SMALLEST_BOX = 16; // photo px; less is a slip of the hand
const HEAD = 1.6; // times as wide as the box round its face

/** A mark is {tool, width, points}, in photo pixels. */
const boxOf = ({ points }) => {
  const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)].map(Math.floor);
};

export const isSlip = (mark) =>
  mark.tool === "box" && Math.min(...boxOf(mark).slice(2)) < SMALLEST_BOX;

export const strokesOf = (marks) => marks.filter(({ tool }) => tool !== "box");

export const boxesOf = (marks) => marks.filter(({ tool }) => tool === "box").map(boxOf);

/** Erasing first protects a part of the photo, where brushing first picks one out. */
export const isProtecting = (strokes) => strokes[0]?.tool === "erase";

/** Whether a stroke passes over a face, or the hair and neck round it. */
export function touchesFace({ points, width: thickness }, faces) {
  return faces.some(({ box: [left, top, width, height] }) => {
    const reach = (HEAD * Math.max(width, height) + thickness) / 2;
    const centre = [left + width / 2, top + height / 2];
    return points.some((point, n) => distanceToLine(centre, point, points[n + 1] ?? point) < reach);
  });
}

function distanceToLine([x, y], [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0, 0, 1);
  return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
}

/** The region that the strokes select, opaque in `colour`. Erasing first starts from everything. */
export function paint(context, strokes, { width, height }, colour) {
  context.save();
  context.fillStyle = context.strokeStyle = colour;
  context.lineCap = context.lineJoin = "round";
  if (isProtecting(strokes)) context.fillRect(0, 0, width, height);
  for (const stroke of strokes) {
    context.globalCompositeOperation = stroke.tool === "erase" ? "destination-out" : "source-over";
    context.lineWidth = stroke.width;
    context.beginPath();
    // A line of no length would leave no dot.
    context.moveTo(stroke.points[0][0] + 0.01, stroke.points[0][1]);
    for (const point of stroke.points) context.lineTo(...point);
    context.stroke();
  }
  context.restore();
}

/** The strokes as a PNG, white where the photo is to be fixed; nothing if there are none. */
export function maskOf(strokes, size) {
  if (!strokes.length) return undefined;
  const scale = Math.min(1, MASK_SIDE / Math.max(size.width, size.height));
  const canvas = new OffscreenCanvas(Math.ceil(size.width * scale), Math.ceil(size.height * scale));
  const context = canvas.getContext("2d");
  context.scale(canvas.width / size.width, canvas.height / size.height);
  paint(context, strokes, size, "white");
  context.globalCompositeOperation = "destination-over";
  context.fillRect(0, 0, size.width, size.height);
  return canvas.convertToBlob();
}
