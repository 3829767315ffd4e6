BUILD ?= build
JOBS ?= $(shell nproc)

.PHONY: all test clean

all:
	@scripts/install-packages build
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_OPTIONS) >/dev/null
	@cmake --build $(BUILD)

test:
	@scripts/install-packages build guest test
	@$(MAKE) --no-print-directory all CMAKE_OPTIONS="-DXENOLITH_BUILD_TESTS=ON $(CMAKE_OPTIONS)"
	@ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

clean:
	rm -rf $(BUILD)
