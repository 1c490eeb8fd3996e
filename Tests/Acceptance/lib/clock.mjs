// A gateway under a wall clock that the test sets. Needs cc.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { BUNDLE_ID, selfSigned, sleep, token, World } from "./world.mjs";

export const HOUR = 3_600_000;

/** A gateway whose own wall clock `shift(ms)` sets ahead. It signs in with a certificate, since a token would carry the false time. */
export async function launchWithClock(t, prepare = () => {}) {
  const world = await World.create(t);
  const source = world.write(
    "clock.c",
    `
    #define _GNU_SOURCE
    #include <fcntl.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    #include <sys/syscall.h>
    #include <time.h>
    #include <unistd.h>
    static volatile long *offset;
    __attribute__((constructor)) static void map(void) { offset = mmap(0, 8, PROT_READ, MAP_SHARED, open(getenv("CLOCK_FILE"), O_RDONLY), 0); }
    int clock_gettime(clockid_t clock, struct timespec *time) {
      int result = syscall(SYS_clock_gettime, clock, time);
      if (clock == CLOCK_REALTIME && offset) time->tv_sec += *offset;
      return result;
    }`,
  );
  execFileSync("cc", ["-shared", "-fPIC", "-o", `${world.dir}/clock.so`, source]);
  const { cert, key } = selfSigned(world.dir, "push", `/UID=${BUNDLE_ID}/CN=Apple Push Services`, undefined, 4000);
  Object.assign(world.apns, {
    key_file: undefined,
    key_id: undefined,
    team_id: undefined,
    certificate_file: world.write("push.pem", `${cert}${key}`),
  });
  const file = world.write("offset", Buffer.alloc(8));
  const shift = (ms) =>
    fs.writeFileSync(file, Buffer.from(BigInt64Array.of(BigInt(Math.round(ms / 1000))).buffer), { flag: "r+" });
  await prepare(world);
  const gateway = await world.start({ env: { LD_PRELOAD: `${world.dir}/clock.so`, CLOCK_FILE: file } });
  await gateway.register({ token: token(1_000_000), user: "u", time_zone: "UTC" });
  const downFor = async (ms) => {
    await gateway.stop("SIGTERM");
    shift(ms);
    await gateway.start();
    await sleep(1500);
  };
  return { world, gateway, apns: world.production, shift, downFor };
}
