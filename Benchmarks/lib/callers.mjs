// The clients that make the requests of a benchmark. Each throws unless every answer is a success.
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { ADMIN_KEY } from "../../Tests/Acceptance/lib/world.mjs";
import { compile } from "./programs.mjs";

export const APP = "/v1/apps/shop";
export const AUTHORIZATION = { authorization: `Bearer ${ADMIN_KEY}` };

/** h2load's options for 64 HTTP/1.1 connections. It refuses to make fewer requests than it has connections. */
export const HTTP1_CONNECTIONS = 64;
export const OVER_HTTP1 = ["--h1", `-c${HTTP1_CONNECTIONS}`];

/**
 * Compiles c/load.c, and returns a function that posts `count` different requests over HTTP/2 with it. In their path,
 * headers and body, `{n}` and `{token}` stand for one of `devices` devices, and `{unique}` for a key.
 */
export async function makeVariedCaller(rig, devices) {
  const program = await compile(rig.scope, "load", rig.world.dir);
  return ({ port }, count, { path, headers, body }) =>
    rig.run(program, [port, count, devices, path, JSON.stringify(body), ...Object.entries(headers).flat()]);
}

/** Posts one request `count` times with h2load. */
export async function postRepeatedly(rig, { port }, count, { path, headers, body }, h2loadOptions) {
  const report = await rig.run("h2load", [
    ...h2loadOptions,
    `-n${count}`,
    `-d${rig.world.write(`body-${port}.json`, JSON.stringify(body))}`,
    ...Object.entries(headers).map(([name, value]) => `-H${name}: ${value}`),
    `http://127.0.0.1:${port}${path}`,
  ]);
  if (!report.includes(` ${count} succeeded, 0 failed`)) {
    throw new Error(`Some of h2load's requests failed.\n${report}`);
  }
}

/**
 * Times one HTTP/1.1 request to `route`, which follows the app's path. With a `body` it is by default a POST. It
 * makes a connection of its own, unless an `agent` has one open.
 */
export async function timeRequest({ port }, route, { body, method = body ? "POST" : "GET", agent = false } = {}) {
  const path = route.startsWith("/") ? route : route ? `${APP}/${route}` : APP;
  const signal = AbortSignal.timeout(60_000);
  const began = performance.now();
  const request = http.request({ host: "127.0.0.1", port, method, path, headers: AUTHORIZATION, agent, signal });
  const [response] = await once(request.end(body && JSON.stringify(body)), "response");
  const answer = await text(response);
  const milliseconds = performance.now() - began;
  if (response.statusCode >= 300) throw new Error(`${method} ${path} was answered ${response.statusCode}: ${answer}`);
  return { milliseconds, json: answer ? JSON.parse(answer) : undefined };
}

/** Sends one push, waits for its outcome, and returns the milliseconds that this took. */
export async function timeSend(gateway, notification, agent) {
  const { milliseconds, json } = await timeRequest(gateway, "notifications?wait=30", { body: notification, agent });
  if (json.counts.accepted !== 1) throw new Error(`A single send ended with ${JSON.stringify(json.counts)}.`);
  return milliseconds;
}
