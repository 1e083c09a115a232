// Every request to the server. See routes.py.

import { boundsOf } from "./geometry.js";

export class ServerError extends Error {
  /** @param {string} message @param {number} status 0 if there was no answer */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {object} query */
function address(path, query) {
  return `/api/${path}?${new URLSearchParams(Object.entries(query))}`;
}

/** @param {string} url @param {RequestInit} [options] */
async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    if (options?.signal?.aborted) throw error;
    throw new ServerError("The viewer does not answer. Is `xray-detect view` still running?", 0);
  });
  if (!response.ok) throw new ServerError(await response.text(), response.status);
  return response;
}

/** @param {string} path @param {object} query */
async function get(path, query = {}) {
  return (await request(address(path, query))).json();
}

/** @param {string} path @param {object} query @param {object} content */
async function post(path, query = {}, content = {}) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const headers = {
    "Content-Type": content instanceof Blob ? "application/octet-stream" : "application/json",
  };
  return (await request(address(path, query), { method: "POST", headers, body })).json();
}

/** @param {ScanKey} scan @returns {ScanKey} */
export const keyOf = ({ name, page }) => ({ name, page });

/** @param {Drawing} drawing */
function withBoxes(drawing) {
  for (const pad of drawing.pads) pad.box = boundsOf(pad.outline);
  return drawing;
}

/** @returns {Promise<FolderFacts>} */
export const readFolder = () => get("folder");

/** @param {ListQuery} query @param {number} offset @param {number} limit @returns {Promise<Card[]>} */
export const listScans = (query, offset, limit) => get("scans", { ...query, offset, limit });

/** @param {ScanKey} scan @returns {Promise<Sheet>} */
export const readSheet = (scan) => get("scan", keyOf(scan));

/** @param {ScanKey} scan */
export const thumbnailAddress = (scan) => address("scan/thumbnail", keyOf(scan));

/** @param {ScanKey} scan */
export const overviewAddress = (scan) => address("scan/overview", keyOf(scan));

/** @typedef {(place: TilePlace, signal: AbortSignal) => Promise<ArrayBuffer>} TileReader */

/** @param {string} path @param {object} query @returns {TileReader} */
const tileReader = (path, query) => async (place, signal) =>
  (await request(address(path, { ...query, ...place }), { signal })).arrayBuffer();

/** @param {ScanKey} scan */
export const scanTiles = (scan) => tileReader("scan/tile", keyOf(scan));

/** @param {ScanKey} scan @param {number} sequence */
export const maskTiles = (scan, sequence) => tileReader("scan/mask", { ...keyOf(scan), sequence });

/** @param {Trial} trial */
export const trialTiles = (trial) => tileReader(`painting/trials/${trial.id}/mask`, {});

/** @param {AbortSignal} signal @returns {Promise<LiveState>} */
export const readLive = async (signal) => (await request(address("live", {}), { signal })).json();

/** @param {ScanKey} scan @returns {Promise<OtherStrokes>} */
export const readOtherStrokes = (scan) => get("painting/elsewhere", keyOf(scan));

/** @param {ScanKey} scan @param {boolean} alone @returns {Promise<Trial>} */
export const tryPainting = (scan, alone) => post("painting/trials", { ...keyOf(scan), alone });

/**
 * @param {Trial} trial
 * @param {Record<string, Record<string, number>>} limits by class
 * @returns {Promise<{ folder: string; command: string }>}
 */
export const saveModel = (trial, limits) => post(`painting/trials/${trial.id}/model`, {}, limits);

/** @param {ScanKey} scan */
export const readPads = (scan) => get("scan/pads", keyOf(scan)).then(withBoxes);

/** @param {ScanKey} scan @returns {Promise<number>} */
export const readRevision = (scan) => get("scan/revision", keyOf(scan));

/**
 * @param {ScanKey} scan
 * @param {{revision: number, digest: string, put: Item[], remove: string[]}} edit
 * @returns {Promise<{ revision: number; colours: Record<string, string> }>}
 */
export const storeEdit = (scan, edit) => post("scan/edits", keyOf(scan), edit);

/** @param {ScanKey} scan @param {DesignCard | null} design @param {PointPair[]} pairs */
export const labelScan = (scan, design, pairs = []) =>
  post("scan/labels", keyOf(scan), { design: design?.id, pairs });

/** @returns {Promise<DesignCard[]>} */
export const listDesigns = () => get("designs");

/** @param {DesignCard} design */
export const readDesign = (design) => get(`designs/${design.id}`).then(withBoxes);

/** @param {string} batch @param {File} file @returns {Promise<{scan: string | null}>} */
export const sendFile = (batch, file) => post(`drops/${batch}/files`, { name: file.name }, file);

/** @param {string} batch @returns {Promise<DesignCard>} */
export const finishDesign = (batch) => post(`drops/${batch}/design`);

/**
 * @returns {Promise<{ folder: string; images: number; parts: number; left_out: string[]; command:
 * string; }>}
 */
export const exportDataset = () => post("datasets");
