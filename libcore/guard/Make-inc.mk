libcore_a_SOURCES += \
	libcore/guard/guard.c \
	libcore/guard/guard.h \
	libcore/guard/phases.c \
	libcore/guard/phases.h \
	libcore/guard/plan.c \
	libcore/guard/plan.h \
	libcore/guard/steering.c \
	libcore/guard/steering.h

check_PROGRAMS += bench-guard
bench_guard_SOURCES = tests/bench/guard.c
bench_guard_LDADD = $(CORE_LIBS)

unit_tests_SOURCES += tests/unit/guard.c
