// Makes a PostgreSQL server on loopback seem to be across a network.
import { once } from "node:events";
import net from "node:net";

/** Starts a proxy that holds what the database's clients send for `roundTripMs`, and returns the URL through it. */
export async function distantDatabase(scope, databaseURL, roundTripMs) {
  const url = new URL(databaseURL);
  const serverPort = url.port || 5432;
  const proxy = net.createServer({ noDelay: true }, (client) => {
    const server = net.connect({ host: "127.0.0.1", port: serverPort, noDelay: true });
    client.on("data", (bytes) => setTimeout(() => server.write(bytes), roundTripMs));
    server.pipe(client);
    closeTogether(client, server);
    closeTogether(server, client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  scope.after(() => proxy.close());
  url.port = proxy.address().port;
  return url.href;
}

function closeTogether(socket, other) {
  socket.on("close", () => other.destroy());
  socket.on("error", (error) => {
    // A reset is how a killed node or an ended session hangs up, and the other side hears of it by the close.
    if (!["ECONNRESET", "EPIPE"].includes(error.code)) console.error(`The database's proxy failed: ${error.message}`);
  });
}
