PACKAGES := ca-certificates pkg-config libnghttp2-dev libssl-dev libsqlite3-dev libyaml-dev
SWIFT_FILES := Package.swift Plugins Sources Tests

.PHONY: run build test lint format setup clean

## Builds and starts the gateway with its APNs simulator. Flags go in ARGS.
run: build
	.build/release/martlet dev $(ARGS)

## Leaves .build/release/martlet, with the Swift runtime linked in.
build: setup
	swift build -c release --static-swift-stdlib --product martlet

test: setup
	swift test

lint:
	swift format lint --strict --parallel --recursive $(SWIFT_FILES)

format:
	swift format --in-place --parallel --recursive $(SWIFT_FILES)

setup:
	@scripts/install-packages $(PACKAGES)

clean:
	rm -rf .build
