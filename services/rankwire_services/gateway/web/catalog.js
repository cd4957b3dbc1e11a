// The methods and presets that this gateway has. They do not change while it runs.

import { get } from "./api.js";

/** As `GET /v1/catalog` gives it, once `readCatalog` has returned. */
export let catalog = null;

export async function readCatalog(signal) {
  catalog ??= await get("catalog", {}, { signal });
}
