BUILD ?= build
JOBS ?= $(shell nproc)

.PHONY: all bench check demo fuzz lint package test test-extended sanitize window clean

all:
	@scripts/install-packages build
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_OPTIONS) >/dev/null
	@cmake --build $(BUILD)

demo:
	@scripts/install-packages build guest
	@$(MAKE) --no-print-directory all
	@$(MAKE) -s -C examples/raytracer OUTPUT="$(abspath $(BUILD))/demo" \
		XEXPACK="$(abspath $(BUILD))/xexpack"
	$(BUILD)/xenolith run $(BUILD)/demo/raytracer.xex --write-folder $(BUILD)/demo
	@echo "The Xbox 360 program drew $(BUILD)/demo/picture.png"

# docs/guides/tutorial.md says what this needs.
window:
	@scripts/install-packages build guest
	@$(MAKE) --no-print-directory all
	@$(MAKE) -s -C examples/bricks OUTPUT="$(abspath $(BUILD))/window" \
		XEXPACK="$(abspath $(BUILD))/xexpack"
	$(BUILD)/xenolith run $(BUILD)/window/bricks.xex --runtime rexglue --write-folder $(BUILD)/window

package:
	@scripts/install-packages build package
	@$(MAKE) --no-print-directory all
	@cd $(BUILD) && cpack

# docs/internals/contributing.md describes these. Each runs the tests with some labels, in one run of CTest.
TEST_PACKAGES = build guest test package
CROSS_PACKAGES = cross windows arm64
test: LABELS = quick
test-extended: LABELS = 'extended|slow'
test-extended: PACKAGES = extended $(CROSS_PACKAGES)
sanitize: LABELS = sanitized
sanitize: PACKAGES = extended
lint: LABELS = lint
lint: PACKAGES = lint windows
check: LABELS = 'extended|sanitized|fuzz|lint'
check: PACKAGES = extended lint $(CROSS_PACKAGES)

test test-extended sanitize lint check:
	@scripts/install-packages $(TEST_PACKAGES) $(PACKAGES)
	@$(MAKE) --no-print-directory all CMAKE_OPTIONS="-DXENOLITH_BUILD_TESTS=ON $(CMAKE_OPTIONS)"
	@ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure -L $(LABELS) $(CTEST_OPTIONS)

FUZZ_OPTIONS ?= -max_total_time=600

fuzz:
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/build-sanitized $(BUILD)/sanitize
	@XENOLITH_BUILD=$(abspath $(BUILD))/sanitize PYTHONPATH=tests/system \
		python3 -m fuzzing.fuzz $(FUZZ_OPTIONS)

# docs/internals/benchmark.md and docs/reference/build-times.md describe the variables.
BENCH_INPUTS = --tool $(BUILD)/xenolith --output $(BUILD)/bench --corpus "$(XENOLITH_CORPUS)" \
	--symbols "$(SYMBOLS)" --rival "$(RIVAL)" --box2d "$(BOX2D)" --rival-tool "$(RIVAL_TOOL)" \
	--rival-header "$(RIVAL_HEADER)"
bench: all
	@scripts/install-packages guest bench
ifdef BUILD_TIMES
	@XENOLITH_BUILD=$(BUILD) python3 bench/build_times.py $(BUILD_TIMES) --tool $(BUILD)/xenolith \
		--output $(BUILD)/bench --corpus "$(XENOLITH_CORPUS)" --rival "$(RIVAL)" \
		--rival-tool "$(RIVAL_TOOL)" --rival-config "$(RIVAL_CONFIG)" \
		--rival-header "$(RIVAL_HEADER)" $(BENCH_OPTIONS)
else ifdef ARM64
	@scripts/install-packages arm64
	@python3 bench/count_arm64.py $(BENCH_INPUTS) $(BENCH_OPTIONS)
else
	@python3 bench/run.py $(BENCH_INPUTS) $(BENCH_OPTIONS)
	@python3 bench/rexglue.py --tool $(BUILD)/xenolith --output $(BUILD)/bench \
		--corpus "$(XENOLITH_CORPUS)" --symbols "$(SYMBOLS)" --rexglue "$(REXGLUE)" $(REXGLUE_OPTIONS)
	@XENOLITH_BUILD=$(BUILD) python3 bench/instructions.py --output $(BUILD)/bench
endif

clean:
	rm -rf $(BUILD)
