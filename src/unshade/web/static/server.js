// The HTTP API, as the page calls it.

export class Failure extends Error {
  constructor({ error, detail }) {
    super(detail);
    this.code = error;
  }
}

/** Send a request and return its response, or throw a Failure. Empty parameters are left out. */
export async function call(method, path, parameters = {}, options = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(pairs)}`, { method, ...options });
  } catch {
    throw new Failure({
      error: "offline",
      detail: "The server does not answer. Check that “unshade serve” is still running.",
    });
  }
  if (!response.ok) throw new Failure(await response.json());
  return response;
}

export const json = async (...request) => (await call(...request)).json();

export const picture = async (path, parameters) =>
  createImageBitmap(await (await call("GET", path, parameters)).blob());

/** Tell the server to let go of something. It does so in time anyway, so a failure is no matter. */
export const forget = (path) => call("DELETE", path, {}, { keepalive: true }).catch(() => {});

/** Make a request for its owner, who is told of a failure. A busy server just gets a pause. */
export async function attempt(owner, request) {
  try {
    await request();
  } catch (error) {
    if (error.code === "busy") await new Promise((wake) => setTimeout(wake, 1000));
    else owner.fail(error);
  }
}

/** Have the browser download an address. Without a name, it takes the server's. */
export function download(href, name = "") {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** Hand a response to the browser as a download; returns the server's notes on the file. */
export async function save(response) {
  const [, name] = response.headers.get("Content-Disposition").split("UTF-8''");
  const address = URL.createObjectURL(await response.blob());
  download(address, decodeURIComponent(name));
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  return JSON.parse(response.headers.get("Unshade-Notes") ?? "[]");
}
