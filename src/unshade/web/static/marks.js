// What the user drew on a photo: brush and eraser strokes, and a box round a face.

const MASK_SIDE = 2048; // px; the server stretches the mask to the photo's size
const SMALLEST_BOX = 16; // photo px; less is a slip of the hand

/** A mark is {tool, width, points}, in photo pixels. */
export const boxOf = ({ points }) => {
  const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)].map(Math.floor);
};

export const isSlip = (mark) =>
  mark.tool === "box" && Math.min(...boxOf(mark).slice(2)) < SMALLEST_BOX;

export const strokesOf = (marks) => marks.filter(({ tool }) => tool !== "box");

/** The region that the strokes select, opaque in `colour`. Erasing first starts from everything. */
export function paint(context, strokes, { width, height }, colour) {
  context.save();
  context.fillStyle = context.strokeStyle = colour;
  context.lineCap = context.lineJoin = "round";
  if (strokes[0]?.tool === "erase") context.fillRect(0, 0, width, height);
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
export function maskOf(marks, size) {
  const strokes = strokesOf(marks);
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
