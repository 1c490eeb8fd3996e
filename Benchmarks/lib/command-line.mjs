// Reads the command line, and writes the help, from the commands' own descriptions.
import { parseArgs } from "node:util";

/**
 * @typedef {object} Command
 * @property {string} name
 * @property {string} description
 * @property {Record<string, Option>} options By their names in camel case: `delayMs` is `--delay-ms`.
 * @property {Record<string, {summary: string, needsPostgres?: boolean}>} workloads In the order in which they run.
 * @property {(scope: object, options: object, workloads: string[]) => Promise<object>} run Returns the figures.
 *
 * @typedef {object} Option A whole number, unless it is a switch or has a `placeholder` for text.
 * @property {string} summary
 * @property {number} [usual] Its default.
 * @property {number} [tiny] Its default with `--tiny`, where that differs.
 * @property {number} [least] The least that it may be, if that is not 1.
 * @property {string} [placeholder]
 * @property {boolean} [isSwitch] It takes no value, and is true if given.
 */

export class UsageError extends Error {}

export const usesPostgres = Boolean(process.env.MARTLET_TEST_POSTGRES);

const flagOf = (name) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Chooses among `commands` by the first word, or else takes the first of them. */
export function parseCommandLine(commands, words) {
  const named = commands.find(({ name }) => name === words[0]);
  const command = named ?? commands[0];
  const { values, positionals } = splitWords(command, words.slice(named ? 1 : 0));
  const options = { tiny: Boolean(values.tiny) };
  for (const [name, option] of Object.entries(command.options)) {
    options[name] = readOption(flagOf(name), option, values);
  }
  const workloads = chooseWorkloads(command, positionals);
  return { command, isNamed: Boolean(named), wantsHelp: Boolean(values.help), options, workloads };
}

function splitWords(command, args) {
  const options = { help: { type: "boolean", short: "h" }, tiny: { type: "boolean" } };
  for (const [name, { isSwitch }] of Object.entries(command.options)) {
    options[flagOf(name)] = { type: isSwitch ? "boolean" : "string" };
  }
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    // The rest of Node's message is advice on passing a positional argument that starts with a dash.
    throw new UsageError(`${command.name}: ${error.message.split(/\.\s/)[0]}.`);
  }
}

function readOption(flag, { usual, tiny = usual, least = 1, placeholder, isSwitch }, values) {
  if (isSwitch) return Boolean(values[flag]);
  const text = values[flag];
  if (text === undefined) return values.tiny ? tiny : usual;
  if (placeholder) return text;
  if (!/^\d+$/.test(text) || Number(text) < least) {
    throw new UsageError(`--${flag} takes a whole number of at least ${least}.`);
  }
  return Number(text);
}

function chooseWorkloads({ name: commandName, workloads }, named) {
  const canRun = (name) => usesPostgres || !workloads[name].needsPostgres;
  for (const name of named) {
    if (!Object.hasOwn(workloads, name)) throw new UsageError(`${commandName} has no workload named ${name}.`);
    if (!canRun(name)) throw new UsageError(`${name} needs MARTLET_TEST_POSTGRES.`);
  }
  return named.length ? named : Object.keys(workloads).filter(canRun);
}

export function help(commands) {
  return `Usage: Benchmarks/run [COMMAND] [OPTION...] [WORKLOAD...]

Measures a built gateway on loopback. The default command is cpu, and by default a command runs all its workloads.
The last line of the output has the figures as JSON. docs/performance.md explains the method.

${commands.map(describe).join("\n\n")}

Every command
${row("--tiny", "Uses sizes so small that the run takes seconds, and its figures mean nothing.")}
${row("MARTLET", "In the environment, names the binary. The default is .build/release/martlet.")}
${row("MARTLET_TEST_POSTGRES", "In the environment, names a server to store in. scripts/with-postgres sets it.")}
${row("MARTLET_TEST_POSTGRES_ADMIN", "The same server as a superuser, which cluster needs.")}

It needs Node, cc, curl, openssl, and Debian's libnghttp2-dev, libsqlite3-dev, libssl-dev, nghttp2-client and
nghttp2-proxy.`;
}

function describe({ name, description, options, workloads }) {
  const workloadRows = Object.entries(workloads).map(([name, { summary }]) => row(name, summary));
  const optionRows = Object.entries(options).map(([name, { summary, usual, placeholder = "N", isSwitch }]) => {
    const term = isSwitch ? `--${flagOf(name)}` : `--${flagOf(name)} ${placeholder}`;
    return row(term, usual === undefined ? summary : `${summary} The default is ${usual}.`);
  });
  const paragraphs = [`${name}\n${description.replace(/^/gm, "  ")}`, workloadRows.join("\n"), optionRows.join("\n")];
  return paragraphs.filter(Boolean).join("\n\n");
}

const row = (term, text) => `  ${term.padEnd(27)} ${text}`;
