GO ?= go
GOLANGCI_LINT ?= golangci-lint
TOOLS = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/noctua-ci

# Only the linting of JavaScript needs Node. Its tools are installed outside the repository, in a folder named for their versions.
# These run on Node 18, which Debian 12 has.
JS_PACKAGES = eslint@9.39.1 @eslint/js@9.39.1 typescript@5.9.3
JS_TOOLS = $(TOOLS)/js-$(firstword $(shell echo $(JS_PACKAGES) | cksum))
JS = $(wildcard internal/web/assets/*.js)

.PHONY: build dist demo test test-long test-race fuzz servers test-integration test-superset lint lint-js lint-clients bench bench-warehouses calibrate clean

build:
	$(GO) build -o bin/noctua ./cmd/noctua

# Writes dist/noctua-VERSION-OS-ARCH.tar.gz, for the system that it runs on.
RELEASE = noctua-$(shell sed -n '/^## /{s///p;q;}' CHANGELOG.md)-$(shell $(GO) env GOOS)-$(shell $(GO) env GOARCH)
DIST = dist
TRIM = -trimpath
dist:
	rm -rf $(DIST)/$(RELEASE)
	mkdir -p $(DIST)/$(RELEASE)/completions
	$(GO) build $(TRIM) -ldflags '-s -w' -o $(DIST)/$(RELEASE)/noctua ./cmd/noctua
	cp -R README.md CHANGELOG.md docs $(DIST)/$(RELEASE)
	cd $(DIST)/$(RELEASE) && ./noctua schema > noctua.schema.json && ./noctua completion bash > completions/noctua.bash && \
		./noctua completion zsh > completions/_noctua && ./noctua completion fish > completions/noctua.fish
	tar -C $(DIST) -czf $(DIST)/$(RELEASE).tar.gz $(RELEASE)

demo: build
	bin/noctua demo

test:
	$(GO) test -short ./...

# The packages whose random tests `make test` cuts short.
test-long:
	$(GO) test -p 1 -timeout 30m $(sort $(dir $(shell grep -rlF --include='*_test.go' 'fixture.Rounds' .)))

# The packages that start goroutines of their own, less the tools that only measure or serve tests. Those of scorecard test its kernel.
# The detector would otherwise wait a second at the end of each command of a script.
THREADED = $(sort ./scorecard/ $(dir $(shell grep -rlE --include='*.go' --exclude='*_test.go' --exclude-dir=bench --exclude-dir=calibrate --exclude-dir=testservers '^\s*go |\.Go\b' .)))
test-race:
	GORACE=atexit_sleep_ms=0 $(GO) test -race -p 1 -timeout 60m $(THREADED)

# Runs each fuzz target whose package:name matches FUZZ for FUZZTIME. What fails is saved in testdata/fuzz, and `make test` replays it.
FUZZ = .
FUZZTIME = 2m
fuzz:
	set -e; for target in $$(grep -ro --include='*_test.go' '^func Fuzz[[:alnum:]]*' . | sed 's|/[^/]*:func |:|' | grep -E '$(FUZZ)' | sort); do \
		echo "$$target"; $(GO) test -run '^$$' -fuzz "^$${target#*:}\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(FUZZFLAGS) "$${target%:*}"; \
	done

# Installs what is missing of Trino, PostgreSQL and Chromium.
servers:
	.ci/servers

# The tests in files with the tag `integration` share one Trino and one PostgreSQL. RUN picks some, for example RUN=Browser.
INTEGRATION = $(shell grep -rl --include='*_test.go' '^//go:build integration' .)
RUN = ^($(shell sed -n 's/^func \(Test[[:alnum:]_]*\).*/\1/p' $(INTEGRATION) | paste -sd '|' -))$$
test-integration: servers
	.ci/clients drivers
	$(GO) run -tags integration ./internal/testservers/with $(GO) test -tags integration -count 1 -p 1 -timeout 40m -run '$(RUN)' $(sort $(dir $(INTEGRATION)))

# Draws charts in a real Superset, and leaves one in bin/superset.png. SUPERSET=-record keeps its statements for `make test`.
test-superset:
	.ci/clients superset
	mkdir -p bin
	$(GO) test -tags superset -count 1 -run '^TestSuperset$$' ./clients -superset "$(TOOLS)/superset" -picture "$(CURDIR)/bin/superset.png" $(SUPERSET)

lint: lint-js lint-clients
	$(GO) vet -tags integration,superset ./...
	$(GOLANGCI_LINT) run ./...

lint-js:
	test -e "$(JS_TOOLS)/installed" || { npm install --prefix "$(JS_TOOLS)" --ignore-scripts --no-audit --no-fund $(JS_PACKAGES) && touch "$(JS_TOOLS)/installed"; }
	NODE_PATH="$(JS_TOOLS)/node_modules" "$(JS_TOOLS)/node_modules/.bin/eslint" --config .ci/eslint.config.cjs --max-warnings 0 $(JS)
	"$(JS_TOOLS)/node_modules/.bin/tsc" --allowJs --checkJs --strict --noEmit --target es2023 --lib es2023,dom,dom.iterable --moduleDetection legacy $(JS)

lint-clients:
	.ci/clients linters
	"$(TOOLS)/python-linters/bin/ruff" check --no-cache --config clients/python/pyproject.toml clients
	"$(TOOLS)/python-linters/bin/ruff" format --check --no-cache --config clients/python/pyproject.toml clients
	"$(TOOLS)/python-linters/bin/mypy" --cache-dir /dev/null --config-file clients/python/pyproject.toml clients/python/noctua clients/testdata
	LC_ALL=C.UTF-8 Rscript -e 'found <- lintr::lint_dir("clients", linters = lintr::linters_with_defaults(lintr::line_length_linter(120))); print(found); quit(status = length(found) > 0)'

# BENCH passes flags on, for example BENCH='-only UUID -runs 5'.
bench: build
	$(GO) build -o bin/bench ./bench
	bin/bench $(BENCH)

bench-warehouses: build servers
	$(GO) build -tags integration -o bin/bench-warehouses ./bench
	bin/bench-warehouses $(BENCH)

# CALIBRATE passes flags on, for example CALIBRATE='-only Ratio -seed 7'.
calibrate:
	$(GO) build -o bin/calibrate ./calibrate
	bin/calibrate $(CALIBRATE)

clean:
	rm -rf bin dist .bench noctua-demo
