# The demo, the tests and the lint. test-address and test-thread are the parts of `make test-sanitized`.
# `make test` tests the program. test-plain also tests what surrounds it: the packages, the workflow and the benchmark.
# PYTEST_FLAGS goes to pytest: make test-plain PYTEST_FLAGS='-k rescue'
.PHONY: demo test test-plain test-sanitized test-address test-thread test-gpu test-fuzz test-programs fuzzers lint

# Builds use every core, unless the caller chose a number of jobs.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# Code for every GPU takes minutes to compile. So unless `make` has run or the user has chosen, these targets build for
# this machine's cards alone. Without one, the demo needs no GPU code, and the tests compile it once. `make install`
# doesn't take over such a build.
ifeq ($(if $(NVCC),$(wildcard $(BUILD)/choices.mk)$(origin CUDA_ARCHS)),file)
LOCAL_ARCHS = $(filter $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d .),$(KNOWN_ARCHS))
QUICK_DEMO = IS_QUICK=yes $(if $(LOCAL_ARCHS),CUDA_ARCHS='$(LOCAL_ARCHS)',$(if $(wildcard /dev/nvidiactl),,NVCC=))
QUICK_TESTS = IS_QUICK=yes CUDA_ARCHS='$(or $(LOCAL_ARCHS),$(firstword $(CUDA_ARCHS)))'
endif

# Debian's pytest belongs to /usr/bin/python3, which need not be the first on PATH.
PYTHON ?= $(shell python3 -c 'import xdist' 2>/dev/null && echo python3 || echo /usr/bin/python3)

# $(call run_pytest,NAME,FOLDER OF THE BUILD,PREFIX OF THE COMMAND)
# A background job inherits SIGINT ignored, which the program honours, and the tests that send it would wait for ever.
run_pytest = ALIGNER=$(abspath $(2)/aligner) UNIT_TESTS=$(abspath $(2)/tests/unit) \
             SIMULATORS=$(abspath $(BUILD)/scripts) $(3) env --default-signal $(QUICK_JAVA) \
             $(PYTHON) -m pytest -q --junitxml=$(BUILD)/reports/$(1).xml
# Picard's runs are too short to repay more, and MarkDuplicates first clears arrays in proportion to the heap.
QUICK_JAVA = JAVA_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx300m'
IN_PARALLEL = --numprocesses auto --maxprocesses 8 --dist loadgroup

# GCC's sanitizers can't map their shadow memory under the wide address randomisation of newer kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

# Checking each lane for overflow, or each cell of a thread's own table for races, makes the DP many times slower.
# Only its portable build keeps those two checks.
# The work arenas start small, as a short run would mostly go into clearing their shadow memory.
SANITIZED = NVCC= CFLAGS='-O1 -g1 -DWORKER_MEBIBYTES=8'
ADDRESS_BUILD = BUILD=$(BUILD)/address $(SANITIZED) WIDE_DP_FLAGS=-fno-sanitize=signed-integer-overflow \
                SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'
THREAD_BUILD = BUILD=$(BUILD)/thread $(SANITIZED) WIDE_DP_FLAGS=-fno-sanitize=thread SANITIZE=-fsanitize=thread \
               CPPFLAGS='-include tests/mock/visible_mremap.h'

# The program, with the calls of a file in tests/mock in place of the CUDA runtime's. Of two definitions, the linker
# takes the first.
MOCKS = $(if $(NVCC),$(patsubst %.cu,$(BUILD)/%,$(wildcard tests/mock/*.cu)))
$(MOCKS): %: %.o $(BUILD)/src/cli/main.o $(BUILD)/libaligner.a
	$(LINK) -Wl,--allow-multiple-definition $^ $(LIBRARIES) -o $@
# As plain C++, because under CUDA the toolkit's headers define some of these calls for kernels.
$(BUILD)/tests/mock/%.o: COMPILE_CUDA = $(NVCC) -x c++

test-programs: all $(UNIT_TESTS) $(MOCKS)

demo:
	@bash scripts/setup.sh build
	@$(MAKE) $(SUBMAKE_FLAGS) all simulators $(QUICK_DEMO)
	@bash scripts/demo.sh $(BUILD)

test:
	@bash scripts/setup.sh test
	@$(MAKE) --no-print-directory test-plain MARKS='not tooling'

test-sanitized:
	@bash scripts/setup.sh test
	@status=0; for part in address thread; do $(MAKE) --no-print-directory test-$$part || status=1; done; \
	    exit $$status

test-plain:
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs simulators $(QUICK_TESTS)
	$(call run_pytest,plain,$(BUILD)) $(IN_PARALLEL) -m '$(MARKS)' $(PYTEST_FLAGS)

test-address:
	@$(MAKE) $(SUBMAKE_FLAGS) simulators
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs $(ADDRESS_BUILD)
	$(call run_pytest,address,$(BUILD)/address,$(FIXED_ADDRESSES)) $(IN_PARALLEL) -m 'not slow and not gpu' \
	    $(PYTEST_FLAGS)

test-thread:
	@$(MAKE) $(SUBMAKE_FLAGS) simulators
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs $(THREAD_BUILD)
	$(call run_pytest,thread,$(BUILD)/thread,$(FIXED_ADDRESSES)) $(IN_PARALLEL) -m 'threads and not gpu' $(PYTEST_FLAGS)

# libFuzzer comes with clang. FUZZ_RUNS=1000000 asks for a long pass; an input that fails is kept beside its fuzzer.
FUZZERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZED = $(filter $(addprefix $(BUILD)/src/,input/% index/% support/% device/% batch/% \
         genes/feature_file.o output/header_lines.o),$(OBJECTS))
FUZZ_BUILD = BUILD=$(BUILD)/fuzz CC=clang-22 $(SANITIZED) \
             SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

fuzzers: $(FUZZERS)
$(BUILD)/tests/fuzz/%.o: PROJECT_CPPFLAGS += -Isrc
$(FUZZERS): %: %.o $(FUZZED)
	$(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@
-include $(FUZZERS:=.d)

test-fuzz:
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@$(MAKE) $(SUBMAKE_FLAGS) fuzzers $(FUZZ_BUILD)
	FUZZERS=$(abspath $(BUILD)/fuzz/tests/fuzz) $(call run_pytest,fuzz,$(BUILD),$(FIXED_ADDRESSES)) $(IN_PARALLEL) \
	    tests/fuzz/short_pass.py $(PYTEST_FLAGS)

# One test at a time: each run of the program takes the card's free memory.
test-gpu:
	@nvidia-smi -L || { echo "make test-gpu needs an NVIDIA card and its driver" >&2; exit 1; }
	@bash scripts/setup.sh test
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs simulators $(QUICK_TESTS)
	$(call run_pytest,gpu,$(BUILD),PATH="$$PATH:/usr/local/cuda/bin") -k gpu $(PYTEST_FLAGS)

lint:
	@NVCC='$(NVCC)' bash scripts/lint.sh
