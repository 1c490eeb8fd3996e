// What `make setup-python` installs for these tests. Playwright's package on PyPI carries its Node library.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";

const program = (name) => fileURLToPath(new URL(`../../../.build/python/bin/${name}`, import.meta.url));
const folder = execFileSync(program("python"), ["-c", "import playwright; print(*playwright.__path__)"]);

export const { chromium } = createRequire(import.meta.url)(path.join(String(folder).trim(), "driver/package"));
export const OIDC_PROVIDER_MOCK = program("oidc-provider-mock");
