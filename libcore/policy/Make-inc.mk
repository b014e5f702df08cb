libcore_a_SOURCES += \
	libcore/policy/clocks.c \
	libcore/policy/clocks.h \
	libcore/policy/coverage.c \
	libcore/policy/coverage.h \
	libcore/policy/descent.c \
	libcore/policy/descent.h \
	libcore/policy/evaluate.c \
	libcore/policy/evaluate.h \
	libcore/policy/evidence.c \
	libcore/policy/evidence.h \
	libcore/policy/forecast.c \
	libcore/policy/forecast.h \
	libcore/policy/goal.c \
	libcore/policy/goal.h \
	libcore/policy/guarded.c \
	libcore/policy/guarded.h \
	libcore/policy/history.c \
	libcore/policy/history.h \
	libcore/policy/neighbors.c \
	libcore/policy/neighbors.h \
	libcore/policy/observe.c \
	libcore/policy/observe.h \
	libcore/policy/paper.c \
	libcore/policy/paper.h \
	libcore/policy/policy.c \
	libcore/policy/policy.h \
	libcore/policy/scaling.c \
	libcore/policy/scaling.h \
	libcore/policy/time_limit.c \
	libcore/policy/time_limit.h \
	libcore/policy/workload.c \
	libcore/policy/workload.h \
	libcore/store/trials.c \
	libcore/store/trials.h

minos_SOURCES += \
	cli/evaluate.c

unit_tests_SOURCES += \
	tests/unit/guarded.c \
	tests/unit/learning.c \
	tests/unit/paper.c \
	tests/unit/policy_properties.c \
	tests/unit/program.c \
	tests/unit/program.h
