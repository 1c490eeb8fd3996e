// A certificate authority of a test's own.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { selfSigned } from "./world.mjs";

/** Makes an authority in `dir`. Returns its certificate's file, and a key and a certificate for 127.0.0.1 from it. */
export function newAuthority(dir, name) {
  const authority = selfSigned(dir, name, `/CN=${name}`, `DNS:${name}.invalid`);
  const [keyFile, certFile] = ["key", "crt"].map((ending) => path.join(dir, `${name}-server.${ending}`));
  const options = [
    ["req", "-x509", "-nodes", "-days", "2"],
    ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    ["-CA", authority.certFile, "-CAkey", authority.keyFile],
    ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"],
    ["-keyout", keyFile, "-out", certFile],
  ];
  execFileSync("openssl", options.flat(), { stdio: "pipe" });
  return { certFile: authority.certFile, server: { key: fs.readFileSync(keyFile), cert: fs.readFileSync(certFile) } };
}
