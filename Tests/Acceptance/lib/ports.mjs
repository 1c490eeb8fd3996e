// Ports for servers that are told where to listen, or that stop and come back at the same address.
// Asking the kernel for a free port is not enough for those: until the server has bound it, and whenever the server is
// down, the kernel may give the same port to any other listener or outgoing connection.
import { randomInt } from "node:crypto";
import dgram from "node:dgram";
import { once } from "node:events";
import net from "node:net";

/** Below 32768, where the ports begin that Linux hands out by itself. */
const [FIRST_PORT, PORT_COUNT] = [20_000, 12_000];

/** A TCP port on loopback that nothing listens on, and that no other test is given while this process lives. */
export async function freePort() {
  const start = randomInt(PORT_COUNT);
  for (let offset = 0; offset < PORT_COUNT; offset++) {
    const port = FIRST_PORT + (start + offset) % PORT_COUNT;
    if (await reserve(port) && await canListen(port)) return port;
  }
  throw new Error(`all ${PORT_COUNT} ports from ${FIRST_PORT} on are taken`);
}

/** The UDP port of the same number serves as a lock between test processes. It is released when this one ends. */
async function reserve(port) {
  const lock = dgram.createSocket("udp4").unref();
  if (await isBound(lock.bind(port, "127.0.0.1"))) return true;
  lock.close();
  return false;
}

async function canListen(port) {
  const server = net.createServer();
  if (!await isBound(server.listen(port, "127.0.0.1"))) return false;
  await once(server.close(), "close");
  return true;
}

async function isBound(socket) {
  try {
    await once(socket, "listening");
    return true;
  } catch (error) {
    if (error.code === "EADDRINUSE") return false;
    throw error;
  }
}
