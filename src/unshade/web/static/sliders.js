// A finger that lands on a slider may mean to scroll. Browsers move the slider at once all the
// same, so its changes are held back until the finger taps or moves sideways.

const SLOP = 8; // CSS px that a finger may move before its direction counts

export function yieldToScrolling(slider) {
  let touch = null; // {x, y, value, wanted, scrolling} while changes are held back

  function letGo() {
    const { wanted } = touch;
    touch = null;
    if (wanted === undefined) return;
    slider.value = wanted;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }

  slider.addEventListener("pointerdown", ({ pointerType, clientX: x, clientY: y }) => {
    touch = pointerType === "mouse" ? null : { x, y, value: slider.value };
  });
  slider.addEventListener("input", (event) => {
    if (!touch) return;
    event.stopPropagation();
    [touch.wanted, slider.value] = [slider.value, touch.value];
  });
  slider.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!touch || touch.scrolling) return;
    const [across, down] = [Math.abs(clientX - touch.x), Math.abs(clientY - touch.y)];
    if (Math.max(across, down) < SLOP) return;
    if (across > down) letGo();
    else touch.scrolling = true;
  });
  slider.addEventListener("pointerup", () => touch && !touch.scrolling && letGo());
  for (const type of ["touchend", "touchcancel", "keydown"]) {
    slider.addEventListener(type, () => (touch = null));
  }
}
