# make                  build/aligner, with code for Turing and later cards when nvcc is found
# make CUDA_ARCHS=90    a quick build for one architecture
# make NVCC=            the CPU back end alone
BUILD ?= build
NVCC ?= $(shell PATH="$$PATH:/usr/local/cuda/bin" command -v nvcc)
CUDA_ARCHS ?= 75 80 86 89 90 100 120
CFLAGS ?= -O2 -g
NVCCFLAGS ?= -O3 -lineinfo

PROJECT_CPPFLAGS = -Iinclude -D_GNU_SOURCE
PROJECT_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR) $(SANITIZE)
LIBRARIES = -lhts -ldeflate -lisal -lz -lm

# The CPU's inner loops are compiled once for each instruction set, and chosen at run time.
VECTOR_SETS = portable $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512)
VECTOR_FLAGS_avx2 = -march=x86-64-v3
VECTOR_FLAGS_avx512 = -march=x86-64-v4
VECTOR_SOURCES = $(wildcard src/cpu/vector/*.c)

SOURCES = $(filter-out src/cli/main.c src/no_cuda/% $(VECTOR_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
ifeq ($(NVCC),)
SOURCES += $(wildcard src/no_cuda/*.c)
else
KERNELS = $(wildcard kernels/*.cu kernels/*/*.cu)
LIBRARIES += -L$(dir $(realpath $(NVCC)))../lib64 -lcudart_static -lstdc++ -ldl -lrt
GENCODE = $(foreach arch,$(CUDA_ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
          -gencode=arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
endif
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o) $(KERNELS:%.cu=$(BUILD)/%.o) \
          $(foreach set,$(VECTOR_SETS),$(VECTOR_SOURCES:%.c=$(BUILD)/%.$(set).o))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(SANITIZE) $(LDFLAGS)

.PHONY: all clean
.SECONDARY:
all: $(BUILD)/aligner

$(BUILD)/aligner: $(BUILD)/src/cli/main.o $(BUILD)/libaligner.a
	$(LINK) $^ $(LIBRARIES) -o $@
	$(if $(NVCC),,@echo "nvcc was not found: built the CPU back end alone")

$(BUILD)/libaligner.a: $(OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/tests/unit/%.o: PROJECT_CPPFLAGS += -Isrc
$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/libaligner.a
	$(LINK) $^ $(LIBRARIES) -lcmocka -ldivsufsort -o $@

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

define VECTOR_RULE
$$(BUILD)/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(VECTOR_FLAGS_$(1)) -DVECTOR_SET=$(1) -c $$< -o $$@
endef
$(foreach set,$(VECTOR_SETS),$(eval $(call VECTOR_RULE,$(set))))

$(BUILD)/%.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -Iinclude $(NVCCFLAGS) $(GENCODE) -Xcompiler -Wall,-Wextra $(if $(WERROR),-Werror all-warnings) \
	    -MMD -MP -c $< -o $@

clean:
	$(RM) -r $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(BUILD)/src/cli/main.d
