BUILD ?= build
JOBS ?= $(shell nproc)

.PHONY: all bench demo fuzz package test sanitize clean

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

package:
	@scripts/install-packages build package
	@$(MAKE) --no-print-directory all
	@cd $(BUILD) && cpack

test:
	@scripts/install-packages build guest test package cross windows arm64
	@$(MAKE) --no-print-directory all CMAKE_OPTIONS="-DXENOLITH_BUILD_TESTS=ON $(CMAKE_OPTIONS)"
	@ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure $(CTEST_OPTIONS)

SANITIZED = -DXENOLITH_BUILD_TESTS=ON -DXENOLITH_SANITIZE=ON -DCMAKE_C_COMPILER=clang-19 \
	-DCMAKE_CXX_COMPILER=clang++-19 $(CMAKE_OPTIONS)
FUZZ_OPTIONS ?= -max_total_time=600

# docs/fuzzing.md describes these two.
sanitize:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitize CMAKE_OPTIONS="$(SANITIZED)" \
		CTEST_OPTIONS="--label-exclude other_builds"

fuzz:
	@scripts/install-packages build guest test
	@cmake -S . -B $(BUILD)/fuzz -G Ninja $(SANITIZED) -DXENOLITH_BUILD_FUZZERS=ON >/dev/null
	@cmake --build $(BUILD)/fuzz --target xexpack instruction_table \
		fuzz_executable fuzz_text fuzz_translation
	@XENOLITH_BUILD=$(BUILD)/fuzz PYTHONPATH=tests/system python3 -m fuzzing.fuzz $(FUZZ_OPTIONS)

# docs/benchmark.md and docs/build-times.md describe the variables.
bench: all
	@scripts/install-packages guest bench
ifdef BUILD_TIMES
	@XENOLITH_BUILD=$(BUILD) python3 bench/build_times.py $(BUILD_TIMES) --tool $(BUILD)/xenolith \
		--output $(BUILD)/bench --corpus "$(XENOLITH_CORPUS)" --rival "$(RIVAL)" \
		--rival-tool "$(RIVAL_TOOL)" --rival-config "$(RIVAL_CONFIG)" \
		--rival-header "$(RIVAL_HEADER)" $(BENCH_OPTIONS)
else
	@python3 bench/run.py --tool $(BUILD)/xenolith --output $(BUILD)/bench \
		--corpus "$(XENOLITH_CORPUS)" --symbols "$(SYMBOLS)" --rival "$(RIVAL)" --box2d "$(BOX2D)" \
		--rival-tool "$(RIVAL_TOOL)" --rival-header "$(RIVAL_HEADER)" $(BENCH_OPTIONS)
	@XENOLITH_BUILD=$(BUILD) python3 bench/instructions.py --output $(BUILD)/bench
endif

clean:
	rm -rf $(BUILD)
