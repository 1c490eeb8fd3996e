// Talks to a rig's PostgreSQL database directly, whatever proxy its gateways go through.
import { familyCPUSeconds, parentOf } from "./usage.mjs";

export const databaseURL = (rig, server = process.env.MARTLET_TEST_POSTGRES) => `${server}/${rig.world.postgresName}`;

async function psql(rig, url, statements) {
  const commands = statements.flatMap((statement) => ["-c", statement]);
  return (await rig.run("psql", ["-XAtq", "-v", "ON_ERROR_STOP=1", ...commands, url])).trim();
}

/** Runs statements as the gateways' role, each in a transaction of its own, and returns their output. */
export const query = (rig, ...statements) => psql(rig, databaseURL(rig), statements);

/** The same as a superuser. */
export const administer = (rig, ...statements) =>
  psql(rig, databaseURL(rig, process.env.MARTLET_TEST_POSTGRES_ADMIN), statements);

/** Does now what the server would do later in the background, so that this does not fall into a measurement. */
export const settle = (rig) => administer(rig, "VACUUM ANALYZE", "CHECKPOINT");

/** Returns a function that gives the CPU seconds of the whole server so far. The server must be on this machine. */
export async function watchServerCPU(rig) {
  const checkpointer = await administer(rig, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");
  const postmaster = parentOf(checkpointer);
  return () => familyCPUSeconds(postmaster);
}
