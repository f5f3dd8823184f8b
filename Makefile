# make                  build/aligner, with code for Turing and later cards when nvcc is found
# make CUDA_ARCHS=90    a quick build for one architecture
# make NVCC=            the CPU back end alone
# make install          the program, man page, completion, manual and workflow, under $(DESTDIR)$(PREFIX)
# make dist, make deb   a source tarball of the last commit, and a Debian package, in build
# make simulators       the simulators and graders of scripts/simulate, in build/scripts
# make lint             formatting and static checks; `scripts/setup.sh ci` installs their tools
#
# These three first install the Debian or Ubuntu packages that they lack. No other target installs any.
# make demo             build, then index, align and grade simulated reads
# make test             unit and end-to-end tests; test-sanitized repeats them under the sanitizers
# make test-gpu         the GPU against the CPU, and compute-sanitizer; needs a card
# Only the command line may name another folder, since conda's compilers set BUILD in the environment.
BUILD = build
PREFIX ?= /usr/local

# `sudo make install` has another PATH and environment, and must not quietly build another program with them. So each
# build records its choices, and installing takes those that its own command line doesn't give.
CHOICES = CC CPPFLAGS CFLAGS LDFLAGS WERROR NVCC NVCCFLAGS $(if $(NVCC),CUDA_ARCHS)
ifeq ($(MAKECMDGOALS),install)
-include $(wildcard $(BUILD)/choices.mk)
endif

CFLAGS ?= -O2 -g
NVCCFLAGS ?= -O3
ifeq ($(origin NVCC),undefined)
NVCC := $(shell PATH="$$PATH:/usr/local/cuda/bin"; command -v nvcc)
endif

PROJECT_CPPFLAGS = -Iinclude -D_GNU_SOURCE $(if $(NVCC),-DWITH_CUDA)
PROJECT_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR) $(SANITIZE)
LIBRARIES = -lhts -ldeflate -lisal -lz -lm

# The CPU's inner loops are compiled once for each instruction set, and chosen at run time.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
VECTOR_SETS := portable $(if $(filter x86_64%,$(MACHINE)),avx2 avx512)
VECTOR_FLAGS_avx2 = -march=x86-64-v3
VECTOR_FLAGS_avx512 = -march=x86-64-v4
VECTOR_SOURCES = $(wildcard src/*/simd/*.c)

SOURCES = $(filter-out src/cli/main.c src/device/without_cuda.c $(VECTOR_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
ifeq ($(NVCC),)
SOURCES += src/device/without_cuda.c
else
KERNELS = $(wildcard kernels/*/*.cu kernels/*/*/*.cu)
# The toolkit itself says which of these it knows (100 and 120 need CUDA 12.8), and where its libraries are.
KNOWN_ARCHS := $(patsubst compute_%,%,$(shell $(NVCC) --list-gpu-arch))
# Jetsons run no other card's code, and have Arm processors. CUDA 12 gives Thor the number 101, and CUDA 13 gives it 110.
if_arm = $(if $(filter aarch64%,$(MACHINE)),$(1))
CUDA_ARCHS ?= $(filter $(KNOWN_ARCHS),75 80 86 $(call if_arm,87) 89 90 100 $(call if_arm,101 110) 120)
CUDA_PATHS := $(subst ",,$(shell $(NVCC) --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/^.. LIBRARIES=//p'))
LIBRARIES += $(CUDA_PATHS) -lcudart_static -lstdc++ -ldl -lrt
GENCODE = $(foreach arch,$(CUDA_ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
          -gencode=arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
endif
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o) $(KERNELS:%.cu=$(BUILD)/%.o) \
          $(foreach set,$(VECTOR_SETS),$(VECTOR_SOURCES:%.c=$(BUILD)/%.$(set).o))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))
SIMULATORS = $(patsubst scripts/simulate/%.c,$(BUILD)/scripts/%,$(wildcard scripts/simulate/*.c))

COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP
COMPILE_CUDA = $(NVCC) -std=c++17 -Iinclude $(NVCCFLAGS) $(GENCODE) -Xfatbin=-compress-all -Xcompiler -Wall,-Wextra \
               $(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) -MMD -MP
LINK = $(CC) -pthread $(SANITIZE) $(LDFLAGS)

.PHONY: all simulators clean FORCE
.DELETE_ON_ERROR:
all: $(BUILD)/aligner $(BUILD)/aligner.1 $(BUILD)/aligner.bash
simulators: $(SIMULATORS)

shell_quote = '$(subst ','\'',$(1))'

# Each of these files holds the command that its dependants were last built with, and changes only when that does.
COMMAND_c := $(strip $(COMPILE) $(WIDE_DP_FLAGS) $(foreach set,$(VECTOR_SETS),$(VECTOR_FLAGS_$(set))))
COMMAND_cuda := $(strip $(COMPILE_CUDA))
COMMAND_link := $(strip $(LINK) $(OBJECTS) $(LIBRARIES) $(IS_QUICK))
define COMMAND_RULE
ifneq ($$(shell cat $$(BUILD)/$(1).command 2>/dev/null),$$(COMMAND_$(1)))
$$(BUILD)/$(1).command: FORCE
endif
$$(BUILD)/$(1).command:
	@mkdir -p $$(@D)
	@printf '%s\n' $$(call shell_quote,$$(COMMAND_$(1))) >$$@
endef
$(foreach step,c cuda link,$(eval $(call COMMAND_RULE,$(step))))

$(BUILD)/requirements.o: scripts/requirements.c $(BUILD)/c.command
	$(COMPILE) -c $< -o $@
$(OBJECTS) $(BUILD)/src/cli/main.o: | $(BUILD)/requirements.o

$(BUILD)/aligner: $(BUILD)/src/cli/main.o $(BUILD)/libaligner.a
	$(LINK) $^ $(LIBRARIES) -o $@
ifdef IS_QUICK
	@echo "That was a quick build, for this machine alone. \`make\` and \`make install\` build for every GPU."
else
	@printf 'define %s\n%s\nendef\n' $(foreach name,$(CHOICES),$(name) $(call shell_quote,$(subst $$,$$$$,$($(name))))) \
	    >$(BUILD)/choices.mk
	$(if $(NVCC),,@echo "No nvcc: built the CPU back end alone. The GPU one needs the CUDA Toolkit, 12 or later.")
endif

$(BUILD)/libaligner.a: $(OBJECTS) $(BUILD)/link.command
	$(RM) $@
	$(AR) qcs $@ $(OBJECTS)

$(BUILD)/tests/unit/%.o: PROJECT_CPPFLAGS += -Isrc
$(UNIT_TESTS): %: %.o $(BUILD)/libaligner.a
	$(LINK) $^ $(LIBRARIES) -lcmocka -ldivsufsort -o $@

# Fused multiply-adds would round differently, and change the simulated bytes from one machine to the next.
$(BUILD)/scripts/%.o: PROJECT_CFLAGS += -ffp-contract=off
$(SIMULATORS): $(BUILD)/scripts/%: $(BUILD)/scripts/simulate/%.o \
               $(addprefix $(BUILD)/src/support/,buffer.o error.o parallel.o) $(BUILD)/link.command
	$(LINK) $(filter %.o,$^) -lisal -lz -lm -o $@

$(BUILD)/%.o: %.c $(BUILD)/c.command
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

%/dp_fill.avx2.o %/dp_fill.avx512.o: PROJECT_CFLAGS += $(WIDE_DP_FLAGS)
define VECTOR_RULE
$$(BUILD)/%.$(1).o: %.c $$(BUILD)/c.command
	@mkdir -p $$(@D)
	$$(COMPILE) $$(VECTOR_FLAGS_$(1)) -DVECTOR_SET=$(1) -c $$< -o $$@
endef
$(foreach set,$(VECTOR_SETS),$(eval $(call VECTOR_RULE,$(set))))

$(BUILD)/%.o: %.cu $(BUILD)/cuda.command
	@mkdir -p $(@D)
	$(COMPILE_CUDA) -c $< -o $@

clean:
	$(RM) -r $(BUILD)

include scripts/package/package.mk tests/checks.mk
-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(BUILD)/src/cli/main.d $(wildcard $(BUILD)/scripts/simulate/*.d)
