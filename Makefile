PACKAGES := ca-certificates pkg-config libnghttp2-dev libssl-dev libsqlite3-dev libyaml-dev libcurl4-openssl-dev zlib1g-dev libjemalloc-dev libcctz-dev libicu-dev tzdata

RELEASE := -c release --static-swift-stdlib --product martlet
SWIFT_FILES := Package.swift Plugins Sources Tests

.PHONY: run help build build-postgres install package lint format clean setup setup-node setup-python setup-bench
.PHONY: test test-postgres test-asan test-acceptance test-clients test-browser test-console test-interop
.PHONY: fuzz soak soak-postgres
.PHONY: bench bench-postgres check-package check-image check-debian13 check-upgrade check-released-clients check-apple check-android

## Builds and starts the gateway with its APNs simulator. Flags go in ARGS.
run: build
	.build/release/martlet dev $(ARGS)

## Lists these targets.
help:
	@awk -F: '/^## / { text = substr($$0, 4); next } text { printf "%-16s %s\n", $$1, text; text = "" }' Makefile

## Leaves .build/release/martlet, with the Swift runtime linked in.
build: setup
	swift build $(RELEASE)

## The same with the PostgreSQL store, in .build/postgres/release/martlet.
build-postgres: setup
	@scripts/install-packages libpq-dev
	swift build $(RELEASE) --traits Postgres --scratch-path .build/postgres

## The Swift tests.
test: setup
	swift test

## The storage contract tests and the simulation on a throw-away PostgreSQL, and gateways that outlive its crash.
test-postgres: build-postgres setup-node
	@scripts/install-packages postgresql
	scripts/with-postgres swift test --traits Postgres --scratch-path .build/postgres --filter 'ContractTests|SimulationTests|PostgresTests|RoundTripTests|SideBySideTests|LogPartitionTests|OwnershipModelTests|NotificationLifeTests|SharingTests'
	MARTLET=.build/postgres/release/martlet node --test --test-reporter=spec Tests/Soak/outage.test.mjs

## The tests under AddressSanitizer, which cannot run XCTest's entry point.
test-asan: setup
	ASAN_OPTIONS=detect_leaks=0 swift test --sanitize address --disable-xctest --scratch-path .build/asan

## libFuzzer on each reader of our own, for FUZZ_SECONDS each.
fuzz: setup
	scripts/fuzz $(or $(FUZZ_SECONDS),600)

## Mixed load against a faulty simulator, with the gateway killed again and again. ARGS=--help lists the options.
soak: build setup-node
	@scripts/install-packages sqlite3
	node --test-reporter=spec Tests/Soak/soak.mjs $(ARGS)

## The same on three nodes and a throw-away PostgreSQL, with kills, freezes and silent connections.
soak-postgres: build-postgres setup-node
	@scripts/install-packages postgresql
	MARTLET=.build/postgres/release/martlet node --test-reporter=spec Tests/Soak/soak.mjs --nodes 3 $(ARGS)

## The black-box suites, against the release binary. Name suites in ARGS.
test-acceptance: build setup-node
	Tests/Acceptance/run $(ARGS)

## The libraries: their linters, type checkers and tests, their guides' samples, and the scenarios that they share.
test-clients: build setup-node
	swift build --product ScenarioDriver
	scripts/with-tools Clients/js/check
	scripts/with-tools Clients/kotlin/check
	Clients/python/check
	scripts/with-tools node --test --test-reporter=spec Tests/Clients/*.test.mjs

## Web Push in a real Firefox, on a network that has only loopback.
test-browser: build setup-node
	scripts/install-packages firefox-esr iproute2
	scripts/loopback-only node --test --test-reporter=spec Tests/Browser/firefox.test.mjs

# Playwright needs Node 20 and Debian 12 has 18, so these tests run on the Node that comes with Playwright.
## The console in headless Chromium, on a network that has only loopback. SCREENSHOTS names a folder for pictures.
test-console: build setup-node setup-python
	@scripts/install-packages chromium iproute2
	scripts/loopback-only .build/python/lib/*/site-packages/playwright/driver/node --test --test-concurrency=1 --test-reporter=spec Tests/Console/*.test.mjs

## Other people's programs: nginx, promtool, Apprise, a generated client, and two providers' clients on the simulator.
test-interop: build setup-node setup-python
	@scripts/install-packages iproute2 nginx-light prometheus
	PATH="$(CURDIR)/.build/python/bin:$$PATH" scripts/loopback-only node --test --test-reporter=spec Tests/Interop/*.test.mjs

## The benchmarks. ARGS=--help lists them.
bench: build setup-bench
	Benchmarks/run $(ARGS)

## The same on a throw-away PostgreSQL.
bench-postgres: build-postgres setup-bench
	@scripts/install-packages postgresql
	MARTLET=.build/postgres/release/martlet scripts/with-postgres Benchmarks/run $(ARGS)

## The binary, with PostgreSQL support, and its shell completions.
install: build-postgres
	scripts/install-files .build/postgres/release/martlet "$(DESTDIR)$(or $(PREFIX),/usr/local)"

## A .deb and a .tar.gz in dist/.
package: build-postgres
	@scripts/install-packages dpkg-dev
	scripts/package .build/postgres/release/martlet

## Installs the .deb into a bare Debian root, and sends a push from there. Needs root.
check-package: package
	Tests/Packaging/check-package

## Builds the Dockerfile with buildah, and sends a push through the image's entry point. Needs root.
check-image:
	Tests/Packaging/check-image

## Follows the README in a Debian 13 root: builds, and sends a push. Needs root.
check-debian13:
	Tests/Packaging/check-debian13

## Fills SQLite and PostgreSQL with each release, or with the version in FROM, and has today's binary take them over.
check-upgrade: build-postgres setup-node
	@scripts/install-packages postgresql sqlite3
	node --test --test-reporter=spec Tests/Releases/census.test.mjs Tests/Releases/openapi-losses.test.mjs
	FROM="$(FROM)" MARTLET=.build/postgres/release/martlet scripts/with-postgres node --test --test-reporter=spec Tests/Releases/upgrade.test.mjs

## Runs each release's MartletClient and martlet.js against today's gateway, and compares MartletClient's interface.
check-released-clients: build setup-node
	FROM="$(FROM)" node --test --test-concurrency=1 --test-reporter=spec Tests/Releases/martlet-js.test.mjs Tests/Releases/swift-*.test.mjs

## Compiles MartletClient's Apple layer and the manual's Swift samples against stubs of Apple's frameworks.
check-apple: setup-node
	node --test --test-reporter=spec Tests/Apple/apple.test.mjs

## Compares the fakes of Android's classes with Android's published signatures. The script says what else it takes in ARGS.
check-android:
	scripts/with-tools Clients/kotlin/check-signatures $(ARGS)

## Checks the Swift code's format. .ci/run lints the other languages too.
lint:
	swift format lint --strict --parallel --recursive $(SWIFT_FILES)

## Formats the Swift code.
format:
	swift format --in-place --parallel --recursive $(SWIFT_FILES)

## Installs the Debian packages that the build needs.
setup:
	@scripts/install-packages $(PACKAGES)

setup-node:
	@command -v node >/dev/null || scripts/install-packages nodejs
	@scripts/install-packages curl openssl

setup-python:
	@scripts/install-packages python3-venv
	@[ -x .build/python/bin/pip ] || python3 -m venv .build/python
	@.build/python/bin/pip install --quiet --disable-pip-version-check --requirement .ci/requirements.txt

setup-bench: setup-node
	@scripts/install-packages nghttp2-client nghttp2-proxy

## Deletes all that was built.
clean:
	rm -rf .build dist
