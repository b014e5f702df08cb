if HAVE_CMOCKA
check_PROGRAMS += unit-tests
endif
# Each subject's Make-inc.mk adds its own tests.
unit_tests_SOURCES += \
	tests/support/amd_table.c \
	tests/support/amd_table.h \
	tests/unit/main.c \
	tests/unit/unit.h
unit_tests_LDADD = $(CORE_LIBS) $(LAPACKE_LIBS) $(CMOCKA_LIBS)

if HAVE_FUSE
check_PROGRAMS += emulated-amdgpu
endif
emulated_amdgpu_SOURCES = \
	tests/support/amd_table.c \
	tests/support/emulated_amdgpu.c
emulated_amdgpu_CPPFLAGS = $(AM_CPPFLAGS) $(FUSE_CFLAGS)
emulated_amdgpu_LDADD = libcore.a $(FUSE_LIBS)

check_PROGRAMS += raw-submit
raw_submit_SOURCES = tests/support/raw_submit.c
raw_submit_LDADD = $(SLURM_LIBS)

# Only tests/fuzz/run builds this, with clang.
EXTRA_PROGRAMS = fuzz-parsers
fuzz_parsers_SOURCES = cli/moment.c tests/fuzz/parsers.c
fuzz_parsers_LDFLAGS = -fsanitize=fuzzer
fuzz_parsers_LDADD = $(CORE_LIBS)

.PHONY: fuzz-program test-programs
fuzz-program: $(BUILT_SOURCES) config.h
	$(MAKE) $(AM_MAKEFLAGS) fuzz-parsers$(EXEEXT)

test-programs: $(BUILT_SOURCES) config.h
	$(MAKE) $(AM_MAKEFLAGS) all-am $(check_PROGRAMS) $(check_LTLIBRARIES)

# The suites that need no root, GPU or Slurm.
CHECK_SUITES = unit cli
check-local: $(check_PROGRAMS) $(check_LTLIBRARIES)
	MINOS_BUILD=$(abs_builddir) $(srcdir)/tests/run $(CHECK_SUITES)
