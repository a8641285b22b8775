.PHONY: demo test test-cloud test-tools bench lint dist

# Runs examples/quickstart on the sandbox.
demo:
	@scripts/demo

test: test-tools
	cargo test --locked

# Runs the lifecycle tests on an entry of clouds.yaml: make test-cloud CLOUD=name
test-cloud: export STEADY_TEST_CLOUD = $(value CLOUD)
test-cloud: test-tools
	$(if $(value CLOUD),,$(error Name an entry of clouds.yaml: make test-cloud CLOUD=name))
	cargo test --locked --test terraform any_cloud:: -- --test-threads=2

test-tools:
	@scripts/tool terraform
	@scripts/tool tofu

# Compares Steady with the Go provider: make bench PEER_PROVIDER=/path [ARGS="standing:100"]
bench:
	@scripts/bench $(ARGS)

lint:
	@scripts/lint

# Writes this machine's release files to target/dist.
dist:
	@binary=$$(scripts/build-release) && scripts/package "$$binary"
