# SPDX-License-Identifier: GPL-2.0
# The tests' programs, and the targets that check the project. The top Makefile includes this.

emulated_boards := $(notdir $(wildcard boards/qemu-*))
other_kernels := $(addprefix qemu-arm64@,5.10 6.1-builtin 6.1-pauth 6.1-trace 6.12-rt newest 6.12-debug) \
	$(addprefix qemu-arm@,5.10-up 6.1-notrace 6.12 newest) $(addprefix qemu-e500@,5.10 6.1-trace 6.12) qemu-e500mc@newest

unit_tests := $(patsubst %.c,$O/%,$(wildcard tests/unit/*/*_test.c tests/board/*_test.c tests/board/*/*_test.c))
unit_support := $(patsubst %.c,$O/%.o,$(wildcard tests/unit/support/*.c))
test_programs := $(patsubst %.c,$O/%,$(wildcard tests/programs/*.c))
test_libraries := $(patsubst tests/programs/lib/%.c,$O/tests/programs/lib%.so,$(wildcard tests/programs/lib/*.c))

.PHONY: unit-tests test-programs test-modules test test-all test-ship test-host soak soak-year bench lint format show-cppflags

unit-tests: $(unit_tests)
test-programs: $(test_programs) $(test_libraries)

$O/tests/%.o: cppflags += -Itests/unit

$(unit_tests): %: %.o $(unit_support) $O/libagent.a
	$(call show,LD)
	$Q$(link) -o $@ $^ $(libraries) -lcmocka

# What is profiled is built alike whatever CFLAGS says: sanitizers would take samples of their own.
program_flags = $(sysroot) $(cppflags) $(warnings) $(filter -Werror,$(CFLAGS)) -O2 -g -MMD -MP

$O/tests/programs/%: tests/programs/%.c
	$(call show,CC)
	@mkdir -p $(@D)
	$Q$(CC) $(program_flags) -pthread -o $@ $< $(filter %.so,$^)

$O/tests/programs/sorter: $O/tests/programs/libsorting.so

$O/tests/programs/lib%.so: tests/programs/lib/%.c
	$(call show,CC)
	@mkdir -p $(@D)
	$Q$(CC) $(program_flags) -fPIC -shared -o $@ $<

# Programs of the tests that are built from the agent's own code.
tools := folder/age_folder folder/audit_folder view/stage_folder format/replay format/stage format/synthesize \
	format/unpack_blocks \
	source/dump_box symbol/name_frames tables/fetch_table unwind/list_writes unwind/table_dump
tool_programs := $(addprefix $O/tests/programs/,$(notdir $(tools)) name_frames_small)
test-programs: $(tool_programs)
$(foreach tool,$(tools),$(eval $O/tests/programs/$(notdir $(tool)): $O/tests/unit/$(tool).o))
$O/tests/programs/name_frames_small: $O/tests/unit/symbol/name_frames.o
$O/tests/programs/name_frames_small: features :=

$(tool_programs): $O/libagent.a
	$(call show,LD)
	@mkdir -p $(@D)
	$Q$(link) -o $@ $(filter %.o,$^) $O/libagent.a $(libraries)

test-modules:
	$(call build_modules,tests/modules)

test:
	@tests/run host qemu-arm64 qemu-arm qemu-e500 qemu-biglittle qemu-e500@6.12

test-all:
	@boards/setup ship
	@THOROUGH=1 tests/run host $(emulated_boards) $(other_kernels)

test-ship:
	@boards/setup ship qemu-arm64 qemu-arm qemu-e500
	@THOROUGH=1 JOBS=ship tests/run host

$(addprefix test-,host $(emulated_boards) $(other_kernels)): test-%:
	@tests/run $*

soak-year: year_test := $O/tests/unit/folder/year_test
soak-year:
	@boards/setup soak
	@$(MAKE) -s $(year_test)
	@scratch=$$(mktemp -d) && cd "$$scratch" && YEAR_ROWS=$(or $(YEAR_ROWS),400) '$(abspath $(year_test))'; \
		status=$$?; rm -rf "$$scratch"; exit $$status

soak:
	@tests/soak/run $(SOAK_SECONDS)

bench:
	@tests/bench/run $(ONLY)

lint:
	@tests/lint

format:
	@tests/lint --format

show-cppflags:
	$(info $(filter-out -DFIELDPROF_VERSION=%,$(cppflags)) -DFIELDPROF_VERSION=__VERSION__)
