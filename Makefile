.PHONY: demo test test-all test-cloud campaign test-tools bench test-release docs lint check-platforms test-wine dist

# Runs examples/quickstart on the sandbox.
demo:
	@scripts/demo

# The unit tests, and the life cycle of each resource. Tests often wait, so more run at once than there are cores.
SLOW_TESTS = examples:: killed:: reports::unanswered::
test: test-tools
	cargo test --locked --no-run
	cargo test --locked --lib
	cargo test --locked --test terraform -- any_cloud:: $(addprefix --skip ,$(SLOW_TESTS)) --test-threads=8

# Adds the faults, the kills, the upgrades, the examples and the manual.
test-all: test-tools
	cargo test --locked -- --test-threads=8

# Runs the lifecycle tests on an entry of clouds.yaml: make test-cloud CLOUD=name
test-cloud: export STEADY_TEST_CLOUD = $(value CLOUD)
test-cloud: test-tools
	$(if $(value CLOUD),,$(error Name an entry of clouds.yaml: make test-cloud CLOUD=name))
	cargo test --locked --test terraform any_cloud:: -- --test-threads=2

# Faults, edits and kills: make campaign SEEDS=1000 [FIRST=0] [ONLY=kill] [JOBS=n] [PROVIDER=a/built/binary]
SEEDS ?= 100
campaign: export STEADY_CAMPAIGN_SEEDS = $(value SEEDS)
campaign: export STEADY_CAMPAIGN_FIRST = $(value FIRST)
campaign: export STEADY_CAMPAIGN_ONLY = $(value ONLY)
campaign: export STEADY_CAMPAIGN_JOBS = $(value JOBS)
campaign: export STEADY_CAMPAIGN_PROVIDER = $(value PROVIDER)
campaign:
	cargo test --locked --test terraform campaign:: -- --nocapture

test-tools:
	@scripts/tool terraform
	@scripts/tool tofu

# Compares Steady with the Go provider: make bench PEER_PROVIDER=/path [ARGS="standing:100"]
bench:
	@scripts/bench $(ARGS)

# Installs each kind of package with an empty home folder, and applies with it.
test-release: dist
	@scripts/test-release

# Rewrites the reference pages.
docs:
	cargo run --locked -- docs

lint:
	@scripts/lint

# Runs clippy for macOS on Arm and for Windows.
check-platforms:
	@scripts/check-platforms

# Builds for Windows, and runs the tests under Wine.
test-wine:
	@scripts/check-platforms wine

# Writes this machine's release files to target/dist.
dist:
	@binary=$$(scripts/build-release) && scripts/package "$$binary"
